//! PLACEHOLDER.

use crate::context::Context;
use crate::error::Result;

/// The owner was sent this unasked, so a short reply may be about it.
pub fn shown(_: &Context, _text: &str) -> Result<()> {
    Ok(())
}
