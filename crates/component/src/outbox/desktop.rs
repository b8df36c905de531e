//! Desktop notifications. They have no key, so each is tried once; its notice stays in the unread list anyway.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Body, Channel, Outcome, claim, next_try, settle};
use crate::context::Context;
use crate::error::Result;
use crate::wit::notices;

#[derive(Serialize, Deserialize)]
pub struct Notification {
    pub text: String,
}

impl Body for Notification {
    const CHANNEL: Channel = Channel::Desktop;
}

pub fn work(cx: &Context) -> Result<Option<Timestamp>> {
    for effect in claim::<Notification>(cx, 1)? {
        let outcome = match effect.unknown_since {
            Some(_) => Outcome::Abandoned("the assistant stopped while showing it".into()),
            None => notices::show("24私助", &effect.body.text)
                .map_or_else(Outcome::Refused, |()| Outcome::Delivered("shown".into())),
        };
        settle([(&effect, outcome)])?;
    }
    next_try(Channel::Desktop)
}
