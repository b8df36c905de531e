//! The days on which a repeat fires.

use jiff::civil::Date;

use super::frame::set;
use super::pair_runs;
use crate::calendar::festivals::Festival;
use crate::calendar::period::Pick;
use crate::calendar::{lunar, weekday};
use crate::error::Cause;
use crate::phrase::parts::{Amount, Part, Section, Unit};
use crate::schedule::pattern::Days;

/// The longest interval is about this many days.
const MAX_INTERVAL_DAYS: i64 = 40 * 366;

/// The parts of a repeat that speak of days.
#[derive(Default)]
pub(super) struct DayParts {
    interval: Option<Amount>,
    scope: Option<Unit>,
    weekdays: Vec<i8>,
    except: Vec<i8>,
    /// Months (`Ok`) and the picks out of them, in the order said.
    dates: Vec<Result<i8, Pick>>,
    kind: Option<Days>,
    festival: Option<Festival>,
    lunar: bool,
    leap: bool,
    /// The position of the weekday to come: "last Friday", 第二周的周三.
    nth: Option<i16>,
    holiday: bool,
    after: Option<bool>,
}

impl DayParts {
    pub fn add(&mut self, part: &Part) -> Result<(), Cause> {
        let day =
            |day: i64| if (1..=31).contains(&day) { Ok(Err(Pick::Day(day as i16))) } else { Err(Cause::NoSuchDate) };
        match *part {
            Part::Every(None) | Part::And => {}
            Part::Every(Some(interval)) if interval == Amount::of(1, Unit::Workday) => {
                set(&mut self.kind, Days::Workdays)?
            }
            // 工作日每天 and 每周一到周五每天 say no more with their 每天.
            Part::Every(Some(interval)) if self.interval.is_some() && interval == Amount::of(1, Unit::Day) => {}
            Part::Every(Some(interval)) => set(&mut self.interval, interval)?,
            Part::Scope(unit) => set(&mut self.scope, unit)?,
            Part::Weekday(day) => match self.nth {
                Some(nth) => self.dates.push(Err(Pick::Weekday { nth, day })),
                None => self.weekdays.push(day),
            },
            Part::Which(nth @ -1) | Part::Section(Section::Week(nth @ -5..=5)) => self.nth = Some(nth as i16),
            Part::Except(ref days) => self.except.extend(days),
            Part::Section(Section::Weekend) => self.weekdays.extend([6, 7]),
            Part::Section(Section::Edge(edge)) => self.dates.push(Err(Pick::Day([1, 15, -1][edge as usize - 1]))),
            Part::Section(Section::NthWeekend(nth)) => self.dates.push(Err(Pick::Weekday { nth: nth as i16, day: 6 })),
            Part::Section(_) => return Err(Cause::Vague),
            Part::Month(month @ 1..=12) => self.dates.push(Ok(month as i8)),
            Part::Month(_) => return Err(Cause::NoSuchDate),
            Part::Day(nth) => self.dates.push(day(nth)?),
            Part::Pick(pick) => {
                // 月底最后一个工作日.
                self.dates.pop_if(|last| {
                    *last == Err(Pick::Day(-1)) && matches!(pick, Pick::Workday(-1) | Pick::Weekday { nth: -1, .. })
                });
                self.dates.push(Err(pick));
            }
            Part::Workdays => set(&mut self.kind, Days::Workdays)?,
            Part::DaysOff => set(&mut self.kind, Days::Off)?,
            Part::Festival(festival) => set(&mut self.festival, festival)?,
            Part::Lunar => self.lunar = true,
            Part::Leap => self.leap = true,
            Part::Holiday => self.holiday = true,
            Part::Before | Part::After => set(&mut self.after, *part == Part::After)?,
            _ => return Err(Cause::Conflict),
        }
        Ok(())
    }

    /// Whether no day is named, so that the start gives the day.
    pub fn is_open(&self) -> bool {
        self.weekdays.is_empty()
            && self.dates.is_empty()
            && self.kind.is_none()
            && self.festival.is_none()
            && self.except.is_empty()
    }

    pub fn is_empty(&self) -> bool {
        self.is_open() && self.interval.is_none()
    }

