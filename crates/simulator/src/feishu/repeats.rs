//! The starts of a repeating task or event.

use chrono::TimeZone;
use regex_lite::Regex;
use rrule::{RRule, RRuleSet, Tz, Unvalidated};

pub struct Repeats(RRuleSet);

impl Repeats {
    /// `start` is in epoch seconds.
    pub fn new(rule: &str, start: i64, zone: chrono_tz::Tz) -> Result<Self, String> {
        if rule.contains("COUNT=") && rule.contains("UNTIL=") {
            return Err("COUNT and UNTIL exclude each other".into());
        }
        let bare_date = Regex::new(r"(UNTIL=\d{8})(;|$)").expect("the pattern is valid");
        let rule = bare_date.replace(rule, "${1}T235959Z$2").parse::<RRule<Unvalidated>>();
        let start = Tz::from(zone).timestamp_opt(start, 0).single().ok_or("the start is out of range")?;
        rule.and_then(|rule| rule.build(start)).map(|set| Self(set.limit())).map_err(|error| error.to_string())
    }

    pub fn starts(&self) -> impl Iterator<Item = i64> {
        self.0.into_iter().map(|start| start.timestamp())
    }
}
