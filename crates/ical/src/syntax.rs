//! Content lines. They are unfolded as bytes, because real files fold in the middle of a character, and each keeps
//! its line number for the messages.

use std::borrow::Cow;

use crate::remark::{Result, quoted, remark};

/// Only attachments are longer, and they are not read.
const LONGEST_LINE: usize = 1 << 20;
/// In bytes, without the line break.
const FOLD_AT: usize = 75;

/// Where a line begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub offset: usize,
    pub line: u32,
}

/// The unfolded lines from a place on. Any run of CR and LF is one break.
pub struct Lines<'a> {
    file: &'a [u8],
    next: Place,
    /// White space after a BEGIN was added to every line, and is no part of a folded value.
    padding: &'a [u8],
}

pub struct Unfolded<'a> {
    pub place: Place,
    bytes: Cow<'a, [u8]>,
    too_long: bool,
}

pub struct Property<'a> {
    pub line: u32,
    text: Cow<'a, str>,
    name_end: usize,
    colon: usize,
    too_long: bool,
}

impl<'a> Lines<'a> {
    pub fn new(file: &'a [u8], from: Place) -> Lines<'a> {
        Lines { file, next: from, padding: &[] }
    }

    /// Takes the rest of a line of the file, and the break after it.
    fn piece(&mut self) -> &'a [u8] {
        let is_break = |byte: &u8| matches!(byte, b'\r' | b'\n');
        let rest = &self.file[self.next.offset..];
        let (piece, rest) = rest.split_at(rest.iter().position(is_break).unwrap_or(rest.len()));
        let breaks = &rest[..rest.iter().take_while(|byte| is_break(byte)).count()];
        let feeds = breaks.iter().filter(|byte| **byte == b'\n').count();
        self.next.line += if feeds > 0 { feeds } else { breaks.len() } as u32;
        self.next.offset += piece.len() + breaks.len();
        if piece.get(..6).is_some_and(|start| start.eq_ignore_ascii_case(b"BEGIN:")) {
            self.padding = &piece[piece.trim_ascii_end().len()..];
        }
        piece.strip_suffix(self.padding).unwrap_or(piece)
    }
}

impl<'a> Iterator for Lines<'a> {
    type Item = Unfolded<'a>;

    fn next(&mut self) -> Option<Unfolded<'a>> {
        while self.next.offset < self.file.len() {
            let (place, first) = (self.next, self.piece());
            // Files that were joined keep their byte-order marks.
            let first = first.strip_prefix("\u{feff}".as_bytes()).unwrap_or(first);
            let mut too_long = first.len() > LONGEST_LINE;
            let mut bytes = Cow::Borrowed(&first[..first.len().min(LONGEST_LINE)]);
            while matches!(self.file.get(self.next.offset), Some(b' ' | b'\t')) {
                let more = self.piece().get(1..).unwrap_or_default();
                too_long |= bytes.len() + more.len() > LONGEST_LINE;
                if !too_long {
                    bytes.to_mut().extend_from_slice(more);
                }
            }
            if !bytes.trim_ascii().is_empty() {
                return Some(Unfolded { place, bytes, too_long });
            }
        }
        None
    }
}

impl<'a> Unfolded<'a> {
    pub fn begins_with(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.bytes.get(..name.len()).is_some_and(|it| it.eq_ignore_ascii_case(name.as_bytes())))
    }

    pub fn parse(self) -> Result<Property<'a>> {
        let (line, too_long) = (self.place.line, self.too_long);
        let text = match self.bytes {
            bytes if too_long => Some(Cow::Owned(String::from_utf8_lossy(&bytes).into_owned())),
            Cow::Borrowed(bytes) => str::from_utf8(bytes).ok().map(Cow::Borrowed),
            Cow::Owned(bytes) => String::from_utf8(bytes).ok().map(Cow::Owned),
        };
        let text = text.ok_or_else(|| {
            remark!(
                line,
                "不是 UTF-8 文本。请把文件另存为 UTF-8。",
                "This is not UTF-8 text. Save the file again as UTF-8."
            )
        })?;
        let name_end = text.bytes().position(|byte| matches!(byte, b';' | b':')).unwrap_or_default();
        // Exchange has been seen to close the quotes of a TZID only after the value.
        let colon = unquoted(&text, b':').next().or_else(|| text.rfind(':'));
        match colon.filter(|colon| *colon >= name_end && is_name(text[..name_end].trim_ascii())) {
            Some(colon) => Ok(Property { line, text, name_end, colon, too_long }),
            None => {
                let text = quoted(&text);
                Err(remark!(
                    line,
                    "「{text}」不是「名称:值」的形式。如果它接着上一行，请在行首加一个空格；否则请删掉它。",
                    "“{text}” is not of the form NAME:value. If it continues the line above, start it with a space; otherwise remove it."
                ))
            }
        }
    }
}

pub fn is_name(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | b'.'))
}

/// The positions of a separator outside double quotes.
fn unquoted(text: &str, separator: u8) -> impl Iterator<Item = usize> {
    let mut in_quotes = false;
    text.bytes().enumerate().filter_map(move |(index, byte)| {
        in_quotes ^= byte == b'"';
        (byte == separator && !in_quotes).then_some(index)
    })
}

