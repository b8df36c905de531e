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

pub type TaskId = crate::ledger::Id<'T'>;

/// When an open task is next due, at or after `from`. For a day, the hour at which to remind of it.
pub fn next_due(_: &Context, _: TaskId, _from: Timestamp) -> Result<Option<Timestamp>> {
    Ok(None)
}

pub fn next_follow_up(_: &Context, _: TaskId, _from: Timestamp) -> Result<Option<Timestamp>> {
    Ok(None)
}

/// Feishu says that a task has changed. This only stores that, and wakes the lane.
pub fn changed_in_feishu(_: &Context, _guid: &str) -> Result<()> {
    Ok(())
}
