//! What a conversation is about, so that a short reply such as 完成 or 第二条 finds its reminder.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::{Asker, ReminderId, trail};
use crate::context::Context;
use crate::error::Result;
use crate::ledger::{self, Id, Json, words};
use crate::outbox::feishu::Quoted;

const LASTS: SignedDuration = SignedDuration::from_hours(24);
const MOST_ITEMS: usize = 100;

words! {
    /// Where short replies are typed. Each has a conversation of its own, and both see what rings.
    pub enum Entry {
        Feishu = "feishu",
        Terminal = "terminal",
    }
}

/// A reminder, with the occurrence if the message was one that rang.
pub(super) type Item = (ReminderId, Option<Timestamp>);

/// What one message of ours was.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Subject {
    Rang(Vec<Item>),
    Receipt(ReminderId),
    List(Vec<Item>),
    /// We asked which of these the owner's `line` meant.
    WhichOne {
        line: String,
        items: Vec<Item>,
    },
    /// A reminder with this text was refused for its time, and another time would complete it.
    NeedsTime(String),
    /// The conversation moved on to the model, whose questions a short reply may now be answering.
    Model,
}

impl Subject {
    pub(super) fn items(&self) -> Vec<Item> {
        match self {
            Subject::Rang(items) | Subject::List(items) | Subject::WhichOne { items, .. } => items.clone(),
            Subject::Receipt(id) => vec![(*id, None)],
            Subject::NeedsTime(_) | Subject::Model => Vec::new(),
        }
    }
}

fn append(entry: Option<Entry>, at: Timestamp, subject: Subject) -> Result<()> {
    ledger::append("focus", "entry, at, subject", &[&entry, &at, &Json(subject)])
}

/// It is dated by the owner's line, so that their next one finds it even if both waited out a downtime.
pub(super) fn set(asker: &Asker, subject: Subject) -> Result<()> {
    if asker.entry.is_some() { append(asker.entry, asker.at, subject) } else { Ok(()) }
}

pub(super) fn rang(cx: &Context, items: impl Iterator<Item = Item>) -> Result<()> {
    append(None, cx.now, Subject::Rang(items.take(MOST_ITEMS).collect()))
}

pub fn pass_to_model(at: Timestamp) -> Result<()> {
    append(Some(Entry::Feishu), at, Subject::Model)
}

/// The messages that the owner had seen, each with its age: newest first, back to where the model took over.
pub(super) fn recent(asker: &Asker) -> Result<Vec<(Subject, SignedDuration)>> {
    // Feishu dates a message by its own clock, which may be a little behind ours.
    let seen = asker.at + SignedDuration::from_secs(2);
    let rows: Vec<(Json<Subject>, Timestamp)> = ledger::query(
        "SELECT subject, at FROM pa24.focus WHERE coalesce(entry = $1, true) AND at BETWEEN $2 AND $3 ORDER BY id DESC LIMIT 50",
        &[&asker.entry, &(asker.at - LASTS), &seen],
    )?;
    let aged = rows.into_iter().map(|(subject, at)| (subject.0, asker.at.duration_since(at)));
    Ok(aged.take_while(|(subject, _)| !matches!(subject, Subject::Model)).collect())
}

/// A message of ours that the owner quoted.
pub(super) fn of_quote(quoted: &Quoted) -> Result<Subject> {
    let rang = trail::carried_by(quoted.effect)?;
    if !rang.is_empty() {
        return Ok(Subject::Rang(rang));
    }
    // In a list the id ends each line, and in a receipt it comes first; either way the owner's words cannot displace it.
    let id_in = |line: &str| {
        if line.starts_with(|c: char| c.is_ascii_digit()) { ids_in(line).last() } else { ids_in(line).next() }
    };
    let mut ids: Vec<ReminderId> = quoted.message.text.lines().filter_map(id_in).collect();
    ids.dedup();
    Ok(match ids[..] {
        [id] => Subject::Receipt(id),
        _ => Subject::List(ids.into_iter().map(|id| (id, None)).collect()),
    })
}

pub(super) fn ids_in(text: &str) -> impl Iterator<Item = ReminderId> {
    text.split("R-").skip(1).filter_map(|rest| rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok().map(Id))
}

pub fn names_a_reminder(quoted: &Quoted) -> Result<bool> {
    Ok(!of_quote(quoted)?.items().is_empty())
}
