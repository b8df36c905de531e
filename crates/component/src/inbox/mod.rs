//! Inbound events. `receive` only stores, so that the acknowledgement is quick; a lane handles them in order.

mod backfill;

use jiff::Timestamp;

pub use backfill::{backfill, backfill_error, learn_owner_chat, owner_chat};

use crate::context::{self, AT_ONCE, Context};
use crate::error::Result;
use crate::ledger::{self, Json};
use crate::outbox::{self, Target};
use crate::reminders::{chat::Said, focus, focus::Entry};
use crate::roles::FEISHU_SESSION;
use crate::sessions::{self, Request};
use crate::text::{excerpt, say};
use crate::wit::feishu::{Event, Message, Press};
use crate::wit::schedule::Lane;
use crate::{chat, connection, projects};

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

/// The owner, if this is their own message in their direct chat.
fn owner_of<'a>(cx: &'a Context, message: &Message) -> Option<&'a str> {
    cx.settings().feishu_owner().filter(|owner| message.direct && message.sender.as_deref() == Some(owner))
}

/// Of a message that can start nothing, only the id and the sender are kept.
fn store(cx: &Context, message: &Message) -> Result<()> {
    let owner = owner_of(cx, message);
    // Feishu's clock may be ahead of ours.
    let sent_at = context::instant(message.sent_at).min(cx.now);
    let (state, text, attachments) = match connection::claims(cx, message)? {
        true => ("handled", "", Vec::new()),
        false if owner.is_some() || projects::admits(cx, message)? => {
            ("new", message.text.as_str(), message.attachments.clone())
        }
        false => ("ignored", "", Vec::new()),
    };
    let Message { id, chat, direct, mentions_bot, sender, kind, quotes, thread, .. } = message;
    ledger::execute(
        "INSERT INTO pa24.inbox (platform_id, chat, direct, mentions_bot, sender, kind, text, attachments, quotes, thread,
                                 sent_at, received_at, state)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13) ON CONFLICT (platform_id) DO NOTHING",
        &[id, chat, direct, mentions_bot, sender, kind, &text, &Json(attachments), quotes, thread, &sent_at, &cx.now, &state],
    )?;
    if state == "new" {
        context::wake(Lane::Inbox, AT_ONCE);
    }
    owner.into_iter().try_for_each(|owner| learn_owner_chat(owner, chat, sent_at))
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
    for capability in [connection::press, projects::press].iter().filter(|_| new.is_some()) {
        if let Some(answer) = capability(cx, press)? {
            return Ok(answer);
        }
    }
    match (by_owner, new) {
        (true, Some(())) => chat::press(cx, press),
        (true, None) => Ok("{}".into()),
        (false, _) => {
            Ok(chat::toast("error", &say!(cx.language(""), "只有主人可以操作。", "Only the owner can do that."))
                .to_string())
        }
    }
}

/// A kept message, with its row's id and the tries of its current step.
struct Stored {
    id: i64,
    attempts: i32,
    message: Message,
}

impl Stored {
    /// Takes the oldest message in a state, and counts the try. The count is committed, so that it outlasts a trap.
    fn next(state: &str) -> Result<Option<Stored>> {
        let sql = "UPDATE pa24.inbox SET attempts = attempts + 1
                   WHERE id = (SELECT id FROM pa24.inbox WHERE state IN ('new', 'gathering') AND state = $1 ORDER BY sent_at, id LIMIT 1)
                   RETURNING id, attempts, platform_id, chat, direct, mentions_bot, sender, kind, text, attachments, quotes, thread, sent_at";
        let Some((
            (id, attempts),
            (platform_id, chat, direct, mentions_bot, sender),
            (kind, text, Json(attachments), quotes, thread),
            sent_at,
        )) = ledger::find::<(_, _, _, Timestamp)>(sql, &[&state])?
        else {
            return Ok(None);
        };
        ledger::commit()?;
        let sent_at = sent_at.as_millisecond();
        let message = Message {
            id: platform_id,
            chat,
            direct,
            mentions_bot,
            sender,
            kind,
            text,
            attachments,
            quotes,
            thread,
            sent_at,
        };
        Ok(Some(Stored { id, attempts, message }))
    }
}

pub fn work(cx: &Context) -> Result<Option<Timestamp>> {
    let Some(Stored { id, attempts, message }) = Stored::next("new")? else { return Ok(None) };
    let state = if attempts <= TRIES { handle(cx, &message).map(|()| "handled") } else { give_up(cx, &message) }?;
    ledger::execute("UPDATE pa24.inbox SET state = $2 WHERE id = $1", &[&id, &state])?;
    Ok(Some(AT_ONCE))
}

fn handle(cx: &Context, message: &Message) -> Result<()> {
    if projects::handle(cx, message)? || owner_of(cx, message).is_none() {
        return Ok(());
    }
    let (Message { kind, text, .. }, sent_at) = (message, context::instant(message.sent_at));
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
    let said = Said { text, at: sent_at, entry: Entry::Feishu, quotes: quoted.as_ref().and_then(Option::as_ref) };
    if !matches!(quoted, Some(None))
        && let Some(reply) = chat::answer(cx, &said)?
    {
        return target.send(cx, &reply, lang);
    }
    if let Some(quoted) = quoted.flatten() {
        sessions::briefing::add(FEISHU_SESSION, &format!("主人引用了你发的这条消息：{}", quoted.message.text))?;
    }
    focus::pass_to_model(sent_at)?;
    let request = Request { session: sessions::feishu_session(), job: None, text, target, lang, asked_at: sent_at };
    sessions::queue(cx, request)
}

fn give_up(cx: &Context, message: &Message) -> Result<&'static str> {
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
