//! Inbound events. `receive` only stores, so that the acknowledgement is quick; a lane handles them in order.

mod backfill;

use jiff::Timestamp;

pub use backfill::{backfill, backfill_error, learn_owner_chat, owner_chat};

use crate::chat;
use crate::context::{self, AT_ONCE, Context};
use crate::error::Result;
use crate::ledger::{self, record};
use crate::outbox::{self, Target};
use crate::reminders::{chat::Said, focus, focus::Entry};
use crate::roles::FEISHU_SESSION;
use crate::sessions::{self, Request};
use crate::text::{excerpt, say};
use crate::wit::feishu::{Event, Message, Press};
use crate::wit::schedule::Lane;

/// A message whose handling has failed this often is given up, so that it does not hold up the rest.
const TRIES: i32 = 3;
const LONGEST_MESSAGE: usize = 30_000;

pub fn receive(cx: &Context, event: Event) -> Result<Option<String>> {
    match event {
        Event::Connected => context::wake(Lane::Backfill, AT_ONCE),
        Event::Message(message) => store(cx, &message)?,
        Event::Press(press) => return pressed(cx, &press).map(Some),
    }
    Ok(None)
}

/// Only the owner, in their direct chat, can start anything.
fn store(cx: &Context, message: &Message) -> Result<()> {
    let owner = cx.settings().feishu_owner().filter(|owner| message.direct && message.sender.as_deref() == Some(owner));
    // Feishu's clock may be ahead of ours.
    let sent_at = context::instant(message.sent_at).min(cx.now);
    let (state, text) = if owner.is_some() { ("new", message.text.as_str()) } else { ("ignored", "") };
    ledger::execute(
        "INSERT INTO pa24.inbox (platform_id, chat, sender, kind, text, quotes, sent_at, received_at, state)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) ON CONFLICT (platform_id) DO NOTHING",
        &[
            &message.id,
            &message.chat,
            &message.sender,
            &message.kind,
            &text,
            &message.quotes,
            &sent_at,
            &cx.now,
            &state,
        ],
    )?;
    if let Some(owner) = owner {
        learn_owner_chat(owner, &message.chat, sent_at)?;
        context::wake(Lane::Inbox, AT_ONCE);
    }
    Ok(())
}

/// Feishu never pushes a press again and waits for its outcome, so it is stored and carried out here.
fn pressed(cx: &Context, press: &Press) -> Result<String> {
    let by_owner = cx.settings().feishu_owner() == Some(&press.sender);
    let (state, value) = if by_owner { ("handled", press.value.as_str()) } else { ("ignored", "") };
    let new: Option<()> = ledger::find(
        "INSERT INTO pa24.inbox (platform_id, chat, sender, kind, text, quotes, sent_at, received_at, state)
         VALUES ($1, $2, $3, 'press', $4, $5, $6, $6, $7) ON CONFLICT (platform_id) DO NOTHING RETURNING id",
        &[&press.id, &press.chat, &press.sender, &value, &press.message, &cx.now, &state],
    )?;
    ledger::commit()?;
    match (by_owner, new) {
        (true, Some(())) => chat::press(cx, press),
        (true, None) => Ok("{}".into()),
        (false, _) => {
            Ok(chat::toast("error", &say!(cx.language(""), "只有主人可以操作。", "Only the owner can do that."))
                .to_string())
        }
    }
}

record! {
    struct Stored {
        id: i64,
        chat: String,
        kind: String,
        text: String,
        quotes: Option<String>,
        sent_at: Timestamp,
        attempts: i32,
    }
}

pub fn work(cx: &Context) -> Result<Option<Timestamp>> {
    let next: Option<Stored> = ledger::find(
        "UPDATE pa24.inbox SET attempts = attempts + 1
         WHERE id = (SELECT id FROM pa24.inbox WHERE state = 'new' ORDER BY sent_at, id LIMIT 1)
         RETURNING id, chat, kind, text, quotes, sent_at, attempts",
        &[],
    )?;
    let Some(message) = next else { return Ok(None) };
    // The count must outlast a trap.
    ledger::commit()?;
    let state =
        if message.attempts <= TRIES { handle(cx, &message).map(|()| "handled") } else { give_up(cx, &message) }?;
    ledger::execute("UPDATE pa24.inbox SET state = $2 WHERE id = $1", &[&message.id, &state])?;
    Ok(Some(AT_ONCE))
}

fn handle(cx: &Context, message: &Stored) -> Result<()> {
    let Stored { kind, text, .. } = message;
    let (lang, target) = (cx.language(text), Target::Chat(message.chat.clone()));
    if text.trim().is_empty() {
        let answer = say!(
            lang,
            "我还读不了这类消息（{kind}），请用文字告诉我。",
            "I cannot read this kind of message ({kind}) yet. Please send text."
        );
        return target.send(cx, &answer, lang);
    }
    if text.chars().count() > LONGEST_MESSAGE {
        let answer = say!(
            lang,
            "这条消息超过了 {LONGEST_MESSAGE} 字，我没有处理。请缩短后再发。",
            "This message is over {LONGEST_MESSAGE} characters, so I did not act on it. Please shorten it."
        );
        return target.send(cx, &answer, lang);
    }
    let quoted = message.quotes.as_deref().map(outbox::feishu::quoted).transpose()?;
    let said =
        Said { text, at: message.sent_at, entry: Entry::Feishu, quotes: quoted.as_ref().and_then(Option::as_ref) };
    // Code cannot tell what a message that is not ours has to do with the line.
    if !matches!(quoted, Some(None))
        && let Some(reply) = chat::answer(cx, &said)?
    {
        return target.send(cx, &reply, lang);
    }
    if let Some(quoted) = quoted.flatten() {
        sessions::briefing::add(FEISHU_SESSION, &format!("主人引用了你发的这条消息：{}", quoted.message.text))?;
    }
    focus::pass_to_model(message.sent_at)?;
    let request =
        Request { session: sessions::feishu_session(), job: None, text, target, lang, asked_at: message.sent_at };
    sessions::queue(cx, request)
}

fn give_up(cx: &Context, message: &Stored) -> Result<&'static str> {
    let (lang, start) = (cx.language(&message.text), excerpt(&message.text, 40));
    let answer = say!(
        lang,
        "处理「{start}」时出了内部错误，什么都没有改动。请换个说法再发一次。",
        "An internal error stopped “{start}”, and nothing was changed. Please put it another way."
    );
    Target::Chat(message.chat.clone()).send(cx, &answer, lang)?;
    Ok("failed")
}

/// The sender of the newest message that started nothing.
pub fn last_stranger() -> Result<Option<String>> {
    Ok(ledger::find("SELECT sender FROM pa24.inbox WHERE state = 'ignored' ORDER BY id DESC LIMIT 1", &[])?.flatten())
}
