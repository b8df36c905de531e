//! The bot's folders and task lists. Lists come one item to a page, so that a client has to turn pages.

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use serde_json::{Value, json};

use super::device::{Fields, field};
use super::{Account, Feishu, switches};
use crate::feishu::api::{Refusal, success};
use crate::feishu::{BOT, BOT_NAME, OWNER, Tenant, fresh_id};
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
    /// The folder that holds a folder. Empty at the root.
    parent: String,
}

impl Place {
    fn new(kind: Kind, name: &str, made_ms: i64) -> Self {
        Self { kind, id: fresh_id(""), name: name.into(), members: Vec::new(), made_ms, parent: String::new() }
    }
}

impl Account {
    /// None if there is no such folder.
    pub fn folder_admits(&self, token: &str, who: &str) -> Option<bool> {
        self.admits(Kind::Folder, token, who)
    }

    /// None if there is no such list.
    pub fn task_list_admits(&self, guid: &str, who: &str) -> Option<bool> {
        self.admits(Kind::TaskList, guid, who)
    }

    fn admits(&self, kind: Kind, id: &str, who: &str) -> Option<bool> {
        let place = self.places.iter().find(|place| place.kind == kind && place.id == id)?;
        let inherited = self.admits(kind, &place.parent, who) == Some(true);
        Some(who == BOT || inherited || place.members.iter().any(|member| member == who))
    }
}

impl Kind {
    fn bad_parameter(self) -> Refusal {
        Refusal::new(if self == Kind::Folder { 1061002 } else { 1470400 }, "invalid parameter")
    }
}

impl Tenant {
    fn make_place(&mut self, kind: Kind, parent: &str, name: &Value, reply: impl Fn(&str) -> Value) -> Reply {
        let name = name.as_str().filter(|name| !name.is_empty()).ok_or(kind.bad_parameter())?;
        let place = Place { parent: parent.into(), ..Place::new(kind, name, self.now_ms()) };
        let reply = success(reply(&place.id));
        self.account.places.push(place);
        Ok(if switches::spend(&mut self.account.switches.lose_creations) { HangUp.into_response() } else { reply })
    }

    /// What was made after this is in no listing yet.
    pub(in crate::feishu) fn listed_before(&self) -> i64 {
        self.now_ms() - self.account.switches.listing_lag_ms
    }

    /// As entries of a listing, each with its place in it. The root is the bot's.
    pub(in crate::feishu) fn folders_in(&self, parent: &str, who: &str) -> Vec<(usize, Value)> {
        let here = |place: &&Place| place.parent == parent && (who == BOT || !parent.is_empty());
        let entry = |place: &Place| json!({ "token": place.id, "name": place.name, "type": "folder" });
        self.listed_places(Kind::Folder).filter(here).map(entry).enumerate().collect()
    }

    pub(in crate::feishu) fn share_folder(&mut self, token: &str, member: &str) -> Result<(), Refusal> {
        self.share_place(Kind::Folder, token, Some(member)).map(drop)
    }

    fn listed_places(&self, kind: Kind) -> impl Iterator<Item = &Place> {
        self.account.places.iter().filter(move |place| place.kind == kind && place.made_ms <= self.listed_before())
    }

    /// The page's place, and the next page's token.
    fn page_of_places(&self, kind: Kind, query: &Fields) -> (Option<&Place>, Option<String>) {
        let start: usize = field(query, "page_token").parse().unwrap_or(0);
        let mut rest = self.listed_places(kind).skip(start);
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

/// A folder and a task list that the owner shares, without the calls that make them.
pub async fn hand_out(State(feishu): State<Feishu>) -> Json<Value> {
    let mut tenant = feishu.lock();
    let [folder, list] = [Kind::Folder, Kind::TaskList].map(|kind| {
        let place = Place { members: vec![OWNER.into()], ..Place::new(kind, BOT_NAME, tenant.now_ms()) };
        let id = place.id.clone();
        tenant.account.places.push(place);
        id
    });
    Json(json!({ "folder_token": folder, "tasklist_guid": list }))
}

pub async fn create_folder(State(feishu): State<Feishu>, Json(body): Json<Value>) -> Reply {
    let mut tenant = feishu.lock();
    tenant.account.require("space:folder:create")?;
    let parent = body["folder_token"].as_str().ok_or(Kind::Folder.bad_parameter())?;
    tenant.make_place(Kind::Folder, parent, &body["name"], |id| json!({ "token": id }))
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
    tenant.make_place(
        Kind::TaskList,
        "",
        &body["name"],
        |id| json!({ "tasklist": { "guid": id, "name": body["name"] } }),
    )
}

pub async fn share_task_list(State(feishu): State<Feishu>, Path(guid): Path<String>, Json(body): Json<Value>) -> Reply {
    let mut tenant = feishu.lock();
    tenant.account.require("task:tasklist:write")?;
    let member = &body["members"][0];
    let well_formed = matches!(member["role"].as_str(), Some("editor" | "viewer"));
    tenant.share_place(Kind::TaskList, &guid, member["id"].as_str().filter(|_| well_formed))
}
