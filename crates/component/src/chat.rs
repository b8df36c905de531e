//! The owner's lines and button presses that code answers itself, in Feishu and through `pa24 say`.

use serde_json::json;

use crate::context::Context;
use crate::error::{Error, Result};
use crate::reminders::{self, chat::Said, focus::Entry};
use crate::roles::FEISHU_SESSION;
use crate::sessions::briefing;
use crate::text::{excerpt, say};
use crate::wit::feishu::Press;
use crate::{cards, ledger};

/// The reply, or None if the line needs the model. Call it with nothing uncommitted.
pub fn answer(cx: &Context, said: &Said) -> Result<Option<String>> {
    let reply = in_words(reminders::chat::answer(cx, said))?;
    if let Some(reply) = &reply {
        briefing::add(FEISHU_SESSION, &format!("主人说「{}」，系统已回复：{reply}", excerpt(said.text, 100)))?;
    }
    Ok(reply)
}

/// `pa24 say`.
pub fn say(cx: &Context, line: &str) -> Result<String> {
    let reply = answer(cx, &Said { text: line, at: cx.now, entry: Entry::Terminal, quotes: None })?;
    let needs_model = say!(
        cx.language(line),
        "这句话需要模型来理解，没有做任何改动。请在飞书或 dsh 的 24私助 会话里说。",
        "That needs the model, so nothing was changed. Say it in Feishu, or in a 24私助 session in dsh."
    );
    Ok(json!({ "handled": reply.is_some(), "reply": reply.unwrap_or(needs_model) }).to_string())
}

/// The card callback's answer to a press by the owner. Call it with nothing uncommitted.
pub fn press(cx: &Context, press: &Press) -> Result<String> {
    let outcome = reminders::press(cx, &press.value);
    let kind = if matches!(outcome, Ok(Some(_))) { "success" } else { "warning" };
    let receipt = in_words(outcome)?
        .unwrap_or_else(|| say!(cx.language(""), "这个按钮已经失效。", "This button no longer works."));
    briefing::add(FEISHU_SESSION, &format!("主人按了按钮：{receipt}"))?;
    Ok(cards::answer(kind, &receipt, reminders::brought_up_to_date(cx, &press.message)?))
}

/// A refusal is an answer too, and whatever led up to it is rolled back.
fn in_words(outcome: Result<Option<String>>) -> Result<Option<String>> {
    if matches!(outcome, Err(Error::Refused(_))) {
        ledger::roll_back();
    }
    crate::error::or_refusal(outcome)
}
