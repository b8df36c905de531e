//! 撤销: each change keeps what was there before it, and the latest can be put back.

use jiff::{SignedDuration, Timestamp};
use pa24_time::Schedule;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::occurrence::{self, Occurrence, Stage};
use super::plan::Manner;
use super::quiet::Quiet;
use super::trail::{self, Entry, Event};
use super::{Asker, Reminder, ReminderId, State, focus, receipts};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::ledger::{self, Json};
use crate::text::say;
use crate::tools::Reply;

/// An older change is more likely forgotten than meant.
const REACH: SignedDuration = SignedDuration::from_hours(24);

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
    pub fn of(reminder: &Reminder, changing: Option<&Occurrence>) -> Result<Before> {
        let mut occurrences = occurrence::live(reminder.id)?;
        occurrences.extend(changing.filter(|one| occurrences.iter().all(|live| live.due_at != one.due_at)).cloned());
        let Reminder { id, text, schedule, manner, state, .. } = reminder;
        let (text, schedule, manner) = (text.clone(), schedule.0.clone(), manner.0.clone());
        Ok(Before::Reminder(Box::new(Snapshot { id: *id, text, schedule, manner, state: *state, occurrences })))
    }

    pub fn keep(self, cx: &Context, receipt: &str) -> Result<()> {
        ledger::append(
            "change",
            "at, receipt, undo",
            &[&cx.now, &receipt.lines().next().unwrap_or_default(), &Json(self)],
        )
    }
}

pub fn undo(asker: &Asker) -> Result<Reply> {
    let cx = asker.cx;
    let latest: Option<(String, Json<Before>, Timestamp)> = ledger::find(
        "DELETE FROM pa24.change WHERE id = (SELECT max(id) FROM pa24.change) RETURNING receipt, undo, at",
        &[],
    )?;
    let Some((receipt, Json(before), _)) = latest.filter(|(.., at)| *at > cx.now - REACH) else {
        let lang = asker.lang("");
        return Err(Error::Refused(say!(
            lang,
            "最近 24 小时没有可以撤销的改动。",
            "There is no change from the last 24 hours to undo."
        )));
    };
    let lang = asker.lang(&receipt);
    let undone = say!(lang, "已撤销「{receipt}」", "Undone: “{receipt}”");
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
    focus::set(cx, [(id, None)])?;
    let receipt = say!(lang, "{undone}\n现在：{}", "{undone}\nNow: {}", receipts::line(cx, &reminder, lang));
    Ok(Reply::receipt(receipt, receipts::outline(cx, &reminder)))
}

fn restore(asker: &Asker, Snapshot { id, text, schedule, manner, state, occurrences }: Snapshot) -> Result<ReminderId> {
    let reminder = Reminder { text, schedule: Json(schedule), manner: Json(manner), state, ..asker.lock(id)? };
    reminder.store()?;
    // What the timer has dealt with since must not come round again.
    let mut restored = Vec::new();
    for before in occurrences {
        let now = Occurrence::find(id, before.due_at)?;
        if now.is_none_or(|now| {
            now.rings == before.rings
                && (now.stage == before.stage || !matches!(now.stage, Stage::Missed | Stage::Held))
        }) {
            restored.push(before);
        }
    }
    let planned = restored.iter().filter(|one| one.stage == Stage::Scheduled).map(|one| one.due_at).min();
    occurrence::save(&restored)?;
    match state {
        State::Paused | State::Cancelled => occurrence::silence(id)?,
        State::Active | State::Finished => {
            occurrence::plan(asker.cx, &reminder, planned.map_or(asker.cx.now, |at| at.min(asker.cx.now)))?
        }
    }
    Ok(id)
}
