//! What can become of a call, and the rules that bring it upon any route.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use regex_lite::Regex;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Feishu;
use super::api::{Refusal, success};
use super::faults::Outcome;
use crate::http::{Failure, HangUp, Input, Status};

#[derive(Default)]
pub struct Mishaps(Vec<(Regex, Rule)>);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    method: Option<String>,
    /// A regular expression, sought in the path.
    path: String,
    outcome: Outcome,
    /// In place of the outcome's usual one.
    status: Option<Status>,
    /// So many calls pass first.
    #[serde(default)]
    skip: u32,
    times: Option<u32>,
}

impl Mishaps {
    /// Spends a use of the first rule that has one for this call.
    pub fn befalling(&mut self, method: &str, path: &str) -> Option<(Outcome, Option<Status>)> {
        let (_, rule) = self.0.iter_mut().find(|(pattern, rule)| {
            rule.times != Some(0) && rule.method.as_ref().is_none_or(|only| only == method) && pattern.is_match(path)
        })?;
        if rule.skip > 0 {
            rule.skip -= 1;
            return None;
        }
        rule.times = rule.times.map(|times| times - 1);
        Some((rule.outcome, rule.status))
    }
}

impl Outcome {
    /// `act` carries the call out. It is awaited only if the outcome lets the call through.
    pub async fn befall(self, act: impl Future<Output = Response>) -> Response {
        let broken = || (StatusCode::INTERNAL_SERVER_ERROR, "Internal Server Error").into_response();
        let rate_limit = |status| {
            let headers = [("x-ogw-ratelimit-limit", "50"), ("x-ogw-ratelimit-reset", "2")];
            (headers, Refusal::new(99991400, "request trigger frequency limit").status(status)).into_response()
        };
        let in_place_of_answer = match self {
            Outcome::Ok => return act.await,
            Outcome::LoseAnswer => HangUp.into_response(),
            Outcome::ActThen500 => broken(),
            Outcome::Code(230049) => Refusal::new(230049, "the message is being sent").into_response(),
            Outcome::LoseRequest => return HangUp.into_response(),
            Outcome::Hang => return std::future::pending().await,
            Outcome::Http500 => return broken(),
            Outcome::NoMessageId => return success(json!({})),
            Outcome::RateLimit429 | Outcome::Code(99991400) => return rate_limit(StatusCode::TOO_MANY_REQUESTS),
            Outcome::RateLimit400 => return rate_limit(StatusCode::BAD_REQUEST),
            Outcome::Quota | Outcome::Code(99991403) => return Refusal::quota().into_response(),
            Outcome::Code(code) => return Refusal::new(code, "refused by a fault switch").into_response(),
        };
        // A refusal gets through, so that a malformed call does not pass for a lost one.
        let answer = act.await;
        if answer.status().is_success() { in_place_of_answer } else { answer }
    }
}

pub async fn add(State(feishu): State<Feishu>, Input(rule): Input<Rule>) -> Result<Json<Value>, Failure> {
    let pattern = Regex::new(&rule.path).map_err(Failure::bad_input)?;
    feishu.lock().mishaps.0.push((pattern, rule));
    Ok(Json(json!({})))
}

pub async fn clear(State(feishu): State<Feishu>) -> Json<Value> {
    feishu.lock().mishaps.0.clear();
    Json(json!({}))
}
