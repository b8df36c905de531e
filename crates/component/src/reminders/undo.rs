//! 撤销: each change keeps what was there before it, and the latest can be put back.

use jiff::{SignedDuration, Timestamp};
use pa24_time::Schedule;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::manner::Manner;
use super::occurrence::{self, Occurrence, Stage};
use super::quiet::Quiet;
use super::trail::{self, Entry, Event};
use super::{Asker, Reminder, ReminderId, State, focus, receipts};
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

    pub fn keep(self, asker: &Asker, receipt: &str) -> Result<()> {
        ledger::append(
            "change",
            "at, receipt, undo",
            &[&asker.at, &receipt.lines().next().unwrap_or_default(), &Json(self)],
        )
    }
}

/// When the change that would be undone was asked for.
pub fn last_change() -> Result<Timestamp> {
    Ok(ledger::find("SELECT at FROM pa24.change ORDER BY id DESC LIMIT 1", &[])?.unwrap_or(Timestamp::UNIX_EPOCH))
}

pub fn undo(asker: &Asker) -> Result<Reply> {
    let cx = asker.cx;
    let latest: Option<(String, Json<Before>, Timestamp)> = ledger::find(
        "DELETE FROM pa24.change WHERE id = (SELECT max(id) FROM pa24.change) RETURNING receipt, undo, at",
        &[],
    )?;
    let Some((receipt, Json(before), at)) = latest.filter(|(.., at)| *at > cx.now - REACH) else {
        let lang = asker.lang("");
        return Err(Error::Refused(say!(
            lang,
            "最近 24 小时没有可以撤销的改动。",
            "There is no change from the last 24 hours to undo."
        )));
    };
    let lang = asker.lang(&receipt);
    if at > asker.at {
        return Err(Error::Refused(say!(
            lang,
            "你说撤销之后又有了新的改动（{receipt}），所以什么都没撤销。请直接说要改哪一条。",
            "There has been a newer change since you asked to undo ({receipt}), so nothing was undone. Name the reminder instead."
        )));
    }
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
    focus::set(asker, focus::Subject::Receipt(id))?;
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
