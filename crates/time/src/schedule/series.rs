//! What a calendar needs of a repeat: its RRULE, another time of day, and cutting it in two.
//!
//! Each gives None for a single instant, and where no occurrence would be left.

use jiff::Timestamp;
use jiff::civil::{Date, Time};
use jiff::tz::TimeZone;
use rrule::Frequency;

use super::equivalent::lacks;
use super::pattern::{Days, Pattern, Times};
use super::rule::{END_OF_DAY, Rule};
use super::{Kind, Repeat, Schedule, Source};
use crate::Workdays;
use crate::calendar::period::Pick;

impl Schedule {
    /// The rule that gives exactly these occurrences when started at the first. None if there is no such rule, as for
    /// workdays, lunar dates, and a 30th that falls back to the end of February.
    pub fn rrule(&self, workdays: &Workdays) -> Option<String> {
        let Kind::Repeat(repeat) = &self.kind else { return None };
        let rule = match &repeat.source {
            Source::Rule(rule) => rule.as_ref().clone(),
            Source::Pattern(pattern) => pattern.as_rule()?,
            Source::Patterns(_) => return None,
        };
        Some(match (repeat.count, repeat.until) {
            (Some(_), _) => format!("{rule};COUNT={}", self.since(Timestamp::MIN, workdays).count()),
            (None, Some(until)) => format!("{rule};UNTIL={}", until.strftime("%Y%m%dT%H%M%SZ")),
            (None, None) => rule.to_string(),
        })
    }

    /// Once on each of the same days, at this time in `zone`.
    pub fn at_time(&self, time: Time, zone: &TimeZone, workdays: &Workdays) -> Option<Schedule> {
        let first = self.zone.to_datetime(self.since(Timestamp::MIN, workdays).next()?.at);
        self.changed(zone, workdays, |repeat| {
            match &mut repeat.source {
                Source::Rule(rule) if rule.unit_seconds().is_none() => {
                    **rule = Rule { hours: vec![], minutes: vec![], seconds: vec![], ..rule.completed(repeat.start) };
                }
                Source::Pattern(pattern) => pattern.times = Times::at(vec![time]),
                _ => return None,
            }
            if let Some(until) = repeat.until.map(|until| self.zone.to_datetime(until)) {
                let last = if until.time() < first.time() { until.date().yesterday().ok()? } else { until.date() };
                repeat.until = Some(zone.to_timestamp(last.to_datetime(END_OF_DAY)).ok()?);
            }
            repeat.start = first.date().to_datetime(time);
            Some(())
        })
    }

    /// Begun afresh on `day`, unless a later start was chosen for it. Intervals and the count run from there.
    pub fn begun_on(&self, day: Date, workdays: &Workdays) -> Option<Schedule> {
        self.changed(&self.zone, workdays, |repeat| {
            let day = if repeat.start_given { day.max(repeat.start.date()) } else { day };
            repeat.start = match &repeat.source {
                Source::Rule(_) => day.to_datetime(repeat.start.time()),
                Source::Pattern(pattern) => pattern.walls(None, day.into(), workdays).next()?.0,
                Source::Patterns(_) => day.into(),
            };
            Some(())
        })
    }

    /// The occurrences before `at`.
    pub fn before(&self, at: Timestamp, workdays: &Workdays) -> Option<Schedule> {
        self.since(at, workdays).next()?;
        self.changed(&self.zone, workdays, |repeat| {
            (repeat.count, repeat.until) = (None, Some(Timestamp::from_second(at.as_second() - 1).ok()?));
            Some(())
        })
    }

    /// The occurrences from `at` on.
    pub fn onward(&self, at: Timestamp, workdays: &Workdays) -> Option<Schedule> {
        self.changed(&self.zone, workdays, |repeat| {
            repeat.start = self.zone.to_datetime(self.since(at, workdays).next()?.at);
            repeat.count = repeat.count.map(|_| self.since(at, workdays).count() as u32);
            Some(())
        })
    }

    fn changed(
        &self,
        zone: &TimeZone,
        workdays: &Workdays,
        change: impl FnOnce(&mut Repeat) -> Option<()>,
    ) -> Option<Schedule> {
        let Kind::Repeat(repeat) = &self.kind else { return None };
        let mut repeat = Repeat { last: None, ..repeat.as_ref().clone() };
        change(&mut repeat)?;
        Schedule::repeat(repeat, zone, workdays).ok()
    }
}

impl Pattern {
    fn as_rule(&self) -> Option<Rule> {
        let is_plain = self.days_ahead.is_empty() && !self.skip_holidays && self.times.each().count() == 1;
        let rule = |frequency| Rule::new(frequency, self.days.every().into());
        let in_month = |mut rule: Rule, picks: &[Pick]| {
            for pick in picks {
                match *pick {
                    Pick::Day(31) if rule.months.is_empty() => rule.month_days.push(-1),
                    Pick::Day(day) if !lacks(&rule.months, day.abs()) => rule.month_days.push(day),
                    Pick::Weekday { nth, day } => rule.weekdays.push((nth, day)),
                    _ => return None,
                }
            }
            // A rule with both keeps only the days that they share.
            (rule.month_days.is_empty() || rule.weekdays.is_empty()).then_some(rule)
        };
        match &self.days {
            _ if !is_plain => None,
            Days::Daily { .. } => Some(rule(Frequency::Daily)),
            Days::Weekly { on, .. } => {
                let day = |pick: &Pick| if let Pick::Day(day @ 1..=7) = *pick { Some((0, day as i8)) } else { None };
                Some(Rule { weekdays: on.iter().map(day).collect::<Option<_>>()?, ..rule(Frequency::Weekly) })
            }
            Days::Monthly { on, .. } => in_month(rule(Frequency::Monthly), on),
            Days::Yearly { on, .. } => {
                let [(month, pick)] = on[..] else { return None };
                in_month(Rule { months: vec![month.into()], ..rule(Frequency::Yearly) }, &[pick])
            }
            _ => None,
        }
    }
}
