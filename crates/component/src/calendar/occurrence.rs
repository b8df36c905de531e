//! Events as they take place, one occurrence at a time.

use std::fmt;

use jiff::Timestamp;
use jiff::civil::{Date, Time};

use super::EventId;
use super::event::{DAY, Details, Exception, key, shifted};
use super::store::{self, ExceptionRow, Stored};
use crate::context::Context;
use crate::error::Result;
use crate::ledger;
use crate::moment::Moment;

/// Of one series in one span, so that a rule by the second cannot exhaust us.
const MOST_OF_A_SERIES: usize = 5000;

pub struct Occurrence {
    pub id: OccurrenceId,
    /// The start that its series gave it, which stays when it is moved. None for an event that does not repeat.
    pub original: Option<Moment>,
    /// `between` leaves out the description.
    pub details: Details,
}

impl std::ops::Deref for Occurrence {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.details
    }
}

/// `E-3` is an event or a whole series, and `E-3@2027-03-05` one occurrence, by its original date in the series' zone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct OccurrenceId {
    pub event: EventId,
    pub day: Option<Date>,
    /// Only where the series has another on that day.
    pub time: Option<Time>,
}

impl OccurrenceId {
    pub fn whole(event: EventId) -> OccurrenceId {
        OccurrenceId { event, day: None, time: None }
    }

    pub fn typed(text: &str) -> Option<OccurrenceId> {
        let Some((event, when)) = text.split_once('@') else { return EventId::typed(text).map(OccurrenceId::whole) };
        let (day, time) =
            when.trim().split_once(['T', 't']).map_or((when.trim(), None), |(day, time)| (day, Some(time)));
        let (day, time) = (Some(day.parse().ok()?), time.map(str::parse).transpose().ok()?);
        Some(OccurrenceId { event: EventId::typed(event)?, day, time })
    }
}

impl fmt::Display for OccurrenceId {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}", self.event)?;
        self.day.map_or(Ok(()), |day| write!(out, "@{day}"))?;
        self.time.map_or(Ok(()), |time| write!(out, "T{}", time.strftime("%H:%M")))
    }
}

impl serde::Serialize for OccurrenceId {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// What takes place between two instants, by start. It reads only the ledger: see `refresh`.
pub fn between(cx: &Context, from: Timestamp, to: Timestamp) -> Result<Vec<Occurrence>> {
    Ok(occurrences(cx, &events_between(from, to)?, from, to))
}

/// The events that may take place in a span, with the exceptions that bear on it.
pub(super) fn events_between(from: Timestamp, to: Timestamp) -> Result<Vec<Stored>> {
    // Days are indexed in UTC.
    let (from, to) = (shifted(from, -DAY), shifted(to.max(from), DAY));
    let moved_here: Vec<EventId> = ledger::query(
        "SELECT event FROM pa24.event_exception
         WHERE starts_at IS NOT NULL AND tstzrange(starts_at, ends_at, '[]') && tstzrange($1, $2)",
        &[&from, &to],
    )?;
    let mut events = store::select_bare(
        "details - 'description'",
        "NOT cancelled AND (tstzrange(starts_at, over_at, '[]') && tstzrange($1, $2) OR id = ANY($3))",
        &[&from, &to, &moved_here],
    )?;
    let longest = events.iter().filter(|it| it.event.is_series()).map(|it| it.event.details.length()).max();
    // An exception to a single event makes it a series, however far away it is.
    let singles: Vec<EventId> = events.iter().filter(|it| !it.event.is_series()).map(|it| it.id).collect();
    let exceptions: Vec<ExceptionRow> = ledger::query(
        "SELECT event, original, CASE WHEN change ? 'changed' THEN change #- '{changed,description}' ELSE change END
         FROM pa24.event_exception
         WHERE original_at BETWEEN $3 AND $2 OR event = ANY($4)
            OR starts_at IS NOT NULL AND tstzrange(starts_at, ends_at, '[]') && tstzrange($1, $2)",
        &[&from, &to, &shifted(from, -longest.unwrap_or_default()), &singles],
    )?;
    store::attach(&mut events, exceptions);
    Ok(events)
}

pub(super) fn occurrences(cx: &Context, events: &[Stored], from: Timestamp, to: Timestamp) -> Vec<Occurrence> {
    let mut found: Vec<Occurrence> = events.iter().flat_map(|stored| stored.between(cx, from, to)).collect();
    found.sort_by_cached_key(|it| (it.start.start(&cx.zone), !it.is_all_day(), it.end.start(&cx.zone), it.id));
    found
}

impl Stored {
    pub(super) fn between(&self, cx: &Context, from: Timestamp, to: Timestamp) -> Vec<Occurrence> {
        let details = &self.event.details;
        let slack = if details.is_all_day() { DAY } else { jiff::SignedDuration::ZERO };
        let regular = self.event.starts(shifted(from, -details.length() - slack), cx.workdays());
        let regular = regular.take_while(|start| start.start(&cx.zone) < to).take(MOST_OF_A_SERIES);
        let regular = regular.filter(|start| self.exception(*start).is_none()).map(|it| (it, details.starting(it)));
        let overlaps = |it: &Details| {
            let start = it.start.start(&cx.zone);
            start < to && (it.end.start(&cx.zone) > from || start >= from)
        };
        let all: Vec<_> = regular.chain(self.exceptional()).filter(|(_, details)| overlaps(details)).collect();
        all.into_iter().map(|(original, details)| self.occurrence(cx, original, details)).collect()
    }

