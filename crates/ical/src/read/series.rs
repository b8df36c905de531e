//! Joins the VEVENTs of one UID into an event with its exceptions.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::instance::{Clock, Part, Source, after};
use super::outline::{Entry, hash};
use super::rule::Rule;
use super::stamp::{Form, Stamp};
use super::{Found, Stop};
use crate::event::{Event, Instance, Starts, Status, When};
use crate::remark::{Remark, Result, remark};

const MOST_EXCEPTIONS: usize = 5000;
const LARGEST_SERIES: usize = 8 << 20;
/// A longer UID is replaced by its hash.
const LONGEST_UID: usize = 1000;
/// These messages speak of an event without being it.
const ANSWERS: [&str; 4] = ["REPLY", "COUNTER", "DECLINECOUNTER", "REFRESH"];

pub fn read(source: &mut Source, entries: &[Entry]) -> Result<Found, Stop> {
    let line = entries[0].block.begin.line;
    let others: usize = entries[1..].iter().map(|entry| entry.block.size).sum();
    if entries.len() > MOST_EXCEPTIONS + 1 || others > LARGEST_SERIES {
        return Err(Part::read(source, &entries[0])?.skip(too_large(line)));
    }
    let parts = entries.iter().rev().map(|entry| Part::read(source, entry)).collect::<Result<Vec<_>>>()?;
    let (answers, mut parts): (Vec<_>, Vec<_>) =
        parts.into_iter().partition(|it| ANSWERS.contains(&&*it.calendar.method));
    let mut answers = answers.iter().map(|answer| {
        answer.about(remark!(
            answer.component.line,
            "是对邀请的答复，不是日程。",
            "is an answer to an invitation, not an event."
        ))
    });
    if parts.is_empty() {
        return Err(Stop::Skip(answers.next().expect("there is an entry")));
    }
    answers.for_each(|why| source.report.skip(why));
    // The newest copy comes first, and of equals the last in the file.
    parts.sort_by_key(|part| Reverse((part.sequence, part.modified)));
    let uid = parts[0].component.text("UID");
    let (masters, changes): (Vec<_>, Vec<_>) =
        parts.iter().partition(|part| uid.is_empty() || part.component.first("RECURRENCE-ID").is_none());
    masters.iter().skip(1).for_each(|copy| source.report.skip(superseded(copy, masters[0].component.line)));

    let master = masters.first().copied();
    let lead = master.unwrap_or(&parts[0]);
    let rule = master.map(Rule::of).transpose()?.flatten();
    let clock = source.clock(lead, lead.start()?, rule.as_ref().map(Rule::last_year))?;
    let given = source.instance(lead, &clock, None)?;
    let settled = rule.map(|rule| rule.settle(source, lead, given.start, &clock)).transpose()?.flatten();
    let has_own_zone = settled.is_some() || clock.zone.iana_name().is_some_and(|name| name != "UTC");
    let mut event = Event {
        uid: match uid.len() {
            0 => format!("{:032x}@no-uid", entries[0].key),
            1..=LONGEST_UID => uid,
            _ => format!("{:032x}@long-uid", hash(uid.as_bytes())),
        },
        sequence: lead.sequence,
        modified: parts.iter().filter_map(|part| part.modified).max(),
        zone: if has_own_zone { clock.zone.clone() } else { source.zones.home.clone() },
        first: given,
        rule: None,
        exceptions: BTreeMap::new(),
        partial: master.is_none(),
    };
    if let Some((rule, first)) = settled {
        if first != event.first.start {
            let moved = event.first.at(first);
            event.exceptions.insert(event.first.start, Some(std::mem::replace(&mut event.first, moved)));
        }
        event.rule = Some(rule);
    }
    if !changes.is_empty() || lead.component.first("RDATE").or(lead.component.first("EXDATE")).is_some() {
        let starts = Starts::new(event.rule.as_deref(), event.first.start, &clock.zone).expect("the rule is settled");
        let mut series = Series { source, event: &mut event, master, clock: &clock, starts };
        series.add_dates()?;
        series.exclude_dates()?;
        series.change(&changes)?;
    }
    Ok(Found { line: lead.component.line, event })
}

fn too_large(line: u32) -> Remark {
    remark!(
        line,
        "的例外太多：一个系列最多 {MOST_EXCEPTIONS} 个例外、8 MiB 文字。",
        "has too many exceptions: a series may have {MOST_EXCEPTIONS}, with 8 MiB of text."
    )
}

fn superseded(copy: &Part, by: u32) -> Remark {
    copy.about(remark!(
        copy.component.line,
        "和第 {by} 行是同一个日程，以那一份为准。",
        "is the same event as that of line {by}, which is taken instead."
    ))
}

struct Series<'s, 'a> {
    source: &'s mut Source<'a>,
    event: &'s mut Event,
    master: Option<&'s Part<'s>>,
    clock: &'s Clock<'s>,
    starts: Starts,
}

