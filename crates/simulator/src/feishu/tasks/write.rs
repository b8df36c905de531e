//! Making and changing tasks, and who hears of it.

use serde_json::{Value, json};

use super::{Task, fields, invalid};
use crate::feishu::api::Refusal;
use crate::feishu::served::{Answer, Asked, each, text};
use crate::feishu::{APP_ID, BOT, Tenant, fresh_id};

const TOKEN_LIFE_MS: i64 = 5 * 60_000;

pub fn create(tenant: &mut Tenant, asked: &Asked) -> Answer {
    once(tenant, asked, "create", |tenant| {
        let creator = match &*asked.who {
            BOT => json!({ "id": APP_ID, "type": "app", "role": "creator" }),
            person => json!({ "id": person, "type": "user", "role": "creator" }),
        };
        let (given, mut lists) = (&asked.body, Vec::new());
        for list in each(&given["tasklists"]) {
            tenant.check_list(text(&list["tasklist_guid"]), &asked.who)?;
            lists.push(json!({ "tasklist_guid": list["tasklist_guid"], "section_guid": "default" }));
        }
        let mut task =
            json!({ "creator": creator, "members": [], "reminders": [], "tasklists": lists, "subtask_count": 0 });
        fields::EDITABLE.iter().try_for_each(|name| fields::set(&mut task, name, &given[name]))?;
        fields::add_members(&mut task, fields::members(tenant, &given["members"])?);
        fields::add_reminders(&mut task, &given["reminders"])?;
        fields::check(&task)?;
        Ok(json!({ "task": tenant.add_task(asked, task) }))
    })
}

pub fn patch(tenant: &mut Tenant, asked: &Asked) -> Answer {
    change(tenant, asked, |task| {
        let names: Vec<_> = each(&asked.body["update_fields"]).map(text).collect();
        if names.is_empty() || !names.iter().all(|name| fields::EDITABLE.contains(name)) {
            return Err(invalid(format!("update_fields must name some of {:?}", fields::EDITABLE)));
        }
        let was_done = task["completed_at"] != "0";
        names.iter().try_for_each(|name| fields::set(task, name, &asked.body["task"][name]))?;
        if was_done && names.contains(&"completed_at") && task["completed_at"] != "0" {
            return Err(invalid("cannot set non-zero completed_at for a completed task"));
        }
        Ok(())
    })
}

pub fn delete(tenant: &mut Tenant, asked: &Asked) -> Answer {
    let place = tenant.task(asked, Some("assignee"))?;
    tenant.tasks.all[place].deleted = true;
    let task = tenant.tasks.all[place].clone();
    tenant.tell(asked, &task, &task.members(None), "task_deleted");
    tenant.announce_task(&[&task], &["task_deleted"]);
    Ok(json!({}))
}

pub fn add_members(tenant: &mut Tenant, asked: &Asked) -> Answer {
    let members = fields::members(tenant, some(asked, "members")?)?;
    once(tenant, asked, "add_members", |tenant| {
        change(tenant, asked, |task| {
            fields::add_members(task, members);
            Ok(())
        })
    })
}

pub fn remove_members(tenant: &mut Tenant, asked: &Asked) -> Answer {
    let members = fields::members(tenant, some(asked, "members")?)?;
    remove(tenant, asked, "members", |member| members.contains(member))
}

pub fn add_reminders(tenant: &mut Tenant, asked: &Asked) -> Answer {
    change(tenant, asked, |task| fields::add_reminders(task, some(asked, "reminders")?))
}

pub fn remove_reminders(tenant: &mut Tenant, asked: &Asked) -> Answer {
    let ids = some(asked, "reminder_ids")?;
    remove(tenant, asked, "reminders", |reminder| each(ids).any(|id| *id == reminder["id"]))
}

fn some<'a>(asked: &'a Asked, list: &str) -> Result<&'a Value, Refusal> {
    Some(&asked.body[list]).filter(|items| each(items).count() > 0).ok_or(invalid(format!("{list} must not be empty")))
}

fn remove(tenant: &mut Tenant, asked: &Asked, list: &str, goes: impl Fn(&Value) -> bool) -> Answer {
    change(tenant, asked, |task| {
        task[list] = each(&task[list]).filter(|item| !goes(item)).cloned().collect();
        Ok(())
    })
}

