//! Puts a frame's days on the calendar: from the largest part inward, each narrowing the period.

use jiff::civil::Date;

use super::frame::Frame;
use super::section::narrow;
use crate::calendar::festivals::Festival;
use crate::calendar::period::{Period, Pick};
use crate::calendar::{FIRST_DAY, LAST_DAY, add_days, lunar, month_at, month_index, walk, weekday};
use crate::error::Cause;
use crate::phrase::parts::{Amount, Section, Unit};
use crate::phrase::{Context, Direction};

/// The days that a frame names.
#[derive(Clone, Copy, Debug)]
pub(in crate::phrase) struct Placed {
    pub period: Period,
    /// The day that stands for the period when one is needed.
    pub day: Option<Date>,
    /// It rests on a year with no workday table.
    pub guess: bool,
    /// A lunar 30th became the 29th.
    pub short_month: bool,
}

impl Placed {
    pub fn of(period: Period) -> Placed {
        Placed { period, day: (period.len() == 1).then_some(period.first), guess: false, short_month: false }
    }
}

impl Frame {
    /// Whether it names one place on the calendar rather than one in every cycle.
    pub fn is_fixed(&self) -> bool {
        self.year.is_some()
            || self.relative.is_some()
            || self.which.is_some()
            || self.coming.is_some()
            || self.cycle().is_none()
    }

    /// Where it falls, nearest first: from the place that holds today on in `direction`. A fixed frame has one place.
    pub fn places(&self, context: &Context, direction: Direction) -> Result<Vec<Placed>, Cause> {
        let today = context.today();
        if self.year.is_some() || self.relative.is_some() || self.cycle().is_none() {
            return Ok(vec![self.place(0, context)?]);
        }
        let weekly = self.cycle() == Some(Unit::Week);
        match (self.which, self.coming) {
            (Some(1..), _) if weekly => Ok(vec![self.place(1, context)?]),
            (Some(count @ ..=-1), _) => self.search(context, false, -count, |period| period.last < today),
            (Some(count @ 1..), _) | (_, Some(count)) => {
                self.search(context, true, count, |period| period.first > today)
            }
            // Looking back, "this spring" is this year's even if it is still to come.
            _ if direction == Direction::Backward && self.which.is_some() => Ok(vec![self.place(0, context)?]),
            _ if direction == Direction::Backward => self.nearest(context, false, 2, |period| period.first <= today),
            _ => {
                // "Two weeks from Friday" counts from the Friday to come.
                let earliest = add_days(today, self.offset.filter(|_| weekly).map_or(0, |offset| offset.days.max(0)));
                self.nearest(context, true, 2, |period| period.last >= earliest)
            }
        }
    }

    /// The n-th place that `fits`.
    fn search(
        &self,
        context: &Context,
        forward: bool,
        nth: i64,
        fits: impl Fn(Period) -> bool,
    ) -> Result<Vec<Placed>, Cause> {
        let found = self.nearest(context, forward, nth as usize, fits)?;
        Ok(vec![*found.get(nth as usize - 1).ok_or(Cause::OutOfRange)?])
    }

    /// Up to `count` places that fit, and at least one.
    fn nearest(
        &self,
        context: &Context,
        forward: bool,
        count: usize,
        fits: impl Fn(Period) -> bool,
    ) -> Result<Vec<Placed>, Cause> {
        // A date that disagrees with its weekday this year is a slip, not a date years away.
        let reach =
            if self.weekday.is_some() && self.cycle() == Some(Unit::Year) && self.side.is_none() { 1 } else { 40 };
        let mut failure = Cause::NoSuchDate;
        let places = (-1..=reach).filter_map(|step| {
            self.place(if forward { step } else { -step }, context)
                .map_err(|cause| {
                    if step <= 1 {
                        failure = cause;
                    }
                })
                .ok()
        });
        let found: Vec<Placed> = places.filter(|placed| fits(placed.period)).take(count).collect();
        if found.is_empty() { Err(failure) } else { Ok(found) }
    }

