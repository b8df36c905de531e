//! A task as the ledger holds it.

use jiff::Timestamp;
use jiff::civil::Date;

use super::TaskId;
use super::projects::ProjectId;
use super::repeat::Repeat;
use super::sync::Link;
use crate::context::Context;
use crate::error::Result;
use crate::ledger::{self, Json, Param, Record, Row, words};
use crate::moment::Moment;
use crate::people::{self, Person};
use crate::text::Lang;

words! {
    pub enum State {
        Open = "open",
        Done = "done",
        Cancelled = "cancelled",
    }
}

#[derive(Clone)]
pub struct Task {
    pub id: TaskId,
    pub title: String,
    pub notes: String,
    pub state: State,
    pub closed_at: Option<Timestamp>,
    pub due: Option<Moment>,
    pub(super) repeat: Option<Repeat>,
    /// With its title.
    pub project: Option<(ProjectId, String)>,
    /// None for the owner.
    pub assignee: Option<Person>,
    pub waiting_for: Option<Person>,
    /// Set exactly while it waits for someone.
    pub follow_up: Option<Moment>,
    pub estimate_minutes: Option<i32>,
    /// None for the default, and negative for no reminder.
    pub(super) remind_minutes: Option<i32>,
    pub(super) lang: Lang,
    pub(super) guid: Option<String>,
    pub(super) link: Link,
    pub(super) revision: i64,
}

impl Record for Task {
    fn read(row: &mut Row) -> Result<Task> {
        fn json<T: serde::Serialize + serde::de::DeserializeOwned>(row: &mut Row) -> Result<Option<T>> {
            Ok(Option::<Json<T>>::read(row)?.map(|json| json.0))
        }
        let moment = |(at, day): (Option<Timestamp>, Option<Date>)| at.map(Moment::At).or(day.map(Moment::Day));
        Ok(Task {
            id: Record::read(row)?,
            title: Record::read(row)?,
            notes: Record::read(row)?,
            state: Record::read(row)?,
            closed_at: Record::read(row)?,
            due: moment(Record::read(row)?),
            repeat: json(row)?,
            project: Option::read(row)?.zip(Option::read(row)?),
            assignee: json(row)?,
            waiting_for: json(row)?,
            follow_up: moment(Record::read(row)?),
            estimate_minutes: Record::read(row)?,
            remind_minutes: Record::read(row)?,
            lang: Record::read(row)?,
            guid: Record::read(row)?,
            link: json(row)?.unwrap_or_default(),
            revision: Record::read(row)?,
        })
    }
}

fn columns() -> String {
    format!(
        "t.id, title, notes, state, closed_at, due_at, due_day, repeat, project,
         (SELECT title FROM pa24.task_project WHERE id = t.project), {}, {}, follow_up_at, follow_up_day,
         estimate_minutes, remind_minutes, lang, guid, link, revision",
        people::joined("t.assignee"),
        people::joined("t.waiting_for"),
    )
}

/// `clauses` is what follows `WHERE`.
pub(super) fn select(clauses: &str, params: &[&dyn Param]) -> Result<Vec<Task>> {
    ledger::query(&format!("SELECT {} FROM pa24.task t WHERE {clauses}", columns()), params)
}

/// The tasks whose ids a query gives, in its order. Only these are read whole.
pub(super) fn picked(ids: &str, params: &[&dyn Param]) -> Result<Vec<Task>> {
    let from = format!("unnest(ARRAY({ids})) WITH ORDINALITY AS picked (id, place) JOIN pa24.task t USING (id)");
    ledger::query(&format!("SELECT {} FROM {from} ORDER BY place", columns()), params)
}

pub fn get(id: TaskId) -> Result<Option<Task>> {
    Ok(select("id = $1", &[&id])?.pop())
}

pub(super) fn lock(id: TaskId) -> Result<Option<Task>> {
    Ok(select("id = $1 FOR NO KEY UPDATE", &[&id])?.pop())
}

/// An open task with nothing else to it, for the caller to fill in.
pub(super) fn insert(cx: &Context, previous: Option<TaskId>, lang: Lang) -> Result<Task> {
    let sql = "INSERT INTO pa24.task AS t (title, previous, lang, created_at) VALUES ('', $1, $2, $3) RETURNING";
    ledger::one(&format!("{sql} {}", columns()), &[&previous, &lang, &cx.now])
}

impl Task {
    pub fn is_open(&self) -> bool {
        self.state == State::Open
    }

    pub fn is_overdue(&self, cx: &Context) -> bool {
        self.is_open() && self.due.is_some_and(|due| has_passed(cx, due))
    }

    /// Whether somebody else sees it in Feishu, or is about to.
    pub fn reaches_others(&self) -> bool {
        self.assignee.as_ref().is_some_and(|person| person.open_id.is_some()) || !self.link.others().is_empty()
    }

    pub(super) fn store(&self) -> Result<()> {
        let split = |moment| match moment {
            Some(Moment::At(at)) => (Some(at), None),
            Some(Moment::Day(day)) => (None, Some(day)),
            None => (None, None),
        };
        let (due, follow_up) = (split(self.due), split(self.follow_up));
        let id_of = |person: &Option<Person>| person.as_ref().map(|person| person.id);
        ledger::execute(
            "UPDATE pa24.task
             SET (title, notes, state, closed_at, due_at, due_day, repeat, project, assignee, waiting_for, follow_up_at,
                  follow_up_day, estimate_minutes, remind_minutes, guid, link, revision)
               = ($2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, nextval('pa24.task_revision'))
             WHERE id = $1",
            &[
                &self.id,
                &self.title,
                &self.notes,
                &self.state,
                &self.closed_at,
                &due.0,
                &due.1,
                &self.repeat.clone().map(Json),
                &self.project.as_ref().map(|project| project.0),
                &id_of(&self.assignee),
                &id_of(&self.waiting_for),
                &follow_up.0,
                &follow_up.1,
                &self.estimate_minutes,
                &self.remind_minutes,
                &self.guid,
                &Json(self.link.clone()),
            ],
        )
    }
}

/// A day has passed only once it is over.
pub(super) fn has_passed(cx: &Context, moment: Moment) -> bool {
    match moment {
        Moment::At(at) => at < cx.now,
        Moment::Day(day) => day < cx.day_of(cx.now),
    }
}
