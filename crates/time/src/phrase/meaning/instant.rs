//! One instant, read forward: the likeliest candidate that has not passed.

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use super::clock::{DAY, HOUR};
use super::frame::Frame;
use super::place::{Placed, shift};
use super::span;
use crate::calendar::{LAST_DAY, add_days};
use crate::error::Cause;
use crate::phrase::parts::{Amount, Part, Section, Unit};
use crate::phrase::{Context, Direction, Reading};
use crate::schedule::{Once, Schedule};

/// What a date alone means.
pub(super) const NINE: i64 = 9 * HOUR;

/// Until this hour, "tomorrow" and "tonight" may be meant as if the day before had not ended.
const NIGHT_ENDS: i8 = 5;

/// A range is read as its start. The schedule is shown in `shown_in`, whatever zone the phrase names.
pub(super) fn read(parts: &[Part], context: &Context, shown_in: &TimeZone) -> Result<Reading, Cause> {
    let (start, end) = span::ends(parts)?;
    let mut frame = start.or(end).ok_or(Cause::NotTime)?;
    // "Within 3 days" is read as its end.
    if let Some(stretch) = frame.stretch.take().filter(|_| !frame.has_date() && !frame.has_time()) {
        frame.offset = Some(stretch);
    }
    let schedules =
        |candidates: &[Once]| candidates.iter().map(|once| Schedule::once(*once, shown_in)).collect::<Vec<_>>();
    let is_today =
        |once: &Once| context.zone.to_datetime(once.at).date() == context.zone.to_datetime(context.now).date();
    let (candidates, rolled_over) = candidates(&frame, context).map_err(|refusal| match refusal {
        Refusal::Past(offers) if !frame.has_time() && offers.iter().any(is_today) => {
            Cause::NeedsClock(schedules(&offers))
        }
        Refusal::Past(offers) => Cause::Past(schedules(&offers)),
        Refusal::Other(cause) => cause,
    })?;
    let mut alternatives = schedules(&candidates);
    Ok(Reading {
        schedule: alternatives.remove(0),
        alternatives,
        rolled_over,
        clock_given: frame.has_time() || frame.is_moment(),
        date_given: frame.has_date(),
        relative: frame.offset.is_some() && frame.cycle().is_none() && frame.relative.is_none() && frame.year.is_none(),
    })
}

enum Refusal {
    Past(Vec<Once>),
    Other(Cause),
}

impl From<Cause> for Refusal {
    fn from(cause: Cause) -> Refusal {
        Refusal::Other(cause)
    }
}

fn plain(at: Timestamp) -> Once {
    Once { at, guess: false, short_month: false }
}

/// The future readings, likeliest first and at least one, and whether the first rolled over.
fn candidates(frame: &Frame, context: &Context) -> Result<(Vec<Once>, bool), Refusal> {
    let unanchored = Frame { offset: None, ..frame.clone() };
    match frame.offset {
        Some(offset)
            if offset.unit < Unit::Workday
                && !frame.has_time()
                && (!unanchored.has_date() || unanchored.relative == Some((Unit::Day, 0))) =>
        {
            let at = from_now(offset, context)?;
            if at < context.now { Err(Refusal::Past(Vec::new())) } else { Ok((vec![plain(at)], false)) }
        }
        _ if frame.has_date() => on_a_day(frame, context),
        _ if frame.has_time() => next_on_the_clock(frame, context),
        _ => Err(Cause::NotTime.into()),
    }
}

/// Now, moved along the calendar and then by elapsed time.
pub(super) fn from_now(offset: Amount, context: &Context) -> Result<Timestamp, Cause> {
    let day = shift(context.today(), offset, context)?;
    let start = if day == context.today() {
        Ok(context.now)
    } else {
        context.zone.to_timestamp(day.to_datetime(context.local().time()))
    };
    let at = start.and_then(|start| start.checked_add(SignedDuration::from_secs(offset.seconds)));
    at.ok().filter(|at| context.zone.to_datetime(*at).date() <= LAST_DAY).ok_or(Cause::OutOfRange)
}

/// The instants of `times` on a day, moved by the part of the frame's offset that is less than a day.
fn instants(frame: &Frame, day: Date, times: &[i64], context: &Context) -> Result<Vec<Timestamp>, Cause> {
    let elapsed = SignedDuration::from_secs(frame.offset.map_or(0, |offset| offset.seconds));
    times.iter().map(|time| context.instant(day, *time)?.checked_add(elapsed).map_err(|_| Cause::OutOfRange)).collect()
}

