//! `PATCH /im/v1/messages/:id/urgent_app`.

use std::collections::HashMap;

use axum::Json;
use axum::extract::rejection::JsonRejection;
use axum::extract::{Path, Query, State};
use axum::response::Response;
use serde::Deserialize;
use serde_json::json;

use super::Feishu;
use super::api::{Refusal, success};
use super::chats::direct_chat;

#[derive(Deserialize)]
pub struct People {
    user_id_list: Vec<String>,
}

pub async fn flag(
    State(feishu): State<Feishu>,
    Path(id): Path<String>,
    Query(query): Query<HashMap<String, String>>,
    people: Result<Json<People>, JsonRejection>,
) -> Result<Response, Refusal> {
    let Json(people) = people.map_err(Refusal::bad_parameter)?;
    if query.get("user_id_type").is_none_or(|kind| kind != "open_id") {
        return Err(Refusal::bad_parameter("user_id_type is not open_id"));
    }
    let mut tenant = feishu.lock();
    let own = tenant.chats.find(&id).filter(|message| message.sender.is_none());
    let chat = own.ok_or_else(|| Refusal::bad_parameter("the bot did not send that message"))?.chat.clone();
    let (members, others): (Vec<_>, Vec<_>) =
        people.user_id_list.into_iter().partition(|user| direct_chat(user) == chat);
    tenant.outbound.urgent.extend(members.into_iter().map(|user| json!({ "message_id": id, "user": user })));
    Ok(success(json!({ "invalid_user_id_list": others })))
}
