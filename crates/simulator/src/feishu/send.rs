//! Sending a message, to a chat or in reply to another.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use axum::Json;
use axum::extract::rejection::JsonRejection;
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::api::{Refusal, success};
use super::chats::{Message, direct_chat};
use super::faults::{Outcome, UuidScope};
use super::{Feishu, Tenant, content, fresh_id};
use crate::http::HangUp;

const UUID_LIFE_MS: i64 = 3_600_000;

#[derive(Default)]
pub struct Outbound {
    pub sent: Vec<Sent>,
    /// Each urgent flag: its message and its person.
    pub urgent: Vec<Value>,
    /// Each reaction: its message and its emoji.
    pub reactions: Vec<Value>,
    /// The message that each uuid made, by its scope and value.
    pub uuids: HashMap<(String, String), Message>,
}

#[derive(Serialize)]
pub struct Sent {
    message_id: String,
    chat_id: String,
    msg_type: String,
    content: Value,
    #[serde(flatten)]
    shown: content::Shown,
    reply_to: Option<String>,
    in_thread: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<Value>,
    uuid: Option<String>,
    at_ms: i64,
    /// Rates are about real time, wherever a test has put the clock.
    #[serde(skip)]
    landed: Instant,
}

#[derive(Deserialize)]
pub struct Params {
    #[serde(default)]
    receive_id_type: String,
}

#[derive(Deserialize)]
pub struct Draft {
    #[serde(default)]
    receive_id: String,
    msg_type: String,
    content: String,
    uuid: Option<String>,
    #[serde(default)]
    reply_in_thread: bool,
}

enum Target {
    /// The type of the draft's `receive_id`.
    Recipient(String),
    Message(String),
}

pub async fn send(
    State(feishu): State<Feishu>,
    Query(params): Query<Params>,
    draft: Result<Json<Draft>, JsonRejection>,
) -> Result<Response, Refusal> {
    attempt(feishu, Target::Recipient(params.receive_id_type), draft).await
}

pub async fn reply(
    State(feishu): State<Feishu>,
    Path(id): Path<String>,
    draft: Result<Json<Draft>, JsonRejection>,
) -> Result<Response, Refusal> {
    attempt(feishu, Target::Message(id), draft).await
}

async fn attempt(
    feishu: Feishu,
    target: Target,
    draft: Result<Json<Draft>, JsonRejection>,
) -> Result<Response, Refusal> {
    let Json(draft) = draft.map_err(Refusal::bad_parameter)?;
    let land = || feishu.lock().land(&target, &draft);
    let rate_limit = |status| {
        let headers = [("x-ogw-ratelimit-limit", "50"), ("x-ogw-ratelimit-reset", "2")];
        (headers, Refusal::new(99991400, "request trigger frequency limit").status(status)).into_response()
    };
    let outcome = feishu.lock().faults.send.pop_front();
    match outcome.unwrap_or(Outcome::Ok) {
        Outcome::Ok => Ok(success(land()?)),
        Outcome::LoseAnswer => land().map(|_| HangUp.into_response()),
        Outcome::LoseRequest => Ok(HangUp.into_response()),
        Outcome::Hang => std::future::pending().await,
        Outcome::Http500 => Ok((StatusCode::INTERNAL_SERVER_ERROR, "Internal Server Error").into_response()),
        Outcome::NoMessageId => Ok(success(json!({}))),
        Outcome::RateLimit429 | Outcome::Code(99991400) => Ok(rate_limit(StatusCode::TOO_MANY_REQUESTS)),
        Outcome::RateLimit400 => Ok(rate_limit(StatusCode::BAD_REQUEST)),
        Outcome::Quota | Outcome::Code(99991403) => Err(Refusal::quota()),
        Outcome::Code(230049) => land().and(Err(Refusal::new(230049, "the message is being sent"))),
        Outcome::Code(code) => Err(Refusal::new(code, "refused by a fault switch")),
    }
}

