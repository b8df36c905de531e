//! The sections of a period: thirds, halves, quarters, seasons, weeks and weekends.

use jiff::civil::Date;

use super::place::Placed;
use crate::calendar::period::{Period, Pick};
use crate::calendar::{add_days, month_index};
use crate::phrase::Context;
use crate::phrase::parts::Section;

/// The section's days, if the period has that section.
pub(super) fn narrow(period: Period, section: Section, context: &Context) -> Option<Placed> {
    let (start, months) = (month_index(period.first), period.len() / 28);
    let nth_weekday = |nth: i64, day| period.pick(Pick::Weekday { nth: nth.try_into().ok()?, day }, context.workdays);
    // One of `parts` equal shares: of months when it has several, else of days, with the odd days in the last.
    let share = |nth: i64, parts: i64| {
        let nth = if nth == -1 { parts } else { Some(nth).filter(|nth| (1..=parts).contains(nth))? };
        if months >= parts {
            let size = (period.len() + 15) / 30 / parts;
            return Period::months(start + (nth - 1) * size, size);
        }
        let size = if months == 1 { 30 / parts } else { (period.len() / parts).max(1) };
        let first = add_days(period.first, (nth - 1) * size);
        Some(Period { first, last: if nth == parts { period.last } else { add_days(first, size - 1) } })
            .filter(|_| first <= period.last)
    };
    let weekend = |saturday: Date| Placed {
        day: Some(saturday),
        ..Placed::of(Period { first: saturday, last: add_days(saturday, 1) })
    };
    Some(match section {
        Section::Third(nth) => Placed::of(share(nth, 3)?),
        Section::Half(nth) => Placed::of(share(nth, 2)?),
        Section::Quarter(nth) => Placed::of(share(nth, 4).filter(|_| months >= 12)?),
        Section::Season(month) => Placed::of(Period::months(start + month - 1, 3).filter(|_| months >= 12)?),
        Section::Edge(nth) => {
            let day = match nth {
                1 => period.first,
                2 if months == 1 => add_days(period.first, 14),
                2 => add_days(period.first, period.len() / 2 - i64::from(period.len() > 1)),
                _ if period.len() == 7 => add_days(period.first, 4),
                _ => period.last,
            };
            Placed { day: Some(day), ..Placed::of(share(nth, 3)?) }
        }
        // A year's weeks are ISO weeks, counted by their Thursdays; a month's are counted by their Mondays.
        Section::Week(nth) => Placed::of(Period::week(nth_weekday(nth, if months >= 12 { 4 } else { 1 })?)),
        Section::NthWeekend(nth) => weekend(nth_weekday(nth, 6)?),
        Section::Weekend => weekend(nth_weekday(1, 6)?),
    })
}
