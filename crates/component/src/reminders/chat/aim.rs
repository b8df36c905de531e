//! Which reminders a command can mean. One is acted on, several are asked about, and none is left to the model.

use jiff::SignedDuration;

use crate::chat::command::{Target, Verb};
use crate::error::Result;
use crate::focus::{Item, Subject};
use crate::reminders::occurrence::{Occurrence, Stage};
use crate::reminders::{OPEN, Reminder, ReminderId};

/// A ring stays open to a bare 完成 this long after other messages have come.
const STILL_RINGING: SignedDuration = SignedDuration::from_hours(1);
/// A ring that comes this soon after a receipt may have crossed the owner's correction of it.
const CROSSING: SignedDuration = SignedDuration::from_mins(2);

/// `seen` are our latest messages with their ages, newest first.
pub fn candidates(target: Target, verb: Verb, seen: &[(Subject, SignedDuration)]) -> Result<Vec<Item>> {
    let answers_a_ring = matches!(verb, Verb::Done | Verb::Snooze(_) | Verb::Skip);
    let receipt = seen.iter().find(|(subject, _)| matches!(subject, Subject::Receipt(_)));
    Ok(match (target, seen.first().map(|(latest, _)| latest)) {
        (Target::Id(id), _) => vec![(id, None)],
        (Target::Named(words), _) => named(words)?,
        (Target::Place(place), _) => {
            let numbered = seen.iter().find(|(subject, _)| !subject.is_receipt()).map(|(subject, _)| subject.items());
            numbered.and_then(|items| items.get(place.checked_sub(1)?).copied()).into_iter().collect()
        }
        (Target::All, _) if answers_a_ring => unanswered(seen, |_| true)?,
        (Target::All | Target::Thing(_), _) | (_, None) => Vec::new(),
        (Target::It, Some(latest)) if answers_a_ring => answerable(latest, seen)?,
        (Target::It, Some(Subject::Rang(_))) if matches!(verb, Verb::Correct(_)) => {
            receipt.filter(|(_, age)| *age < STILL_RINGING).map(|(subject, _)| subject.items()).unwrap_or_default()
        }
        (Target::It, Some(latest @ Subject::Rang(items))) => {
            let crossed = receipt
                .filter(|(subject, age)| *age < CROSSING && items.iter().all(|item| item.0 != subject.items()[0].0));
            [latest].into_iter().chain(crossed.map(|(subject, _)| subject)).flat_map(Subject::items).collect()
        }
        (Target::It, Some(latest)) => latest.items(),
    })
}

/// Whether a bare "done" could be for a recent ring.
pub fn still_rings(seen: &[(Subject, SignedDuration)]) -> Result<bool> {
    Ok(!unanswered(seen, |_| false)?.is_empty())
}

/// What a bare "done", "later" or "skip" can answer.
fn answerable(latest: &Subject, seen: &[(Subject, SignedDuration)]) -> Result<Vec<Item>> {
    let Subject::Receipt(id) = latest else {
        let mut open = unanswered(&seen[..1], |_| false)?;
        if open.is_empty() && matches!(latest, Subject::Rang(_)) {
            open = unanswered(seen, |_| false)?;
        }
        return Ok(if open.is_empty() { latest.items() } else { open });
    };
    let mut open = unanswered(seen, |snoozed| snoozed == *id)?;
    let answered_a_ring = seen
        .iter()
        .any(|(subject, _)| matches!(subject, Subject::Rang(items) if items.iter().any(|item| item.0 == *id)));
    if open.is_empty() || !answered_a_ring {
        open.push((*id, None));
    }
    Ok(open)
}

/// The occurrences of the latest message, and of recent rings, that the owner has not dealt with.
fn unanswered(seen: &[(Subject, SignedDuration)], though_snoozed: impl Fn(ReminderId) -> bool) -> Result<Vec<Item>> {
    let mut open: Vec<Item> = Vec::new();
    let messages = seen.iter().enumerate().filter(|(index, (_, age))| *index == 0 || *age < STILL_RINGING);
    for (id, due_at) in messages.flat_map(|(_, (subject, _))| subject.items()) {
        let Some(due_at) = due_at.filter(|_| open.iter().all(|item| item.0 != id)) else { continue };
        match Occurrence::find(id, due_at)?.map(|occurrence| occurrence.stage) {
            Some(Stage::Rung | Stage::Missed | Stage::Held) => open.push((id, Some(due_at))),
            Some(Stage::Snoozed) if though_snoozed(id) => open.push((id, Some(due_at))),
            _ => {}
        }
    }
    Ok(open)
}

/// The open reminders with exactly this text, or else those that contain it.
fn named(words: &str) -> Result<Vec<Item>> {
    let sql =
        format!("{OPEN} AND strpos(lower(text), lower($1)) > 0 ORDER BY lower(text) <> lower($1), next_at LIMIT 20");
    let mut found = Reminder::select(&sql, &[&words])?;
    if found.iter().any(|reminder| reminder.text.eq_ignore_ascii_case(words)) {
        found.retain(|reminder| reminder.text.eq_ignore_ascii_case(words));
    }
    Ok(found.iter().map(|reminder| (reminder.id, None)).collect())
}
