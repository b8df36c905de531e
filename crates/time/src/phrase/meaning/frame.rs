//! The parts of one date and time, each in its slot, whatever order they came in.

use super::clock::{self, HOUR};
use crate::calendar::festivals::Festival;
use crate::calendar::period::Pick;
use crate::error::Cause;
use crate::phrase::parts::{Amount, Clock, DayPart, Part, Section, Unit};

#[derive(Clone, Debug, Default, PartialEq)]
pub(in crate::phrase) struct Frame {
    pub year: Option<i64>,
    pub month: Option<i64>,
    pub day: Option<i64>,
    pub lunar: bool,
    pub leap: bool,
    pub festival: Option<Festival>,
    pub weekday: Option<i8>,
    pub relative: Option<(Unit, i64)>,
    pub which: Option<i64>,
    pub coming: Option<i64>,
    pub scope: Option<Unit>,
    /// Largest first.
    pub sections: Vec<Section>,
    pub pick: Option<Pick>,
    pub holiday: bool,
    /// After (true) or before the rest.
    pub side: Option<bool>,
    /// Added last.
    pub offset: Option<Amount>,
    pub stretch: Option<Amount>,
    pub within: bool,
    pub day_part: Option<DayPart>,
    pub clock: Option<Clock>,
}

/// Fills a slot, which may be filled twice only with the same value.
pub(super) fn set<T: PartialEq>(slot: &mut Option<T>, value: T) -> Result<(), Cause> {
    if slot.as_ref().is_some_and(|old| *old != value) {
        return Err(Cause::Conflict);
    }
    *slot = Some(value);
    Ok(())
}

impl Frame {
    pub fn of(parts: &[Part]) -> Result<Frame, Cause> {
        let mut frame = Frame::default();
        parts.iter().try_for_each(|part| frame.add(part))?;
        for part in parts {
            frame.add_number(part)?;
        }
        frame.sections.sort_by_key(|section| match section {
            Section::Quarter(_) | Section::Season(_) => 0,
            Section::Half(_) => 1,
            Section::Week(_) => 2,
            _ => 3,
        });
        // In 两周后的周三 the offset chooses the week.
        if let Some(Part::Offset(amount)) = parts.iter().find(|part| matches!(part, Part::Offset(_)))
            && let Some(count) = amount.count()
            && frame.offset == Some(*amount)
            && frame.relative.is_none()
            && frame.year.is_none()
            && frame.cycle() == Some(amount.unit)
        {
            (frame.relative, frame.offset) = (Some((amount.unit, count)), None);
        }
        let lacks_anchor = (frame.which.is_some() || frame.coming.is_some()) && frame.cycle().is_none();
        if frame == Frame::default()
            || lacks_anchor
            || (frame.lunar && frame.month.or(frame.day).is_none() && frame.festival.is_none())
        {
            return Err(Cause::NotTime);
        }
        Ok(frame)
    }

    fn add(&mut self, part: &Part) -> Result<(), Cause> {
        match *part {
            Part::Year(year) => set(&mut self.year, year)?,
            Part::Month(month) => set(&mut self.month, month)?,
            Part::Day(day) => set(&mut self.day, day)?,
            Part::Lunar => self.lunar = true,
            Part::Leap => self.leap = true,
            Part::Festival(festival) => set(&mut self.festival, festival)?,
            Part::Weekday(day) => set(&mut self.weekday, day)?,
            Part::Relative(unit, count) => match self.relative {
                // 明年的今天.
                Some((Unit::Day, _)) if unit > Unit::Day => self.add(&Part::Shift(Amount::of(count, unit)))?,
                Some((larger, many)) if unit == Unit::Day && larger > unit => {
                    self.relative = Some((unit, count));
                    self.add(&Part::Shift(Amount::of(many, larger)))?;
                }
                _ => set(&mut self.relative, (unit, count))?,
            },
            Part::Which(which) => set(&mut self.which, which)?,
            Part::Coming(nth) => set(&mut self.coming, nth)?,
            Part::Scope(unit) => set(&mut self.scope, unit)?,
            Part::Section(section) => self.sections.push(section),
            Part::Pick(pick) => set(&mut self.pick, pick)?,
            Part::Within => self.within = true,
            Part::Holiday => self.holiday = true,
            Part::Before => set(&mut self.side, false)?,
            Part::After => set(&mut self.side, true)?,
            Part::Offset(amount) | Part::Shift(amount) => {
                self.offset = Some(self.offset.map_or(amount, |sum| sum.plus(amount)))
            }
            Part::Stretch(amount) => set(&mut self.stretch, amount)?,
            // Of 今晚 and 半夜, the later word is the more exact.
            Part::DayPart(part) if self.day_part.is_none_or(|old| (old.hours().0 - part.hours().0).abs() <= 4) => {
                self.day_part = Some(part)
            }
            Part::DayPart(DayPart::SmallHours) if self.day_part == Some(DayPart::Evening) => {
                self.day_part = Some(DayPart::LateNight)
            }
            // "12 noon".
            Part::Clock(clock) => set(&mut self.clock, clock).or_else(|conflict| match self.clock {
                Some(old) if old.hour == 12 && clock.hour == 12 && clock.minute == 0 => {
                    self.clock = Some(Clock { part: clock.part, ..old });
                    Ok(())
                }
                _ => Err(conflict),
            })?,
            Part::Number(..) | Part::Dotted(..) | Part::Frequency(1) => {}
            _ => return Err(Cause::Conflict),
        }
        Ok(())
    }

