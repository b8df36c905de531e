//! The part of a long text that a question is about.

use crate::Question;
use crate::terms::each_token;

impl Question<'_> {
    /// The `length` characters of `text` that hold most of the question, with … where the text goes on.
    pub fn snippet(&self, text: &str, length: usize) -> String {
        let starts: Vec<usize> = text.char_indices().map(|(at, _)| at).chain([text.len()]).collect();
        let Some(last_start) = (starts.len() - 1).checked_sub(length).filter(|more| *more > 0) else {
            return text.into();
        };
        let mut matches = Vec::new();
        each_token(text, |token| {
            let at = |byte| starts.partition_point(|start| *start < byte);
            matches.extend(self.clue(token.term()).map(|clue| (at(token.range.start)..at(token.range.end), clue)));
        });

        // Slides over the matches, counting each clue once. A quarter of the length is kept for what leads up to them.
        let worth = |clue: usize| if self.clues[clue].whole { 4 } else { 1 };
        let (mut counts, mut sum, mut first, mut best) = (vec![0; self.clues.len()], 0, 0, (0, 0));
        for (index, (range, clue)) in matches.iter().enumerate() {
            sum += if counts[*clue] == 0 { worth(*clue) } else { 0 };
            counts[*clue] += 1;
            while first < index && range.end - matches[first].0.start > length - length / 4 {
                let left = matches[first].1;
                counts[left] -= 1;
                sum -= if counts[left] == 0 { worth(left) } else { 0 };
                first += 1;
            }
            if sum > best.0 {
                best = (sum, matches[first].0.start);
            }
        }
        let start = best.1.saturating_sub(length / 4).min(last_start);
        let mark = |cut| if cut { "…" } else { "" };
        [mark(start > 0), text[starts[start]..starts[start + length]].trim(), mark(start < last_start)].concat()
    }
}
