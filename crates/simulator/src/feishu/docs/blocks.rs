//! Reading and writing a document's blocks.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::drive::Medium;
use super::invalid;
use super::tree::{Tree, kind_of, run};
use crate::feishu::Tenant;
use crate::feishu::api::Refusal;
use crate::feishu::paging::Paging;
use crate::feishu::served::{Answer, Asked, each, text};

const PAGING: Paging = Paging { sizes: 1..=500, usual: 500, bad_size: 1770001, bad_token: 1770001 };

pub fn list(tenant: &mut Tenant, asked: &Asked) -> Answer {
    let document = tenant.document(asked, Tenant::may_read)?;
    let mut blocks: Vec<_> = document.tree.in_order().into_iter().cloned().enumerate().collect();
    blocks[0].1["page"]["elements"] = json!([run(&document.title, &json!({}))]);
    tenant.page(asked, &PAGING, blocks)
}

pub fn list_children(tenant: &mut Tenant, asked: &Asked) -> Answer {
    let tree = &mut tenant.document(asked, Tenant::may_read)?.tree;
    tree.get(asked.part("block"))?;
    let children = tree.children(asked.part("block")).cloned().enumerate().collect();
    tenant.page(asked, &PAGING, children)
}

pub fn add_children(tenant: &mut Tenant, asked: &Asked) -> Answer {
    write(tenant, asked, |tree| {
        let mut added = Vec::new();
        for (index, block) in places(asked).zip(at_most(50, &asked.body, "children")?) {
            let id = tree.insert(asked.part("block"), index, checked(block)?)?;
            added.push(tree.get(&id)?.clone());
        }
        Ok(json!({ "children": added }))
    })
}

pub fn add_descendants(tenant: &mut Tenant, asked: &Asked) -> Answer {
    write(tenant, asked, |tree| {
        let given = at_most(1000, &asked.body, "descendants")?;
        let mut graft =
            Graft { given: given.iter().map(|one| (text(&one["block_id"]), one)).collect(), relations: Vec::new() };
        let mut added = Vec::new();
        for (index, id) in places(asked).zip(at_most(1000, &asked.body, "children_id")?) {
            let id = graft.place(tree, asked.part("block"), index, text(id))?;
            added.push(tree.get(&id)?.clone());
        }
        if graft.relations.len() < given.len() {
            return Err(Refusal::new(1770041, "some descendants are nobody's children"));
        }
        Ok(json!({ "children": added, "block_id_relations": graft.relations }))
    })
}

pub fn delete_children(tenant: &mut Tenant, asked: &Asked) -> Answer {
    let index = |name| asked.body[name].as_u64().map(|index| index as usize).ok_or(invalid(format!("give {name}")));
    let range = index("start_index")?..index("end_index")?;
    write(tenant, asked, |tree| tree.remove(asked.part("block"), range).map(|()| json!({})))
}

pub fn patch(tenant: &mut Tenant, asked: &Asked) -> Answer {
    let media = tenant.documents.media.clone();
    write(tenant, asked, |tree| Ok(json!({ "block": update(tree, &media, asked.part("block"), &asked.body)? })))
}

pub fn patch_many(tenant: &mut Tenant, asked: &Asked) -> Answer {
    let (media, requests) = (tenant.documents.media.clone(), at_most(200, &asked.body, "requests")?);
    write(tenant, asked, |tree| {
        let blocks = requests.iter().map(|request| update(tree, &media, text(&request["block_id"]), request));
        Ok(json!({ "blocks": blocks.collect::<Result<Vec<_>, _>>()? }))
    })
}

fn update(tree: &mut Tree, media: &[Medium], id: &str, request: &Value) -> Answer {
    let (block, image) = (tree.get(id)?, &request["replace_image"]);
    let (kind, uploaded) =
        (kind_of(block), media.iter().any(|medium| image["token"] == medium.token && medium.block == id));
    match request.pointer("/update_text_elements/elements") {
        Some(elements) if block[kind].get("elements").is_some() => block[kind]["elements"] = elements.clone(),
        None if uploaded => block["image"] = image.clone(),
        None if image.is_object() => return Err(Refusal::new(1770013, "the image was not uploaded to this block")),
        _ => return Err(invalid("give replace_image or update_text_elements, as suits the block")),
    }
    Ok(block.clone())
}

