//! The record of the calls that changed something or ended a turn.

use super::{Declared, Kind, declared};
use crate::error::Result;
use crate::ledger::{self, record};

record! {
    pub struct Made {
        action: String,
        pub writes: bool,
        pub receipt: Option<String>,
        /// It set or changed something that alerts the owner, which makes talk of a reminder more than a promise.
        pub alerts: bool,
    }
}

impl Made {
    /// A call that became a proposal is none of the actions.
    fn is(&self, holds: impl Fn(&Declared) -> bool) -> bool {
        declared().any(|action| holds(action) && action.full_name() == self.action)
    }

    pub fn asks(&self) -> bool {
        self.is(|action| action.kind == Kind::Asks)
    }

    pub fn passes_on(&self) -> bool {
        self.is(|action| action.kind == Kind::PassesOn)
    }

    pub fn changes(&self) -> bool {
        self.is(|action| action.kind.changes())
    }

    pub fn drafts(&self) -> bool {
        self.is(|action| action.kind == Kind::Drafts)
    }
}

pub fn calls_of(turn: i64) -> Result<Vec<Made>> {
    ledger::query("SELECT action, writes, receipt, alerts FROM pa24.call WHERE turn = $1 ORDER BY id", &[&turn])
}

pub fn calls_by_id(session: &str, call_ids: Vec<String>) -> Result<Vec<Made>> {
    ledger::query(
        "SELECT action, writes, receipt, alerts FROM pa24.call WHERE session = $1 AND call_id = ANY($2)",
        &[&session, &call_ids],
    )
}
