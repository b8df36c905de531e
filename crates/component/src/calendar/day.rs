//! The overview of one day.

use jiff::civil::Date;
use serde_json::json;

use super::event::whole_day;
use super::feishu::busy;
use super::slots::Taken;
use super::times::Said;
use super::wording;
use crate::context::Context;
use crate::error::Result;
use crate::moment::Moment;
use crate::text::{Lang, say};
use crate::tools::{Call, Reply};
use crate::{reminders, tasks};

const MOST_EVENTS: usize = 40;
const MOST_TASKS: i64 = 20;

/// Brings a day's events, busy times and the tasks up to date. Some says why the tasks are not. It commits.
pub fn refresh(cx: &Context, day: Date, lang: Lang) -> Result<Option<String>> {
    super::refresh(cx)?;
    busy::fetch(cx, std::iter::empty(), whole_day(day, &cx.zone))?;
    Ok(tasks::refresh(cx)?.map(|cause| {
        say!(
            lang,
            "没能读取飞书任务（{cause}），待办可能不全。",
            "Feishu's tasks could not be read ({cause}), so some may be missing."
        )
    }))
}

pub fn overview(call: &Call, words: Option<&str>) -> Result<Reply> {
    let (cx, lang) = (call.cx, call.lang(words.unwrap_or_default()));
    let day = Said { cx, at: call.asked_at, lang }.day(words)?;
    let (tasks_unseen, (from, to)) = (refresh(cx, day, lang)?, whole_day(day, &cx.zone));
    let taken = Taken::during(cx, (from, to), &[], lang)?;
    let events = &taken.events[..taken.events.len().min(MOST_EVENTS)];
    let (tasks, due) = match day == cx.day_of(cx.now) {
        true => tasks::due_before(cx, to, MOST_TASKS)?,
        false => tasks::due_between(cx, from, to, MOST_TASKS)?,
    };
    let reminders = reminders::between(cx, from.max(cx.now).min(to), to, lang)?;

    let unseen: Vec<String> = taken.unseen.iter().cloned().chain(tasks_unseen).collect();
    let shown_day = Moment::Day(day).show(cx, lang);
    let mut lines = vec![match (events.len() + tasks.len() + reminders.len(), unseen.is_empty()) {
        (0, true) => {
            say!(lang, "{shown_day} 没有日程、到期的待办或提醒。", "{shown_day} has no events, due tasks or reminders.")
        }
        (0, false) => say!(
            lang,
            "{shown_day}，账本里没有日程、到期的待办或提醒。",
            "For {shown_day}, the ledger has no events, due tasks or reminders."
        ),
        _ => say!(lang, "{shown_day} 的安排", "{shown_day}"),
    }];
    let task_lines: Vec<String> = tasks.iter().map(|task| tasks::line(cx, task, lang)).collect();
    let sections = [
        (
            say!(lang, "日程", "Events"),
            events.iter().map(|it| wording::line_on(cx, it, day, lang)).collect(),
            taken.events.len(),
        ),
        (say!(lang, "待办", "Tasks"), task_lines.clone(), due as usize),
        (say!(lang, "提醒", "Reminders"), reminders.clone(), reminders.len()),
    ];
    let mut count = 0;
    for (heading, items, total) in sections.into_iter().filter(|section| section.2 > 0) {
        let (shown, left) = (items.len(), total - items.len());
        lines.push(heading);
        lines.extend(wording::numbered(count, items.into_iter()));
        lines.extend((left > 0).then(|| say!(lang, "还有 {left} 项。", "{left} more.")));
        count += shown;
    }
    let hidden = taken.hidden(cx, lang);
    lines.extend(hidden.iter().chain(&unseen).cloned());
    let output = json!({
        "day": day,
        "is_workday": cx.workdays().is_workday(day),
        "events": Vec::from_iter(events.iter().map(|it| wording::data(cx, it.id, it))),
        "more_events": taken.events.len() - events.len(),
        "also_busy": hidden,
        "tasks": task_lines,
        "more_tasks": due - tasks.len() as i64,
        "reminders": reminders,
        "unseen": unseen,
    });
    Ok(Reply::receipt(lines.join("\n"), output))
}
