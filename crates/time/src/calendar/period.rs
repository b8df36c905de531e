//! A run of whole days, and the ways to pick one day out of it.

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::workdays::Workdays;
use super::{add_days, days_between, month_at, walk, weekday};

/// Both ends are included.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Period {
    pub first: Date,
    pub last: Date,
}

/// One day of a period. Positions count from 1, or from -1 at the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Pick {
    Day(i16),
    /// Monday is 1.
    Weekday {
        nth: i16,
        day: i8,
    },
    Workday(i16),
}

impl Period {
    pub fn day(day: Date) -> Period {
        Period { first: day, last: day }
    }

    /// Monday to Sunday.
    pub fn week(day: Date) -> Period {
        let first = add_days(day, 1 - i64::from(weekday(day)));
        Period { first, last: add_days(first, 6) }
    }

    pub fn month(day: Date) -> Period {
        Period { first: day.first_of_month(), last: day.last_of_month() }
    }

    /// `count` months from the one with this `month_index`.
    pub fn months(index: i64, count: i64) -> Option<Period> {
        Some(Period { first: month_at(index)?, last: month_at(index + count - 1)?.last_of_month() })
    }

    pub fn len(self) -> i64 {
        days_between(self.first, self.last) + 1
    }

    pub fn contains(self, day: Date) -> bool {
        (self.first..=self.last).contains(&day)
    }

    /// The picked day, if the period has one.
    pub fn pick(self, pick: Pick, workdays: &Workdays) -> Option<Date> {
        let (Pick::Day(nth) | Pick::Weekday { nth, .. } | Pick::Workday(nth)) = pick;
        let (edge, sign) = if nth > 0 { (self.first, 1) } else { (self.last, -1) };
        let skip = nth.unsigned_abs().checked_sub(1)?;
        let day = match pick {
            Pick::Day(_) => add_days(edge, sign * i64::from(skip)),
            Pick::Weekday { day, .. } => {
                let gap = (sign * (i64::from(day) - i64::from(weekday(edge)))).rem_euclid(7);
                add_days(edge, sign * (gap + 7 * i64::from(skip)))
            }
            Pick::Workday(_) => {
                let days = walk(edge, nth > 0).take_while(|day| self.contains(*day));
                days.filter(|day| workdays.is_workday(*day)).nth(skip.into())?
            }
        };
        self.contains(day).then_some(day)
    }
}
