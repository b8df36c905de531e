//! What the conversation is about, so that a short reply such as 完成 or 第二条 finds its reminder.

use jiff::{SignedDuration, Timestamp};

use super::{ReminderId, trail};
use crate::context::Context;
use crate::error::Result;
use crate::ledger::{self, Id, Json};
use crate::outbox::feishu::Quoted;

const LASTS: SignedDuration = SignedDuration::from_hours(24);
const MOST_ITEMS: usize = 100;

/// A reminder, with the occurrence if the message was one that rang.
pub(super) type Item = (ReminderId, Option<Timestamp>);

pub(super) fn set(cx: &Context, items: impl IntoIterator<Item = Item>) -> Result<()> {
    let items: Vec<Item> = items.into_iter().take(MOST_ITEMS).collect();
    ledger::append("focus", "at, items", &[&cx.now, &Json(items)])
}

/// The conversation has moved on to the model, whose questions a short reply may now be answering.
pub fn clear(cx: &Context) -> Result<()> {
    set(cx, [])
}

/// The subjects of the messages that the owner had seen at `at`, newest first, back to where the model took over.
pub(super) fn recent(at: Timestamp) -> Result<Vec<Vec<Item>>> {
    // Feishu dates a message by its own clock, which may be a little behind ours.
    let seen = at + SignedDuration::from_secs(2);
    let sql = "SELECT items FROM pa24.focus WHERE at BETWEEN $1 AND $2 ORDER BY id DESC LIMIT 50";
    let rows: Vec<Json<Vec<Item>>> = ledger::query(sql, &[&(at - LASTS), &seen])?;
    Ok(rows.into_iter().map(|items| items.0).take_while(|items| !items.is_empty()).collect())
}

/// The subjects of a message of ours that the owner quoted.
pub(super) fn of_quote(quoted: &Quoted) -> Result<Vec<Item>> {
    let mut items = trail::carried_by(quoted.effect)?;
    if items.is_empty() {
        // In a list the id ends each line, and in a receipt it comes first; either way the owner's words cannot displace it.
        let id_in = |line: &str| {
            if line.starts_with(|c: char| c.is_ascii_digit()) { ids_in(line).last() } else { ids_in(line).next() }
        };
        items = quoted.message.text.lines().filter_map(id_in).map(|id| (id, None)).collect();
        items.dedup();
    }
    Ok(items)
}

pub(super) fn ids_in(text: &str) -> impl Iterator<Item = ReminderId> {
    text.split("R-").skip(1).filter_map(|rest| rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok().map(Id))
}
