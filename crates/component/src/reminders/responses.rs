//! The owner's answer to one occurrence: done, later or skip. None of them moves the series.

use jiff::{SignedDuration, Timestamp};
use pa24_time::Direction;
use serde_json::json;

use super::changes::{conclude, not_cancelled, wrong_state};
use super::following::Subject;
use super::occurrence::{self, Occurrence, Stage};
use super::trail::{self, Entry, Event};
use super::undo::Before;
use super::{Asker, Reminder, ReminderId, State};
use crate::error::{Error, Result};
use crate::tasks::{self, TaskId};
use crate::text::{Lang, say};
use crate::timing::Timing;
use crate::tools::{Reply, Tool};
use crate::undo::{self, Change};

const JUST_RANG: SignedDuration = SignedDuration::from_hours(1);
const SNOOZE: SignedDuration = SignedDuration::from_mins(10);

#[derive(Clone, Copy)]
pub enum Response<'a> {
    Done,
    /// For a while, or until a time.
    Snooze(Option<&'a str>),
    Skip,
}

#[derive(Clone, Copy)]
pub enum Which<'a> {
    /// The one that the owner most likely means.
    Current,
    Next,
    Due(Timestamp),
    /// The first in a span such as 周五.
    During(&'a str),
}

pub fn respond(asker: &Asker, id: ReminderId, which: Which, response: Response) -> Result<Reply> {
    let (cx, reminder) = (asker.cx, asker.lock(id)?);
    let lang = asker.lang_for(&reminder);
    not_cancelled(&reminder, lang)?;
    let found = choose(asker, &reminder, which, response, lang)?;
    let found = found.filter(|_| reminder.state != State::Paused || !matches!(response, Response::Snooze(_)));
    let chosen = found.ok_or_else(|| wrong_state(&reminder, lang))?;
    let (text, due) = (&reminder.text, cx.show(chosen.due_at, lang));
    match chosen.stage {
        Stage::Done => {
            return Err(Error::Refused(say!(
                lang,
                "{id}「{text}」（{due}）已经完成了。",
                "{id} “{text}” ({due}) is already done."
            )));
        }
        Stage::Skipped => {
            return Err(Error::Refused(say!(
                lang,
                "{id}「{text}」（{due}）已经跳过了。",
                "{id} “{text}” ({due}) was already skipped."
            )));
        }
        _ => {}
    }
    let (stage, event, until) = match response {
        Response::Done => (Stage::Done, Event::Done, None),
        Response::Skip => (Stage::Skipped, Event::Skipped, None),
        Response::Snooze(when) => (Stage::Snoozed, Event::Snoozed, Some(snooze_until(asker, &chosen, when, lang)?)),
    };

    let before = Before::of(&reminder, Some(&chosen))?;
    let planned = occurrence::planned(id)?.map(|planned| planned.due_at);
    // A snooze that ends on the series' next occurrence is that occurrence.
    let merges = until.is_some() && until == planned && planned != Some(chosen.due_at);
    occurrence::save(&[if merges { chosen.then(Stage::Withdrawn, None) } else { chosen.then(stage, until) }])?;
    if planned == Some(chosen.due_at) {
        occurrence::plan(cx, &reminder, chosen.due_at)?;
    }
    trail::call_off(cx, id, Some(chosen.due_at))?;
    let reply = conclude(asker, before, Entry { until, ..Entry::new(id, Some(chosen.due_at), event) }, |_| {
        let mut receipt = match until {
            Some(until) => say!(
                lang,
                "已推迟 {id}：{text}\n再次提醒：{}",
                "Snoozed {id}: {text}\nAgain at: {}",
                cx.show(until, lang)
            ),
            None if stage == Stage::Done => say!(lang, "已完成 {id}：{text}（{due}）", "Done {id}: {text} ({due})"),
            None => say!(lang, "已跳过 {id}：{text}（{due}）", "Skipped {id}: {text} ({due})"),
        };
        if let Some(next) = occurrence::planned(id)? {
            receipt += &say!(lang, "\n下一次：{}", "\nNext: {}", cx.show(next.due_at, lang));
        }
        Ok(receipt)
    })?;
    match reminder.manner.0.follows.map(|follows| follows.subject) {
        Some(Subject::Task(task)) if stage == Stage::Done => Ok(completing(asker, task, lang)?.unwrap_or(reply)),
        _ => Ok(reply),
    }
}

