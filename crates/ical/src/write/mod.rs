//! Writes a file: `header`, then each event's `write`, then `FOOTER`.

mod zone;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

use crate::event::{Event, Instance, Starts, Status, When};
use crate::read::outline::hash;
use crate::read::stamp::{Form, Stamp};
use crate::syntax::{escape, put};

pub const FOOTER: &str = "END:VCALENDAR\r\n";

/// `zones` are those of the timed series, each with the earliest time that is written in it.
pub fn header(zones: &[(TimeZone, Timestamp)]) -> String {
    let mut out = "BEGIN:VCALENDAR\r\nVERSION:2.0\r\nPRODID:-//dsh-24pa//pa24//EN\r\nCALSCALE:GREGORIAN\r\n".to_owned();
    for (zone, since) in zones {
        zone::write(&mut out, zone, *since);
    }
    out
}

impl Event {
    /// Appends its VEVENTs. `now` stands in for a time of change that is not known.
    pub fn write(&self, out: &mut String, now: Timestamp) {
        let modified = basic(When::At(self.modified.unwrap_or(now)));
        let version = format!("DTSTAMP:{modified}\r\nSEQUENCE:{}\r\n", self.sequence.max(0));
        self.write_as(out, &version);
    }

    /// The same for two events that say the same, whatever their versions.
    pub fn fingerprint(&self) -> String {
        let mut text = String::new();
        self.write_as(&mut text, "");
        format!("{:032x}", hash(text.as_bytes()))
    }

    fn write_as(&self, out: &mut String, version: &str) {
        // Only a rule needs a zone. All else is in UTC, which every reader takes in the same way.
        let zone = if self.rule.is_some() { &self.zone } else { &TimeZone::UTC };
        let begin = |out: &mut String, instance: &Instance| {
            out.push_str("BEGIN:VEVENT\r\n");
            put(out, &format!("UID:{}", escape(&self.uid)));
            out.push_str(version);
            instance.write(out, zone);
        };
        if !self.partial {
            begin(out, &self.first);
            self.write_repeats(out, zone);
            out.push_str("END:VEVENT\r\n");
        }
        for (original, instance) in &self.exceptions {
            match instance {
                Some(instance) if self.partial || *instance != self.first.at(*original) => begin(out, instance),
                None if self.partial => begin(out, &Instance { status: Status::Cancelled, ..self.first.at(*original) }),
                _ => continue,
            }
            put_time(out, "RECURRENCE-ID", *original, zone);
            out.push_str("END:VEVENT\r\n");
        }
    }

    fn write_repeats(&self, out: &mut String, zone: &TimeZone) {
        if let Some(rule) = &self.rule {
            let parts: Vec<String> = rule.split(';').filter(|it| !it.is_empty()).map(|it| self.rule_part(it)).collect();
            put(out, &format!("RRULE:{}", parts.join(";")));
        }
        let starts = (!self.exceptions.is_empty()).then(|| Starts::new(self.rule.as_deref(), self.first.start, zone));
        for (original, instance) in &self.exceptions {
            if instance.is_none() {
                put_time(out, "EXDATE", *original, zone);
            } else if !starts.iter().flatten().any(|starts| starts.gives(*original)) {
                put_time(out, "RDATE", *original, zone);
            }
        }
    }

    /// UNTIL must be a date in an all-day series, and otherwise in UTC.
    fn rule_part(&self, part: &str) -> String {
        let part = part.replace(|c: char| !c.is_ascii_graphic(), "").to_ascii_uppercase();
        let Some(until) = part.strip_prefix("UNTIL=").and_then(|until| Stamp::parse(until, 0)) else { return part };
        let until = match (self.first.start, until.form) {
            (When::Day(_), _) => When::Day(until.wall.date()),
            (_, Form::Fixed(offset)) => When::At(until.at(offset)),
            _ => When::At(self.zone.to_timestamp(until.inclusive().wall).unwrap_or(Timestamp::MAX)),
        };
        format!("UNTIL={}", basic(until))
    }
}

impl Instance {
    fn write(&self, out: &mut String, zone: &TimeZone) {
        put_time(out, "DTSTART", self.start, zone);
        // DTEND must be later than DTSTART, and without it there is no length.
        if self.end > self.start {
            put_time(out, "DTEND", self.end, zone);
        } else {
            out.push_str("DURATION:PT0S\r\n");
        }
        for (name, text) in [("SUMMARY", &self.title), ("LOCATION", &self.location), ("DESCRIPTION", &self.description)]
        {
            if !text.is_empty() {
                put(out, &format!("{name}:{}", escape(text)));
            }
        }
        out.push_str(match self.status {
            Status::Confirmed => "STATUS:CONFIRMED\r\n",
            Status::Tentative => "STATUS:TENTATIVE\r\n",
            Status::Cancelled => "STATUS:CANCELLED\r\n",
        });
        out.push_str(if self.busy { "TRANSP:OPAQUE\r\n" } else { "TRANSP:TRANSPARENT\r\n" });
    }
}

/// The second pass through a repeated hour has no local form, so it is written in UTC.
fn put_time(out: &mut String, name: &str, when: When, zone: &TimeZone) {
    let line = match (when, zone.iana_name().filter(|id| *id != "UTC")) {
        (When::Day(_), _) => format!("{name};VALUE=DATE:{}", basic(when)),
        (When::At(at), Some(id)) if zone.to_timestamp(when.wall(zone)).is_ok_and(|read| read == at) => {
            format!("{name};TZID={id}:{}", local(when.wall(zone)))
        }
        _ => format!("{name}:{}", basic(when)),
    };
    put(out, &line);
}

/// A date, or a time in UTC.
pub(crate) fn basic(when: When) -> String {
    match when {
        When::Day(day) => day.strftime("%Y%m%d").to_string(),
        When::At(_) => local(when.wall(&TimeZone::UTC)) + "Z",
    }
}

fn local(wall: DateTime) -> String {
    wall.strftime("%Y%m%dT%H%M%S").to_string()
}