    /// Its place `turn` cycles from the present one.
    fn place(&self, turn: i64, context: &Context) -> Result<Placed, Cause> {
        let mut placed = self.outer(turn, context)?;
        let edge_of_day = self.sections == [Section::Edge(3)] && (self.weekday.is_some() || placed.period.len() == 1);
        for section in self.sections.iter().filter(|_| !edge_of_day) {
            placed = narrow(placed.period, *section, context).ok_or(Cause::NoSuchDate)?;
        }
        if let Some(day) = self.day.filter(|_| !self.lunar && self.festival.is_none()) {
            let dates = walk(placed.period.first, true).take(placed.period.len().min(31) as usize);
            let date =
                dates.into_iter().find(|date| i64::from(date.day()) == day).filter(|_| placed.period.len() <= 31);
            placed = Placed::of(Period::day(date.ok_or(if placed.period.len() > 31 {
                Cause::Vague
            } else {
                Cause::NoSuchDate
            })?));
        }
        placed = self.picked(placed, context)?;
        if let Some(offset) = self.offset {
            let moved = |day| shift(day, offset, context);
            let (from, first) = (placed.period.first, moved(placed.period.first)?);
            placed.period =
                Period { first, last: if placed.period.len() == 1 { first } else { moved(placed.period.last)? } };
            placed.day = placed.day.map(moved).transpose()?;
            placed.guess |=
                offset.workdays != 0 && !(context.workdays.knows(from.year()) && context.workdays.knows(first.year()));
        }
        if placed.period.first < FIRST_DAY || placed.period.last > LAST_DAY {
            Err(Cause::OutOfRange)
        } else {
            Ok(placed)
        }
    }

    /// The year, quarter, month, week or day that the rest is taken from.
    fn outer(&self, turn: i64, context: &Context) -> Result<Placed, Cause> {
        let today = context.today();
        let (unit, count) = match (self.year, self.relative) {
            (Some(year), None) => (Unit::Year, year - i64::from(today.year())),
            (_, Some(relative)) => relative,
            (None, None) => (self.cycle().unwrap_or(Unit::Day), turn),
        };
        if self.holiday && self.festival.is_none() {
            return self.beside_holiday(count, unit, context);
        }
        let year = i64::from(today.year()) + if unit == Unit::Year { count } else { 0 };
        let year = i16::try_from(year).ok().filter(|year| (1900..=2100).contains(year)).ok_or(Cause::OutOfRange)?;
        if self.month.is_some_and(|month| !(1..=12).contains(&month)) {
            return Err(Cause::NoSuchDate);
        }
        let period = match unit {
            _ if self.lunar && self.festival.is_none() => return self.lunar_place(unit, count, year, today),
            Unit::Year => match (self.festival, self.month) {
                (Some(festival), _) => {
                    Some(Period::day(self.festival_day(festival, year, context).ok_or(Cause::OutOfRange)?))
                }
                (None, Some(month)) => Period::months(i64::from(year) * 12 + month - 1, 1),
                (None, None) => Period::months(i64::from(year) * 12, 12),
            },
            Unit::Quarter => Period::months((month_index(today) / 3 + count) * 3, 3),
            Unit::Month => Period::months(month_index(today) + count, 1),
            Unit::Week => Some(Period::week(add_days(today, count * 7))),
            _ => Some(Period::day(add_days(today, count))),
        };
        let period = period.ok_or(Cause::OutOfRange)?;
        // A date may be said twice, as in 明天1月3日, and then both must agree.
        let agrees = |day: Date| {
            self.lunar
                || self.month.is_none_or(|month| month == i64::from(day.month()))
                    && self.year.is_none_or(|year| year == i64::from(day.year()))
                    && (self.festival.is_none() || self.day.is_none_or(|nth| nth == i64::from(day.day())))
        };
        let festival_fits = unit == Unit::Year
            || self.festival.is_none_or(|festival| {
                self.festival_day(festival, period.first.year(), context)
                    .is_some_and(|day| period.len() == 1 && day == period.first)
            });
        if festival_fits && (agrees(period.first) || agrees(period.last)) {
            Ok(Placed::of(period))
        } else {
            Err(Cause::Conflict)
        }
    }

    /// 2027年除夕 is the one in 2027, but 今年除夕 is the one that ends this lunar year.
    fn festival_day(&self, festival: Festival, year: i16, context: &Context) -> Option<Date> {
        let day = festival.date(year, context.workdays)?;
        match festival {
            Festival::Lunar(12, _) if self.relative == Some((Unit::Year, 0)) => {
                festival.date(lunar::of(context.today()).year, context.workdays)
            }
            Festival::Lunar(..) if day.year() > year => festival.date(year - 1, context.workdays),
            _ => Some(day),
        }
    }

