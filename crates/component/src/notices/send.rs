//! `notice_send`: a local session gets the owner's attention, and is told what came of it.

use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Notice, mark_read, no_desktop, store};
use crate::error::{Error, Result, refuse};
use crate::ledger;
use crate::outbox::desktop::{self, Notification};
use crate::roles::Role;
use crate::text::{excerpt, say};
use crate::tools::{Action, Call, Kind, Reply, Tool, at_most};

const LONGEST_TEXT: usize = 2_000;
const LONGEST_TITLE: usize = 80;
/// Past this many in a burst's time, a notice is kept but not shown.
const MOST_IN_A_BURST: usize = 5;
const BURST: SignedDuration = SignedDuration::from_mins(10);
/// Past this many, it is refused, which also spares the webhook and the unread list.
const MOST_IN_AN_HOUR: usize = 60;
const HOUR: SignedDuration = SignedDuration::from_hours(1);

/// Show the owner a desktop notice now. The result says whether it was shown.
#[derive(Deserialize, JsonSchema)]
pub struct SendNow {
    text: String,
    title: Option<String>,
}

impl Action for SendNow {
    const TOOL: Tool = Tool::Work;
    const NAME: &str = "notice_send";
    const ROLES: &[Role] = &[Role::Local];
    const KIND: Kind = Kind::Shows;
    const EXAMPLE: &str = r#""text":"构建完成""#;

    fn run(self, call: &Call) -> Result<Reply> {
        let (cx, text, lang) = (call.cx, self.text.trim(), call.lang(&self.text));
        let title = self.title.as_deref().map(str::trim).filter(|title| !title.is_empty());
        if text.is_empty() {
            refuse!("`text` is empty. Give the words that the owner should see.");
        }
        at_most(LONGEST_TEXT, "text", text)?;
        at_most(LONGEST_TITLE, "title", title.unwrap_or_default())?;
        if !cx.settings().notices {
            return Err(Error::Refused(say!(
                lang,
                "通知已关闭（AGENTS.md 里的 notices），这条没有发出。请直接在会话里告诉主人。",
                "Notices are switched off (`notices` in AGENTS.md), so none was raised. Tell the owner in the session."
            )));
        }
        let is_burst = ration(call)?;
        let whole = title.map_or_else(|| text.into(), |title| format!("{title}\n{text}"));
        let id = store(cx, &[Notice { text: whole, due_at: cx.now }], true)?[0].notice;

        let notification = Notification::of(title.map(|title| excerpt(title, LONGEST_TITLE)), &[text]);
        let is_whole = notification.text == text;
        let minutes = BURST.as_mins();
        let shown = match no_desktop(cx) {
            Some(cause) => Err(cause),
            None if is_burst => Err(say!(
                lang,
                "{minutes} 分钟内最多弹出 {MOST_IN_A_BURST} 条",
                "at most {MOST_IN_A_BURST} are shown in {minutes} minutes"
            )),
            None => desktop::show_now(cx, notification)?,
        };
        let (desktop, receipt) = match &shown {
            Ok(true) if is_whole => ("shown", say!(lang, "{id} 已在桌面弹出。", "{id} was shown on the desktop.")),
            Ok(true) => (
                "shown",
                say!(
                    lang,
                    "{id} 已在桌面弹出开头，全文留在未读列表。",
                    "The start of {id} was shown on the desktop. All of it is in the unread list."
                ),
            ),
            Ok(false) => (
                "unconfirmed",
                say!(
                    lang,
                    "{id} 已交给桌面，但系统不告知是否弹出，所以它留在未读列表。",
                    "{id} was handed to the desktop, which does not say whether it appeared, so it stays unread."
                ),
            ),
            Err(cause) => (
                "not_shown",
                say!(
                    lang,
                    "{id} 没有在桌面弹出（{cause}），它留在未读列表。",
                    "{id} was not shown on the desktop ({cause}). It stays unread."
                ),
            ),
        };
        let is_read = is_whole && shown == Ok(true);
        mark_read(cx, is_read.then_some(id).into_iter().collect())?;
        let output = json!({ "id": id, "desktop": desktop, "cause": shown.err(), "unread": !is_read });
        Ok(Reply::receipt(receipt, output))
    }
}

/// Refuses one too many in an hour, and says whether this is one too many in a burst. Calls made side by side take turns.
fn ration(call: &Call) -> Result<bool> {
    let cx = call.cx;
    ledger::execute("SELECT pg_advisory_xact_lock(hashtext('pa24 notice_send'))", &[])?;
    let sql = "SELECT due_at FROM pa24.notice WHERE by_call AND due_at BETWEEN $1 AND $2 ORDER BY due_at";
    let recent: Vec<Timestamp> = ledger::query(sql, &[&(cx.now - HOUR), &(cx.now + HOUR)])?;
    if recent.len() >= MOST_IN_AN_HOUR {
        refuse!(
            "{MOST_IN_AN_HOUR} notices were raised in the last hour, which is the limit, so this one was not. Tell the \
             owner in the session, or try after {}.",
            cx.stamp(recent[0] + HOUR)
        );
    }
    Ok(recent.iter().filter(|at| **at > cx.now - BURST).count() >= MOST_IN_A_BURST)
}