/// All of a write happens or none, and once for a `client_token` while that is remembered.
fn write(tenant: &mut Tenant, asked: &Asked, change: impl FnOnce(&mut Tree) -> Answer) -> Answer {
    let token = asked.param("client_token");
    let key = token.map(|token| format!("block {} {token}", asked.part("token")));
    let (now, first) = (tenant.now_ms(), tenant.remembered(key.as_ref(), tenant.faults.block_token_ms));
    let document = tenant.document(asked, Tenant::may_edit)?;
    if token.is_some_and(|token| !token.split('-').map(str::len).eq([8, 4, 4, 4, 12])) {
        return Err(invalid("client_token must be a UUID"));
    }
    if let Some(first) = first {
        return Ok(first);
    }
    match asked.param("document_revision_id").map_or(Ok(-1), str::parse::<i64>).map_err(invalid)? {
        -1 => {}
        seen if !(0..=document.revision).contains(&seen) => return Err(invalid("no such revision")),
        seen if document.revision - seen > 1000 => return Err(Refusal::new(1770021, "too old document")),
        _ => {}
    }
    let mut tree = document.tree.clone();
    let mut answer = change(&mut tree)?;
    document.tree = tree;
    document.touch(now);
    (answer["document_revision_id"], answer["client_token"]) =
        (json!(document.revision), json!(token.unwrap_or_default()));
    tenant.remember(key, answer)
}

/// Blocks under their temporary ids, on their way into a tree.
struct Graft<'a> {
    given: HashMap<&'a str, &'a Value>,
    relations: Vec<Value>,
}

impl Graft<'_> {
    fn place(
        &mut self,
        tree: &mut Tree,
        parent: &str,
        index: Option<usize>,
        temporary: &str,
    ) -> Result<String, Refusal> {
        let block = self.given.remove(temporary);
        let block = block.ok_or(Refusal::new(1770041, format!("{temporary} is missing, or is a child twice")))?;
        let id = tree.insert(parent, index, checked(block)?)?;
        self.relations.push(json!({ "temporary_block_id": temporary, "block_id": id }));
        let children = each(&block["children"]).map(|child| self.place(tree, &id, None, text(child)));
        let children = children.collect::<Result<Vec<_>, _>>()?;
        if kind_of(block) == "table" {
            tree.get(&id)?["table"]["cells"] = json!(children);
        }
        Ok(id)
    }
}

/// Where each new child goes.
fn places(asked: &Asked) -> impl Iterator<Item = Option<usize>> {
    (0..).map(|offset| asked.body["index"].as_u64().map(|index| index as usize + offset))
}

fn at_most<'a>(most: usize, body: &'a Value, list: &str) -> Result<&'a Vec<Value>, Refusal> {
    let items = body[list].as_array().filter(|items| (1..=most).contains(&items.len()));
    items.ok_or(Refusal::new(99992402, format!("field validation failed: {list} must have 1 to {most} items")))
}

fn checked(block: &Value) -> Answer {
    let kind = kind_of(block);
    let content = &block[kind];
    let cause = match kind {
        _ if kind == "page" || !content.is_object() => "a block needs a block_type and the field that goes with it",
        "table" if content["property"].get("merge_info").is_some() => "merge_info is read-only",
        "image" if !text(&content["token"]).is_empty() => "an image block is made empty, and filled by replace_image",
        "table" | "table_cell" | "image" | "divider" | "callout" | "quote_container" => return Ok(block.clone()),
        _ if each(&content["elements"]).count() == 0 => "a block of text needs elements",
        _ => return Ok(block.clone()),
    };
    Err(invalid(cause))
}
