//! Finding memos, and reading one. What was made from outside material is outside material when it is read.

use serde_json::json;

use super::{Memo, MemoId, minutes, reading};
use crate::candidates::{self, one_line};
use crate::context::Context;
use crate::error::{Result, refuse};
use crate::ledger::{self, column};
use crate::moment::Moment;
use crate::notes::review;
use crate::search::{self, Query, Shelf};
use crate::text::{Lang, excerpt, say};
use crate::tools::{self, Call, Reply, at_most};

const MOST_LISTED: u32 = 50;
/// Matches past this many are not counted or listed.
const MOST_MATCHES: usize = 200;
const SNIPPET: usize = 120;

pub fn find(call: &Call, query: Option<&str>, limit: u32, offset: Option<u32>) -> Result<Reply> {
    if !(1..=MOST_LISTED).contains(&limit) {
        refuse!("`limit` is {limit}, and must be from 1 to {MOST_LISTED}. Use `offset` for more.");
    }
    let (cx, lang, skipped) = (call.cx, call.lang(query.unwrap_or_default()), offset.unwrap_or(0));
    let (memos, total, is_exact) = match query {
        Some(query) => matching(call, query, limit as usize, skipped as usize)?,
        None => {
            let newest = "true ORDER BY m.id DESC LIMIT $1 OFFSET $2";
            let memos = Memo::select(newest, &[&i64::from(limit), &i64::from(skipped)])?;
            (memos, ledger::one("SELECT count(*) FROM pa24.memo", &[])?, true)
        }
    };
    if memos.iter().any(|memo| memo.from_outside) {
        call.reads_outside()?;
    }
    let notes = match query.filter(|_| skipped == 0) {
        Some(query) => review::also_found(call, query, lang)?,
        None => None,
    };
    let words = query.map(|query| excerpt(query, 40));
    let mut lines = vec![match (words, total) {
        (None, 0) => say!(lang, "还没有备忘。", "There are no memos yet."),
        (None, _) => say!(lang, "最近的备忘（共 {total} 条）：", "The newest memos, of {total}:"),
        (Some(words), 0) => say!(lang, "没有找到和「{words}」有关的备忘。", "No memo matches “{words}”."),
        (Some(words), _) if is_exact => say!(lang, "和「{words}」有关的备忘：", "Memos that match “{words}”:"),
        (Some(words), _) => say!(lang, "没有备忘提到「{words}」，最接近的是：", "No memo has “{words}”. The nearest:"),
    }];
    let mut results = Vec::new();
    for (number, memo) in (u64::from(skipped) + 1..).zip(&memos) {
        let (id, name, day) = (memo.id, memo.name(), Moment::Day(memo.day).show(cx, lang));
        let snippet = match query {
            Some(query) => search::snippet(&memo.text, query, SNIPPET),
            None => excerpt(&memo.text, SNIPPET),
        };
        lines.push(say!(lang, "{number}. {name}（{day}） · {id}", "{number}. {name} ({day}) · {id}"));
        let more = (memo.text.trim() != name).then(|| one_line(&snippet));
        lines.extend(more.into_iter().chain(memo.whereabouts(lang)).map(|line| format!("   › {line}")));
        results.push(json!({ "id": id, "title": name, "snippet": snippet, "date": memo.day, "link": memo.link }));
    }
    let mut output = tools::page("memos", results.into_iter(), offset, total);
    if !is_exact && total > 0 {
        output["note"] = "None shares a whole word with the query.".into();
    }
    if let Some((shown, found)) = notes {
        lines.push(shown);
        output["handwritten_notes"] = found;
    }
    Ok(Reply::receipt(lines.join("\n"), output))
}

/// A page of the matches, their number, and whether any is a strong one. Weak ones are given only in want of those.
fn matching(call: &Call, text: &str, limit: usize, skipped: usize) -> Result<(Vec<Memo>, i64, bool)> {
    at_most(1_000, "query", text)?;
    let mut hits = search::find(call.cx, Shelf::Memo, &Query { text, topic: None, limit: MOST_MATCHES })?;
    let is_exact = hits.iter().any(|hit| hit.strong);
    hits.retain(|hit| hit.strong || !is_exact);
    let ids: Vec<i64> = hits.iter().skip(skipped).take(limit).map(|hit| hit.id).collect();
    let memos = Memo::select("m.id = ANY($1) ORDER BY array_position($1, m.id)", &[&ids])?;
    Ok((memos, hits.len() as i64, is_exact))
}

pub fn read(call: &Call, id: MemoId, offset: Option<u32>) -> Result<Reply> {
    let (cx, memo) = (call.cx, Memo::get(id, call.lang(""))?);
    if memo.from_outside {
        call.reads_outside()?;
    }
    let (lang, mut output) = (call.lang(&memo.text), reading::page(&memo.text, offset)?);
    for (name, value) in [("id", json!(id)), ("title", json!(memo.name())), ("date", json!(memo.day))] {
        output[name] = value;
    }
    (output["link"], output["from_outside"]) = (json!(memo.link), memo.from_outside.into());
    let whole = match memo.is_minutes {
        true => {
            output["actions"] = column(&candidates::of(&id.to_string())?, |action| action.to_json(cx)).into();
            minutes::show(cx, &memo)?
        }
        false => {
            let (day, title) = (Moment::Day(memo.day).show(cx, lang), memo.title.as_deref().unwrap_or_default());
            let heading = say!(lang, "备忘 {id}（{day}）：{title}", "Memo {id} ({day}): {title}");
            format!("{}\n{}", heading.trim_end(), memo.text)
        }
    };
    Ok(Reply::receipt([whole].into_iter().chain(memo.whereabouts(lang)).collect::<Vec<_>>().join("\n"), output))
}

/// A line for each of the memos that best match these words, ending with its id.
pub fn related(cx: &Context, text: &str, limit: usize, lang: Lang) -> Result<Vec<String>> {
    let hits = search::find(cx, Shelf::Memo, &Query { text: &excerpt(text, 100), topic: None, limit })?;
    let ids: Vec<i64> = hits.iter().filter(|hit| hit.strong).map(|hit| hit.id).collect();
    let memos = Memo::select("m.id = ANY($1) ORDER BY array_position($1, m.id)", &[&ids])?;
    let line = |memo: &Memo| format!("{} · {} · {}", memo.name(), Moment::Day(memo.day).show(cx, lang), memo.id);
    Ok(memos.iter().map(line).collect())
}
