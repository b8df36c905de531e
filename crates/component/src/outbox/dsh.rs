//! Effects on dsh's sessions. They wait while dsh is closed, and repeating one is harmless.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Body, Channel, Outcome, claim, enqueue, next_try, settle};
use crate::context::Context;
use crate::error::Result;
use crate::wit::agents;

/// After this many the session is taken to be gone.
const TRIES: i32 = 5;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Request {
    Tell { session: String, text: String },
    Stop { session: String, turn: i64 },
}

impl Body for Request {
    const CHANNEL: Channel = Channel::Dsh;
}

pub fn tell(cx: &Context, session: &str, text: &str) -> Result<()> {
    enqueue(cx, [Request::Tell { session: session.into(), text: text.into() }]).map(drop)
}

pub fn stop(cx: &Context, session: &str, turn: i64) -> Result<()> {
    enqueue(cx, [Request::Stop { session: session.into(), turn }]).map(drop)
}

pub fn work(cx: &Context) -> Result<Option<Timestamp>> {
    for effect in claim::<Request>(cx, 1)? {
        let answer = match &effect.body {
            Request::Tell { session, text } => agents::tell(session, &effect.key, text),
            // By now the session may be on a later turn, which must go on.
            Request::Stop { turn, .. } if !crate::sessions::is_stopping(*turn)? => Ok(()),
            Request::Stop { session, .. } => crate::ledger::commit().map(|()| agents::stop(session))?,
        };
        let outcome = match answer {
            Ok(()) => Outcome::Delivered("done".into()),
            Err(cause) if effect.attempts < TRIES || !agents::attached() => Outcome::Unknown(cause),
            Err(cause) => {
                if let Request::Tell { text, .. } = &effect.body {
                    crate::notices::raise(cx, text)?;
                }
                Outcome::Refused(cause)
            }
        };
        settle([(&effect, outcome)])?;
    }
    next_try(Channel::Dsh)
}
