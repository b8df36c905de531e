//! From what the owner said to when, and in what manner, a reminder rings.

use jiff::{SignedDuration, Timestamp};
use pa24_time::{Reading, Schedule};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::error::{Error, Result, refuse};
use crate::text::Lang;

#[derive(Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Manner {
    /// Found later than this, an occurrence is listed as missed instead of ringing.
    pub late_minutes: u32,
}

impl Default for Manner {
    fn default() -> Manner {
        Manner { late_minutes: 60 }
    }
}

impl Manner {
    pub fn lateness_limit(&self) -> SignedDuration {
        SignedDuration::from_mins(self.late_minutes.into())
    }
}

/// The arguments that say when.
#[derive(Deserialize, JsonSchema)]
pub struct Timing {
    /// The owner's own words, such as 明天下午3点, 每个工作日9点 or in 10 minutes; or RFC 3339.
    pub when: Option<String>,
    /// An RFC 5545 rule, in place of `when`. Needs `start_at`.
    rrule: Option<String>,
    /// The rule's start in local time: 2027-03-01T09:00.
    start_at: Option<String>,
    /// IANA name. Default: the owner's.
    time_zone: Option<String>,
}

pub struct Plan {
    pub schedule: Schedule,
    /// Occurrences count from here.
    pub from: Timestamp,
    /// Other readings of an ambiguous phrase.
    pub alternatives: Vec<Schedule>,
    pub rolled_over: bool,
}

impl Plan {
    pub fn of(reading: Reading, said_at: Timestamp) -> Plan {
        Plan {
            schedule: reading.schedule,
            from: said_at,
            alternatives: reading.alternatives,
            rolled_over: reading.rolled_over,
        }
    }
}

impl Timing {
    /// None if no time is given.
    pub fn plan(&self, cx: &Context, said_at: Timestamp, lang: Lang) -> Result<Option<Plan>> {
        let refusal = |error: pa24_time::Error| Error::Refused(error.text(lang));
        let zone = self.time_zone.as_deref().map_or(Ok(cx.zone.clone()), pa24_time::zone).map_err(refusal)?;
        let plan = match (&self.when, &self.rrule, &self.start_at) {
            (None, None, None) => return Ok(None),
            (Some(when), None, None) => {
                Plan::of(pa24_time::read(when, &cx.reading(said_at, &zone)).map_err(refusal)?, said_at)
            }
            (None, Some(rule), Some(start)) => {
                let schedule = Schedule::rule(rule, start, &zone).map_err(refusal)?;
                Plan { schedule, from: said_at, alternatives: Vec::new(), rolled_over: false }
            }
            (Some(_), ..) => refuse!("Give either `when`, or `rrule` with `start_at`, but not both."),
            (None, ..) => {
                refuse!(r#"`rrule` and `start_at` go together: "rrule":"FREQ=DAILY","start_at":"2027-03-01T09:00"."#)
            }
        };
        if plan.schedule.since(said_at, cx.workdays()).next().is_none() {
            refuse!(
                "Every occurrence of `{}` has passed. Give a later start or end.",
                plan.schedule.describe(Lang::En)
            );
        }
        Ok(Some(plan))
    }
}
