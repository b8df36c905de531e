//! From what the owner said to a plan's schedule. What they leave out, the days or the time of day, is kept from the
//! plan or is the usual one of its kind.

use jiff::civil::Time;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use pa24_time::Schedule;

use super::{Clock, Kind};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::text::{Lang, say};
use crate::timing::{self, Timing};

const SHORTEST_GAP: SignedDuration = SignedDuration::from_hours(1);

pub struct Request<'a> {
    pub cx: &'a Context,
    pub said_at: Timestamp,
    pub kind: Kind,
    pub lang: Lang,
    /// The schedule that it changes.
    pub before: Option<&'a Clock>,
}

impl Request<'_> {
    pub fn read(&self, timing: &Timing) -> Result<Clock> {
        let (cx, lang) = (self.cx, self.lang);
        let before = self.before.map(|before| before.schedule(cx));
        let zone = match &timing.time_zone {
            Some(name) => pa24_time::zone(name).map_err(|error| Error::Refused(error.text(lang)))?,
            None => before.as_ref().map_or_else(|| cx.zone.clone(), Schedule::zone),
        };
        let once_at = before.as_ref().filter(|before| !before.repeats()).and_then(|once| self.first(once));
        let (schedule, named_clock) = match timing {
            Timing { when: None, rrule: None, start_at: None, .. } => {
                (self.base(before, &zone)?.ok_or_else(timing::missing)?, false)
            }
            Timing { when: Some(words), rrule: None, start_at: None, .. } if once_at.is_none() => {
                self.phrase(words, self.base(before, &zone)?, &zone)?
            }
            _ => self.planned(timing, &zone, once_at).map(|plan| (plan.schedule, plan.on_purpose == Some(true)))?,
        };
        let times: Vec<Timestamp> = schedule.since(self.said_at, cx.workdays()).map(|next| next.at).take(30).collect();
        if times.windows(2).any(|pair| pair[1].duration_since(pair[0]) < SHORTEST_GAP) {
            let described = schedule.describe(lang);
            return Err(Error::Refused(say!(
                lang,
                "「{described}」太频繁了：两份简报至少相隔一小时。请放宽间隔，或改用提醒。",
                "“{described}” is too often: digests are at least an hour apart. Give a longer interval, or set a reminder."
            )));
        }
        let on_purpose = named_clock || self.before.is_some_and(|before| before.on_purpose);
        Ok(Clock { own_zone: schedule.zone() != cx.zone, schedule, on_purpose })
    }

    /// What fills the gaps of a phrase.
    fn base(&self, before: Option<Schedule>, zone: &TimeZone) -> Result<Option<Schedule>> {
        match (before, self.kind.usual()) {
            (Some(before), _) => Ok(Some(before.in_zone(zone))),
            (None, (Some(days), clock)) => Ok(Some(self.plan(&format!("{days} {clock}"), zone)?.schedule)),
            (None, (None, _)) => Ok(None),
        }
    }

    /// The schedule, and whether the words name a time of day.
    fn phrase(&self, words: &str, base: Option<Schedule>, zone: &TimeZone) -> Result<(Schedule, bool)> {
        let base_clock = base.as_ref().and_then(|base| self.clock_of(base));
        let clock = base_clock.map_or_else(|| self.kind.usual().1.into(), hours_and_minutes);
        let reading = pa24_time::read(words, &self.cx.reading(self.said_at, zone)).ok();
        let Some(reading) = reading.filter(|reading| reading.clock_given || reading.relative && !reading.date_given)
        else {
            let completed = format!("{words} {clock}");
            let plan = self.weekly(&completed, zone).map_or_else(|| self.plan(&completed, zone), Ok);
            return Ok((plan.or_else(|_| self.plan(words, zone))?.schedule, false));
        };
        let only_clock = !reading.date_given && !reading.relative && !reading.schedule.repeats();
        let plan = self.weekly(words, zone).map_or_else(|| self.plan(words, zone), Ok)?;
        // 9点 for an evening digest is 21:00.
        let guide = base_clock.filter(|_| only_clock || matches!(self.kind, Kind::Morning | Kind::Evening));
        let distance = |schedule: &Schedule| Some(self.clock_of(schedule)?.duration_since(guide?).abs());
        let nearer = plan.alternatives.into_iter().filter(|other| distance(other) < distance(&plan.schedule));
        let schedule = nearer.min_by_key(distance).unwrap_or(plan.schedule);
        let Some((base, new_clock)) = base.zip(self.clock_of(&schedule)).filter(|_| only_clock) else {
            return Ok((schedule, true));
        };
        // A schedule's description reads back as that schedule.
        let described = base.describe(Lang::En);
        if !described.contains(&clock) {
            let lang = self.lang;
            return Err(Error::Refused(say!(
                lang,
                "「{words}」只说了钟点，而它现在是「{}」。请连日子一起说，如“每天8点”。",
                "“{words}” is only a time of day, and it is now “{}”. Name the days too, as in “every day at 8am”.",
                base.describe(lang)
            )));
        }
        Ok((self.plan(&described.replacen(&clock, &hours_and_minutes(new_clock), 1), zone)?.schedule, true))
    }

    /// For a weekly digest, 周五 means every Friday.
    fn weekly(&self, words: &str, zone: &TimeZone) -> Option<timing::Plan> {
        let is_weekly = |plan: &timing::Plan| {
            let mut days =
                plan.schedule.since(self.said_at, self.cx.workdays()).map(|next| zone.to_datetime(next.at).date());
            days.next().zip(days.next()).is_some_and(|(first, second)| (second - first).get_days() == 7)
        };
        let prefixes = ["每", "every "].into_iter().filter(|_| self.kind == Kind::Weekly);
        prefixes.filter_map(|every| self.plan(&format!("{every}{words}"), zone).ok()).find(is_weekly)
    }

    fn plan(&self, words: &str, zone: &TimeZone) -> Result<timing::Plan> {
        self.planned(&Timing::phrase(words), zone, None)
    }

    fn planned(&self, timing: &Timing, zone: &TimeZone, before: Option<Timestamp>) -> Result<timing::Plan> {
        timing.plan(self.cx, self.said_at, self.lang, zone, before)?.ok_or_else(timing::missing)
    }

    fn first(&self, schedule: &Schedule) -> Option<Timestamp> {
        schedule.since(self.said_at, self.cx.workdays()).next().map(|next| next.at)
    }

    fn clock_of(&self, schedule: &Schedule) -> Option<Time> {
        Some(schedule.zone().to_datetime(self.first(schedule)?).time())
    }
}

fn hours_and_minutes(time: Time) -> String {
    time.strftime("%H:%M").to_string()
}
