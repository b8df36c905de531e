//! Sorts a repeat's parts into days, times and shifts, and builds its rule or pattern from them.

use jiff::SignedDuration;
use jiff::civil::{DateTime, Time};

use super::clock::{self, DAY, HOUR, SECOND};
use super::frame::set;
use super::instant::NINE;
use super::pair_runs;
use super::repeat_bounds::Bounds;
use super::repeat_days::{DayParts, sorted};
use crate::error::Cause;
use crate::phrase::Context;
use crate::phrase::parts::{Amount, Clock, DayPart, Part, Unit};
use crate::schedule::pattern::{Days, Pattern, Times};
use crate::schedule::rule::Rule;
use crate::schedule::{Source, zoned};

/// The hours of "every two hours on workdays", when none are named.
const OFFICE_HOURS: (i64, i64) = (NINE, 18 * HOUR);

/// The parts of a repeat, sorted by what they speak of.
#[derive(Default)]
pub(super) struct Said {
    pub days: DayParts,
    /// Parts of the day (`Ok`) and clock times, in the order said.
    pub times: Vec<Result<DayPart, Clock>>,
    /// An interval of less than a day, in seconds.
    pub step: Option<i64>,
    pub minute_of_hour: Option<i64>,
    pub frequency: Option<i64>,
    pub shifts: Vec<Amount>,
    pub skip_holidays: bool,
}

impl Said {
    pub fn of(parts: &[Part]) -> Result<Said, Cause> {
        let mut said = Said::default();
        let by_month = parts.iter().any(|part| {
            matches!(part, Part::Lunar | Part::Day(_))
                || matches!(part, Part::Every(Some(amount)) if amount.unit == Unit::Month)
        });
        for (index, part) in parts.iter().enumerate() {
            let listed = parts[index..].iter().take_while(|part| matches!(part, Part::Number(..) | Part::And)).count();
            let next = parts.get(index + listed);
            let after_time = !said.times.is_empty() && !matches!(next, Some(Part::Day(_) | Part::Month(_)));
            let before_clock = matches!(parts[(index + listed).saturating_sub(1)..], [Part::And, Part::Clock(_), ..]);
            match *part {
                Part::Every(Some(interval)) if interval.unit < Unit::Workday => {
                    set(&mut said.step, interval.fixed_seconds().ok_or(Cause::Conflict)?)?
                }
                Part::Clock(Clock { hour: -1, minute, .. }) => set(&mut said.minute_of_hour, minute)?,
                Part::Clock(clock) => said.times.push(Err(clock)),
                Part::DayPart(part) => said.times.push(Ok(part)),
                Part::Number(month, _) if matches!(next, Some(Part::Month(_))) => said.days.add(&Part::Month(month))?,
                Part::Number(day, _) if by_month && !after_time && !before_clock => said.days.add(&Part::Day(day))?,
                Part::Number(value, length) => said.times.push(Err(Clock::of_number(value, length))),
                Part::Dotted(month, day)
                    if parts.contains(&Part::Every(Some(Amount::of(1, Unit::Year)))) && said.days.is_open() =>
                {
                    said.days.add(&Part::Month(month)).and(said.days.add(&Part::Day(day)))?;
                }
                Part::Dotted(hour, minute) => said.times.push(Err(Clock { hour, minute, ..Clock::default() })),
                Part::Frequency(count) => set(&mut said.frequency, count)?,
                Part::Shift(amount) | Part::Offset(amount) if amount.unit < Unit::Month => said.shifts.push(amount),
                Part::SkipHolidays => said.skip_holidays = true,
                _ => said.days.add(part)?,
            }
        }
        // In "8 and 10 pm" both are in the evening.
        if let [Err(first @ Clock { part: None, literal: false, .. }), Err(last)] = &mut said.times[..]
            && first.hour < last.hour % 12
        {
            first.part = last.part;
        }
        Ok(said)
    }

    /// In "every day starting tomorrow at 9" the time belongs to the repeat.
    pub fn borrow_time(&mut self, bounds: &mut Bounds) {
        for (bound, is_start) in [(&mut bounds.start, true), (&mut bounds.end, false)] {
            let free = self.times.is_empty() && bounds.window.is_none() && (is_start || self.step.is_none());
            if let Some(frame) = bound.as_mut().filter(|frame| free && frame.has_time()) {
                self.times.extend(frame.day_part.take().map(Ok).into_iter().chain(frame.clock.take().map(Err)));
                bound.take_if(|frame| !frame.has_date());
            }
        }
    }

    /// Every so many seconds, round the clock. Unless a start is named, the first is one interval from now.
    pub fn continuous(&self, step: i64, start: DateTime, start_given: bool) -> Result<(Source, DateTime), Cause> {
        if self.frequency.is_some_and(|count| count != 1) || !self.shifts.is_empty() {
            return Err(Cause::Conflict);
        }
        let wait = match self.minute_of_hour {
            Some(60..) => return Err(Cause::NoSuchClock),
            Some(minute) => {
                (minute * 60 - i64::from(start.minute()) * 60 - i64::from(start.second()) - 1).rem_euclid(HOUR) + 1
            }
            None if start_given => 0,
            None => step,
        };
        let seconds = u32::try_from(step).ok().filter(|seconds| *seconds > 0).ok_or(Cause::OutOfRange)?;
        Ok((Source::Rule(Box::new(Rule::every(seconds))), start.saturating_add(SignedDuration::from_secs(wait))))
    }