/// A `client_token` holds for one call and one caller, after a success, whatever the other fields say.
fn once(tenant: &mut Tenant, asked: &Asked, call: &str, act: impl FnOnce(&mut Tenant) -> Answer) -> Answer {
    let token = asked.body["client_token"].as_str();
    if token.is_some_and(|token| !(10..=100).contains(&token.chars().count())) {
        return Err(invalid("client_token must have 10 to 100 characters"));
    }
    let caller = asked.token.as_ref().filter(|_| tenant.faults.renewal_forgets_task_tokens).unwrap_or(&asked.who);
    let key = token.map(|token| format!("task {call} {caller} {token}"));
    if let Some(first) = tenant.remembered(key.as_ref(), TOKEN_LIFE_MS) {
        return Ok(first);
    }
    let answer = act(tenant)?;
    tenant.remember(key, answer)
}

fn change(tenant: &mut Tenant, asked: &Asked, edit: impl FnOnce(&mut Value) -> Result<(), Refusal>) -> Answer {
    let place = tenant.task(asked, Some("assignee"))?;
    let old = tenant.tasks.all[place].clone();
    let mut new = old.clone();
    edit(&mut new.shown)?;
    fields::check(&new.shown)?;
    tenant.stamp(&mut new);

    let differs = |name: &str| old.shown[name] != new.shown[name];
    let differ = |role| old.members(Some(role)) != new.members(Some(role));
    let kinds = [
        (differs("summary"), "task_summary_update"),
        (differs("description"), "task_desc_update"),
        (differs("due") || differs("start"), "task_start_due_update"),
        (differs("completed_at"), "task_completed_update"),
        (differs("reminders"), "task_reminders_update"),
        (differ("assignee"), "task_assignees_update"),
        (differ("follower"), "task_followers_update"),
    ];
    let kinds: Vec<_> = kinds.into_iter().filter_map(|(changed, kind)| changed.then_some(kind)).collect();
    let (stayed, came): (Vec<_>, Vec<_>) = new.members(None).into_iter().partition(|who| old.has(who, None));
    let left: Vec<_> = old.members(None).into_iter().filter(|who| !new.has(who, None)).collect();
    tenant.tell(asked, &new, &came, "task_assigned");
    tenant.tell(asked, &new, &left, "task_unassigned");
    if differs("completed_at") && new.is_done() {
        tenant.tell(asked, &new, &stayed, "task_completed");
    } else if ["summary", "due", "completed_at"].into_iter().any(differs) {
        tenant.tell(asked, &new, &stayed, "task_changed");
    }
    tenant.announce_task(&[&old, &new], &kinds);

    if new.is_done()
        && new.shown["next_task_guid"].is_null()
        && let Some(due) = fields::next_due(&new.shown)?
    {
        let mut next = new.shown.clone();
        next["due"]["timestamp"] = json!(due.to_string());
        ["completed_at", "start"].iter().try_for_each(|name| fields::set(&mut next, name, &Value::Null))?;
        new.shown["next_task_guid"] = tenant.add_task(asked, next)["guid"].take();
    }
    tenant.tasks.all[place] = new;
    Ok(json!({ "task": tenant.tasks.all[place].shown }))
}

impl Tenant {
    fn add_task(&mut self, asked: &Asked, shown: Value) -> Value {
        let (mut task, guid) = (Task { shown, deleted: false }, fresh_id(""));
        task.shown["url"] = json!(format!("http://{}/client/todo/detail?guid={guid}", self.host));
        task.shown["guid"] = json!(guid);
        task.shown["created_at"] = json!(self.now_ms().to_string());
        self.stamp(&mut task);
        self.tell(asked, &task, &task.members(None), "task_assigned");
        self.announce_task(&[&task], &["task_create"]);
        self.tasks.all.push(task.clone());
        task.shown
    }

    fn stamp(&self, task: &mut Task) {
        task.shown["updated_at"] = json!(self.now_ms().to_string());
        task.shown["status"] = json!(if task.is_done() { "done" } else { "todo" });
    }

    fn tell(&mut self, asked: &Asked, task: &Task, people: &[String], what: &str) {
        self.notify(asked, people, what, text(&task.shown["guid"]), &task.shown["summary"]);
    }

    /// One event, if any version of the task concerns a subscriber.
    fn announce_task(&mut self, versions: &[&Task], kinds: &[&str]) {
        let concerns = |task: &Task, who: &str| match who {
            BOT => task.has(BOT, Some("assignee")) || task.creator() == BOT && !self.faults.no_events_for_created_tasks,
            person => task.has(person, None) || task.creator() == person,
        };
        let heard = self.tasks.subscribers.iter().any(|who| versions.iter().any(|task| concerns(task, who)));
        if heard && !kinds.is_empty() {
            let event = json!({ "task_guid": versions[0].shown["guid"], "event_types": kinds });
            self.announce("task.task.update_user_access_v2", event);
        }
    }
}
