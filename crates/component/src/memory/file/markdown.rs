//! A Markdown list: each item is a record, and the heading above it its topic.

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};

use super::{Given, Remarks};
use crate::text::{Lang, say};

pub fn read(markdown: &str, remarks: &mut Remarks, lang: Lang) -> Vec<Given> {
    let markdown = with_plain_bullets(markdown);
    let events = || {
        Parser::new_ext(&markdown, Options::ENABLE_TASKLISTS | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS)
            .into_offset_iter()
    };
    // The one heading of the first level is the file's title.
    let has_title =
        events().filter(|(event, _)| matches!(event, Event::End(TagEnd::Heading(HeadingLevel::H1)))).count() == 1;
    let (mut items, mut open, mut topic, mut heading) = (Vec::<Given>::new(), Vec::new(), None, None::<String>);
    let (mut line, mut counted) = (1, 0);
    for (event, range) in events() {
        if range.start > counted {
            line += markdown[counted..range.start].matches('\n').count();
            counted = range.start;
        }
        let words = match event {
            Event::Start(Tag::Item) => {
                open.push(items.len());
                items.push(Given { line, topic: topic.clone(), ..Given::default() });
                continue;
            }
            Event::End(TagEnd::Item) => {
                open.pop();
                continue;
            }
            Event::Start(Tag::Heading { .. }) if open.is_empty() => {
                heading = Some(String::new());
                continue;
            }
            Event::End(TagEnd::Heading(level)) if open.is_empty() => {
                topic = heading.take().filter(|words| !words.is_empty() && (level != HeadingLevel::H1 || !has_title));
                continue;
            }
            Event::Start(Tag::Paragraph | Tag::CodeBlock(_) | Tag::HtmlBlock) if open.is_empty() => {
                remarks.add(line, say!(lang, "列表之外的段落没有导入", "Text outside a list is not imported"));
                continue;
            }
            Event::Text(words) | Event::InlineHtml(words) | Event::Html(words) => words.into_string(),
            // What could be markup stays as it was typed: a password may hold a star.
            Event::Code(_) => markdown[range].into(),
            Event::Start(Tag::Emphasis) | Event::End(TagEnd::Emphasis) => markdown[range.start..=range.start].into(),
            Event::Start(Tag::Strong) | Event::End(TagEnd::Strong) => markdown[range.start..range.start + 2].into(),
            Event::End(TagEnd::Link | TagEnd::Image) => {
                markdown[range].rsplit_once("](").map(|(_, address)| format!(" ({address}")).unwrap_or_default()
            }
            Event::SoftBreak | Event::HardBreak | Event::End(TagEnd::Paragraph) => "\n".into(),
            _ => continue,
        };
        if let Some(text) = heading.as_mut().or(open.last().map(|item| &mut items[*item].text)) {
            *text += &words;
        }
    }
    items.iter_mut().for_each(|item| item.text = item.text.trim().into());
    items.retain(|item| !item.text.is_empty());
    items
}

/// As a word processor or a Chinese keyboard writes them: •, 1、 a dash with no space, or a wide or no-break one.
fn with_plain_bullets(markdown: &str) -> String {
    let is_mark = |mark: &str| {
        let is_number = mark.strip_suffix(['.', ')']).is_some_and(|number| number.parse::<u32>().is_ok());
        is_number || ["-", "*", "+"].contains(&mark) || !mark.is_empty() && mark.chars().all(|c| c == '#')
    };
    let plain = |line: &str| {
        let (rest, is_digit) = (line.trim_start(), |c: char| c.is_ascii_digit());
        let numbered = rest
            .strip_prefix(is_digit)
            .and_then(|rest| rest.trim_start_matches(is_digit).strip_prefix(['、', '）', '．']));
        let dashed = rest.strip_prefix('-').filter(|rest| rest.starts_with(char::is_alphabetic));
        match rest.strip_prefix(['•', '·', '●', '－']).or(numbered).or(dashed) {
            Some(item) => format!("{}- {}\n", &line[..line.len() - rest.len()], item.trim_start()),
            None => match rest.split_once(['\u{a0}', '\u{3000}']).filter(|(mark, _)| is_mark(mark)) {
                Some((mark, item)) => format!("{mark} {item}\n"),
                None => format!("{line}\n"),
            },
        }
    };
    markdown.lines().map(plain).collect()
}

/// One record as an item, which reads back as the same text.
pub fn item(text: &str) -> String {
    format!("- {}\n", text.lines().map(escaped).collect::<Vec<_>>().join("\n  "))
}

pub fn escaped(line: &str) -> String {
    let mut escaped = String::new();
    let mut at_start = true;
    for c in line.trim().chars() {
        if "\\`*_[]<>&#".contains(c) || at_start && c.is_ascii_punctuation() {
            escaped.push('\\');
        }
        match c {
            '•' | '·' | '●' | '－' | '、' | '）' | '．' if at_start => {
                escaped += &format!("&#{};", u32::from(c))
            }
            _ => escaped.push(c),
        }
        at_start &= c.is_ascii_digit();
    }
    escaped
}
