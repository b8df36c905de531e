//! Selections of tasks, for queries and for the other capabilities. Each gives its first tasks, and how many there are.

use jiff::Timestamp;

use super::row::{self, Task};
use crate::context::Context;
use crate::error::Result;
use crate::ledger::{self, Param};
use crate::people::PersonId;
use crate::text::{excerpt, is_han};

/// Conditions on `pa24.task`, with their parameters.
pub(super) struct Selection<'a> {
    cx: &'a Context,
    conditions: Vec<String>,
    params: Vec<Box<dyn Param>>,
}

impl<'a> Selection<'a> {
    pub fn of(cx: &'a Context, condition: &str) -> Selection<'a> {
        Selection { cx, conditions: vec![condition.into()], params: Vec::new() }
    }

    /// `$` in the condition stands for the value.
    pub fn and(mut self, condition: &str, value: impl Param + 'static) -> Self {
        let name = self.name(value);
        self.conditions.push(condition.replace('$', &name));
        self
    }

    /// `column` is `due` or `follow_up`. A day counts if it starts before `end`.
    pub fn before(self, column: &str, end: Timestamp) -> Self {
        let last_day = self.cx.day_of(end - jiff::SignedDuration::from_micros(1));
        self.bounded(column, ("<", end), ("<=", last_day))
    }

    /// A day counts if it has not ended by `start`.
    pub fn due_from(self, start: Timestamp) -> Self {
        let first_day = self.cx.day_of(start);
        self.bounded("due", (">=", start), (">=", first_day))
    }

    pub fn overdue(self) -> Self {
        let (now, today) = (self.cx.now, self.cx.day_of(self.cx.now));
        self.bounded("due", ("<", now), ("<", today))
    }

    pub fn with_people(self, people: Vec<PersonId>) -> Self {
        self.and("(assignee = ANY($) OR waiting_for = ANY($))", people)
    }

    /// Every word must be in the title or the notes.
    pub fn with_words(self, words: &str) -> Self {
        let words = words.split_whitespace().take(10);
        words.fold(self, |selection, word| selection.and("strpos(words, lower($)) > 0", word.to_owned()))
    }

    fn bounded(mut self, column: &str, at: (&str, Timestamp), day: (&str, jiff::civil::Date)) -> Self {
        let (instant, date) = (self.name(at.1), self.name(day.1));
        self.conditions.push(format!("({column}_at {} {instant} OR {column}_day {} {date})", at.0, day.0));
        self
    }

    fn name(&mut self, value: impl Param + 'static) -> String {
        self.params.push(Box::new(value));
        format!("${}", self.params.len())
    }

    /// Soonest first, which puts the overdue first. A whole day comes after its clock times, and no date last.
    pub fn soonest(self, column: &str, limit: i64, offset: i64) -> Result<(Vec<Task>, i64)> {
        let seconds = 86_399 - self.cx.zone.to_offset(self.cx.now).seconds();
        let day_end = format!("({column}_day + interval '{seconds} seconds') AT TIME ZONE 'UTC'");
        self.page(&format!("coalesce({column}_at, {day_end}), id"), limit, offset)
    }

    pub fn page(self, order: &str, limit: i64, offset: i64) -> Result<(Vec<Task>, i64)> {
        let from = format!("FROM pa24.task WHERE {}", self.conditions.join(" AND "));
        let params: Vec<&dyn Param> = self.params.iter().map(Box::as_ref).collect();
        let tasks = row::picked(&format!("SELECT id {from} ORDER BY {order} LIMIT {limit} OFFSET {offset}"), &params)?;
        let total = match tasks.len() as i64 {
            count if count < limit && (count > 0 || offset == 0) => offset + count,
            _ => ledger::one(&format!("SELECT count(*) {from}"), &params)?,
        };
        Ok((tasks, total))
    }
}

pub(super) const OPEN: &str = "state = 'open'";
pub(super) const WAITING: &str = "state = 'open' AND waiting_for IS NOT NULL";
pub(super) const LATEST_CLOSED: &str = "closed_at DESC, id DESC";

/// Open tasks, overdue first. A whole day counts if it starts before `end`.
pub fn due_before(cx: &Context, end: Timestamp, limit: i64) -> Result<(Vec<Task>, i64)> {
    Selection::of(cx, OPEN).before("due", end).soonest("due", limit, 0)
}

pub fn overdue(cx: &Context, limit: i64) -> Result<(Vec<Task>, i64)> {
    Selection::of(cx, OPEN).overdue().soonest("due", limit, 0)
}

/// Open tasks. A whole day counts if any of it lies in the span.
pub fn due_between(cx: &Context, from: Timestamp, to: Timestamp, limit: i64) -> Result<(Vec<Task>, i64)> {
    Selection::of(cx, OPEN).due_from(from).before("due", to).soonest("due", limit, 0)
}

/// Latest first.
pub fn completed_between(cx: &Context, from: Timestamp, to: Timestamp, limit: i64) -> Result<(Vec<Task>, i64)> {
    Selection::of(cx, "state = 'done'").and("closed_at >= $", from).and("closed_at < $", to).page(
        LATEST_CLOSED,
        limit,
        0,
    )
}

pub fn follow_ups_before(cx: &Context, end: Timestamp, limit: i64) -> Result<(Vec<Task>, i64)> {
    Selection::of(cx, WAITING).before("follow_up", end).soonest("follow_up", limit, 0)
}

/// The open tasks that are the owner's to do.
pub fn placeable(cx: &Context, limit: i64) -> Result<Vec<Task>> {
    Ok(Selection::of(cx, "state = 'open' AND assignee IS NULL AND waiting_for IS NULL").soonest("due", limit, 0)?.0)
}

/// The open tasks that wait for one of these people, or are assigned to one.
pub fn involving(cx: &Context, people: Vec<PersonId>, limit: i64) -> Result<(Vec<Task>, i64)> {
    Selection::of(cx, OPEN).with_people(people).soonest("due", limit, 0)
}

/// The open tasks whose titles share a word with this one, those that share most first. Chinese is compared by pairs of
/// characters.
pub fn related(title: &str, limit: i64) -> Result<Vec<Task>> {
    const EMPTY: [&str; 9] = ["会议", "开会", "讨论", "沟通", "the", "and", "for", "with", "meeting"];
    let title = excerpt(title, 60).to_lowercase();
    let characters: Vec<char> = title.chars().collect();
    let pairs = characters.windows(2).filter(|pair| pair.iter().all(|c| is_han(*c))).map(String::from_iter);
    let spelt = title.split(|c: char| !c.is_alphanumeric() || is_han(c)).filter(|word| word.len() > 2);
    let words: Vec<String> =
        pairs.chain(spelt.map(String::from)).filter(|word| !EMPTY.contains(&word.as_str())).collect();
    let ids = format!(
        "WITH open AS MATERIALIZED (SELECT id, lower(title) AS title FROM pa24.task WHERE {OPEN})
         SELECT id FROM open, unnest($1) word WHERE strpos(title, word) > 0 GROUP BY id ORDER BY count(*) DESC, id LIMIT $2"
    );
    row::picked(&ids, &[&words, &limit])
}
