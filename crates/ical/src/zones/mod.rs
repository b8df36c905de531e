//! From a TZID to a zone: by its name where that is certain, and otherwise by the rules that the file gives for it.

pub(crate) mod definition;
mod names;

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::rc::Rc;

use jiff::Timestamp;
use jiff::tz::{Offset, TimeZone};

use crate::read::outline::{Calendar, hash};
use crate::read::stamp::{Form, Stamp};
use crate::remark::{Remark, Report, Result, quoted, remark};
use definition::{Definition, YEARS};

/// What has been worked out so far, since a file names the same few zones again and again.
pub struct Zones {
    pub home: TimeZone,
    this_year: i16,
    named: BTreeMap<String, Option<TimeZone>>,
    /// By a hash of their text, which joined files repeat.
    defined: BTreeMap<u128, Option<Rc<Definition>>>,
    matched: BTreeMap<(u128, i16, i16), Option<TimeZone>>,
}

impl Zones {
    pub fn new(home: TimeZone, now: Timestamp) -> Zones {
        let this_year = home.to_datetime(now).year();
        Zones { home, this_year, named: BTreeMap::new(), defined: BTreeMap::new(), matched: BTreeMap::new() }
    }
}

/// The zones as one VCALENDAR sees them.
pub struct Scope<'a> {
    pub zones: &'a mut Zones,
    pub file: &'a [u8],
    pub calendar: &'a Calendar,
    pub report: &'a mut Report,
}

impl Scope<'_> {
    /// A series, whose last year is `repeats_until`, gets an IANA zone. One time may get only its offset.
    pub fn zone_of(&mut self, stamp: Stamp, repeats_until: Option<i16>) -> Result<TimeZone> {
        match (stamp.form, &self.calendar.zone) {
            (Form::Date, _) => Ok(self.zones.home.clone()),
            (Form::Fixed(Offset::UTC), _) => Ok(TimeZone::UTC),
            (Form::Fixed(offset), _) => self.look_up(&offset.to_string(), stamp, repeats_until),
            (Form::Zoned(name), _) => self.look_up(name, stamp, repeats_until),
            (Form::Floating, Some((name, line))) => {
                let zone = self.look_up(name, Stamp { line: *line, ..stamp }, repeats_until)?;
                self.report.note(floating(stamp.line, name));
                Ok(zone)
            }
            (Form::Floating, None) => {
                self.report.note(floating(stamp.line, self.zones.home.iana_name().unwrap_or_default()));
                Ok(self.zones.home.clone())
            }
        }
    }

    fn look_up(&mut self, name: &str, stamp: Stamp, repeats_until: Option<i16>) -> Result<TimeZone> {
        if let Some(zone) = self.zones.named.entry(name.to_owned()).or_insert_with(|| names::certain(name)) {
            return Ok(zone.clone());
        }
        let (line, shown) = (stamp.line, quoted(name));
        let Some((key, definition)) = self.definition(name) else {
            // Such as PRC or CET. A definition goes first, because files use EST for New York.
            return pa24_time::zone(name).map_err(|_| {
                remark!(
                    line,
                    "不认识时区「{shown}」，文件里也没有它的可用定义。请换成 IANA 名称，如 Asia/Shanghai。",
                    "The zone “{shown}” is unknown, and the file has no usable definition of it. Replace it with an IANA name, such as Asia/Shanghai."
                )
            });
        };
        let zone = match repeats_until {
            None => definition.offset_of(stamp.wall).map(TimeZone::fixed),
            Some(last) => self.spans(stamp.wall.year(), last).into_iter().find_map(|years| {
                let zone = self.matching(key, &definition, name, &years)?;
                let (iana, first, last) = (zone.iana_name()?, years.start(), years.end());
                self.report.note(remark!(
                    line,
                    "时区「{shown}」按 {iana} 处理，两者在 {first} 至 {last} 年的规则相同。",
                    "The zone “{shown}” is taken as {iana}, which has the same rules from {first} to {last}."
                ));
                Some(zone)
            }),
        };
        zone.ok_or_else(|| {
            remark!(
                line,
                "时区「{shown}」的规则和任何已知时区都不一样。请换成 IANA 名称，如 Asia/Shanghai。",
                "The rules of the zone “{shown}” are those of no known zone. Replace it with an IANA name, such as Asia/Shanghai."
            )
        })
    }

    fn definition(&mut self, name: &str) -> Option<(u128, Rc<Definition>)> {
        let Some(&(begin, key)) = self.calendar.zones.get(&name.to_lowercase()) else {
            return Some((hash(name.as_bytes()), Rc::new(Definition::fixed(names::offset(name)?))));
        };
        let read = || Definition::read(self.file, begin).map(Rc::new);
        Some((key, self.zones.defined.entry(key).or_insert_with(read).clone()?))
    }

    /// The years over which to compare, best first: all of a series, its latest, and its first. Outlook gives only the
    /// rules of the day of the export, as if they had always held and always would.
    fn spans(&self, first: i16, last: i16) -> [RangeInclusive<i16>; 3] {
        let first = first.clamp(*YEARS.start(), YEARS.end() - 1);
        let last = last.clamp(first, first.max(self.zones.this_year) + 1);
        [first..=last, first.max(last - 1)..=last, first..=first]
    }

    fn matching(&mut self, key: u128, rules: &Definition, name: &str, years: &RangeInclusive<i16>) -> Option<TimeZone> {
        let Zones { home, matched, .. } = &mut *self.zones;
        let hinted = self.calendar.zone.iter().filter_map(|(name, _)| names::certain(name));
        let mut candidates = pa24_time::zone(name).into_iter().chain(hinted).chain([home.clone()]).chain(names::all());
        let search = || candidates.find(|zone| rules.agrees_with(zone, years));
        matched.entry((key, *years.start(), *years.end())).or_insert_with(search).clone()
    }
}

fn floating(line: u32, zone: &str) -> Remark {
    let zone = quoted(zone);
    remark!(line, "没写时区的时间按 {zone} 处理。", "Times without a zone are taken as {zone}.")
}
