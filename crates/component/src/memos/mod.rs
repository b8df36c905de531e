//! PLACEHOLDER.

use jiff::Timestamp;

use crate::context::Context;
use crate::error::Result;
use crate::tools::Declared;

pub const ACTIONS: &[Declared] = &[];

/// Its lane.
pub fn work(_: &Context) -> Result<Option<Timestamp>> {
    Ok(None)
}
