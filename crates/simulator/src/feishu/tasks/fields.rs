//! What a task's fields may hold.

use serde_json::{Value, json};

use super::invalid;
use crate::feishu::api::Refusal;
use crate::feishu::repeats::Repeats;
use crate::feishu::served::{Answer, each, text};
use crate::feishu::{APP_ID, Tenant, fresh_id};

const DAY_MS: i64 = 86_400_000;

/// Those that `update_fields` can name.
pub const EDITABLE: [&str; 10] = [
    "summary",
    "description",
    "extra",
    "due",
    "start",
    "completed_at",
    "repeat_rule",
    "mode",
    "is_milestone",
    "custom_complete",
];

pub fn millis(value: &Value) -> Result<i64, Refusal> {
    let parsed = text(value).parse().ok().filter(|ms| *ms >= 0);
    parsed.ok_or(invalid(format!("{value} is not a string of milliseconds")))
}

/// A field that is not given is cleared.
pub fn set(task: &mut Value, name: &str, given: &Value) -> Result<(), Refusal> {
    let string = |most: usize| match given {
        Value::Null => Ok(json!("")),
        Value::String(text) if text.chars().count() <= most => Ok(given.clone()),
        _ => Err(invalid(format!("{name} must be a string of at most {most} characters"))),
    };
    task[name] = match name {
        "summary" | "description" => string(3000)?,
        "extra" => string(65_536)?,
        "repeat_rule" => string(1000)?,
        "completed_at" if given.is_null() => json!("0"),
        "completed_at" => json!((millis(given)? / 1000 * 1000).to_string()),
        "due" | "start" if !given.is_null() => moment(given)?,
        _ => given.clone(),
    };
    task.as_object_mut().expect("a task is an object").retain(|_, value| !value.is_null());
    Ok(())
}

/// Cut to seconds; or to its date in UTC, so local midnight east of Greenwich lands on the day before.
fn moment(given: &Value) -> Answer {
    let all_day = given["is_all_day"] == true;
    let unit = if all_day { DAY_MS } else { 1000 };
    Ok(json!({ "timestamp": (millis(&given["timestamp"])? / unit * unit).to_string(), "is_all_day": all_day }))
}

/// The rules that bind several fields.
pub fn check(task: &Value) -> Result<(), Refusal> {
    let (start, due) = (&task["start"], &task["due"]);
    let at = |moment: &Value| millis(&moment["timestamp"]).ok();
    let cause = if text(&task["summary"]).trim().is_empty() {
        "summary must not be empty"
    } else if at(start).zip(at(due)).is_some_and(|(from, to)| from > to || start["is_all_day"] != due["is_all_day"]) {
        "start must not be after due, and both must agree on is_all_day"
    } else if due.is_null() && (each(&task["reminders"]).count() > 0 || task["repeat_rule"] != "") {
        "a reminder or a repeat_rule needs a due time"
    } else if each(&task["members"]).count() > 50 {
        "a task has at most 50 members"
    } else {
        return next_due(task).map(drop);
    };
    Err(invalid(cause))
}

/// In milliseconds, if the task repeats.
pub fn next_due(task: &Value) -> Result<Option<i64>, Refusal> {
    if task["repeat_rule"] == "" {
        return Ok(None);
    }
    let due = millis(&task["due"]["timestamp"])? / 1000;
    let repeats = Repeats::new(text(&task["repeat_rule"]), due, chrono_tz::Asia::Shanghai).map_err(invalid)?;
    Ok(repeats.starts().find(|start| *start > due).map(|start| start * 1000))
}

pub fn add_reminders(task: &mut Value, given: &Value) -> Result<(), Refusal> {
    for reminder in each(given) {
        let minutes =
            reminder["relative_fire_minute"].as_u64().ok_or(invalid("relative_fire_minute must be 0 or more"))?;
        if each(&task["reminders"]).count() > 0 {
            return Err(Refusal::new(1470613, "a task has at most one reminder"));
        }
        task["reminders"] = json!([{ "id": fresh_id(""), "relative_fire_minute": minutes }]);
    }
    Ok(())
}

pub fn members(tenant: &Tenant, given: &Value) -> Result<Vec<Value>, Refusal> {
    let member = |given: &Value| {
        let (id, kind) = (text(&given["id"]), given["type"].as_str().unwrap_or("user"));
        if !matches!(text(&given["role"]), "assignee" | "follower") {
            return Err(invalid("a member's role must be assignee or follower"));
        }
        let known = kind == "user" && tenant.knows(id) || kind == "app" && id == APP_ID;
        let member = json!({ "id": id, "type": kind, "role": given["role"] });
        known.then_some(member).ok_or(invalid(format!("no such {kind}: {id}")))
    };
    each(given).map(member).collect()
}

pub fn add_members(task: &mut Value, members: Vec<Value>) {
    let held = task["members"].as_array_mut().expect("a task is made with members");
    for member in members {
        if !held.contains(&member) {
            held.push(member);
        }
    }
}
