//! Reminders. An active one has a row for its next occurrence, and the timer fires from those rows alone.
//!
//! Whoever changes a reminder or its occurrences locks the reminder's row first.

mod actions;
mod fire;
mod messages;
mod plan;
mod trail;

use jiff::Timestamp;
use pa24_time::Schedule;

pub use actions::ACTIONS;
pub use fire::fire;

use crate::context::{self, Context};
use crate::error::{Result, refuse};
use crate::ledger::{self, Id, Json, record, words};
use crate::text::Lang;
use crate::wit::schedule::Lane;
use plan::Manner;

pub type ReminderId = Id<'R'>;

words! {
    enum State {
        Active = "active",
        Paused = "paused",
        Finished = "finished",
        Cancelled = "cancelled",
    }
}

words! {
    /// The state of an occurrence.
    enum Stage {
        Scheduled = "scheduled",
        Snoozed = "snoozed",
        /// It came due in quiet hours or on leave, and waits for their end.
        Held = "held",
        /// It was found too late to ring.
        Missed = "missed",
        Rung = "rung",
        Done = "done",
        Skipped = "skipped",
        Withdrawn = "withdrawn",
    }
}

record! {
    struct Reminder {
        id: ReminderId,
        text: String,
        schedule: Json<Schedule>,
        manner: Json<Manner>,
        lang: Lang,
        state: State,
        next_at: Option<Timestamp>,
    }
}
const COLUMNS: &str = "r.id, r.text, r.schedule, r.manner, r.lang, r.state, r.next_at";

record! {
    #[derive(Clone)]
    struct Occurrence {
        reminder: ReminderId,
        due_at: Timestamp,
        stage: Stage,
        ring_at: Option<Timestamp>,
        rings: i32,
    }
}

impl Reminder {
    fn lock(id: ReminderId) -> Result<Reminder> {
        match ledger::find(&format!("SELECT {COLUMNS} FROM pa24.reminder r WHERE id = $1 FOR NO KEY UPDATE"), &[&id])? {
            Some(reminder) => Ok(reminder),
            None => refuse!("There is no reminder {id}. The action `reminder_list` shows their ids."),
        }
    }

    /// Replaces the planned occurrence with the first from `from` on that has not been dealt with.
    fn plan(&self, cx: &Context, from: Timestamp) -> Result<()> {
        let taken: Vec<Timestamp> = ledger::query(
            "WITH unplanned AS (DELETE FROM pa24.occurrence WHERE reminder = $1 AND state = 'scheduled' AND ring_at IS NOT NULL)
             SELECT due_at FROM pa24.occurrence WHERE reminder = $1 AND due_at >= $2 AND state <> 'scheduled'",
            &[&self.id, &from],
        )?;
        let next = self.schedule.0.since(from, cx.workdays()).find(|next| !taken.contains(&next.at));
        save(&Vec::from_iter(next.map(|next| Occurrence::scheduled(self.id, next.at))))?;
        refresh(vec![self.id])
    }
}

impl Occurrence {
    fn scheduled(reminder: ReminderId, due_at: Timestamp) -> Occurrence {
        Occurrence { reminder, due_at, stage: Stage::Scheduled, ring_at: Some(due_at), rings: 0 }
    }

    fn then(&self, stage: Stage, ring_at: Option<Timestamp>) -> Occurrence {
        Occurrence { stage, ring_at, ..self.clone() }
    }
}

/// Writes occurrences, new or changed, and aims the timer at them. `refresh` must follow.
fn save(occurrences: &[Occurrence]) -> Result<()> {
    fn column<T>(occurrences: &[Occurrence], field: fn(&Occurrence) -> T) -> Vec<T> {
        occurrences.iter().map(field).collect()
    }
    if let Some(first) = occurrences.iter().filter_map(|occurrence| occurrence.ring_at).min() {
        context::wake(Lane::Timer, first);
    }
    ledger::execute(
        "INSERT INTO pa24.occurrence (reminder, due_at, state, ring_at, rings) SELECT * FROM unnest($1, $2, $3, $4, $5)
         ON CONFLICT (reminder, due_at) DO UPDATE SET state = excluded.state, ring_at = excluded.ring_at, rings = excluded.rings",
        &[
            &column(occurrences, |o| o.reminder),
            &column(occurrences, |o| o.due_at),
            &column(occurrences, |o| o.stage),
            &column(occurrences, |o| o.ring_at),
            &column(occurrences, |o| o.rings),
        ],
    )
}

/// Brings reminders in line with their occurrences: one that has nothing left to ring is finished.
fn refresh(ids: Vec<ReminderId>) -> Result<()> {
    ledger::execute(
        "UPDATE pa24.reminder r SET (next_at, state) = (
             SELECT min(ring_at), CASE WHEN r.state IN ('paused', 'cancelled') THEN r.state
                                       WHEN min(ring_at) IS NULL THEN 'finished' ELSE 'active' END
             FROM pa24.occurrence WHERE reminder = r.id AND ring_at IS NOT NULL)
         WHERE id = ANY($1)",
        &[&ids],
    )
}

/// Plans again the reminders that depend on the workday table, which may have changed.
pub fn follow_workdays(cx: &Context) -> Result<()> {
    let sql =
        format!("SELECT {COLUMNS} FROM pa24.reminder r WHERE follows_workdays AND state = 'active' FOR NO KEY UPDATE");
    for reminder in ledger::query::<Reminder>(&sql, &[])? {
        let sql = "SELECT min(due_at) FROM pa24.occurrence WHERE reminder = $1 AND state = 'scheduled' AND ring_at IS NOT NULL";
        // One that is already due is left for the timer, which plans the next from the new table.
        if ledger::one::<Option<Timestamp>>(sql, &[&reminder.id])?.is_some_and(|planned| planned > cx.now) {
            reminder.plan(cx, cx.now)?;
        }
    }
    Ok(())
}

/// How many reminders are open, and when the next one rings.
pub fn outlook() -> Result<(i64, Option<Timestamp>)> {
    ledger::one("SELECT count(*), min(next_at) FROM pa24.reminder WHERE state IN ('active', 'paused')", &[])
}
