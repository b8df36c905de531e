//! Recognises the RRULEs that plain words can say, so that they are described as patterns are.

use jiff::SignedDuration;
use jiff::civil::{Date, Time};
use rrule::Frequency;

use super::pattern::{Days, Pattern, Times};
use super::{Repeat, Source};
use crate::calendar::period::Pick;

/// Whether one of the months (any, when empty) can be without this day.
pub(super) fn lacks(months: &[i16], day: i16) -> bool {
    (months.is_empty() && day > 28) || months.iter().any(|month| Date::new(2001, *month as i8, day as i8).is_err())
}

impl Repeat {
    /// The pattern with exactly these occurrences, if there is one.
    pub(super) fn as_pattern(&self) -> Option<Pattern> {
        let rule = match &self.source {
            Source::Pattern(pattern) => return Some(pattern.clone()),
            Source::Patterns(_) => return None,
            Source::Rule(rule) => rule.completed(self.start),
        };
        let offsets = rule.offsets(86_400);
        let exotic = !(rule.weeks.is_empty() && rule.year_days.is_empty() && rule.positions.is_empty());
        if exotic
            || rule.unit_seconds().is_some()
            || offsets.len() > 8
            || rule.months.len() * rule.month_days.len().max(rule.weekdays.len()) > 8
        {
            return None;
        }
        let every = u16::try_from(rule.interval).ok().filter(|every| *every <= 40)?;
        let numbered = rule.weekdays.iter().filter(|(nth, _)| *nth != 0).count();
        let of_week = || rule.weekdays.iter().map(|(_, day)| Pick::Day((*day).into())).collect();
        let of_month = || -> Option<Vec<Pick>> {
            let exact = numbered == rule.weekdays.len() && (numbered == 0 || rule.month_days.is_empty());
            let days = rule.month_days.iter().map(|day| (!lacks(&rule.months, day.abs())).then_some(Pick::Day(*day)));
            days.chain(rule.weekdays.iter().map(|&(nth, day)| Some(Pick::Weekday { nth, day })))
                .collect::<Option<_>>()
                .filter(|_| exact)
        };
        let days = match (rule.frequency, rule.months.is_empty()) {
            (Frequency::Daily, true) if rule.month_days.is_empty() && rule.weekdays.is_empty() => Days::Daily { every },
            (Frequency::Daily, true) if rule.month_days.is_empty() && every == 1 => {
                Days::Weekly { every, on: of_week() }
            }
            (Frequency::Weekly, true) if every == 1 || rule.week_start == 1 || rule.weekdays.len() == 1 => {
                Days::Weekly { every, on: of_week() }
            }
            (Frequency::Monthly, true) => Days::Monthly { every, on: of_month()? },
            (Frequency::Yearly, false) => {
                let picks = of_month()?;
                Days::Yearly {
                    every,
                    on: rule.months.iter().flat_map(|month| picks.iter().map(|pick| (*month as i8, *pick))).collect(),
                }
            }
            _ => return None,
        };
        // A described interval counts from its first occurrence, and a rule's from its start.
        if every > 1 && rule.expand(self.start, self.start).next()?.date() != self.start.date() {
            return None;
        }
        let times = offsets.into_iter().map(|offset| Time::midnight().wrapping_add(SignedDuration::from_secs(offset)));
        Some(Pattern { days, times: Times::at(times.collect()), days_ahead: Vec::new(), skip_holidays: false })
    }
}