    /// How many days of each period are named.
    pub fn named(&self) -> usize {
        self.weekdays.len() + self.dates.iter().filter(|date| date.is_err()).count()
    }

    /// The days, and how many days after each of them the named day is (Black Friday is Thanksgiving and one).
    pub fn days(mut self, start: Date) -> Result<(Days, i16), Cause> {
        let (unit, count) = match self.interval {
            Some(interval) if interval.months * 30 + interval.days + interval.workdays * 2 > MAX_INTERVAL_DAYS => {
                return Err(Cause::OutOfRange);
            }
            Some(interval) => (Some(interval.unit), interval.count().ok_or(Cause::Conflict)?),
            None => (self.scope, 1),
        };
        let every = u16::try_from(count).ok().filter(|every| *every > 0).ok_or(Cause::OutOfRange)?;
        let mut later = 0;
        if self.nth.is_some() && !self.dates.iter().any(|date| matches!(date, Err(Pick::Weekday { .. }))) {
            return Err(Cause::Vague);
        }
        if self.holiday {
            return match (self.after, &self.dates[..]) {
                (Some(false), [Err(Pick::Workday(-1))]) => Ok((Days::BeforeHolidays, 0)),
                (Some(true), [Err(Pick::Workday(1) | Pick::Day(1))]) => Ok((Days::AfterHolidays, 0)),
                _ => Err(Cause::Vague),
            };
        }
        if self.after.is_some()
            || self.festival.is_some() && (self.named() > 0 || unit.is_some_and(|unit| unit != Unit::Year))
        {
            return Err(Cause::Conflict);
        }
        match self.festival {
            Some(Festival::Term(index, later)) if every == 1 => return Ok((Days::SolarTerm(index), later)),
            Some(Festival::Easter(later)) if every == 1 => return Ok((Days::Easter, later)),
            Some(Festival::Fixed(month, day) | Festival::Lunar(month, day)) => {
                self.dates = vec![Ok(month), Err(Pick::Day(day.into()))]
            }
            Some(Festival::Floating(month, nth, day, days)) => {
                (self.dates, later) = (vec![Ok(month), Err(Pick::Weekday { nth, day })], days)
            }
            Some(_) => return Err(Cause::Conflict),
            None => {}
        }
        self.lunar |= matches!(self.festival, Some(Festival::Lunar(..)));
        let by_week = unit.is_none_or(|unit| unit <= Unit::Week);
        let days = match self.kind.take() {
            Some(kind)
                if every == 1
                    && self.dates.is_empty()
                    && self.except.is_empty()
                    && self.weekdays.is_empty()
                    && by_week =>
            {
                kind
            }
            Some(_) => return Err(Cause::Conflict),
            None if self.lunar && every == 1 => self.lunar_days(unit, start)?,
            None if unit == Some(Unit::Workday) && self.is_open() && !self.lunar => Days::SpacedWorkdays { every },
            None if self.lunar || unit == Some(Unit::Workday) => return Err(Cause::Conflict),
            None if by_week && (self.dates.is_empty() || unit == Some(Unit::Week)) => {
                self.weekly(unit, every, start)?
            }
            None if self.weekdays.is_empty() && self.except.is_empty() => self.monthly(unit, every, start)?,
            None => return Err(Cause::Conflict),
        };
        Ok((days, later))
    }

    fn weekly(self, unit: Option<Unit>, every: u16, start: Date) -> Result<Days, Cause> {
        if unit != Some(Unit::Week) && self.is_open() {
            return Ok(Days::Daily { every });
        }
        let mut on = self.dates.iter().map(|date| date.err()).collect::<Option<Vec<Pick>>>().ok_or(Cause::Conflict)?;
        let named = match (self.weekdays.is_empty() && on.is_empty(), self.except.is_empty()) {
            (true, true) => vec![weekday(start)],
            (true, false) => (1..=7).collect(),
            (false, _) => self.weekdays,
        };
        on.extend(named.into_iter().filter(|day| !self.except.contains(day)).map(|day| Pick::Day(day.into())));
        if (unit == Some(Unit::Day) && every > 1)
            || on.iter().any(|pick| matches!(pick, Pick::Day(8..) | Pick::Weekday { .. }))
        {
            return Err(Cause::Conflict);
        }
        let on = on.into_iter().map(|pick| if let Pick::Day(nth @ -7..0) = pick { Pick::Day(8 + nth) } else { pick });
        Ok(Days::Weekly { every, on: sorted(on) })
    }

