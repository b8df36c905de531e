//! From photos to a transcription.

use jiff::Timestamp;

use super::NoteId;
use crate::context::Context;
use crate::error::Result;
use crate::ledger::{self, Json};
use crate::tools::Declared;
use crate::wit::photos::Picture;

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
    /// An upright JPEG of at most 2000 px a side.
    pub copy: Picture,
}

/// In order.
pub fn of(note: NoteId) -> Result<Vec<Page>> {
    let sql = "SELECT original, copy FROM pa24.note_photo WHERE note = $1 AND state = 'kept' ORDER BY sent_at, id";
    let rows: Vec<(Json<Picture>, Json<Picture>)> = ledger::query(sql, &[&note])?;
    let page = |(number, (Json(Picture { path, sha256, .. }), Json(copy)))| Page { number, path, sha256, copy };
    Ok((1..).zip(rows).map(page).collect())
}
