//! The Chinese lunar calendar. A lunar year has the number of the Gregorian year in which it starts.

use icu_calendar::cal::ChineseTraditional;
use icu_calendar::types::{Month, RataDie};
use jiff::civil::{Date, date};

use super::period::Period;
use super::{add_days, days_between};

/// Day 1 of the count that ICU uses.
const EPOCH: Date = date(1, 1, 1);

pub(crate) struct LunarDate {
    pub year: i16,
    pub month: i8,
    pub leap: bool,
    pub day: i8,
    /// 29 or 30.
    pub month_length: i8,
}

pub(crate) fn of(day: Date) -> LunarDate {
    let lunar =
        icu_calendar::Date::from_rata_die(RataDie::new(days_between(EPOCH, day) + 1), ChineseTraditional::new());
    let month = lunar.month().to_input();
    LunarDate {
        year: lunar.cyclic_year().related_iso as i16,
        month: month.number() as i8,
        leap: month.is_leap(),
        day: lunar.day_of_month().0 as i8,
        month_length: lunar.days_in_month() as i8,
    }
}

/// The days of a lunar month, if the year has it.
pub(crate) fn month(year: i16, month: i8, leap: bool) -> Option<Period> {
    let number = month.try_into().ok()?;
    let month = if leap { Month::leap(number) } else { Month::new(number) };
    let start = icu_calendar::Date::try_new_chinese_traditional(year.into(), month, 1).ok()?;
    let first = add_days(EPOCH, start.to_rata_die().to_i64_date() - 1);
    Some(Period { first, last: add_days(first, i64::from(start.days_in_month()) - 1) })
}

/// A day of a lunar month. The 30th of a short month is its 29th.
pub(crate) fn day_in(month: Period, day: i8) -> Date {
    add_days(month.first, i64::from(day) - 1).min(month.last)
}
