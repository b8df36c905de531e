//! Feishu's urgent flag on a message that we sent. It has no key, so a try that may have landed is the last.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Body, Channel, Outcome, backoff, claim, next_try, settle};
use crate::context::Context;
use crate::error::Result;
use crate::wit::feishu::{self, Error};

/// A flag that comes much later than its message is no help.
const TRIES: i32 = 5;

#[derive(Serialize, Deserialize)]
pub struct Flag {
    pub message: String,
}

impl Body for Flag {
    const CHANNEL: Channel = Channel::Urgent;
}

pub fn work(cx: &Context, owner: &str) -> Result<Option<Timestamp>> {
    for effect in claim::<Flag>(cx, 1)? {
        let outcome = match effect.unknown_since.is_none().then(|| feishu::urge(&effect.body.message, owner)) {
            None => Outcome::Abandoned("the assistant stopped while setting the urgent flag".into()),
            Some(Ok(())) => Outcome::Delivered("flagged".into()),
            Some(Err(Error::Later(delay))) if effect.attempts < TRIES => {
                Outcome::Later(delay.cause, backoff(effect.attempts))
            }
            Some(Err(Error::Refused(cause) | Error::Later(feishu::Delay { cause, .. }))) => Outcome::Refused(cause),
            Some(Err(Error::Unknown(cause))) => Outcome::Abandoned(cause),
        };
        settle([(&effect, outcome)])?;
    }
    next_try(Channel::Urgent)
}
