//! The rows that the timer fires from. After writing any, call `refresh`.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Reminder, ReminderId};
use crate::context::{self, Context};
use crate::error::Result;
use crate::ledger::{self, Param, column, record, words};
use crate::wit::schedule::Lane;

words! {
    pub enum Stage {
        Scheduled = "scheduled",
        Snoozed = "snoozed",
        /// It came due in quiet hours or on leave, and waits for their end.
        Held = "held",
        /// It was found too late to ring.
        Missed = "missed",
        Rung = "rung",
        Done = "done",
        Skipped = "skipped",
        /// Its reminder was paused, moved or cancelled while it waited.
        Withdrawn = "withdrawn",
    }
}

record! {
    #[derive(Clone, Serialize, Deserialize)]
    pub struct Occurrence {
        pub reminder: ReminderId,
        pub due_at: Timestamp,
        pub stage: Stage,
        /// When the timer must next look at it.
        pub ring_at: Option<Timestamp>,
        pub rings: i32,
        pub nags_left: i32,
    }
}
pub const COLUMNS: &str = "o.reminder, o.due_at, o.state, o.ring_at, o.rings, o.nags_left";

impl Occurrence {
    pub fn scheduled(reminder: ReminderId, due_at: Timestamp) -> Occurrence {
        Occurrence { reminder, due_at, stage: Stage::Scheduled, ring_at: Some(due_at), rings: 0, nags_left: 0 }
    }

    pub fn then(&self, stage: Stage, ring_at: Option<Timestamp>) -> Occurrence {
        Occurrence { stage, ring_at, ..self.clone() }
    }

    /// `clauses` is what follows `WHERE`.
    pub fn select(clauses: &str, params: &[&dyn Param]) -> Result<Vec<Occurrence>> {
        ledger::query(&format!("SELECT {COLUMNS} FROM pa24.occurrence o WHERE {clauses}"), params)
    }

    pub fn find(reminder: ReminderId, due_at: Timestamp) -> Result<Option<Occurrence>> {
        Ok(Occurrence::select("reminder = $1 AND due_at = $2", &[&reminder, &due_at])?.pop())
    }
}

/// Those of a reminder that the timer has yet to look at, soonest first.
pub fn live(reminder: ReminderId) -> Result<Vec<Occurrence>> {
    Occurrence::select("reminder = $1 AND ring_at IS NOT NULL ORDER BY ring_at", &[&reminder])
}

/// The series' next occurrence.
pub fn planned(reminder: ReminderId) -> Result<Option<Occurrence>> {
    Ok(live(reminder)?.into_iter().find(|occurrence| occurrence.stage == Stage::Scheduled))
}

/// Writes occurrences, new or changed, and aims the timer at them.
pub fn save(occurrences: &[Occurrence]) -> Result<()> {
    if let Some(first) = occurrences.iter().filter_map(|occurrence| occurrence.ring_at).min() {
        context::wake(Lane::Timer, first);
    }
    ledger::execute(
        "INSERT INTO pa24.occurrence (reminder, due_at, state, ring_at, rings, nags_left)
         SELECT * FROM unnest($1, $2, $3, $4, $5, $6)
         ON CONFLICT (reminder, due_at) DO UPDATE
         SET state = excluded.state, ring_at = excluded.ring_at, rings = excluded.rings, nags_left = excluded.nags_left",
        &[
            &column(occurrences, |o| o.reminder),
            &column(occurrences, |o| o.due_at),
            &column(occurrences, |o| o.stage),
            &column(occurrences, |o| o.ring_at),
            &column(occurrences, |o| o.rings),
            &column(occurrences, |o| o.nags_left),
        ],
    )
}

const TAKEN: &str = "SELECT due_at FROM pa24.occurrence WHERE reminder = $1 AND due_at >= $2 AND state <> 'scheduled'";

/// The times from `from` on that have been dealt with.
pub fn taken(reminder: ReminderId, from: Timestamp) -> Result<Vec<Timestamp>> {
    ledger::query(TAKEN, &[&reminder, &from])
}

/// Replaces the planned occurrence with the first from `from` on that has not been dealt with.
pub fn plan(cx: &Context, reminder: &Reminder, from: Timestamp) -> Result<()> {
    let taken: Vec<Timestamp> = ledger::query(
        &format!(
            "WITH unplanned AS (DELETE FROM pa24.occurrence WHERE reminder = $1 AND state = 'scheduled' AND ring_at IS NOT NULL) {TAKEN}"
        ),
        &[&reminder.id, &from],
    )?;
    let next = reminder.next_from(cx, from, &taken)?;
    save(&Vec::from_iter(next.map(|at| Occurrence::scheduled(reminder.id, at))))
}

/// Plans from now, except that an occurrence which is already due is left for the timer.
pub fn plan_again(cx: &Context, reminder: &Reminder) -> Result<()> {
    match planned(reminder.id)? {
        Some(planned) if planned.due_at <= cx.now => Ok(()),
        _ => plan(cx, reminder, cx.now),
    }
}

/// Frees future instants for a new schedule. A series keeps those that the owner skipped or finished.
pub fn reopen(reminder: &Reminder, from: Timestamp) -> Result<()> {
    let sql = "DELETE FROM pa24.occurrence WHERE reminder = $1 AND due_at >= $2 AND rings = 0 AND (state = 'withdrawn' OR NOT $3)";
    ledger::execute(
        sql,
        &[&reminder.id, &from, &(reminder.schedule.0.repeats() || reminder.manner.0.follows.is_some())],
    )
}

/// Leaves a reminder with nothing to ring.
pub fn silence(reminder: ReminderId) -> Result<()> {
    ledger::execute(
        "WITH unplanned AS (DELETE FROM pa24.occurrence WHERE reminder = $1 AND state = 'scheduled' AND ring_at IS NOT NULL)
         UPDATE pa24.occurrence SET ring_at = NULL, state = CASE WHEN state IN ('snoozed', 'held') THEN 'withdrawn' ELSE state END
         WHERE reminder = $1 AND state <> 'scheduled' AND ring_at IS NOT NULL",
        &[&reminder],
    )
}

/// Brings reminders in line with their occurrences: one that has nothing left to ring is finished.
const REFRESH: &str = "
    UPDATE pa24.reminder r SET (next_at, state) = (
        SELECT min(ring_at), CASE WHEN r.state IN ('paused', 'cancelled') THEN r.state
                                  WHEN min(ring_at) IS NULL THEN 'finished' ELSE 'active' END
        FROM pa24.occurrence WHERE reminder = r.id AND ring_at IS NOT NULL)
    WHERE id = ANY($1)";

pub fn refresh(reminders: Vec<ReminderId>) -> Result<()> {
    ledger::execute(REFRESH, &[&reminders])
}

/// Refreshes one reminder, and gives it as the ledger now has it.
pub fn refreshed(reminder: ReminderId) -> Result<Reminder> {
    ledger::one(&format!("{REFRESH} RETURNING {}", super::COLUMNS), &[&vec![reminder]])
}
