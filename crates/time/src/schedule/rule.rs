//! The text of an RFC 5545 rule. It is read here because `rrule`'s own parser compiles regexes on first use.

use std::fmt;
use std::ops::RangeInclusive;

use jiff::Timestamp;
use jiff::civil::{DateTime, Time};
use jiff::fmt::temporal::Pieces;
use jiff::tz::TimeZone;
use rrule::Frequency;
use serde::{Deserialize, Serialize};

use super::{MAX_RULE_CHARS, Repeat, Source};
use crate::error::Cause;

const WEEKDAYS: [&str; 7] = ["MO", "TU", "WE", "TH", "FR", "SA", "SU"];

/// A rule without its COUNT and UNTIL, which the repeat holds. Lists are sorted, and Monday is 1.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct Rule {
    pub frequency: Frequency,
    pub interval: u32,
    pub week_start: i8,
    /// Position (0 for every) and weekday.
    pub weekdays: Vec<(i16, i8)>,
    pub months: Vec<i16>,
    pub weeks: Vec<i16>,
    pub year_days: Vec<i16>,
    pub month_days: Vec<i16>,
    pub hours: Vec<i16>,
    pub minutes: Vec<i16>,
    pub seconds: Vec<i16>,
    pub positions: Vec<i16>,
}

/// Reads a whole rule, with its end.
pub(crate) fn parse(text: &str, start: DateTime, zone: &TimeZone) -> Result<Repeat, Cause> {
    if text.chars().nth(MAX_RULE_CHARS).is_some() {
        return Err(Cause::RuleTooLong);
    }
    let text: String = text.split_whitespace().collect::<String>().to_ascii_uppercase();
    let (mut count, mut until, mut rest) = (None, None, Vec::new());
    for part in text.trim_start_matches("RRULE:").split(';') {
        let bad = || Cause::RulePart(part.to_owned());
        match part.split_once('=') {
            Some(("COUNT", value)) if count.is_none() => count = Some(value.parse().map_err(|_| bad())?),
            Some(("UNTIL", value)) if until.is_none() => until = Some(end(value, zone).ok_or_else(bad)?),
            _ => rest.push(part),
        }
    }
    let rule = Rule::read(&rest.join(";"))?;
    Ok(Repeat { count, until, ..Repeat::new(Source::Rule(Box::new(rule)), start) })
}

/// An UNTIL without `Z` is local, and a date alone includes that day.
fn end(value: &str, zone: &TimeZone) -> Option<Timestamp> {
    let pieces = Pieces::parse(value).ok()?;
    match pieces.offset() {
        Some(_) => value.parse().ok(),
        None => zone.to_timestamp(pieces.date().to_datetime(pieces.time().unwrap_or(END_OF_DAY))).ok(),
    }
}

pub(crate) const END_OF_DAY: Time = jiff::civil::time(23, 59, 59, 0);

impl Rule {
    pub fn new(frequency: Frequency, interval: u32) -> Rule {
        Rule {
            frequency,
            interval,
            week_start: 1,
            weekdays: Vec::new(),
            months: Vec::new(),
            weeks: Vec::new(),
            year_days: Vec::new(),
            month_days: Vec::new(),
            hours: Vec::new(),
            minutes: Vec::new(),
            seconds: Vec::new(),
            positions: Vec::new(),
        }
    }

    /// Every so many seconds of wall-clock time, in the largest unit that fits.
    pub fn every(seconds: u32) -> Rule {
        match seconds {
            _ if seconds.is_multiple_of(3600) => Rule::new(Frequency::Hourly, seconds / 3600),
            _ if seconds.is_multiple_of(60) => Rule::new(Frequency::Minutely, seconds / 60),
            _ => Rule::new(Frequency::Secondly, seconds),
        }
    }

    /// The length of one period, for the frequencies below a day.
    pub fn unit_seconds(&self) -> Option<i64> {
        match self.frequency {
            Frequency::Hourly => Some(3600),
            Frequency::Minutely => Some(60),
            Frequency::Secondly => Some(1),
            _ => None,
        }
    }

