//! Device flows, and the person who opens their links.

use std::collections::{BTreeMap, HashMap};

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::registration::Addons;
use super::{Feishu, switches};
use crate::feishu::{OWNER, Tenant, fresh_id};
use crate::http::{Failure, Input};

const LIFE_SECONDS: i64 = 600;

/// By device code.
pub type Flows = BTreeMap<String, Flow>;
pub type Fields = HashMap<String, String>;

#[derive(Default, Serialize)]
pub struct Flow {
    pub scope: String,
    expires_ms: i64,
    polls: u32,
    approver: Option<String>,
    denied: bool,
    collected: bool,
}

/// An OAuth error, with Feishu's code if it has one.
pub struct OAuthError(pub &'static str, pub Option<i64>);

impl IntoResponse for OAuthError {
    fn into_response(self) -> Response {
        let status = match self.1 {
            Some(20050) => StatusCode::INTERNAL_SERVER_ERROR,
            Some(20072) => StatusCode::SERVICE_UNAVAILABLE,
            _ => StatusCode::BAD_REQUEST,
        };
        (status, Json(json!({ "error": self.0, "error_description": "simulated", "code": self.1 }))).into_response()
    }
}

/// A form or JSON.
pub fn fields(body: &[u8]) -> Fields {
    serde_json::from_slice(body).or_else(|_| serde_urlencoded::from_bytes(body)).unwrap_or_default()
}

pub fn field<'a>(fields: &'a Fields, name: &str) -> &'a str {
    fields.get(name).map_or("", String::as_str)
}

/// The one follows from the other, so that a second simulator can stand for Lark's side of the same flow.
fn device_code(user_code: &str) -> String {
    format!("device-code-{user_code}")
}

impl Tenant {
    pub(super) fn begin_flow(&mut self, page: &str, scope: &str) -> Value {
        let user_code = fresh_id("")[..8].to_owned();
        let flow = Flow { scope: scope.into(), expires_ms: self.now_ms() + LIFE_SECONDS * 1000, ..Flow::default() };
        self.account.flows.insert(device_code(&user_code), flow);
        let page = format!("http://{}/page/{page}", self.host);
        json!({
            "device_code": device_code(&user_code), "user_code": user_code, "expires_in": LIFE_SECONDS, "interval": 1,
            "verification_uri": page, "verification_uri_complete": format!("{page}?user_code={user_code}"),
        })
    }

    /// Gives who approved, once.
    pub(super) fn poll_flow(&mut self, device_code: &str) -> Result<String, OAuthError> {
        let now = self.now_ms();
        let flow = self.account.flows.get_mut(device_code).filter(|flow| !flow.collected);
        let flow = flow.ok_or(OAuthError("invalid_grant", None))?;
        flow.polls += 1;
        let error = match &flow.approver {
            _ if now > flow.expires_ms => "expired_token",
            _ if switches::spend(&mut self.account.switches.slow_downs) => "slow_down",
            _ if flow.denied => "access_denied",
            None => "authorization_pending",
            Some(approver) => {
                flow.collected = true;
                return Ok(approver.clone());
            }
        };
        Err(OAuthError(error, None))
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Opened {
    link: String,
    user: Option<String>,
    #[serde(default)]
    deny: bool,
}

/// A person opens a link, and approves or denies.
pub async fn open(State(feishu): State<Feishu>, Input(opened): Input<Opened>) -> Result<Json<Value>, Failure> {
    let (page, query) = opened.link.split_once('?').unwrap_or_default();
    let query = fields(query.as_bytes());
    let user_code = query.get("user_code").ok_or(Failure::bad_input("the link has no user_code"))?;
    let mut tenant = feishu.lock();
    let expires_ms = tenant.now_ms() + LIFE_SECONDS * 1000;
    let account = &mut tenant.account;
    let flow = account.flows.entry(device_code(user_code)).or_insert(Flow { expires_ms, ..Flow::default() });
    (flow.approver, flow.denied) = (Some(opened.user.unwrap_or(OWNER.into())), opened.deny);
    if page.ends_with("/register") && !opened.deny {
        let addons = Addons::unpack(field(&query, "addons")).filter(|_| !account.switches.drop_addons);
        account.addons = Some(addons.unwrap_or_default());
    }
    Ok(Json(json!({})))
}
