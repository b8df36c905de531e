//! Expands an RFC 5545 rule in wall-clock time, from any point.
//!
//! `rrule` chooses the days. It cannot seek, so it is started at the period that holds the point, and it walks
//! every skipped minute, so the times within a day are computed here.

use chrono::{Datelike, NaiveDate, Timelike};
use jiff::SignedDuration;
use jiff::civil::{Date, DateTime, Time};
use rrule::{Frequency, NWeekday, RRule, Tz};

use super::rule::Rule;
use crate::calendar::{add_days, days_between, month_at, month_index, walk, weekday};

const DAY: i64 = 86_400;

/// A rule below a day has ended once this many of its periods in a row, or days without a period, gave nothing.
const MAX_IDLE_STEPS: u32 = 500_000;

type Boxed<T> = Box<dyn Iterator<Item = T>>;

impl Rule {
    /// The times at or after `from`, which is not before `start`.
    pub(super) fn expand(&self, start: DateTime, from: DateTime) -> impl Iterator<Item = DateTime> + use<> {
        let rule = self.completed(start);
        let walls = match rule.unit_seconds() {
            Some(unit) => Some(rule.within_days(unit, start, from)),
            None => rule.across_days(start.date(), from.date()),
        };
        walls.into_iter().flatten().skip_while(move |wall| *wall < from)
    }

    /// The rule with what it takes from its start spelled out, so that it can be restarted elsewhere.
    pub(super) fn completed(&self, start: DateTime) -> Rule {
        let mut rule = self.clone();
        let fill = |list: &mut Vec<i16>, value: i8, wanted: bool| {
            list.extend((wanted && list.is_empty()).then_some(i16::from(value)))
        };
        if rule.weeks.is_empty() && rule.year_days.is_empty() && rule.month_days.is_empty() && rule.weekdays.is_empty()
        {
            fill(&mut rule.months, start.month(), rule.frequency == Frequency::Yearly);
            fill(&mut rule.month_days, start.day(), matches!(rule.frequency, Frequency::Yearly | Frequency::Monthly));
            rule.weekdays.extend((rule.frequency == Frequency::Weekly).then_some((0, weekday(start.date()))));
        }
        let unit = rule.unit_seconds().unwrap_or(DAY);
        fill(&mut rule.hours, start.hour(), unit > 3600);
        fill(&mut rule.minutes, start.minute(), unit > 60);
        fill(&mut rule.seconds, start.second(), unit > 1);
        rule
    }

    /// The seconds into a period of length `unit` at which a completed rule fires, before BYSETPOS.
    pub(super) fn offsets(&self, unit: i64) -> Vec<i64> {
        let fields = [(&self.hours, 3600), (&self.minutes, 60), (&self.seconds, 1)];
        fields.into_iter().filter(|(_, size)| *size < unit).fold(vec![0], |offsets, (values, size)| {
            offsets
                .iter()
                .flat_map(|offset| values.iter().map(move |value| offset + i64::from(*value) * size))
                .collect()
        })
    }

    /// DAILY and slower.
    fn across_days(self, start: Date, from: Date) -> Option<Boxed<DateTime>> {
        let interval = u16::try_from(self.interval).ok()?;
        let whole = |elapsed: i64, size: i64| elapsed - elapsed.rem_euclid(size * i64::from(interval));
        let by_months = |first: i64, size| month_at(first + whole(month_index(from) - first, size));
        let by_days = |first: Date, size| add_days(first, whole(days_between(first, from), size));
        let period = match self.frequency {
            Frequency::Yearly => by_months(month_index(start.first_of_year()), 12)?,
            Frequency::Monthly => by_months(month_index(start), 1)?,
            Frequency::Weekly => {
                by_days(add_days(start, -i64::from((weekday(start) - self.week_start).rem_euclid(7))), 7)
            }
            _ => by_days(start, 1),
        };
        let days = self.day_filters(self.frequency).interval(interval);
        if !self.positions.is_empty() {
            let bytes = |list: &[i16]| list.iter().map(|value| *value as u8).collect();
            let timed =
                days.by_hour(bytes(&self.hours)).by_minute(bytes(&self.minutes)).by_second(bytes(&self.seconds));
            return run(timed.by_set_pos(self.positions.iter().map(|nth| i32::from(*nth)).collect()), period);
        }
        let offsets = self.offsets(DAY);
        let days = run(days, period)?.filter(move |midnight| midnight.date() >= from);
        Some(Box::new(
            days.flat_map(move |midnight| offsets.clone().into_iter().map(move |offset| after(midnight, offset))),
        ))
    }

