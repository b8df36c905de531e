//! What an event is: one time or a series, with the occurrences that depart from it.

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use pa24_time::{Schedule, Workdays};
use serde::{Deserialize, Serialize};

use crate::moment::Moment;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Event {
    pub uid: String,
    /// Of the first occurrence, which counts whether or not the rule gives it.
    pub details: Details,
    pub repeat: Option<Repeat>,
    /// At most one for each original start.
    pub exceptions: Vec<Exception>,
    /// The series itself is unknown, so only its exceptions take place. `details` are then those of any of them.
    pub partial: bool,
    pub cancelled: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Details {
    pub title: String,
    pub start: Moment,
    /// Of the same kind as `start`, and not before it. Exclusive: an event of one day ends on the next.
    pub end: Moment,
    /// Where a series keeps its wall-clock time. It has no bearing on days.
    #[serde(with = "jiff::fmt::serde::tz::required")]
    pub zone: TimeZone,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub location: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub description: String,
    /// It leaves the time free for other things.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub free: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub tentative: bool,
    /// Without the owner.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attendees: Vec<Attendee>,
    /// Somebody else, whose event it is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub organizer: Option<Attendee>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Attendee {
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub open_id: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub email: Option<String>,
    /// Feishu's id of a chat or a room.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
}

impl Attendee {
    /// None for a mere name, which nothing reaches.
    pub fn address(&self) -> Option<&String> {
        self.open_id.as_ref().or(self.email.as_ref()).or(self.group.as_ref())
    }

    pub fn is(&self, other: &Attendee) -> bool {
        self.address() == other.address() && (self.address().is_some() || self.name == other.name)
    }
}

/// At least one of the two is there.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Repeat {
    /// Without `RRULE:`. None for a series that no rule can say, such as 每个工作日 or a lunar date.
    pub rrule: Option<String>,
    /// The starts; for days, their midnights in UTC. None for a rule that we cannot expand.
    pub schedule: Option<Schedule>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Exception {
    /// The start that the series gives it, of the same kind as the series' own.
    pub original: Moment,
    pub change: Change,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    Excluded,
    /// One more, like the rest of the series.
    Added {
        end: Moment,
    },
    /// It takes place as these say, whether or not the series gives its original start.
    Changed(Box<Details>),
}

impl Event {
    pub fn single(uid: String, details: Details) -> Event {
        Event { uid, details, repeat: None, exceptions: Vec::new(), partial: false, cancelled: false }
    }

    pub fn is_series(&self) -> bool {
        self.repeat.is_some() || self.partial || !self.exceptions.is_empty()
    }

    /// The starts that the series itself gives, from `from` on (see `key`), whatever became of them.
    pub fn starts<'a>(&'a self, from: Timestamp, workdays: &'a Workdays) -> impl Iterator<Item = Moment> + 'a {
        let (start, first) = (self.details.start, key(self.details.start));
        let schedule = self.repeat.as_ref().and_then(|repeat| repeat.schedule.as_ref());
        let later = schedule.into_iter().flat_map(move |schedule| schedule.since(from.max(first), workdays));
        let later = later.filter(move |next| next.at > first).map(move |next| like(start, next.at));
        (first >= from).then_some(start).into_iter().chain(later).take_while(|_| !self.partial)
    }

    /// Whether the series itself gives this start.
    pub fn gives(&self, start: Moment, workdays: &Workdays) -> bool {
        self.starts(key(start), workdays).next() == Some(start)
    }

    /// Sets or, with None, clears what becomes of one occurrence.
    pub fn except(&mut self, original: Moment, change: Option<Change>) {
        self.exceptions.retain(|it| key(it.original) != key(original));
        self.exceptions.extend(change.map(|change| Exception { original, change }));
    }

    /// The rule that Feishu gets, which is empty for a single event. None if no rule can say it.
    pub fn rrule(&self) -> Option<&str> {
        self.repeat.as_ref().map_or(Some(""), |repeat| repeat.rrule.as_deref())
    }
}

impl Details {
    pub fn new(title: String, start: Moment, end: Moment, zone: TimeZone) -> Details {
        let (location, description, free, tentative, attendees, organizer) = Default::default();
        Details { title, start, end, zone, location, description, free, tentative, attendees, organizer }
    }

    pub fn is_all_day(&self) -> bool {
        matches!(self.start, Moment::Day(_))
    }

    /// Whether nothing else fits beside it.
    pub fn is_busy(&self) -> bool {
        !self.free && !self.is_all_day()
    }

    pub fn length(&self) -> SignedDuration {
        key(self.end).duration_since(key(self.start))
    }

    pub fn stretch(&self, zone: &TimeZone) -> Stretch {
        (self.start.start(zone), self.end.start(zone))
    }

    /// The same, and as long, from another start of the same kind.
    pub fn starting(&self, start: Moment) -> Details {
        Details { start, end: after(start, self.length()), ..self.clone() }
    }
}

impl Repeat {
    /// An RFC 5545 rule from the start of `first`.
    pub fn rule(rrule: &str, first: &Details) -> Result<Repeat, pa24_time::Error> {
        let rrule = rrule.trim().trim_start_matches("RRULE:");
        let zone = if first.is_all_day() { &TimeZone::UTC } else { &first.zone };
        let schedule = Schedule::rule(rrule, &key(first.start).to_string(), zone)?;
        Ok(Repeat { rrule: Some(rrule.into()), schedule: Some(schedule) })
    }

    /// `schedule` is of days, at midnight in UTC, if `all_day`.
    pub fn of(schedule: Schedule, all_day: bool, workdays: &Workdays) -> Repeat {
        let rrule = schedule.rrule(workdays).map(|rule| match rule.split_once("UNTIL=") {
            Some((parts, until)) if all_day => format!("{parts}UNTIL={}", &until[..8]),
            _ => rule,
        });
        Repeat { rrule, schedule: Some(schedule) }
    }

    /// Keeps a rule that `rule` refuses. Only the first occurrence is shown, with a word that there are more.
    pub fn unexpanded(rrule: &str) -> Repeat {
        Repeat { rrule: Some(rrule.into()), schedule: None }
    }
}

impl Exception {
    /// None if it does not take place.
    pub fn details(&self, series: &Details) -> Option<Details> {
        match &self.change {
            Change::Excluded => None,
            Change::Added { end } => Some(Details { start: self.original, end: *end, ..series.clone() }),
            Change::Changed(details) => Some(details.as_ref().clone()),
        }
    }
}

/// Orders moments without regard to the owner's zone: a day is its midnight in UTC.
pub fn key(moment: Moment) -> Timestamp {
    moment.start(&TimeZone::UTC)
}

/// The moment of the same kind as `kind` that has this `key`.
pub fn like(kind: Moment, key: Timestamp) -> Moment {
    match kind {
        Moment::At(_) => Moment::At(key),
        Moment::Day(_) => Moment::Day(TimeZone::UTC.to_datetime(key).date()),
    }
}

pub fn after(moment: Moment, length: SignedDuration) -> Moment {
    like(moment, shifted(key(moment), length))
}

/// Stops at the ends of time.
pub fn shifted(at: Timestamp, by: SignedDuration) -> Timestamp {
    at.saturating_add(by).unwrap_or(at)
}

pub const DAY: SignedDuration = SignedDuration::from_hours(24);

/// From the start of a day to the start of the next.
pub fn whole_day(day: Date, zone: &TimeZone) -> Stretch {
    (Moment::Day(day).start(zone), after(Moment::Day(day), DAY).start(zone))
}

/// The end is not included.
pub type Stretch = (Timestamp, Timestamp);
