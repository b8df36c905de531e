//! A repeat: its days, its times of day and its bounds, joined into a schedule.

use jiff::SignedDuration;
use jiff::civil::DateTime;

use super::clock::SECOND;
use super::instant::from_now;
use super::repeat_bounds::Bounds;
use super::repeat_groups;
use super::repeat_parts::Said;
use crate::error::Cause;
use crate::phrase::parts::{DayPart, Part, Piece, Unit, flatten};
use crate::phrase::{Context, Reading};
use crate::schedule::{Repeat, Schedule, Source, rule};

/// Whether the parts say "every", or name more than one day or time.
pub(in crate::phrase) fn is_repeat(parts: &[Part]) -> bool {
    let count = |kind: fn(&Part) -> bool| parts.iter().filter(|part| kind(part)).count();
    let ranged = parts.contains(&Part::To) || parts.first() == Some(&Part::From);
    let timed = count(|part| matches!(part, Part::Clock(_) | Part::DayPart(_)));
    let clocks = count(
        |part| matches!(part, Part::Clock(clock) if !matches!(clock.part, Some(DayPart::Noon | DayPart::Midnight))),
    );
    let listed = parts.contains(&Part::And)
        && (timed > 1 || count(|part| matches!(part, Part::Day(_) | Part::Number(..) | Part::Shift(_))) > 1);
    let for_days =
        |part: &Part| matches!(part, Part::Stretch(length) if length.unit >= Unit::Workday && !length.is_negative());
    count(|part| matches!(part, Part::Every(_) | Part::Workdays | Part::DaysOff)) > 0
        || (!ranged && (count(|part| matches!(part, Part::Weekday(_))) > 1 || clocks > 1 || listed))
        || (timed > 0 && parts.iter().any(for_days))
}

pub(super) fn read(mut parts: Vec<Part>, context: &Context) -> Result<Reading, Cause> {
    let endless = parts.iter().any(|part| matches!(part, Part::Every(_) | Part::Workdays | Part::DaysOff));
    let mut bounds = Bounds::take(&mut parts)?;
    let groups = repeat_groups::split(&parts)?;
    let mut said = Said::of(groups.first().unwrap_or(&parts))?;
    let open = said.days.is_empty();
    // "Every" must say of what: "every one" is no repeat at one o'clock.
    let unsaid = parts.contains(&Part::Every(None))
        && parts.iter().all(|part| matches!(part, Part::Every(None) | Part::Number(..) | Part::And));
    if unsaid && bounds.window.is_none() {
        return Err(Cause::NotTime);
    }
    let continuous =
        said.step.is_some() && open && bounds.window.is_none() && said.times.is_empty() && !said.skip_holidays;
    if !continuous {
        said.borrow_time(&mut bounds);
    }
    let clock_given = !said.times.is_empty() || bounds.window.is_some();
    // 9点和18点 or 1号和15号, with no "every", fire once each.
    let once_each = !endless
        && bounds.within.is_none()
        && bounds.length.is_none()
        && !parts.iter().any(|part| matches!(part, Part::Weekday(_)));
    let (from, to) = bounds.reach(context)?;
    let start = start_of(from, context);
    let sources = match said.step.filter(|_| continuous) {
        Some(step) => vec![said.continuous(step, start, from.is_some())?],
        // With no "every", 周一9点和周五17点 may be two single times.
        None if !groups.is_empty() && !endless => return Err(Cause::Conflict),
        None if !groups.is_empty() => vec![repeat_groups::joined(&groups, &bounds, start, from.is_some(), context)?],
        None => {
            let (named_days, shifts) = (said.days.named().max(1), said.shifts.len().max(1));
            let patterns = said.patterns(&bounds, start, from.is_some(), context)?;
            if once_each && let Some((pattern, _)) = patterns.first() {
                bounds.count = bounds.count.or(Some((pattern.times.each().count() * named_days * shifts) as i64));
            }
            patterns.into_iter().map(|(pattern, first)| (Source::Pattern(pattern), first)).collect()
        }
    };
    let mut schedules = sources.into_iter().map(|(source, first)| {
        let length = bounds.length.map(|length| {
            let whole_days = length.unit >= Unit::Workday && !continuous;
            let begin = if whole_days {
                context.instant(first.date(), 0)?
            } else {
                context.zone.to_timestamp(start).map_err(|_| Cause::OutOfRange)?
            };
            Ok(from_now(length, &Context { now: begin, ..*context })?
                - if whole_days { SECOND } else { SignedDuration::ZERO })
        });
        let repeat = Repeat {
            start_given: from.is_some_and(|from| from > context.local()),
            until: to.or(length.transpose()?),
            count: bounds.total()?,
            ..Repeat::new(source, first)
        };
        finish(repeat, context)
    });
    let schedule = schedules.next().ok_or(Cause::NeverFires)??;
    let alternatives = schedules.flatten().collect();
    Ok(Reading {
        schedule,
        alternatives,
        rolled_over: false,
        clock_given,
        date_given: !open || from.is_some(),
        relative: false,
    })
}

/// Refuses a repeat that has nothing left to fire.
fn finish(repeat: Repeat, context: &Context) -> Result<Schedule, Cause> {
    if repeat.until.is_some_and(|until| until <= context.now) {
        return Err(Cause::Past(Vec::new()));
    }
    let schedule = Schedule::repeat(repeat, context.zone, context.workdays)?;
    let ahead = schedule.since(context.now, context.workdays).next().is_some();
    if ahead { Ok(schedule) } else { Err(Cause::Past(Vec::new())) }
}

/// An RRULE with its bounds in words, which is how a rule with no plain wording is described.
pub(in crate::phrase) fn rule(text: &str, pieces: &[Piece], context: &Context) -> Result<Schedule, Cause> {
    let mut parts = flatten(pieces, true);
    let bounds = Bounds::take(&mut parts)?;
    if !parts.is_empty() {
        return Err(Cause::Conflict);
    }
    let (from, to) = bounds.reach(context)?;
    let repeat = rule::parse(text, start_of(from, context), context.zone)?;
    finish(Repeat { until: to.or(repeat.until), count: bounds.total()?.or(repeat.count), ..repeat }, context)
}

/// The start that was named, or else now, to the second.
fn start_of(from: Option<DateTime>, context: &Context) -> DateTime {
    let wall = from.unwrap_or(context.local());
    wall.date().at(wall.hour(), wall.minute(), wall.second(), 0)
}
