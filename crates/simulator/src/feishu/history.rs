//! `GET /im/v1/messages`.

use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, State};
use axum::response::Response;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Feishu;
use super::api::{Refusal, success};

#[derive(Deserialize)]
pub struct Params {
    container_id_type: String,
    container_id: String,
    /// Seconds. The type is too narrow for milliseconds, so that mistake is refused.
    start_time: Option<u32>,
    end_time: Option<u32>,
    sort_type: Option<Order>,
    page_size: Option<usize>,
    page_token: Option<String>,
}

#[derive(Deserialize, PartialEq)]
enum Order {
    ByCreateTimeAsc,
    ByCreateTimeDesc,
}

pub async fn list(
    State(feishu): State<Feishu>,
    params: Result<Query<Params>, QueryRejection>,
) -> Result<Response, Refusal> {
    let Query(params) = params.map_err(Refusal::bad_parameter)?;
    let mut size = params.page_size.unwrap_or(20);
    if params.container_id_type != "chat" || !(1..=50).contains(&size) {
        return Err(Refusal::bad_parameter("container_id_type must be chat, and page_size from 1 to 50"));
    }
    let skip = match params.page_token.as_deref() {
        None | Some("") => 0,
        Some(token) => offset(token).ok_or(Refusal::bad_parameter("invalid page_token"))?,
    };
    let mut tenant = feishu.lock();
    if !tenant.chats.has_bot(&params.container_id) {
        return Err(Refusal::new(230002, "the bot is not in the chat"));
    }
    let empty = tenant.faults.empty_history_pages > 0;
    if empty {
        tenant.faults.empty_history_pages -= 1;
        size = 0;
    }

    let seconds = i64::from(params.start_time.unwrap_or(0))..=i64::from(params.end_time.unwrap_or(u32::MAX));
    let in_chat = tenant.chats.messages.iter().filter(|message| message.chat == params.container_id);
    let mut found: Vec<_> = in_chat.filter(|message| seconds.contains(&(message.created_ms / 1000))).collect();
    found.sort_by_key(|message| message.created_ms);
    if params.sort_type == Some(Order::ByCreateTimeDesc) {
        found.reverse();
    }
    let items: Value = found.iter().skip(skip).take(size).map(|message| message.as_item()).collect();
    let next = skip.saturating_add(size);
    let has_more = empty || next < found.len();
    let token = if has_more { format!("{}/{next}", super::fresh_id("page+")) } else { String::new() };
    Ok(success(json!({ "has_more": has_more, "page_token": token, "items": items })))
}

/// Tokens hold `+` and `/`, as Feishu's do, so a client that does not encode them is found out.
fn offset(token: &str) -> Option<usize> {
    token.strip_prefix("page+")?.split_once('/')?.1.parse().ok()
}
