//! Text to words. A word is a run of letters, a run of digits, or one character of a script that has no spaces.

use std::ops::Range;

use unicode_normalization::char::{decompose_compatible, is_combining_mark};

/// Traditional characters in order, each with its Simplified form. From OpenCC, through `build.rs`.
static SIMPLIFIED: &[(char, char)] = include!(concat!(env!("OUT_DIR"), "/simplified.rs"));

#[derive(Clone, Copy, PartialEq)]
pub enum Script {
    Letters,
    Digits,
    Character,
}

/// What lies between a word and the one before.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Gap {
    None,
    /// Spaces, or a mark such as those of "e-mail" and "v2.3".
    Space,
    Break,
}

pub struct Word {
    /// Folded.
    pub text: String,
    pub script: Script,
    pub gap: Gap,
    /// Bytes of the original text.
    pub range: Range<usize>,
}

pub fn each_word(text: &str, mut take: impl FnMut(&Word)) {
    let mut word = Word { text: String::new(), script: Script::Letters, gap: Gap::Break, range: 0..0 };
    let mut gap = Gap::Break;
    for (at, original) in text.char_indices() {
        let end = at + original.len_utf8();
        fold(original, |c| {
            let Some(script) = script(c) else {
                let joins = matches!(c, ' ' | '-' | '_' | '\'' | '’') || matches!(c, '.' | '/') && gap == Gap::None;
                let after_mark = at > 0 && text.as_bytes()[at - 1] == b'.';
                gap = if joins && !after_mark && gap != Gap::Break { Gap::Space } else { Gap::Break };
                return;
            };
            if gap != Gap::None || script != word.script || script == Script::Character {
                if !word.text.is_empty() {
                    take(&word);
                }
                word.text.clear();
                (word.script, word.gap, word.range.start) = (script, gap, at);
            }
            word.text.push(c);
            (word.range.end, gap) = (end, Gap::None);
        });
    }
    if !word.text.is_empty() {
        take(&word);
    }
}

/// Gives a character in its plainest form: lower case, half-width, Simplified and without accents.
pub fn fold(c: char, mut take: impl FnMut(char)) {
    let simplified = |c| SIMPLIFIED.binary_search_by_key(&c, |pair| pair.0).map_or(c, |index| SIMPLIFIED[index].1);
    match c {
        '\0'..='\x7f' => take(c.to_ascii_lowercase()),
        '\u{4e00}'..='\u{9fff}' => take(simplified(c)),
        // A Hangul syllable stays whole.
        '\u{ac00}'..='\u{d7a3}' => take(c),
        _ => decompose_compatible(c, |part| match part {
            // Accents, and what cannot be seen.
            '\u{300}'..='\u{36f}' | '\u{ad}' | '\u{200b}'..='\u{200d}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}' => {}
            _ => simplified(part).to_lowercase().for_each(&mut take),
        }),
    }
}

fn script(c: char) -> Option<Script> {
    match c {
        'a'..='z' => Some(Script::Letters),
        '0'..='9' => Some(Script::Digits),
        '\0'..='\x7f' => None,
        // Han, Thai and Lao, kana, Hangul, and emoji.
        '\u{3400}'..='\u{9fff}'
        | '\u{20000}'..='\u{3ffff}'
        | '〇'
        | '\u{e00}'..='\u{eff}'
        | '\u{3041}'..='\u{30fa}'
        | '\u{ac00}'..='\u{d7a3}'
        | '\u{2600}'..='\u{27bf}'
        | '\u{1f300}'..='\u{1faff}' => Some(Script::Character),
        _ => (c.is_alphanumeric() || is_combining_mark(c)).then_some(Script::Letters),
    }
}

impl Word {
    /// Whether it only holds a sentence together.
    pub fn is_filler(&self) -> bool {
        match self.script {
            Script::Digits => false,
            Script::Character => self.text.starts_with([
                '的', '了', '是', '在', '我', '你', '他', '她', '它', '们', '这', '那', '哪', '什', '么', '吗', '呢',
                '吧', '啊', '和', '与', '或', '及', '个', '也', '都', '就', '把', '被', '谁', '怎', '些', '有', '着',
            ]),
            Script::Letters => ENGLISH_FILLERS.binary_search(&self.text.as_str()).is_ok(),
        }
    }
}

/// In order.
const ENGLISH_FILLERS: &[&str] = &[
    "a", "about", "am", "an", "and", "are", "as", "at", "be", "been", "being", "but", "by", "can", "could", "did",
    "do", "does", "for", "from", "had", "has", "have", "he", "her", "him", "his", "how", "i", "if", "in", "into", "is",
    "it", "its", "me", "my", "no", "not", "of", "on", "or", "our", "s", "she", "should", "so", "t", "than", "that",
    "the", "their", "them", "then", "there", "these", "they", "this", "those", "to", "was", "we", "were", "what",
    "when", "where", "which", "who", "whom", "why", "will", "with", "would", "you", "your",
];
