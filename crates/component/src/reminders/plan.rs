//! From what the owner said to when, and in what manner, a reminder rings.

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use pa24_time::{Reading, Schedule};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Asker;
use crate::error::{Error, Result, refuse};
use crate::text::Lang;

const MINUTES_IN_A_YEAR: u32 = 366 * 24 * 60;

#[derive(Clone, Serialize, Deserialize)]
pub struct Manner {
    /// Found later than this, an occurrence is listed as missed instead of ringing.
    pub late_minutes: u32,
    /// The owner named the time of day, so quiet hours do not hold it.
    pub on_purpose: bool,
    /// The owner's own word on whether quiet hours and leave hold it.
    pub hold: Option<bool>,
    pub nag: Option<Nag>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Nag {
    pub minutes: u32,
    pub times: u32,
    /// Whether the last one carries Feishu's urgent flag.
    pub urgent: bool,
}

impl Default for Manner {
    fn default() -> Manner {
        Manner { late_minutes: 60, on_purpose: true, hold: None, nag: None }
    }
}

impl Manner {
    pub fn lateness_limit(&self) -> SignedDuration {
        SignedDuration::from_mins(self.late_minutes.into())
    }
}

/// The arguments that change the manner. Each is for when the owner asks for it.
#[derive(Default, Deserialize, JsonSchema)]
pub struct Wishes {
    /// Ring again at this interval until it is done. 0 turns that off.
    nag_minutes: Option<u32>,
    /// At most this many times more. Default 3.
    nag_times: Option<u32>,
    /// Put Feishu's urgent flag on the last of those.
    urgent: Option<bool>,
    /// After downtime it still rings if at most this late. Default 60.
    late_minutes: Option<u32>,
    /// Whether quiet hours and leave hold it. Default: not if the owner named its time of day.
    hold: Option<bool>,
}

impl Wishes {
    pub fn is_empty(&self) -> bool {
        (self.nag_minutes, self.nag_times, self.urgent, self.late_minutes, self.hold) == (None, None, None, None, None)
    }

    pub fn apply(&self, manner: &mut Manner) -> Result<()> {
        for (name, value, most) in [
            ("nag_minutes", self.nag_minutes, 24 * 60),
            ("nag_times", self.nag_times, 20),
            ("late_minutes", self.late_minutes, MINUTES_IN_A_YEAR),
        ] {
            if let Some(value) = value.filter(|value| *value > most) {
                refuse!("`{name}` is {value}, and the limit is {most}. Give a smaller number.");
            }
        }
        manner.late_minutes = self.late_minutes.unwrap_or(manner.late_minutes);
        manner.hold = self.hold.or(manner.hold);
        let asked = self.nag_minutes.is_some() || self.nag_times.is_some() || self.urgent == Some(true);
        let nag = manner.nag.or(asked.then_some(Nag { minutes: 10, times: 3, urgent: false })).map(|nag| Nag {
            minutes: self.nag_minutes.unwrap_or(nag.minutes),
            times: self.nag_times.unwrap_or(nag.times),
            urgent: self.urgent.unwrap_or(nag.urgent),
        });
        manner.nag = nag.filter(|nag| nag.minutes > 0 && nag.times > 0);
        Ok(())
    }
}

/// The arguments that say when.
#[derive(Default, Deserialize, JsonSchema)]
pub struct Timing {
    /// The owner's own words, such as 明天下午3点, 每个工作日9点 or in 10 minutes; or RFC 3339.
    when: Option<String>,
    /// An RFC 5545 rule, in place of `when`. Needs `start_at`.
    rrule: Option<String>,
    /// The rule's start in local time: 2027-03-01T09:00.
    start_at: Option<String>,
    /// IANA name. Default: the owner's.
    time_zone: Option<String>,
}

pub struct Plan {
    pub schedule: Schedule,
    /// Other readings of an ambiguous phrase.
    pub alternatives: Vec<Schedule>,
    pub rolled_over: bool,
    /// None if the time of day was kept from before.
    pub on_purpose: Option<bool>,
}

impl Plan {
    fn of(schedule: Schedule, on_purpose: Option<bool>) -> Plan {
        Plan { schedule, alternatives: Vec::new(), rolled_over: false, on_purpose }
    }
}

impl From<Reading> for Plan {
    fn from(reading: Reading) -> Plan {
        let on_purpose = Some(reading.clock_given);
        Plan {
            schedule: reading.schedule,
            alternatives: reading.alternatives,
            rolled_over: reading.rolled_over,
            on_purpose,
        }
    }
}

impl Timing {
    pub fn phrase(when: &str) -> Timing {
        Timing { when: Some(when.into()), ..Timing::default() }
    }

