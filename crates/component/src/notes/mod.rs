//! Handwritten notes: pages are gathered, transcribed, and reviewed as versions of a document.

pub mod pages;
pub mod review;
mod transcription;

pub type NoteId = crate::ledger::Id<'N'>;