/// A clock time with no day is its next occurrence.
fn next_on_the_clock(frame: &Frame, context: &Context) -> Result<(Vec<Once>, bool), Refusal> {
    let mut found = Vec::new();
    for time in frame.times()? {
        let on = |days| {
            Ok((
                *instants(frame, add_days(context.today(), days), &[time], context)?.first().ok_or(Cause::NotTime)?,
                days > 0,
            ))
        };
        let all = (-1..=2).map(on).collect::<Result<Vec<_>, Cause>>()?;
        found.extend(all.into_iter().find(|(at, _)| *at > context.now));
    }
    found.sort();
    let rolled_over = found.first().ok_or(Refusal::Past(Vec::new()))?.1;
    Ok((found.into_iter().map(|(at, _)| plain(at)).collect(), rolled_over))
}

fn on_a_day(frame: &Frame, context: &Context) -> Result<(Vec<Once>, bool), Refusal> {
    let (today, named) = (context.today(), frame.times()?);
    let places = frame.places(context, Direction::Forward)?;
    let end_of_day = frame.sections == [Section::Edge(3)] && places[0].period.len() == 1;
    let times = if named.is_empty() { vec![if end_of_day { DAY - 1 } else { NINE }] } else { named };
    let on = |day: Date, placed: &Placed| -> Result<Vec<Once>, Cause> {
        let ahead = instants(frame, day, &times, context)?.into_iter().filter(|at| *at > context.now);
        Ok(ahead.map(|at| Once { at, guess: placed.guess, short_month: placed.short_month }).collect())
    };
    let at_place = |placed: &Placed| {
        let day = placed.day.ok_or(Cause::Vague)?;
        // The weekend is Sunday once Saturday's time has gone.
        let is_weekend = frame.sections == [Section::Weekend] && frame.weekday.is_none();
        Ok::<_, Cause>(
            [on(day, placed)?, if is_weekend { on(placed.period.last, placed)? } else { Vec::new() }].concat(),
        )
    };
    if frame.side.is_some() && frame.festival.is_some() && frame.pick.is_none() && frame.weekday.is_none() {
        return Err(Cause::Vague.into());
    }
    let (first, day) = (&places[0], places[0].day.ok_or(Cause::Vague)?);
    let mut found = at_place(first)?;
    let weekly = frame.cycle() == Some(Unit::Week);
    let later = match places.get(1) {
        Some(next) => at_place(next).unwrap_or_default(),
        None if weekly => on(add_days(day, 7), first)?,
        None => Vec::new(),
    };
    if found.is_empty() {
        // A weekday rolls over. A date that names today has passed, and so has anything fixed.
        if !later.is_empty() && places.len() > 1 && (weekly || frame.holiday || day != today) {
            return Ok((later, true));
        }
        // 今晚 said at 20:30: its default hour has gone, and the rest of it has not.
        let next_hour = i64::from(context.local().hour()) + 1;
        let left =
            day == today && frame.clock.is_none() && next_hour < frame.day_part.map_or(24, |part| part.hours().2);
        let rest = Vec::from_iter(left.then(|| context.instant(today, next_hour * HOUR)).transpose()?.map(plain));
        let soon = if day == today { on(add_days(today, 1), first)? } else { Vec::new() };
        return Err(Refusal::Past(if weekly { later } else { [rest, soon, later].concat() }));
    }
    let still_night = context.local().hour() < NIGHT_ENDS;
    match frame.relative {
        Some((Unit::Day, 0)) if still_night && times[0] > DAY => {
            found = [on(add_days(today, -1), first)?, found].concat()
        }
        Some((Unit::Day, 1)) if still_night => found.extend(on(add_days(day, -1), first)?),
        None if weekly && frame.which == Some(1) => {
            found.extend(on(add_days(day, -7), first)?.into_iter().take(1).filter(|_| add_days(day, -7) > today))
        }
        None if frame.weekday.is_some() && weekly && day == today && places.len() > 1 => {
            if !frame.has_time() || found.len() < times.len() {
                return Ok(([later, found].concat(), frame.has_time()));
            }
            found.extend(later);
        }
        None if frame.cycle().is_none() && !frame.has_time() && frame.year.is_none() => {
            found.extend(
                frame
                    .offset
                    .and_then(|offset| from_now(offset, context).ok())
                    .filter(|at| *at > context.now)
                    .map(|at| Once { at, ..found[0] }),
            );
        }
        _ => {}
    }
    Ok((found, false))
}
