//! The events in a span, and one event in full.

use serde_json::json;

use super::actions::Question;
use super::event::{DAY, Details, Stretch, shifted};
use super::feishu::{self, busy};
use super::occurrence::{self, Occurrence};
use super::slots::Taken;
use super::store::{Origin, Stored};
use super::target::{self, Target};
use super::times::Said;
use super::wording;
use crate::context::Context;
use crate::error::{Result, refuse};
use crate::text::say;
use crate::tools::{self, Call, Reply, at_most};

const MOST_IN_A_PAGE: u32 = 200;
const MOST_SKIPPED: u32 = 4000;

pub fn query(call: &Call, question: &Question, words: Option<&str>, limit: u32, offset: u32) -> Result<Reply> {
    at_most(200, "query", words.unwrap_or_default())?;
    if offset > MOST_SKIPPED {
        refuse!("`offset` is {offset}, and the limit is {MOST_SKIPPED}. Give a later `from` instead.");
    }
    let (cx, lang) =
        (call.cx, call.lang(words.or(question.from.as_deref().filter(|it| !it.contains(':'))).unwrap_or_default()));
    let days = if words.is_some() { 366 } else { 7 };
    let span = Said { cx, at: call.asked_at, lang }.span(question.from.as_deref(), question.to.as_deref(), days)?;
    super::refresh(cx)?;
    let near = (span.0, span.1.min(shifted(span.0, DAY * busy::MOST_DAYS)));
    busy::fetch(cx, std::iter::empty(), near)?;
    let taken = Taken::of_others(cx, near, &[], lang)?;

    let (offset, limit) = (offset as usize, limit.clamp(1, MOST_IN_A_PAGE) as usize);
    let (found, is_all) = first(cx, span, words.unwrap_or_default(), offset + limit)?;
    let page = found.iter().skip(offset).take(limit);
    let mut output = tools::page(
        "events",
        page.clone().map(|it| wording::data(cx, it.id, it)),
        Some(offset as u32),
        found.len() as i64,
    );
    let shown = output["events"].as_array().map_or(0, Vec::len);
    if let (false, Some(output)) = (is_all, output.as_object_mut()) {
        output.remove("total");
    }
    let within = wording::span(cx, span, lang);
    let heading = match (found.is_empty(), taken.unseen.is_empty()) {
        (true, true) if words.is_some() => say!(lang, "{within}没有这样的日程。", "No such events in {within}."),
        (true, true) => say!(lang, "{within}没有日程。", "No events in {within}."),
        (true, false) => say!(lang, "{within}，账本里没有找到日程。", "The ledger has no such events for {within}."),
        (false, _) => say!(lang, "{within}的日程：", "Events in {within}:"),
    };
    let mut lines = vec![heading];
    lines.extend(wording::numbered(offset, page.take(shown).map(|it| wording::line(cx, it, lang))));
    lines.extend((found.len() > offset + shown).then(|| say!(lang, "后面还有。", "More follow.")));
    let hidden = taken.hidden(cx, lang).filter(|_| words.is_none());
    lines.extend(hidden.iter().chain(&taken.unseen).cloned());
    if !taken.unseen.is_empty() {
        (output["unseen"], output["also_busy"]) = (json!(taken.unseen), json!(hidden));
    }
    Ok(Reply::receipt(lines.join("\n"), output))
}

/// More than `enough` occurrences or else all of them, and whether it is all. A long span is read piece by piece.
fn first(cx: &Context, (from, to): Stretch, words: &str, enough: usize) -> Result<(Vec<Occurrence>, bool)> {
    let words = words.to_lowercase();
    let has_words = |it: &Details| {
        let text = format!("{} {}", it.title, it.location).to_lowercase();
        words.split_whitespace().all(|word| text.contains(word))
    };
    let may_have_words = |Stored { event, .. }: &Stored| {
        has_words(&event.details)
            || event.exceptions.iter().any(|it| it.details(&event.details).is_some_and(|it| has_words(&it)))
    };
    let (mut found, mut start, mut step) = (Vec::new(), from, DAY * if words.is_empty() { 2 } else { 32 });
    loop {
        let end = shifted(start, step).min(to);
        let mut events = occurrence::events_between(start, end)?;
        events.retain(may_have_words);
        let is_new = |it: &Occurrence| start == from || it.start.start(&cx.zone) >= start;
        found.extend(
            occurrence::occurrences(cx, &events, start, end).into_iter().filter(|it| is_new(it) && has_words(it)),
        );
        if end == to || found.len() > enough {
            return Ok((found, end == to));
        }
        (start, step) = (end, step * 3);
    }
}

pub fn read(call: &Call, id: &str) -> Result<Reply> {
    let cx = call.cx;
    super::refresh(cx)?;
    let it = Target::find(call, id)?;
    feishu::guests::learn(cx, it.stored.id, it.original)?;
    let it = Target::find(call, id)?;
    let (lang, details) = (it.lang, it.details());
    let heading = match details {
        Some(_) => say!(lang, "日程 {}：{}", "Event {}: {}", it.id, it.title()),
        None => say!(lang, "日程 {}（已取消）：{}", "Event {} (cancelled): {}", it.id, it.title()),
    };
    let description =
        details.as_ref().map(|it| it.description.chars().take(8000).collect::<String>()).unwrap_or_default();
    let mut notes = Vec::from_iter((!description.is_empty()).then(|| description.clone()));
    if feishu::guests::are_unknown(it.stored.id)? {
        notes.push(say!(lang, "现在读不到飞书里的参与人名单。", "Its attendees in Feishu cannot be read now."));
    }
    notes.extend(feishu::unseen(cx, lang)?);
    if !description.is_empty() && it.stored.origin != Origin::Own {
        call.reads_outside()?;
    }
    let mut reply = target::stated(cx, heading, &it, notes)?;
    (reply.output["notes"], reply.output["cancelled"]) = (json!(description), json!(details.is_none()));
    Ok(reply)
}
