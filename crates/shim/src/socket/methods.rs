//! What a client may ask of the server.

use std::sync::Arc;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Peer;
use crate::VERSION;
use crate::engine::{Shim, export};
use crate::imports::agents::Dsh;
use crate::imports::projects;
use crate::wit::api::{Caller, Failure, TurnEnd};

#[derive(Deserialize)]
#[serde(tag = "method", content = "params", rename_all = "snake_case")]
enum Method {
    Call { tool: String, arguments: String, caller: Caller },
    Say { line: String },
    Review { session: String, reply: String, call_ids: Vec<String>, again: bool },
    Attach { version: String, live: Vec<String> },
    TurnContext { session: String },
    TurnEnded(TurnEnd),
    Stats {},
    Clock { to: Timestamp, jump: Option<bool> },
}

pub async fn dispatch(shim: &Arc<Shim>, peer: &Arc<Peer>, method: &str, params: Value) -> Result<Value, Failure> {
    let params = if params.is_null() { json!({}) } else { params };
    if method.starts_with("project_") {
        return projects::dispatch(shim, method, params).await;
    }
    let method = serde_json::from_value(json!({ "method": method, "params": params }))
        .map_err(|error| Failure::Refused(format!("bad request for pa24 {VERSION}: {error}")))?;
    Ok(match method {
        Method::Call { tool, arguments, caller } => json!(export!(shim.call_call(&tool, &arguments, &caller)).await?),
        Method::Say { line } => json!(export!(shim.call_say(&line)).await?),
        Method::Review { session, reply, call_ids, again } => {
            json!(export!(shim.call_review(&session, &reply, &call_ids, again)).await?)
        }
        Method::Attach { version, .. } if version != VERSION => {
            return Err(Failure::Refused(format!(
                "the plugin is version {version} but the running pa24 is {VERSION}; restart `pa24 serve` from the \
                 plugin's package"
            )));
        }
        Method::Attach { live, .. } => json!(Dsh::attach(shim, peer, &live).await?),
        Method::TurnContext { session } => json!(export!(shim.call_turn_context(&session)).await?),
        Method::TurnEnded(end) => json!(export!(shim.call_turn_ended(&end)).await?),
        Method::Stats {} => json!({ "pid": std::process::id(), "queries": shim.database.queries() }),
        Method::Clock { to, jump } => {
            let moved = shim.timer.advance(to.as_millisecond(), jump == Some(true)).await;
            json!(moved.map_err(|cause| Failure::Refused(cause.into()))?)
        }
    })
}
