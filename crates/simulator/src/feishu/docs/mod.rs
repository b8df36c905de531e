//! Documents, wiki pages and the files in the bot's folders.

mod blocks;
mod convert;
pub mod drive;
mod tree;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde::Deserialize;
use serde_json::{Value, json};

use super::api::Refusal;
use super::served::{Answer, Asked, Route, text};
use super::{Feishu, OWNER, Tenant, fresh_id};
use crate::http::{Failure, Input};
use tree::Tree;

const READ: &str = "docx:document:readonly docx:document";
const WRITE: &str = "docx:document:write_only docx:document";

#[rustfmt::skip]
pub const ROUTES: &[Route] = &[
    ("POST /docx/v1/documents", "docx:document:create docx:document", create),
    ("POST /docx/v1/documents/blocks/convert", "docx:document.block:convert", convert::convert),
    ("GET /docx/v1/documents/{token}", READ, get),
    ("GET /docx/v1/documents/{token}/raw_content", READ, raw_content),
    ("GET /docx/v1/documents/{token}/blocks", READ, blocks::list),
    ("PATCH /docx/v1/documents/{token}/blocks/batch_update", WRITE, blocks::patch_many),
    ("PATCH /docx/v1/documents/{token}/blocks/{block}", WRITE, blocks::patch),
    ("GET /docx/v1/documents/{token}/blocks/{block}/children", READ, blocks::list_children),
    ("POST /docx/v1/documents/{token}/blocks/{block}/children", WRITE, blocks::add_children),
    ("DELETE /docx/v1/documents/{token}/blocks/{block}/children/batch_delete", WRITE, blocks::delete_children),
    ("POST /docx/v1/documents/{token}/blocks/{block}/descendant", WRITE, blocks::add_descendants),
    ("GET /wiki/v2/spaces/get_node", "wiki:node:read wiki:wiki:readonly", node),
    ("GET /drive/v1/files", "space:document:retrieve drive:drive", drive::list),
    ("DELETE /drive/v1/files/{token}", "space:document:delete drive:drive", drive::delete),
    ("POST /drive/v1/metas/batch_query", "drive:drive.metadata:readonly drive:drive", drive::describe),
    ("POST /drive/v1/permissions/{token}/members", "docs:permission.member:create drive:drive", drive::share),
];

#[derive(Clone, Default)]
pub struct Documents {
    all: Vec<Document>,
    media: Vec<drive::Medium>,
}

