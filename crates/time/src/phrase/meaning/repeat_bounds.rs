//! Takes the start, the end and the daily window out of a repeat's parts, leaving its days and times.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

use super::clock::SECOND;
use super::frame::{Frame, set};
use super::span::{self, extent};
use crate::error::Cause;
use crate::phrase::parts::{Amount, Part, Section, Unit};
use crate::phrase::{Context, Direction};

#[derive(Default)]
pub(super) struct Bounds {
    pub start: Option<Frame>,
    pub end: Option<Frame>,
    /// 下周每天: a period that holds the whole repeat.
    pub within: Option<Frame>,
    pub length: Option<Amount>,
    /// 9点到18点: two clock times.
    pub window: Option<(Frame, Frame)>,
    pub count: Option<i64>,
}

fn is_time(part: &Part) -> bool {
    matches!(part, Part::Clock(_) | Part::DayPart(_) | Part::Number(..) | Part::Dotted(..))
}

/// Whether the part can belong to a single date and time.
fn is_framed(part: &Part) -> bool {
    use Part::*;
    is_time(part)
        || matches!(part, Year(_) | Month(_) | Day(_) | Lunar | Leap | Festival(_) | Weekday(_) | Relative(..))
        || matches!(part, Which(_) | Coming(_) | Scope(_) | Section(_) | Pick(_) | Offset(_))
}

/// The end of the longest run from `from` that can be one frame.
fn run_after(parts: &[Part], from: usize) -> usize {
    let end = from + parts[from..].iter().take_while(|part| is_framed(part)).count();
    (from + 1..=end).rev().find(|end| Frame::of(&parts[from..*end]).is_ok()).unwrap_or(end)
}

/// The start of the run that ends at `to`, unless it is the repeat's own days, as in 每周五.
fn run_before(parts: &[Part], to: usize) -> Option<usize> {
    let start = to - parts[..to].iter().rev().take_while(|part| is_framed(part)).count();
    let own = start > 0
        && matches!(parts[start - 1], Part::Every(_) | Part::Workdays | Part::DaysOff | Part::And | Part::Frequency(_))
        || start > 1 && parts[start - 2] == Part::Holiday;
    let start = if own {
        (start..to).find(|index| match parts[*index] {
            Part::Relative(..) | Part::Year(_) | Part::Offset(_) => true,
            // 每周五9点，3月20日结束.
            Part::Month(_) | Part::Festival(_) | Part::Scope(_) => matches!(parts[index - 1], Part::Clock(_)),
            _ => false,
        })?
    } else {
        start
    };
    (start < to).then_some(start)
}

impl Bounds {
    pub fn take(parts: &mut Vec<Part>) -> Result<Bounds, Cause> {
        let mut bounds = Bounds::default();
        // "From Monday to Thursday" is the repeat's days.
        if let Some(from) =
            parts.array_windows().position(|run| matches!(run, [Part::From, Part::Weekday(_), Part::Weekday(_)]))
        {
            parts.remove(from);
        }
        if let Some(from) = parts.iter().position(|part| *part == Part::From)
            && let Some(and) = parts.get_mut(from + 2).filter(|part| **part == Part::And)
        {
            *and = Part::To;
        }
        bounds.take_window(parts)?;
        expand_day_range(parts);
        bounds.take_ends(parts)?;
        for part in
            parts.extract_if(.., |part| matches!(part, Part::Count(_) | Part::Stretch(_) | Part::Within | Part::Ends))
        {
            match part {
                Part::Count(count) => set(&mut bounds.count, count)?,
                Part::Stretch(length) => set(&mut bounds.length, length)?,
                _ => {}
            }
        }
        parts.extend(bounds.length.filter(|length| length.workdays > 0).map(|_| Part::Workdays));
        bounds.take_period(parts)?;
        Ok(bounds)
    }

    /// The first wall-clock time and the last instant that the bounds allow.
    pub fn reach(&self, context: &Context) -> Result<(Option<DateTime>, Option<Timestamp>), Cause> {
        // A zone with no daylight saving keeps a start that the clocks skip as it was said.
        let steady = TimeZone::fixed(context.zone.to_offset(context.now));
        let (from, to) = self.instants(&Context { zone: &steady, ..*context })?;
        let to = to.map(|to| context.zone.to_timestamp(steady.to_datetime(to))).transpose();
        Ok((from.map(|from| steady.to_datetime(from)), to.map_err(|_| Cause::OutOfRange)?))
    }

