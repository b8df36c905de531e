//! Keeps the coming editions in step with the plans, the workday table, the zone and the calendar.

use jiff::{SignedDuration, Timestamp};

use super::edition::{Edition, Fate};
use super::meetings::{self, Meeting};
use super::{Clock, Plan, State, When};
use crate::context::Context;
use crate::error::Result;
use crate::ledger;

/// Meetings are looked at this far ahead. It covers the longest lead, and a day until the next look.
const HORIZON: SignedDuration = SignedDuration::from_hours(72);
pub const NEXT_LOOK: SignedDuration = SignedDuration::from_hours(24);
/// After a downtime, what is older than this gets no row.
const LONGEST_BACKLOG: SignedDuration = SignedDuration::from_hours(24 * 31);
/// A meeting that has moved gets a second prep only this long after its first.
const WORTH_REPEATING: SignedDuration = SignedDuration::from_hours(2);
/// A clock that is set back by less than this repeats no digest. By more, it was wrong, and digests go on from now.
const LONGEST_SETBACK: SignedDuration = SignedDuration::from_hours(24);
const MOMENT: SignedDuration = SignedDuration::from_micros(1);

/// `plans` are all the open ones, locked. Those that have nothing more to come are finished.
pub fn follow(cx: &Context, plans: &mut [Plan]) -> Result<()> {
    let mut unclaimed = Edition::planned()?;
    for plan in plans.iter_mut() {
        if let When::Clock(clock) = &plan.when.0
            && !follow_clock(cx, plan, clock, &mut unclaimed)?
        {
            plan.state = State::Finished;
            plan.store()?;
        }
    }
    follow_meetings(cx, plans, &mut unclaimed)?;
    unclaimed.iter().try_for_each(|edition| edition.call_off(cx))
}

/// Gives an edition to each time that has come and to the next one, and says whether there is any.
fn follow_clock(cx: &Context, plan: &Plan, clock: &Clock, unclaimed: &mut Vec<Edition>) -> Result<bool> {
    let last: Option<Timestamp> = ledger::find(
        "SELECT due_at FROM pa24.digest WHERE plan = $1 AND state <> 'planned' AND due_at < $2 ORDER BY due_at DESC LIMIT 1",
        &[&plan.id, &(cx.now + LONGEST_SETBACK)],
    )?;
    let first = unclaimed.iter().find(|edition| edition.plan == plan.id).map(|edition| edition.due_at);
    let from = first.unwrap_or(cx.now).min(cx.now).max(last.map_or(Timestamp::MIN, |last| last + MOMENT));
    let schedule = clock.schedule(cx);
    let times = |from| schedule.since(from, cx.workdays()).map(|next| next.at);
    let mut wanted = times(from).take(1).chain(times((from + MOMENT).max(cx.now - LONGEST_BACKLOG))).peekable();
    let mut any = false;
    while let Some(due_at) = wanted.next() {
        wanted.next_if_eq(&due_at);
        any = true;
        if !claim(unclaimed, |edition| edition.plan == plan.id && edition.due_at == due_at) {
            let stale_at = plan.kind.stale_at(cx, due_at);
            Edition::plan(plan.id, None, due_at, wanted.peek().map_or(stale_at, |next| stale_at.min(*next)))?;
        }
        if due_at > cx.now {
            break;
        }
    }
    Ok(any)
}

fn follow_meetings(cx: &Context, plans: &mut [Plan], unclaimed: &mut Vec<Edition>) -> Result<()> {
    let mut plans: Vec<&mut Plan> =
        plans.iter_mut().filter(|plan| matches!(plan.when.0, When::Meetings { .. })).collect();
    let Some(planned_to) = plans.iter().map(|plan| plan.planned_to).min() else { return Ok(()) };
    let starts = unclaimed.iter().filter(|edition| edition.event.is_some()).map(|edition| edition.stale_at);
    let from = starts.fold(planned_to.min(cx.now), Timestamp::min).max(cx.now - LONGEST_BACKLOG);
    let meetings = meetings::starting(cx, from, cx.now + HORIZON)?;
    let closed = Edition::select(
        "event = ANY($1) AND state NOT IN ('planned', 'dropped')",
        &[&ledger::column(&meetings, |meeting| meeting.id.clone())],
    )?;
    for meeting in &meetings {
        let Some((plan, lead)) = governing(&plans, meeting) else { continue };
        let is_its = |edition: &Edition| edition.event.as_ref() == Some(&meeting.id);
        let is_this = |edition: &Edition| is_its(edition) && edition.stale_at == meeting.start;
        // One that was entered after it had begun was never missed.
        let is_backdated = meeting.start <= cx.now && meeting.start < plan.planned_to;
        if claim(unclaimed, |edition| edition.plan == plan.id && is_this(edition))
            || closed.iter().any(is_this)
            || is_backdated
        {
            continue;
        }
        let due_at = if meeting.start > cx.now { cx.now.max(meeting.start - lead) } else { meeting.start - lead };
        let edition = Edition::plan(plan.id, Some(meeting.id.clone()), due_at, meeting.start)?;
        let sent = closed.iter().filter(|edition| is_its(edition) && matches!(edition.fate, Fate::Sent | Fate::Late));
        if sent.filter_map(|edition| edition.closed_at).any(|at| due_at < at + WORTH_REPEATING) {
            edition.close(cx, Fate::Covered)?;
        } else if due_at == cx.now {
            edition.hurry(cx)?;
        }
    }
    for plan in &mut plans {
        let is_over = match &plan.when.0 {
            When::Meetings { only: Some(named), .. } => meetings::next_start(cx, &named.id)?.is_none(),
            _ => false,
        };
        // A plan outlives its meeting by the horizon, so that undoing a cancellation brings the prep back.
        if !is_over {
            plan.planned_to = cx.now + HORIZON;
        } else if plan.planned_to <= cx.now {
            plan.state = State::Finished;
        }
        plan.store()?;
    }
    Ok(())
}

/// Of the plans that cover a meeting, the most particular one, with its lead.
fn governing<'a>(plans: &'a [&mut Plan], meeting: &Meeting) -> Option<(&'a Plan, SignedDuration)> {
    let covering = plans.iter().filter_map(|plan| {
        let When::Meetings { only, lead_minutes } = &plan.when.0 else { return None };
        let covers = only.as_ref().map_or(meeting.is_appointment, |named| named.covers(meeting));
        covers.then(|| (only.as_ref().map(|named| named.id.len()), &**plan, *lead_minutes))
    });
    let (_, plan, minutes) = covering.max_by_key(|(particularity, ..)| *particularity)?;
    Some((plan, SignedDuration::from_mins(minutes.into())))
}

/// Takes out the edition that `is_wanted`, if there is one.
fn claim(unclaimed: &mut Vec<Edition>, is_wanted: impl Fn(&Edition) -> bool) -> bool {
    unclaimed.iter().position(is_wanted).map(|index| unclaimed.remove(index)).is_some()
}
