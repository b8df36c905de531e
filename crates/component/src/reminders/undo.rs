//! What a reminder was before a change, and how it is put back.

use pa24_time::Schedule;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::manner::Manner;
use super::occurrence::{self, Occurrence, Stage};
use super::quiet::Quiet;
use super::trail::{self, Entry, Event};
use super::{Asker, Reminder, ReminderId, State, receipts};
use crate::error::Result;
use crate::focus;
use crate::ledger::Json;
use crate::text::{Lang, say};
use crate::tools::{Call, Reply};
use crate::undo::{self, Change};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Before {
    /// The reminder did not exist.
    Nothing(ReminderId),
    Reminder(Box<Snapshot>),
    Quiet(Quiet),
}

#[derive(Serialize, Deserialize)]
pub struct Snapshot {
    id: ReminderId,
    text: String,
    schedule: Schedule,
    manner: Manner,
    state: State,
    occurrences: Vec<Occurrence>,
}

impl Before {
    /// A reminder with its live occurrences, and the one that is about to change.
    pub(super) fn of(reminder: &Reminder, changing: Option<&Occurrence>) -> Result<Before> {
        let mut occurrences = occurrence::live(reminder.id)?;
        occurrences.extend(changing.filter(|one| occurrences.iter().all(|live| live.due_at != one.due_at)).cloned());
        let Reminder { id, text, schedule, manner, state, .. } = reminder;
        let (text, schedule, manner) = (text.clone(), schedule.0.clone(), manner.0.clone());
        Ok(Before::Reminder(Box::new(Snapshot { id: *id, text, schedule, manner, state: *state, occurrences })))
    }

    pub(super) fn keep(self, asker: &Asker, receipt: &str) -> Result<()> {
        undo::keep(asker.at, receipt, Change::Reminder(self))
    }
}

/// `undone` opens the receipt.
pub fn put_back(call: &Call, before: Before, undone: &str, lang: Lang) -> Result<Reply> {
    let (cx, asker) = (call.cx, &Asker::of(call));
    let id = match before {
        Before::Quiet(quiet) => {
            quiet.store(cx)?;
            return Ok(Reply::receipt(format!("{undone}\n{}", quiet.describe(cx, lang)), json!({})));
        }
        Before::Nothing(id) => {
            Reminder { state: State::Cancelled, ..asker.lock(id)? }.store()?;
            occurrence::silence(id)?;
            trail::call_off(cx, id, None)?;
            id
        }
        Before::Reminder(snapshot) => restore(asker, *snapshot)?,
    };
    let reminder = occurrence::refreshed(id)?;
    trail::record(cx, &[Entry::new(id, None, Event::Undone)])?;
    asker.focus_on(focus::Subject::Receipt(id))?;
    let receipt = say!(lang, "{undone}\n现在：{}", "{undone}\nNow: {}", receipts::line(cx, &reminder, lang));
    Ok(Reply::receipt(receipt, receipts::outline(cx, &reminder)))
}

fn restore(asker: &Asker, Snapshot { id, text, schedule, manner, state, occurrences }: Snapshot) -> Result<ReminderId> {
    let reminder = Reminder { text, schedule: Json(schedule), manner: Json(manner), state, ..asker.lock(id)? };
    reminder.store()?;
    // What the timer has dealt with since must not come round again, and nor must a time that has passed.
    let mut restored = Vec::new();
    for before in occurrences {
        let now = Occurrence::find(id, before.due_at)?;
        if now.is_none_or(|now| {
            now.rings == before.rings
                && (now.stage == before.stage || !matches!(now.stage, Stage::Missed | Stage::Held))
        }) {
            restored.extend(match (before.stage, before.ring_at) {
                (_, ring_at) if ring_at.is_none_or(|at| at > asker.cx.now) => Some(before),
                (Stage::Scheduled, _) => None,
                (Stage::Snoozed | Stage::Held, _) => Some(before.then(Stage::Withdrawn, None)),
                (stage, _) => Some(before.then(stage, None)),
            });
        }
    }
    occurrence::save(&restored)?;
    match state {
        State::Active => occurrence::plan(asker.cx, &reminder, asker.cx.now)?,
        _ => occurrence::silence(id)?,
    }
    Ok(id)
}
