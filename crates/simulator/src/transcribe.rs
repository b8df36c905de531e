//! An OpenAI-compatible transcription endpoint that answers as it is told.

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::routing::post;
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::http::{Form, Input, Shared, Status, header};

/// OpenAI goes by the end of the file's name.
const FORMATS: [&str; 10] = [".flac", ".m4a", ".mp3", ".mp4", ".mpeg", ".mpga", ".oga", ".ogg", ".wav", ".webm"];

#[derive(Default)]
struct Transcriber {
    answer: Answer,
    requests: Vec<Value>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Answer {
    text: String,
    status: Option<Status>,
}

pub fn routes() -> Router {
    Router::new()
        .route("/transcribe/audio/transcriptions", post(transcribe))
        .route("/sim/transcribe", post(set_answer).get(requests))
        .with_state(Shared::new(Transcriber::default()))
}

async fn transcribe(
    State(transcriber): State<Shared<Transcriber>>,
    headers: HeaderMap,
    form: Form,
) -> (StatusCode, Json<Value>) {
    let failure = |status, message: &str| (status, Json(json!({ "error": { "message": message } })));
    let (Some(model), Some((Some(name), audio))) = (form.text("model"), form.0.get("file")) else {
        return failure(StatusCode::BAD_REQUEST, "a model and a named file are required");
    };
    let authorization = header(&headers, "authorization");
    let mut transcriber = transcriber.lock();
    let request = json!({ "model": model, "name": name, "bytes": audio.len(), "authorization": authorization });
    transcriber.requests.push(request);
    match transcriber.answer.status {
        // Some services repeat a key that they refuse.
        Some(Status(status)) if !status.is_success() => {
            failure(status, &format!("refused by a fault switch {}", authorization.unwrap_or_default()))
        }
        _ if !FORMATS.iter().any(|end| name.ends_with(end)) => failure(StatusCode::BAD_REQUEST, "invalid file format"),
        _ => (StatusCode::OK, Json(json!({ "text": transcriber.answer.text }))),
    }
}

async fn set_answer(State(transcriber): State<Shared<Transcriber>>, Input(answer): Input<Answer>) -> Json<Value> {
    transcriber.lock().answer = answer;
    Json(json!({}))
}

async fn requests(State(transcriber): State<Shared<Transcriber>>) -> Json<Value> {
    Json(json!(transcriber.lock().requests))
}
