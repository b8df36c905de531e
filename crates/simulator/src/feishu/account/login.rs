//! Users' logins: consent, refreshing, and who a token stands for.

use std::collections::BTreeSet;
use std::time::Duration;

use axum::Json;
use axum::body::Bytes;
use axum::extract::State;
use axum::http::HeaderMap;
use axum::response::Response;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Feishu;
use super::device::{OAuthError, field, fields};
use crate::feishu::api::{Refusal, success};
use crate::feishu::{APP_ID, APP_SECRET, OWNER, Tenant, fresh_id};
use crate::http::{Input, header};

const ACCESS_SECONDS: i64 = 7200;
const OFFLINE: &str = "offline_access";

#[derive(Default)]
pub struct Logins {
    pub issued: Vec<Login>,
}

#[derive(Serialize)]
pub struct Login {
    user: String,
    scope: String,
    access_token: String,
    refresh_token: Option<String>,
    issued_ms: i64,
    refreshed: bool,
}

impl Logins {
    pub fn consented(&self, token: &str, scope: &str) -> bool {
        self.issued.iter().any(|login| login.access_token == token && login.scope.split(' ').any(|name| name == scope))
    }

    pub fn user_of(&self, token: &str, now_ms: i64) -> Option<String> {
        let login = self.issued.iter().find(|login| login.access_token == token)?;
        (now_ms < login.issued_ms + ACCESS_SECONDS * 1000).then(|| login.user.clone())
    }
}

impl Tenant {
    fn issue_login(&mut self, user: String, scope: String) -> Json<Value> {
        let (access_token, issued_ms) = (fresh_id("u-"), self.now_ms());
        let refresh_token = scope.split(' ').any(|name| name == OFFLINE).then(|| fresh_id("ur-"));
        let reply = json!({
            "code": 0, "token_type": "Bearer", "scope": scope, "access_token": access_token, "expires_in": ACCESS_SECONDS,
            "refresh_token": refresh_token, "refresh_token_expires_in": self.account.switches.refresh_seconds(),
        });
        self.account.logins.issued.push(Login {
            user,
            scope,
            access_token,
            refresh_token,
            issued_ms,
            refreshed: false,
        });
        Json(reply)
    }

    fn refresh_login(&mut self, token: &str) -> Result<Json<Value>, OAuthError> {
        let (now, refusal) = (self.now_ms(), |code| OAuthError("invalid_grant", Some(code)));
        self.account.switches.refresh.pop_front().map_or(Ok(()), |code| Err(refusal(code)))?;
        let mut logins = self.account.logins.issued.iter_mut();
        let login = logins.find(|login| login.refresh_token.as_deref() == Some(token)).ok_or(refusal(20026))?;
        if now >= login.issued_ms + self.account.switches.refresh_seconds() * 1000 {
            return Err(refusal(20037));
        }
        if std::mem::replace(&mut login.refreshed, true) {
            return Err(refusal(20073));
        }
        let (user, scope) = (login.user.clone(), login.scope.clone());
        Ok(self.issue_login(user, scope))
    }
}

pub async fn authorize(
    State(feishu): State<Feishu>,
    headers: HeaderMap,
    body: Bytes,
) -> Result<Json<Value>, OAuthError> {
    let (form, mut tenant) = (fields(&body), feishu.lock());
    let basic = format!("Basic {}", BASE64_STANDARD.encode(format!("{APP_ID}:{APP_SECRET}")));
    if header(&headers, "authorization") != Some(basic) || field(&form, "client_id") != APP_ID {
        return Err(OAuthError("invalid_client", None));
    }
    if !field(&form, "scope").split(' ').all(|scope| scope == OFFLINE || tenant.account.has("user", scope)) {
        return Err(OAuthError("invalid_scope", None));
    }
    Ok(Json(tenant.begin_flow("consent", field(&form, "scope"))))
}

/// A delayed answer has had its effect already.
pub async fn grant(State(feishu): State<Feishu>, body: Bytes) -> Result<Json<Value>, OAuthError> {
    let answer = decide_grant(&feishu, &body);
    let delay = Duration::from_millis(feishu.lock().account.switches.token_delay_ms);
    tokio::time::sleep(delay).await;
    answer
}

fn decide_grant(feishu: &Feishu, body: &[u8]) -> Result<Json<Value>, OAuthError> {
    let (form, mut tenant) = (fields(body), feishu.lock());
    if (field(&form, "client_id"), field(&form, "client_secret")) != (APP_ID, APP_SECRET) {
        return Err(OAuthError("invalid_client", Some(20002)));
    }
    match field(&form, "grant_type") {
        "refresh_token" => tenant.refresh_login(field(&form, "refresh_token")),
        "urn:ietf:params:oauth:grant-type:device_code" => {
            let code = field(&form, "device_code");
            let (user, scope) = (tenant.poll_flow(code)?, tenant.account.flows[code].scope.clone());
            Ok(tenant.issue_login(user, scope))
        }
        _ => Err(OAuthError("unsupported_grant_type", Some(20036))),
    }
}

pub async fn user_info(State(feishu): State<Feishu>, headers: HeaderMap) -> Result<Response, Refusal> {
    let (given, tenant) = (header(&headers, "authorization").unwrap_or_default(), feishu.lock());
    let user = tenant.account.user_of(given.trim_start_matches("Bearer "), tenant.now_ms());
    Ok(success(json!({ "open_id": user.ok_or(Refusal::new(99991668, "invalid access token"))? })))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Wanted {
    user: Option<String>,
}

/// A login without the flow, with every scope that the app has for users.
pub async fn hand_out(State(feishu): State<Feishu>, Input(wanted): Input<Wanted>) -> Json<Value> {
    let mut tenant = feishu.lock();
    let scopes = BTreeSet::from_iter(tenant.account.scopes("user").into_iter().chain([OFFLINE]));
    let scope = Vec::from_iter(scopes).join(" ");
    tenant.issue_login(wanted.user.unwrap_or(OWNER.into()), scope)
}