    /// The times of day in seconds, and for a lone clock time its other reading too.
    fn clock_times(&self) -> Result<Vec<Vec<i64>>, Cause> {
        if let [Err(clock)] = self.times[..] {
            return Ok(clock::readings(clock, None)?.into_iter().map(|time| vec![time]).collect());
        }
        let mut times: Vec<i64> = Vec::new();
        // A clock time that comes before any part of the day, and is followed by one with its own, stands alone.
        let lead = if matches!(self.times.last(), Some(Err(_))) {
            self.times.iter().take_while(|time| time.is_err()).count()
        } else {
            0
        };
        for (parts, clocks) in [pair_runs(&self.times[..lead]), pair_runs(&self.times[lead..])].concat() {
            times.extend(parts.iter().filter(|_| clocks.is_empty()).map(|part| part.hours().0 * HOUR));
            for (index, clock) in clocks.iter().enumerate() {
                match times.last().copied() {
                    Some(previous) if parts.is_empty() || (index > 0 && parts.len() == 1) => {
                        times.push(clock::following(*clock, None, previous)?)
                    }
                    None if parts.is_empty() => times.push(clock::readings(*clock, None)?[0]),
                    _ => {
                        for part in &parts {
                            times.push(clock::readings(*clock, Some(*part))?[0]);
                        }
                    }
                }
            }
        }
        Ok(vec![if times.is_empty() { vec![NINE] } else { times }])
    }

    /// The likeliest pattern and its alternatives, each with its first wall-clock time.
    pub fn patterns(
        self,
        bounds: &Bounds,
        start: DateTime,
        start_given: bool,
        context: &Context,
    ) -> Result<Vec<(Pattern, DateTime)>, Cause> {
        let mut choices = self.clock_times()?;
        let mut window = match self.times[..] {
            [Ok(part)] => (part.hours().1 * HOUR, part.hours().2 * HOUR),
            [] => OFFICE_HOURS,
            _ => (choices[0][0], DAY - 1),
        };
        if let Some((from, to)) = &bounds.window {
            // A clock time beside the window would be lost.
            if self.times.iter().any(Result::is_err) {
                return Err(Cause::Conflict);
            }
            let first = *from.times()?.first().ok_or(Cause::NotTime)?;
            window = (first, to.clock.map_or(Ok(to.times()?[0]), |clock| clock::following(clock, to.day_part, first))?);
            choices = vec![vec![first]];
        }
        window.0 += self.minute_of_hour.filter(|_| window.0 % HOUR == 0).unwrap_or(0) % 60 * 60;
        // "Twice a day" must say when.
        if self
            .frequency
            .is_some_and(|count| count != 1 && count as usize != choices[0].len() * self.days.named().max(1))
        {
            return Err(Cause::TimesMissing);
        }
        let from_start = self.days.is_open();
        let (days, later) = self.days.days(start.date())?;
        let earliest = if start_given { start } else { start.saturating_add(SECOND) };
        // At 03:10 on the day the clocks go forward, 02:30 is still to come: it fires at 03:30.
        let from = if start_given { start } else { zoned::earliest_wall(context.now, context.zone) };
        let is_ahead =
            |wall: &DateTime| *wall >= earliest || context.zone.to_timestamp(*wall).is_ok_and(|at| at > context.now);
        let pattern = |times: Vec<i64>| {
            let (seconds, days_ahead) = shifted(&times, &self.shifts, later, &days)?;
            let times = match self.step.map(u32::try_from) {
                Some(Ok(every_seconds @ 1..86_400)) => {
                    Times::Window { from: time(window.0), to: time(window.1), every_seconds }
                }
                Some(_) => return Err(Cause::OutOfRange),
                None => Times::at(seconds.into_iter().map(time).collect()),
            };
            let pattern = Pattern { days: days.clone(), times, days_ahead, skip_holidays: self.skip_holidays };
            // 每两周 with no day counts from the start itself; 每两周的周二 from the first Tuesday.
            let counted = from_start && !matches!(days, Days::Daily { .. } | Days::SpacedWorkdays { .. });
            let anchor = counted.then(|| pattern.anchor(start, context.workdays));
            let first = pattern.walls(anchor, from, context.workdays).map(|(wall, _)| wall).find(is_ahead);
            Ok((pattern, first.ok_or(Cause::NeverFires)?))
        };
        choices.into_iter().map(pattern).collect()
    }
}

fn time(seconds: i64) -> Time {
    Time::midnight().wrapping_add(SignedDuration::from_secs(seconds))
}

/// The times after every shift, and the days ahead. A time pushed across midnight moves its day.
fn shifted(times: &[i64], shifts: &[Amount], later: i16, days: &Days) -> Result<(Vec<i64>, Vec<i16>), Cause> {
    let daily = *days == Days::Daily { every: 1 };
    let mut firings = Vec::new();
    for shift in if shifts.is_empty() { &[Amount::ZERO][..] } else { shifts } {
        let seconds = shift.fixed_seconds().ok_or(Cause::Conflict)? + i64::from(later) * DAY;
        if seconds.abs() > 366 * DAY {
            return Err(Cause::OutOfRange);
        }
        firings.extend(times.iter().map(|time| {
            (if daily { 0 } else { -(time + seconds).div_euclid(DAY) as i16 }, (time + seconds).rem_euclid(DAY))
        }));
    }
    let (mut ahead, times) =
        (sorted(firings.iter().map(|(ahead, _)| *ahead)), sorted(firings.iter().map(|(_, time)| *time)));
    // A pattern fires at every one of its times on every one of its days.
    if ahead.len() * times.len() != sorted(firings).len() {
        return Err(Cause::Conflict);
    }
    ahead.reverse();
    Ok((times, if ahead == [0] { Vec::new() } else { ahead }))
}
