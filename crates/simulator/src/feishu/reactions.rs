//! `POST /im/v1/messages/:id/reactions`.

use axum::Json;
use axum::extract::{Path, State};
use axum::response::Response;
use serde_json::{Value, json};

use super::api::{Refusal, success};
use super::{Feishu, fresh_id};

/// A few of Feishu's. Their case matters.
const EMOJI: [&str; 9] = ["OnIt", "Typing", "DONE", "OK", "THUMBSUP", "Get", "THINKING", "CheckMark", "CrossMark"];

pub async fn add(
    State(feishu): State<Feishu>,
    Path(id): Path<String>,
    Json(reaction): Json<Value>,
) -> Result<Response, Refusal> {
    let emoji = reaction["reaction_type"]["emoji_type"].as_str().filter(|emoji| EMOJI.contains(emoji));
    let emoji = emoji.ok_or(Refusal::new(231001, "reaction type is invalid"))?;
    let mut tenant = feishu.lock();
    tenant.chats.standing(&id)?;
    tenant.outbound.reactions.push(json!({ "message_id": id, "emoji": emoji }));
    Ok(success(json!({ "reaction_id": fresh_id(""), "reaction_type": { "emoji_type": emoji } })))
}
