//! The bot's folders and task lists. Lists come one item to a page, so that a client has to turn pages.

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use serde_json::{Value, json};

use super::device::{Fields, field};
use super::{Feishu, switches};
use crate::feishu::api::{Refusal, success};
use crate::feishu::{Tenant, fresh_id};
use crate::http::HangUp;

type Reply = Result<Response, Refusal>;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Folder,
    TaskList,
}

#[derive(Serialize)]
pub struct Place {
    kind: Kind,
    id: String,
    name: String,
    members: Vec<String>,
    made_ms: i64,
}

impl Kind {
    fn bad_parameter(self) -> Refusal {
        Refusal::new(if self == Kind::Folder { 1061002 } else { 1470400 }, "invalid parameter")
    }
}

impl Tenant {
    fn make_place(&mut self, kind: Kind, name: &Value, reply: impl Fn(&str) -> Value) -> Reply {
        let name = name.as_str().filter(|name| !name.is_empty()).ok_or(kind.bad_parameter())?.into();
        let place = Place { kind, id: fresh_id(""), name, members: Vec::new(), made_ms: self.now_ms() };
        let reply = success(reply(&place.id));
        self.account.places.push(place);
        Ok(if switches::spend(&mut self.account.switches.lose_creations) { HangUp.into_response() } else { reply })
    }

    /// The page's place, and the next page's token.
    fn page_of_places(&self, kind: Kind, query: &Fields) -> (Option<&Place>, Option<String>) {
        let listed_before = self.now_ms() - self.account.switches.listing_lag_ms;
        let start: usize = field(query, "page_token").parse().unwrap_or(0);
        let listed = self.account.places.iter().filter(|place| place.kind == kind && place.made_ms <= listed_before);
        let mut rest = listed.skip(start);
        (rest.next(), rest.next().map(|_| (start + 1).to_string()))
    }

    fn share_place(&mut self, kind: Kind, id: &str, member: Option<&str>) -> Reply {
        let place = self.account.places.iter_mut().find(|place| place.kind == kind && place.id == id);
        let (place, member) = place.zip(member).ok_or(kind.bad_parameter())?;
        place.members.retain(|known| known != member);
        place.members.push(member.into());
        Ok(success(json!({})))
    }
}

pub async fn list_files(State(feishu): State<Feishu>, Query(query): Query<Fields>) -> Reply {
    let tenant = feishu.lock();
    tenant.account.require("space:document:retrieve")?;
    let (place, next) = tenant.page_of_places(Kind::Folder, &query);
    let files = Vec::from_iter(place.map(|place| json!({ "token": place.id, "name": place.name, "type": "folder" })));
    Ok(success(json!({ "files": files, "has_more": next.is_some(), "next_page_token": next })))
}

pub async fn create_folder(State(feishu): State<Feishu>, Json(body): Json<Value>) -> Reply {
    let mut tenant = feishu.lock();
    tenant.account.require("space:folder:create")?;
    body["folder_token"].as_str().ok_or(Kind::Folder.bad_parameter())?;
    tenant.make_place(Kind::Folder, &body["name"], |id| json!({ "token": id }))
}

pub async fn share_folder(
    State(feishu): State<Feishu>,
    Path(token): Path<String>,
    Query(query): Query<Fields>,
    Json(body): Json<Value>,
) -> Reply {
    let mut tenant = feishu.lock();
    tenant.account.require("docs:permission.member:create")?;
    let perm = matches!(body["perm"].as_str(), Some("view" | "edit" | "full_access"));
    let well_formed = perm && field(&query, "type") == "folder" && body["member_type"] == "openid";
    tenant.share_place(Kind::Folder, &token, body["member_id"].as_str().filter(|_| well_formed))
}

pub async fn list_task_lists(State(feishu): State<Feishu>, Query(query): Query<Fields>) -> Reply {
    let tenant = feishu.lock();
    tenant.account.require("task:tasklist:write").or_else(|_| tenant.account.require("task:tasklist:read"))?;
    let (place, next) = tenant.page_of_places(Kind::TaskList, &query);
    let items = Vec::from_iter(place.map(|place| json!({ "guid": place.id, "name": place.name })));
    Ok(success(json!({ "items": items, "has_more": next.is_some(), "page_token": next })))
}

pub async fn create_task_list(State(feishu): State<Feishu>, Json(body): Json<Value>) -> Reply {
    let mut tenant = feishu.lock();
    tenant.account.require("task:tasklist:write")?;
    tenant.make_place(Kind::TaskList, &body["name"], |id| json!({ "tasklist": { "guid": id, "name": body["name"] } }))
}

pub async fn share_task_list(State(feishu): State<Feishu>, Path(guid): Path<String>, Json(body): Json<Value>) -> Reply {
    let mut tenant = feishu.lock();
    tenant.account.require("task:tasklist:write")?;
    let member = &body["members"][0];
    let well_formed = matches!(member["role"].as_str(), Some("editor" | "viewer"));
    tenant.share_place(Kind::TaskList, &guid, member["id"].as_str().filter(|_| well_formed))
}
