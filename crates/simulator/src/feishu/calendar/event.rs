//! An event, its occurrences, and how each calendar shows them.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::span::{DAY, Span, date, rfc3339};
use super::{calendar_of, invalid};
use crate::feishu::Tenant;
use crate::feishu::api::Refusal;
use crate::feishu::repeats::Repeats;

#[derive(Clone)]
pub struct Event {
    pub uid: String,
    /// For an occurrence, the start that its series gives it. Otherwise 0.
    pub original: i64,
    pub organizer: String,
    pub span: Span,
    /// Empty unless it is a series.
    pub recurrence: String,
    /// What is only kept and shown again, such as `summary`.
    pub details: Map<String, Value>,
    /// What each person has set for themselves, such as `reminders`.
    pub personal: BTreeMap<String, Map<String, Value>>,
    /// Those who were removed stay, with that as their `rsvp_status`.
    pub attendees: Vec<Attendee>,
    pub cancelled: bool,
    pub created: i64,
    /// 0 for an occurrence that is as its series says.
    pub version: usize,
}

#[derive(Clone)]
pub struct Attendee {
    pub kind: String,
    /// An open id, a chat's or a room's id, or an e-mail address.
    pub id: String,
    pub rsvp: String,
}

impl Event {
    pub fn id(&self) -> String {
        format!("{}_{}", self.uid, self.original)
    }

    pub fn summary(&self) -> &Value {
        &self.details["summary"]
    }

    pub fn present(&self) -> impl Iterator<Item = &Attendee> {
        self.attendees.iter().filter(|attendee| attendee.rsvp != "removed")
    }

    pub fn invited(&self) -> Vec<String> {
        self.present().map(|attendee| attendee.id.clone()).collect()
    }

    pub fn rsvp_of(&self, who: &str) -> Option<&str> {
        let answer = self.present().find(|attendee| attendee.id == who).map(|attendee| &*attendee.rsvp);
        answer.or((self.organizer == who).then_some("accept"))
    }

    pub fn was_shown_to(&self, who: &str) -> bool {
        self.organizer == who || self.attendees.iter().any(|attendee| attendee.id == who)
    }

    pub fn stands_for(&self, who: &str) -> bool {
        !self.cancelled && self.rsvp_of(who).is_some()
    }

    pub fn is_busy_for(&self, who: &str) -> bool {
        let status = self.personal.get(who).and_then(|own| own.get("free_busy_status"));
        status.is_none_or(|status| status == "busy") && self.rsvp_of(who) != Some("decline")
    }

    pub fn repeats(&self) -> Result<Option<Repeats>, Refusal> {
        let rule = Some(&self.recurrence).filter(|rule| !rule.is_empty());
        rule.map(|rule| Repeats::new(rule, self.span.start, self.span.zone)).transpose().map_err(invalid)
    }

    /// As the series has them, whatever has become of each. An event that does not repeat is its own.
    pub fn occurrences(&self, from: i64, to: i64) -> Vec<Event> {
        let Ok(Some(repeats)) = self.repeats() else {
            return Vec::from_iter(self.span.overlaps(from, to).then(|| self.clone()));
        };
        let spans = repeats.starts().take_while(|start| *start < to).map(|start| Span {
            start,
            end: start + self.span.end - self.span.start,
            ..self.span
        });
        let at =
            |span: Span| Event { original: span.start, span, recurrence: String::new(), version: 0, ..self.clone() };
        spans.filter(|span| span.overlaps(from, to)).map(at).collect()
    }

    pub fn occurrence(&self, start: i64) -> Option<Event> {
        self.occurrences(start, start.saturating_add(1)).into_iter().find(|event| event.original == start)
    }

    pub fn ends_before(&self, at: i64) -> bool {
        match self.repeats() {
            Ok(Some(repeats)) => !repeats.starts().any(|start| start + self.span.end - self.span.start >= at),
            _ => self.span.end.max(self.original) < at,
        }
    }

    /// For tests: the same whatever the switches say. Whole days give their first and their last date.
    pub fn report(&self) -> Value {
        let Span { start, end, zone, all_day } = self.span;
        let [start, end] =
            if all_day { [start, end - DAY].map(date) } else { [start, end].map(|at| rfc3339(at, zone)) };
        let mut report = json!({
            "event_id": self.id(), "organizer": self.organizer, "start": start, "end": end, "all_day": all_day,
            "timezone": zone.name(), "recurrence": self.recurrence, "is_exception": self.original != 0,
            "cancelled": self.cancelled, "attendees": self.invited(), "personal": self.personal,
        });
        self.details.iter().for_each(|(name, value)| report[name] = value.clone());
        report
    }
}

impl Tenant {
    /// As the calendar of `holder` shows it.
    pub(super) fn show_event(&self, event: &Event, holder: &str) -> Value {
        let [start, end] = event.span.show(self.faults.all_day_end);
        let organizer = json!({ "user_id": event.organizer, "display_name": self.contacts.name(&event.organizer) });
        let mut shown = json!({
            "event_id": event.id(), "organizer_calendar_id": calendar_of(&event.organizer), "event_organizer": organizer,
            "start_time": start, "end_time": end, "recurrence": event.recurrence, "free_busy_status": "busy",
            "status": if event.stands_for(holder) { "confirmed" } else { "cancelled" },
            "is_exception": event.original != 0 && event.version != 0, "create_time": event.created.to_string(),
            "self_rsvp_status": event.rsvp_of(holder).unwrap_or("removed"),
            "app_link": format!("http://{}/client/calendar/event/detail?key={}", self.host, event.uid),
        });
        if event.original != 0 {
            shown["recurring_event_id"] = json!(format!("{}_0", event.uid));
        }
        let own = event.personal.get(holder).into_iter().flatten();
        event.details.iter().chain(own).for_each(|(name, value)| shown[name] = value.clone());
        shown
    }
}
