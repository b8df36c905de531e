//! Reading documents and wiki pages, as the bot or as a person.

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::Response;
use serde::Deserialize;
use serde_json::{Value, json};

use super::api::{Refusal, success};
use super::{Feishu, OWNER, Tenant};
use crate::http::Input;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Document {
    token: String,
    title: String,
    text: String,
    wiki_token: Option<String>,
    /// What its wiki page holds, if not `docx`.
    obj_type: Option<String>,
    #[serde(default)]
    readers: Readers,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Readers {
    /// And everybody else.
    #[default]
    Bot,
    Owner,
    Nobody,
}

#[derive(Deserialize)]
pub struct Node {
    token: String,
}

impl Document {
    fn is_open_to(&self, person: Option<String>) -> bool {
        match self.readers {
            Readers::Bot => true,
            Readers::Owner => person.as_deref() == Some(OWNER),
            Readers::Nobody => false,
        }
    }
}

impl Tenant {
    fn document(&self, token: &str, headers: &HeaderMap) -> Result<&Document, Refusal> {
        let caller = self.caller(headers)?;
        match self.documents.iter().rfind(|document| document.token == token) {
            None => Err(Refusal::new(1770002, "not found").status(StatusCode::NOT_FOUND)),
            Some(document) if document.is_open_to(caller) => Ok(document),
            Some(_) => Err(Refusal::new(1770032, "forbidden").status(StatusCode::FORBIDDEN)),
        }
    }
}

pub async fn store(State(feishu): State<Feishu>, Input(document): Input<Document>) -> Json<Value> {
    feishu.lock().documents.push(document);
    Json(json!({}))
}

pub async fn title(
    State(feishu): State<Feishu>,
    Path(token): Path<String>,
    headers: HeaderMap,
) -> Result<Response, Refusal> {
    let title = feishu.lock().document(&token, &headers)?.title.clone();
    Ok(success(json!({ "document": { "document_id": token, "revision_id": 1, "title": title } })))
}

pub async fn text(
    State(feishu): State<Feishu>,
    Path(token): Path<String>,
    headers: HeaderMap,
) -> Result<Response, Refusal> {
    Ok(success(json!({ "content": feishu.lock().document(&token, &headers)?.text })))
}

pub async fn node(
    State(feishu): State<Feishu>,
    Query(Node { token }): Query<Node>,
    headers: HeaderMap,
) -> Result<Response, Refusal> {
    let tenant = feishu.lock();
    let caller = tenant.caller(&headers)?;
    let page = tenant.documents.iter().rfind(|document| document.wiki_token.as_ref() == Some(&token));
    let page = page.ok_or(Refusal::new(131005, "not found"))?;
    if !page.is_open_to(caller) {
        return Err(Refusal::new(131006, "permission denied"));
    }
    let kind = page.obj_type.as_deref().unwrap_or("docx");
    let node = json!({ "node_token": token, "obj_token": page.token, "obj_type": kind, "title": page.title });
    Ok(success(json!({ "node": node })))
}
