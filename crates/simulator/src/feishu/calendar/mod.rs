//! Calendar v4. The bot and each person have one calendar, which shows what they organise and what they are invited to.

mod attendees;
mod event;
mod read;
mod span;
mod write;

use std::collections::{BTreeSet, HashMap};

use axum::http::StatusCode;
use serde_json::{Value, json};

use super::api::Refusal;
use super::faults::Role;
use super::served::{Answer, Asked, Route};
use super::{BOT, OWNER, Tenant};
use event::Event;

const READ: &str = "calendar:calendar.event:read calendar:calendar:readonly calendar:calendar";
const UPDATE: &str = "calendar:calendar.event:update calendar:calendar";
const BUSY: &str = "calendar:calendar.free_busy:read calendar:calendar:readonly calendar:calendar";

#[rustfmt::skip]
pub const ROUTES: &[Route] = &[
    ("POST /calendar/v4/calendars/primary", "calendar:calendar:read calendar:calendar:readonly calendar:calendar", primary),
    ("POST /calendar/v4/calendars/{calendar}/events", "calendar:calendar.event:create calendar:calendar", write::create),
    ("GET /calendar/v4/calendars/{calendar}/events", READ, read::list),
    ("GET /calendar/v4/calendars/{calendar}/events/instance_view", READ, read::view),
    ("POST /calendar/v4/calendars/{calendar}/events/subscription U", READ, subscribe),
    ("GET /calendar/v4/calendars/{calendar}/events/{event}", READ, read::get),
    ("PATCH /calendar/v4/calendars/{calendar}/events/{event}", UPDATE, write::patch),
    ("DELETE /calendar/v4/calendars/{calendar}/events/{event}", "calendar:calendar.event:delete calendar:calendar", write::delete),
    ("POST /calendar/v4/calendars/{calendar}/events/{event}/reply", "calendar:calendar.event:reply calendar:calendar", attendees::reply),
    ("GET /calendar/v4/calendars/{calendar}/events/{event}/attendees", READ, attendees::list),
    ("POST /calendar/v4/calendars/{calendar}/events/{event}/attendees", UPDATE, attendees::add),
    ("POST /calendar/v4/calendars/{calendar}/events/{event}/attendees/batch_delete", UPDATE, attendees::remove),
    ("POST /calendar/v4/freebusy/list", BUSY, read::busy),
    ("POST /calendar/v4/freebusy/batch", BUSY, read::busy_of_several),
];

#[derive(Clone, Default)]
pub struct Calendars {
    /// Single events, series, and the occurrences that differ from their series.
    events: Vec<Event>,
    /// Counts every change.
    version: usize,
    /// Whose calendar each is for, and the version that it has seen.
    pub sync_tokens: HashMap<String, (String, usize)>,
    /// Those whose calendars are watched.
    pub subscribers: BTreeSet<String>,
}

impl Calendars {
    pub fn report(&self) -> Value {
        self.events.iter().map(Event::report).collect()
    }
}

fn calendar_of(who: &str) -> String {
    format!("feishu.cn_{}@group.calendar.feishu.cn", who.trim_start_matches("ou_"))
}

fn invalid(cause: impl ToString) -> Refusal {
    Refusal::new(190002, cause)
}

fn not_allowed() -> Refusal {
    Refusal::new(193002, "no permission to operate the event").status(StatusCode::FORBIDDEN)
}

impl Tenant {
    /// Whose calendar the path names, if the caller has this role on it.
    fn calendar(&self, asked: &Asked, needed: Role) -> Result<String, Refusal> {
        let id = asked.part("calendar");
        let name = id.strip_prefix("feishu.cn_").and_then(|rest| rest.strip_suffix("@group.calendar.feishu.cn"));
        let holder = if id == "primary" { Some(asked.who.clone()) } else { name.map(|name| format!("ou_{name}")) };
        let holder = holder.filter(|who| *who == asked.who || who == BOT || self.knows(who));
        let holder = holder.ok_or(Refusal::new(191000, "calendar not found").status(StatusCode::NOT_FOUND))?;
        let shared = asked.who == BOT && holder == OWNER && self.faults.bot_calendar_role >= needed;
        let refusal = Refusal::new(191002, "no calendar access_role").status(StatusCode::FORBIDDEN);
        (holder == asked.who || shared).then_some(holder).ok_or(refusal)
    }

    /// The calendar's holder, and the event or occurrence in the path, though it be cancelled.
    fn event(&self, asked: &Asked, needed: Role) -> Result<(String, Event), Refusal> {
        let (holder, id, events) = (self.calendar(asked, needed)?, asked.part("event"), &self.calendars.events);
        let stored = |id: &str| events.iter().find(|event| event.id() == id);
        let event = stored(id).cloned().or_else(|| {
            let (uid, start) = id.rsplit_once('_')?;
            stored(&format!("{uid}_0"))?.occurrence(start.parse().ok()?)
        });
        let event = event.filter(|event| event.was_shown_to(&holder));
        Ok((holder, event.ok_or(Refusal::new(193001, "event not found").status(StatusCode::NOT_FOUND))?))
    }

    fn standing_event(&self, asked: &Asked, needed: Role) -> Result<(String, Event), Refusal> {
        let (holder, event) = self.event(asked, needed)?;
        let refusal = Refusal::new(193003, "event is deleted").status(StatusCode::FORBIDDEN);
        event.stands_for(&holder).then_some((holder, event)).ok_or(refusal)
    }

    /// Stores a new version of an event, and pushes the change to each watched calendar that shows it.
    fn save_event(&mut self, mut event: Event) {
        let calendars = &mut self.calendars;
        calendars.version += 1;
        event.version = calendars.version;
        let watchers: Vec<_> = calendars.subscribers.iter().filter(|who| event.was_shown_to(who)).cloned().collect();
        match calendars.events.iter_mut().find(|stored| stored.id() == event.id()) {
            Some(stored) => *stored = event,
            None => calendars.events.push(event),
        }
        for who in watchers {
            let change = json!({ "calendar_id": calendar_of(&who), "user_id_list": [{ "open_id": who }] });
            self.announce("calendar.calendar.event.changed_v4", change);
        }
    }

    /// The standing occurrences of a series that have been changed one by one.
    fn exceptions(&self, series: &Event) -> Vec<Event> {
        let of_series = |event: &&Event| series.original == 0 && event.uid == series.uid && event.original != 0;
        self.calendars.events.iter().filter(of_series).filter(|event| !event.cancelled).cloned().collect()
    }
}

fn primary(_: &mut Tenant, asked: &Asked) -> Answer {
    let calendar = json!({ "calendar_id": calendar_of(&asked.who), "type": "primary", "role": "owner" });
    Ok(json!({ "calendars": [{ "calendar": calendar, "user_id": asked.who }] }))
}

fn subscribe(tenant: &mut Tenant, asked: &Asked) -> Answer {
    let holder = tenant.calendar(asked, Role::Reader)?;
    tenant.calendars.subscribers.insert(holder);
    Ok(json!({}))
}
