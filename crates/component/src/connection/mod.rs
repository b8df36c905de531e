use jiff::Timestamp;

use crate::context::Context;
use crate::error::Result;
use crate::health::Report;
use crate::wit::api::Failure;
use crate::wit::feishu::{Message, Press};

/// At each start, in the transaction that opens the ledger.
pub fn open(_cx: &Context) -> Result<()> {
    Ok(())
}

/// This capability's lane.
pub fn work(_cx: &Context) -> Result<Option<Timestamp>> {
    Ok(None)
}

/// Anyone's press, once it is stored and known to be new. Gives the card callback's answer if the button is ours.
pub fn press(_cx: &Context, _press: &Press) -> Result<Option<String>> {
    Ok(None)
}

pub fn health(_cx: &Context, _report: &mut Report) -> Result<()> {
    Ok(())
}

impl crate::wit::setup::Guest for crate::api::Assistant {
    fn placeholder() -> Result<(), Failure> {
        crate::api::run(|_| Ok(()))
    }
}

pub const ACTIONS: &[crate::tools::Declared] = &[];

/// Sees anyone's message as it is received, in the same transaction. True if set-up has used it, so that it is
/// stored without its text and starts nothing else. Also called for a repeated push.
pub fn claims(_cx: &Context, _message: &Message) -> Result<bool> {
    Ok(false)
}
