//! Material is never authority. A write by a job that has read outside material is only tried, shown to the owner,
//! and carried out once they confirm exactly that in their own chat.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::context::Context;
use crate::error::{Error, Result};
use crate::ledger::{self, Id, Json, record};
use crate::outbox::feishu::Message;
use crate::roles::FEISHU_SESSION;
use crate::sessions::{Turn, briefing};
use crate::text::{Lang, say};
use crate::tools::{self, Reply};
use crate::wit::feishu::Press;
use crate::{cards, chat};

const GOOD_FOR: SignedDuration = SignedDuration::from_hours(24);

type ProposalId = Id<'C'>;

record! {
    struct Proposal {
        turn: i64,
        tool: String,
        arguments: String,
        effect: Json<Value>,
        preview: String,
        state: String,
        created_at: Timestamp,
    }
}

#[derive(Serialize, Deserialize)]
struct Button {
    proposal: ProposalId,
    confirm: bool,
}

/// `tried` is the reply that the call gave before it was rolled back.
pub fn propose(cx: &Context, turn: &Turn, tool: &str, arguments: &str, tried: &Reply) -> Result<Reply> {
    let (effect, preview) = effect_of(tried, arguments);
    let id: ProposalId = ledger::one(
        "INSERT INTO pa24.proposal (turn, tool, arguments, effect, preview, created_at) VALUES ($1, $2, $3, $4, $5, $6) RETURNING id",
        &[&turn.id, &tool, &arguments, &Json(effect), &preview, &cx.now],
    )?;
    let lang = turn.lang;
    let question = say!(
        lang,
        "{id} 还没有执行：它是读过外部资料后提出的，需要你确认。确认后的结果是：\n{preview}",
        "{id} has not been carried out: it follows outside material, so it needs your confirmation. It would give:\n{preview}"
    );
    let choices = [(say!(lang, "确认", "Confirm"), true), (say!(lang, "拒绝", "Reject"), false)];
    let buttons = cards::buttons(choices.map(|(label, confirm)| (label, json!(Button { proposal: id, confirm }))));
    let card = cards::card(&question, vec![cards::paragraph(&question), buttons]);
    let text =
        say!(lang, "{question}\n回复“确认 {id}”或“拒绝 {id}”。", "{question}\nReply “confirm {id}” or “reject {id}”.");
    Message { card, ..Message::new(None, &text, lang) }.enqueue(cx)?;
    let note =
        "Not done. This job has read outside material, so the owner was asked to confirm it. Do not repeat the call.";
    Ok(Reply::data(json!({ "status": "proposed", "proposal": id, "note": note })))
}

/// What a call does, in a form to compare and in words. A new thing's id differs from try to try.
fn effect_of(reply: &Reply, arguments: &str) -> (Value, String) {
    let (mut output, mut words) = (reply.output.clone(), reply.receipt.clone().unwrap_or_default());
    let creates = serde_json::from_str::<Value>(arguments)
        .is_ok_and(|call| call["action"].as_str().is_some_and(|name| name.ends_with("_create")));
    if let Some(id) = output["id"].as_str().filter(|_| creates) {
        words = words.replace(&format!(" {id}"), "");
        output["id"] = Value::Null;
    }
    (json!([output, words.lines().next()]), words)
}

/// 确认 C-3, reject C-3.
pub fn typed(cx: &Context, line: &str) -> Result<Option<String>> {
    let line = line.trim().trim_end_matches(['。', '.', '!', '！']).to_lowercase();
    let answers =
        [("确认", true), ("確認", true), ("confirm", true), ("拒绝", false), ("拒絕", false), ("reject", false)];
    let Some((rest, confirm)) =
        answers.iter().find_map(|(word, confirm)| Some((line.strip_prefix(word)?.trim(), *confirm)))
    else {
        return Ok(None);
    };
    let id = rest.strip_prefix('c').and_then(|number| number.trim_start_matches('-').parse().ok());
    id.map(|id| decide(cx, Id(id), confirm).map(|(_, outcome)| outcome)).transpose()
}

/// The owner's press. None if the button is not a proposal's.
pub fn press(cx: &Context, press: &Press) -> Result<Option<String>> {
    let Ok(Button { proposal, confirm }) = serde_json::from_str(&press.value) else { return Ok(None) };
    let (done, outcome) = decide(cx, proposal, confirm)?;
    let mut answer = chat::toast(if done { "success" } else { "warning" }, &outcome);
    if let Some(card) = cards::card(&outcome, vec![cards::paragraph(&outcome)]) {
        answer["card"] = json!({ "type": "raw", "data": card });
    }
    Ok(Some(answer.to_string()))
}

/// Whether it was carried out now, and the outcome in words. Call it with nothing uncommitted.
fn decide(cx: &Context, id: ProposalId, confirm: bool) -> Result<(bool, String)> {
    let sql =
        "SELECT turn, tool, arguments, effect, preview, state, created_at FROM pa24.proposal WHERE id = $1 FOR UPDATE";
    let Some(proposal) = ledger::find::<Proposal>(sql, &[&id])? else {
        return Ok((false, say!(cx.language(""), "没有 {id}。", "There is no {id}.")));
    };
    let turn = Turn::get(proposal.turn)?;
    let (lang, preview) = (turn.lang, &proposal.preview);
    let (state, outcome) = match proposal.state.as_str() {
        "confirmed" => {
            return Ok((
                false,
                say!(
                    lang,
                    "{id} 已经执行过了，不会再执行。\n{preview}",
                    "{id} was already carried out, and is not repeated.\n{preview}"
                ),
            ));
        }
        "waiting" if cx.now > proposal.created_at + GOOD_FOR => (
            "expired",
            say!(lang, "{id} 已超过 24 小时，没有执行。", "{id} is over 24 hours old, so it was not carried out."),
        ),
        "waiting" if !confirm => ("rejected", say!(lang, "已拒绝 {id}，没有改动。", "Rejected {id}. Nothing changed.")),
        "waiting" => carry_out(cx, id, &proposal, turn, lang)?,
        _ => return Ok((false, say!(lang, "{id} 已经关闭，没有执行。", "{id} is closed, and was not carried out."))),
    };
    ledger::execute("UPDATE pa24.proposal SET state = $2 WHERE id = $1 AND state = 'waiting'", &[&id, &state])?;
    briefing::add(FEISHU_SESSION, &outcome)?;
    Ok((state == "confirmed", outcome))
}

fn carry_out(
    cx: &Context,
    id: ProposalId,
    proposal: &Proposal,
    turn: Turn,
    lang: Lang,
) -> Result<(&'static str, String)> {
    let cause = match tools::run_confirmed(cx, turn, &proposal.tool, &proposal.arguments) {
        Ok(reply) if effect_of(&reply, &proposal.arguments).0 == proposal.effect.0 => {
            return Ok(("confirmed", reply.receipt.unwrap_or_default()));
        }
        Ok(_) => say!(
            lang,
            "情况变了，结果会和你看到的不同。请重新说一遍。",
            "Things have changed, and the result would differ from what you saw. Please ask again."
        ),
        Err(Error::Refused(cause)) => cause,
        Err(away) => return Err(away),
    };
    ledger::roll_back();
    Ok(("stale", say!(lang, "{id} 没有执行。{cause}", "{id} was not carried out. {cause}")))
}
