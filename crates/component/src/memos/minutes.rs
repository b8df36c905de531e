//! Minutes: a memo with a summary, decisions and candidate actions. They are the job's own draft, so saving them needs
//! no confirmation, and changes nothing else.

use jiff::civil::Date;
use pa24_time::Direction;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::changes::{self, NewMemo};
use super::{Memo, MemoId};
use crate::candidates::{self, Candidate, Found, one_line};
use crate::context::Context;
use crate::documents::Block;
use crate::error::{Result, refuse};
use crate::ledger::{self, column};
use crate::moment::Moment;
use crate::notes::{NoteId, review};
use crate::text::{Lang, excerpt, say};
use crate::tools::{Call, Reply, at_most};
use crate::wit::feishu::Press;

/// So that a document cannot fill the owner's folder.
const MOST_IN_A_JOB: usize = 5;
const MOST_DECISIONS: usize = 50;

// In the stored text each line is a heading, a decision, a paragraph of the summary or, last of all, an action.
const HEADING: [char; 2] = ['【', '】'];
const DECISION: &str = "- ";

#[derive(Deserialize, JsonSchema)]
pub struct Minutes {
    title: String,
    summary: String,
    decisions: Option<Vec<String>>,
    actions: Option<Vec<Found>>,
    /// The meeting's, as the source gives it. Default: today.
    date: Option<String>,
    /// Earlier minutes of this job that these correct.
    replaces: Option<MemoId>,
}

pub fn save(call: &Call, Minutes { title, summary, decisions, actions, date, replaces }: Minutes) -> Result<Reply> {
    let (cx, lang, decisions) = (call.cx, call.lang(&summary), decisions.unwrap_or_default());
    at_most(4_000, "summary", &summary)?;
    if decisions.len() > MOST_DECISIONS {
        refuse!("`decisions` has {} items, and the limit is {MOST_DECISIONS}. Keep the main ones.", decisions.len());
    }
    decisions.iter().try_for_each(|decision| at_most(500, "decisions", decision))?;
    let day = date.map_or(Ok(cx.day_of(call.asked_at)), |words| meeting_day(call, &words))?;
    let actions = candidates::read(cx, &actions.unwrap_or_default(), day, lang)?;
    let replaced = make_room(call, replaces, lang)?;

    let lines = |texts: &mut dyn Iterator<Item = &str>, start: &str| {
        texts.map(one_line).filter(|line| !line.is_empty()).map(|line| format!("{start}{line}")).collect::<Vec<_>>()
    };
    let sections = [
        (say!(lang, "摘要", "Summary"), lines(&mut summary.lines(), "")),
        (say!(lang, "决定", "Decisions"), lines(&mut decisions.iter().map(String::as_str), DECISION)),
        (say!(lang, "候选事项", "Candidate actions"), column(&actions, |action| action.line(cx, lang))),
    ];
    let sections = sections.into_iter().filter(|(_, lines)| !lines.is_empty());
    let sections = sections.map(|(name, lines)| format!("{}{name}{}\n{}", HEADING[0], HEADING[1], lines.join("\n")));
    let text = sections.collect::<Vec<_>>().join("\n");
    let memo = changes::insert(call, NewMemo { title: Some(title), text, day, lang, is_minutes: true })?;
    candidates::keep(&memo.id.to_string(), &actions)?;

    let mut receipt = vec![say!(lang, "已存纪要 {}", "Saved minutes {}", contents(cx, &memo)?)];
    if let Some(old) = replaced {
        changes::remove(cx, &old)?;
        receipt.push(say!(lang, "它取代了 {}。", "They replace {}.", old.id));
    }
    receipt.extend(changes::what_follows(cx, &memo));
    let output = json!({ "id": memo.id, "date": day, "actions": column(&actions, |action| action.to_json(cx)) });
    let undo = json!({ "action": "memo_delete", "id": memo.id });
    Ok(Reply::receipt(receipt.join("\n"), output).undone_by(undo))
}

