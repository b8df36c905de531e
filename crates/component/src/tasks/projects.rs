//! Projects: named groups of tasks, with their progress. They are kept in the ledger alone.

use serde_json::{Value, json};

use super::requests::unless_off;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::ledger::{self, Id, Json, Param, record};
use crate::moment::Moment;
use crate::text::{Lang, excerpt, say};
use crate::tools::{self, Call, Reply, at_most};

pub type ProjectId = Id<'G'>;

const LONGEST_TITLE: usize = 100;
const PAGE: i64 = 30;

record! {
    struct Project {
        id: ProjectId,
        title: String,
        due: Option<Json<Moment>>,
        is_closed: bool,
        done: i64,
        open: i64,
        overdue: i64,
    }
}

impl Project {
    /// `clauses` is what follows `WHERE`, and its parameters start at `$3`.
    fn select(cx: &Context, clauses: &str, params: &[&dyn Param]) -> Result<Vec<Project>> {
        // One pass over the tasks for all projects, whose tasks lie mixed.
        let sql = format!(
            "WITH p AS MATERIALIZED (SELECT * FROM pa24.task_project WHERE {clauses}),
                  done AS (SELECT project, count(*) FROM pa24.task
                           WHERE state = 'done' AND project = ANY(ARRAY(SELECT id FROM p)) GROUP BY 1),
                  open AS (SELECT project, count(*), count(*) FILTER (WHERE due_at < $1 OR due_day < $2) AS overdue
                           FROM pa24.task WHERE state = 'open' AND project = ANY(ARRAY(SELECT id FROM p)) GROUP BY 1)
             SELECT p.id, title, due, is_closed, coalesce(done.count, 0), coalesce(open.count, 0), coalesce(overdue, 0)
             FROM p LEFT JOIN done ON done.project = p.id LEFT JOIN open ON open.project = p.id ORDER BY p.id"
        );
        let today = cx.day_of(cx.now);
        ledger::query(&sql, &[&[&cx.now as &dyn Param, &today], params].concat())
    }

    fn get(cx: &Context, id: ProjectId, lang: Lang) -> Result<Project> {
        Project::select(cx, "id = $3", &[&id])?.pop().ok_or_else(|| missing(&id.to_string(), lang))
    }

