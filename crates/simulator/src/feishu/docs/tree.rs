//! A document's blocks, kept as Feishu shows them.

use std::collections::HashMap;
use std::ops::Range;

use serde_json::{Value, json};

use super::invalid;
use crate::feishu::api::Refusal;
use crate::feishu::fresh_id;
use crate::feishu::served::{each, text};

/// The field that holds a block's content, at the place of its `block_type`. Those left empty are not served.
const KINDS: [&str; 35] = [
    "",
    "page",
    "text",
    "heading1",
    "heading2",
    "heading3",
    "heading4",
    "heading5",
    "heading6",
    "heading7",
    "heading8",
    "heading9",
    "bullet",
    "ordered",
    "code",
    "quote",
    "",
    "todo",
    "",
    "callout",
    "",
    "",
    "divider",
    "",
    "",
    "",
    "",
    "image",
    "",
    "",
    "",
    "table",
    "table_cell",
    "",
    "quote_container",
];

#[derive(Clone, Default)]
pub struct Tree {
    root: String,
    blocks: HashMap<String, Value>,
}

pub fn kind_of(block: &Value) -> &'static str {
    block["block_type"].as_u64().and_then(|number| KINDS.get(number as usize)).unwrap_or(&"")
}

pub fn block(kind: &str, content: Value) -> Value {
    json!({ "block_type": KINDS.iter().position(|known| *known == kind), kind: content })
}

pub fn run(content: &str, style: &Value) -> Value {
    json!({ "text_run": { "content": content, "text_element_style": style } })
}

impl Tree {
    pub fn new(root: &str) -> Self {
        let mut page = block("page", json!({ "elements": [] }));
        page["block_id"] = json!(root);
        Self { root: root.into(), blocks: HashMap::from([(root.into(), page)]) }
    }

    pub fn get(&mut self, id: &str) -> Result<&mut Value, Refusal> {
        self.blocks.get_mut(id).ok_or(invalid(format!("no block {id}")))
    }

    pub fn has_image_block(&self, id: &str) -> bool {
        self.blocks.get(id).is_some_and(|block| kind_of(block) == "image")
    }

    /// Their ids, in order.
    pub fn images(&self) -> std::vec::IntoIter<String> {
        let images = self.in_order().into_iter().filter(|block| kind_of(block) == "image");
        images.map(|block| text(&block["block_id"]).to_owned()).collect::<Vec<_>>().into_iter()
    }

    pub fn shows_image(&self, token: &str) -> bool {
        self.blocks.values().any(|block| block["image"]["token"] == token)
    }

    pub fn children(&self, id: &str) -> impl Iterator<Item = &Value> {
        self.blocks.get(id).into_iter().flat_map(|block| each(&block["children"])).map(|id| &self.blocks[text(id)])
    }

    /// As a reader meets them, the page first.
    pub fn in_order(&self) -> Vec<&Value> {
        self.below(&self.root)
    }

    fn below(&self, id: &str) -> Vec<&Value> {
        let descendants = self.children(id).flat_map(|child| self.below(text(&child["block_id"])));
        self.blocks.get(id).into_iter().chain(descendants).collect()
    }

    /// A line for each block that has text.
    pub fn text(&self) -> String {
        let lines = self.in_order().into_iter().skip(1).filter_map(|block| block[kind_of(block)].get("elements"));
        let line = |elements| each(elements).map(|element| text(&element["text_run"]["content"])).collect::<String>();
        lines.map(line).collect::<Vec<_>>().join("\n")
    }

    /// Puts it among the parent's children, last unless `index` says where, and gives its id.
    pub fn insert(&mut self, parent: &str, index: Option<usize>, mut block: Value) -> Result<String, Refusal> {
        let (id, siblings) = (fresh_id("blk"), self.child_ids(parent)?);
        let index = Some(index.unwrap_or(siblings.len())).filter(|index| *index <= siblings.len());
        siblings.insert(index.ok_or(invalid("index is past the last child"))?, json!(id));
        block.as_object_mut().ok_or(invalid("a block is an object"))?.remove("children");
        (block["block_id"], block["parent_id"]) = (json!(id), json!(parent));
        self.blocks.insert(id.clone(), block);
        Ok(id)
    }

    pub fn remove(&mut self, parent: &str, range: Range<usize>) -> Result<(), Refusal> {
        let siblings = self.child_ids(parent)?;
        if range.is_empty() || range.end > siblings.len() {
            return Err(invalid("start_index and end_index must span some children"));
        }
        let gone: Vec<_> = siblings.drain(range).collect();
        let gone = gone.iter().flat_map(|id| self.below(text(id))).map(|block| text(&block["block_id"]).to_owned());
        for id in gone.collect::<Vec<_>>() {
            self.blocks.remove(&id);
        }
        Ok(())
    }

    pub fn append_lines(&mut self, lines: &str) {
        let root = self.root.clone();
        for line in lines.split('\n') {
            let added = self.insert(&root, None, block("text", json!({ "elements": [run(line, &json!({}))] })));
            assert!(added.is_ok(), "the page takes a block at its end");
        }
    }

    /// Within runs of text. Says whether any held it.
    pub fn replace(&mut self, old: &str, new: &str) -> bool {
        let elements = self.blocks.values_mut().filter_map(|block| {
            let kind = kind_of(block);
            block.get_mut(kind)?.get_mut("elements")?.as_array_mut()
        });
        let contents = elements.flatten().filter_map(|element| element.pointer_mut("/text_run/content"));
        let mut found = false;
        for content in contents.filter(|content| text(content).contains(old)) {
            (*content, found) = (json!(text(content).replace(old, new)), true);
        }
        found
    }

    fn child_ids(&mut self, parent: &str) -> Result<&mut Vec<Value>, Refusal> {
        let fields = self.get(parent)?.as_object_mut().expect("only objects are inserted");
        Ok(fields.entry("children").or_insert(json!([])).as_array_mut().expect("only this sets children"))
    }
}
