//! Reminders that follow a task or an event. Their times come from it, so they move and end with it.

use jiff::{SignedDuration, Timestamp};
use pa24_time::Schedule;
use serde::{Deserialize, Serialize};

use super::manner::{MINUTES_IN_A_YEAR, Manner};
use super::trail::{self, Entry, Event};
use super::{Reminder, ReminderId, State, occurrence, receipts};
use crate::calendar::{self, EventId};
use crate::context::Context;
use crate::error::{Result, refuse};
use crate::ledger::Json;
use crate::tasks::{self, TaskId};
use crate::text::{Lang, say};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    Task(TaskId),
    /// The date on which to ask after a task that waits for someone.
    FollowUp(TaskId),
    Event(EventId),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Follows {
    pub subject: Subject,
    /// How long before it the reminder rings.
    pub lead: SignedDuration,
}

impl Follows {
    /// The first time to ring at or after `from`.
    pub(super) fn next(self, cx: &Context, from: Timestamp) -> Result<Option<Timestamp>> {
        let next = match self.subject {
            Subject::Task(task) => tasks::next_due(cx, task, from + self.lead)?,
            Subject::FollowUp(task) => tasks::next_follow_up(cx, task, from + self.lead)?,
            Subject::Event(event) => calendar::next_start(cx, event, from + self.lead)?,
        };
        Ok(next.map(|at| at - self.lead))
    }
}

fn of(subject: Subject) -> Result<Option<Reminder>> {
    let sql = "manner ? 'follows' AND manner->'follows'->'subject' = $1 AND state <> 'cancelled' FOR NO KEY UPDATE";
    Ok(Reminder::select(sql, &[&Json(subject)])?.pop())
}

/// Has a reminder ring `minutes` before each of the subject's times or, with None, no longer.
pub fn set(cx: &Context, subject: Subject, text: &str, minutes: Option<u32>, lang: Lang) -> Result<()> {
    if let Some(minutes) = minutes.filter(|minutes| *minutes > MINUTES_IN_A_YEAR) {
        refuse!("A reminder can come at most a year ahead, not {minutes} minutes. Give a smaller number.");
    }
    let follows = minutes.map(|minutes| Follows { subject, lead: SignedDuration::from_mins(minutes.into()) });
    match (of(subject)?, follows) {
        (None, None) => Ok(()),
        (None, follows) => {
            let manner = Manner { follows, ..Manner::default() };
            let reminder = Reminder::insert(cx, text, &Schedule::at(cx.now, &cx.zone), manner, lang)?;
            plan_anew(cx, reminder, text, Some(Event::Created))
        }
        (Some(reminder), None) => end(cx, Reminder { state: State::Cancelled, ..reminder }),
        (Some(mut reminder), follows) => {
            reminder.manner.0.follows = follows;
            plan_anew(cx, reminder, text, None)
        }
    }
}

/// Gives `to` a reminder like that of `from`, if that has one.
pub fn copy(cx: &Context, from: Subject, to: Subject, text: &str) -> Result<()> {
    let Some(Reminder { manner: Json(mut manner), lang, state, .. }) = of(from)? else { return Ok(()) };
    manner.follows = manner.follows.map(|follows| Follows { subject: to, ..follows });
    let reminder = Reminder::insert(cx, text, &Schedule::at(cx.now, &cx.zone), manner, lang)?;
    plan_anew(cx, Reminder { state, ..reminder }, text, Some(Event::Created))
}

/// Call it after the subject's times or title have changed, or it was reopened.
pub fn moved(cx: &Context, subject: Subject, text: &str) -> Result<()> {
    of(subject)?.map_or(Ok(()), |reminder| plan_anew(cx, reminder, text, None))
}

/// Call it after the subject was completed or cancelled. Nags and snoozes stop; a series goes on with its next time.
pub fn closed(cx: &Context, subject: Subject) -> Result<()> {
    of(subject)?.map_or(Ok(()), |reminder| end(cx, reminder))
}

/// Cancels an ordinary reminder whose matter is settled, and withdraws what it has queued.
pub fn settled(cx: &Context, id: ReminderId) -> Result<()> {
    let open = Reminder::lock(id)?.filter(|reminder| reminder.state != State::Cancelled);
    open.map_or(Ok(()), |reminder| end(cx, Reminder { state: State::Cancelled, ..reminder }))
}

fn end(cx: &Context, reminder: Reminder) -> Result<()> {
    occurrence::silence(reminder.id)?;
    trail::call_off(cx, reminder.id, None)?;
    let text = reminder.text.clone();
    plan_anew(cx, reminder, &text, Some(Event::Updated))
}

fn plan_anew(cx: &Context, mut reminder: Reminder, text: &str, event: Option<Event>) -> Result<()> {
    let (id, before) = (reminder.id, occurrence::planned(reminder.id)?.map(|planned| planned.due_at));
    // One that is due and has not moved is left for the timer.
    let from = before.map_or(cx.now, |due_at| due_at.min(cx.now));
    let from = if reminder.next_from(cx, from, &[])? == before { from } else { cx.now };
    reminder.text = text.into();
    if matches!(reminder.state, State::Active | State::Finished) {
        occurrence::reopen(&reminder, from)?;
        occurrence::plan(cx, &reminder, from)?;
    }
    reminder.store()?;
    let after = occurrence::planned(id)?.map(|planned| planned.due_at);
    occurrence::refresh(vec![id])?;
    cx.has_set_reminder.update(|before| before || after.is_some());
    match event.or((before != after).then_some(Event::Updated)) {
        Some(event) => trail::record(cx, &[Entry::new(id, None, event)]),
        None => Ok(()),
    }
}

/// For the subject's receipt: when its reminder rings, and what could keep it from the owner.
pub fn note(cx: &Context, subject: Subject, lang: Lang) -> Result<Option<String>> {
    let Some(reminder) = of(subject)? else { return Ok(None) };
    let Some(at) = reminder.next_at else {
        return Ok((reminder.state == State::Finished && reminder.schedule.0 == Schedule::at(cx.now, &cx.zone)).then(
            || say!(lang, "提醒的时间已经过了，不会再响。", "The time for its reminder has passed, so none will ring."),
        ));
    };
    let line = say!(lang, "提醒：{}", "Reminder: {}", cx.show(at, lang));
    Ok(Some([line].into_iter().chain(receipts::delivery_warning(cx, lang)).collect::<Vec<_>>().join("\n")))
}

/// The owner has given the reminder itself a new time. One instant keeps it with its subject, at that distance.
pub(super) fn retimed(cx: &Context, manner: &mut Manner, schedule: &Schedule) -> Result<()> {
    let once = schedule.since(Timestamp::MIN, cx.workdays()).next().filter(|_| !schedule.repeats());
    let (Some(follows), Some(once)) = (manner.follows.take(), once) else { return Ok(()) };
    let subject_at = Follows { lead: SignedDuration::ZERO, ..follows }.next(cx, cx.now)?;
    manner.follows = subject_at.map(|at| Follows { lead: at.duration_since(once.at), ..follows });
    Ok(())
}