impl Tenant {
    /// Puts the message in its chat, unless its uuid did so within the hour, and gives the reply's `data`.
    fn land(&mut self, target: &Target, draft: &Draft) -> Result<Value, Refusal> {
        let (chat, parent) = match target {
            Target::Recipient(id_type) => (self.recipient(id_type, &draft.receive_id)?, None),
            Target::Message(_) if draft.reply_in_thread && self.faults.refuse_threads => {
                return Err(Refusal::new(230071, "the chat does not support replies in threads"));
            }
            Target::Message(id) => (self.chats.standing(id)?.chat.clone(), Some(id.clone())),
        };
        let uuid = draft.uuid.clone().filter(|uuid| !uuid.is_empty());
        if uuid.as_ref().is_some_and(|uuid| uuid.chars().count() > 50) {
            return Err(Refusal::bad_parameter("uuid is longer than 50 characters"));
        }
        let (content, shown) = content::show(&draft.msg_type, &draft.content, &self.faults)?;
        let file = (draft.msg_type == "file").then(|| self.files.uploaded(&content["file_key"])).transpose()?;
        let scope = match self.faults.uuid_scope {
            UuidScope::App => String::new(),
            UuidScope::Chat => chat.clone(),
            UuidScope::Call => parent.is_some().to_string(),
        };
        let scoped = uuid.clone().map(|uuid| (scope, uuid));
        let now = self.now_ms();
        let first = scoped.as_ref().and_then(|uuid| self.outbound.uuids.get(uuid));
        if let Some(first) = first.filter(|first| now - first.created_ms < UUID_LIFE_MS) {
            return Ok(first.as_item());
        }
        let this_second =
            self.outbound.sent.iter().rev().take_while(|sent| sent.landed.elapsed() < Duration::from_secs(1));
        if self.faults.chat_rate_limit && this_second.filter(|sent| sent.chat_id == chat).count() >= 5 {
            return Err(Refusal::new(230020, "this operation triggers the frequency limit"));
        }

        let answered = self.chats.messages.iter_mut().find(|message| Some(&message.id) == parent.as_ref());
        let thread = answered.and_then(|answered| {
            answered.thread = answered.thread.take().or(draft.reply_in_thread.then(|| fresh_id("omt_")));
            answered.thread.clone()
        });
        let message = Message {
            id: fresh_id("om_"),
            chat: chat.clone(),
            kind: draft.msg_type.clone(),
            content: content::read_back(&draft.msg_type, &content, file.as_ref()).to_string(),
            created_ms: now,
            parent: parent.clone(),
            thread,
            ..Message::default()
        };
        self.outbound.uuids.extend(scoped.map(|uuid| (uuid, message.clone())));
        self.outbound.sent.push(Sent {
            message_id: message.id.clone(),
            chat_id: chat,
            msg_type: draft.msg_type.clone(),
            content,
            shown,
            reply_to: parent,
            in_thread: message.thread.is_some(),
            file,
            uuid,
            at_ms: now,
            landed: Instant::now(),
        });
        let item = message.as_item();
        self.chats.messages.push(message);
        Ok(item)
    }

    fn recipient(&self, id_type: &str, id: &str) -> Result<String, Refusal> {
        match id_type {
            "chat_id" if self.chats.has_bot(id) => Ok(id.to_owned()),
            "chat_id" => Err(Refusal::new(230002, "the bot is not in the chat")),
            "open_id" if self.faults.refuse_open_id => Err(Refusal::new(230101, "cannot send to this user")),
            "open_id" if id.starts_with("ou_") && self.chats.has_bot(&direct_chat(id)) => Ok(direct_chat(id)),
            "open_id" => Err(Refusal::new(230013, "the bot has no availability to this user")),
            _ => Err(Refusal::bad_parameter("receive_id_type is not chat_id or open_id")),
        }
    }
}
