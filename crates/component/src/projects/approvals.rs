//! One-time approvals, by card or by command.

use jiff::SignedDuration;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::asks::{Ask, AskId, State, Subject};
use super::calls::Risk;
use super::turns::Turn;
use super::{Project, access};
use crate::cards;
use crate::context::Context;
use crate::error::Result;
use crate::outbox::feishu;
use crate::text::{Lang, say};
use crate::wit::feishu::{Message, Press};

const LIFE: SignedDuration = SignedDuration::from_mins(10);

#[derive(Serialize, Deserialize)]
struct Button {
    approval: AskId,
    approve: bool,
}

pub fn ask(cx: &Context, project: &Project, turn: &Turn, call: &str, risk: Risk) -> Result<()> {
    let ask = Ask::create(cx, turn, call, Subject::Approval(risk), LIFE)?;
    let (id, lang, minutes) = (ask.id, ask.lang, LIFE.as_mins());
    let how = say!(
        lang,
        "{minutes} 分钟内有效，只此一次。也可以发送 /approve {id} 或 /deny {id}",
        "Good once, for {minutes} minutes. You can also send /approve {id} or /deny {id}"
    ) + &project.mention_hint(lang);
    let text = format!("{}\n{}\n{how}", heading(&ask), what(&ask));
    let message = feishu::Message::new(Some(project.chat.clone()), &text, lang);
    feishu::Message { card: card(&ask, &how), ..message }.enqueue(cx).map(drop)
}

/// What came of a click or a command.
struct Outcome {
    words: String,
    decided: bool,
    /// Absent where this chat was not asked.
    ask: Option<Ask>,
}

fn decide(
    cx: &Context,
    Button { approval: id, approve }: Button,
    chat: &str,
    sender: &str,
    lang: Lang,
) -> Result<Outcome> {
    let ask = Ask::select("a.id = $1 AND subject ? 'approval'", &[&id])?.pop();
    let project = ask.as_ref().map(|ask| Project::of_session(&ask.session)).transpose()?.flatten();
    let Some((mut ask, project)) = ask.zip(project).filter(|(_, project)| project.chat == chat) else {
        let words = say!(
            lang,
            "{id} 不是在这个聊天里发起的，什么都没有执行。",
            "{id} was not asked in this chat, so nothing ran."
        );
        return Ok(Outcome { words, decided: false, ask: None });
    };
    let (lang, for_owner) = (ask.lang, matches!(ask.subject.0, Subject::Approval(Risk { for_owner: true, .. })));
    ask.state = ask.state_at(cx.now);
    let refusal = if !access::allows(cx, sender, chat, project.direct) {
        Some(say!(
            lang,
            "点击的人无权决定 {id}，这次点击没有生效。",
            "The person who clicked may not decide {id}, so the click did nothing."
        ))
    } else if ask.state != State::Pending {
        Some(format!("{id} {}", ask.state.explain(lang)))
    } else if approve && for_owner && !access::is_owner(cx, sender) {
        Some(say!(lang, "只有主人可以批准 {id}，它还没有执行。", "Only the owner can approve {id}, so it has not run."))
    } else {
        None
    };
    if let Some(words) = refusal {
        return Ok(Outcome { words, decided: false, ask: Some(ask) });
    }
    if let Subject::Approval(risk) = &mut ask.subject.0 {
        risk.decided_by_owner = access::is_owner(cx, sender);
    }
    let words;
    (ask.state, words) = match approve {
        true => (State::Granted, say!(lang, "✅ 已批准 {id}", "✅ Approved {id}")),
        false => (State::Denied, say!(lang, "已拒绝 {id}", "Denied {id}")),
    };
    ask.save()?;
    Ok(Outcome { words, decided: true, ask: Some(ask) })
}

/// The reply to `/approve ID` or `/deny ID`.
pub fn by_command(
    cx: &Context,
    message: &Message,
    sender: &str,
    id: &str,
    approve: bool,
    lang: Lang,
) -> Result<String> {
    match AskId::deserialize(json!(id)) {
        Ok(approval) => Ok(decide(cx, Button { approval, approve }, &message.chat, sender, lang)?.words),
        Err(_) => Ok(say!(
            lang,
            "请写上卡片上的编号，例如 P-12。/status 会列出等待中的。",
            "Give the id on the card, such as P-12. /status lists those that wait."
        )),
    }
}

/// Anyone's press, once it is stored and known to be new. Gives the card callback's answer if the button is ours.
pub fn press(cx: &Context, press: &Press) -> Result<Option<String>> {
    let Ok(button) = serde_json::from_str(&press.value) else { return Ok(None) };
    let Outcome { words, decided, ask } = decide(cx, button, &press.chat, &press.sender, cx.language(""))?;
    let card = ask.and_then(|ask| card(&ask, &words));
    Ok(Some(cards::answer(if decided { "success" } else { "warning" }, &words, card)))
}

fn heading(Ask { id, lang, subject, .. }: &Ask) -> String {
    match subject.0 {
        Subject::Approval(Risk { for_owner: true, .. }) => {
            say!(lang, "{id} 需要主人批准", "{id} needs the owner's approval")
        }
        _ => say!(lang, "{id} 需要批准", "{id} needs approval"),
    }
}

fn what(ask: &Ask) -> &str {
    if let Subject::Approval(risk) = &ask.subject.0 { &risk.what } else { "" }
}

/// It has buttons for as long as it waits.
fn card(ask: &Ask, note: &str) -> Option<Value> {
    let mut elements = [&heading(ask), what(ask), note].map(cards::paragraph).to_vec();
    if ask.state == State::Pending {
        let choices = [(say!(ask.lang, "批准", "Approve"), true), (say!(ask.lang, "拒绝", "Deny"), false)];
        elements
            .push(cards::buttons(choices.map(|(label, approve)| (label, json!(Button { approval: ask.id, approve })))));
    }
    cards::card(&heading(ask), elements)
}
