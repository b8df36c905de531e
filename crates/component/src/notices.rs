//! Local notices: the unread list in the ledger, the webhook and the desktop.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::context::Context;
use crate::error::Result;
use crate::ledger::{self, Id};
use crate::outbox::{self, desktop::Notification, webhook::Post};
use crate::roles::Role;
use crate::text::{excerpt, say};
use crate::tools::{Action, Call, Declared, Kind, Reply, Tool, declare};
use crate::wit::notices;

pub const ACTIONS: &[Declared] = &[declare::<List>(), declare::<MarkRead>()];
const PAGE: i64 = 20;
const LINES_ON_DESKTOP: usize = 5;

pub type NoticeId = Id<'L'>;

pub struct Notice {
    pub text: String,
    pub due_at: Timestamp,
}

/// A notice's row, and the effects that carry it.
#[derive(Clone, Copy)]
pub struct Raised {
    pub notice: NoticeId,
    pub webhook: Option<i64>,
    pub desktop: Option<i64>,
}

pub fn raise(cx: &Context, text: &str) -> Result<()> {
    raise_all(cx, &[Notice { text: text.into(), due_at: cx.now }]).map(drop)
}

/// Each has its own row and webhook request; the desktop shows them together.
pub fn raise_all(cx: &Context, notices: &[Notice]) -> Result<Vec<Raised>> {
    let (texts, times): (Vec<_>, Vec<_>) = notices.iter().map(|notice| (notice.text.clone(), notice.due_at)).unzip();
    let ids: Vec<NoticeId> = ledger::query(
        "INSERT INTO pa24.notice (text, due_at)
         SELECT text, due_at FROM unnest($1, $2) WITH ORDINALITY AS n (text, due_at, place) ORDER BY place RETURNING id",
        &[&texts, &times],
    )?;
    let posts = notices.iter().map(|notice| Post { text: notice.text.clone(), due_at: cx.stamp(notice.due_at) });
    let mut webhooks = if notices::has_webhook() { outbox::enqueue(cx, posts)? } else { Vec::new() }.into_iter();
    let desktop = match notices::no_desktop() {
        None => outbox::enqueue(cx, [notification(&texts)])?.pop(),
        Some(_) => None,
    };
    Ok(ids.into_iter().map(|notice| Raised { notice, webhook: webhooks.next(), desktop }).collect())
}

fn notification(texts: &[String]) -> Notification {
    let mut lines: Vec<String> = texts.iter().take(LINES_ON_DESKTOP).map(|text| excerpt(text, 200)).collect();
    if texts.len() > lines.len() {
        lines.push(format!("… +{}", texts.len() - lines.len()));
    }
    Notification { text: lines.join("\n") }
}

/// Whether a notice does more than join the unread list.
pub fn can_alert() -> bool {
    notices::has_webhook() || notices::no_desktop().is_none()
}

pub fn mark_read(cx: &Context, ids: Vec<NoticeId>) -> Result<()> {
    ledger::execute("UPDATE pa24.notice SET read_at = $2 WHERE id = ANY($1) AND read_at IS NULL", &[&ids, &cx.now])
}

pub fn unread() -> Result<i64> {
    ledger::one("SELECT count(*) FROM pa24.notice WHERE read_at IS NULL", &[])
}

/// Unread local notices, newest first.
#[derive(Deserialize, JsonSchema)]
struct List {
    offset: Option<u32>,
}

impl Action for List {
    const TOOL: Tool = Tool::Work;
    const NAME: &str = "notice_list";
    const ROLES: &[Role] = &[Role::Local];
    const KIND: Kind = Kind::Reads;

    fn run(self, Call { cx, .. }: &Call) -> Result<Reply> {
        let rows: Vec<(NoticeId, String, Timestamp)> = ledger::query(
            "SELECT id, text, due_at FROM pa24.notice WHERE read_at IS NULL ORDER BY id DESC LIMIT $1 OFFSET $2",
            &[&PAGE, &i64::from(self.offset.unwrap_or(0))],
        )?;
        let rows =
            rows.into_iter().map(|(id, text, due_at)| json!({ "id": id, "text": text, "due_at": cx.stamp(due_at) }));
        Ok(Reply::data(crate::tools::page("notices", rows, self.offset, unread()?)))
    }
}

/// Mark one notice as read, or all of them.
#[derive(Deserialize, JsonSchema)]
struct MarkRead {
    id: Option<NoticeId>,
}

impl Action for MarkRead {
    const TOOL: Tool = Tool::Work;
    const NAME: &str = "notice_read";
    const ROLES: &[Role] = &[Role::Local];
    const EXAMPLE: &str = r#""id":"L-3""#;

    fn run(self, call: &Call) -> Result<Reply> {
        let marked: i64 = ledger::one(
            "WITH marked AS (UPDATE pa24.notice SET read_at = $2 WHERE read_at IS NULL AND ($1 IS NULL OR id = $1) RETURNING 1)
             SELECT count(*) FROM marked",
            &[&self.id, &call.cx.now],
        )?;
        let receipt = say!(call.lang(""), "已将 {marked} 条通知标为已读。", "Marked as read: {marked}.");
        Ok(Reply::receipt(receipt, json!({ "marked": marked, "unread": unread()? })).apart_from_undo())
    }
}
