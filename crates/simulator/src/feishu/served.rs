//! Calls that the bot or a person can make. Each is declared once, and served twice: to the app, behind its tokens and
//! scopes, and under `/sim/feishu/as/{person}`, where a test acts as that person would in Feishu's own client.

use std::collections::HashMap;

use axum::body::Bytes;
use axum::extract::{Path, Query, State};
use axum::http::{HeaderMap, Method};
use axum::response::IntoResponse;
use axum::routing::{MethodFilter, on};
use axum::{Json, Router};
use serde_json::{Value, json};

use super::api::{Refusal, success};
use super::events::{self, Event};
use super::{BOT, Feishu, Tenant};
use crate::http::header;

/// The reply's `data`.
pub type Answer = Result<Value, Refusal>;
pub type Pairs = Vec<(String, String)>;
type Names = HashMap<String, String>;

/// The method and path, then ` U` if only a user's token will do; the scopes, of which one is needed; the handler.
pub type Route = (&'static str, &'static str, fn(&mut Tenant, &Asked) -> Answer);

pub struct Asked {
    /// An open id: the bot's, or a person's.
    pub who: String,
    /// None when a test stands for the person.
    pub token: Option<String>,
    pub query: Pairs,
    pub body: Value,
    path: Names,
}

/// The values that remember a write, by its key, each with its time.
pub type Keys = HashMap<String, (i64, Value)>;

impl Asked {
    pub fn part(&self, name: &str) -> &str {
        &self.path[name]
    }

    /// An empty value counts as none.
    pub fn param(&self, name: &str) -> Option<&str> {
        param(&self.query, name)
    }

    pub fn params(&self, name: &str) -> impl Iterator<Item = &str> {
        self.query.iter().filter(move |(key, _)| key == name).map(|(_, value)| &**value)
    }
}

pub fn param<'a>(query: &'a Pairs, name: &str) -> Option<&'a str> {
    query.iter().find(|(key, value)| key == name && !value.is_empty()).map(|(_, value)| &**value)
}

/// The items of what may be an array.
pub fn each(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

impl Tenant {
    /// The first answer under `key`, while that is younger than `life_ms`.
    pub(super) fn remembered(&self, key: Option<&String>, life_ms: i64) -> Option<Value> {
        let (at_ms, answer) = self.keys.get(key?)?;
        (self.now_ms() - at_ms < life_ms).then(|| answer.clone())
    }

    pub(super) fn remember(&mut self, key: Option<String>, answer: Value) -> Answer {
        let now = self.now_ms();
        self.keys.extend(key.map(|key| (key, (now, answer.clone()))));
        Ok(answer)
    }

    /// Feishu tells these people, bar the one who acted, of a change to a task or an event.
    pub(super) fn notify(&mut self, asked: &Asked, people: &[String], what: &str, id: &str, summary: &Value) {
        let told = people.iter().filter(|person| **person != asked.who && *person != BOT);
        let by_app = asked.token.is_some();
        let notice =
            |to| json!({ "to": to, "by": asked.who, "by_app": by_app, "what": what, "id": id, "summary": summary });
        self.notices.extend(told.map(notice));
    }

    /// Pushed once the call has been carried out.
    pub(super) fn announce(&mut self, event_type: &str, event: Value) {
        let event = Event::new(self, event_type, event, None);
        self.announced.push(event);
    }
}

pub fn by_app(routes: &[Route]) -> Router<Feishu> {
    routes.iter().fold(Router::new(), |router, &(call, scopes, handle)| {
        let (method, path, user_only) = parts(call);
        let serve = move |State(feishu): State<Feishu>,
                          Path(path): Path<Names>,
                          Query(query): Query<Pairs>,
                          headers: HeaderMap,
                          body: Bytes| async move {
            let who = feishu.lock().admit(&headers, scopes, user_only)?;
            let asked = Asked { who, token: header(&headers, "authorization"), query, body: parse(&body)?, path };
            if asked.param("user_id_type").is_some_and(|kind| kind != "open_id") {
                return Err(Refusal::new(99992402, "the simulator knows people by open_id only"));
            }
            let push = feishu.lock().faults.echo_changes;
            carry_out(&feishu, &asked, handle, push).map(|(data, _)| success(data))
        };
        router.route(&format!("/open-apis{path}"), on(method, serve))
    })
}

pub fn by_people(routes: &[Route]) -> Router<Feishu> {
    routes.iter().fold(Router::new(), |router, &(call, _, handle)| {
        let (method, path, _) = parts(call);
        let serve = move |State(feishu): State<Feishu>,
                          Path(path): Path<Names>,
                          Query(query): Query<Pairs>,
                          body: Bytes| async move {
            let asked = Asked { who: path["person"].clone(), token: None, query, body: parse(&body)?, path };
            let (data, pushed) = carry_out(&feishu, &asked, handle, asked.param("push") != Some("false"))?;
            Ok::<_, Refusal>(Json(json!({ "data": data, "pushed": pushed })).into_response())
        };
        router.route(&format!("/sim/feishu/as/{{person}}{path}"), on(method, serve))
    })
}

/// The answer, and the ids of the events that went to a connection.
fn carry_out(
    feishu: &Feishu,
    asked: &Asked,
    handle: fn(&mut Tenant, &Asked) -> Answer,
    push: bool,
) -> Result<(Value, Vec<String>), Refusal> {
    let mut tenant = feishu.lock();
    let answer = handle(&mut tenant, asked);
    let mut announced = std::mem::take(&mut tenant.announced);
    announced.retain(|_| push);
    let heard = !tenant.sockets.open.is_empty() && !tenant.faults.silent;
    drop(tenant);
    let pushed = announced.iter().filter(|_| heard).map(|event| event.subject.clone()).collect();
    announced.into_iter().for_each(|event| events::raise(feishu, event));
    Ok((answer?, pushed))
}

fn parts(call: &'static str) -> (MethodFilter, &'static str, bool) {
    let words: Vec<_> = call.split(' ').collect();
    let method = words[0].parse::<Method>().ok().and_then(|method| method.try_into().ok());
    (method.expect("a route starts with its method"), words[1], words.get(2) == Some(&"U"))
}

fn parse(body: &[u8]) -> Answer {
    let body = if body.is_empty() { b"{}" } else { body };
    serde_json::from_slice(body).map_err(|error| Refusal::new(9499, format!("invalid JSON: {error}")))
}
