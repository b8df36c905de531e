//! Reading a calendar: one event, its changes, its occurrences, and busy times.

use chrono::DateTime;
use serde_json::{Value, json};

use super::event::Event;
use super::invalid;
use super::span::{DAY, rfc3339, seconds};
use crate::feishu::api::Refusal;
use crate::feishu::faults::Role;
use crate::feishu::paging::Paging;
use crate::feishu::served::{Answer, Asked, each, param, text};
use crate::feishu::{Tenant, fresh_id};

const PAGING: Paging = Paging { sizes: 50..=1000, usual: 500, bad_size: 190002, bad_token: 190008 };

pub fn get(tenant: &mut Tenant, asked: &Asked) -> Answer {
    let (holder, event) = tenant.event(asked, Role::Reader)?;
    let mut shown = tenant.show_event(&event, &holder);
    if asked.param("need_attendee") == Some("true") {
        shown["attendees"] = json!(tenant.show_attendees(&event));
    }
    Ok(json!({ "event": shown }))
}

/// Series are not expanded. Items come in the order of their last change, so an occurrence may precede its series.
pub fn list(tenant: &mut Tenant, asked: &Asked) -> Answer {
    let holder = tenant.calendar(asked, Role::Reader)?;
    if asked.param("start_time").or(asked.param("end_time")).is_some() {
        if ["page_token", "sync_token", "anchor_time"].iter().any(|name| asked.param(name).is_some()) {
            return Err(Refusal::new(190009, "start_time and end_time cannot be mixed with tokens or anchor_time"));
        }
        let (from, to) = window(asked)?;
        let found = tenant.listed(&holder, |event| !event.occurrences(from, to).is_empty());
        let items = found.into_iter().take(PAGING.size(asked)?).map(|(_, item)| item);
        return Ok(json!({ "has_more": false, "items": Value::from_iter(items) }));
    }
    let query = tenant.first_query(asked, &PAGING)?;
    let anchor = param(&query, "anchor_time").map_or(Ok(0), seconds)?;
    let found = match param(&query, "sync_token").map(|token| tenant.calendars.sync_tokens.get(token)) {
        None => tenant.listed(&holder, |event| !event.ends_before(anchor)),
        Some(Some((whose, seen))) if *whose == holder => tenant.listed(&holder, |event| event.version > *seen),
        Some(_) => return Err(Refusal::new(190008, "page_token or sync_token expired")),
    };
    let mut page = tenant.page(asked, &PAGING, found)?;
    if page["has_more"] == false {
        let token = fresh_id("sync+/") + "=";
        page["sync_token"] = json!(token);
        tenant.calendars.sync_tokens.insert(token, (holder, tenant.calendars.version));
    }
    Ok(page)
}

pub fn view(tenant: &mut Tenant, asked: &Asked) -> Answer {
    let (holder, (from, to)) = (tenant.calendar(asked, Role::Reader)?, window(asked)?);
    if to - from >= 40 * DAY {
        return Err(Refusal::new(193103, "the time range must be under 40 days"));
    }
    let found = tenant.instances(&holder, from, to);
    if found.len() >= 1000 {
        return Err(Refusal::new(193104, "the range must hold under 1000 instances"));
    }
    let items = found.iter().map(|event| {
        let mut shown = tenant.show_event(event, &holder);
        let lacking = ["recurrence", "reminders", "create_time"];
        shown.as_object_mut().expect("an event is an object").retain(|name, _| !lacking.contains(&&**name));
        shown["attendees"] = json!(tenant.show_attendees(event));
        shown
    });
    Ok(if found.is_empty() { json!({}) } else { json!({ "items": Value::from_iter(items) }) })
}

pub fn busy(tenant: &mut Tenant, asked: &Asked) -> Answer {
    let times = tenant.busy_times(text(&asked.body["user_id"]), &asked.body)?;
    Ok(if times.is_empty() { json!({}) } else { json!({ "freebusy_list": times }) })
}

pub fn busy_of_several(tenant: &mut Tenant, asked: &Asked) -> Answer {
    if !(1..=10).contains(&each(&asked.body["user_ids"]).count()) {
        return Err(invalid("give 1 to 10 user_ids"));
    }
    let of = |who: &Value| Ok(json!({ "user_id": who, "freebusy_items": tenant.busy_times(text(who), &asked.body)? }));
    Ok(json!({ "freebusy_lists": each(&asked.body["user_ids"]).map(of).collect::<Answer>()? }))
}

fn window(asked: &Asked) -> Result<(i64, i64), Refusal> {
    let [from, to] = ["start_time", "end_time"].map(|name| seconds(asked.param(name).unwrap_or_default()));
    Some((from?, to?)).filter(|(from, to)| from < to).ok_or(invalid("start_time must be before end_time"))
}

impl Tenant {
    /// Of a cancelled item little more than its id is left.
    fn listed(&self, holder: &str, wanted: impl Fn(&Event) -> bool) -> Vec<(usize, Value)> {
        let found = self.calendars.events.iter().filter(|event| event.was_shown_to(holder) && wanted(event));
        let item = |event: &Event| {
            let mut shown = self.show_event(event, holder);
            let kept = ["event_id", "status", "is_exception", "recurring_event_id"];
            let fields = shown.as_object_mut().expect("an event is an object");
            fields.retain(|name, _| event.stands_for(holder) || kept.contains(&&**name));
            (event.version, shown)
        };
        found.map(item).collect()
    }

    /// In no order of time. An occurrence that was cancelled by itself is among them.
    fn instances(&self, holder: &str, from: i64, to: i64) -> Vec<Event> {
        let events = &self.calendars.events;
        let stands = |id: String| events.iter().any(|event| event.id() == id && event.stands_for(holder));
        let shown =
            |event: &&Event| event.stands_for(holder) || event.original != 0 && stands(format!("{}_0", event.uid));
        let replaced = |one: &Event| events.iter().any(|event| event.original == one.original && event.uid == one.uid);
        let all = events.iter().filter(shown).flat_map(|event| event.occurrences(from, to));
        all.filter(|one| one.version != 0 || !replaced(one)).collect()
    }

    /// Neither sorted nor merged.
    fn busy_times(&self, who: &str, body: &Value) -> Result<Vec<Value>, Refusal> {
        let at = |name: &str| {
            let at = DateTime::parse_from_rfc3339(text(&body[name]));
            at.map(|at| at.timestamp()).map_err(|_| invalid(format!("{name} must be in RFC 3339")))
        };
        let (from, to) = (at("time_min")?, at("time_max")?);
        if !(1..=90 * DAY).contains(&(to - from)) || !self.knows(who) {
            return Err(invalid("name a user, and a range of at most 90 days"));
        }
        let counts = |event: &Event| event.stands_for(who) && (event.is_busy_for(who) || body["only_busy"] == false);
        let show = |event: Event| {
            let [start, end] = [event.span.start, event.span.end].map(|at| rfc3339(at, chrono_tz::UTC));
            json!({ "start_time": start.replace("+00:00", "Z"), "end_time": end.replace("+00:00", "Z") })
        };
        Ok(self.instances(who, from, to).into_iter().filter(counts).map(show).collect())
    }
}
