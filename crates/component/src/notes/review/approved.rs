//! What approval brings: the text can be found, and its candidate actions can be adopted. Both follow the note's latest
//! approved version, so an edit that nobody has approved changes neither.

use serde_json::{Value, json};

use super::layout::{self, Written};
use super::version::Version;
use super::{contents, listing};
use crate::candidates::{self, one_line};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::ledger::Json;
use crate::moment::Moment;
use crate::notes::NoteId;
use crate::search::{self, Entry, Query, Shelf};
use crate::text::{Lang, say};
use crate::tools::{Call, Reply, at_most};

/// Matches past this many are not counted or listed.
const MOST_MATCHES: usize = 200;
const BESIDE_MEMOS: usize = 5;
const SNIPPET: usize = 120;

/// The latest approved version of each of these notes, in their order.
fn of(notes: Vec<i64>) -> Result<Vec<Version>> {
    Version::select(
        "note = ANY($1) AND number = (SELECT max(number) FROM pa24.note_version WHERE note = v.note AND state = 'approved')
         ORDER BY array_position($1, note)",
        &[&notes],
    )
}

/// It takes no lock on a note that has one, since whoever adopts has locked the actions first.
fn of_one(cx: &Context, note: NoteId, lang: Lang) -> Result<Version> {
    if let Some(version) = of(vec![note.0])?.pop() {
        return Ok(version);
    }
    let latest = Version::latest(note, lang)?;
    let (name, state) = (latest.name(), latest.state_in_words(cx, lang));
    Err(Error::Refused(say!(
        lang,
        "{name} {state}，还没有通过的版本。请先审阅。",
        "{name} is {state}, and no version is approved. Review it first."
    )))
}

fn as_entry(version: &Version, index: impl FnOnce(Entry) -> Result<()>) -> Result<()> {
    index(Entry {
        id: version.note.0,
        text: &contents::text_of(&version.lines()?),
        topic: None,
        date: Some(version.day),
    })
}

fn index(version: &Version) -> Result<()> {
    as_entry(version, |entry| search::add(Shelf::Note, &[entry]))
}

pub fn index_again(notes: Vec<i64>) -> Result<()> {
    of(notes)?.iter().try_for_each(index)
}

/// For a version that has just been approved.
pub fn take_effect(cx: &Context, version: &Version) -> Result<()> {
    let Version { note, number, day, lang, .. } = *version;
    let Json(written) = version.get::<Json<Vec<Written>>>("actions")?;
    let (numbers, found) = layout::actions_in(&version.lines()?, &written, lang);
    candidates::renew(&note.to_string(), candidates::read(cx, &found, day, lang)?, &numbers, lang)?;
    let earlier = "note = $1 AND number < $2 AND v.state = 'approved' ORDER BY number DESC LIMIT 1";
    for old in Version::select(earlier, &[&note, &number])? {
        as_entry(&old, |entry| search::remove(Shelf::Note, &entry))?;
    }
    index(version)
}

/// The notice of approval, with the actions as they now stand.
pub fn approval(cx: &Context, note: NoteId) -> Result<String> {
    let (version, source) = (of_one(cx, note, cx.language(""))?, note.to_string());
    let (name, lang, title) = (version.name(), version.lang, &version.title);
    let mut lines = vec![
        say!(lang, "{name} 已通过：{title}", "{name} is approved: {title}"),
        say!(
            lang,
            "它现在可以搜索到。通过本身不会执行其中任何事。",
            "It can now be searched. Approving carries out nothing in it."
        ),
    ];
    lines.extend(candidates::show(cx, &source, &candidates::of(&source)?, lang));
    Ok(lines.join("\n"))
}

pub fn adopt(call: &Call, note: NoteId, numbers: &[i32]) -> Result<Reply> {
    let version = of_one(call.cx, note, call.lang(""))?;
    candidates::adopt(call, &note.to_string(), numbers, version.lang)
}

pub fn read_approved(call: &Call, note: NoteId, offset: Option<u32>) -> Result<Reply> {
    listing::inspect(call, note, Some(of_one(call.cx, note, call.lang(""))?.number), offset)
}

/// The ids of the notes that match, best first, and whether they share a whole word with the query.
pub fn matching(cx: &Context, text: &str) -> Result<(Vec<i64>, bool)> {
    at_most(1_000, "query", text)?;
    let hits = search::find(cx, Shelf::Note, &Query { text, topic: None, limit: MOST_MATCHES })?;
    let is_exact = hits.iter().any(|hit| hit.strong);
    Ok((hits.iter().filter(|hit| hit.strong || !is_exact).map(|hit| hit.id).collect(), is_exact))
}

/// Each match for the owner, without a number, and for a model.
pub fn shown(call: &Call, notes: Vec<i64>, query: &str, lang: Lang) -> Result<Vec<(String, Value)>> {
    let each = |version: Version| {
        call.reads_outside()?;
        let snippet = one_line(&search::snippet(&contents::text_of(&version.lines()?), query, SNIPPET));
        let Version { note, number, title, day, .. } = &version;
        let (date, address) = (Moment::Day(*day).show(call.cx, lang), version.address().unwrap_or_default());
        let line = say!(lang, "{title}（{date}） · {note}", "{title} ({date}) · {note}");
        let found =
            json!({ "id": note, "version": number, "title": title, "date": day, "snippet": snippet, "link": address });
        Ok((format!("{line}\n   › {snippet}\n   › {address}"), found))
    };
    of(notes)?.into_iter().map(each).collect()
}

/// The best matches, to go with those among the memos.
pub fn also_found(call: &Call, query: &str, lang: Lang) -> Result<Option<(String, Value)>> {
    let (notes, true) = matching(call.cx, query)? else { return Ok(None) };
    let total = notes.len();
    let (lines, found): (Vec<_>, Vec<_>) =
        shown(call, notes.into_iter().take(BESIDE_MEMOS).collect(), query, lang)?.into_iter().unzip();
    let text = say!(
        lang,
        "手写笔记里有 {total} 份提到它：\n• {}",
        "Handwritten notes that have it, of {total}:\n• {}",
        lines.join("\n• ")
    );
    Ok(Some((text, found.into())))
}
