//! The switches that make Feishu misbehave. `docs/simulator.md` describes each.

use std::collections::{BTreeMap, VecDeque};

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
    pub uuid_scope: UuidScope,
    pub most_tables: usize,
    pub live_post_text: bool,
    pub refuse_threads: bool,
    pub quota_spent: bool,
    /// The code that refuses each call with this in its path.
    pub refuse: BTreeMap<String, i64>,
    pub download: Download,
    pub empty_history_pages: u32,
    pub now_ms: Option<i64>,
    // These three act once, and are false again by the time `set` answers.
    drop_connections: bool,
    invalidate_token: bool,
    forget_uuids: bool,
}

/// Among which sends a uuid makes one message.
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum UuidScope {
    App,
    Chat,
    /// Sending and replying each keep their own.
    Call,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Download {
    Whole,
    /// Without a length.
    Chunked,
    /// The connection closes half way.
    Cut,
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
            uuid_scope: UuidScope::App,
            most_tables: 4,
            live_post_text: false,
            refuse_threads: false,
            quota_spent: false,
            refuse: BTreeMap::new(),
            download: Download::Whole,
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
