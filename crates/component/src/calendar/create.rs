//! From the owner's wishes to an event, and making a new one.

use serde_json::json;

use super::actions::Wishes;
use super::conflicts::Claim;
use super::event::{Attendee, Details, Event, Repeat};
use super::feishu::busy::MOST_PEOPLE;
use super::occurrence::OccurrenceId;
use super::store::{Origin, Stored};
use super::target::{self, Target};
use super::times::Said;
use super::wording;
use crate::context::Context;
use crate::error::{Error, Result, refuse};
use crate::reminders::following::{self, Subject};
use crate::text::{Lang, say};
use crate::tools::{Call, Reply, at_most};
use crate::wit::host;
use crate::{ledger, people};

/// An event or an occurrence as the wishes would make it.
pub struct Wished {
    pub details: Details,
    pub repeat: Option<Option<Repeat>>,
    /// Those who are added, with their departments.
    pub invited: Vec<String>,
    or_else: Option<String>,
}

pub fn new_uid() -> String {
    format!("{:016x}{:016x}@dsh-24pa", host::random(), host::random())
}

/// The names in a list but the owner's own.
pub fn others(names: &[String]) -> Result<Vec<&str>> {
    if names.len() > MOST_PEOPLE {
        refuse!("There are {} attendees, and the limit is {MOST_PEOPLE}. Invite the rest in Feishu.", names.len());
    }
    Ok(names.iter().filter_map(|name| crate::tasks::somebody_else(name)).filter(|name| !name.is_empty()).collect())
}

pub fn wish(
    call: &Call,
    title: Option<&str>,
    start: Option<&str>,
    wishes: &Wishes,
    old: Option<&Details>,
    said: &Said,
) -> Result<Wished> {
    let (cx, lang) = (said.cx, said.lang);
    if title.is_some_and(|title| title.trim().is_empty()) {
        refuse!("`title` is empty. Say what the event is.");
    }
    for (limit, field, text) in [
        (1000, "title", title),
        (500, "location", wishes.location.as_deref()),
        (10_000, "notes", wishes.notes.as_deref()),
    ] {
        at_most(limit, field, text.unwrap_or_default())?;
    }
    let times = said.times(start, wishes, old)?;
    let mut details =
        old.cloned().unwrap_or_else(|| Details::new(String::new(), times.start, times.end, cx.zone.clone()));
    let was_all_day = old.map(Details::is_all_day);
    (details.start, details.end) = (times.start, times.end);
    let schedule = times.repeat.iter().flatten().find_map(|repeat| repeat.schedule.as_ref());
    if !details.is_all_day() && (schedule.is_some() || wishes.time_zone.is_some() || was_all_day == Some(true)) {
        details.zone = schedule.map_or(cx.zone.clone(), |schedule| schedule.zone());
    }
    // As in Feishu, a whole day leaves the time free unless it is said not to.
    details.free = wishes.free.unwrap_or(if was_all_day == Some(details.is_all_day()) {
        details.free
    } else {
        details.is_all_day()
    });
    let texts = [
        (&mut details.title, title),
        (&mut details.location, wishes.location.as_deref()),
        (&mut details.description, wishes.notes.as_deref()),
    ];
    texts
        .into_iter()
        .filter_map(|(field, text)| Some((field, text?)))
        .for_each(|(field, text)| *field = text.trim().into());
    let mut invited = Vec::new();
    for name in others(wishes.attendees.as_deref().unwrap_or_default())? {
        let person = people::resolve(call.cx, name, call.asked_at, lang)?;
        let attendee = Attendee { name: person.name.clone(), open_id: person.open_id.clone(), ..Attendee::default() };
        let is_owner = attendee.open_id.is_some() && attendee.open_id == cx.settings().owner_open_id.0;
        if !is_owner && !details.attendees.iter().any(|it| it.is(&attendee)) {
            invited.extend(attendee.open_id.is_some().then(|| person.shown()));
            details.attendees.push(attendee);
        }
    }
    Ok(Wished { details, repeat: times.repeat, invited, or_else: times.or_else })
}

/// The context in which to read the times, which `time_zone` moves.
pub fn in_zone(cx: &Context, wishes: &Wishes, lang: Lang) -> Result<Option<Context>> {
    let Some(name) = &wishes.time_zone else { return Ok(None) };
    let mut there = Context::new(cx.effective.clone());
    there.zone = pa24_time::zone(name).map_err(|error| Error::Refused(error.text(lang)))?;
    Ok(Some(there))
}

