//! The calendar: events and series in the ledger, free time, the day's overview and plan, and Feishu's side of them.

mod event;
pub mod ics;
mod occurrence;
mod store;
mod wording;

use jiff::Timestamp;

pub use event::{Attendee, Change, Details, Event, Exception, Repeat};
pub use occurrence::{Occurrence, OccurrenceId, between, coming};
pub use wording::{line, line_on};

use crate::context::Context;
use crate::error::Result;
use crate::ledger::{self, Id, Json};
use crate::moment::Moment;
use crate::reminders::following::{self, Subject};
use crate::tools::Declared;

pub const ACTIONS: &[Declared] = &[];

pub type EventId = Id<'E'>;

/// Its lane.
pub fn work(_: &Context) -> Result<Option<Timestamp>> {
    Ok(None)
}

/// Reads Feishu if the ledger may be behind it, and commits. Some says what is not seen, and why.
pub fn refresh(_: &Context) -> Result<Option<String>> {
    Ok(None)
}

/// When an event or its series next starts, at or after `from`. For a day, the hour at which to remind of it.
pub fn next_start(cx: &Context, id: EventId, from: Timestamp) -> Result<Option<Timestamp>> {
    let when = |start: Moment| match start {
        Moment::At(at) => at,
        Moment::Day(day) => cx.zone.to_timestamp(day.at(9, 0, 0, 0)).unwrap_or(Timestamp::MAX),
    };
    Ok(store::get(id)?.and_then(|stored| stored.next(cx, from, when)).map(|next| when(next.start)))
}

/// Feishu says that a calendar has changed. This only stores that, and wakes the lane.
pub fn changed_in_feishu(_: &Context, _calendar: &str) -> Result<()> {
    Ok(())
}

/// Has reminders and meeting prep follow events that were made, changed or cancelled.
fn changed(cx: &Context, ids: &[EventId]) -> Result<()> {
    let followed: Vec<(EventId, String, bool)> = ledger::query(
        "SELECT e.id, title, cancelled FROM unnest($1::bigint[], $2::jsonb[]) AS g (id, subject) JOIN pa24.event e USING (id)
         WHERE EXISTS (SELECT FROM pa24.reminder WHERE manner ? 'follows' AND manner->'follows'->'subject' = g.subject)",
        &[&ids.to_vec(), &ledger::column(ids, |id| Json(Subject::Event(*id)))],
    )?;
    for (id, title, cancelled) in followed {
        if cancelled {
            following::closed(cx, Subject::Event(id))?
        } else {
            following::moved(cx, Subject::Event(id), &title)?
        }
    }
    crate::digests::calendar_changed();
    Ok(())
}