impl Series<'_, '_> {
    /// The original start that a value of RDATE, EXDATE or RECURRENCE-ID names. In a timed series a date stands for
    /// that day's instance.
    fn original(&mut self, part: &Part, stamp: Stamp) -> Result<When> {
        if self.event.first.start.is_day() || self.master.is_none() && stamp.form == Form::Date {
            return Ok(When::Day(stamp.day(true)));
        }
        let named = When::At(self.source.instant(part, stamp, self.clock)?);
        // Exchange names an instance by its midnight.
        if self.master.is_none() || !stamp.is_midnight() || stamp.form != Form::Date && !part.is_from_outlook() {
            return Ok(named);
        }
        let zone = &self.clock.zone;
        let added = self.event.exceptions.range(named..).next().map(|(start, _)| *start);
        let mut found = self.starts.since(named).next().into_iter().chain(added);
        match found.find(|start| start.wall(zone).date() == stamp.wall.date()) {
            Some(start) => Ok(start),
            None if stamp.form != Form::Date => Ok(named),
            None => {
                let wall = stamp.wall.date().to_datetime(self.event.first.start.wall(zone).time());
                self.source.instant(part, Stamp { wall, ..stamp }, self.clock).map(When::At)
            }
        }
    }

    fn exists(&self, original: When) -> bool {
        self.event.exceptions.contains_key(&original) || self.starts.gives(original)
    }

    fn set(&mut self, part: &Part, original: When, instance: Option<Instance>) -> Result<(), Stop> {
        self.event.exceptions.insert(original, instance);
        let (count, usual) = (self.event.exceptions.len(), &self.event.first);
        let text = usual.title.len() + usual.description.len() + usual.location.len();
        if count > MOST_EXCEPTIONS || count.saturating_mul(text) > LARGEST_SERIES {
            return Err(part.skip(too_large(part.component.line)));
        }
        Ok(())
    }

    fn add_dates(&mut self) -> Result<(), Stop> {
        let Some(master) = self.master else { return Ok(()) };
        for property in master.component.all("RDATE") {
            for value in property.value().split(',').filter(|value| !value.trim().is_empty()) {
                let (start, period) = value.split_once('/').map_or((value, None), |(start, end)| (start, Some(end)));
                let start = self.original(master, Stamp::item(property, start)?)?;
                let mut added = self.event.first.at(start);
                added.end = match period {
                    None if self.exists(start) => continue,
                    None => added.end,
                    Some(length) if length.contains(['P', 'p']) => after(start, length, property.line, self.clock)?,
                    Some(end) => self.source.end(master, start, Stamp::item(property, end)?, self.clock)?,
                };
                if added.end < start || added.end == start && start.is_day() {
                    return Err(master.skip(remark!(property.line, "的结束早于开始。", "ends before it starts.")));
                }
                self.set(master, start, Some(added))?;
            }
        }
        Ok(())
    }

    fn exclude_dates(&mut self) -> Result<(), Stop> {
        let Some(master) = self.master else { return Ok(()) };
        for property in master.component.all("EXDATE") {
            for value in property.value().split(',').filter(|value| !value.trim().is_empty()) {
                let stamp = Stamp::item(property, value)?;
                let original = self.original(master, stamp)?;
                let mut excluded = vec![original];
                if stamp.form == Form::Date && !original.is_day() {
                    let same_day = |start: &When| start.wall(&self.clock.zone).date() == stamp.wall.date();
                    excluded.extend(self.starts.since(original).take_while(same_day));
                }
                excluded.into_iter().try_for_each(|original| self.set(master, original, None))?;
            }
        }
        Ok(())
    }

    /// Applies the VEVENTs that have a RECURRENCE-ID, which come newest first.
    fn change(&mut self, changes: &[&Part]) -> Result<(), Stop> {
        let mut lines = BTreeMap::new();
        for part in changes {
            let id = part.component.only("RECURRENCE-ID")?.expect("it was chosen for having one");
            if id.parameter("RANGE").is_some() {
                return Err(part.skip(remark!(
                    id.line,
                    "用 RANGE 改了此后的所有日程，无法展开，所以整个系列都没有导入。",
                    "changes all later instances with RANGE, which cannot be expanded, so its whole series is left out."
                )));
            }
            let original = self.original(part, Stamp::of(id)?)?;
            if let Some(line) = lines.get(&original) {
                self.source.report.skip(superseded(part, *line));
                continue;
            }
            lines.insert(original, part.component.line);
            let own = match part.start()? {
                Stamp { form, .. } if form == Form::Floating && self.clock.form != Form::Date => None,
                Stamp { form, .. } if form == self.clock.form && self.clock.zone.iana_name().is_some() => None,
                start => Some(self.source.clock(part, start, None)?),
            };
            let instance = self.source.instance(part, own.as_ref().unwrap_or(self.clock), Some(&self.event.first))?;
            let is_stale = self.master.is_some_and(|master| part.sequence < master.sequence) && !self.exists(original);
            if instance.status == Status::Cancelled {
                self.set(part, original, None)?;
            } else if is_stale || self.event.exceptions.get(&original) == Some(&None) {
                let why =
                    remark!(id.line, "改的那一次已不在系列里。", "changes an instance that its series no longer has.");
                self.source.report.skip(part.about(why));
            } else if self.master.is_none() || instance != self.event.first.at(original) || !self.exists(original) {
                self.set(part, original, Some(instance))?;
            }
        }
        Ok(())
    }
}