    /// Gives a number the role that the other parts leave open.
    fn add_number(&mut self, part: &Part) -> Result<(), Cause> {
        let names_day = self.day.is_some()
            || self.weekday.is_some()
            || self.festival.is_some()
            || self.pick.is_some()
            || matches!(self.relative, Some((Unit::Day, _)))
            || self.offset.is_some();
        let takes_clock = self.clock.is_none() && (names_day || self.day_part.is_some());
        let of_month = self.month.is_some() || self.lunar || matches!(self.relative, Some((Unit::Month, _)));
        match *part {
            Part::Dotted(hour, minute) if takes_clock => self.clock = Some(Clock { hour, minute, ..Clock::default() }),
            Part::Dotted(hour, minute @ 32..) if self.clock.is_none() => {
                self.clock = Some(Clock { hour, minute, ..Clock::default() })
            }
            Part::Dotted(first, second) => {
                let (month, day) = if first > 12 { (second, first) } else { (first, second) };
                set(&mut self.month, month).and(set(&mut self.day, day))?;
            }
            Part::Number(12, _)
                if self.clock.is_some_and(|clock| matches!(clock.part, Some(DayPart::Noon | DayPart::Midnight))) => {}
            Part::Number(year @ 1900..=2200, 4)
                if self.year.is_none() && self.relative.is_none() && self.day_part.is_none() =>
            {
                self.year = Some(year)
            }
            Part::Number(day, ..=2)
                if self.day.is_none()
                    && (of_month && !names_day
                        || self.weekday.is_some() && day > 12
                        || self.clock.is_some() && (self.weekday.is_some() || !names_day)) =>
            {
                self.day = Some(day)
            }
            Part::Number(value, length @ ..=4) if takes_clock => self.clock = Some(Clock::of_number(value, length)),
            Part::Number(..) => return Err(Cause::NotTime),
            _ => {}
        }
        Ok(())
    }

    /// How often the named days come round, leaving aside a year or a relative period that fixes them.
    pub fn cycle(&self) -> Option<Unit> {
        let of_section = |section: &Section| match section {
            Section::Weekend => Unit::Week,
            Section::Third(_) | Section::Edge(_) | Section::NthWeekend(_) => self.scope.unwrap_or(Unit::Month),
            Section::Half(_) | Section::Week(_) => self.scope.unwrap_or(Unit::Year),
            Section::Quarter(_) | Section::Season(_) => Unit::Year,
        };
        let edge_of_day = self.weekday.is_some() && self.sections == [Section::Edge(3)];
        let cycles = [
            (self.month.is_some() || self.festival.is_some()).then_some(Unit::Year),
            self.day.map(|_| Unit::Month),
            self.pick.map(|_| if self.holiday { Unit::Day } else { self.scope.unwrap_or(Unit::Month) }),
            self.sections.iter().map(of_section).max().filter(|_| !edge_of_day),
            self.weekday.map(|_| Unit::Week),
        ];
        cycles.into_iter().max().flatten()
    }

    /// Whether it says anything about the day.
    pub fn has_date(&self) -> bool {
        self.cycle().is_some()
            || self.year.is_some()
            || self.relative.is_some()
            || self.offset.is_some_and(|offset| offset.unit >= Unit::Workday)
    }

    /// Whether it names a point on the clock rather than a day or a part of one.
    pub fn is_moment(&self) -> bool {
        self.clock.is_some() || self.offset.is_some_and(|offset| offset.unit < Unit::Workday)
    }

    pub fn has_time(&self) -> bool {
        self.clock.is_some() || self.day_part.is_some()
    }

    /// The times of day it can mean, likeliest first; none if it names no time.
    pub fn times(&self) -> Result<Vec<i64>, Cause> {
        match (self.clock, self.day_part) {
            // Beside a date with its year, a time is in 24-hour style.
            (Some(clock), part) => {
                clock::readings(Clock { literal: clock.literal || self.year.is_some(), ..clock }, part)
            }
            (None, part) => Ok(Vec::from_iter(part.map(|part| part.hours().0 * HOUR))),
        }
    }
}
