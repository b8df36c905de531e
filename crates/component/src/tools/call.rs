//! One tool call: who makes it, whether they may, and that it happens once.

use jiff::Timestamp;

use super::Reply;
use super::arguments::{self, Arguments};
use crate::context::Context;
use crate::error::Result;
use crate::ledger::{self, record};
use crate::outbox::Target;
use crate::roles::Role;
use crate::sessions::Turn;
use crate::text::Lang;
use crate::wit::api::{Answer, Caller};
use crate::{jobs, proposals};

/// Stands for the action of a call that became a proposal.
const PROPOSED: &str = "proposed";

pub struct Call<'a> {
    pub cx: &'a Context,
    pub caller: &'a Caller,
    /// The turn that we began, if the call comes from one.
    pub turn: Option<Turn>,
}

impl Call<'_> {
    /// When the owner asked. "In ten minutes" counts from here, however long the request has waited.
    pub fn asked_at(&self) -> Timestamp {
        self.turn.as_ref().map_or(self.cx.now, |turn| turn.asked_at)
    }

    /// The language of the owner's message or, without one, of `words`.
    pub fn lang(&self, words: &str) -> Lang {
        self.turn.as_ref().map_or_else(|| self.cx.language(words), |turn| turn.lang)
    }

    /// The entry that asked.
    pub fn target(&self) -> Target {
        match (&self.turn, &self.caller.session) {
            (Some(turn), _) => turn.target.0.clone(),
            (None, Some(session)) => Target::Session(session.clone()),
            (None, None) => Target::Notice,
        }
    }
}

pub fn call(cx: &Context, tool: &str, json: &str, caller: &Caller) -> Result<Answer> {
    let role = match (&caller.session, &caller.role) {
        (Some(session), _) => Role::of_session(session),
        (None, Some(name)) => Role::named(name)?,
        (None, None) => Role::Local,
    };
    let Arguments { action, fields, last } = arguments::parse(role, tool, json)?;
    if action.writes
        && let Some(answer) = earlier_answer(caller)?
    {
        return Ok(answer);
    }
    let turn = caller.turn.as_deref().map(Turn::running).transpose()?;
    let call = Call { cx, caller, turn };
    let mut reply = (action.run)(action, fields, &call)?;
    let mut name = format!("{tool} {}", action.name);
    if let (Some(turn), Some(token)) = (&call.turn, &caller.turn)
        && action.writes
        && !jobs::passes_work_on(&name)
        && turn.has_read_outside()?
    {
        ledger::roll_back();
        let proposed = proposals::propose(cx, &Turn::running(token)?, tool, json, &reply)?;
        (reply, name) = (Reply { ends_turn: last == Some(true), ..proposed }, PROPOSED.into());
    }

    // Only a receipt can stand in for the model's answer.
    let ends_turn = last.unwrap_or(reply.ends_turn) && (reply.ends_turn || reply.receipt.is_some());
    if let Some(receipt) = reply.receipt.as_ref().filter(|_| action.writes) {
        reply.output["receipt"] = receipt.as_str().into();
    }
    let output = reply.output.to_string();
    if let Some(session) = caller.session.as_ref().filter(|_| action.writes || ends_turn) {
        let turn = call.turn.map(|turn| turn.id);
        let call_id = caller.call_id.clone().filter(|_| action.writes);
        ledger::execute(
            "INSERT INTO pa24.call (session, call_id, turn, action, writes, receipt, output, ends_turn, at)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)",
            &[session, &call_id, &turn, &name.trim(), &action.writes, &reply.receipt, &output, &ends_turn, &cx.now],
        )?;
    }
    Ok(Answer { output, ends_turn, confirm: reply.confirm })
}

/// Runs a call that the owner has confirmed, as of the turn that proposed it.
pub fn run_confirmed(cx: &Context, turn: Turn, tool: &str, json: &str) -> Result<Reply> {
    let Arguments { action, fields, .. } = arguments::parse(turn.role(), tool, json)?;
    let caller = Caller { role: None, session: None, turn: None, call_id: None, confirmed: None };
    (action.run)(action, fields, &Call { cx, caller: &caller, turn: Some(turn) })
}

fn earlier_answer(caller: &Caller) -> Result<Option<Answer>> {
    let (Some(session), Some(call_id)) = (&caller.session, &caller.call_id) else { return Ok(None) };
    let sql = "SELECT output, ends_turn FROM pa24.call WHERE session = $1 AND call_id = $2";
    Ok(ledger::find(sql, &[session, call_id])?.map(|(output, ends_turn)| Answer { output, ends_turn, confirm: None }))
}

record! {
    /// A call that changed something or ended its turn.
    pub struct Made {
        /// The tool and the action: `pa24_work reminder_create`.
        pub action: String,
        pub writes: bool,
        pub receipt: Option<String>,
    }
}

pub fn calls_of(turn: i64) -> Result<Vec<Made>> {
    ledger::query("SELECT action, writes, receipt FROM pa24.call WHERE turn = $1 ORDER BY id", &[&turn])
}

pub fn calls_by_id(session: &str, call_ids: Vec<String>) -> Result<Vec<Made>> {
    ledger::query(
        "SELECT action, writes, receipt FROM pa24.call WHERE session = $1 AND call_id = ANY($2)",
        &[&session, &call_ids],
    )
}