/// Single events stand in for such a series in Feishu, and each would be an invitation of its own.
pub fn check_can_invite(event: &Event, lang: Lang) -> Result<()> {
    let changed = event.exceptions.iter().filter_map(|it| it.details(&event.details)).flat_map(|it| it.attendees);
    if event.rrule().is_some()
        || event.details.attendees.iter().cloned().chain(changed).all(|it| it.address().is_none())
    {
        return Ok(());
    }
    Err(Error::Refused(say!(
        lang,
        "飞书的重复日程不能跟着节假日、调休或农历走，所以这样的系列不能邀请别人。请换成飞书能表达的重复（如 每周一到周五），或者不邀请。",
        "A series in Feishu cannot follow holidays, make-up days or lunar dates, so this one cannot have invitations. Use a plain repeat (such as Monday to Friday), or invite nobody."
    )))
}

fn new_event(call: &Call, title: &str, start: &str, wishes: &Wishes) -> Result<(Target, Wished)> {
    let lang = call.lang(title);
    let there = in_zone(call.cx, wishes, lang)?;
    let said = Said { cx: there.as_ref().unwrap_or(call.cx), at: call.asked_at, lang };
    let wished = wish(call, Some(title), Some(start), wishes, None, &said)?;
    let event = Event { repeat: wished.repeat.clone().flatten(), ..Event::single(new_uid(), wished.details.clone()) };
    check_can_invite(&event, lang)?;
    let stored = Stored { id: ledger::Id(0), origin: Origin::Own, event };
    Ok((Target { id: OccurrenceId::whole(stored.id), stored, original: None, lang }, wished))
}

pub fn prepare(call: &Call, title: &str, start: &str, wishes: &Wishes) -> Result<()> {
    if call.cx.settings().feishu_owner().is_none() {
        return Ok(());
    }
    people::look_up(call.cx, &others(wishes.attendees.as_deref().unwrap_or_default())?)?;
    let (new, _) = new_event(call, title, start, wishes)?;
    super::refresh(call.cx)?;
    Claim::of(call.cx, &new, None, wishes.allow_conflict).fetch(call.cx)
}

pub fn create(call: &Call, title: &str, start: &str, wishes: &Wishes) -> Result<Reply> {
    let (cx, (mut new, wished)) = (call.cx, new_event(call, title, start, wishes)?);
    let lang = new.lang;
    let mut notes = Claim::of(cx, &new, None, wishes.allow_conflict).check(cx, lang)?;
    new.stored.id = target::save(cx, Origin::Own, &[&new.stored.event])?[0];
    new.id = OccurrenceId::whole(new.stored.id);
    remind(cx, &new, wishes)?;
    let event = &new.stored.event;
    let preview = (!wished.invited.is_empty()).then(|| {
        let heading = say!(
            lang,
            "将新建日程「{}」，并邀请：{}",
            "The event “{}” will be made, with invitations to: {}",
            event.details.title,
            wording::names(&wished.invited, lang)
        );
        [vec![heading], wording::in_full(cx, &event.details, event.repeat.as_ref(), lang), notes.clone()]
            .concat()
            .join("\n")
    });
    notes.extend(
        wished.or_else.map(|other| say!(lang, "如果你指的是 {other}，请告诉我。", "If you meant {other}, say so.")),
    );
    if event.details.attendees.iter().any(|it| it.address().is_none()) {
        notes.push(say!(
            lang,
            "没有连接飞书，参与人只是记下，没有发出邀请。",
            "Feishu is not connected, so the attendees are noted but not invited."
        ));
    }
    notes.extend(target::sending_note(cx, Origin::Own, event, lang));
    let heading = say!(lang, "已建日程 {}：{}", "Created event {}: {}", new.id, new.title());
    let reply =
        target::stated(cx, heading, &new, notes)?.undone_by(json!({ "action": "calendar_cancel", "id": new.id }));
    Ok(Reply { preview, ..reply })
}

pub fn remind(cx: &Context, it: &Target, wishes: &Wishes) -> Result<()> {
    let Some(minutes) = wishes.remind_minutes else { return Ok(()) };
    let title = wording::title(&it.stored.event.details, it.lang);
    following::set(cx, Subject::Event(it.stored.id), &title, minutes.try_into().ok(), it.lang)
}
