//! Whether a document still holds its version: when asked, and a few times unasked.

use jiff::SignedDuration;

use super::card;
use super::contents::{self, Line};
use super::place::{self, Sight};
use super::version::{Standing, State, Version, how_to_republish};
use crate::context::Context;
use crate::error::Result;
use crate::ledger::{self, Json};
use crate::text::{Lang, say};
use crate::wit::documents;

/// The hours before each unasked check, from a version's card and again from its approval.
const WAITS: [i64; 5] = [1, 23, 2 * 24, 4 * 24, 14 * 24];

/// Reads the whole document and records how it stands. It commits first, and gives the row as it now is, locked.
pub fn check(cx: &Context, version: &Version) -> Result<Version> {
    if matches!(version.state, State::Cutting | State::Writing) {
        return version.again();
    }
    let (standing, seen, trouble) = match place::look(cx, version)? {
        Sight::Found(lines) if Some(contents::fingerprint(&lines)) == version.fingerprint => {
            (Standing::Matches, None, None)
        }
        Sight::Found(lines) => (Standing::Changed, Some(Json(lines)), None),
        Sight::Gone => (Standing::Changed, None, None),
        Sight::Unreadable(cause) => (Standing::Unknown, None, Some(cause)),
    };
    let before = version.again()?;
    version.set("standing = $3, checked_at = $4, seen = $5, trouble = $6", &[&standing, &cx.now, &seen, &trouble])?;
    match standing {
        _ if !is_watched(&before) => {}
        Standing::Changed => version.plan(None, 0)?,
        // The edit was taken back, or may have been.
        _ if before.standing == Some(Standing::Changed) => begin_watch(cx, version)?,
        _ => {}
    }
    version.again()
}

fn is_watched(version: &Version) -> bool {
    version.is_latest && matches!(version.state, State::Awaiting | State::Approved)
}

pub fn begin_watch(cx: &Context, version: &Version) -> Result<()> {
    plan_round(cx, version, 0)
}

fn plan_round(cx: &Context, version: &Version, round: i32) -> Result<()> {
    version.plan(WAITS.get(round as usize).map(|hours| cx.now + SignedDuration::from_hours(*hours)), round)
}

/// An unasked check. It reads the document only if its revision has moved, and one that cannot be made is left out.
pub fn watch(cx: &Context, version: Version) -> Result<()> {
    let version = version.again()?;
    if !is_watched(&version) {
        return version.plan(None, 0);
    }
    plan_round(cx, &version, version.rounds + 1)?;
    if place::obstacle(cx, &version)?.is_some() {
        return Ok(());
    }
    ledger::commit()?;
    // The revision comes first, so that an edit between the two reads moves it past the one that is kept.
    let revision = match version.token.as_deref().map(documents::revision).transpose() {
        Ok(revision) => revision.flatten(),
        Err(error) => {
            return version
                .set("standing = 'unknown', checked_at = $3, seen = NULL, trouble = $4", &[&cx.now, &error.cause()]);
        }
    };
    if revision.is_some() && revision == version.revision {
        return version.set("standing = 'matches', checked_at = $3, seen = NULL, trouble = NULL", &[&cx.now]);
    }
    let version = check(cx, &version)?;
    match version.standing {
        Some(Standing::Matches) => version.set("revision = $3", &[&revision]),
        Some(Standing::Changed) if is_watched(&version) => {
            card::offer_republishing(cx, &version, &verdict(cx, &version, version.lang)?)
        }
        _ => Ok(()),
    }
}

/// How the document differed at the last check. None if it did not, or is gone.
pub fn differences(version: &Version, lang: Lang) -> Result<Option<Vec<String>>> {
    let seen: Option<Json<Vec<Line>>> = version.get("seen")?;
    seen.map(|Json(seen)| Ok(contents::changes(&version.lines()?, &seen, lang))).transpose()
}

/// The last check in words, with the next step.
pub fn verdict(cx: &Context, version: &Version, lang: Lang) -> Result<String> {
    let (name, again) = (version.name(), how_to_republish(version.note, lang));
    let cause = version.trouble.clone().unwrap_or_else(|| version.state_in_words(cx, lang));
    let history = match version.state {
        State::Approved => say!(
            lang,
            "你通过的是改动之前的内容，那次通过仍有记录。",
            "What you approved is the text before that, which stays on record. "
        ),
        _ => String::new(),
    };
    Ok(match (version.fingerprint.as_ref().and(version.standing), differences(version, lang)?) {
        (Some(Standing::Matches), _) => say!(lang, "{name} 和文档一致。", "{name} matches its document."),
        (Some(Standing::Changed), Some(changes)) => say!(
            lang,
            "{name} 的文档有改动：\n{}\n{history}改完后{again}，生成新版本再审。",
            "{name} no longer matches its document:\n{}\n{history}When you have finished editing, {again} to review a new version.",
            changes.join("\n")
        ),
        (Some(Standing::Changed), None) => say!(
            lang,
            "{name} 的文档已被删除。{history}可以把它恢复，或{again}重写一份。",
            "{name} has had its document deleted. {history}Restore it, or {again} to have it written again."
        ),
        _ => say!(
            lang,
            "{name} 现在无法和文档核对（{cause}）。请稍后再试。",
            "{name} cannot be compared with its document now ({cause}). Try again later."
        ),
    })
}
