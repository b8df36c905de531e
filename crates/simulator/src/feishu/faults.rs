//! The switches that make Feishu misbehave. `docs/simulator.md` describes each.

use std::collections::VecDeque;

use axum::Json;
use axum::extract::State;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::Feishu;
use crate::http::{Failure, Input};

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Faults {
    pub silent: bool,
    pub discovery_code: Option<i64>,
    pub upgrade_status: Option<u16>,
    pub split: usize,
    pub duplicate: bool,
    pub ack_timeout_ms: u64,
    pub redeliver_ms: Vec<u64>,
    pub push_offline: bool,
    pub ping_interval: u32,
    pub reconnect_interval: u32,
    pub token_seconds: u32,
    pub send: VecDeque<Outcome>,
    pub refuse_open_id: bool,
    pub chat_rate_limit: bool,
    pub empty_history_pages: u32,
    pub now_ms: Option<i64>,
    // These three act once, and are false again by the time `set` answers.
    drop_connections: bool,
    invalidate_token: bool,
    forget_uuids: bool,
}

/// What becomes of one send.
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
#[serde(expecting = "a send outcome: ok, lose_answer, lose_request, hang, http_500, no_message_id, rate_limit_429, \
    rate_limit_400, quota, or a Feishu code as a number")]
pub enum Outcome {
    Ok,
    LoseAnswer,
    LoseRequest,
    Hang,
    #[serde(rename = "http_500")]
    Http500,
    NoMessageId,
    #[serde(rename = "rate_limit_429")]
    RateLimit429,
    #[serde(rename = "rate_limit_400")]
    RateLimit400,
    Quota,
    #[serde(untagged)]
    Code(i64),
}

impl Default for Faults {
    fn default() -> Self {
        Self {
            silent: false,
            discovery_code: None,
            upgrade_status: None,
            split: 1,
            duplicate: false,
            ack_timeout_ms: 3000,
            redeliver_ms: vec![15_000, 300_000, 3_600_000, 21_600_000],
            push_offline: false,
            ping_interval: 90,
            reconnect_interval: 90,
            token_seconds: 7200,
            send: VecDeque::new(),
            refuse_open_id: false,
            chat_rate_limit: false,
            empty_history_pages: 0,
            now_ms: None,
            drop_connections: false,
            invalidate_token: false,
            forget_uuids: false,
        }
    }
}

/// Changes the switches named, and answers with all of them.
pub async fn set(
    State(feishu): State<Feishu>,
    Input(changes): Input<Map<String, Value>>,
) -> Result<Json<Value>, Failure> {
    let mut tenant = feishu.lock();
    let mut merged = json!(tenant.faults);
    for (name, value) in changes {
        merged[name] = value;
    }
    let mut faults: Faults = serde_json::from_value(merged).map_err(Failure::bad_input)?;
    if std::mem::take(&mut faults.drop_connections) {
        tenant.sockets.open.clear();
    }
    if std::mem::take(&mut faults.invalidate_token) {
        tenant.tokens.clear();
    }
    if std::mem::take(&mut faults.forget_uuids) {
        tenant.outbound.uuids.clear();
    }
    tenant.faults = faults;
    Ok(Json(json!(tenant.faults)))
}