    fn exceptional(&self) -> impl Iterator<Item = (Moment, Details)> {
        self.event.exceptions.iter().filter_map(|it| Some((it.original, it.details(&self.event.details)?)))
    }

    pub(super) fn exception(&self, original: Moment) -> Option<&Exception> {
        self.event.exceptions.iter().find(|it| key(it.original) == key(original))
    }

    /// The occurrence with this original start, unless it was excluded.
    pub(super) fn at(&self, original: Moment) -> Option<Details> {
        let details = &self.event.details;
        self.exception(original).map_or_else(|| Some(details.starting(original)), |it| it.details(details))
    }

    /// The first occurrence for which `when` is at or after `from`. It may be up to a day after the start.
    pub(super) fn next(&self, cx: &Context, from: Timestamp, when: impl Fn(Moment) -> Timestamp) -> Option<Occurrence> {
        let slack = if self.event.details.is_all_day() { DAY * 2 } else { jiff::SignedDuration::ZERO };
        let regular = (self.event.starts(shifted(from, -slack), cx.workdays()))
            .find(|start| when(*start) >= from && self.exception(*start).is_none());
        let regular = regular.map(|start| (start, self.event.details.starting(start)));
        let all = self.exceptional().filter(|(_, it)| when(it.start) >= from).chain(regular);
        let (original, details) = all.min_by_key(|(_, it)| when(it.start)).filter(|_| !self.event.cancelled)?;
        Some(self.occurrence(cx, original, details))
    }

    pub(super) fn occurrence(&self, cx: &Context, original: Moment, details: Details) -> Occurrence {
        Occurrence { id: self.id_of(cx, original), original: self.event.is_series().then_some(original), details }
    }

    pub(super) fn id_of(&self, cx: &Context, original: Moment) -> OccurrenceId {
        if !self.event.is_series() {
            return OccurrenceId::whole(self.id);
        }
        let (day, time) = self.wall(original);
        let is_plain = |rule: &str| !["HOUR", "MINUTE", "SECOND"].iter().any(|part| rule.contains(part));
        let is_alone = self.event.exceptions.is_empty() && self.event.rrule().is_some_and(is_plain);
        let time = time.filter(|_| !is_alone && self.originals_on(cx, day).len() > 1);
        OccurrenceId { event: self.id, day: Some(day), time }
    }

    /// The original starts that an id with a day can mean: those of that day, or else what was moved to it.
    pub(super) fn named(&self, cx: &Context, id: OccurrenceId) -> Vec<Moment> {
        let is_named = |start: Moment| {
            let (day, time) = self.wall(start);
            let minute = |time: Time| (time.hour(), time.minute());
            Some(day) == id.day && id.time.is_none_or(|named| time.map(minute) == Some(minute(named)))
        };
        let mut named = id.day.map(|day| self.originals_on(cx, day)).unwrap_or_default();
        named.retain(|original| is_named(*original));
        if named.is_empty() {
            named.extend(
                self.exceptional().filter(|(_, details)| is_named(details.start)).map(|(original, _)| original),
            );
        }
        named
    }

    pub(super) fn wall(&self, original: Moment) -> (Date, Option<Time>) {
        match original {
            Moment::Day(day) => (day, None),
            Moment::At(at) => {
                let wall = self.event.details.zone.to_datetime(at);
                (wall.date(), Some(wall.time()))
            }
        }
    }

    /// The original starts on a day in the series' zone, excluded ones too.
    pub(super) fn originals_on(&self, cx: &Context, day: Date) -> Vec<Moment> {
        let details = &self.event.details;
        let midnight = if details.is_all_day() { key(Moment::Day(day)) } else { Moment::Day(day).start(&details.zone) };
        let is_on = |original: &Moment| self.wall(*original).0 == day;
        let regular = self.event.starts(midnight, cx.workdays()).take_while(is_on).take(100);
        let mut all: Vec<Moment> =
            regular.chain(self.event.exceptions.iter().map(|it| it.original).filter(is_on)).collect();
        all.sort_by_key(|original| key(*original));
        all.dedup();
        all
    }
}

/// The first occurrence that `id` names and that has not begun. It reads only the ledger.
pub fn coming(cx: &Context, id: OccurrenceId) -> Result<Option<Occurrence>> {
    let Some(stored) = store::get(id.event)?.filter(|stored| !stored.event.cancelled) else { return Ok(None) };
    if id.day.is_none() {
        return Ok(stored.next(cx, cx.now, |start| start.start(&cx.zone)));
    }
    let named = stored.named(cx, id).into_iter();
    let mut standing = named.filter_map(|original| Some(stored.occurrence(cx, original, stored.at(original)?)));
    Ok(standing.find(|it| it.start.start(&cx.zone) >= cx.now))
}