    /// "Until 5 March" includes that day, and "until March" stops before the month.
    fn instants(&self, context: &Context) -> Result<(Option<Timestamp>, Option<Timestamp>), Cause> {
        let forward = |frame: &Frame, context: &Context| extent(frame, context, Direction::Forward);
        let within = self.within.as_ref().map(|frame| forward(frame, context)).transpose()?;
        // "Starting in two weeks" is that day, not that week.
        let point = |frame: &Frame| match frame.offset {
            Some(offset) if offset.unit > Unit::Day && frame.relative.is_none() && frame.cycle().is_none() => {
                Frame { relative: Some((Unit::Day, 0)), ..frame.clone() }
            }
            _ => frame.clone(),
        };
        let on_the_day = |frame: &Frame| {
            if frame.has_date() {
                *context
            } else {
                Context { now: within.map_or(context.now, |span| span.start.max(context.now)), ..*context }
            }
        };
        let from = self
            .start
            .as_ref()
            .map(|frame| forward(&point(frame), &on_the_day(frame)).map(|span| span.start))
            .transpose()?;
        let to = self.end.as_ref().map(|frame| {
            let after = if frame.is_fixed() && frame.has_date() {
                *context
            } else {
                Context { now: from.unwrap_or(on_the_day(frame).now), ..*context }
            };
            let span = forward(&point(frame), &after)?;
            let whole_month =
                frame.month.is_some() && frame.day.is_none() && frame.pick.is_none() && frame.sections.is_empty();
            let stops_before = whole_month
                && self.start.as_ref().is_none_or(|start| start.month.is_none())
                && span.start > context.now;
            let end = if stops_before { span.start } else { span.end };
            Ok(if frame.is_moment() { span.start } else { end - SECOND })
        });
        let within_start = within.map(|span| span.start).filter(|start| *start > context.now);
        Ok((from.or(within_start), to.transpose()?.or(within.map(|span| span.end - SECOND))))
    }

    pub fn total(&self) -> Result<Option<u32>, Cause> {
        self.count.map(|count| count.try_into().map_err(|_| Cause::CountTooLarge)).transpose()
    }

    fn take_window(&mut self, parts: &mut Vec<Part>) -> Result<(), Cause> {
        let Some(to) = (1..parts.len().saturating_sub(1))
            .find(|&at| parts[at] == Part::To && is_time(&parts[at - 1]) && is_time(&parts[at + 1]))
        else {
            return Ok(());
        };
        let first = if to > 1 && matches!(parts[to - 2], Part::DayPart(_)) { to - 2 } else { to - 1 };
        let pair =
            matches!(parts[to + 1..], [Part::DayPart(_), Part::Clock(_), ..] | [Part::Clock(_), Part::DayPart(_), ..]);
        let end = to + 2 + usize::from(pair);
        let range = [&[Part::From], &parts[first..end]].concat();
        if let (Some(from), Some(until)) = span::ends(&range)? {
            self.window = Some((from, until));
            parts.drain(first - usize::from(first > 0 && parts[first - 1] == Part::From)..end);
        }
        Ok(())
    }