/// A date, or a phrase for one day, which is looked for in the past.
fn meeting_day(call: &Call, words: &str) -> Result<Date> {
    let cx = call.cx;
    let exact = words.trim().parse().ok().filter(|day: &Date| (1970..9000).contains(&day.year()));
    let span = pa24_time::read_span(words, &cx.reading(call.asked_at, &cx.zone), Direction::Backward).ok();
    let one_day = span.filter(|span| span.start.duration_until(span.end).as_hours() <= 25);
    match exact.or(one_day.map(|span| cx.day_of(span.start))) {
        Some(day) => Ok(day),
        None => {
            refuse!("`date`: “{}” is not one day. Give it as 2027-03-01 or 昨天, or leave it out.", excerpt(words, 60))
        }
    }
}

/// A job may replace only its own drafts, and have only so many. Gives the one to replace.
fn make_room(call: &Call, replaces: Option<MemoId>, lang: Lang) -> Result<Option<Memo>> {
    let job = call.turn.as_ref().and_then(|turn| turn.job);
    let sql = "SELECT m.id FROM pa24.memo m JOIN pa24.turn t ON t.id = m.turn WHERE t.job = $1";
    let drafts: Vec<MemoId> = ledger::query(sql, &[&job])?;
    let Some(id) = replaces else {
        if drafts.len() >= MOST_IN_A_JOB {
            refuse!(
                "This job has saved {MOST_IN_A_JOB} minutes, which is the limit. Tell the owner what is left, and stop."
            );
        }
        return Ok(None);
    };
    let old = Memo::get(id, lang)?;
    if !old.is_minutes || job.is_some() && !drafts.contains(&id) {
        refuse!("{id} is not minutes that this job saved, so it cannot be replaced. Leave `replaces` out.");
    }
    if candidates::of(&id.to_string())?.iter().any(Candidate::is_adopted) {
        refuse!("Some actions of {id} are tasks already, so it cannot be replaced. Have those tasks changed instead.");
    }
    Ok(Some(old))
}

pub fn blocks(text: &str) -> Vec<Block> {
    let block = |line: &str| match line.strip_prefix(HEADING[0]).and_then(|rest| rest.strip_suffix(HEADING[1])) {
        Some(heading) => Block::Heading(heading.into()),
        None => line.strip_prefix(DECISION).map_or(Block::Paragraph(line.into()), |text| Block::Bullet(text.into())),
    };
    text.lines().map(block).collect()
}

/// The minutes with their actions as they now stand.
pub fn show(cx: &Context, memo: &Memo) -> Result<String> {
    Ok(say!(memo.lang, "纪要 {}", "Minutes {}", contents(cx, memo)?))
}

/// From the id on.
fn contents(cx: &Context, memo: &Memo) -> Result<String> {
    let Memo { id, lang, .. } = *memo;
    let (name, day, actions) = (memo.name(), Moment::Day(memo.day).show(cx, lang), candidates::of(&id.to_string())?);
    let mut lines = vec![say!(lang, "{id}：{name}（{day}）", "{id}: {name} ({day})")];
    lines.extend(memo.text.lines().map(String::from));
    lines.truncate(lines.len() - actions.len());
    lines.extend(candidates::show(cx, &id.to_string(), &actions, lang));
    Ok(lines.join("\n"))
}

pub fn adopt(call: &Call, id: MemoId, numbers: &[i32]) -> Result<Reply> {
    let memo = Memo::get(id, call.lang(""))?;
    candidates::adopt(call, &id.to_string(), numbers, memo.lang)
}

/// A turn's report with buttons, if the turn saved one set of minutes that has open actions.
pub fn card_of_turn(turn: i64, report: &str, lang: Lang) -> Result<Option<Value>> {
    match ledger::query::<MemoId>("SELECT id FROM pa24.memo WHERE turn = $1", &[&turn])?[..] {
        [only] => candidates::card(&only.to_string(), report, lang),
        _ => Ok(None),
    }
}

/// The owner's press. None if the button is not one that adopts.
pub fn press(cx: &Context, press: &Press) -> Result<Option<String>> {
    candidates::press(cx, press, |source| match Memo::select("m.id = $1", &[&MemoId::typed(source)])?.pop() {
        Some(memo) => show(cx, &memo),
        None if let Some(note) = NoteId::typed(source) => review::approval(cx, note),
        None => Ok(say!(cx.language(""), "{source} 已被删除或取代。", "{source} has been deleted or replaced.")),
    })
}
