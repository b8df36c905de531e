//! The task and project actions of `pa24_work`.

use super::query::{self, Filter};
use super::requests::{self, Wishes};
use super::{TaskId, chase, projects};
use crate::roles::{Role, Worker};
use crate::tools::actions;

actions! {
    Work for [Role::Local, Role::Worker(Worker::Tasks)], alerts: false;

    /// Add a task. One due at a clock time gets a reminder then.
    Create {
        /// What is to be done, in the owner's words, without the time.
        title: String,
        #[serde(flatten)]
        wishes: Wishes,
    } = "task_create", Creates, r#""title":"交报告","due":"周五下午5点""#,
    |it, call| requests::create(call, it.title, &it.wishes),
    prepare: |it, call| it.wishes.look_up(call);

    /// List tasks: the open ones unless `state` says otherwise, overdue first.
    Query {
        #[serde(flatten)]
        filter: Filter,
    } = "task_query", Reads, r#""when":"本周""#,
    |it, call| query::query(call, &it.filter);

    /// One task in full, with its notes.
    Read {
        /// A task, such as T-3; for project_update, a project such as G-1.
        id: TaskId,
    } = "task_read", Reads, r#""id":"T-3""#,
    |it, call| query::read(call, it.id);

    /// Change only the fields given. "off" clears one.
    Update {
        id: TaskId,
        title: Option<String>,
        #[serde(flatten)]
        wishes: Wishes,
    } = "task_update", Changes, r#""id":"T-3","due":"明天""#,
    |it, call| requests::update(call, it.id, it.title, &it.wishes),
    prepare: |it, call| it.wishes.look_up(call);

    /// Mark it done. A repeating task gets its next occurrence.
    Complete { id: TaskId } = "task_complete", Changes, r#""id":"T-3""#,
    |it, call| requests::complete(call, it.id);

    /// Open a completed or cancelled task again.
    Reopen { id: TaskId } = "task_reopen", Changes, r#""id":"T-3""#,
    |it, call| requests::reopen(call, it.id);

    /// Drop it. That ends a series, unless `only_this`.
    Cancel {
        id: TaskId,
        /// Skip this occurrence, and go on with the next.
        only_this: Option<bool>,
    } = "task_cancel", Changes, r#""id":"T-3""#,
    |it, call| requests::cancel(call, it.id, it.only_this == Some(true));

    /// Send a chasing message to the person whom a task waits for or is assigned to. The owner confirms it first.
    Chase {
        id: TaskId,
        /// The message, if the owner gave its words. Default: a polite question.
        text: Option<String>,
        /// A name, a name with a department, or a U- id.
        person: Option<String>,
        follow_up: Option<String>,
    } = "task_chase", Changes, r#""id":"T-3","text":"合同今天能给我吗？""#,
    |it, call| chase::chase(call, it.id, it.text, it.person.as_deref(), it.follow_up.as_deref()),
    prepare: |it, call| chase::prepare(call, it.id, it.person.as_deref());

    /// Start a project. Naming a new one in a task starts it too.
    CreateProject { title: String, due: Option<String> } = "project_create", Creates, r#""title":"官网改版""#,
    |it, call| projects::create(call, &it.title, it.due.as_deref());

    /// Projects with their progress. task_query lists the tasks of one.
    ListProjects {
        query: Option<String>,
        /// Of a project: finished, and left out of the list.
        closed: Option<bool>,
        offset: Option<u32>,
    } = "project_list", Reads, "",
    |it, call| projects::list(call, it.query.as_deref(), it.closed == Some(true), it.offset);

    /// Rename a project, move its date, or close it.
    UpdateProject {
        id: projects::ProjectId,
        title: Option<String>,
        due: Option<String>,
        closed: Option<bool>,
    } = "project_update", Changes, r#""id":"G-1","closed":true"#,
    |it, call| projects::update(call, it.id, it.title.as_deref(), it.due.as_deref(), it.closed);
}
