//! Checks a message body as Feishu would, and works out what its reader would see.

use std::sync::LazyLock;

use regex_lite::{Captures, Regex};
use serde::Serialize;
use serde_json::{Value, json};

use super::api::Refusal;
use super::faults::Faults;

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)<at\s[^>]*?id=\W?(?<who>\w+)[^>]*>[^<]*</at>|</?[bius]>|\[(?<label>[^\]]*)\]\([^)]*\)")
});
/// What Markdown adds to that. Whether code shields it is not known, so here it does not.
static RICH: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)!\[[^\]]*\]\([^)]*\)|</?(a|font|img|link|person|text_tag|local_datetime)(\s[^>]*)?>")
});
static LINK: LazyLock<Regex> = LazyLock::new(|| pattern(r"\[([^\]]*)\]\(([^)]*)\)"));
static ENTITY: LazyLock<Regex> = LazyLock::new(|| pattern(r"&#(\d+);"));
static TABLE_RULE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^ *\|? *:?-+:? *(\| *:?-+:? *)+\|? *$"));

#[derive(Default, Serialize)]
pub struct Shown {
    /// Without markup that took effect, and without characters that have no width.
    text: String,
    /// The mentions, tags, images and links that took effect.
    live: Vec<String>,
}

pub fn show(msg_type: &str, content: &str, faults: &Faults) -> Result<(Value, Shown), Refusal> {
    let limit_kb = if msg_type == "text" { 150 } else { 30 };
    if content.len() > limit_kb * 1024 {
        return Err(Refusal::new(230025, "the length of the message content reaches its limit"));
    }
    let parsed = serde_json::from_str::<Value>(content).ok().filter(Value::is_object);
    let mut shown = Shown::default();
    match (msg_type, &parsed) {
        ("text", Some(body)) => {
            let text = body["text"].as_str().filter(|text| !text.is_empty());
            let text = shown.render(text.ok_or(Refusal::bad_parameter("content has no text"))?);
            shown.add_line(&text);
        }
        ("post", Some(body)) => shown.post(body, faults)?,
        ("file", Some(_)) => {}
        ("interactive", Some(card)) => shown.card(card)?,
        ("interactive", None) => return Err(bad_card(200621, "parse card json err")),
        (_, None) => return Err(Refusal::bad_parameter("content is not a JSON object in a string")),
        _ => return Err(Refusal::bad_parameter(format!("msg_type {msg_type:?} is not simulated"))),
    }
    Ok((parsed.unwrap_or_default(), shown))
}

/// The content as history gives it: a file has its name, and a post is flat, with other nodes in place of Markdown.
pub fn read_back(msg_type: &str, content: &Value, file: Option<&Value>) -> Value {
    let post = content.get("zh_cn").unwrap_or(&content["en_us"]);
    let rows = post["content"].as_array().into_iter().flatten().flat_map(|row| match row[0]["text"].as_str() {
        Some(markdown) if row[0]["tag"] == "md" => markdown.lines().map(nodes_of_markdown).collect(),
        _ => vec![row.clone()],
    });
    match (msg_type, file) {
        ("post", _) => {
            json!({ "title": post["title"].as_str().unwrap_or_default(), "content": Value::from_iter(rows) })
        }
        (_, Some(file)) => json!({ "file_key": content["file_key"], "file_name": file["name"] }),
        _ => content.clone(),
    }
}

fn nodes_of_markdown(line: &str) -> Value {
    let text = |source: &str| json!({ "tag": "text", "text": source.replace("**", "") });
    let links = LINK.captures_iter(line).map(|link| Some(json!({ "tag": "a", "text": link[1], "href": link[2] })));
    let pieces = LINK.split(line).zip(links.chain([None]));
    pieces.flat_map(|(before, link)| [text(before)].into_iter().chain(link)).collect()
}

impl Shown {
    fn render(&mut self, source: &str) -> String {
        let rendered = MARKUP.replace_all(source, |found: &Captures| {
            self.live.push(found[0].to_owned());
            match (found.name("who"), found.name("label")) {
                (Some(who), _) => format!("@{}", who.as_str()),
                (_, label) => label.map_or("", |label| label.as_str()).to_owned(),
            }
        });
        rendered.into_owned()
    }