    fn read(text: &str) -> Result<Rule, Cause> {
        let mut rule = Rule::new(Frequency::Daily, 1);
        let mut seen = Vec::new();
        for part in text.split(';').filter(|part| !part.is_empty()) {
            let (name, value) = part.split_once('=').unwrap_or((part, ""));
            if seen.contains(&name) || rule.set(name, value).is_none() {
                return Err(Cause::RulePart(part.to_owned()));
            }
            seen.push(name);
        }
        let by_month_or_year = matches!(rule.frequency, Frequency::Monthly | Frequency::Yearly);
        let furthest = rule.weekdays.iter().map(|(nth, _)| nth.abs()).max().unwrap_or(0);
        let monthly = rule.frequency == Frequency::Monthly;
        // RFC 5545 §3.3.10 forbids these parts with these frequencies.
        let misfits = [
            ("FREQ", !seen.contains(&"FREQ")),
            ("BYWEEKNO", !rule.weeks.is_empty() && rule.frequency != Frequency::Yearly),
            (
                "BYYEARDAY",
                !rule.year_days.is_empty() && rule.frequency != Frequency::Yearly && rule.unit_seconds().is_none(),
            ),
            ("BYMONTHDAY", !rule.month_days.is_empty() && rule.frequency == Frequency::Weekly),
            ("BYDAY", furthest > 0 && !by_month_or_year || furthest > 5 && (monthly || !rule.months.is_empty())),
        ];
        match misfits.into_iter().find(|(_, wrong)| *wrong) {
            Some((name, _)) => Err(Cause::RulePart(name.to_owned())),
            None => Ok(rule),
        }
    }

    fn set(&mut self, name: &str, value: &str) -> Option<()> {
        let within = |range: RangeInclusive<i16>| {
            list(value, |item| item.parse().ok().filter(|n| range.contains(n) && (*n != 0 || *range.start() == 0)))
        };
        match name {
            "FREQ" => self.frequency = value.parse().ok()?,
            "INTERVAL" => self.interval = value.parse().ok().filter(|interval| *interval > 0)?,
            "WKST" => self.week_start = weekday(value).filter(|(nth, _)| *nth == 0)?.1,
            "BYDAY" => self.weekdays = list(value, weekday)?,
            "BYMONTH" => self.months = within(1..=12)?,
            "BYWEEKNO" => self.weeks = within(-53..=53)?,
            "BYYEARDAY" => self.year_days = within(-366..=366)?,
            "BYMONTHDAY" => self.month_days = within(-31..=31)?,
            "BYHOUR" => self.hours = within(0..=23)?,
            "BYMINUTE" => self.minutes = within(0..=59)?,
            "BYSECOND" => self.seconds = within(0..=59)?,
            "BYSETPOS" => self.positions = within(-366..=366)?,
            _ => return None,
        }
        Some(())
    }
}

fn list<T: Ord>(value: &str, item: impl Fn(&str) -> Option<T>) -> Option<Vec<T>> {
    let mut items = value.split(',').map(item).collect::<Option<Vec<T>>>()?;
    items.sort();
    items.dedup();
    Some(items)
}

fn weekday(item: &str) -> Option<(i16, i8)> {
    let (position, day) = WEEKDAYS.iter().zip(1..).find_map(|(name, day)| Some((item.strip_suffix(name)?, day)))?;
    if position.is_empty() {
        return Some((0, day));
    }
    position.parse().ok().filter(|nth| (-53..=53).contains(nth) && *nth != 0).map(|nth| (nth, day))
}

impl fmt::Display for Rule {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let name = |day: i8| WEEKDAYS[day as usize - 1];
        let numbers = |list: &[i16]| list.iter().map(i16::to_string).collect::<Vec<_>>();
        let weekday =
            |(nth, day): &(i16, i8)| if *nth == 0 { name(*day).to_owned() } else { format!("{nth}{}", name(*day)) };
        let parts = [
            ("INTERVAL", Vec::from_iter((self.interval != 1).then(|| self.interval.to_string()))),
            ("WKST", Vec::from_iter((self.week_start != 1).then(|| name(self.week_start).to_owned()))),
            ("BYMONTH", numbers(&self.months)),
            ("BYWEEKNO", numbers(&self.weeks)),
            ("BYYEARDAY", numbers(&self.year_days)),
            ("BYMONTHDAY", numbers(&self.month_days)),
            ("BYDAY", self.weekdays.iter().map(weekday).collect()),
            ("BYHOUR", numbers(&self.hours)),
            ("BYMINUTE", numbers(&self.minutes)),
            ("BYSECOND", numbers(&self.seconds)),
            ("BYSETPOS", numbers(&self.positions)),
        ];
        write!(out, "FREQ={}", self.frequency)?;
        parts
            .iter()
            .filter(|(_, values)| !values.is_empty())
            .try_for_each(|(name, values)| write!(out, ";{name}={}", values.join(",")))
    }
}

impl From<Rule> for String {
    fn from(rule: Rule) -> String {
        rule.to_string()
    }
}

impl TryFrom<String> for Rule {
    type Error = crate::Error;

    fn try_from(text: String) -> Result<Rule, crate::Error> {
        Rule::read(&text).map_err(|cause| cause.about(&text))
    }
}
