//! Inbound events. `receive` only stores, so that the acknowledgement is quick. One lane then answers what code can,
//! and another gathers what a message for the model refers to, so that a download never delays a plain line.

mod backfill;
mod handle;
mod material;
mod stored;

pub use backfill::{backfill, backfill_error, learn_owner_chat, owner_chat};
pub use handle::{gather, work};
pub use material::is_typed;

use crate::context::{self, AT_ONCE, Context};
use crate::error::Result;
use crate::ledger::{self, Json};
use crate::text::say;
use crate::wit::feishu::{Event, Message, Press};
use crate::wit::schedule::Lane;
use crate::{chat, connection, projects, proposals};
use stored::State;

pub fn receive(cx: &Context, event: Event) -> Result<Option<String>> {
    match event {
        Event::Connected => {
            context::wake(Lane::Backfill, AT_ONCE);
            projects::feishu_connected()?;
        }
        Event::Messages(messages) => messages.iter().try_for_each(|message| store(cx, message, true))?,
        Event::Press(press) => return pressed(cx, &press).map(Some),
    }
    Ok(None)
}

/// The owner, if this is their own message in their direct chat.
fn owner_of<'a>(cx: &'a Context, message: &Message) -> Option<&'a str> {
    cx.settings().feishu_owner().filter(|owner| message.direct && message.sender.as_deref() == Some(owner))
}

/// Of a message that can start nothing, only the id and the sender are kept. One that was not `pushed` was found in
/// the chat's history, and so proves nothing of the connection.
fn store(cx: &Context, message: &Message, pushed: bool) -> Result<()> {
    let owner = owner_of(cx, message);
    // Feishu's clock may be ahead of ours.
    let sent_at = context::instant(message.sent_at).min(cx.now);
    let (state, text, attachments) = match pushed && connection::claims(cx, message)? {
        true => (State::Handled, "", Vec::new()),
        false if owner.is_some() || projects::admits(cx, message)? => {
            (State::New, message.text.as_str(), message.attachments.clone())
        }
        false => (State::Ignored, "", Vec::new()),
    };
    let Message { id, chat, direct, mentions_bot, sender, kind, quotes, thread, .. } = message;
    ledger::execute(
        "INSERT INTO pa24.inbox (platform_id, chat, direct, mentions_bot, sender, kind, text, attachments, quotes, thread,
                                 sent_at, received_at, state)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13) ON CONFLICT (platform_id) DO NOTHING",
        &[id, chat, direct, mentions_bot, sender, kind, &text, &Json(attachments), quotes, thread, &sent_at, &cx.now, &state],
    )?;
    if state == State::New {
        context::wake(Lane::Inbox, AT_ONCE);
    }
    owner.into_iter().try_for_each(|owner| learn_owner_chat(owner, chat, sent_at))
}

/// Feishu never pushes a press again and waits for its outcome, so it is stored and carried out here.
fn pressed(cx: &Context, press: &Press) -> Result<String> {
    let by_owner = cx.settings().feishu_owner() == Some(&press.sender);
    let (state, value) = if by_owner { (State::Handled, press.value.as_str()) } else { (State::Ignored, "") };
    let new: Option<()> = ledger::find(
        "INSERT INTO pa24.inbox (platform_id, chat, sender, kind, text, quotes, sent_at, received_at, state)
         VALUES ($1, $2, $3, 'press', $4, $5, $6, $6, $7) ON CONFLICT (platform_id) DO NOTHING RETURNING id",
        &[&press.id, &press.chat, &press.sender, &value, &press.message, &cx.now, &state],
    )?;
    ledger::commit()?;
    if new.is_none() {
        return Ok("{}".into());
    }
    for capability in [connection::press, projects::press] {
        if let Some(answer) = capability(cx, press)? {
            return Ok(answer);
        }
    }
    if !by_owner {
        return Ok(chat::toast("error", &say!(cx.language(""), "只有主人可以操作。", "Only the owner can do that."))
            .to_string());
    }
    proposals::press(cx, press)?.map_or_else(|| chat::press(cx, press), Ok)
}
