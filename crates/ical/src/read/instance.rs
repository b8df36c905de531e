//! What one VEVENT says, with its times resolved.

use jiff::tz::{Offset, TimeZone};
use jiff::{Span, Timestamp, ZonedDateTime};

use super::Stop;
use super::outline::{Calendar, Entry};
use super::stamp::{self, Form, Stamp};
use crate::event::{Instance, Status, When};
use crate::remark::{Remark, Report, Result, remark};
use crate::syntax::Component;
use crate::zones::{Scope, Zones};

const ALL_DAY: &str = "X-MICROSOFT-CDO-ALLDAYEVENT";
const BUSY_STATUS: &str = "X-MICROSOFT-CDO-BUSYSTATUS";
#[rustfmt::skip]
pub const WANTED: &[&str] = &[
    "UID", "SEQUENCE", "LAST-MODIFIED", "DTSTAMP", "SUMMARY", "DESCRIPTION", "LOCATION", "STATUS", "TRANSP", "DTSTART",
    "DTEND", "DURATION", "RRULE", "RDATE", "EXRULE", "EXDATE", "RECURRENCE-ID", ALL_DAY, BUSY_STATUS,
];

pub struct Source<'a> {
    pub file: &'a [u8],
    pub calendars: &'a [Calendar],
    pub zones: &'a mut Zones,
    pub report: &'a mut Report,
}

pub struct Part<'a> {
    pub component: Component<'a>,
    pub calendar: &'a Calendar,
    pub sequence: i32,
    pub modified: Option<Timestamp>,
}

/// The zone of an event's start, in which its times without a zone are read too.
pub struct Clock<'a> {
    pub form: Form<'a>,
    pub zone: TimeZone,
}

impl<'a> Part<'a> {
    pub fn read(source: &Source<'a>, entry: &Entry) -> Result<Part<'a>> {
        let component = Component::read(source.file, entry.block.begin, WANTED)?;
        let sequence = component.first("SEQUENCE").and_then(|number| number.value().parse().ok()).unwrap_or(0);
        let stamp = |name| Stamp::of(component.first(name)?).ok().map(|stamp| stamp.at(Offset::UTC));
        let modified = stamp("LAST-MODIFIED").or_else(|| stamp("DTSTAMP"));
        Ok(Part { component, calendar: &source.calendars[entry.calendar], sequence, modified })
    }

    pub fn skip(&self, why: Remark) -> Stop {
        Stop::Skip(self.about(why))
    }

    pub fn about(&self, why: Remark) -> Remark {
        why.about(&self.component.text("SUMMARY"))
    }

    pub fn is_from_outlook(&self) -> bool {
        self.component.first(ALL_DAY).or(self.component.first(BUSY_STATUS)).is_some()
    }

    /// Its DTSTART, or else the start of the instance that it stands for.
    pub fn start(&self) -> Result<Stamp<'_>, Stop> {
        let Some(start) = self.component.only("DTSTART")?.or(self.component.first("RECURRENCE-ID")) else {
            return Err(self.skip(remark!(
                self.component.line,
                "没有开始时间（DTSTART）。",
                "has no start (DTSTART)."
            )));
        };
        let start = Stamp::of(start)?;
        Ok(match start.form {
            Form::Fixed(_) | Form::Zoned(_) | Form::Floating if self.component.says(ALL_DAY, "TRUE") => {
                Stamp { wall: start.day(true).into(), form: Form::Date, ..start }
            }
            _ => start,
        })
    }

    fn status(&self) -> Status {
        let says = |word| self.component.says("STATUS", word);
        if says("CANCELLED") || says("CANCELED") || self.calendar.method == "CANCEL" {
            Status::Cancelled
        } else if says("TENTATIVE") {
            Status::Tentative
        } else {
            Status::Confirmed
        }
    }
}

impl<'a> Source<'a> {
    fn scope<'s>(&'s mut self, part: &'s Part) -> Scope<'s> {
        Scope { zones: self.zones, file: self.file, calendar: part.calendar, report: self.report }
    }

    /// `repeats_until` is the last year of a series, which needs an IANA zone that holds for so long.
    pub fn clock<'s>(&mut self, part: &Part, start: Stamp<'s>, repeats_until: Option<i16>) -> Result<Clock<'s>> {
        Ok(Clock { form: start.form, zone: self.scope(part).zone_of(start, repeats_until)? })
    }

    pub fn instant(&mut self, part: &Part, stamp: Stamp, clock: &Clock) -> Result<Timestamp> {
        let is_its_own = match stamp.form {
            Form::Fixed(offset) => return Ok(stamp.at(offset)),
            Form::Zoned(_) => stamp.form == clock.form && clock.zone.iana_name().is_some(),
            Form::Floating | Form::Date => true,
        };
        let zone = if is_its_own { &clock.zone } else { &self.scope(part).zone_of(stamp, None)? };
        Ok(zone.to_timestamp(stamp.wall).expect("the year is within the range of instants"))
    }

    /// `usual` is an instance of its series, which supplies a title or a length that is left out.
    pub fn instance(&mut self, part: &Part, clock: &Clock, usual: Option<&Instance>) -> Result<Instance, Stop> {
        let (component, stamp) = (&part.component, part.start()?);
        let start = match stamp.form {
            Form::Date => When::Day(stamp.wall.date()),
            _ => When::At(self.instant(part, stamp, clock)?),
        };
        let end = match (component.only("DTEND")?, component.only("DURATION")?) {
            (Some(end), _) => self.end(part, start, Stamp::of(end)?, clock)?,
            (None, Some(length)) => after(start, length.value(), length.line, clock)?,
            _ => usual.filter(|usual| usual.start.is_day() == start.is_day()).map_or(start, |it| it.at(start).end),
        };
        if end < start {
            return Err(part.skip(remark!(component.line, "的结束早于开始。", "ends before it starts.")));
        }
        let title = component.first("SUMMARY").map(|title| title.text());
        Ok(Instance {
            title: title.or_else(|| usual.map(|usual| usual.title.clone())).unwrap_or_default(),
            description: component.text("DESCRIPTION"),
            location: component.text("LOCATION"),
            start,
            end: match end {
                When::Day(day) if end == start => When::Day(day.saturating_add(Span::new().days(1))),
                _ => end,
            },
            status: part.status(),
            busy: !component.says("TRANSP", "TRANSPARENT") && !component.says(BUSY_STATUS, "FREE"),
        })
    }

    /// An end of the same kind as its start.
    pub fn end(&mut self, part: &Part, start: When, end: Stamp, clock: &Clock) -> Result<When> {
        let is_exact = end.is_midnight() || part.is_from_outlook() && matches!(end.form, Form::Fixed(_));
        Ok(match start {
            When::At(_) => When::At(self.instant(part, end, clock)?),
            When::Day(_) if is_exact => When::Day(end.day(true)),
            When::Day(_) => When::Day(end.wall.date().saturating_add(Span::new().days(1))),
        })
    }
}

/// The days of a duration follow the clock, and its hours are exact.
pub fn after(start: When, duration: &str, line: u32, clock: &Clock) -> Result<When> {
    let length = stamp::duration(duration, line)?;
    let end = match start {
        When::Day(day) => day.checked_add(length).map(When::Day),
        When::At(at) => {
            ZonedDateTime::new(at, clock.zone.clone()).checked_add(length).map(|end| When::At(end.timestamp()))
        }
    };
    end.map_err(|_| stamp::not_a_duration(duration, line))
}
