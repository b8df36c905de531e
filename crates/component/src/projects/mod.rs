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

impl crate::wit::projects::Guest for crate::api::Assistant {
    fn placeholder() -> Result<(), Failure> {
        crate::api::run(|_| Ok(()))
    }
}

/// Whether a message that is not the owner's direct one is kept whole and offered to `handle`. Quick: it precedes the ack.
pub fn admits(_cx: &Context, _message: &Message) -> Result<bool> {
    Ok(false)
}

/// Offered each kept message, in order, in the inbox's transaction. False leaves it to the assistant, which takes only
/// the owner's direct ones.
pub fn handle(_cx: &Context, _message: &Message) -> Result<bool> {
    Ok(false)
}

/// dsh came or went. `live` are the turns that it still runs or has yet to report.
pub fn dsh_changed(_cx: &Context, _live: &[String]) -> Result<()> {
    Ok(())
}
