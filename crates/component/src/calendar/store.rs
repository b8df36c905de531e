//! Whole events in the ledger, many at a time.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::EventId;
use super::event::{Change, Details, Event, Exception, Repeat, key, shifted};
use crate::context::Context;
use crate::error::Result;
use crate::ledger::{self, Json, Param, column, record, words};
use crate::moment::Moment;

/// A series with more occurrences than this is indexed as if it had no end.
const MOST_COUNTED: usize = 1000;

words! {
    pub enum Origin {
        /// Made through the assistant.
        Own = "own",
        Feishu = "feishu",
        File = "file",
    }
}

#[derive(Clone)]
pub struct Stored {
    pub id: EventId,
    pub origin: Origin,
    pub event: Event,
}

record! {
    struct Row {
        id: EventId,
        origin: Origin,
        uid: String,
        details: Json<Details>,
        repeat: Option<Json<Repeat>>,
        partial: bool,
        cancelled: bool,
    }
}

/// Events without their exceptions. `details` is the SQL for that column.
pub(super) fn select_bare(details: &str, condition: &str, params: &[&dyn Param]) -> Result<Vec<Stored>> {
    let sql =
        format!("SELECT id, origin, uid, {details}, repeat, partial, cancelled FROM pa24.event WHERE {condition}");
    let stored = |Row { id, origin, uid, details, repeat, partial, cancelled }| {
        let repeat = repeat.map(|repeat| repeat.0);
        Stored { id, origin, event: Event { repeat, partial, cancelled, ..Event::single(uid, details.0) } }
    };
    Ok(ledger::query(&sql, params)?.into_iter().map(stored).collect())
}

pub(super) type ExceptionRow = (EventId, Json<Moment>, Json<Change>);

pub(super) fn attach(events: &mut [Stored], exceptions: Vec<ExceptionRow>) {
    let places: BTreeMap<EventId, usize> = events.iter().enumerate().map(|(place, it)| (it.id, place)).collect();
    for (id, original, change) in exceptions {
        if let Some(place) = places.get(&id) {
            events[*place].event.exceptions.push(Exception { original: original.0, change: change.0 });
        }
    }
}

pub(super) fn select(condition: &str, params: &[&dyn Param]) -> Result<Vec<Stored>> {
    let mut events = select_bare("details", condition, params)?;
    let sql = "SELECT event, original, change FROM pa24.event_exception WHERE event = ANY($1) ORDER BY original_at";
    let exceptions = ledger::query(sql, &[&column(&events, |it| it.id)])?;
    attach(&mut events, exceptions);
    Ok(events)
}

/// Holds its lock until the commit.
pub(super) fn lock(id: EventId) -> Result<Option<Stored>> {
    Ok(select("id = $1 FOR NO KEY UPDATE", &[&id])?.pop())
}

/// Marks events as changed by us, so that what was read of them before is known to be older.
pub(super) fn touch(ids: &[EventId]) -> Result<()> {
    ledger::execute("UPDATE pa24.event SET touched = nextval('pa24.event_clock') WHERE id = ANY($1)", &[&ids.to_vec()])
}

pub(super) fn get(id: EventId) -> Result<Option<Stored>> {
    Ok(select("id = $1", &[&id])?.pop())
}

/// Adds or replaces events by their UIDs, which must differ, and gives their ids in order.
pub(super) fn put(cx: &Context, origin: Origin, events: &[&Event]) -> Result<Vec<EventId>> {
    // An upsert would use up an id for each event that is there already.
    let sql = "
        WITH given AS (
            SELECT * FROM unnest($2::text[], $3::jsonb[], $4::timestamptz[], $5::timestamptz[], $6::jsonb[], $7::bool[],
                $8::bool[], $9::timestamptz[]) WITH ORDINALITY
                AS g (uid, details, starts_at, ends_at, repeat, partial, cancelled, over_at, place)
        ), replaced AS (
            UPDATE pa24.event e SET (details, starts_at, ends_at, repeat, partial, cancelled, over_at)
                = (g.details, g.starts_at, g.ends_at, g.repeat, g.partial, g.cancelled, g.over_at)
            FROM given g WHERE md5(e.uid) = md5(g.uid) RETURNING e.uid, e.id
        ), added AS (
            INSERT INTO pa24.event (origin, uid, details, starts_at, ends_at, repeat, partial, cancelled, over_at)
            SELECT $1, uid, details, starts_at, ends_at, repeat, partial, cancelled, over_at FROM given
            WHERE uid NOT IN (SELECT uid FROM replaced) ORDER BY place RETURNING uid, id
        )
        SELECT id FROM given JOIN (TABLE replaced UNION ALL TABLE added) put USING (uid) ORDER BY place";
    let ids: Vec<EventId> = ledger::query(
        sql,
        &[
            &origin,
            &column(events, |it| it.uid.clone()),
            &column(events, |it| Json(it.details.clone())),
            &column(events, |it| key(it.details.start)),
            &column(events, |it| key(it.details.end)),
            &column(events, |it| it.repeat.clone().map(Json)),
            &column(events, |it| it.partial),
            &column(events, |it| it.cancelled),
            &column(events, |it| over_at(cx, it)),
        ],
    )?;
    ledger::execute("DELETE FROM pa24.event_exception WHERE event = ANY($1)", &[&ids])?;
    let exceptions: Vec<_> = (ids.iter().zip(events))
        .flat_map(|(id, event)| event.exceptions.iter().map(move |it| (*id, it, it.details(&event.details))))
        .collect();
    ledger::execute(
        "INSERT INTO pa24.event_exception (event, original_at, original, change, starts_at, ends_at)
         SELECT * FROM unnest($1::bigint[], $2::timestamptz[], $3::jsonb[], $4::jsonb[], $5::timestamptz[], $6::timestamptz[])
         ON CONFLICT DO NOTHING",
        &[
            &column(&exceptions, |it| it.0),
            &column(&exceptions, |it| key(it.1.original)),
            &column(&exceptions, |it| Json(it.1.original)),
            &column(&exceptions, |it| Json(it.1.change.clone())),
            &column(&exceptions, |it| it.2.as_ref().map(|details| key(details.start))),
            &column(&exceptions, |it| it.2.as_ref().map(|details| key(details.end))),
        ],
    )?;
    Ok(ids)
}

fn over_at(cx: &Context, event: &Event) -> Option<Timestamp> {
    let has_end = |rrule: &String| ["COUNT=", "UNTIL="].iter().any(|part| rrule.to_uppercase().contains(part));
    if event.repeat.as_ref().is_some_and(|it| it.schedule.is_none() || !it.rrule.as_ref().is_some_and(has_end)) {
        return None;
    }
    let last = event.starts(Timestamp::MIN, cx.workdays()).take(MOST_COUNTED + 1).enumerate().last();
    let (count, last) = last.unwrap_or((0, event.details.start));
    (count < MOST_COUNTED).then(|| shifted(key(last), event.details.length()))
}
