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

/// The lane that reads Feishu and asks the model, ahead of a digest's time.
pub fn advise(_: &Context) -> Result<Option<Timestamp>> {
    Ok(None)
}

/// Events were made, moved or cancelled, so meeting prep may be due at other times.
pub fn calendar_changed() {}
