//! The calendar as meeting prep sees it. A meeting is an occurrence with a time of day.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::Kind;
use crate::calendar::{self, Occurrence, OccurrenceId};
use crate::context::Context;
use crate::error::{Error, Result, refuse};
use crate::ledger;
use crate::text::{Lang, excerpt, say};
use crate::tools::at_most;

/// How far ahead the next meeting is looked for.
const NEXT_WITHIN: SignedDuration = SignedDuration::from_hours(7 * 24);
/// And one that is named by its title.
const TITLE_WITHIN: SignedDuration = SignedDuration::from_hours(31 * 24);

pub struct Meeting {
    pub id: String,
    pub start: Timestamp,
    /// Whether prep for every meeting covers it.
    pub is_appointment: bool,
}

/// An event, a series or one occurrence, with its title when it was named.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Named {
    pub id: String,
    pub title: String,
}

impl Named {
    pub fn covers(&self, meeting: &Meeting) -> bool {
        meeting.id.strip_prefix(&self.id).is_some_and(|rest| rest.is_empty() || rest.starts_with('@'))
    }
}

pub fn only_for_prep(kind: Kind, event: Option<&str>) -> Result<()> {
    if kind != Kind::Prep && event.is_some() {
        refuse!(r#"`event` is for meeting prep, and this is {}. Give "kind":"prep", or leave it out."#, kind.word());
    }
    Ok(())
}

fn timed(cx: &Context, from: Timestamp, to: Timestamp) -> Result<impl Iterator<Item = Occurrence>> {
    Ok(calendar::between(cx, from, to)?
        .into_iter()
        .filter(move |it| !it.is_all_day() && it.start.start(&cx.zone) >= from))
}

/// Each with whether it is an appointment: neither free time, nor time that a day plan set aside for a task.
fn sorted_out(cx: &Context, from: Timestamp, to: Timestamp) -> Result<impl Iterator<Item = (Occurrence, bool)>> {
    let all: Vec<Occurrence> = timed(cx, from, to)?.collect();
    let blocks = calendar::set_aside_for_tasks(ledger::column(&all, |it| it.id.event))?;
    Ok(all.into_iter().map(move |it| {
        let is_appointment = !it.free && !blocks.contains(&it.id.event);
        (it, is_appointment)
    }))
}

pub fn starting(cx: &Context, from: Timestamp, to: Timestamp) -> Result<Vec<Meeting>> {
    let meeting = |(it, is_appointment): (Occurrence, bool)| Meeting {
        id: it.id.to_string(),
        start: it.start.start(&cx.zone),
        is_appointment,
    };
    Ok(sorted_out(cx, from, to)?.map(meeting).collect())
}

/// The next occurrence that `event` names or, without one, the next meeting.
pub fn coming(cx: &Context, event: Option<&str>) -> Result<Option<Occurrence>> {
    let Some(event) = event else {
        // Most days have one, and a day is much less to expand than a week.
        let within = |span| {
            Ok::<_, Error>(sorted_out(cx, cx.now, cx.now + span)?.find_map(|(it, is_wanted)| is_wanted.then_some(it)))
        };
        return within(SignedDuration::from_hours(24))?.map_or_else(|| within(NEXT_WITHIN), |next| Ok(Some(next)));
    };
    OccurrenceId::typed(event).map_or(Ok(None), |id| calendar::coming(cx, id))
}

pub fn next_start(cx: &Context, event: &str) -> Result<Option<Timestamp>> {
    Ok(coming(cx, Some(event))?.map(|it| it.start.start(&cx.zone)))
}

/// Feishu's listings do not say who attends, so a prep has to ask. It commits.
pub fn learn_people(cx: &Context, kind: Kind, event: Option<&str>) -> Result<()> {
    if kind == Kind::Prep
        && cx.settings().feishu_owner().is_some()
        && let Some(meeting) = coming(cx, event)?
    {
        calendar::read_in_full(cx, meeting.id)?;
    }
    Ok(())
}

/// `words` are an id, or a part of a title, which then means the whole series.
pub fn named(cx: &Context, words: &str, lang: Lang) -> Result<Named> {
    at_most(200, "event", words)?;
    let refusal = |message| Err(Error::Refused(message));
    let (words, typed) = (words.trim(), OccurrenceId::typed(words));
    let mut found: Vec<Occurrence> = match typed {
        Some(id) => calendar::coming(cx, id)?.into_iter().collect(),
        None => timed(cx, cx.now, cx.now + TITLE_WITHIN)?
            .filter(|it| it.title.to_lowercase().contains(&words.to_lowercase()))
            .collect(),
    };
    if found.iter().any(|it| it.title.eq_ignore_ascii_case(words)) {
        found.retain(|it| it.title.eq_ignore_ascii_case(words));
    }
    found.sort_by_key(|it| it.id.event);
    found.dedup_by_key(|it| it.id.event);
    match &found[..] {
        [] => refusal(say!(
            lang,
            "接下来没有会议「{words}」。请先查日程，再给出它的编号，如 E-3。",
            "No meeting “{words}” lies ahead. Look in the calendar, and give its id, such as E-3."
        )),
        [only] if only.is_all_day() => refusal(say!(
            lang,
            "{words} 是全天日程，没有开始的钟点。请改用一次性简报或提醒。",
            "{words} lasts all day, so it has no time to prepare for. Use a one-off digest or a reminder."
        )),
        [only] => {
            let id =
                if typed.is_some_and(|id| id.day.is_some()) { only.id } else { OccurrenceId::whole(only.id.event) };
            Ok(Named { id: id.to_string(), title: excerpt(&only.title, 60) })
        }
        several => {
            let lines: Vec<String> = several.iter().take(10).map(|it| calendar::line(cx, it, lang)).collect();
            refusal(say!(lang, "是哪个会议？请给出编号：\n{}", "Which meeting? Give its id:\n{}", lines.join("\n")))
        }
    }
}
