//! Settles a send whose key has expired, by looking for it in the chat.

use jiff::{SignedDuration, Timestamp};

use super::{KEY_LIFE, Message, later};
use crate::context;
use crate::error::Result;
use crate::ledger;
use crate::outbox::{Effect, Outcome};
use crate::wit::feishu::{self, Body, Error};

/// How far our clock may be from Feishu's.
const SKEW: SignedDuration = SignedDuration::from_mins(5);

pub(super) fn read_back(effect: &Effect<Message>, chat: Option<&str>, since: Timestamp) -> Result<Outcome> {
    let Some(chat) = chat.filter(|_| effect.body.thread.is_none()) else {
        return Ok(Outcome::Abandoned(
            "it went to a thread or to a chat that is not known, so it cannot be looked for".into(),
        ));
    };
    let history = match feishu::history(chat, (since - SKEW).as_millisecond()) {
        Ok(history) => history,
        Err(Error::Refused(cause)) => return Ok(Outcome::Abandoned(cause)),
        Err(Error::Unknown(cause)) => return Ok(Outcome::Unknown(cause)),
        Err(Error::Later(delay)) => return Ok(later(effect, delay)),
    };
    // Making text inert changes its punctuation, so only letters and digits are compared. Other forms do not read
    // back as they were sent, so any counts that came while this one was being tried and is no other's receipt.
    let gist = |text: &str| text.chars().filter(|c| c.is_alphanumeric()).collect::<String>();
    let body = effect.body.body();
    let is_alike = |message: &feishu::Message| {
        let came_then = |kind| message.kind == kind && context::instant(message.sent_at) < since + KEY_LIFE + SKEW;
        match &body {
            Body::Text(text) => gist(&message.text) == gist(text),
            Body::Markdown(_) => came_then("post"),
            Body::Card(_) => came_then("interactive"),
            Body::File(_) => came_then("file"),
        }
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
