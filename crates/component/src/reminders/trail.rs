//! What happened to each reminder, and through which effects.

use jiff::Timestamp;

use super::ReminderId;
use crate::context::Context;
use crate::error::Result;
use crate::ledger::{self, words};
use crate::notices::Raised;
use crate::outbox;

words! {
    pub enum Event {
        Rang = "rang",
        RangLate = "rang_late",
        Missed = "missed",
        /// The owner was told of occurrences that were missed.
        Reported = "reported",
        Cancelled = "cancelled",
    }
}

pub struct Entry {
    pub reminder: ReminderId,
    pub due_at: Option<Timestamp>,
    pub event: Event,
    /// The end of the stretch of time that the event is about.
    pub until: Option<Timestamp>,
    pub local: Option<Raised>,
    pub feishu: Option<i64>,
}

impl Entry {
    pub fn new(reminder: ReminderId, due_at: Option<Timestamp>, event: Event) -> Entry {
        Entry { reminder, due_at, event, until: None, local: None, feishu: None }
    }
}

pub fn record(cx: &Context, entries: &[Entry]) -> Result<()> {
    fn column<T>(entries: &[Entry], field: fn(&Entry) -> T) -> Vec<T> {
        entries.iter().map(field).collect()
    }
    ledger::execute(
        "INSERT INTO pa24.trail (at, reminder, due_at, event, until, notice, webhook, desktop, feishu)
         SELECT $1, * FROM unnest($2, $3, $4, $5, $6, $7, $8, $9)",
        &[
            &cx.now,
            &column(entries, |entry| entry.reminder),
            &column(entries, |entry| entry.due_at),
            &column(entries, |entry| entry.event),
            &column(entries, |entry| entry.until),
            &column(entries, |entry| entry.local.map(|local| local.notice)),
            &column(entries, |entry| entry.local?.webhook),
            &column(entries, |entry| entry.local?.desktop),
            &column(entries, |entry| entry.feishu),
        ],
    )
}

/// Withdraws the reminder's sends that have not gone, except those that also carry another reminder.
pub fn withdraw_sends(cx: &Context, reminder: ReminderId) -> Result<()> {
    let ids = ledger::query(
        "SELECT o.id FROM pa24.trail t JOIN pa24.outbox o ON o.id IN (t.feishu, t.webhook)
         WHERE t.reminder = $1 AND o.next_try_at IS NOT NULL AND t.event <> 'reported'
         AND NOT EXISTS (SELECT FROM pa24.trail WHERE feishu = o.id AND reminder <> $1)",
        &[&reminder],
    )?;
    outbox::withdraw(cx, ids)
}
