//! Documents as files in a folder: listing, sharing, deleting, and uploads.

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::Response;
use serde::Serialize;
use serde_json::json;

use super::Document;
use crate::feishu::api::{Refusal, success};
use crate::feishu::paging::{Paging, rename};
use crate::feishu::served::{Answer, Asked, each, text};
use crate::feishu::{Feishu, Tenant, fresh_id};
use crate::http::Form;

const PAGING: Paging = Paging { sizes: 1..=200, usual: 100, bad_size: 1061002, bad_token: 1061002 };

/// An image, uploaded for one block.
#[derive(Clone, Serialize)]
pub struct Medium {
    pub token: String,
    pub block: String,
    name: String,
    size: usize,
}

fn invalid(cause: &str) -> Refusal {
    Refusal::new(1061002, cause)
}

fn missing() -> Refusal {
    Refusal::new(1061003, "not found").status(StatusCode::NOT_FOUND)
}

fn forbidden() -> Refusal {
    Refusal::new(1061004, "forbidden").status(StatusCode::FORBIDDEN)
}

impl Tenant {
    fn check_folder(&self, token: &str, who: &str) -> Result<(), Refusal> {
        self.account.folder_admits(token, who).ok_or_else(missing)?.then_some(()).ok_or_else(forbidden)
    }

    /// The one in the path, which must be of the query's `type`.
    fn own_file(&mut self, asked: &Asked) -> Result<&mut Document, Refusal> {
        let place =
            self.documents.all.iter().rposition(|file| file.token == asked.part("token")).ok_or_else(missing)?;
        match &self.documents.all[place] {
            file if asked.param("type") != Some(&file.kind) => Err(invalid("type does not suit the token")),
            file if file.deleted => Err(Refusal::new(1061007, "file has been deleted").status(StatusCode::NOT_FOUND)),
            file if self.may_edit(file, &asked.who) => Ok(&mut self.documents.all[place]),
            _ => Err(forbidden()),
        }
    }

    fn url_of(&self, file: &Document) -> String {
        format!("http://{}/{}/{}", self.host, file.kind, file.token)
    }
}

/// Newest first. The bot's root comes one item to a page, so that a client has to turn pages.
pub fn list(tenant: &mut Tenant, asked: &Asked) -> Answer {
    let folder = asked.param("folder_token").unwrap_or_default();
    if !folder.is_empty() {
        tenant.check_folder(folder, &asked.who)?;
    }
    let listed_before = tenant.listed_before();
    let here =
        |file: &Document| file.folder == folder && (!folder.is_empty() || file.creator.as_ref() == Some(&asked.who));
    let files = tenant.documents.all.iter().enumerate();
    let files = files.filter(|(_, file)| here(file) && !file.deleted && file.made_ms <= listed_before);
    let files = files.map(|(place, file)| {
        let shown = json!({
            "token": file.token, "name": file.title, "type": file.kind, "parent_token": folder, "url": tenant.url_of(file),
            "created_time": (file.made_ms / 1000).to_string(), "modified_time": (file.edited_ms / 1000).to_string(),
            "owner_id": file.creator,
        });
        (if asked.param("direction") == Some("ASC") { usize::MAX / 2 + place } else { usize::MAX / 2 - place }, shown)
    });
    let entries = tenant.folders_in(folder, &asked.who).into_iter().chain(files).collect();
    let mut page = tenant.page_of_at_most(if folder.is_empty() { 1 } else { usize::MAX }, asked, &PAGING, entries)?;
    rename(&mut page, "items", "files");
    rename(&mut page, "page_token", "next_page_token");
    Ok(page)
}

pub fn delete(tenant: &mut Tenant, asked: &Asked) -> Answer {
    tenant.own_file(asked)?.deleted = true;
    Ok(json!({}))
}

pub fn describe(tenant: &mut Tenant, asked: &Asked) -> Answer {
    let (mut metas, mut failed) = (Vec::new(), Vec::new());
    for token in each(&asked.body["request_docs"]).map(|wanted| text(&wanted["doc_token"])) {
        match tenant.documents.all.iter().rfind(|file| file.token == token && !file.deleted) {
            Some(file) if tenant.may_read(file, &asked.who) => metas.push(json!({
                "doc_token": token, "doc_type": file.kind, "title": file.title, "owner_id": file.creator,
                "create_time": (file.made_ms / 1000).to_string(), "latest_modify_time": (file.edited_ms / 1000).to_string(),
                "url": if asked.body["with_url"] == true { tenant.url_of(file) } else { String::new() },
            })),
            found => failed.push(json!({ "token": token, "code": if found.is_some() { 970003 } else { 970005 } })),
        }
    }
    Ok(json!({ "metas": metas, "failed_list": failed }))
}

pub fn share(tenant: &mut Tenant, asked: &Asked) -> Answer {
    let (body, member) = (&asked.body, text(&asked.body["member_id"]));
    if !matches!(text(&body["perm"]), "view" | "edit" | "full_access")
        || body["member_type"] != "openid"
        || member.is_empty()
    {
        return Err(invalid("give member_type openid, member_id and perm"));
    }
    if asked.param("type") == Some("folder") {
        tenant.share_folder(asked.part("token"), member)?;
    } else {
        let members = &mut tenant.own_file(asked)?.members;
        members.retain(|known| known != member);
        members.push(member.into());
    }
    Ok(json!({ "member": body }))
}

pub async fn upload_file(State(feishu): State<Feishu>, headers: HeaderMap, form: Form) -> Result<Response, Refusal> {
    let mut tenant = feishu.lock();
    let who = tenant.admit(&headers, "drive:file:upload drive:drive", false)?;
    let (name, folder, bytes) = upload(&form, "explorer")?;
    tenant.check_folder(&folder, &who)?;
    let file = tenant.add_document(fresh_id("box")[..27].into(), "file", &name);
    (file.folder, file.creator) = (folder, Some(who));
    file.tree.append_lines(&String::from_utf8_lossy(bytes));
    Ok(success(json!({ "file_token": file.token })))
}

pub async fn upload_image(State(feishu): State<Feishu>, headers: HeaderMap, form: Form) -> Result<Response, Refusal> {
    let mut tenant = feishu.lock();
    let who = tenant.admit(&headers, "docs:document.media:upload drive:drive", false)?;
    let (name, block, bytes) = upload(&form, "docx_image")?;
    let document =
        tenant.documents.all.iter().find(|document| !document.deleted && document.tree.has_image_block(&block));
    if !tenant.may_edit(document.ok_or(Refusal::new(1061044, "parent node not exist"))?, &who) {
        return Err(forbidden());
    }
    let token = fresh_id("box");
    tenant.documents.media.push(Medium { token: token.clone(), block, name, size: bytes.len() });
    Ok(success(json!({ "file_token": token })))
}

/// The name, the parent and the bytes.
fn upload<'a>(form: &'a Form, parent_type: &str) -> Result<(String, String, &'a [u8]), Refusal> {
    let given = |name| form.text(name).filter(|value| !value.is_empty());
    let typed = given("parent_type").as_deref() == Some(parent_type);
    let (true, Some(name), Some(parent), Some((_, bytes))) =
        (typed, given("file_name"), given("parent_node"), form.0.get("file"))
    else {
        return Err(invalid("give file_name, parent_type, parent_node, size and file"));
    };
    if bytes.is_empty() || given("size") != Some(bytes.len().to_string()) {
        return Err(Refusal::new(1062009, "size must be that of the file, and not 0"));
    }
    if bytes.len() > 20 << 20 {
        return Err(Refusal::new(1061043, "file size beyond limit"));
    }
    Ok((name, parent, bytes))
}
