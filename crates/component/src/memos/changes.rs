//! Saving and deleting.

use jiff::civil::Date;
use serde_json::json;

use super::{Memo, MemoId};
use crate::context::Context;
use crate::error::Result;
use crate::search::{self, Shelf};
use crate::text::{Lang, say};
use crate::tools::{Call, Reply, at_most};
use crate::{candidates, documents, ledger};

/// Within what one of Feishu's blocks holds, even as one line.
const LONGEST: usize = 50_000;

pub struct NewMemo {
    pub title: Option<String>,
    pub text: String,
    pub day: Date,
    pub lang: Lang,
    pub is_minutes: bool,
}

pub fn save(call: &Call, text: String, title: Option<String>) -> Result<Reply> {
    at_most(LONGEST, "text", &text)?;
    let (lang, day) = (call.lang(&text), call.cx.day_of(call.asked_at));
    let text = text.replace("\r\n", "\n").replace('\r', "\n").trim_start_matches('\n').trim_end().into();
    let memo = insert(call, NewMemo { title, text, day, lang, is_minutes: false })?;
    let Memo { id, title, text, .. } = &memo;
    // The owner may be asked to confirm it, and must then see all that is saved.
    let body = match title {
        Some(title) if memo.from_outside => format!("{title}\n{text}"),
        None if memo.from_outside => text.clone(),
        _ => memo.name(),
    };
    let saved = say!(lang, "已存备忘 {id}：{body}", "Saved memo {id}: {body}");
    let receipt = [saved].into_iter().chain(what_follows(call.cx, &memo)).collect::<Vec<_>>().join("\n");
    let undo = json!({ "action": "memo_delete", "id": id });
    Ok(Reply::receipt(receipt, json!({ "id": id, "title": memo.name() })).undone_by(undo))
}

/// Minutes are always of other people's words.
pub fn insert(call: &Call, NewMemo { title, text, day, lang, is_minutes }: NewMemo) -> Result<Memo> {
    at_most(200, "title", title.as_deref().unwrap_or_default())?;
    let title = title.as_deref().map(candidates::one_line);
    let from_outside = is_minutes || call.has_read_outside()?;
    let turn = call.turn.as_ref().filter(|_| is_minutes).map(|turn| turn.id);
    let id = ledger::one(
        "INSERT INTO pa24.memo (title, text, day, lang, is_minutes, from_outside, turn, awaits_folder, created_at)
         VALUES ($1, $2, $3, $4, $5, $6, $7, true, $8) RETURNING id",
        &[&title, &text, &day, &lang, &is_minutes, &from_outside, &turn, &call.cx.now],
    )?;
    let (document, document_state, link) = (None, None, None);
    let mut memo = Memo { id, title, text, day, lang, is_minutes, from_outside, document, document_state, link };
    memo.publish(call.cx)?;
    memo.index().map(|()| memo)
}

/// What a new memo's receipt says of Feishu.
pub fn what_follows(cx: &Context, memo: &Memo) -> Option<String> {
    let no_folder = || {
        say!(
            memo.lang,
            "还没有飞书文件夹，暂时只存在账本里。运行 pa24 setup feishu 后会补上文档。",
            "There is no Feishu folder yet, so only the ledger has it. Its document follows `pa24 setup feishu`."
        )
    };
    memo.whereabouts(memo.lang).or_else(|| cx.settings().feishu_owner().map(|_| no_folder()))
}

pub fn delete(call: &Call, id: MemoId) -> Result<Reply> {
    let memo = Memo::get(id, call.lang(""))?;
    let lang = call.lang(&memo.text);
    let mut receipt = say!(lang, "已删除{} {id}：{}", "Deleted {} {id}: {}", memo.noun(lang), memo.name());
    if remove(call.cx, &memo)? {
        receipt += &say!(lang, "\n它的飞书文档随后删除。", "\nIts Feishu document is deleted next.");
    }
    let reply = Reply::receipt(receipt, json!({ "id": id, "status": "deleted" }));
    // Saved again, outside material would pass for the owner's own words.
    Ok(match memo.from_outside {
        true => reply,
        false => reply.undone_by(json!({ "action": "memo_save", "text": memo.text, "title": memo.title })),
    })
}

/// Says whether a document in Feishu goes with it.
pub fn remove(cx: &Context, memo: &Memo) -> Result<bool> {
    let mark = memo.id.to_string();
    ledger::execute("DELETE FROM pa24.memo WHERE id = $1", &[&memo.id])?;
    candidates::forget(&mark)?;
    let follows = memo.document.map(|document| documents::discard(cx, document, &mark, memo.lang)).transpose()?;
    memo.as_entry(|entry| search::remove(Shelf::Memo, &entry))?;
    Ok(follows == Some(true))
}
