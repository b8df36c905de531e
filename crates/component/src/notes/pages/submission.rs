//! The worker's only write: what it read in the pages before it. Each error says what to change.

use jiff::civil::Date;
use jiff::{SignedDuration, ToSpan};
use pa24_time::Direction;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::batches::{self, listed};
use super::draft::{self, Draft, Reading};
use super::note::Note;
use crate::candidates::{self, Found, one_line};
use crate::context::Context;
use crate::error::{Result, refuse};
use crate::ledger::{self, Json, column};
use crate::moment::Moment;
use crate::notes::transcription::{Doubt, DoubtKind};
use crate::roles::{Role, Worker};
use crate::sessions;
use crate::text::excerpt;
use crate::tools::{Call, Reply, actions, at_most};

pub const LONGEST_PAGE: usize = 6_000;
const LONGEST_SUMMARY: usize = 800;
const LONGEST_ITEM: usize = 500;
const MOST_ITEMS: usize = 10;
const MOST_DOUBTS: usize = 20;

actions! {
    Work for [Role::Worker(Worker::Handwriting)], alerts: false;

    /// Submit what you read in the pages that you were shown.
    Submit {
        /// One for each image.
        pages: Vec<PageRead>,
        /// Of the whole note so far: the earlier summary, if you were given one, and these pages.
        summary: String,
        /// A few words.
        title: Option<String>,
        /// The date on which it was written, only if a page gives it. As written, such as 3月5日 or 2027-03-05.
        date: Option<String>,
        /// Things to do that the pages name.
        actions: Option<Vec<Found>>,
        /// Your own ideas, which the pages do not state.
        suggestions: Option<Vec<String>>,
        /// What the pages leave open.
        unknowns: Option<Vec<String>>,
    } = "note_submit", Drafts,
    r#""summary":"预算会议","pages":[{"page":1,"transcript":"预算 35 万","doubts":[{"kind":"number","text":"35","region":[120,80,260,140]}]}]"#,
    submit;
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct PageRead {
    /// Its number in the note, as you were told.
    page: i32,
    /// Word for word, with its line breaks.
    transcript: String,
    /// A description of each drawing, table or set of arrows.
    diagrams: Option<Vec<String>>,
    doubts: Option<Vec<DoubtRead>>,
    /// true if nothing is on it.
    blank: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct DoubtRead {
    kind: DoubtKind,
    /// The doubtful words, exactly as they stand in your transcript.
    text: String,
    /// Other readings, or why you are unsure.
    why: Option<String>,
    /// [left, top, right, bottom], each from 0 to 1000 across the image.
    region: Vec<f64>,
}

fn submit(it: Submit, call: &Call) -> Result<Reply> {
    let (cx, note) = (call.cx, note_of(call)?);
    let mut unread = batches::unread(&note)?;
    let shown = if call.turn.is_some() { note.batch.clone() } else { column(&unread, |page| page.number) };
    unread.retain(|page| shown.contains(&page.number));
    if it.pages.is_empty() {
        refuse!("`pages` is empty. Give one for each of page {}.", listed(&shown));
    }
    for (place, PageRead { page, .. }) in it.pages.iter().enumerate() {
        if !shown.contains(page) {
            refuse!(
                "You were not shown page {page}. The images are, in order, page {}: use these numbers.",
                listed(&shown)
            );
        }
        if it.pages[..place].iter().any(|earlier| earlier.page == *page) {
            refuse!("Page {page} is given twice. Give each of page {} once.", listed(&shown));
        }
    }
    let readings = it.pages.iter().map(reading).collect::<Result<Vec<_>>>()?;
    let photographed = draft::photographed_on(cx, &note)?;
    let found = Draft {
        title: it.title.map(|title| excerpt(&one_line(&title), 60)),
        date: it.date.map(|words| written_date(cx, &words, photographed)).transpose()?,
        summary: at_most(LONGEST_SUMMARY, "summary", &it.summary).map(|()| it.summary.trim().into())?,
        suggestions: items("`suggestions`", it.suggestions.as_deref())?,
        unknowns: items("`unknowns`", it.unknowns.as_deref())?,
        actions: it.actions.unwrap_or_default(),
    };
    candidates::read(cx, &found.actions, photographed, note.lang)?;

    for (read, reading) in it.pages.iter().zip(readings) {
        ledger::execute(
            "UPDATE pa24.note_photo SET reading = $3 WHERE id = (
                 SELECT id FROM pa24.note_photo WHERE note = $1 AND state = 'kept' ORDER BY sent_at, id OFFSET $2 - 1 LIMIT 1)",
            &[&note.id, &read.page, &Json(reading)],
        )?;
    }
    note.set("draft = $2", &[&Json(Note::get(note.id)?.draft.0.and(found))])?;
    unread.retain(|page| it.pages.iter().all(|read| read.page != page.number));
    if !unread.is_empty() {
        let missing = column(&unread, |page| page.number);
        let next = format!("Saved, but page {} is missing. Call note_submit again with only that.", listed(&missing));
        return Ok(Reply::data(json!({ "id": note.id, "missing": missing, "next": next })));
    }
    if let (None, Some(job)) = (&call.turn, note.job) {
        sessions::stop(cx, job)?;
        super::wake();
    }
    Ok(Reply::data(json!({ "id": note.id, "status": "saved" })).ending_turn())
}

/// The host says which note it is. From the command line it is the one that has waited longest, with all of its pages.
fn note_of(call: &Call) -> Result<Note> {
    let note = match (&call.turn, &call.caller.session) {
        (Some(turn), _) => Note::find("job = $1 AND state = 'reading'", &[&turn.job])?,
        (None, None) => Note::find("id = (SELECT min(id) FROM pa24.note WHERE state = 'reading')", &[])?,
        (None, Some(_)) => None,
    };
    let Some(note) = note else { refuse!("No pages are waiting to be read here, so nothing was saved.") };
    Ok(note)
}

fn reading(PageRead { page, transcript, diagrams, doubts, blank }: &PageRead) -> Result<Reading> {
    let (transcript, doubts) = (transcript.trim().replace("\r\n", "\n"), doubts.as_deref().unwrap_or_default());
    at_most(LONGEST_PAGE, &format!("transcript of page {page}"), &transcript)?;
    let diagrams = items(&format!("`diagrams` of page {page}"), diagrams.as_deref())?;
    if transcript.is_empty() && diagrams.is_empty() && *blank != Some(true) {
        refuse!("Page {page} has an empty `transcript`. Transcribe it, or add \"blank\": true if nothing is on it.");
    }
    if doubts.len() > MOST_DOUBTS {
        refuse!("Page {page} has {} doubts, and the limit is {MOST_DOUBTS}. Join neighbouring ones.", doubts.len());
    }
    let doubt = |DoubtRead { kind, text, why, region }: &DoubtRead| {
        let (text, shown) = (text.trim(), excerpt(text, 40));
        at_most(200, &format!("text of a doubt on page {page}"), text)?;
        if text.is_empty() || !transcript.contains(text) {
            refuse!(
                "The doubt “{shown}” is not in the transcript of page {page}. Copy its `text` from there exactly. \
                 Where nothing can be read, write [?] in both."
            );
        }
        let Some(region) = thousandths(region) else {
            refuse!(
                "The doubt “{shown}” on page {page} has the `region` {}. Give [left, top, right, bottom] from 0 to 1000 \
                 across the image, not in pixels, with left < right and top < bottom, such as [120,80,260,140].",
                excerpt(&format!("{region:?}"), 80)
            );
        };
        let why = why.as_deref().map(|why| excerpt(&one_line(why), 200)).filter(|why| !why.is_empty());
        Ok(Doubt { page: *page, kind: *kind, text: text.into(), why, region })
    };
    Ok(Reading { doubts: doubts.iter().map(doubt).collect::<Result<_>>()?, transcript, diagrams })
}

/// Some models give fractions of the image, whatever they are asked for.
fn thousandths(region: &[f64]) -> Option<[u16; 4]> {
    let scale = if region.iter().all(|edge| *edge <= 1.0) { 1000.0 } else { 1.0 };
    let edges = <[f64; 4]>::try_from(region).ok()?.map(|edge| (edge * scale).round());
    let [left, top, right, bottom] = edges;
    (edges.iter().all(|edge| (0.0..=1000.0).contains(edge)) && left < right && top < bottom)
        .then(|| edges.map(|edge| edge as u16))
}

fn items(field: &str, texts: Option<&[String]>) -> Result<Vec<String>> {
    let items: Vec<String> = texts.into_iter().flatten().map(|it| one_line(it)).filter(|it| !it.is_empty()).collect();
    if items.len() > MOST_ITEMS || items.iter().any(|item| item.chars().nth(LONGEST_ITEM).is_some()) {
        refuse!("{field} may have {MOST_ITEMS} items of {LONGEST_ITEM} characters each. Keep what matters.");
    }
    Ok(items)
}

/// Without a year it is the latest such day, unless that is nearly a year ago and the next one is close, as in a planner.
fn written_date(cx: &Context, words: &str, photographed: Date) -> Result<Date> {
    if let Some(exact) = Moment::iso(words.trim(), &cx.zone) {
        return Ok(exact.day(cx));
    }
    let noon = Moment::Day(photographed).start(&cx.zone) + SignedDuration::from_hours(12);
    let day = |direction| {
        let span = pa24_time::read_span(words, &cx.reading(noon, &cx.zone), direction).ok()?;
        (span.end.duration_since(span.start) <= SignedDuration::from_hours(25)).then(|| cx.day_of(span.start))
    };
    let Some(past) = day(Direction::Backward) else {
        refuse!(
            "`date` is “{}”, which is not one day. Write it as 3月5日 or 2027-03-05, or leave it out.",
            excerpt(words, 40)
        );
    };
    let is_near = |next: &Date| *next <= photographed + 14.days() && past < photographed - 300.days();
    Ok(day(Direction::Forward).filter(is_near).unwrap_or(past))
}
