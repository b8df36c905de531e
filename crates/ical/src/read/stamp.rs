//! Dates, times and durations as a file writes them, before any zone is applied.

use jiff::civil::{Date, DateTime, Time};
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;
use jiff::{Span, Timestamp};

use crate::event::day_begun;
use crate::remark::{Remark, Result, quoted, remark};
use crate::syntax::Property;

#[derive(Clone, Copy, Debug)]
pub struct Stamp<'a> {
    pub line: u32,
    pub wall: DateTime,
    pub form: Form<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form<'a> {
    Date,
    Floating,
    Fixed(Offset),
    Zoned(&'a str),
}

impl<'a> Stamp<'a> {
    pub fn of(property: &'a Property) -> Result<Stamp<'a>> {
        Stamp::item(property, property.value())
    }

    /// One value of a property that may hold several.
    pub fn item(property: &'a Property, value: &str) -> Result<Stamp<'a>> {
        let (line, name) = (property.line, property.name());
        let mut stamp = Stamp::parse(value, line).ok_or_else(|| {
            let value = quoted(value);
            remark!(
                line,
                "{name} 的「{value}」不是日期或时间。请写成 20270305 或 20270305T100000。",
                "“{value}” in {name} is not a date or a time. Write it as 20270305 or 20270305T100000."
            )
        })?;
        if stamp.is_midnight() && property.parameter("VALUE").is_some_and(|kind| kind.eq_ignore_ascii_case("DATE")) {
            stamp.form = Form::Date;
        }
        if let (Form::Floating, Some(zone)) = (stamp.form, property.parameter("TZID").filter(|zone| !zone.is_empty())) {
            stamp.form = Form::Zoned(zone);
        }
        Ok(stamp)
    }

    pub fn parse(value: &str, line: u32) -> Option<Stamp<'a>> {
        let value = value.trim().trim_end_matches('"');
        if let Some((day, zone)) = value.split_once("T240000") {
            let midnight = Stamp::parse(&format!("{day}T000000{zone}"), line)?;
            return Some(Stamp { wall: midnight.wall.tomorrow().ok()?, ..midnight });
        }
        let pieces = Pieces::parse(value).ok();
        let pieces =
            pieces.filter(|it| (1..9999).contains(&it.date().year()) && it.time_zone_annotation().is_none())?;
        let form = match (pieces.time(), pieces.to_numeric_offset()) {
            (None, _) => Form::Date,
            (_, None) => Form::Floating,
            (_, Some(offset)) => Form::Fixed(offset),
        };
        let time = pieces.time().unwrap_or(Time::MIN).with().subsec_nanosecond(0).build().ok()?;
        Some(Stamp { line, wall: pieces.date().to_datetime(time), form })
    }

    pub fn is_midnight(&self) -> bool {
        self.wall.time() == Time::MIN
    }

    /// As an inclusive end, a date reaches to its last second.
    pub fn inclusive(self) -> Stamp<'a> {
        if self.form == Form::Date { Stamp { wall: self.wall.date().at(23, 59, 59, 0), ..self } } else { self }
    }

    pub fn at(&self, offset: Offset) -> Timestamp {
        offset.to_timestamp(self.wall).expect("the year is within the range of instants")
    }

    /// The day that this means in an all-day series, where a date belongs. Some programs write there, in UTC, the end
    /// of the day in a zone that they do not name, and others, which `names_midnights`, its start.
    pub fn day(&self, names_midnights: bool) -> Date {
        match self.form {
            Form::Fixed(Offset::UTC) if self.wall.minute() == 59 => {
                day_begun(self.wall).yesterday().unwrap_or(Date::MIN)
            }
            Form::Fixed(Offset::UTC) if names_midnights => day_begun(self.wall),
            _ => self.wall.date(),
        }
    }
}

pub fn duration(value: &str, line: u32) -> Result<Span> {
    let span = value.trim().parse::<Span>().ok().filter(|_| value.contains(['P', 'p']));
    span.ok_or_else(|| not_a_duration(value, line))
}

pub fn not_a_duration(value: &str, line: u32) -> Remark {
    let value = quoted(value);
    remark!(
        line,
        "「{value}」不是可用的时长。请写成 PT1H30M 或 P2D。",
        "“{value}” is not a usable duration. Write it as PT1H30M or P2D."
    )
}
