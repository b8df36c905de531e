//! An event as this crate gives and takes it: every time resolved, and every exception beside its series.

use std::collections::BTreeMap;

use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use pa24_time::{Schedule, Workdays};

/// An instant, or a day, which keeps its date in every zone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum When {
    At(Timestamp),
    Day(Date),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Confirmed,
    Tentative,
    Cancelled,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Instance {
    pub title: String,
    pub description: String,
    pub location: String,
    pub start: When,
    /// Exclusive, of the same kind as `start`, and not before it.
    pub end: When,
    pub status: Status,
    pub busy: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub uid: String,
    pub sequence: i32,
    pub modified: Option<Timestamp>,
    /// An IANA zone, on whose clock a timed series repeats.
    pub zone: TimeZone,
    /// The only instance, or the first that the rule gives.
    pub first: Instance,
    /// An RRULE. The reader gives one that `Schedule::rule` takes, with a date as the UNTIL of an all-day series.
    pub rule: Option<String>,
    /// By original start: None is excluded. One that the rule does not give is an added instance.
    pub exceptions: BTreeMap<When, Option<Instance>>,
    /// Only some instances of the series are known. They are all in `exceptions`, and `first` is a stand-in.
    pub partial: bool,
}

impl Event {
    /// Its original start that another event of the same UID means, which may give a midnight for a day.
    pub fn original_named(&self, original: When) -> When {
        match (self.first.start, original) {
            (When::Day(_), When::At(at)) if !self.partial => When::Day(day_begun(TimeZone::UTC.to_datetime(at))),
            (When::At(first), When::Day(day)) if !self.partial => {
                let wall = day.to_datetime(self.zone.to_datetime(first).time());
                self.zone.to_timestamp(wall).map_or(original, When::At)
            }
            _ => original,
        }
    }
}

/// The day that begins at a time in UTC, in some zone from Hawaii eastwards.
pub(crate) fn day_begun(utc: DateTime) -> Date {
    utc.saturating_add(SignedDuration::from_mins(13 * 60 + 58)).date()
}

impl When {
    pub(crate) fn wall(self, zone: &TimeZone) -> DateTime {
        match self {
            When::At(at) => zone.to_datetime(at),
            When::Day(day) => day.into(),
        }
    }

    /// Counts days in UTC, where all are of one length.
    fn instant(self) -> Timestamp {
        match self {
            When::At(at) => at,
            When::Day(day) => TimeZone::UTC.to_timestamp(day.into()).unwrap_or(Timestamp::MAX),
        }
    }

    fn like(self, at: Timestamp) -> When {
        match self {
            When::At(_) => When::At(at),
            When::Day(_) => When::Day(TimeZone::UTC.to_datetime(at).date()),
        }
    }

    pub(crate) fn is_day(self) -> bool {
        matches!(self, When::Day(_))
    }
}

impl Instance {
    /// The same at another start, which is of the same kind.
    pub fn at(&self, start: When) -> Instance {
        let length = self.end.instant().duration_since(self.start.instant());
        let end = start.like(start.instant().checked_add(length).unwrap_or(Timestamp::MAX));
        Instance { start, end, ..self.clone() }
    }
}

/// The starts that a rule gives, before any exception.
pub(crate) struct Starts {
    schedule: Schedule,
    first: When,
    workdays: Workdays,
}

impl Starts {
    pub fn new(rule: Option<&str>, first: When, zone: &TimeZone) -> Result<Starts, pa24_time::Error> {
        let zone = if first.is_day() { &TimeZone::UTC } else { zone };
        let schedule = match rule {
            Some(rule) => Schedule::rule(rule, &first.wall(zone).to_string(), zone)?,
            None => Schedule::at(first.instant(), zone),
        };
        Ok(Starts { schedule, first, workdays: Workdays::builtin() })
    }

    pub fn since(&self, from: When) -> impl Iterator<Item = When> {
        self.schedule.since(from.instant(), &self.workdays).map(|next| self.first.like(next.at))
    }

    pub fn gives(&self, start: When) -> bool {
        self.since(start).next() == Some(start)
    }
}
