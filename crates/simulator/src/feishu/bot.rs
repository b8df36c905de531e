//! What the app can ask about itself.

use axum::Json;
use axum::extract::State;
use axum::response::Response;
use serde_json::{Value, json};

use super::api::success;
use super::{BOT, BOT_NAME, Feishu};

/// An old call, whose result is not under `data`.
pub async fn info() -> Json<Value> {
    Json(json!({ "code": 0, "msg": "ok", "bot": { "activate_status": 2, "app_name": BOT_NAME, "open_id": BOT } }))
}

pub async fn connections(State(feishu): State<Feishu>) -> Response {
    success(json!({ "online_instance_cnt": feishu.lock().sockets.open.len() }))
}
