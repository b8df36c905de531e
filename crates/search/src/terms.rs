//! Words to terms: each word, and each two words side by side. Pairs of characters stand in for a dictionary.

use std::borrow::Cow;
use std::ops::Range;

use rust_stemmers::{Algorithm, Stemmer};

use crate::words::{Gap, Script, each_word, fold};

/// Longer runs of letters are not English.
const LONGEST_STEMMED: usize = 30;

/// A term is known by a 48-bit hash, so the index holds no words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Term(pub(crate) u64);

impl Term {
    fn of(parts: &[&str]) -> Term {
        // FNV-1a, and then a shuffle, since its top bits choose the page.
        let bytes = parts.iter().flat_map(|part| part.bytes());
        let hash =
            bytes.fold(0xcbf2_9ce4_8422_2325, |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
        Term((hash ^ hash >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 16)
    }

    /// The term that all records of a topic have, and no text can.
    pub(crate) fn topic(topic: &str) -> Term {
        let mut folded = String::new();
        topic.trim().chars().for_each(|c| fold(c, |c| folded.push(c)));
        Term::of(&["#", &folded])
    }

    /// Its page in a segment of 65,536 pages. See [`crate::Segment::pages`].
    pub fn place(self) -> u16 {
        (self.0 >> 32) as u16
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// 的, "the".
    Filler,
    Character,
    /// A number of one or two digits.
    SmallNumber,
    Word,
    /// Two that touch, or of which one is a character: 预算, A4, 3月.
    Pair,
    /// A pair with a filler in it. Most straddle two words, but 目的 and 现在 do not.
    LoosePair,
    /// Two words with a space, or nothing but fillers, between them.
    Phrase,
}

pub struct Token<'a> {
    /// Its spelling, in pieces.
    parts: [&'a str; 3],
    pub kind: Kind,
    /// Bytes of the text.
    pub range: Range<usize>,
}

impl Token<'_> {
    pub fn term(&self) -> Term {
        Term::of(&self.parts)
    }

    pub fn spelling(&self) -> String {
        self.parts.concat()
    }
}

/// A word comes before the pair that it ends.
pub fn each_token(text: &str, mut take: impl FnMut(Token)) {
    let stemmer = Stemmer::create(Algorithm::English);
    // The word before, and the last that was not an English filler, while nothing has broken the run.
    let (mut before, mut last) = (Before::default(), Before::default());
    each_word(text, |word| {
        let kind = match word.script {
            _ if word.is_filler() => Kind::Filler,
            Script::Character => Kind::Character,
            Script::Digits if word.text.len() <= 2 => Kind::SmallNumber,
            _ => Kind::Word,
        };
        let stem = match word.script {
            Script::Letters if kind == Kind::Word && word.text.len() <= LONGEST_STEMMED => stemmer.stem(&word.text),
            // 09 is 9.
            Script::Digits if word.text.len() == 2 => Cow::from(word.text.strip_prefix('0').unwrap_or(&word.text)),
            _ => Cow::from(&word.text),
        };
        take(Token { parts: [&stem, "", ""], kind, range: word.range.clone() });

        let (character, filler) = (word.script == Script::Character, kind == Kind::Filler);
        // "Wi-Fi" is "wifi", but 2.3 is not 23.
        let joint = if word.script == Script::Digits { "_" } else { "" };
        let mut pair = |first: &Before, kind| {
            take(Token { parts: [&first.stem, joint, &stem], kind, range: first.start..word.range.end })
        };
        match word.gap {
            Gap::Break => last.stem.clear(),
            Gap::Space if character && before.character => {}
            Gap::Space if !character && !before.character => {
                if !filler && !last.stem.is_empty() {
                    pair(&last, Kind::Phrase);
                }
            }
            // A space between Chinese and Latin text is a matter of taste.
            _ => pair(
                &before,
                if filler && character || before.filler && before.character { Kind::LoosePair } else { Kind::Pair },
            ),
        }
        before.set(&stem, word.range.start, character, filler);
        if character || !filler {
            last.set(if character { "" } else { &stem }, word.range.start, character, filler);
        }
    });
}

#[derive(Default)]
struct Before {
    stem: String,
    start: usize,
    character: bool,
    filler: bool,
}

impl Before {
    fn set(&mut self, stem: &str, start: usize, character: bool, filler: bool) {
        stem.clone_into(&mut self.stem);
        (self.start, self.character, self.filler) = (start, character, filler);
    }
}

/// The terms of a text in order, as words that another engine can index.
pub fn spell(text: &str) -> Vec<String> {
    let mut terms = Vec::new();
    each_token(text, |token| terms.push(token.spelling()));
    terms
}