    /// None if no time is given. `before` is the instant that a phrase corrects, if it does.
    pub fn plan(&self, asker: &Asker, lang: Lang, zone: &TimeZone, before: Option<Timestamp>) -> Result<Option<Plan>> {
        let refusal = |error: pa24_time::Error| Error::Refused(error.text(lang));
        let zone = self.time_zone.as_deref().map_or(Ok(zone.clone()), pa24_time::zone).map_err(refusal)?;
        let plan = match (&self.when, &self.rrule, &self.start_at) {
            (None, None, None) if self.time_zone.is_none() => return Ok(None),
            (Some(when), None, None) => match before.and_then(|before| corrected(asker, when, &zone, before)) {
                Some(plan) => plan,
                None => pa24_time::read(when, &asker.cx.reading(asker.at, &zone)).map_err(refusal)?.into(),
            },
            (None, Some(rule), Some(start)) => {
                let within_a_day =
                    ["HOURLY", "MINUTELY", "SECONDLY"].iter().any(|unit| rule.to_uppercase().contains(unit));
                Plan::of(Schedule::rule(rule, start, &zone).map_err(refusal)?, Some(!within_a_day))
            }
            (Some(_), ..) => refuse!("Give either `when`, or `rrule` with `start_at`, but not both."),
            (None, ..) => return Err(missing()),
        };
        if plan.schedule.since(asker.at, asker.cx.workdays()).next().is_none() {
            refuse!(
                "Every occurrence of `{}` has passed. Give a later start or end.",
                plan.schedule.describe(Lang::En)
            );
        }
        Ok(Some(plan))
    }
}

pub fn missing() -> Error {
    Error::Refused(r#"The time is missing. Give "when":"明天下午3点", or "rrule":"FREQ=DAILY" with "start_at":"2027-03-01T09:00"."#.into())
}

/// A correction that names only a day keeps the time of day. One that names only a time keeps the day, and of
/// morning and afternoon takes the nearer.
fn corrected(asker: &Asker, phrase: &str, zone: &TimeZone, before: Timestamp) -> Option<Plan> {
    let cx = asker.cx;
    let local = zone.to_datetime(before);
    let read_on = |day: Date| {
        let from = zone.to_timestamp(day.into()).ok()?;
        let reading =
            pa24_time::read(phrase, &cx.reading(from, zone)).ok().filter(|reading| !reading.schedule.repeats())?;
        let readings = [&reading.schedule].into_iter().chain(&reading.alternatives);
        let instants: Vec<_> =
            readings.filter_map(|schedule| schedule.since(from, cx.workdays()).next()).map(|next| next.at).collect();
        Some((reading, instants))
    };
    let (reading, from_today) = read_on(zone.to_datetime(asker.at).date())?;
    let (at, on_purpose) = match (reading.date_given, reading.clock_given) {
        (_, false) => {
            (zone.to_timestamp(zone.to_datetime(*from_today.first()?).date().to_datetime(local.time())).ok()?, None)
        }
        (false, true) if !reading.relative => {
            let same_day = read_on(local.date())?
                .1
                .into_iter()
                .filter(|at| *at > asker.at && zone.to_datetime(*at).date() == local.date());
            (same_day.min_by_key(|at| at.duration_since(before).abs())?, Some(true))
        }
        _ => return None,
    };
    (at > asker.at).then(|| Plan::of(Schedule::at(at, zone), on_purpose))
}
