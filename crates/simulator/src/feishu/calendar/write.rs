//! Making, changing and cancelling an event, a series or one occurrence.

use serde_json::{Map, Value, json};

use super::event::Event;
use super::span::Span;
use super::{invalid, not_allowed};
use crate::feishu::api::Refusal;
use crate::feishu::faults::{KeyRepeat, Role};
use crate::feishu::served::{Answer, Asked, each, text};
use crate::feishu::{Tenant, fresh_id};

/// The organiser's, besides the times and the rule.
const DETAILS: [&str; 5] = ["summary", "description", "location", "vchat", "attendee_ability"];
const PERSONAL: [&str; 4] = ["visibility", "free_busy_status", "color", "reminders"];

pub fn create(tenant: &mut Tenant, asked: &Asked) -> Answer {
    let holder = tenant.calendar(asked, Role::Writer)?;
    let key = asked.param("idempotency_key");
    if key.is_some_and(|key| !(32..=128).contains(&key.chars().count())) {
        return Err(invalid("idempotency_key must have 32 to 128 characters"));
    }
    let key = key.map(|key| format!("event {holder} {key}"));
    if let Some(first) = tenant.remembered(key.as_ref(), tenant.faults.event_key_ms) {
        return match tenant.faults.event_key_repeat {
            KeyRepeat::First => Ok(first),
            KeyRepeat::Refuse => Err(invalid("the idempotency_key has been used")),
        };
    }
    let mut event = Event {
        uid: fresh_id(""),
        original: 0,
        organizer: holder.clone(),
        span: Span::read(&asked.body, tenant.faults.all_day_end)?,
        recurrence: String::new(),
        details: Map::from_iter(["summary", "description"].map(|name| (name.into(), json!("")))),
        personal: Default::default(),
        attendees: Vec::new(),
        cancelled: false,
        created: tenant.now_ms() / 1000,
        version: 0,
    };
    take_fields(&mut event, &holder, &asked.body)?;
    let answer = json!({ "event": tenant.show_event(&event, &holder) });
    tenant.save_event(event);
    tenant.remember(key, answer)
}

pub fn patch(tenant: &mut Tenant, asked: &Asked) -> Answer {
    let (holder, old) = tenant.standing_event(asked, Role::Writer)?;
    let (mut new, body) = (old.clone(), &asked.body);
    // One of the two alone has no effect.
    if body.get("start_time").and(body.get("end_time")).is_some() {
        new.span = Span::read(body, tenant.faults.all_day_end)?;
    }
    take_fields(&mut new, &holder, body)?;
    if (new.span, &new.recurrence, &new.details) != (old.span, &old.recurrence, &old.details) {
        if holder != old.organizer {
            return Err(not_allowed());
        }
        if body["need_notification"] != false {
            tenant.notify(asked, &new.invited(), "event_changed", &new.id(), new.summary());
        }
    }
    for exception in tenant.exceptions(&new).into_iter().filter(|one| new.occurrence(one.original).is_none()) {
        tenant.save_event(Event { cancelled: true, ..exception });
    }
    tenant.save_event(new);
    Ok(json!({ "event": tenant.show_event(&tenant.event(asked, Role::Writer)?.1, &holder) }))
}

pub fn delete(tenant: &mut Tenant, asked: &Asked) -> Answer {
    let (holder, event) = tenant.standing_event(asked, Role::Writer)?;
    if holder != event.organizer {
        return Err(not_allowed());
    }
    if asked.param("need_notification") != Some("false") {
        tenant.notify(asked, &event.invited(), "event_cancelled", &event.id(), event.summary());
    }
    for event in tenant.exceptions(&event).into_iter().chain([event]) {
        tenant.save_event(Event { cancelled: true, ..event });
    }
    Ok(json!({}))
}

fn take_fields(event: &mut Event, holder: &str, body: &Value) -> Result<(), Refusal> {
    for (name, most) in [("summary", 1000), ("description", 40_960), ("recurrence", 2000)] {
        if !body[name].is_null() && body[name].as_str().is_none_or(|text| text.chars().count() > most) {
            return Err(invalid(format!("{name} must be a string of at most {most} characters")));
        }
    }
    if !each(&body["reminders"]).all(|reminder| reminder["minutes"].as_i64().is_some_and(|n| n.abs() <= 20_160)) {
        return Err(invalid("a reminder's minutes must be within 20160"));
    }
    if event.original != 0 && !text(&body["recurrence"]).is_empty() {
        return Err(invalid("an occurrence cannot repeat"));
    }
    let given = |name: &&str| Some((name.to_string(), body.get(name).filter(|value| !value.is_null())?.clone()));
    event.details.extend(DETAILS.iter().filter_map(given));
    event.personal.entry(holder.into()).or_default().extend(PERSONAL.iter().filter_map(given));
    if let Some(rule) = body["recurrence"].as_str() {
        event.recurrence = rule.into();
    }
    event.repeats().map(drop)
}
