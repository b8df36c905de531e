//! Handwritten notes: pages are gathered, transcribed, and reviewed as versions of a document.

pub mod pages;
pub mod review;
mod transcription;

pub type NoteId = crate::ledger::Id<'N'>;

/// Whether a text of ours names a note, and so may repeat the words of its pages.
pub fn may_be_quoted_in(text: &str) -> bool {
    text.match_indices("N-").any(|(at, mark)| text[at + mark.len()..].starts_with(|c: char| c.is_ascii_digit()))
}