    fn take_ends(&mut self, parts: &mut Vec<Part>) -> Result<(), Cause> {
        let frame = |parts: &[Part]| Frame::of(parts).map(Some);
        let find = |parts: &[Part], wanted: Part| parts.iter().position(|part| *part == wanted);
        if let Some(to) = find(parts, Part::To) {
            let (first, end) = (
                run_before(parts, to).filter(|first| {
                    !parts[*first..to].iter().all(is_time) || matches!(parts[to - 1], Part::Number(..))
                }),
                run_after(parts, to + 1),
            );
            // Two weekdays or more before "until" are the repeat's days.
            let first = first
                .filter(|first| {
                    !matches!(parts[*first], Part::Weekday(_)) || *first > 0 && parts[*first - 1] == Part::From
                })
                .unwrap_or(to);
            (self.start, self.end) = span::ends(&parts[first..end])?;
            parts.drain(first - usize::from(first < to && first > 0 && parts[first - 1] == Part::From)..end);
        } else if let Some(mark) =
            find(parts, Part::Ends).or(find(parts, Part::Before).filter(|_| !parts.contains(&Part::Holiday)))
        {
            // 月底前每天 ends then; in 每月5号前 the 前 adds nothing.
            let first = run_before(parts, mark).unwrap_or(mark);
            if first < mark {
                self.end = frame(&parts[first..mark])?;
            }
            if parts.get(mark + 1).is_none_or(|next| !matches!(next, Part::Pick(_))) {
                parts.drain(first..=mark);
            }
        }
        let range = match (find(parts, Part::From), find(parts, Part::Onward)) {
            (Some(from), Some(onward)) if from < onward => Some((from, from + 1..onward, onward + 1)),
            (Some(from), _) => Some((from, from + 1..run_after(parts, from + 1), run_after(parts, from + 1))),
            (None, Some(onward)) => {
                let clock = onward - parts[..onward].iter().rev().take_while(|part| is_time(part)).count();
                let first = run_before(parts, onward).unwrap_or(clock);
                Some((first, first..onward, onward + 1))
            }
            (None, None) => None,
        };
        if let Some((first, inner, end)) = range {
            // "From now" is where a repeat starts anyway.
            if !inner.is_empty() && parts[inner.clone()] != [Part::Offset(Amount::ZERO)] {
                self.start = frame(&parts[inner])?;
            }
            parts.drain(first..end);
        }
        // 以后每天 says no more than 每天.
        if parts.first() == Some(&Part::After) {
            parts.remove(0);
        }
        Ok(())
    }

    /// What is left of a date that is not the repeat's own days bounds it: 明天, 下周, 3月的每个周一.
    fn take_period(&mut self, parts: &mut Vec<Part>) -> Result<(), Cause> {
        let unit = parts
            .iter()
            .filter_map(|part| if let Part::Every(Some(amount)) = part { Some(amount.unit) } else { None })
            .max();
        let of_weeks = parts.iter().any(|part| matches!(part, Part::Weekday(_) | Part::Workdays | Part::DaysOff));
        let every = parts.iter().any(|part| matches!(part, Part::Every(_)));
        let days = parts.iter().filter(|part| matches!(part, Part::Day(_) | Part::Pick(_) | Part::Festival(_))).count();
        // With no "every", one date with several times is that date alone.
        let one_date = !every && days <= 1 && parts.iter().filter(|part| matches!(part, Part::Weekday(_))).count() <= 1;
        let small =
            unit.is_some_and(|unit| unit <= Unit::Day) || (of_weeks && unit.is_none_or(|unit| unit <= Unit::Week));
        let period: Vec<Part> = parts
            .extract_if(.., |part| match part {
                Part::Relative(..) | Part::Year(_) => true,
                Part::Weekday(_) | Part::Which(_) | Part::Offset(_) | Part::Section(Section::Weekend) => one_date,
                Part::Month(_)
                | Part::Day(_)
                | Part::Festival(_)
                | Part::Lunar
                | Part::Leap
                | Part::Section(_)
                | Part::Scope(_) => one_date || small,
                _ => false,
            })
            .collect();
        if !period.is_empty() {
            // 每年的今天 starts today.
            let is_start = unit >= Some(Unit::Week)
                && self.start.is_none()
                && matches!(period[..], [Part::Relative(Unit::Day, _)]);
            *(if is_start { &mut self.start } else { &mut self.within }) = Some(Frame::of(&period)?);
        }
        Ok(())
    }
}

/// 每月1号到5号 lists five days.
fn expand_day_range(parts: &mut Vec<Part>) {
    let monthly = |part: &Part| matches!(part, Part::Every(Some(amount)) if amount.unit >= Unit::Month);
    for at in 0..parts.len().saturating_sub(2) {
        if let [Part::Day(first) | Part::Number(first, _), Part::To, Part::Day(last)] = parts[at..at + 3]
            && first < last
            && parts.iter().any(monthly)
            && !matches!(parts.get(at + 3), Some(Part::Month(_)))
        {
            let from = at - usize::from(at > 0 && parts[at - 1] == Part::From);
            parts.splice(from..at + 3, (first..=last).map(Part::Day));
            return;
        }
    }
}
