//! Compares a page's reading with its true text.

use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use super::draft::Reading;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Score {
    /// Of the reference.
    pub characters: usize,
    /// The fewest characters to insert, delete or replace.
    pub errors: usize,
    /// Those of them that lie in a doubt.
    pub flagged_errors: usize,
    /// Of the transcript, and how many of those lie in a doubt. A model that doubts everything flags every error.
    pub transcribed: usize,
    pub doubted: usize,
}

impl Score {
    pub fn plus(self, other: Score) -> Score {
        Score {
            characters: self.characters + other.characters,
            errors: self.errors + other.errors,
            flagged_errors: self.flagged_errors + other.flagged_errors,
            transcribed: self.transcribed + other.transcribed,
            doubted: self.doubted + other.doubted,
        }
    }
}

/// Handwriting does not show spacing, the width of a character or the shape of a quotation mark or a dash.
pub fn characters(text: &str) -> Vec<char> {
    let plain = |c| match c {
        '‘' | '’' => '\'',
        '“' | '”' => '"',
        '‐'..='―' | '−' => '-',
        c => c,
    };
    text.nfkc().filter(|c| !c.is_whitespace() && !matches!(c, '\u{200b}' | '\u{feff}')).map(plain).collect()
}

/// A page that never came back has no reading.
pub fn score(reference: &str, reading: Option<&Reading>) -> Score {
    let (truth, read) = (characters(reference), reading.map_or_else(Vec::new, |it| characters(&it.transcript)));
    let mut doubted = vec![false; read.len()];
    for doubt in reading.iter().flat_map(|it| &it.doubts) {
        // Words that occur more than once are doubted only where the region is, going by its height on the page.
        let (text, near) =
            (characters(&doubt.text), read.len() * usize::from(doubt.region[1] + doubt.region[3]) / 2000);
        let places = (0..read.len()).filter(|at| read[*at..].starts_with(&text));
        if let Some(at) = places.min_by_key(|at| at.abs_diff(near)) {
            doubted[at..at + text.len()].fill(true);
        }
    }
    let (errors, flagged_errors) = edits(&truth, &read, &doubted);
    let doubted = doubted.iter().filter(|it| **it).count();
    Score { characters: truth.len(), errors, flagged_errors, transcribed: read.len(), doubted }
}

/// The edit distance, and how many of its edits are flagged: the fewest, where several alignments are as good.
/// A character that was left out is flagged if a doubt touches the gap.
fn edits(truth: &[char], read: &[char], doubted: &[bool]) -> (usize, usize) {
    let edit = |(errors, flagged): (usize, usize), is_flagged: bool| (errors + 1, flagged + usize::from(is_flagged));
    let gap = |at: usize| doubted[at.saturating_sub(1)..doubted.len().min(at + 1)].contains(&true);
    let gaps: Vec<bool> = (0..=read.len()).map(gap).collect();
    let mut row = vec![(0, 0)];
    for (at, is_doubted) in doubted.iter().enumerate() {
        row.push(edit(row[at], *is_doubted));
    }
    for wanted in truth {
        let mut diagonal = row[0];
        row[0] = edit(row[0], gaps[0]);
        for (at, found) in read.iter().enumerate() {
            let paired = if found == wanted { diagonal } else { edit(diagonal, doubted[at]) };
            diagonal = row[at + 1];
            row[at + 1] = paired.min(edit(row[at], doubted[at])).min(edit(diagonal, gaps[at + 1]));
        }
    }
    row[read.len()]
}
