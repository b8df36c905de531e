//! The repeats that people say: which days, and what times on each of them.
//!
//! They go beyond RFC 5545, which has no workdays, lunar dates, short-month fallback or unrelated times of day.

use jiff::SignedDuration;
use jiff::civil::{Date, DateTime, Time, time};
use serde::{Deserialize, Serialize};

use super::is_default;
use crate::Workdays;
use crate::calendar::period::{Period, Pick};
use crate::calendar::{LAST_DAY, add_days, days_between, festivals, lunar, month_index, walk};

/// The time of a day that was named without one.
pub(crate) const DEFAULT_TIME: Time = time(9, 0, 0, 0);

/// A pattern with no day in this long has ended. A fifth Monday in February can be 40 years from the next.
const MAX_GAP_DAYS: i64 = 41 * 366;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Pattern {
    pub days: Days,
    pub times: Times,
    /// Fires this many days before each of `days`, or after when negative. Empty means on the day.
    #[serde(default, skip_serializing_if = "is_default")]
    pub days_ahead: Vec<i16>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub skip_holidays: bool,
}

/// A day past the end of a month means its last day.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Days {
    Daily {
        every: u16,
    },
    Weekly {
        every: u16,
        on: Vec<Pick>,
    },
    Monthly {
        every: u16,
        on: Vec<Pick>,
    },
    /// Each pick comes with its month.
    Yearly {
        every: u16,
        on: Vec<(i8, Pick)>,
    },
    Workdays,
    /// One workday in `every`, which is above one.
    SpacedWorkdays {
        every: u16,
    },
    /// Every day that is not a workday.
    Off,
    BeforeHolidays,
    AfterHolidays,
    LunarMonthly {
        on: Vec<i8>,
    },
    /// A leap month means the plain month in the years that lack it.
    LunarYearly {
        month: i8,
        leap: bool,
        on: Vec<i8>,
    },
    SolarTerm(u8),
    Easter,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum Times {
    /// Sorted, without repeats.
    At(Vec<Time>),
    /// Both ends are included. When `to` is before `from` the window covers midnight.
    Window { from: Time, to: Time, every_seconds: u32 },
}

impl Pattern {
    pub fn follows_workdays(&self) -> bool {
        self.skip_holidays
            || matches!(self.days, Days::Workdays | Days::SpacedWorkdays { .. } | Days::Off)
            || matches!(self.days, Days::BeforeHolidays | Days::AfterHolidays)
            || self.days.picks().iter().any(|pick| matches!(pick, Pick::Workday(_)))
    }

    /// The wall-clock times at or after `from`, with intervals counted from `start`, and whether each is a guess.
    pub fn expand<'a>(
        &'a self,
        start: DateTime,
        from: DateTime,
        workdays: &'a Workdays,
    ) -> impl Iterator<Item = (DateTime, bool)> + 'a {
        self.walls(Some(self.anchor(start, workdays)), from, workdays)
    }

    /// The day from which the intervals of a series that begins at `start` are counted.
    pub fn anchor(&self, start: DateTime, workdays: &Workdays) -> Date {
        self.event(start.date(), None, workdays).unwrap_or(start.date())
    }

    /// With no `anchor`, intervals are ignored: a new series can start at any of these times.
    pub fn walls<'a>(
        &'a self,
        anchor: Option<Date>,
        from: DateTime,
        workdays: &'a Workdays,
    ) -> impl Iterator<Item = (DateTime, bool)> + 'a {
        let follows_workdays = self.follows_workdays();
        let mut days = walk(from.date(), true).take_while(|day| *day <= LAST_DAY);
        let firing = std::iter::from_fn(move || {
            days.by_ref().take(MAX_GAP_DAYS as usize).find_map(|day| Some((day, self.event(day, anchor, workdays)?)))
        });
        let walls = firing.flat_map(move |(day, event)| {
            let holiday =
                (self.days == Days::BeforeHolidays).then(|| workdays.adjoining_holiday(event, true)).flatten();
            let guess = follows_workdays && !workdays.knows(holiday.unwrap_or(event).year());
            self.times.each().map(move |time| (day.to_datetime(time), guess))
        });
        walls.skip_while(move |(wall, _)| *wall < from)
    }

    /// The day that a firing on `day` is for.
    fn event(&self, day: Date, anchor: Option<Date>, workdays: &Workdays) -> Option<Date> {
        let ahead = if self.days_ahead.is_empty() { &[0][..] } else { &self.days_ahead };
        ahead.iter().map(|days| add_days(day, (*days).into())).find(|event| {
            anchor.is_none_or(|anchor| self.days.in_step(*event, anchor, workdays))
                && self.days.has(*event, workdays)
                && !(self.skip_holidays && workdays.is_holiday(*event))
        })
    }
}