    fn monthly(self, unit: Option<Unit>, every: u16, start: Date) -> Result<Days, Cause> {
        let own_day = Pick::Day(start.day().into());
        let picks = sorted(self.dates.iter().filter_map(|date| date.err()));
        if picks.iter().any(|pick| matches!(pick, Pick::Day(32..))) {
            return Err(Cause::NoSuchDate);
        }
        // A pick out of a quarter or a year is taken from its first month, or from its last when counted from the end.
        let of_months = |firsts: &[i8], length: i8| {
            let place = |first: i8, pick: Pick| {
                (
                    if matches!(pick, Pick::Day(..0) | Pick::Workday(..0) | Pick::Weekday { nth: ..0, .. }) {
                        first + length - 1
                    } else {
                        first
                    },
                    pick,
                )
            };
            sorted(firsts.iter().flat_map(|first| picks.iter().map(move |pick| place(*first, *pick))))
        };
        Ok(match (unit, &picks[..]) {
            _ if self.dates.iter().any(Result::is_ok) => {
                let runs = pair_runs(&self.dates);
                if unit.is_some_and(|unit| unit != Unit::Year && (unit != Unit::Quarter || every > 1))
                    || runs.iter().any(|(months, picks)| months.is_empty() || picks.is_empty())
                {
                    return Err(Cause::Vague);
                }
                let on = sorted(runs.iter().flat_map(|(months, picks)| {
                    months.iter().flat_map(|month| picks.iter().map(|pick| (*month, *pick)))
                }));
                if on.iter().any(|(month, pick)| matches!(pick, Pick::Day(day @ 1..) if Date::new(2000, *month, *day as i8).is_err())) {
                    return Err(Cause::NoSuchDate);
                }
                Days::Yearly { every, on }
            }
            (Some(Unit::Year), []) => Days::Yearly { every, on: vec![(start.month(), own_day)] },
            (Some(Unit::Year), _) => Days::Yearly { every, on: of_months(&[1], 12) },
            (Some(Unit::Quarter), []) => Days::Monthly { every: every * 3, on: vec![own_day] },
            (Some(Unit::Quarter), _) if every == 1 => Days::Yearly { every, on: of_months(&[1, 4, 7, 10], 3) },
            // With no month in sight, "every second Tuesday" is every other one.
            (None, &[Pick::Weekday { nth: 2, day }]) => Days::Weekly { every: 2, on: vec![Pick::Day(day.into())] },
            (Some(Unit::Month), []) => Days::Monthly { every, on: vec![own_day] },
            (Some(Unit::Month) | None, _) => Days::Monthly { every, on: picks },
            _ => return Err(Cause::Conflict),
        })
    }

    fn lunar_days(self, unit: Option<Unit>, start: Date) -> Result<Days, Cause> {
        let day = |pick| match pick {
            Pick::Day(day @ 1..=30) => Ok(day as i8),
            Pick::Day(-1) => Ok(30),
            _ => Err(Cause::NoSuchDate),
        };
        let mut on = self.dates.iter().filter_map(|date| date.err()).map(day).collect::<Result<Vec<i8>, Cause>>()?;
        on.extend(self.dates.is_empty().then(|| lunar::of(start).day));
        let months = sorted(self.dates.iter().filter_map(|date| date.ok()));
        match (unit, &months[..]) {
            _ if on.is_empty() => Err(Cause::Vague),
            _ if !self.weekdays.is_empty() || !self.except.is_empty() => Err(Cause::Conflict),
            (Some(Unit::Month) | None, []) => Ok(Days::LunarMonthly { on: sorted(on) }),
            (Some(Unit::Year), []) if !self.dates.is_empty() => {
                Ok(Days::LunarYearly { month: 1, leap: false, on: sorted(on) })
            }
            (Some(Unit::Year) | None, &[month]) => Ok(Days::LunarYearly { month, leap: self.leap, on: sorted(on) }),
            _ => Err(Cause::Conflict),
        }
    }
}

pub(super) fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items: Vec<T> = items.into_iter().collect();
    items.sort();
    items.dedup();
    items
}