/// "Done" to a task's reminder is about the task.
fn completing(asker: &Asker, task: TaskId, lang: Lang) -> Result<Option<Reply>> {
    let Some(receipt) = tasks::complete_from_reminder(asker.cx, task, lang)? else { return Ok(None) };
    let arguments = json!({ "action": "task_reopen", "id": task }).to_string();
    undo::keep(asker.at, &receipt, Change::Call { tool: Tool::Work.word().into(), arguments })?;
    Ok(Some(Reply::receipt(receipt, json!({ "id": task })).apart_from_undo()))
}

fn choose(
    asker: &Asker,
    reminder: &Reminder,
    which: Which,
    response: Response,
    lang: Lang,
) -> Result<Option<Occurrence>> {
    let (cx, id) = (asker.cx, reminder.id);
    match which {
        Which::Due(due_at) => Occurrence::find(id, due_at),
        Which::Next => Ok(occurrence::planned(id)?.or(occurrence::live(id)?.pop())),
        Which::Current => current(asker, id, response),
        Which::During(phrase) => {
            let span = pa24_time::read_span(phrase, &cx.reading(asker.at, &cx.zone), Direction::Forward);
            let span = span.map_err(|error| Error::Refused(error.text(lang)))?;
            let first = reminder.schedule.0.since(span.start.max(cx.now), cx.workdays()).next();
            let Some(first) = first.filter(|first| first.at < span.end || first.at == span.start) else {
                return Err(Error::Refused(say!(
                    lang,
                    "{id} 在「{phrase}」没有要响的。",
                    "{id} has nothing to ring “{phrase}”."
                )));
            };
            Ok(Occurrence::find(id, first.at)?.or(Some(Occurrence::scheduled(id, first.at))))
        }
    }
}

/// One that rings or waits comes first. Then a wrong guess must not silence the next ring: "done" is for the last one
/// while that is unanswered, and saying it twice does not finish tomorrow's.
fn current(asker: &Asker, id: ReminderId, response: Response) -> Result<Option<Occurrence>> {
    let (mut planned, waiting): (Vec<_>, Vec<_>) =
        occurrence::live(id)?.into_iter().partition(|one| one.stage == Stage::Scheduled);
    let sql = "reminder = $1 AND state NOT IN ('scheduled', 'withdrawn') AND (due_at <= $2 OR state = 'done') ORDER BY due_at DESC LIMIT 1";
    let (last, next) = (Occurrence::select(sql, &[&id, &asker.cx.now])?.pop(), planned.pop());
    let distance = |one: &Occurrence| one.due_at.duration_since(asker.at).abs();
    let means_last = last.as_ref().is_some_and(|last| {
        let unanswered = matches!(last.stage, Stage::Rung | Stage::Missed);
        match response {
            Response::Skip => unanswered && distance(last) < JUST_RANG,
            Response::Done if unanswered => true,
            _ => next.as_ref().is_none_or(|next| distance(last) <= distance(next)),
        }
    });
    Ok(waiting.into_iter().max_by_key(|one| one.due_at).or(if means_last { last } else { next.or(last) }))
}

fn snooze_until(asker: &Asker, chosen: &Occurrence, when: Option<&str>, lang: Lang) -> Result<Timestamp> {
    // A length of time counts from the ring that is still to come, if there is one.
    let from = if chosen.stage == Stage::Scheduled { chosen.due_at.max(asker.at) } else { asker.at };
    let Some(when) = when else { return Ok(from + SNOOZE) };
    if let Some(until) = pa24_time::read_duration(when)
        .ok()
        .and_then(|length| from.checked_add(length).ok())
        .filter(|until| *until > from)
    {
        return Ok(until);
    }
    let plan = Timing::phrase(when)
        .plan(asker.cx, asker.at, lang, &asker.cx.zone, Some(chosen.due_at))?
        .filter(|plan| !plan.schedule.repeats());
    let until = plan.and_then(|plan| plan.schedule.since(asker.at, asker.cx.workdays()).next());
    until.map(|until| until.at).ok_or_else(|| {
        Error::Refused(say!(
            lang,
            "「{when}」是重复的时间。推迟需要一个时刻，如“10分钟”或“下午3点”。",
            "“{when}” repeats. A snooze needs one time, such as “10 minutes” or “3pm”."
        ))
    })
}
