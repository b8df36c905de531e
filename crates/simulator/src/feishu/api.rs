//! What all Open Platform calls share: the reply envelope and the call log.

use axum::Json;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use serde_json::{Value, json};

use super::Feishu;
use crate::http::HangUp;

#[derive(Serialize)]
pub struct Call {
    method: String,
    path: String,
    /// 0 until there is an answer, and for good if there is none.
    status: u16,
}

pub async fn record(State(feishu): State<Feishu>, request: Request, next: Next) -> Response {
    let call = Call { method: request.method().to_string(), path: request.uri().path().to_owned(), status: 0 };
    let index = {
        let calls = &mut feishu.lock().calls;
        calls.push(call);
        calls.len() - 1
    };
    let response = next.run(request).await;
    if response.extensions().get::<HangUp>().is_none() {
        feishu.lock().calls[index].status = response.status().as_u16();
    }
    response
}

pub fn success(data: Value) -> Response {
    Json(json!({ "code": 0, "msg": "success", "data": data })).into_response()
}

pub struct Refusal {
    status: StatusCode,
    code: i64,
    msg: String,
}

impl Refusal {
    /// With HTTP 400, as most refusals are.
    pub fn new(code: i64, msg: impl ToString) -> Self {
        Self { status: StatusCode::BAD_REQUEST, code, msg: msg.to_string() }
    }

    pub fn bad_parameter(msg: impl ToString) -> Self {
        Self::new(230001, msg)
    }

    pub fn status(self, status: StatusCode) -> Self {
        Self { status, ..self }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.status, Json(json!({ "code": self.code, "msg": self.msg }))).into_response()
    }
}
