//! Messages to Feishu, one at a time and in order.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Body, Channel, Effect, Outcome, backoff, claim, enqueue, next_try, salt, settle, urgent};
use crate::context::{self, Context};
use crate::error::Result;
use crate::ledger::{self, Json};
use crate::text::{Lang, say};
use crate::wit::feishu::{self, Address, Error};
use crate::{inbox, notices};

/// Feishu honours a key for an hour. The margin covers a slow request.
const KEY_LIFE: SignedDuration = SignedDuration::from_mins(55);
/// How far our clock may be from Feishu's.
const SKEW: SignedDuration = SignedDuration::from_mins(5);
/// Characters in one message. Feishu takes 150 KB, and escaping can make one character seven bytes.
const LONGEST_PART: usize = 20_000;
/// A message that keeps failing in an unknown way holds up the others for this many tries.
const TRIES_IN_ORDER: i32 = 4;

#[derive(Clone, Serialize, Deserialize)]
pub struct Message {
    /// None for the owner's direct chat.
    pub chat: Option<String>,
    pub text: String,
    /// Sent in place of the text, which remains as its fallback.
    pub card: Option<Value>,
    /// Whether the text is Markdown, as a model writes it.
    #[serde(default)]
    pub markdown: bool,
    /// A message in whose thread this one goes.
    pub thread: Option<String>,
    /// Whether it gets the urgent flag once it has arrived.
    pub urgent: bool,
    pub lang: Lang,
}

impl Body for Message {
    const CHANNEL: Channel = Channel::Feishu;
}

impl Message {
    pub fn new(chat: Option<String>, text: &str, lang: Lang) -> Message {
        Message { chat, text: text.into(), card: None, markdown: false, thread: None, urgent: false, lang }
    }

    /// Long text goes in parts. Returns the id of the first.
    pub fn enqueue(self, cx: &Context) -> Result<i64> {
        let parts = parts(&self.text).into_iter().map(|part| Message { text: part.into(), ..self.clone() });
        Ok(enqueue(cx, parts)?[0])
    }
}

/// Cuts after a line where it can.
fn parts(mut text: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    while let Some((limit, _)) = text.char_indices().nth(LONGEST_PART) {
        let cut = text[..limit].rfind('\n').filter(|cut| *cut > limit / 2).map_or(limit, |cut| cut + 1);
        parts.push(&text[..cut]);
        text = &text[cut..];
    }
    parts.push(text);
    parts
}

pub fn work(cx: &Context) -> Result<Option<Timestamp>> {
    let Some(owner) = cx.settings().feishu_owner() else { return Ok(None) };
    let owner_chat = inbox::owner_chat(owner)?;
    // When a message is due, those that wait ahead of it go first.
    ledger::execute(
        "UPDATE pa24.outbox SET next_try_at = 'epoch'
         WHERE channel = 'feishu' AND next_try_at > 'epoch' AND NOT (state = 'unknown' AND attempts > $2)
         AND EXISTS (SELECT FROM pa24.outbox WHERE channel = 'feishu' AND next_try_at <= $1)",
        &[&cx.now, &TRIES_IN_ORDER],
    )?;
    for effect in claim::<Message>(cx, 1)? {
        // Some accounts can be reached only by their chat, so that is preferred once it is known.
        let chat = effect.body.chat.as_deref().or(owner_chat.as_deref());
        let outcome = match effect.unknown_since {
            Some(since) if cx.now > since + KEY_LIFE => read_back(&effect, chat, since)?,
            _ => send(cx, &effect, chat, owner)?,
        };
        follow_up(cx, &effect, &outcome)?;
        settle([(&effect, outcome)])?;
    }
    Ok(urgent::work(cx, owner)?.into_iter().chain(next_try(Channel::Feishu)?).min())
}

fn send(cx: &Context, effect: &Effect<Message>, chat: Option<&str>, owner: &str) -> Result<Outcome> {
    let to = chat.map_or_else(|| Address::User(owner.into()), |chat| Address::Chat(chat.into()));
    let Message { text, card, .. } = &effect.body;
    let body =
        card.as_ref().map_or_else(|| feishu::Body::Text(text.clone()), |card| feishu::Body::Card(card.to_string()));
    Ok(match feishu::send(&to, &body, &effect.key) {
        Ok(sent) => {
            if let Some(learned) = sent.chat.filter(|_| chat.is_none()) {
                inbox::learn_owner_chat(owner, &learned, cx.now)?;
            }
            Outcome::Delivered(sent.message)
        }
        // A refused body is never sent again. The text is another body, under another key.
        Err(Error::Refused(cause)) if card.is_some() && effect.unknown_since.is_none() => {
            ledger::execute(
                "UPDATE pa24.outbox SET body = body - 'card', salt = $2 WHERE id = $1",
                &[&effect.id, &salt()],
            )?;
            Outcome::Later(cause, SignedDuration::ZERO)
        }
        Err(Error::Refused(cause)) if effect.unknown_since.is_some() => Outcome::Abandoned(cause),
        Err(Error::Refused(cause)) => Outcome::Refused(cause),
        Err(Error::Unknown(cause)) => Outcome::Unknown(cause),
        Err(Error::Later(delay)) => later(effect, delay),
    })
}

