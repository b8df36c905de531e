//! A version as a Markdown file beside its pictures. It is read a line at a time, so that nothing in it is hidden from
//! the fingerprint.

use super::contents::{Line, Picture};

/// Of normalised lines.
pub fn write(lines: &[Line], mark: &str) -> String {
    let each = |line: &Line| match line {
        Line::Title(text) => Some(format!("# {} · {mark}\n", escaped(text))),
        Line::Heading(text) => Some(format!("## {}\n", escaped(text))),
        Line::Text(text) => Some(format!("{}\n", escaped(text))),
        Line::Bullet(text) => Some(format!("- {}\n", escaped(text))),
        Line::Picture(picture) => Some(format!("![{}]({})\n", picture.label, file_name(picture))),
        Line::Foreign(_) | Line::Uncut { .. } => None,
    };
    lines.iter().filter_map(each).collect::<Vec<_>>().join("\n")
}

fn file_name(picture: &Picture) -> &str {
    picture.image.path.rsplit('/').next().unwrap_or_default()
}

/// `image` says what a label and an address stand for. Where they lead to nothing, the line is text.
pub fn read<E>(text: &str, mut image: impl FnMut(&str, &str) -> Result<Option<Line>, E>) -> Result<Vec<Line>, E> {
    let mut lines = Vec::new();
    for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let address = line.strip_prefix("![").and_then(|rest| rest.strip_suffix(')')?.split_once("]("));
        lines.push(match (address, line.split_once(' ')) {
            (Some((label, address)), _) => image(label, address)?.unwrap_or_else(|| Line::Text(line.into())),
            (_, Some(("#", text))) if lines.is_empty() => Line::Title(unescaped(text)),
            (_, Some((marks, text))) if marks.chars().all(|c| c == '#') => Line::Heading(unescaped(text)),
            (_, Some(("-" | "*", text))) => Line::Bullet(unescaped(text)),
            _ => Line::Text(unescaped(line)),
        });
    }
    Ok(lines)
}

/// So that nothing in a line becomes a heading, a list, a link, an image, a formula or HTML.
fn escaped(text: &str) -> String {
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    let mut escaped = String::new();
    for (place, c) in text.char_indices() {
        let opens = place == 0 && "-+=".contains(c) || place == digits && digits > 0 && ".)".contains(c);
        if opens || "\\`*_[]<>&~|$#".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

fn unescaped(text: &str) -> String {
    let (mut plain, mut characters) = (String::new(), text.chars().peekable());
    while let Some(c) = characters.next() {
        plain.push(characters.next_if(|next| c == '\\' && next.is_ascii_punctuation()).unwrap_or(c));
    }
    plain
}
