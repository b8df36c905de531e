//! The stages, and the first thing that is missing.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::ledger::words;

words! {
    /// In their order.
    pub enum Stage {
        App = "app",
        Connection = "connection",
        Inspection = "inspection",
        Owner = "owner",
        Storage = "storage",
        Consent = "consent",
        Message = "message",
        Button = "button",
        Reminder = "reminder",
        Done = "done",
    }
}

words! {
    pub enum State {
        /// The flow goes on by itself once this has happened.
        Waiting = "waiting",
        /// The flow rests until the next check.
        Blocked = "blocked",
        Done = "done",
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Step {
    pub stage: Stage,
    pub state: State,
    /// A short name for what is missing.
    pub cause: String,
    /// The same in words, with its fix.
    pub text: String,
    pub link: Option<String>,
    pub code: Option<String>,
    /// Following it makes someone the owner, so it is only for whom the owner has approved.
    pub guarded: bool,
    pub look_again: Option<Timestamp>,
}

impl Step {
    /// The flow fills the stage in.
    pub fn new(state: State, cause: &str, text: String) -> Step {
        Step {
            stage: Stage::App,
            state,
            cause: cause.into(),
            text,
            link: None,
            code: None,
            guarded: false,
            look_again: None,
        }
    }

    pub fn blocked(cause: &str, text: String) -> Step {
        Step::new(State::Blocked, cause, text)
    }

    pub fn waiting(cause: &str, text: String, look_again: Option<Timestamp>) -> Step {
        Step { look_again, ..Step::new(State::Waiting, cause, text) }
    }
}

/// Why a stage is not passed.
pub enum Halt {
    At(Box<Step>),
    /// Trouble that may pass by itself.
    Setback(String),
    Failed(Error),
}

pub type Staged<T = ()> = Result<T, Halt>;

impl From<Step> for Halt {
    fn from(step: Step) -> Halt {
        Halt::At(step.into())
    }
}

impl From<Error> for Halt {
    fn from(error: Error) -> Halt {
        Halt::Failed(error)
    }
}

impl From<crate::wit::feishu::Error> for Halt {
    fn from(error: crate::wit::feishu::Error) -> Halt {
        use crate::wit::feishu::Error::{Later, Refused, Unknown};
        match error {
            Unknown(cause) => Halt::Setback(cause),
            Later(delay) if delay.wait_ms.is_some_and(|wait| wait <= 60_000) => Halt::Setback(delay.cause),
            Later(delay) => Step::blocked("refused", delay.cause).into(),
            Refused(cause) => Step::blocked("refused", cause).into(),
        }
    }
}