    /// Cancelled tasks do not count.
    fn standing(&self, cx: &Context, lang: Lang) -> String {
        let (done, all, overdue) = (self.done, self.done + self.open, self.overdue);
        let parts = [
            Some(self.title.clone()),
            Some(match all {
                0 => say!(lang, "还没有待办", "no tasks yet"),
                _ => say!(lang, "完成 {done}/{all}（{}%）", "{done} of {all} done ({}%)", done * 100 / all),
            }),
            (overdue > 0).then(|| say!(lang, "{overdue} 条逾期", "{overdue} overdue")),
            self.due.as_ref().map(|due| say!(lang, "截止 {}", "due {}", due.0.show(cx, lang))),
            self.is_closed.then(|| say!(lang, "已关闭", "closed")),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
    }

    fn line(&self, cx: &Context, lang: Lang) -> String {
        format!("{} · {}", self.standing(cx, lang), self.id)
    }

    fn data(&self, cx: &Context) -> Value {
        let Project { id, title, done, open, overdue, .. } = self;
        let due = self.due.as_ref().map(|due| due.0.stamp(cx));
        json!({ "id": id, "title": title, "due": due, "closed": self.is_closed, "done": done, "open": open, "overdue": overdue })
    }
}

fn missing(words: &str, lang: Lang) -> Error {
    let words = excerpt(words, LONGEST_TITLE);
    Error::Refused(say!(
        lang,
        "没有「{words}」这个项目。项目列表里有各个项目的名称和编号。",
        "There is no project “{words}”. The list of projects shows their names and ids."
    ))
}

/// By its id or its whole name, with or without 项目.
fn named(words: &str) -> Result<Option<(ProjectId, String)>> {
    ledger::find(
        "SELECT id, title FROM pa24.task_project
         WHERE id = $1 OR lower(title) IN (lower($2), lower($3), lower($3) || '项目')
         ORDER BY lower(title) <> lower($2) LIMIT 1",
        &[&ProjectId::typed(words), &words.trim(), &words.trim().trim_end_matches("项目").trim()],
    )
}

/// For a query, a part of its name will do if no other has it.
pub fn find(words: &str, lang: Lang) -> Result<ProjectId> {
    let like = "SELECT id FROM pa24.task_project WHERE strpos(lower(title), lower($1)) > 0 LIMIT 2";
    match (named(words)?, &ledger::query::<ProjectId>(like, &[&words.trim()])?[..]) {
        (Some((id, _)), _) | (None, &[id]) => Ok(id),
        _ => Err(missing(words, lang)),
    }
}

/// For a task that joins it, which opens a closed project again.
pub fn find_or_start(words: &str, lang: Lang) -> Result<(ProjectId, String)> {
    match named(words)? {
        Some(project) => {
            ledger::execute(
                "UPDATE pa24.task_project SET is_closed = false WHERE id = $1 AND is_closed",
                &[&project.0],
            )?;
            Ok(project)
        }
        None if ProjectId::typed(words).is_some() && words.contains('-') => Err(missing(words, lang)),
        None => ledger::one(
            "INSERT INTO pa24.task_project AS p (title) VALUES ($1)
             ON CONFLICT (lower(title)) DO UPDATE SET title = p.title RETURNING id, title",
            &[&checked(words)?],
        ),
    }
}

fn checked(title: &str) -> Result<String> {
    at_most(LONGEST_TITLE, "project", title).map(|()| excerpt(title.trim(), LONGEST_TITLE))
}

fn refuse_namesake(title: &str, own: Option<ProjectId>, lang: Lang) -> Result<()> {
    match named(title)?.filter(|(id, _)| Some(*id) != own) {
        Some((id, title)) => Err(Error::Refused(say!(
            lang,
            "已经有项目 {id}「{title}」了。请直接用它，或换个名称。",
            "There is a project {id} “{title}” already. Use that, or choose another name."
        ))),
        None => Ok(()),
    }
}

pub fn progress(cx: &Context, id: ProjectId, lang: Lang) -> Result<String> {
    Ok(say!(lang, "项目：{}", "Project: {}", Project::get(cx, id, lang)?.standing(cx, lang)))
}

/// A line for each of the first projects that have open tasks, ending with its id, and how many such projects there are.
pub fn project_lines(cx: &Context, limit: i64, lang: Lang) -> Result<(Vec<String>, usize)> {
    let going = "NOT is_closed AND EXISTS (SELECT FROM pa24.task WHERE project = task_project.id AND state = 'open')";
    let ids: Vec<ProjectId> = ledger::query(&format!("SELECT id FROM pa24.task_project WHERE {going}"), &[])?;
    let projects = Project::select(cx, "id = ANY($3) ORDER BY id LIMIT $4", &[&ids, &limit])?;
    Ok((projects.iter().map(|project| project.line(cx, lang)).collect(), ids.len()))
}

pub fn create(call: &Call, title: &str, due: Option<&str>) -> Result<Reply> {
    let lang = call.lang(title);
    refuse_namesake(title, None, lang)?;
    let before = Project::get(call.cx, find_or_start(title, lang)?.0, lang)?;
    let undo = json!({ "action": "project_update", "id": before.id, "closed": true });
    Ok(change(call, before, due, &say!(lang, "已建项目", "Added project"), lang)?.undone_by(undo))
}

pub fn update(
    call: &Call,
    id: ProjectId,
    title: Option<&str>,
    due: Option<&str>,
    closed: Option<bool>,
) -> Result<Reply> {
    let mut project = Project::get(call.cx, id, call.lang(""))?;
    let lang = call.lang(&project.title);
    let was_due = project.due.as_ref().map_or("off".into(), |due| due.0.stamp(call.cx));
    let undo = json!({ "action": "project_update", "id": id, "title": project.title, "due": was_due, "closed": project.is_closed });
    if let Some(title) = title {
        refuse_namesake(title, Some(id), lang)?;
        project.title = checked(title)?;
    }
    project.is_closed = closed.unwrap_or(project.is_closed);
    Ok(change(call, project, due, &say!(lang, "已修改项目", "Changed project"), lang)?.undone_by(undo))
}

fn change(call: &Call, mut project: Project, due: Option<&str>, verb: &str, lang: Lang) -> Result<Reply> {
    let (cx, id, before) = (call.cx, project.id, project.due.as_ref().map(|due| due.0));
    if let Some(words) = due {
        let read = |words| Moment::read(cx, call.asked_at, words, before, lang).map(Json);
        project.due = unless_off(words).map(read).transpose()?;
    }
    ledger::execute(
        "UPDATE pa24.task_project SET title = $2, due = $3, is_closed = $4 WHERE id = $1",
        &[&id, &project.title, &project.due, &project.is_closed],
    )?;
    let mut receipt = say!(lang, "{verb} {id}：{}", "{verb} {id}: {}", project.standing(cx, lang));
    if project.is_closed && project.open > 0 {
        receipt += &say!(lang, "\n其中 {} 条待办仍未完成。", "\nOf its tasks, {} stay open.", project.open);
    }
    Ok(Reply::receipt(receipt, project.data(cx)))
}

pub fn list(call: &Call, query: Option<&str>, closed: bool, offset: Option<u32>) -> Result<Reply> {
    let (cx, unread) = (call.cx, super::sync::refresh(call.cx)?);
    let (words, skipped) = (query.unwrap_or_default().trim(), i64::from(offset.unwrap_or(0)));
    let which = |first: u8| format!("is_closed = ${first} AND strpos(lower(title), lower(${})) > 0", first + 1);
    let clauses = format!("{} ORDER BY id LIMIT {PAGE} OFFSET {skipped}", which(3));
    let projects = Project::select(cx, &clauses, &[&closed, &words])?;
    let total = ledger::one(&format!("SELECT count(*) FROM pa24.task_project WHERE {}", which(1)), &[&closed, &words])?;
    let lang = call.lang(projects.first().map_or(words, |project| &project.title));

    let mut lines: Vec<String> = unread.iter().map(|cause| super::query::not_read(cause, lang)).collect();
    lines.push(match total {
        0 => say!(lang, "没有符合的项目。", "No project matches."),
        _ => say!(lang, "项目（{total} 个）：", "Projects ({total}):"),
    });
    let numbered = projects.iter().zip(skipped + 1..);
    lines.extend(numbered.map(|(project, number)| format!("{number}. {}", project.line(cx, lang))));
    let mut output = tools::page("projects", projects.iter().map(|project| project.data(cx)), offset, total);
    if let Some(cause) = unread {
        output["feishu_unread"] = cause.into();
    }
    Ok(Reply::receipt(lines.join("\n"), output))
}
