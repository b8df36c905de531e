//! A VTIMEZONE for an IANA zone: each change of the past by itself, and the standing ones as yearly rules.

use std::ops::RangeInclusive;

use jiff::Timestamp;
use jiff::civil::{DateTime, Weekday, date};
use jiff::tz::{Offset, TimeZone};

use super::local;
use crate::syntax::put;
use crate::zones::definition::new_year;

/// Only standing rules reach these years, in which each date falls on every weekday.
const SAMPLE: RangeInclusive<i16> = 2101..=2128;
const WEEKDAYS: [&str; 7] = ["MO", "TU", "WE", "TH", "FR", "SA", "SU"];

#[derive(Clone, Copy, PartialEq)]
struct Change {
    /// On the clock as it was before.
    wall: DateTime,
    from: Offset,
    to: Offset,
    is_daylight: bool,
}

/// A change on one weekday among some days of a month.
struct Yearly {
    like: Change,
    days: RangeInclusive<i8>,
}

pub fn write(out: &mut String, zone: &TimeZone, since: Timestamp) {
    let Some(id) = zone.iana_name().filter(|id| *id != "UTC") else { return };
    let first_year = (zone.to_datetime(since).year() - 1).clamp(1, *SAMPLE.start());
    let start = new_year(first_year);
    let (info, mut changes) = (zone.to_offset_info(start), Vec::new());
    let mut from = info.offset();
    for next in zone.following(start).take_while(|next| next.timestamp() < new_year(SAMPLE.end() + 1)) {
        let (wall, to) = (from.to_datetime(next.timestamp()), next.offset());
        changes.extend((to != from).then_some(Change { wall, from, to, is_daylight: next.dst().is_dst() }));
        from = to;
    }
    let rules = standing(&changes);
    let follows_rules = |year: &i16| {
        let mut expected: Vec<Change> = rules.iter().filter_map(|rule| rule.in_year(*year)).collect();
        expected.sort_by_key(|change| change.wall);
        changes.iter().filter(|change| change.wall.year() == *year).eq(&expected)
    };
    let standing_since = (first_year..=*SAMPLE.end()).rev().take_while(follows_rules).last().unwrap_or(i16::MAX);

    put(out, "BEGIN:VTIMEZONE");
    put(out, &format!("TZID:{id}"));
    let (offset, is_daylight) = (info.offset(), info.dst().is_dst());
    Change { wall: offset.to_datetime(start), from: offset, to: offset, is_daylight }.write(out, None);
    changes.iter().filter(|change| change.wall.year() < standing_since).for_each(|change| change.write(out, None));
    for rule in &rules {
        if let Some(first) = (standing_since..=*SAMPLE.end()).find_map(|year| rule.in_year(year)) {
            first.write(out, Some(rule));
        }
    }
    put(out, "END:VTIMEZONE");
}

fn standing(changes: &[Change]) -> Vec<Yearly> {
    let mut rules: Vec<Yearly> = Vec::new();
    for change in changes.iter().filter(|change| SAMPLE.contains(&change.wall.year())) {
        let day = change.wall.day();
        match rules.iter_mut().find(|rule| rule.like.kind() == change.kind()) {
            Some(rule) => rule.days = day.min(*rule.days.start())..=day.max(*rule.days.end()),
            None => rules.push(Yearly { like: *change, days: day..=day }),
        }
    }
    rules
}

impl Yearly {
    fn in_year(&self, year: i16) -> Option<Change> {
        let like = self.like.wall;
        let first = date(year, like.month(), 1);
        let mut days = self.days.clone().filter_map(|day| first.with().day(day).build().ok());
        let day = days.find(|day| day.weekday() == like.weekday())?;
        Some(Change { wall: day.to_datetime(like.time()), ..self.like })
    }

    fn text(&self) -> String {
        let (like, first, last) = (self.like.wall, *self.days.start(), *self.days.end());
        let weekday = WEEKDAYS[like.weekday().to_monday_zero_offset() as usize];
        let days = match last - first {
            6 if first % 7 == 1 => format!("{}{weekday}", last / 7),
            6 if last == like.days_in_month() => format!("-1{weekday}"),
            _ => {
                let days: Vec<String> = self.days.clone().map(|day| day.to_string()).collect();
                format!("{weekday};BYMONTHDAY={}", days.join(","))
            }
        };
        format!("RRULE:FREQ=YEARLY;BYMONTH={};BYDAY={days}", like.month())
    }
}

impl Change {
    fn kind(&self) -> (i8, Weekday, Offset) {
        (self.wall.month(), self.wall.weekday(), self.to)
    }

    fn write(&self, out: &mut String, rule: Option<&Yearly>) {
        let name = if self.is_daylight { "DAYLIGHT" } else { "STANDARD" };
        put(out, &format!("BEGIN:{name}"));
        put(out, &format!("DTSTART:{}", local(self.wall)));
        put(out, &format!("TZOFFSETFROM:{}", digits(self.from)));
        put(out, &format!("TZOFFSETTO:{}", digits(self.to)));
        if let Some(rule) = rule {
            put(out, &rule.text());
        }
        put(out, &format!("END:{name}"));
    }
}

fn digits(offset: Offset) -> String {
    let (sign, seconds) = (if offset.is_negative() { '-' } else { '+' }, offset.seconds().abs());
    let rest = if seconds % 60 == 0 { String::new() } else { format!("{:02}", seconds % 60) };
    format!("{sign}{:02}{:02}{rest}", seconds / 3600, seconds / 60 % 60)
}