    /// HOURLY and faster: periods of `unit` seconds on a grid through `start`.
    fn within_days(self, unit: i64, start: DateTime, from: DateTime) -> Boxed<DateTime> {
        let mut offsets = self.offsets(unit);
        if !self.positions.is_empty() {
            let size = offsets.len() as i16;
            let chosen = |index: i16| self.positions.contains(&(index + 1)) || self.positions.contains(&(index - size));
            offsets =
                offsets.into_iter().zip(0..).filter(|(_, index)| chosen(*index)).map(|(offset, _)| offset).collect();
        }
        let unfiltered = self.months.is_empty()
            && self.year_days.is_empty()
            && self.month_days.is_empty()
            && self.weekdays.is_empty();
        let days: Boxed<DateTime> = if unfiltered {
            Box::new(walk(from.date(), true).map(DateTime::from))
        } else {
            Box::new(run(self.day_filters(Frequency::Hourly).interval(24), from.date()).into_iter().flatten())
        };
        let step = unit * i64::from(self.interval);
        let origin = after(start, -(start.time().duration_since(Time::midnight()).as_secs() % unit));
        let periods = days.flat_map(move |midnight| {
            let earliest = (from.duration_since(midnight).as_secs() - unit + 1).max(0);
            let first = earliest + (origin.duration_since(midnight).as_secs() - earliest).rem_euclid(step);
            let seconds = std::iter::successors(Some(first), move |second| Some(second + step))
                .take_while(|second| *second < DAY);
            seconds.map(move |second| Some(after(midnight, second))).chain([None])
        });
        let allows = move |period: &DateTime| {
            let fields = [
                (&self.hours, period.hour(), 3600),
                (&self.minutes, period.minute(), 60),
                (&self.seconds, period.second(), 1),
            ];
            fields
                .iter()
                .all(|(values, value, size)| *size < unit || values.is_empty() || values.contains(&i16::from(*value)))
        };
        let mut periods = periods.take(if offsets.is_empty() { 0 } else { usize::MAX });
        let firing = std::iter::from_fn(move || periods.by_ref().take(MAX_IDLE_STEPS as usize).flatten().find(&allows));
        Box::new(firing.flat_map(move |period| offsets.clone().into_iter().map(move |offset| after(period, offset))))
    }

    fn day_filters(&self, frequency: Frequency) -> RRule<rrule::Unvalidated> {
        let day = |day: i8| chrono::Weekday::try_from(day as u8 - 1).unwrap_or(chrono::Weekday::Mon);
        let small = |list: &[i16]| list.iter().map(|value| *value as i8).collect();
        let months: Vec<chrono::Month> =
            self.months.iter().filter_map(|month| (*month as u8).try_into().ok()).collect();
        RRule::new(frequency)
            .week_start(day(self.week_start))
            .by_month(&months)
            .by_week_no(small(&self.weeks))
            .by_year_day(self.year_days.clone())
            .by_month_day(small(&self.month_days))
            .by_weekday(
                self.weekdays.iter().map(|(nth, of)| NWeekday::new((*nth != 0).then_some(*nth), day(*of))).collect(),
            )
    }
}

fn after(wall: DateTime, seconds: i64) -> DateTime {
    wall.saturating_add(SignedDuration::from_secs(seconds))
}

/// Runs `rrule` from midnight of `first`, on wall-clock times labelled as UTC.
fn run(rule: RRule<rrule::Unvalidated>, first: Date) -> Option<Boxed<DateTime>> {
    let first = NaiveDate::from_ymd_opt(first.year().into(), first.month() as u32, first.day() as u32)?;
    let set = rule.build(first.and_time(chrono::NaiveTime::MIN).and_utc().with_timezone(&Tz::UTC)).ok()?.limit();
    Some(Box::new((&set).into_iter().map_while(|at| {
        let date = Date::new(at.year() as i16, at.month() as i8, at.day() as i8).ok()?;
        Some(date.at(at.hour() as i8, at.minute() as i8, at.second() as i8, 0))
    })))
}
