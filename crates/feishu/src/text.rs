//! Plain text out of Feishu's message bodies, and into them.

use serde_json::Value;

const ZERO_WIDTH_SPACE: char = '\u{200b}';

/// Text that reads the same, but in which Feishu finds no mention, style tag or Markdown link.
///
/// Feishu documents no escape for text messages, so a zero-width space goes after a `<` that could open a tag and
/// between `](`. Other text comes back unchanged.
///
/// ```
/// assert_eq!(pa24_feishu::inert("<b>1 < 2</b>"), "<\u{200b}b>1 < 2<\u{200b}/b>");
/// ```
pub fn inert(text: &str) -> String {
    let last_close = text.rfind('>').unwrap_or(0);
    let mut safe = String::with_capacity(text.len());
    for (at, character) in text.char_indices() {
        safe.push(character);
        let rest = &text[at + character.len_utf8()..];
        let opens_markup = match character {
            '<' => {
                at < last_close && rest.trim_start().starts_with(|next: char| next == '/' || next.is_ascii_alphabetic())
            }
            ']' => rest.starts_with('('),
            _ => false,
        };
        safe.extend(opens_markup.then_some(ZERO_WIDTH_SPACE));
    }
    safe
}

/// All the text of a `text` or `post` message, with names in place of mention placeholders.
pub(crate) fn of_message(kind: &str, content: &str, mentions: &Value) -> String {
    let content: Value = serde_json::from_str(content).unwrap_or_default();
    match kind {
        "text" => name_mentions(field(&content, "text"), list(mentions)),
        "post" => name_mentions(&of_post(&content, list(mentions)), list(mentions)),
        _ => String::new(),
    }
}

fn of_post(content: &Value, mentions: &[Value]) -> String {
    let locales = content.as_object().into_iter().flat_map(|locales| locales.values());
    let mut candidates = [content, &content["zh_cn"], &content["en_us"]].into_iter().chain(locales);
    let has_text = |post: &&Value| !field(post, "title").is_empty() || !rows(post).is_empty();
    let Some(post) = candidates.find(has_text) else { return String::new() };
    let lines = rows(post).iter().map(|row| list(row).iter().map(|node| of_node(node, mentions)).collect());
    let lines: Vec<String> = [field(post, "title").to_owned()].into_iter().chain(lines).collect();
    lines.join("\n").trim_matches('\n').to_owned()
}

fn rows(post: &Value) -> &[Value] {
    match list(&post["content_v2"]) {
        [] => list(&post["content"]),
        newer => newer,
    }
}

fn of_node(node: &Value, mentions: &[Value]) -> String {
    let (text, href, user) = (field(node, "text"), field(node, "href"), field(node, "user_id"));
    match field(node, "tag") {
        "a" if text.is_empty() => href.to_owned(),
        "a" if !href.is_empty() && href != text => format!("{text} ({href})"),
        "at" => {
            let known = mention(mentions, user).map(|mention| field(mention, "name"));
            let mut names = known.into_iter().chain([field(node, "user_name"), user.trim_start_matches(['@', '_'])]);
            format!("@{}", names.find(|name| !name.is_empty()).unwrap_or_default())
        }
        "emotion" => format!("[{}]", field(node, "emoji_type")),
        "hr" => "---".to_owned(),
        _ => text.to_owned(),
    }
}

/// One pass, taking whole numbers, so that `@_user_1` is not found in `@_user_10` or in somebody's name.
fn name_mentions(text: &str, mentions: &[Value]) -> String {
    let mut pieces = text.split("@_");
    let mut named = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let rest =
            piece.strip_prefix("user_").map_or(piece, |rest| rest.trim_start_matches(|c: char| c.is_ascii_digit()));
        let key = format!("@_{}", &piece[..piece.len() - rest.len()]);
        named += &match mention(mentions, &key) {
            Some(mention) => format!("@{}{rest}", field(mention, "name")),
            None if piece.starts_with("all") => format!("@{piece}"),
            None => format!("@_{piece}"),
        };
    }
    named
}

fn mention<'a>(mentions: &'a [Value], key: &str) -> Option<&'a Value> {
    mentions.iter().find(|mention| mention["key"] == key)
}

fn field<'a>(object: &'a Value, name: &str) -> &'a str {
    object[name].as_str().unwrap_or_default()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
