//! The actions that read tasks.

use pa24_time::{Direction, Span};
use schemars::JsonSchema;
use serde::Deserialize;

use super::lists::{LATEST_CLOSED, OPEN, Selection, WAITING};
use super::{TaskId, projects, receipts, requests, row, sync};
use crate::error::{Error, Result, refuse};
use crate::moment;
use crate::people;
use crate::text::{Lang, excerpt, say};
use crate::tools::{self, Call, Reply, at_most};

const USUAL_PAGE: u32 = 30;
const LONGEST_PAGE: u32 = 200;

#[derive(Deserialize, JsonSchema)]
pub struct Filter {
    /// Words that it must have.
    query: Option<String>,
    /// A span, such as 今天 or 下周: when tasks are due or, for closed ones, when they were closed.
    when: Option<String>,
    /// open (the default), overdue, waiting, done, cancelled or all.
    state: Option<String>,
    project: Option<String>,
    /// Whom tasks wait for or are assigned to: a name or a U- id.
    person: Option<String>,
    /// In place of `when`: the first day or time.
    from: Option<String>,
    /// The last.
    to: Option<String>,
    /// Default 30.
    limit: Option<u32>,
    offset: Option<u32>,
}

pub fn query(call: &Call, filter: &Filter) -> Result<Reply> {
    let cx = call.cx;
    let words = [&filter.query, &filter.when, &filter.project].map(|words| words.as_deref().unwrap_or_default());
    at_most(200, "query", words[0])?;
    let unread = sync::refresh(cx)?;
    let (tasks, total, project) = select(call, filter, call.lang(&words.concat()))?;
    let lang = call.lang(tasks.first().map_or(&words.concat(), |task| &task.title));

    let shown = tasks.iter().map(|task| {
        let mut data = receipts::data(cx, task);
        if task.is_overdue(cx) {
            data["overdue"] = true.into();
        }
        data
    });
    let mut output = tools::page("tasks", shown, filter.offset, total);
    let (count, offset) = (output["tasks"].as_array().map_or(0, Vec::len), filter.offset.unwrap_or(0) as usize);
    let mut lines: Vec<String> = unread.iter().map(|cause| not_read(cause, lang)).collect();
    lines.extend(project.map(|id| projects::progress(cx, id, lang)).transpose()?);
    lines.push(match total {
        0 if unread.is_some() => say!(lang, "账本里没有符合的待办。", "The ledger has no such tasks."),
        0 if filter.is_plain() => say!(lang, "没有未完成的待办。", "There are no open tasks."),
        0 => say!(lang, "没有符合的待办。", "No task matches."),
        _ => say!(lang, "待办（{total} 条）：", "Tasks ({total}):"),
    });
    let numbered = tasks.iter().take(count).zip(offset + 1..);
    lines.extend(numbered.map(|(task, number)| format!("{number}. {}", receipts::line(cx, task, lang))));
    if let left @ 1.. = total - (offset + count) as i64 {
        lines.push(say!(lang, "还有 {left} 条没有列出。", "{left} more are not shown."));
    }
    if let Some(cause) = unread {
        output["feishu_unread"] = cause.into();
    }
    Ok(Reply::receipt(lines.join("\n"), output))
}

pub fn not_read(cause: &str, lang: Lang) -> String {
    say!(
        lang,
        "没能读取飞书任务（{cause}），下面只是账本里的记录，可能不全。",
        "Feishu's tasks could not be read ({cause}). This is only what the ledger has, and may be incomplete."
    )
}

impl Filter {
    fn is_plain(&self) -> bool {
        let Filter { query, when, state, project, person, from, to, .. } = self;
        [query, when, state, project, person, from, to].iter().all(|field| field.is_none())
    }
}

