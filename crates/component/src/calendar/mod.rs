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

pub type EventId = crate::ledger::Id<'E'>;

/// When an event or its series next starts, at or after `from`. For a day, the hour at which to remind of it.
pub fn next_start(_: &Context, _: EventId, _from: Timestamp) -> Result<Option<Timestamp>> {
    Ok(None)
}

/// Feishu says that a calendar has changed. This only stores that, and wakes the lane.
pub fn changed_in_feishu(_: &Context, _calendar: &str) -> Result<()> {
    Ok(())
}
