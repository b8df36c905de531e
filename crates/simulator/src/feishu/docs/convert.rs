//! Markdown as blocks, which come in no order.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use serde_json::{Value, json};

use super::invalid;
use super::tree::{block, kind_of, run};
use crate::feishu::served::{Answer, Asked, each, text};
use crate::feishu::{Tenant, fresh_id};

pub fn convert(_: &mut Tenant, asked: &Asked) -> Answer {
    let content = text(&asked.body["content"]);
    if asked.body["content_type"] != "markdown" || !(1..=10_485_760).contains(&content.chars().count()) {
        return Err(invalid("content_type must be markdown, and content 1 to 10485760 characters"));
    }
    let mut made = Blocks { style: json!({}), ..Blocks::default() };
    let options = Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS | Options::ENABLE_STRIKETHROUGH;
    Parser::new_ext(content, options).for_each(|event| made.take(event));
    made.all.sort_by(|one, other| text(&one["block_id"]).cmp(text(&other["block_id"])));
    Ok(json!({ "first_level_block_ids": made.top, "blocks": made.all, "block_id_to_image_urls": made.images }))
}

#[derive(Default)]
struct Blocks {
    all: Vec<Value>,
    top: Vec<String>,
    images: Vec<Value>,
    /// The places of the blocks that take children now, outermost first.
    open: Vec<usize>,
    /// The place of the block that takes text now.
    writing: Option<usize>,
    /// For each open list, whether it is numbered.
    lists: Vec<bool>,
    style: Value,
    in_image: bool,
}

impl Blocks {
    fn take(&mut self, event: Event) {
        match event {
            Event::Start(tag) => self.start(tag),
            Event::End(tag) => self.end(tag),
            Event::Text(content) | Event::Html(content) | Event::InlineHtml(content) => self.write(&content),
            Event::Code(content) => {
                self.style["inline_code"] = json!(true);
                self.write(&content);
                self.unstyle("inline_code");
            }
            Event::SoftBreak | Event::HardBreak => self.write("\n"),
            Event::Rule => drop(self.add("divider", json!({}))),
            Event::TaskListMarker(done) => {
                let item = &mut self.all[*self.open.last().expect("a marker is in an item")];
                let id = item["block_id"].take();
                *item = block("todo", json!({ "elements": [run("", &json!({}))], "style": { "done": done } }));
                item["block_id"] = id;
            }
            _ => {}
        }
    }

    fn start(&mut self, tag: Tag) {
        match tag {
            Tag::Heading { level, .. } => drop(self.add_text(&format!("heading{}", level as u8))),
            Tag::CodeBlock(_) => drop(self.add_text("code")),
            Tag::List(first) => self.lists.push(first.is_some()),
            Tag::Item => {
                let item = self.add_text(if self.lists.last() == Some(&true) { "ordered" } else { "bullet" });
                self.open.push(item);
            }
            Tag::BlockQuote(_) => self.enter("quote_container", json!({})),
            Tag::Table(columns) => self.enter("table", json!({ "property": { "column_size": columns.len() } })),
            Tag::TableCell => {
                self.enter("table_cell", json!({}));
                self.add_text("text");
            }
            Tag::Image { dest_url, .. } => {
                let image = self.add("image", json!({}));
                self.images.push(json!({ "block_id": self.all[image]["block_id"], "image_url": &*dest_url }));
                self.in_image = true;
            }
            Tag::Strong => self.style["bold"] = json!(true),
            Tag::Emphasis => self.style["italic"] = json!(true),
            Tag::Strikethrough => self.style["strikethrough"] = json!(true),
            Tag::Link { dest_url, .. } => self.style["link"] = json!({ "url": &*dest_url }),
            _ => {}
        }
    }

    fn end(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::Strong => return self.unstyle("bold"),
            TagEnd::Emphasis => return self.unstyle("italic"),
            TagEnd::Strikethrough => return self.unstyle("strikethrough"),
            TagEnd::Link => return self.unstyle("link"),
            TagEnd::Image => self.in_image = false,
            TagEnd::List(_) => drop(self.lists.pop()),
            TagEnd::Item | TagEnd::BlockQuote(_) | TagEnd::TableCell => drop(self.open.pop()),
            TagEnd::Table => {
                let table = &mut self.all[self.open.pop().expect("it was opened")];
                let cells = each(&table["children"]).count();
                table["table"]["cells"] = table["children"].clone();
                let property = &mut table["table"]["property"];
                property["row_size"] = json!(cells as u64 / property["column_size"].as_u64().unwrap_or(1));
                property["merge_info"] = json!(vec![json!({ "row_span": 1, "col_span": 1 }); cells]);
            }
            _ => {}
        }
        self.writing = None;
    }

    fn add(&mut self, kind: &str, content: Value) -> usize {
        let (mut block, id) = (block(kind, content), fresh_id("tmp"));
        block["block_id"] = json!(id);
        match self.open.last().map(|&parent| &mut self.all[parent]["children"]) {
            Some(Value::Array(children)) => children.push(json!(id)),
            Some(none) => *none = json!([id]),
            None => self.top.push(id),
        }
        self.all.push(block);
        self.writing = None;
        self.all.len() - 1
    }

    fn add_text(&mut self, kind: &str) -> usize {
        let place = self.add(kind, json!({ "elements": [run("", &json!({}))] }));
        *self.writing.insert(place)
    }

    fn enter(&mut self, kind: &str, content: Value) {
        let place = self.add(kind, content);
        self.open.push(place);
    }

    fn write(&mut self, content: &str) {
        if self.in_image {
            return;
        }
        let place = self.writing.unwrap_or_else(|| self.add_text("text"));
        let kind = kind_of(&self.all[place]);
        let elements = self.all[place][kind]["elements"].as_array_mut().expect("it was added with elements");
        elements.retain(|element| element["text_run"]["content"] != "");
        match elements.last_mut().map(|last| &mut last["text_run"]) {
            Some(last) if last["text_element_style"] == self.style => {
                last["content"] = json!(text(&last["content"]).to_owned() + content);
            }
            _ => elements.push(run(content, &self.style)),
        }
    }

    fn unstyle(&mut self, name: &str) {
        self.style.as_object_mut().expect("a style is an object").remove(name);
    }
}
