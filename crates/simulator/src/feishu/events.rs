//! Pushing events, taking their acks, and pushing again.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use serde::Serialize;
use serde_json::{Value, json};
use tokio::sync::oneshot;
use tokio::time::{sleep, timeout};

use super::frame::{DATA, Frame};
use super::{APP_ID, Feishu, TENANT, Tenant, fresh_id};

pub const CARD_CALLBACK: &str = "card.action.trigger";

#[derive(Default)]
pub struct Pushes {
    pub acks: Vec<Ack>,
    /// By the `message_id` header, which names the push.
    unacked: HashMap<String, Unacked>,
    /// Raised with nobody connected, under `push_offline`.
    backlog: Vec<Event>,
}

#[derive(Serialize)]
pub struct Ack {
    message_id: String,
    code: Value,
    /// From the moment the push was queued for its connection until its ack was read.
    ms: f64,
}

struct Unacked {
    subject: String,
    pushed: Instant,
    answer: oneshot::Sender<Value>,
}

pub struct Event {
    /// What the list of acks calls it: the chat message it is about, or else its event id.
    pub subject: String,
    payload: Vec<u8>,
}

impl Event {
    pub fn new(tenant: &Tenant, event_type: &str, event: Value, message_id: Option<&str>) -> Self {
        let id = fresh_id("");
        let created = tenant.now_ms() * if event_type == CARD_CALLBACK { 1000 } else { 1 };
        let header = json!({
            "event_id": id, "event_type": event_type, "create_time": created.to_string(),
            "app_id": APP_ID, "tenant_key": TENANT, "token": "",
        });
        let payload = json!({ "schema": "2.0", "header": header, "event": event }).to_string().into_bytes();
        Self { subject: message_id.map_or(id, str::to_owned), payload }
    }
}

impl Pushes {
    pub fn acknowledge(&mut self, frame: &Frame) {
        let Some(push) = frame.header("message_id").and_then(|id| self.unacked.remove(id)) else { return };
        let answer: Value = serde_json::from_slice(frame.payload()).unwrap_or_default();
        let ms = push.pushed.elapsed().as_micros() as f64 / 1000.0;
        self.acks.push(Ack { message_id: push.subject, code: answer["code"].clone(), ms });
        // Nobody waits for an ack that is late.
        let _ = push.answer.send(answer);
    }
}

impl Tenant {
    /// Pushes once, at once, to a connection taken at random. None if there is none; otherwise the ack's payload
    /// is to be awaited, and is none if it is late.
    pub fn push(&mut self, event: &Event) -> Option<impl Future<Output = Option<Value>> + use<>> {
        let connection = fastrand::choice(&self.sockets.open)?;
        let id = fresh_id("push-");
        let parts: Vec<_> = event.payload.chunks(event.payload.len().div_ceil(self.faults.split.max(1))).collect();
        let sum = parts.len().to_string();
        // Last part first: a client may not count on their order.
        for (seq, part) in parts.iter().enumerate().rev() {
            let seq = seq.to_string();
            let headers = [("type", "event"), ("message_id", &id), ("trace_id", &id), ("sum", &sum), ("seq", &seq)];
            // A connection that has just closed loses the push, as a real one would.
            let _ = connection.send(Frame::new(DATA, &headers, part));
        }
        let (answer, ack) = oneshot::channel();
        self.pushes.unacked.insert(id, Unacked { subject: event.subject.clone(), pushed: Instant::now(), answer });
        let ack = timeout(Duration::from_millis(self.faults.ack_timeout_ms), ack);
        Some(async { ack.await.ok()?.ok() })
    }
}

/// Pushes now, and again after each redelivery delay until an ack with code 200 comes in time.
pub fn raise(feishu: &Feishu, event: Event) {
    let mut tenant = feishu.lock();
    let Some(first) = tenant.push(&event) else {
        if tenant.faults.push_offline {
            tenant.pushes.backlog.push(event);
        }
        return;
    };
    if tenant.faults.duplicate {
        tenant.push(&event);
    }
    let delays = tenant.faults.redeliver_ms.clone();
    let feishu = feishu.clone();
    tokio::spawn(async move {
        let mut attempt = Some(first);
        for delay in delays {
            if let Some(ack) = attempt
                && ack.await.is_some_and(|answer| answer["code"] == 200)
            {
                return;
            }
            sleep(Duration::from_millis(delay)).await;
            attempt = feishu.lock().push(&event);
        }
    });
}

pub fn push_backlog(feishu: &Feishu) {
    let backlog = std::mem::take(&mut feishu.lock().pushes.backlog);
    for event in backlog {
        raise(feishu, event);
    }
}
