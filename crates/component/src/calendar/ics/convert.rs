//! Between a file's events and the ledger's.

use std::collections::BTreeMap;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use pa24_ical::{self as ical, Instance, Status, When};

use crate::calendar::event::{DAY, key, shifted};
use crate::calendar::{Change, Details, Event, Exception, Repeat};
use crate::context::Context;
use crate::error::Result;
use crate::moment::Moment;
use crate::text::say;

/// A series that no rule can say is written as its dates, this far ahead and up to this many.
pub const YEARS_LISTED: i32 = 10;
pub const MOST_LISTED: usize = 2000;

pub fn to_ledger(cx: &Context, event: &ical::Event) -> Result<Event> {
    let first = details(cx, &event.first, &event.zone);
    let exceptions = event.exceptions.iter().map(|(original, instance)| {
        let is_usual = |it: &Instance| Instance { end: it.end, ..event.first.at(*original) } == *it;
        let change = match instance {
            None => Change::Excluded,
            Some(it) if !event.partial && is_usual(it) => Change::Added { end: moment(it.end) },
            Some(it) => Change::Changed(Box::new(details(cx, it, &event.zone))),
        };
        Exception { original: moment(*original), change }
    });
    Ok(Event {
        repeat: event.rule.as_ref().map(|rule| Repeat::rule(rule, &first)).transpose()?,
        exceptions: exceptions.collect(),
        partial: event.partial,
        cancelled: !event.partial && event.first.status == Status::Cancelled,
        ..Event::single(event.uid.clone(), first)
    })
}

pub fn to_file(cx: &Context, event: &Event) -> ical::Event {
    let mut first = instance(&event.details);
    let mut exceptions = BTreeMap::new();
    let rule = event.repeat.as_ref().and_then(|repeat| repeat.rrule.clone());
    let schedule = event.repeat.as_ref().and_then(|repeat| repeat.schedule.as_ref());
    let mut later = event.starts(Timestamp::MIN, cx.workdays()).skip(1).map(when);
    if is_listed(event) {
        let horizon = shifted(cx.now.max(key(event.details.start)), DAY * 366 * YEARS_LISTED);
        let listed = later.take_while(|start| key(moment(*start)) < horizon).take(MOST_LISTED);
        exceptions.extend(listed.map(|start| (start, Some(first.at(start)))));
    } else if let Some(ruled) = schedule.and_then(|it| it.since(Timestamp::MIN, cx.workdays()).next())
        && ruled.at != key(event.details.start)
        && let Some(start) = later.next()
    {
        // Readers disagree about a start that is off its rule, so it becomes an added date.
        let moved = first.at(start);
        exceptions.insert(first.start, Some(std::mem::replace(&mut first, moved)));
    }
    let own = event.exceptions.iter().map(|it| (when(it.original), it.details(&event.details).as_ref().map(instance)));
    exceptions.extend(own);
    if event.cancelled {
        first.status = Status::Cancelled;
    }
    let (uid, zone, partial) = (event.uid.clone(), event.details.zone.clone(), event.partial);
    ical::Event { uid, sequence: 0, modified: None, zone, first, rule, exceptions, partial }
}

/// Whether it repeats in a way that no RRULE can say, such as on workdays or on a lunar date.
pub fn is_listed(event: &Event) -> bool {
    event.repeat.as_ref().is_some_and(|repeat| repeat.rrule.is_none())
}

fn details(cx: &Context, it: &Instance, zone: &TimeZone) -> Details {
    let title =
        if it.title.is_empty() { say!(cx.language(""), "（无标题）", "(no title)") } else { it.title.clone() };
    Details {
        location: it.location.clone(),
        description: it.description.clone(),
        free: !it.busy,
        tentative: it.status == Status::Tentative,
        ..Details::new(title, moment(it.start), moment(it.end), zone.clone())
    }
}

fn instance(it: &Details) -> Instance {
    Instance {
        title: it.title.clone(),
        description: it.description.clone(),
        location: it.location.clone(),
        start: when(it.start),
        end: when(it.end),
        status: if it.tentative { Status::Tentative } else { Status::Confirmed },
        busy: !it.free,
    }
}

fn moment(when: When) -> Moment {
    match when {
        When::At(at) => Moment::At(at),
        When::Day(day) => Moment::Day(day),
    }
}

fn when(moment: Moment) -> When {
    match moment {
        Moment::At(at) => When::At(at),
        Moment::Day(day) => When::Day(day),
    }
}
