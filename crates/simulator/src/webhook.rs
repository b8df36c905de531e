//! A webhook receiver that notes what arrived, and when.

use std::collections::VecDeque;
use std::time::Duration;

use axum::body::Bytes;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::http::{Input, Shared, Status, header};

#[derive(Default)]
struct Receiver {
    arrivals: Vec<Arrival>,
    statuses: VecDeque<Status>,
    delay: Duration,
}

#[derive(Serialize)]
struct Arrival {
    idempotency_key: Option<String>,
    body: Value,
    at_us: u128,
    status: u16,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Faults {
    statuses: Option<VecDeque<Status>>,
    delay_ms: Option<u64>,
}

pub fn routes() -> Router {
    Router::new()
        .route("/webhook", post(receive))
        .route("/sim/webhook", get(arrivals))
        .route("/sim/webhook/faults", post(set_faults))
        .with_state(Shared::new(Receiver::default()))
}

async fn receive(State(receiver): State<Shared<Receiver>>, headers: HeaderMap, body: Bytes) -> StatusCode {
    let at_us = crate::since_epoch().as_micros();
    let body = serde_json::from_slice(&body).unwrap_or_else(|_| String::from_utf8_lossy(&body).into());
    let idempotency_key = header(&headers, "idempotency-key");
    let (status, delay) = {
        let mut receiver = receiver.lock();
        let status = receiver.statuses.pop_front().map_or(StatusCode::OK, |status| status.0);
        receiver.arrivals.push(Arrival { idempotency_key, body, at_us, status: status.as_u16() });
        (status, receiver.delay)
    };
    // Even a sleep of zero waits for the timer's next millisecond.
    if !delay.is_zero() {
        tokio::time::sleep(delay).await;
    }
    status
}

async fn arrivals(State(receiver): State<Shared<Receiver>>) -> Response {
    Json(&receiver.lock().arrivals).into_response()
}

async fn set_faults(State(receiver): State<Shared<Receiver>>, Input(faults): Input<Faults>) -> Json<Value> {
    let mut receiver = receiver.lock();
    if let Some(statuses) = faults.statuses {
        receiver.statuses = statuses;
    }
    receiver.delay = faults.delay_ms.map_or(receiver.delay, Duration::from_millis);
    Json(json!({}))
}
