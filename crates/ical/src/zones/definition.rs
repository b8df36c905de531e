//! A zone as a VTIMEZONE defines it.

use std::ops::{Range, RangeInclusive};

use jiff::civil::{DateTime, date};
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Timestamp};
use pa24_time::{Schedule, Workdays};

use super::names;
use crate::read::stamp::Stamp;
use crate::syntax::{Component, Place};

/// Rules are expanded over these years.
pub const YEARS: RangeInclusive<i16> = 1900..=2199;

pub struct Definition {
    /// The offset before the first change.
    first: Offset,
    /// In order of time.
    changes: Vec<(Timestamp, Offset)>,
}

pub fn new_year(year: i16) -> Timestamp {
    Offset::UTC.to_timestamp(date(year, 1, 1).into()).expect("the year is within the range of instants")
}

fn span(years: &RangeInclusive<i16>) -> Range<Timestamp> {
    new_year(*years.start())..new_year(years.end() + 1)
}

impl Definition {
    pub fn fixed(offset: Offset) -> Definition {
        Definition { first: offset, changes: Vec::new() }
    }

    /// None if any part of it is unreadable.
    pub fn read(file: &[u8], begin: Place) -> Option<Definition> {
        let zone = Component::read(file, begin, &["DTSTART", "TZOFFSETFROM", "TZOFFSETTO", "RRULE", "RDATE"]).ok()?;
        let (workdays, years, mut changes) = (Workdays::builtin(), span(&YEARS), Vec::new());
        for observance in &zone.children {
            let offset = |name| names::offset(observance.first(name)?.value());
            let (from, to) = (offset("TZOFFSETFROM")?, offset("TZOFFSETTO")?);
            let start = Stamp::of(observance.first("DTSTART")?).ok()?;
            changes.push((start.at(from), from, to));
            for dates in observance.all("RDATE") {
                for value in dates.value().split(',') {
                    changes.push((Stamp::item(dates, value).ok()?.at(from), from, to));
                }
            }
            if let Some(rule) = observance.first("RRULE") {
                let rule = Schedule::rule(rule.value(), &start.wall.to_string(), &TimeZone::fixed(from)).ok()?;
                let onsets = rule.since(years.start, &workdays).take_while(|onset| onset.at < years.end);
                changes.extend(onsets.take(YEARS.len() * 2).map(|onset| (onset.at, from, to)));
            }
        }
        changes.sort();
        Some(Definition {
            first: changes.first()?.1,
            changes: changes.into_iter().map(|(at, _, to)| (at, to)).collect(),
        })
    }

    fn offset_at(&self, at: Timestamp) -> Offset {
        self.changes[..self.changes.partition_point(|(onset, _)| *onset <= at)].last().map_or(self.first, |last| last.1)
    }

    /// A time that is skipped or repeated has the offset from before the change.
    pub fn offset_of(&self, wall: DateTime) -> Option<Offset> {
        let near =
            Offset::UTC.to_timestamp(wall).ok().filter(|_| self.changes.is_empty() || YEARS.contains(&wall.year()))?;
        let day = SignedDuration::from_hours(24);
        let (before, after) =
            (self.offset_at(near.checked_sub(day).ok()?), self.offset_at(near.checked_add(day).ok()?));
        let holds = |offset: Offset| offset.to_timestamp(wall).is_ok_and(|at| self.offset_at(at) == offset);
        Some(if !holds(before) && holds(after) { after } else { before })
    }

    /// Whether a zone has the same offset throughout those years. Windows puts a change at midnight a moment before it,
    /// so each change is judged a minute later.
    pub fn agrees_with(&self, zone: &TimeZone, years: &RangeInclusive<i16>) -> bool {
        let span = span(years);
        let ours = self.changes.iter().map(|(at, _)| *at).filter(|at| span.contains(at));
        let theirs = zone.following(span.start).map(|change| change.timestamp()).take_while(|at| *at < span.end);
        let moments = std::iter::once(span.start).chain(ours).chain(theirs);
        moments.map(|at| at + SignedDuration::from_mins(1)).all(|at| self.offset_at(at) == zone.to_offset(at))
    }
}
