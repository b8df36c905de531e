//! What is said of a file: why it is refused, what was skipped, and how something open to doubt was read.

use pa24_time::Lang;

/// Skipped items past this many are only counted.
const MOST_NAMED: usize = 1000;
const MOST_NOTES: usize = 50;

pub(crate) type Result<T, E = Remark> = std::result::Result<T, E>;

#[derive(Clone, Debug, PartialEq)]
pub struct Remark {
    pub line: u32,
    pub zh: String,
    pub en: String,
}

/// `remark!(line, "缺少 {name}", "{name} is missing")`.
macro_rules! remark {
    ($line:expr, $zh:literal, $en:literal $(,)?) => {
        $crate::Remark { line: $line, zh: format!($zh), en: format!($en) }
    };
}
pub(crate) use remark;

impl Remark {
    pub fn words(&self, lang: Lang) -> &str {
        if lang == Lang::Zh { &self.zh } else { &self.en }
    }

    /// With its line.
    pub fn text(&self, lang: Lang) -> String {
        match lang {
            Lang::Zh => format!("第 {} 行：{}", self.line, self.zh),
            Lang::En => format!("Line {}: {}", self.line, self.en),
        }
    }

    /// Puts an item's title in front.
    pub fn about(self, title: &str) -> Remark {
        let (Remark { line, zh, en }, title) = (self, quoted(title));
        if title.is_empty() {
            return Remark { line, zh: format!("这一项{zh}"), en: format!("This {en}") };
        }
        Remark { line, zh: format!("「{title}」{zh}"), en: format!("“{title}” {en}") }
    }
}

impl std::fmt::Display for Remark {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&self.text(Lang::En))
    }
}

impl std::error::Error for Remark {}

#[derive(Debug, Default)]
pub struct Report {
    pub skipped: u32,
    /// The first of those skipped.
    pub named: Vec<Remark>,
    /// Each is given once, at the first line that it applies to.
    pub notes: Vec<Remark>,
}

impl Report {
    pub fn skip(&mut self, why: Remark) {
        self.skipped += 1;
        if self.named.len() < MOST_NAMED {
            self.named.push(why);
        }
    }

    pub fn note(&mut self, note: Remark) {
        if self.notes.len() < MOST_NOTES && self.notes.iter().all(|known| known.en != note.en) {
            self.notes.push(note);
        }
    }
}

/// The start of a file's text, safe to print.
pub(crate) fn quoted(text: &str) -> String {
    let mut characters = text.trim().chars().map(|c| if c.is_control() { ' ' } else { c });
    let mut start: String = characters.by_ref().take(80).collect();
    start.extend(characters.next().map(|_| '…'));
    start
}