fn later(effect: &Effect<Message>, delay: feishu::Delay) -> Outcome {
    let asked = delay.wait_ms.map(|wait| SignedDuration::from_millis(wait.into()));
    Outcome::Later(delay.cause, asked.unwrap_or_default().max(backoff(effect.attempts)))
}

/// Settles a send whose key has expired, by looking for it in the chat.
fn read_back(effect: &Effect<Message>, chat: Option<&str>, since: Timestamp) -> Result<Outcome> {
    let Some(chat) = chat else {
        return Ok(Outcome::Abandoned("its chat is not known, so it cannot be looked for".into()));
    };
    let history = match feishu::history(chat, (since - SKEW).as_millisecond()) {
        Ok(history) => history,
        Err(Error::Refused(cause)) => return Ok(Outcome::Abandoned(cause)),
        Err(Error::Unknown(cause)) => return Ok(Outcome::Unknown(cause)),
        Err(Error::Later(delay)) => return Ok(later(effect, delay)),
    };
    // Making text inert changes its punctuation, so only letters and digits are compared. History gives no text
    // for a card, so there any card counts that came while this one was being tried and is no other's receipt.
    let gist = |text: &str| text.chars().filter(|c| c.is_alphanumeric()).collect::<String>();
    let is_alike = |message: &feishu::Message| match effect.body.card {
        Some(_) => message.kind == "interactive" && context::instant(message.sent_at) < since + KEY_LIFE + SKEW,
        None => gist(&message.text) == gist(&effect.body.text),
    };
    let alike = history.into_iter().filter(|message| message.sender.is_none() && is_alike(message));
    let found = ledger::find(
        "SELECT message FROM unnest($1) message
         WHERE NOT EXISTS (SELECT FROM pa24.outbox WHERE channel = 'feishu' AND receipt = message)",
        &[&alike.map(|message| message.id).collect::<Vec<_>>()],
    )?;
    if let Some(message) = found {
        return Ok(Outcome::Delivered(message));
    }
    // No earlier try landed, so the key's hour starts again with the next.
    ledger::execute("UPDATE pa24.outbox SET unknown_since = $2 WHERE id = $1", &[&effect.id, &context::now()])?;
    Ok(Outcome::Later("it had not arrived".into(), SignedDuration::ZERO))
}

/// What an outcome means for the owner, and for the messages behind this one.
fn follow_up(cx: &Context, effect: &Effect<Message>, outcome: &Outcome) -> Result<()> {
    let (lang, text) = (effect.body.lang, &effect.body.text);
    match outcome {
        Outcome::Delivered(message) if effect.body.urgent => {
            enqueue(cx, [urgent::Flag { message: message.clone() }]).map(drop)
        }
        Outcome::Later(_, wait) => hold_others(*wait),
        Outcome::Unknown(_) if effect.attempts <= TRIES_IN_ORDER => hold_others(backoff(effect.attempts)),
        Outcome::Delivered(_) | Outcome::Unknown(_) => Ok(()),
        Outcome::Refused(cause) => notices::raise(
            cx,
            &say!(lang, "飞书拒收了这条消息（{cause}）：\n{text}", "Feishu refused this message ({cause}):\n{text}"),
        ),
        Outcome::Abandoned(cause) => notices::raise(
            cx,
            &say!(
                lang,
                "无法确认飞书是否收到这条消息（{cause}）：\n{text}",
                "Feishu may not have got this message ({cause}):\n{text}"
            ),
        ),
    }
}

/// An outage or a rate limit is the same for every message, so one at a time finds out whether it is over.
fn hold_others(wait: SignedDuration) -> Result<()> {
    let sql = "UPDATE pa24.outbox SET next_try_at = $1 WHERE channel = 'feishu' AND next_try_at < $1";
    ledger::execute(sql, &[&(context::now() + wait)])
}

/// Locks the short messages that have waited a minute or more, and have certainly not arrived.
pub fn held_up(cx: &Context) -> Result<Vec<i64>> {
    ledger::query(
        "SELECT id FROM pa24.outbox WHERE channel = 'feishu' AND next_try_at IS NOT NULL AND state = 'pending'
         AND created_at <= $1 - interval '1 minute' AND length(body->>'text') < $2 FOR UPDATE SKIP LOCKED",
        &[&cx.now, &(LONGEST_PART as i32 / 4)],
    )
}

/// A message that we sent, with the id of its effect.
pub struct Quoted {
    pub effect: i64,
    pub message: Message,
}

pub fn quoted(message_id: &str) -> Result<Option<Quoted>> {
    let sql = "SELECT id, body FROM pa24.outbox WHERE channel = 'feishu' AND receipt = $1";
    Ok(ledger::find(sql, &[&message_id])?.map(|(effect, Json(message))| Quoted { effect, message }))
}
