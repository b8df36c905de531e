//! Busy times from Feishu: other people's and, where their calendar cannot be read, the owner's.

use jiff::{SignedDuration, Timestamp};

use super::{Access, reading};
use crate::calendar::event::{DAY, Stretch};
use crate::calendar::occurrence;
use crate::context::{Context, instant};
use crate::error::Result;
use crate::ledger::{self, Json};
use crate::text::{Lang, say};
use crate::wit::feishu_calendar as remote;

/// Each is a metered call.
pub const MOST_PEOPLE: usize = 30;
pub const MOST_DAYS: i32 = 89;
const FRESH_FOR: SignedDuration = SignedDuration::from_mins(2);

/// The times, or why they could not be read.
pub type Answer = Result<Vec<Stretch>, String>;

/// The owner, if only their busy times can be seen.
pub fn hidden_owner(cx: &Context) -> Option<&str> {
    cx.settings().feishu_owner().filter(|_| Access::of(cx) == Some(Access::BotAlone))
}

/// Reads the times of these people, and of the hidden owner, into the ledger. It commits.
pub fn fetch<'a>(cx: &'a Context, people: impl Iterator<Item = &'a str>, span: Stretch) -> Result<()> {
    let Some(access) = Access::of(cx) else { return Ok(()) };
    let (from, to) = (span.0, span.1.min(span.0 + DAY * MOST_DAYS));
    let owner = hidden_owner(cx);
    for person in owner.into_iter().chain(people.take(MOST_PEOPLE)) {
        if stored(person, (from, to))?.is_some_and(|(at, answer)| answer.is_ok() && cx.now < at + FRESH_FOR) {
            continue;
        }
        let read = || Ok(remote::busy(access == Access::Login, person, from.as_millisecond(), to.as_millisecond())?);
        let mut answer: Answer = reading(cx, read)?
            .map(|times| times.into_iter().map(|(start, end)| (instant(start), instant(end))).collect());
        if let (true, Ok(times)) = (owner == Some(person), &mut answer) {
            let ours = occurrence::between(cx, from, to)?;
            let is_ours = |it: &occurrence::Occurrence, time: &Stretch| {
                [&cx.zone, &jiff::tz::TimeZone::UTC].iter().any(|zone| it.stretch(zone) == *time)
            };
            // Each of the ledger's events accounts for one of them.
            for it in &ours {
                times.iter().position(|time| is_ours(it, time)).map(|place| times.remove(place));
            }
            times.sort();
        }
        ledger::execute(
            "WITH old AS (DELETE FROM pa24.busy_time WHERE read_at < $4 - interval '2 days' AND (person, from_at, to_at) <> ($1, $2, $3))
             INSERT INTO pa24.busy_time VALUES ($1, $2, $3, $4, $5)
             ON CONFLICT (person, from_at, to_at) DO UPDATE SET read_at = $4, answer = $5",
            &[&person, &from, &to, &cx.now, &Json(answer)],
        )?;
    }
    ledger::commit()
}

fn stored(person: &str, (from, to): Stretch) -> Result<Option<(Timestamp, Answer)>> {
    let sql = "SELECT read_at, answer FROM pa24.busy_time WHERE person = $1 AND from_at <= $2 AND to_at >= $3
               ORDER BY read_at DESC, answer ? 'Ok' DESC LIMIT 1";
    Ok(ledger::find(sql, &[&person, &from, &to])?.map(|(at, Json(answer))| (at, answer)))
}

/// What `fetch` left in the ledger.
pub fn known(cx: &Context, person: Option<&str>, span: Stretch, lang: Lang) -> Result<Answer> {
    let Some(person) = person.filter(|_| cx.settings().feishu_owner().is_some()) else {
        return Ok(Err(say!(lang, "不在已连接的飞书里", "not in a connected Feishu")));
    };
    let Some((_, answer)) = stored(person, span)? else {
        return Ok(Err(say!(
            lang,
            "一次最多查 {MOST_PEOPLE} 人、{MOST_DAYS} 天",
            "at most {MOST_PEOPLE} people and {MOST_DAYS} days are read at once"
        )));
    };
    Ok(answer.map(|times| times.into_iter().filter(|time| time.0 < span.1 && time.1 > span.0).collect()))
}