/// The times of several patterns in order. One that they share comes once, and is a guess only if it is in all.
pub(super) fn merged<'a>(
    patterns: &'a [Pattern],
    start: DateTime,
    from: DateTime,
    workdays: &'a Workdays,
) -> impl Iterator<Item = (DateTime, bool)> + 'a {
    let mut series: Vec<_> = patterns.iter().map(|pattern| pattern.expand(start, from, workdays).peekable()).collect();
    std::iter::from_fn(move || {
        let next = series.iter_mut().filter_map(|walls| walls.peek().copied()).min()?;
        for walls in &mut series {
            walls.next_if(|(wall, _)| *wall == next.0);
        }
        Some(next)
    })
}

impl Days {
    pub fn every(&self) -> u16 {
        match self {
            Days::Daily { every }
            | Days::SpacedWorkdays { every }
            | Days::Weekly { every, .. }
            | Days::Monthly { every, .. }
            | Days::Yearly { every, .. } => *every,
            _ => 1,
        }
    }

    fn picks(&self) -> Vec<Pick> {
        match self {
            Days::Weekly { on, .. } | Days::Monthly { on, .. } => on.clone(),
            Days::Yearly { on, .. } => on.iter().map(|(_, pick)| *pick).collect(),
            _ => Vec::new(),
        }
    }

    /// Whether `day` is a whole number of intervals from `anchor`.
    fn in_step(&self, day: Date, anchor: Date, workdays: &Workdays) -> bool {
        let every = i64::from(self.every());
        every <= 1
            || 0 == match self {
                Days::Weekly { .. } => days_between(Period::week(anchor).first, day).div_euclid(7),
                Days::Monthly { .. } => month_index(day) - month_index(anchor),
                Days::Yearly { .. } => i64::from(day.year() - anchor.year()),
                Days::SpacedWorkdays { .. } => workdays.index(day) - workdays.index(anchor),
                _ => days_between(anchor, day),
            } % every
    }

    fn has(&self, day: Date, workdays: &Workdays) -> bool {
        let in_month = |pick: &Pick| match *pick {
            Pick::Day(nth @ 1..) => nth.min(day.days_in_month().into()) == i16::from(day.day()),
            pick => Period::month(day).pick(pick, workdays) == Some(day),
        };
        let on_lunar =
            |on: &[i8], moon: &lunar::LunarDate| on.iter().any(|nth| moon.day == moon.month_length.min(*nth));
        match self {
            Days::Daily { .. } => true,
            Days::Weekly { on, .. } => on.iter().any(|pick| Period::week(day).pick(*pick, workdays) == Some(day)),
            Days::Monthly { on, .. } => on.iter().any(in_month),
            Days::Yearly { on, .. } => on.iter().any(|(month, pick)| *month == day.month() && in_month(pick)),
            Days::Workdays | Days::SpacedWorkdays { .. } => workdays.is_workday(day),
            Days::Off => !workdays.is_workday(day),
            Days::BeforeHolidays => workdays.adjoining_holiday(day, true).is_some(),
            Days::AfterHolidays => workdays.adjoining_holiday(day, false).is_some(),
            Days::LunarMonthly { on } => on_lunar(on, &lunar::of(day)),
            Days::LunarYearly { month, leap, on } => {
                let moon = lunar::of(day);
                moon.month == *month
                    && on_lunar(on, &moon)
                    && moon.leap == (*leap && lunar::month(moon.year, *month, true).is_some())
            }
            Days::SolarTerm(index) => festivals::solar_term(day.year(), *index) == Some(day),
            Days::Easter => matches!(day.month(), 3 | 4) && festivals::easter(day.year()) == Some(day),
        }
    }
}

impl Times {
    pub fn at(mut times: Vec<Time>) -> Times {
        times.sort();
        times.dedup();
        Times::At(times)
    }

    /// The times of one day, in order.
    pub fn each(&self) -> Box<dyn Iterator<Item = Time> + '_> {
        match *self {
            Times::At(ref times) => Box::new(times.iter().copied()),
            Times::Window { from, to, every_seconds } => {
                const DAY: i64 = 86_400;
                let step = i64::from(every_seconds.max(1));
                let steps = to.duration_since(from).as_secs().rem_euclid(DAY) / step + 1;
                let before_midnight = (Time::MAX.duration_since(from).as_secs() / step + 1).min(steps);
                let order = (before_midnight..steps).chain(0..before_midnight);
                Box::new(order.map(move |index| from.wrapping_add(SignedDuration::from_secs(index * step))))
            }
        }
    }
}
