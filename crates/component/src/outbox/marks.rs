//! Marks on a message in Feishu. They have no key, so a try that may have landed is the last.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Body, Channel, Outcome, backoff, claim, next_try, settle};
use crate::context::Context;
use crate::error::Result;
use crate::wit::feishu::{self, Error};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mark {
    /// The urgent flag, on a message of ours.
    Urgent(String),
    /// A reaction on the owner's message, while its answer takes a while.
    OnIt(String),
}

impl Body for Mark {
    const CHANNEL: Channel = Channel::Mark;
}

pub(super) fn work(cx: &Context, owner: &str, may_spend: bool) -> Result<Option<Timestamp>> {
    for effect in claim::<Mark>(cx, 1)? {
        // A mark that comes much later than its message is no help.
        let (answer, tries) = match &effect.body {
            _ if effect.unknown_since.is_some() => {
                (Err(Error::Unknown("the assistant stopped while setting it".into())), 0)
            }
            Mark::Urgent(message) => (feishu::urge(message, owner), 5),
            Mark::OnIt(_) if !may_spend => {
                (Err(Error::Refused("the month's last calls are kept for reminders".into())), 0)
            }
            Mark::OnIt(message) => (feishu::react(message, "OnIt"), 1),
        };
        let outcome = match answer {
            Ok(()) => Outcome::Delivered("marked".into()),
            Err(Error::Later(delay)) if effect.attempts < tries => {
                Outcome::Later(delay.cause, backoff(effect.attempts))
            }
            Err(Error::Unknown(cause)) => Outcome::Abandoned(cause),
            Err(other) => Outcome::Refused(other.cause()),
        };
        settle([(&effect, outcome)])?;
    }
    next_try(Channel::Mark)
}
