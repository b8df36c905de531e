//! One tool call: who makes it, whether they may, and that it happens once.

use jiff::Timestamp;

use super::arguments::{self, Arguments};
use super::{Kind, Reply};
use crate::context::Context;
use crate::error::Result;
use crate::outbox::Target;
use crate::roles::Role;
use crate::sessions::Turn;
use crate::text::Lang;
use crate::wit::api::{Answer, Caller};
use crate::{ledger, proposals};

/// Stands for the action of a call that became a proposal.
const PROPOSED: &str = "proposed";

pub struct Call<'a> {
    pub cx: &'a Context,
    pub caller: &'a Caller,
    /// The turn that we began, if the call comes from one.
    pub turn: Option<Turn>,
    /// When the owner asked. "In ten minutes" counts from here, however long the request has waited.
    pub asked_at: Timestamp,
    /// Whether it is a proposal that is being carried out.
    pub(super) is_confirmed: bool,
}

impl Call<'_> {
    /// The answer holds a document, a page or another person's words, so the session's writes are proposals from now on.
    pub fn reads_outside(&self) -> Result<()> {
        self.turn.as_ref().map_or(Ok(()), Turn::reads_outside)
    }

    pub fn has_read_outside(&self) -> Result<bool> {
        self.turn.as_ref().map_or(Ok(false), Turn::has_read_outside)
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
    let writes = action.kind.writes();
    if writes && let Some(answer) = earlier_answer(caller)? {
        return Ok(answer);
    }
    let running = || caller.turn.as_deref().map(Turn::running).transpose();
    let turn = running()?;
    let call =
        Call { cx, caller, asked_at: turn.as_ref().map_or(cx.now, |turn| turn.asked_at), turn, is_confirmed: false };
    let (mut reply, mut name) = ((action.run)(action, fields, &call)?, action.full_name());
    let is_held = matches!(action.kind, Kind::Changes | Kind::Creates) && call.has_read_outside()?;
    let is_approved = call.turn.is_none() && caller.session.is_some() && caller.confirmed == reply.preview;
    if is_held || reply.preview.is_some() && !is_approved {
        ledger::roll_back();
        running()?;
        let proposed = proposals::propose(&call, tool, json, action.kind, &reply)?;
        (reply, name) = (Reply { ends_turn: last == Some(true), ..proposed }, PROPOSED.into());
    }

    // Only a receipt can stand in for the model's answer.
    let ends_turn = last.unwrap_or(reply.ends_turn) && (reply.ends_turn || reply.receipt.is_some());
    if let Some(receipt) = reply.receipt.as_ref().filter(|_| writes) {
        reply.output["receipt"] = receipt.as_str().into();
    }
    let output = reply.output.to_string();
    if let Some(session) = caller.session.as_ref().filter(|_| writes || ends_turn) {
        let turn = call.turn.map(|turn| turn.id);
        let call_id = caller.call_id.clone().filter(|_| writes);
        ledger::execute(
            "INSERT INTO pa24.call (session, call_id, turn, action, writes, receipt, output, ends_turn, at)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)",
            &[session, &call_id, &turn, &name, &writes, &reply.receipt, &output, &ends_turn, &cx.now],
        )?;
    }
    Ok(Answer { output, ends_turn, confirm: reply.confirm })
}

/// Runs a call that the owner has confirmed, as of when it was proposed.
pub fn run_confirmed(cx: &Context, turn: Option<Turn>, at: Timestamp, tool: &str, json: &str) -> Result<(Kind, Reply)> {
    let Arguments { action, fields, .. } = arguments::parse(turn.as_ref().map_or(Role::Local, Turn::role), tool, json)?;
    let caller = Caller { role: None, session: None, turn: None, call_id: None, confirmed: None };
    let asked_at = turn.as_ref().map_or(at, |turn| turn.asked_at);
    Ok((action.kind, (action.run)(action, fields, &Call { cx, caller: &caller, turn, asked_at, is_confirmed: true })?))
}

fn earlier_answer(caller: &Caller) -> Result<Option<Answer>> {
    let (Some(session), Some(call_id)) = (&caller.session, &caller.call_id) else { return Ok(None) };
    let sql = "SELECT output, ends_turn FROM pa24.call WHERE session = $1 AND call_id = $2";
    Ok(ledger::find(sql, &[session, call_id])?.map(|(output, ends_turn)| Answer { output, ends_turn, confirm: None }))
}
