//! What messages carry: downloads of what people sent, and the bot's uploads.

use std::collections::HashMap;
use std::io;
use std::time::Duration;

use axum::Json;
use axum::body::{Body, Bytes};
use axum::extract::{Path, Query, State};
use axum::response::{IntoResponse, Response};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use futures_util::{StreamExt, stream};
use serde::Deserialize;
use serde_json::{Value, json};

use super::api::{Refusal, success};
use super::chats::Message;
use super::faults::Download;
use super::{Feishu, fresh_id};
use crate::http::{Failure, Form, Input};

#[derive(Default)]
pub struct Files {
    resources: HashMap<String, Bytes>,
    /// The name and text of each.
    uploads: HashMap<String, Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Resource {
    key: String,
    base64: Option<String>,
    path: Option<String>,
}

impl Files {
    pub fn uploaded(&self, key: &Value) -> Result<Value, Refusal> {
        let upload = key.as_str().and_then(|key| self.uploads.get(key));
        upload.cloned().ok_or(Refusal::bad_parameter("the bot has uploaded no file with that file_key"))
    }
}

pub async fn store(State(feishu): State<Feishu>, Input(resource): Input<Resource>) -> Result<Json<Value>, Failure> {
    let bytes = match (resource.base64, resource.path) {
        (Some(encoded), None) => BASE64_STANDARD.decode(encoded).map_err(Failure::bad_input)?,
        (None, Some(path)) => tokio::fs::read(path).await.map_err(Failure::bad_input)?,
        _ => return Err(Failure::bad_input("give either base64 or path")),
    };
    feishu.lock().files.resources.insert(resource.key, bytes.into());
    Ok(Json(json!({})))
}

pub async fn download(
    State(feishu): State<Feishu>,
    Path((id, key)): Path<(String, String)>,
    Query(query): Query<HashMap<String, String>>,
) -> Result<Response, Refusal> {
    let tenant = feishu.lock();
    let holds_key = |message: &Message| message.content.contains(&format!("\"{key}\""));
    let mut forwarded = tenant
        .chats
        .messages
        .iter()
        .flat_map(|forward| forward.descendants().into_iter().map(move |(_, child)| (forward, child)));
    if forwarded.any(|(forward, child)| child.id == id || forward.id == id && holds_key(child)) {
        return Err(Refusal::new(234043, "unsupported message type"));
    }
    let not_there = || Refusal::new(234003, "file not in message");
    let message = tenant.chats.find(&id).filter(|message| holds_key(message)).ok_or_else(not_there)?;
    let is_image = message.content.replace(' ', "").contains(&format!("\"image_key\":\"{key}\""));
    if query.get("type").map(String::as_str) != Some(if is_image { "image" } else { "file" }) {
        return Err(Refusal::new(234001, "type does not suit the key"));
    }
    let bytes = tenant.files.resources.get(&key).ok_or_else(not_there)?.clone();
    let first_half = stream::iter([Ok(bytes.slice(..bytes.len() / 2))]);
    let rest = match tenant.faults.download {
        Download::Whole => return Ok(bytes.into_response()),
        Download::Chunked => Ok(bytes.slice(bytes.len() / 2..)),
        Download::Cut => Err(io::Error::from(io::ErrorKind::ConnectionReset)),
    };
    let after_a_flush = stream::once(async {
        tokio::time::sleep(Duration::from_millis(10)).await;
        rest
    });
    Ok(Body::from_stream(first_half.chain(after_a_flush)).into_response())
}

pub async fn upload(State(feishu): State<Feishu>, form: Form) -> Result<Response, Refusal> {
    const TYPES: [&str; 7] = ["opus", "mp4", "pdf", "doc", "xls", "ppt", "stream"];
    let typed = form.text("file_type").is_some_and(|kind| TYPES.contains(&&*kind));
    let name = form.text("file_name").filter(|name| !name.is_empty());
    let (true, Some(name), Some((_, bytes))) = (typed, name, form.0.get("file")) else {
        return Err(Refusal::new(234001, "file_type, file_name and file are required"));
    };
    if bytes.is_empty() {
        return Err(Refusal::new(234010, "file's size can't be 0"));
    }
    if bytes.len() > 30 << 20 {
        return Err(Refusal::new(234006, "the file size exceeds the max value"));
    }
    let key = fresh_id("file_");
    feishu.lock().files.uploads.insert(key.clone(), json!({ "name": name, "text": String::from_utf8_lossy(bytes) }));
    Ok(success(json!({ "file_key": key })))
}
