//! PLACEHOLDER.

use jiff::Timestamp;

use super::NoteId;
use crate::context::Context;
use crate::error::Result;
use crate::tools::Declared;

pub const ACTIONS: &[Declared] = &[];

/// Its lane.
pub fn work(_: &Context) -> Result<Option<Timestamp>> {
    Ok(None)
}

/// Begins the note's next version, in the caller's transaction. Its lane does the rest.
pub fn publish(_: &Context, _: NoteId, _: &super::transcription::Transcription) -> Result<()> {
    Ok(())
}