    fn render_markdown(&mut self, source: &str) -> String {
        self.live.extend(RICH.find_iter(source).map(|found| found.as_str().to_owned()));
        self.render(&RICH.replace_all(source, ""))
    }

    fn add_line(&mut self, line: &str) {
        if !self.text.is_empty() {
            self.text.push('\n');
        }
        self.text += &line.replace(['\u{200b}', '\u{2060}'], "");
    }

    fn post(&mut self, body: &Value, faults: &Faults) -> Result<(), Refusal> {
        let post = body.get("zh_cn").unwrap_or(&body["en_us"]);
        let rows = post["content"].as_array().ok_or(Refusal::bad_parameter("a post needs zh_cn.content"))?;
        self.add_line(post["title"].as_str().unwrap_or_default());
        let mut tables = 0;
        for row in rows {
            let nodes = row.as_array().ok_or(Refusal::bad_parameter("a post's row is a list of nodes"))?;
            let node_text = |node: &Value| {
                let text = node["text"].as_str().unwrap_or_default();
                if node["tag"] == "md" {
                    tables += TABLE_RULE.find_iter(text).count();
                    self.render_markdown(text)
                } else if faults.live_post_text {
                    self.render(text)
                } else {
                    text.to_owned()
                }
            };
            let line: String = nodes.iter().map(node_text).collect();
            self.add_line(&line);
        }
        if tables > faults.most_tables {
            return Err(Refusal::bad_parameter("table number over limit"));
        }
        Ok(())
    }

    fn card(&mut self, card: &Value) -> Result<(), Refusal> {
        let mut elements = Vec::new();
        collect_elements(card, &mut elements);
        check_card(card, &elements)?;
        for element in elements {
            let Some(content) = element["content"].as_str() else { continue };
            if element["tag"] == "plain_text" {
                self.add_line(content);
            } else {
                let character = |found: &Captures| found[1].parse().ok().and_then(char::from_u32).map(String::from);
                let rendered = self.render(content);
                self.add_line(&ENTITY.replace_all(&rendered, |found: &Captures| character(found).unwrap_or_default()));
            }
        }
        Ok(())
    }
}

/// Every tagged object, in the order written. What a button carries back is the sender's own data.
fn collect_elements<'a>(value: &'a Value, found: &mut Vec<&'a Value>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| collect_elements(item, found)),
        Value::Object(fields) => {
            found.extend(fields.contains_key("tag").then_some(value));
            fields.iter().filter(|(key, _)| *key != "value").for_each(|(_, field)| collect_elements(field, found));
        }
        _ => {}
    }
}

fn check_card(card: &Value, elements: &[&Value]) -> Result<(), Refusal> {
    const PROPERTIES: [&str; 5] = ["schema", "config", "card_link", "header", "body"];
    let tagged = |tag: &str| elements.iter().filter(|element| element["tag"] == tag).count();
    let markdown = elements.iter().filter(|element| element["tag"] == "markdown");
    let markdown_tables: usize =
        markdown.filter_map(|element| element["content"].as_str()).map(|text| TABLE_RULE.find_iter(text).count()).sum();
    let mut keys = card.as_object().into_iter().flat_map(|card| card.keys());

    if card["schema"] != "2.0" || !card["body"]["elements"].is_array() {
        Err(bad_card(200621, "a card needs schema 2.0 and body.elements"))
    } else if let Some(key) = keys.find(|key| !PROPERTIES.contains(&key.as_str())) {
        Err(bad_card(200621, &format!("unknown property {key}")))
    } else if card["config"]["update_multi"] == false {
        Err(bad_card(200621, "cards of schema 2.0 are shared: update_multi cannot be false"))
    } else if tagged("note") + tagged("action") > 0 {
        Err(bad_card(200861, "cards of schema 2.0 have no note or action tag"))
    } else if elements.len() > 200 {
        Err(bad_card(11310, "element exceeds the limit"))
    } else if tagged("table") > 5 || markdown_tables > 3 {
        Err(bad_card(11310, "card table number over limit"))
    } else {
        Ok(())
    }
}

fn bad_card(sub_code: u32, cause: &str) -> Refusal {
    Refusal::new(230099, format!("Failed to create card content, ext=ErrCode: {sub_code}; ErrMsg: {cause}"))
}
