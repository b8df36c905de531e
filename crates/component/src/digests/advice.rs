//! The `advice` lane: shortly before an edition's time, it reads Feishu and asks the model for suggestions. Each step
//! is stored as it ends, so the edition goes out with whatever is ready and says what is not.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::edition::{Edition, PLANNED};
use super::page::Page;
use super::suggestions::{self, Advice};
use super::{Plan, meetings};
use crate::context::{self, AT_ONCE, Context};
use crate::error::{Result, or_refusal};
use crate::ledger::{self, Json};
use crate::reminders::Quiet;
use crate::text::{Lang, say};
use crate::wit::agents;
use crate::wit::schedule::Lane;
use crate::{calendar, tasks};

/// What was prepared longer ago than this says nothing of the present.
const KEEPS: SignedDuration = SignedDuration::from_mins(10);
/// How often to look whether dsh has come, while there is time. It attaches a moment after a restart.
const LOOK_FOR_DSH: SignedDuration = SignedDuration::from_secs(30);

#[derive(Clone, Serialize, Deserialize)]
pub struct Prepared {
    at: Timestamp,
    pub reads: Reads,
    pub advice: Advice,
}

impl Prepared {
    pub fn is_recent(&self, cx: &Context) -> bool {
        cx.now.duration_since(self.at) <= KEEPS
    }
}

/// What came of reading Feishu.
#[derive(Clone, Serialize, Deserialize)]
pub struct Reads {
    /// Why it could not be read, if it could not.
    pub calendar: Option<String>,
    /// Likewise.
    pub tasks: Option<String>,
}

impl Reads {
    /// Brings the ledger up to date with Feishu. It commits.
    pub fn take(cx: &Context, lang: Lang) -> Result<Reads> {
        ledger::commit()?;
        // A refusal is one more reason why it could not be read, and must not keep the digest back.
        let settled = |read: Result<Option<String>>| or_refusal(read).inspect(|_| ledger::roll_back());
        Ok(Reads { calendar: settled(calendar::refresh_in(cx, lang))?, tasks: settled(tasks::refresh(cx))? })
    }
}

/// What stands in when the lane has not finished reading by an edition's time.
pub fn unprepared(cx: &Context, plan: &Plan) -> Prepared {
    let lang = plan.lang(cx);
    let cause = cx.settings().feishu_owner().map(|_| say!(lang, "没来得及从飞书读取", "Feishu was not read in time"));
    let advice = if plan.suggests { Advice::NoTime } else { Advice::Off };
    Prepared { at: cx.now, reads: Reads { calendar: cause.clone(), tasks: cause }, advice }
}

pub fn advise(cx: &Context) -> Result<Option<Timestamp>> {
    let coming =
        format!("{PLANNED} AND send_at > $1 AND plan IN (SELECT id FROM pa24.digest_plan WHERE state = 'active')");
    // Reading for all comes before asking for any, so that a slow model costs no digest its facts.
    match Edition::select(
        &format!("{coming} AND prepare_at <= $1 ORDER BY prepared IS NOT NULL, send_at, id LIMIT 1"),
        &[&cx.now],
    )?
    .pop()
    {
        Some(edition) => prepare(cx, &edition).map(|()| Some(AT_ONCE)),
        None => ledger::one(&format!("SELECT min(prepare_at) FROM pa24.digest WHERE {coming}"), &[&cx.now]),
    }
}

fn prepare(cx: &Context, edition: &Edition) -> Result<()> {
    let (plan, send_at) = (Plan::get(edition.plan)?, edition.send_at.unwrap_or(cx.now));
    if plan.held_until(cx, &Quiet::load()?, send_at).is_some() {
        return store(edition, None, Step::Last).map(drop);
    }
    let (event, lang) = (edition.event.as_deref(), plan.lang(cx));
    let Some(Json(mut prepared)) = edition.prepared.clone().filter(|earlier| earlier.0.is_recent(cx)) else {
        let reads = Reads::take(cx, lang)?;
        meetings::learn_people(cx, plan.kind, event)?;
        return store(edition, Some(&Prepared { reads, ..unprepared(cx, &plan) }), Step::AgainAt(AT_ONCE)).map(drop);
    };
    let page = Page::gather(cx, plan.kind, edition.due_at, event, &prepared.reads, lang)?;
    let time_left = send_at.duration_since(context::now());
    let mut step = Step::Last;
    prepared.advice = match plan.suggests {
        false => Advice::Off,
        true if page.is_empty() => Advice::NothingToAdviseOn,
        true if !time_left.is_positive() => Advice::NoTime,
        true if !agents::attached() => {
            if time_left > LOOK_FOR_DSH {
                step = Step::AgainAt(context::now() + LOOK_FOR_DSH);
            }
            Advice::NoDsh
        }
        true => {
            // Stored first, so that a restart never asks twice.
            if !store(edition, Some(&Prepared { advice: Advice::TooSlow, ..prepared.clone() }), Step::Asking)? {
                return Ok(());
            }
            suggestions::ask(cx, &page, time_left)
        }
    };
    store(edition, Some(&prepared), step).map(drop)
}

#[derive(Clone, Copy, PartialEq)]
enum Step {
    Asking,
    AgainAt(Timestamp),
    Last,
}

/// Commits, and says whether the edition still waits as it did.
fn store(edition: &Edition, prepared: Option<&Prepared>, step: Step) -> Result<bool> {
    let again = if let Step::AgainAt(at) = step { Some(at) } else { None };
    let goes_now = edition.eager && step == Step::Last;
    if goes_now {
        context::wake(Lane::Digests, AT_ONCE);
    }
    let waits: Option<bool> = ledger::find(
        "UPDATE pa24.digest SET prepared = $3, prepare_at = $4, send_at = least(send_at, $5)
         WHERE id = $1 AND send_at = $2 AND state = 'planned' RETURNING true",
        &[&edition.id, &edition.send_at, &prepared.cloned().map(Json), &again, &goes_now.then(context::now)],
    )?;
    ledger::commit().map(|()| waits.is_some())
}
