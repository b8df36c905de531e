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

pub struct Page {
    pub number: i32,
    /// The original, relative to the workspace.
    pub path: String,
    pub sha256: String,
}

/// In order.
pub fn of(_: NoteId) -> Result<Vec<Page>> {
    Ok(Vec::new())
}
