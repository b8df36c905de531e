//! Making the app from a scan. Every registration yields the simulator's one app.

use axum::Json;
use axum::body::Bytes;
use axum::extract::State;
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use flate2::read::GzDecoder;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Feishu;
use super::device::{OAuthError, field, fields};
use crate::feishu::{APP_ID, APP_SECRET};

#[derive(Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Addons {
    preset: Option<bool>,
    pub scopes: ByIdentity,
    pub events: Items<ByIdentity>,
    pub callbacks: Items<Vec<String>>,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct ByIdentity {
    pub tenant: Vec<String>,
    pub user: Vec<String>,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Items<T> {
    pub items: T,
}

impl Addons {
    /// A wrong shape drops them all.
    pub fn unpack(packed: &str) -> Option<Addons> {
        serde_json::from_reader(GzDecoder::new(&BASE64_URL_SAFE_NO_PAD.decode(packed).ok()?[..])).ok()
    }
}

pub async fn register(State(feishu): State<Feishu>, body: Bytes) -> Result<Json<Value>, OAuthError> {
    let (form, mut tenant) = (fields(&body), feishu.lock());
    match ["action", "archetype", "auth_method"].map(|name| field(&form, name)) {
        ["init", ..] => Ok(Json(json!({ "supported_auth_methods": ["client_secret"] }))),
        ["begin", "PersonalAgent", "client_secret"] => Ok(Json(tenant.begin_flow("register", ""))),
        ["poll", ..] => {
            let person = tenant.poll_flow(field(&form, "device_code"))?;
            let switches = &tenant.account.switches;
            if switches.lark_tenant {
                return Ok(Json(json!({ "user_info": { "tenant_brand": "lark" } })));
            }
            let person = (!switches.hide_scanner).then(|| json!({ "open_id": person }));
            Ok(Json(json!({ "client_id": APP_ID, "client_secret": APP_SECRET, "user_info": person })))
        }
        _ => Err(OAuthError("invalid_request", None)),
    }
}
