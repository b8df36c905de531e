//! When an event is, and the two ways in which the wire says it.

use chrono::{DateTime, NaiveDate, NaiveTime};
use chrono_tz::Tz;
use serde_json::{Value, json};

use super::invalid;
use crate::feishu::api::Refusal;
use crate::feishu::faults::AllDayEnd;
use crate::feishu::served::text;

pub const DAY: i64 = 86_400;

/// Epoch seconds, the end exclusive. Whole days run between midnights in UTC.
#[derive(Clone, Copy, PartialEq)]
pub struct Span {
    pub start: i64,
    pub end: i64,
    pub zone: Tz,
    pub all_day: bool,
}

impl Span {
    pub fn read(body: &Value, reading: AllDayEnd) -> Result<Self, Refusal> {
        let ((start, all_day), (end, ends_all_day)) = (moment(&body["start_time"])?, moment(&body["end_time"])?);
        if all_day != ends_all_day || end < start {
            return Err(invalid("start_time and end_time must be of one kind, and in order"));
        }
        if all_day {
            let end = if reading == AllDayEnd::Exclusive { end.max(start + DAY) } else { end + DAY };
            return Ok(Self { start, end, zone: Tz::UTC, all_day });
        }
        let zone = body["start_time"]["timezone"].as_str().unwrap_or("Asia/Shanghai");
        Ok(Self { start, end, zone: zone.parse().map_err(|_| invalid(format!("no timezone {zone}")))?, all_day })
    }

    /// `start_time` and `end_time`.
    pub fn show(self, reading: AllDayEnd) -> [Value; 2] {
        let end = if self.all_day && reading == AllDayEnd::Inclusive { self.end - DAY } else { self.end };
        [self.start, end].map(|at| match self.all_day {
            true => json!({ "date": date(at), "timezone": "UTC" }),
            false => json!({ "timestamp": at.to_string(), "timezone": self.zone.name() }),
        })
    }

    pub fn overlaps(self, from: i64, to: i64) -> bool {
        self.start < to && (self.end > from || self.start == from)
    }
}

pub fn date(at: i64) -> String {
    DateTime::from_timestamp(at, 0).unwrap_or_default().date_naive().to_string()
}

pub fn rfc3339(at: i64, zone: Tz) -> String {
    DateTime::from_timestamp(at, 0).unwrap_or_default().with_timezone(&zone).to_rfc3339()
}

/// The type is too narrow for milliseconds, so that mistake is refused.
pub fn seconds(given: &str) -> Result<i64, Refusal> {
    given.parse::<u32>().map(i64::from).map_err(|_| invalid(format!("{given:?} is not a string of epoch seconds")))
}

/// With whether it is a date.
fn moment(given: &Value) -> Result<(i64, bool), Refusal> {
    match (given.get("date"), given.get("timestamp")) {
        (Some(date), None) => {
            let date: NaiveDate = text(date).parse().map_err(|_| invalid(format!("{date} is not a date")))?;
            Ok((date.and_time(NaiveTime::MIN).and_utc().timestamp(), true))
        }
        (None, Some(at)) => Ok((seconds(text(at))?, false)),
        _ => Err(invalid("a time has either date or timestamp")),
    }
}
