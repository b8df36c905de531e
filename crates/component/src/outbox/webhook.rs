//! Local notices at `PA24_WEBHOOK_URL`. The receiver has the key, so any failure is simply tried again.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Body, Channel, Effect, Outcome, claim, next_try, settle};
use crate::context::Context;
use crate::error::Result;
use crate::wit::notices;

const BATCH: i64 = 256;

#[derive(Serialize, Deserialize)]
pub struct Post {
    pub text: String,
    pub due_at: String,
}

impl Body for Post {
    const CHANNEL: Channel = Channel::Webhook;
}

pub fn work(cx: &Context) -> Result<Option<Timestamp>> {
    if !notices::has_webhook() {
        return Ok(None);
    }
    let effects = claim::<Post>(cx, BATCH)?;
    let notice = |Effect { key, body, .. }: &Effect<Post>| notices::Notice {
        id: key.clone(),
        text: body.text.clone(),
        due_at: body.due_at.clone(),
    };
    let answers = notices::post(&effects.iter().map(notice).collect::<Vec<_>>()).into_iter();
    let outcomes =
        answers.map(|answer| answer.map_or_else(Outcome::Unknown, |ok| Outcome::Delivered(format!("HTTP {ok}"))));
    settle(effects.iter().zip(outcomes))?;
    next_try(Channel::Webhook)
}