impl Property<'_> {
    pub fn name(&self) -> &str {
        self.text[..self.name_end].trim_ascii()
    }

    pub fn is(&self, name: &str) -> bool {
        self.name().eq_ignore_ascii_case(name)
    }

    pub fn value(&self) -> &str {
        self.text[self.colon + 1..].trim()
    }

    pub fn says(&self, word: &str) -> bool {
        self.value().eq_ignore_ascii_case(word)
    }

    pub fn parameter(&self, wanted: &str) -> Option<&str> {
        let all = &self.text[self.name_end..self.colon];
        let ends = unquoted(all, b';').skip(1).chain([all.len()]);
        unquoted(all, b';').zip(ends).find_map(|(start, end)| {
            let (name, value) = all[start + 1..end].split_once('=')?;
            name.trim().eq_ignore_ascii_case(wanted).then(|| value.trim().trim_matches('"').trim())
        })
    }

    /// Refuses a value that cannot be read whole and as it stands.
    pub fn check_readable(&self) -> Result<()> {
        let (line, name) = (self.line, quoted(self.name()));
        if self.too_long {
            return Err(remark!(line, "{name} 超过了 1 MiB。请缩短它。", "{name} is over 1 MiB. Shorten it."));
        }
        match self.parameter("ENCODING").filter(|encoding| !encoding.eq_ignore_ascii_case("8BIT")).map(quoted) {
            Some(encoding) => Err(remark!(
                line,
                "{name} 用了 {encoding} 编码。请重新导出为 iCalendar 2.0（.ics）。",
                "{name} is encoded as {encoding}. Export the calendar again as iCalendar 2.0 (.ics)."
            )),
            None => Ok(()),
        }
    }

    /// The value as TEXT, without white space around it.
    pub fn text(&self) -> String {
        let (mut text, mut rest) = (String::with_capacity(self.value().len()), self.value());
        while let Some((before, after)) = rest.split_once('\\') {
            let (meant, length) = match after.bytes().next() {
                Some(b'n' | b'N') => ('\n', 1),
                Some(byte @ (b'\\' | b';' | b',' | b':' | b'"')) => (char::from(byte), 1),
                _ => ('\\', 0),
            };
            text.push_str(before);
            text.push(meant);
            rest = &after[length..];
        }
        text.push_str(rest);
        text.retain(is_text);
        text.trim().to_owned()
    }
}

/// The format has no way to carry other control characters.
fn is_text(c: char) -> bool {
    !c.is_control() || matches!(c, '\n' | '\t')
}

pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.trim().chars().filter(|c| is_text(*c)) {
        match c {
            '\n' => escaped.push_str("\\n"),
            '\\' | ';' | ',' => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
    }
    escaped
}

/// Appends a line, folded between characters.
pub fn put(out: &mut String, line: &str) {
    let (mut rest, mut room) = (line, FOLD_AT);
    while rest.len() > room {
        let (piece, more) = rest.split_at(rest.floor_char_boundary(room));
        out.extend([piece, "\r\n "]);
        (rest, room) = (more, FOLD_AT - 1);
    }
    out.extend([rest, "\r\n"]);
}

/// A BEGIN and its END, with what lies between. It is read from a file whose lines and nesting have been checked.
#[derive(Default)]
pub struct Component<'a> {
    pub line: u32,
    pub properties: Vec<Property<'a>>,
    pub children: Vec<Component<'a>>,
}

impl<'a> Component<'a> {
    /// Keeps only the properties that are `wanted`, and those that are empty say nothing.
    pub fn read(file: &'a [u8], begin: Place, wanted: &[&str]) -> Result<Component<'a>> {
        let mut lines = Lines::new(file, begin);
        lines.next();
        Component::rest(&mut lines, begin.line, wanted)
    }

    fn rest(lines: &mut Lines<'a>, line: u32, wanted: &[&str]) -> Result<Component<'a>> {
        let mut component = Component { line, ..Component::default() };
        while let Some(property) = lines.find_map(|next| next.parse().ok()).filter(|next| !next.is("END")) {
            if property.is("BEGIN") {
                component.children.push(Component::rest(lines, property.line, wanted)?);
            } else if wanted.iter().any(|name| property.is(name)) && !property.value().is_empty() {
                property.check_readable()?;
                component.properties.push(property);
            }
        }
        Ok(component)
    }

    pub fn all(&self, name: &'static str) -> impl Iterator<Item = &Property<'a>> {
        self.properties.iter().filter(move |property| property.is(name))
    }

    pub fn first(&self, name: &'static str) -> Option<&Property<'a>> {
        self.all(name).next()
    }

    /// For a property of which two that differ would leave the meaning open.
    pub fn only(&self, name: &'static str) -> Result<Option<&Property<'a>>> {
        let first = self.first(name);
        match first.and_then(|first| self.all(name).find(|other| other.text != first.text)) {
            Some(other) => Err(remark!(
                other.line,
                "{name} 出现了两次，而且不一样。请删掉一个。",
                "{name} is given twice, and the two differ. Remove one."
            )),
            None => Ok(first),
        }
    }

    pub fn text(&self, name: &'static str) -> String {
        self.first(name).map(Property::text).unwrap_or_default()
    }

    pub fn says(&self, name: &'static str, word: &str) -> bool {
        self.first(name).is_some_and(|property| property.says(word))
    }
}
