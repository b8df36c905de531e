//! Tasks v2. The bot is a user like any other: it sees a task that it made, is a member of, or finds in one of its lists.

mod fields;
mod write;

use std::collections::BTreeSet;

use axum::http::StatusCode;
use serde::Serialize;
use serde_json::{Value, json};

use super::api::Refusal;
use super::paging::Paging;
use super::served::{Answer, Asked, Route, each, text};
use super::{APP_ID, BOT, Tenant};

const READ: &str = "task:task:read task:task:write";
const WRITE: &str = "task:task:write";
const PAGING: Paging = Paging { sizes: 1..=100, usual: 50, bad_size: 1470400, bad_token: 1470400 };

pub const ROUTES: &[Route] = &[
    ("POST /task/v2/tasks", WRITE, write::create),
    ("GET /task/v2/tasks U", READ, assigned),
    ("GET /task/v2/tasks/{guid}", READ, get),
    ("PATCH /task/v2/tasks/{guid}", WRITE, write::patch),
    ("DELETE /task/v2/tasks/{guid}", WRITE, write::delete),
    ("POST /task/v2/tasks/{guid}/add_members", WRITE, write::add_members),
    ("POST /task/v2/tasks/{guid}/remove_members", WRITE, write::remove_members),
    ("POST /task/v2/tasks/{guid}/add_reminders", WRITE, write::add_reminders),
    ("POST /task/v2/tasks/{guid}/remove_reminders", WRITE, write::remove_reminders),
    ("GET /task/v2/tasklists/{guid}/tasks", "task:tasklist:read task:tasklist:write", listed),
    ("POST /task/v2/task_v2/task_subscription", "task:task:read", subscribe),
];

#[derive(Clone, Default)]
pub struct Tasks {
    pub all: Vec<Task>,
    pub subscribers: BTreeSet<String>,
}

#[derive(Clone, Serialize)]
pub struct Task {
    /// As Feishu shows it.
    #[serde(flatten)]
    shown: Value,
    deleted: bool,
}

impl Task {
    fn creator(&self) -> &str {
        open_id(&self.shown["creator"])
    }

    /// Those with this role, or with any.
    fn members(&self, role: Option<&str>) -> Vec<String> {
        let members = each(&self.shown["members"]).filter(|member| role.is_none_or(|role| member["role"] == role));
        BTreeSet::from_iter(members.map(open_id)).into_iter().map(String::from).collect()
    }

    fn has(&self, who: &str, role: Option<&str>) -> bool {
        self.members(role).iter().any(|member| member == who)
    }

    fn lists(&self) -> impl Iterator<Item = &str> {
        each(&self.shown["tasklists"]).map(|list| text(&list["tasklist_guid"]))
    }

    fn is_done(&self) -> bool {
        self.shown["completed_at"] != "0"
    }
}

/// Tasks name the bot by the app's id.
fn open_id(member: &Value) -> &str {
    if member["id"] == APP_ID { BOT } else { text(&member["id"]) }
}

fn invalid(cause: impl ToString) -> Refusal {
    Refusal::new(1470400, cause)
}

fn forbidden() -> Refusal {
    Refusal::new(1470403, "no permission").status(StatusCode::FORBIDDEN)
}

fn missing() -> Refusal {
    Refusal::new(1470404, "not found, or deleted").status(StatusCode::NOT_FOUND)
}

impl Tenant {
    /// The place of the task in the path. `role` is what a member must be to get at it.
    fn task(&self, asked: &Asked, role: Option<&str>) -> Result<usize, Refusal> {
        let place = self.tasks.all.iter().position(|task| !task.deleted && task.shown["guid"] == asked.part("guid"));
        let place = place.ok_or_else(missing)?;
        let (task, who) = (&self.tasks.all[place], &*asked.who);
        let by_list = task.lists().any(|list| self.check_list(list, who).is_ok());
        (task.creator() == who || task.has(who, role) || by_list).then_some(place).ok_or_else(forbidden)
    }

    fn check_list(&self, guid: &str, who: &str) -> Result<(), Refusal> {
        self.account.task_list_admits(guid, who).ok_or_else(missing)?.then_some(()).ok_or_else(forbidden)
    }

    /// Those that pass `wanted` and the query's `completed`.
    fn tasks_where(&self, asked: &Asked, wanted: impl Fn(&Task) -> bool) -> impl Iterator<Item = (usize, &Task)> {
        let done = asked.param("completed").map(|done| done == "true");
        let passes = move |task: &Task| !task.deleted && done.is_none_or(|done| done == task.is_done()) && wanted(task);
        self.tasks.all.iter().enumerate().filter(move |(_, task)| passes(task))
    }
}

fn get(tenant: &mut Tenant, asked: &Asked) -> Answer {
    Ok(json!({ "task": tenant.tasks.all[tenant.task(asked, None)?].shown }))
}

fn assigned(tenant: &mut Tenant, asked: &Asked) -> Answer {
    let found = tenant.tasks_where(asked, |task| task.has(&asked.who, Some("assignee")));
    let found = found.map(|(place, task)| (place, task.shown.clone())).collect();
    tenant.page(asked, &PAGING, found)
}

/// Summaries, which have no `extra`.
fn listed(tenant: &mut Tenant, asked: &Asked) -> Answer {
    const SUMMARY: [&str; 7] = ["guid", "summary", "completed_at", "start", "due", "members", "subtask_count"];
    let guid = asked.part("guid");
    tenant.check_list(guid, &asked.who)?;
    let bound = |name, open| asked.param(name).map_or(Ok(open), str::parse::<i64>).map_err(invalid);
    let made = bound("created_from", 0)?..=bound("created_to", i64::MAX)?;
    let in_time = |task: &Task| fields::millis(&task.shown["created_at"]).is_ok_and(|at| made.contains(&at));
    let found = tenant.tasks_where(asked, |task| task.lists().any(|list| list == guid) && in_time(task));
    let summary =
        |task: &Task| SUMMARY.iter().filter_map(|&name| Some((name, task.shown.get(name)?.clone()))).collect();
    let found = found.map(|(place, task)| (place, summary(task))).collect();
    tenant.page(asked, &PAGING, found)
}

fn subscribe(tenant: &mut Tenant, asked: &Asked) -> Answer {
    tenant.tasks.subscribers.insert(asked.who.clone());
    Ok(json!({}))
}