fn select(call: &Call, filter: &Filter, lang: Lang) -> Result<(Vec<row::Task>, i64, Option<projects::ProjectId>)> {
    let (cx, state) = (call.cx, filter.state.as_deref().unwrap_or("open").trim().to_lowercase());
    let (mut selection, is_closed) = match state.as_str() {
        "open" => (Selection::of(cx, OPEN), false),
        "overdue" => (Selection::of(cx, OPEN).overdue(), false),
        "waiting" => (Selection::of(cx, WAITING), false),
        "done" | "completed" => (Selection::of(cx, "state = 'done'"), true),
        "cancelled" => (Selection::of(cx, "state = 'cancelled'"), true),
        "all" => (Selection::of(cx, "true"), false),
        _ => {
            refuse!("`state` cannot be `{}`. Use open, overdue, waiting, done, cancelled or all.", excerpt(&state, 40))
        }
    };
    let direction = if is_closed { Direction::Backward } else { Direction::Forward };
    let span = |words: &Option<String>, at, direction| -> Result<Option<Span>> {
        let read = |words| moment::asked_about(cx, at, words, direction);
        words
            .as_deref()
            .or(filter.when.as_deref())
            .map(read)
            .transpose()
            .map_err(|error| Error::Refused(error.text(lang)))
    };
    let comes_round =
        |words: &Option<String>| words.as_ref().is_some_and(|it| moment::comes_round(cx, call.asked_at, it));
    let start = span(&filter.from, call.asked_at, direction)?.map(|span| span.start);
    let end = match (start, span(&filter.to, call.asked_at, direction)?.map(|span| span.end)) {
        // 周一 to 周五 ends on the Friday after that Monday.
        (Some(start), Some(end)) if end <= start && comes_round(&filter.to) => {
            span(&filter.to, start, Direction::Forward)?.map(|span| span.end)
        }
        (_, end) => end,
    };
    if start.zip(end).is_some_and(|(start, end)| end <= start) {
        refuse!("`to` is before `from`. Swap them.");
    }
    // What is overdue is still to do today, and this week.
    let takes_overdue = state == "open" && filter.from.is_none() && start <= Some(cx.now) && Some(cx.now) < end;
    selection = match start {
        Some(start) if is_closed => selection.and("closed_at >= $", start),
        Some(start) if !takes_overdue => selection.due_from(start),
        _ => selection,
    };
    selection = match end {
        Some(end) if is_closed => selection.and("closed_at < $", end),
        Some(end) => selection.before("due", end),
        None => selection,
    };
    let project = filter.project.as_deref().map(|words| projects::find(words, lang)).transpose()?;
    if let Some(id) = project {
        selection = selection.and("project = $", id);
    }
    if let Some(words) = &filter.person {
        selection = selection.with_people(people::known_as(words)?);
    }
    let selection = selection.with_words(filter.query.as_deref().unwrap_or_default());
    let limit = filter.limit.unwrap_or(USUAL_PAGE).clamp(1, LONGEST_PAGE).into();
    let offset = filter.offset.unwrap_or(0).into();
    let (tasks, total) = match state.as_str() {
        "all" => selection.page("id DESC", limit, offset)?,
        "waiting" => selection.soonest("follow_up", limit, offset)?,
        _ if is_closed => selection.page(LATEST_CLOSED, limit, offset)?,
        _ => selection.soonest("due", limit, offset)?,
    };
    Ok((tasks, total, project))
}

pub fn read(call: &Call, id: TaskId) -> Result<Reply> {
    let (cx, unread) = (call.cx, sync::refresh(call.cx)?);
    let task = row::get(id)?.ok_or_else(|| requests::missing(call, id))?;
    let (lang, mut output) = (call.lang(&task.title), receipts::data(cx, &task));
    let verb = match task.state {
        row::State::Open => say!(lang, "待办", "Task"),
        row::State::Done => say!(lang, "已完成的待办", "Completed task"),
        row::State::Cancelled => say!(lang, "已取消的待办", "Cancelled task"),
    };
    let mut receipt = receipts::stated(cx, &verb, &task, false, lang)?;
    if !task.notes.is_empty() {
        if task.link.has_their_notes {
            call.reads_outside()?;
        }
        receipt += &say!(lang, "\n备注：{}", "\nNotes: {}", task.notes);
        output["notes"] = task.notes.into();
    }
    if let Some(cause) = unread {
        receipt = format!("{}\n{receipt}", not_read(&cause, lang));
        output["feishu_unread"] = cause.into();
    }
    Ok(Reply::receipt(receipt, output))
}