#[derive(Clone, Default)]
struct Document {
    token: String,
    title: String,
    /// `docx`, `file`, or what a wiki page holds.
    kind: String,
    wiki_token: Option<String>,
    folder: String,
    /// None for one that a test stored.
    creator: Option<String>,
    /// Those who may read and edit it, besides its creator and its folder's members.
    members: Vec<String>,
    public: bool,
    tree: Tree,
    revision: i64,
    made_ms: i64,
    edited_ms: i64,
    deleted: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Stored {
    token: String,
    title: String,
    text: String,
    wiki_token: Option<String>,
    obj_type: Option<String>,
    readers: Option<Readers>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
enum Readers {
    /// And everybody else.
    Bot,
    Owner,
    Nobody,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Edit {
    token: String,
    title: Option<String>,
    /// In place of all that it holds.
    text: Option<String>,
    append: Option<String>,
    /// What to find, and what to put there.
    replace: Option<(String, String)>,
    deleted: Option<bool>,
    /// The place, from 0, of an image in whose block another is put.
    replace_image: Option<usize>,
}

impl Document {
    fn info(&self) -> Value {
        json!({ "document": { "document_id": self.token, "revision_id": self.revision, "title": self.title } })
    }

    fn touch(&mut self, now_ms: i64) {
        self.revision += 1;
        self.edited_ms = now_ms;
    }
}

impl Documents {
    pub fn report(&self) -> Value {
        let report = |one: &Document| {
            let media: Vec<_> = self.media.iter().filter(|medium| one.tree.shows_image(&medium.token)).collect();
            json!({
                "token": one.token, "type": one.kind, "title": one.title, "text": one.tree.text(), "folder": one.folder,
                "creator": one.creator, "members": one.members, "revision": one.revision, "deleted": one.deleted,
                "blocks": one.tree.in_order(), "images": media,
            })
        };
        self.all.iter().map(report).collect()
    }
}

fn invalid(cause: impl ToString) -> Refusal {
    Refusal::new(1770001, cause)
}

impl Tenant {
    fn may_edit(&self, document: &Document, who: &str) -> bool {
        document.creator.iter().chain(&document.members).any(|member| member == who)
            || self.account.folder_admits(&document.folder, who) == Some(true)
    }

    fn may_read(&self, document: &Document, who: &str) -> bool {
        document.public || self.may_edit(document, who)
    }

    /// The one in the path, if `allowed` says so.
    fn document(
        &mut self,
        asked: &Asked,
        allowed: fn(&Self, &Document, &str) -> bool,
    ) -> Result<&mut Document, Refusal> {
        let place = self.documents.all.iter().rposition(|one| one.token == asked.part("token") && one.kind != "file");
        let place = place.ok_or(Refusal::new(1770002, "not found").status(StatusCode::NOT_FOUND))?;
        match &self.documents.all[place] {
            document if document.deleted => Err(Refusal::new(1770003, "resource deleted")),
            document if allowed(self, document, &asked.who) => Ok(&mut self.documents.all[place]),
            _ => Err(Refusal::new(1770032, "forbidden").status(StatusCode::FORBIDDEN)),
        }
    }

    fn add_document(&mut self, token: String, kind: &str, title: &str) -> &mut Document {
        let (now, tree) = (self.now_ms(), Tree::new(&token));
        let (kind, title) = (kind.into(), title.into());
        let document =
            Document { token, kind, title, tree, revision: 1, made_ms: now, edited_ms: now, ..Document::default() };
        self.documents.all.push(document);
        self.documents.all.last_mut().expect("it has just been added")
    }
}

pub async fn store(State(feishu): State<Feishu>, Input(stored): Input<Stored>) -> Json<Value> {
    let mut tenant = feishu.lock();
    let document = tenant.add_document(stored.token, stored.obj_type.as_deref().unwrap_or("docx"), &stored.title);
    document.tree.append_lines(&stored.text);
    document.wiki_token = stored.wiki_token;
    document.members.extend((stored.readers == Some(Readers::Owner)).then(|| OWNER.into()));
    document.public = stored.readers.is_none_or(|readers| readers == Readers::Bot);
    Json(json!({}))
}

/// What a person does in the editor.
pub async fn edit(State(feishu): State<Feishu>, Input(edit): Input<Edit>) -> Result<Json<Value>, Failure> {
    let mut tenant = feishu.lock();
    let now = tenant.now_ms();
    let document = tenant.documents.all.iter_mut().rfind(|document| document.token == edit.token);
    let document = document.ok_or(Failure::bad_input(format!("no document {}", edit.token)))?;
    if let Some((old, new)) = &edit.replace
        && !document.tree.replace(old, new)
    {
        return Err(Failure::bad_input(format!("the document does not hold {old:?}")));
    }
    if let Some(place) = edit.replace_image {
        let image = document.tree.images().nth(place).ok_or(Failure::bad_input(format!("no image {place}")))?;
        if let Ok(block) = document.tree.get(&image) {
            block["image"]["token"] = fresh_id("box").into();
        }
    }
    if edit.text.is_some() {
        document.tree = Tree::new(&edit.token);
    }
    edit.text.iter().chain(&edit.append).for_each(|lines| document.tree.append_lines(lines));
    document.title = edit.title.unwrap_or(document.title.clone());
    document.deleted = edit.deleted.unwrap_or(document.deleted);
    document.touch(now);
    Ok(Json(document.info()))
}

/// There is no key: each call makes another.
fn create(tenant: &mut Tenant, asked: &Asked) -> Answer {
    let (folder, title) = (text(&asked.body["folder_token"]), text(&asked.body["title"]));
    if title.chars().count() > 800 {
        return Err(invalid("title has at most 800 characters"));
    }
    match tenant.account.folder_admits(folder, &asked.who) {
        None if !folder.is_empty() => {
            return Err(Refusal::new(1770039, "folder not found").status(StatusCode::NOT_FOUND));
        }
        Some(false) => return Err(Refusal::new(1770040, "no folder permission").status(StatusCode::FORBIDDEN)),
        _ => {}
    }
    let document = tenant.add_document(fresh_id("dox")[..27].into(), "docx", title);
    (document.folder, document.creator) = (folder.into(), Some(asked.who.clone()));
    Ok(document.info())
}

fn get(tenant: &mut Tenant, asked: &Asked) -> Answer {
    Ok(tenant.document(asked, Tenant::may_read)?.info())
}

/// The title is the first line. A document that a test stored reads exactly as it was given.
fn raw_content(tenant: &mut Tenant, asked: &Asked) -> Answer {
    let document = tenant.document(asked, Tenant::may_read)?;
    let content = match (&document.creator, document.tree.text()) {
        (None, text) => text,
        (Some(_), text) if text.is_empty() => format!("{}\n", document.title),
        (Some(_), text) => format!("{}\n{text}\n", document.title),
    };
    Ok(json!({ "content": content }))
}

fn node(tenant: &mut Tenant, asked: &Asked) -> Answer {
    let token = asked.param("token").unwrap_or_default();
    let page = tenant.documents.all.iter().rfind(|document| document.wiki_token.as_deref() == Some(token));
    let page = page.ok_or(Refusal::new(131005, "not found"))?;
    if !tenant.may_read(page, &asked.who) {
        return Err(Refusal::new(131006, "permission denied"));
    }
    Ok(json!({ "node": { "node_token": token, "obj_token": page.token, "obj_type": page.kind, "title": page.title } }))
}
