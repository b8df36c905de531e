//! The reminder actions of `pa24_work`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::plan::{Manner, Timing};
use super::trail::{self, Entry, Event};
use super::{COLUMNS, Reminder, ReminderId, State, messages};
use crate::error::{Result, refuse};
use crate::ledger::{self, Json};
use crate::roles::{Role, Worker};
use crate::text::say;
use crate::tools::{self, Action, Call, Declared, Reply, Tool, at_most, declare};

pub const ACTIONS: &[Declared] = &[declare::<Create>(), declare::<List>(), declare::<Cancel>()];
const ROLES: &[Role] = &[Role::Local, Role::Worker(Worker::Reminders)];
const LONGEST_TEXT: usize = 2_000;

/// Set a reminder, one-off or repeating. Needs `when`, or `rrule` and `start_at`.
#[derive(Deserialize, JsonSchema)]
struct Create {
    /// What to remind of, in the owner's words, without the time.
    text: String,
    #[serde(flatten)]
    timing: Timing,
}

impl Action for Create {
    const TOOL: Tool = Tool::Work;
    const NAME: &str = "reminder_create";
    const ROLES: &[Role] = ROLES;
    const EXAMPLE: &str = r#""text":"交报告","when":"明天下午3点""#;

    fn run(self, call: &Call) -> Result<Reply> {
        at_most(LONGEST_TEXT, "text", &self.text)?;
        let (cx, lang) = (call.cx, call.lang(&self.text));
        let Some(plan) = self.timing.plan(cx, call.asked_at(), lang)? else {
            refuse!(r#"The time is missing. Add `when`, such as "when":"明天下午3点", or `rrule` with `start_at`."#);
        };
        let reminder: Reminder = ledger::one(
            &format!(
                "INSERT INTO pa24.reminder AS r (text, schedule, manner, lang, follows_workdays, state, created_at)
                 VALUES ($1, $2, $3, $4, $5, 'active', $6) RETURNING {COLUMNS}"
            ),
            &[
                &self.text,
                &Json(plan.schedule.clone()),
                &Json(Manner::default()),
                &lang,
                &plan.schedule.follows_workdays(),
                &cx.now,
            ],
        )?;
        reminder.plan(cx, plan.from)?;
        #[cfg(feature = "drill")]
        crate::drill::run(&self.text);
        let reminder = Reminder::lock(reminder.id)?;
        let Reminder { id, text, .. } = &reminder;
        let timing = messages::timing(cx, &reminder, &plan, lang);
        let receipt = say!(lang, "已设提醒 {id}：{text}\n{timing}", "Reminder {id} is set: {text}\n{timing}");
        Ok(Reply::receipt(receipt, messages::outline(cx, &reminder)))
    }
}

/// Open reminders, soonest first.
#[derive(Deserialize, JsonSchema)]
struct List {
    /// Only those whose text contains this.
    query: Option<String>,
    /// Default 50.
    limit: Option<u32>,
    offset: Option<u32>,
}

impl Action for List {
    const TOOL: Tool = Tool::Work;
    const NAME: &str = "reminder_list";
    const ROLES: &[Role] = ROLES;
    const WRITES: bool = false;

    fn run(self, call: &Call) -> Result<Reply> {
        let (cx, lang) = (call.cx, call.lang(""));
        let open = "FROM pa24.reminder r WHERE state IN ('active', 'paused') AND ($1 IS NULL OR strpos(lower(text), lower($1)) > 0)";
        let (limit, offset) = (i64::from(self.limit.unwrap_or(50).clamp(1, 500)), i64::from(self.offset.unwrap_or(0)));
        let reminders: Vec<Reminder> = ledger::query(
            &format!("SELECT {COLUMNS} {open} ORDER BY next_at, id LIMIT $2 OFFSET $3"),
            &[&self.query, &limit, &offset],
        )?;
        let total: i64 = ledger::one(&format!("SELECT count(*) {open}"), &[&self.query])?;
        let mut lines = vec![match total {
            0 => say!(lang, "没有提醒。", "There are no reminders."),
            _ => say!(lang, "共 {total} 条提醒：", "Reminders: {total}"),
        }];
        lines.extend(reminders.iter().map(|reminder| messages::line(cx, reminder, lang)));
        let outlines = reminders.iter().map(|reminder| messages::outline(cx, reminder));
        Ok(Reply::receipt(lines.join("\n"), tools::page("reminders", outlines, self.offset, total)))
    }
}

/// End a reminder for good.
#[derive(Deserialize, JsonSchema)]
struct Cancel {
    /// Such as R-12.
    id: ReminderId,
}

impl Action for Cancel {
    const TOOL: Tool = Tool::Work;
    const NAME: &str = "reminder_cancel";
    const ROLES: &[Role] = ROLES;
    const EXAMPLE: &str = r#""id":"R-12""#;

    fn run(self, call: &Call) -> Result<Reply> {
        let (cx, id) = (call.cx, self.id);
        let reminder = Reminder { state: State::Cancelled, next_at: None, ..Reminder::lock(id)? };
        ledger::execute(
            "WITH unplanned AS (DELETE FROM pa24.occurrence WHERE reminder = $1 AND state = 'scheduled'),
                  silenced AS (UPDATE pa24.occurrence SET ring_at = NULL WHERE reminder = $1 AND state = 'missed')
             UPDATE pa24.reminder SET state = 'cancelled', next_at = NULL WHERE id = $1",
            &[&id],
        )?;
        trail::withdraw_sends(cx, id)?;
        trail::record(cx, &[Entry::new(id, None, Event::Cancelled)])?;
        let receipt = say!(call.lang(&reminder.text), "已取消 {id}：{}", "Cancelled {id}: {}", reminder.text);
        Ok(Reply::receipt(receipt, messages::outline(cx, &reminder)))
    }
}
