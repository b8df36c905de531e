//! 撤销: each change keeps what undoes it, and the latest can be put back.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::ledger::{self, Json};
use crate::reminders;
use crate::roles::Role;
use crate::text::say;
use crate::tools::{self, Call, Reply, Tool};

/// An older change is more likely forgotten than meant.
const REACH: SignedDuration = SignedDuration::from_hours(24);

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    Call {
        tool: String,
        arguments: String,
    },
    /// It cannot be undone, and 撤销 must not reach past it to something else.
    Final,
    #[serde(untagged)]
    Reminder(reminders::Before),
}

pub fn keep(at: Timestamp, receipt: &str, change: Change) -> Result<()> {
    ledger::append("change", "at, receipt, undo", &[&at, &receipt.lines().next().unwrap_or_default(), &Json(change)])
}

/// When the change that would be undone was asked for.
pub fn last_change() -> Result<Timestamp> {
    Ok(ledger::find("SELECT at FROM pa24.change ORDER BY id DESC LIMIT 1", &[])?.unwrap_or(Timestamp::UNIX_EPOCH))
}

/// Whether the change that would be undone was made with this tool.
pub fn is_of(tool: Tool) -> Result<bool> {
    let sql = "SELECT coalesce(undo->'call'->>'tool' = $1, false) FROM pa24.change ORDER BY id DESC LIMIT 1";
    Ok(ledger::find(sql, &[&tool.word()])? == Some(true))
}

pub fn undo(call: &Call) -> Result<Reply> {
    // Workers only read memory, and must not be shown what was forgotten.
    if tools::role_of(call.caller)? != Role::Local && is_of(Tool::Memory)? {
        return Err(Error::Refused(say!(
            call.lang(""),
            "上一个改动是记忆的，只有主人能撤销：请单独发一句“撤销”。要改别的，请直接说是哪一条。",
            "The last change was to memory, which only the owner can undo, by sending just “undo”. For anything else, name what to change."
        )));
    }
    let latest: Option<(String, Json<Change>, Timestamp)> = ledger::find(
        "DELETE FROM pa24.change WHERE id = (SELECT max(id) FROM pa24.change) RETURNING receipt, undo, at",
        &[],
    )?;
    let Some((receipt, Json(change), at)) = latest.filter(|(.., at)| *at > call.cx.now - REACH) else {
        return Err(Error::Refused(say!(
            call.lang(""),
            "最近 24 小时没有可以撤销的改动。",
            "There is no change from the last 24 hours to undo."
        )));
    };
    let lang = call.lang(&receipt);
    if at > call.asked_at {
        return Err(Error::Refused(say!(
            lang,
            "你说撤销之后又有了新的改动（{receipt}），所以什么都没撤销。请直接说要改哪一条。",
            "There has been a newer change since you asked to undo ({receipt}), so nothing was undone. Name what to change instead."
        )));
    }
    let undone = say!(lang, "已撤销「{receipt}」", "Undone: “{receipt}”");
    let reply = match change {
        Change::Reminder(before) => reminders::put_back(call, before, &undone, lang)?,
        Change::Call { tool, arguments } => {
            let reply = tools::run_within(call, &tool, &arguments)?;
            Reply { receipt: Some(format!("{undone}\n{}", reply.receipt.as_deref().unwrap_or_default())), ..reply }
        }
        Change::Final => {
            return Err(Error::Refused(say!(
                lang,
                "上一个改动「{receipt}」不能撤销。请直接说要怎么改。",
                "The last change, “{receipt}”, cannot be undone. Say what to change instead."
            )));
        }
    };
    Ok(reply.apart_from_undo())
}