    fn lunar_place(&self, unit: Unit, count: i64, year: i16, today: Date) -> Result<Placed, Cause> {
        let moon = lunar::of(today);
        let month = match (self.month, unit) {
            (Some(month), Unit::Year) => {
                let year = if self.relative == Some((Unit::Year, 0)) && month >= 11 { moon.year } else { year };
                lunar::month(year, month as i8, self.leap).ok_or(Cause::NoLeapMonth)?
            }
            (None, Unit::Month) => {
                // The middle of this month, moved by mean months, lands well inside the month wanted.
                let other = lunar::of(add_days(today, 15 - i64::from(moon.day) + count * 2953 / 100));
                lunar::month(other.year, other.month, other.leap).ok_or(Cause::OutOfRange)?
            }
            // 明年初三 is of the first month.
            (None, Unit::Year) => lunar::month(year, 1, false).ok_or(Cause::OutOfRange)?,
            _ => return Err(Cause::Conflict),
        };
        match self.day {
            None => Ok(Placed::of(month)),
            Some(day @ 1..=30) => Ok(Placed {
                short_month: day > month.len(),
                ..Placed::of(Period::day(lunar::day_in(month, day as i8)))
            }),
            Some(_) => Err(Cause::NoSuchDate),
        }
    }

    /// 节前最后一个工作日: `turn` 0 is the first from today on.
    fn beside_holiday(&self, turn: i64, unit: Unit, context: &Context) -> Result<Placed, Cause> {
        let before = match (self.side, self.pick, unit) {
            (Some(false), Some(Pick::Workday(-1)), Unit::Day) => true,
            (Some(true), Some(Pick::Workday(1) | Pick::Day(1)), Unit::Day) => false,
            _ => return Err(Cause::Vague),
        };
        let (start, skip) = if turn < 0 { (add_days(context.today(), -1), -turn - 1) } else { (context.today(), turn) };
        let days = walk(start, turn >= 0).take(800);
        let mut found = days.filter_map(|day| Some((day, context.workdays.adjoining_holiday(day, before)?)));
        let (day, holiday) = found.nth(skip as usize).ok_or(Cause::OutOfRange)?;
        Ok(Placed { guess: !context.workdays.knows(holiday.year()), ..Placed::of(Period::day(day)) })
    }

    /// Applies the pick or the weekday, inside the period or to one side of it.
    fn picked(&self, placed: Placed, context: &Context) -> Result<Placed, Cause> {
        let Period { first, last } = placed.period;
        let beside = self.side.filter(|_| self.festival.is_some() || self.day.is_some() || self.pick.is_some());
        let pick = match (self.pick, self.weekday) {
            _ if self.holiday && self.festival.is_none() => return Ok(placed),
            (None, None) => return Ok(placed),
            (Some(_), Some(_)) => return Err(Cause::Conflict),
            (Some(pick), None) => pick,
            (None, Some(day))
                if first == last && (beside.is_none() || weekday(first) == day && self.festival.is_none()) =>
            {
                return if weekday(first) == day { Ok(placed) } else { Err(Cause::WrongWeekday) };
            }
            (None, Some(_)) if placed.period.len() > 7 => return Err(Cause::Vague),
            (None, Some(day)) => Pick::Weekday { nth: 1, day },
        };
        let (period, pick) = match beside.filter(|_| first == last) {
            Some(true) => (Period { first: add_days(last, 1), last: add_days(last, 366) }, pick),
            Some(false) => (Period { first: add_days(first, -366), last: add_days(first, -1) }, from_end(pick)),
            // 国庆第二天.
            None if self.festival.is_some() => (Period { first, last: add_days(first, 15) }, pick),
            None => (placed.period, pick),
        };
        let day = period.pick(pick, context.workdays).ok_or(Cause::NoSuchDate)?;
        let known = context.workdays.knows(day.year()) && context.workdays.knows(first.year());
        Ok(Placed { guess: matches!(pick, Pick::Workday(_)) && !known, ..Placed::of(Period::day(day)) })
    }
}

/// Before a day, "the first Monday" and "the last Monday" are the same one.
fn from_end(pick: Pick) -> Pick {
    match pick {
        Pick::Day(nth) => Pick::Day(-nth.abs()),
        Pick::Weekday { nth, day } => Pick::Weekday { nth: -nth.abs(), day },
        Pick::Workday(nth) => Pick::Workday(-nth.abs()),
    }
}

/// Moves a day by the months, days and workdays of an amount. Past the end of a month is its last day.
pub(super) fn shift(day: Date, by: Amount, context: &Context) -> Result<Date, Cause> {
    let month =
        month_at(month_index(day) + by.months).filter(|_| by.workdays.abs() <= 1000).ok_or(Cause::OutOfRange)?;
    let day = add_days(month, i64::from(day.day().min(month.days_in_month())) - 1 + by.days);
    context.workdays.add(day, by.workdays).filter(|day| (FIRST_DAY..=LAST_DAY).contains(day)).ok_or(Cause::OutOfRange)
}
