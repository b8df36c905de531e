//! Who is invited, and what they answer.

use serde_json::{Value, json};

use super::event::{Attendee, Event};
use super::{invalid, not_allowed};
use crate::feishu::api::Refusal;
use crate::feishu::faults::Role;
use crate::feishu::paging::Paging;
use crate::feishu::served::{Answer, Asked, each, text};
use crate::feishu::{BOT, Tenant};

const PAGING: Paging = Paging { sizes: 10..=100, usual: 20, bad_size: 190002, bad_token: 190008 };

/// Each type of attendee, and the field that names one.
const KINDS: [(&str, &str); 4] =
    [("user", "user_id"), ("chat", "chat_id"), ("resource", "room_id"), ("third_party", "third_party_email")];

impl Attendee {
    fn read(given: &Value) -> Result<Self, Refusal> {
        let id = id_field(text(&given["type"])).and_then(|field| given[field].as_str());
        let id = id.ok_or(invalid(format!("{given} lacks a type, or the id that goes with it")))?;
        Ok(Self { kind: text(&given["type"]).into(), id: id.into(), rsvp: "needs_action".into() })
    }

    fn attendee_id(&self) -> String {
        format!("{}_{}", self.kind, self.id.trim_start_matches("ou_"))
    }
}

fn id_field(kind: &str) -> Option<&'static str> {
    KINDS.iter().find(|(known, _)| *known == kind).map(|(_, field)| *field)
}

impl Tenant {
    pub(super) fn show_attendees(&self, event: &Event) -> Vec<Value> {
        let show = |attendee: &Attendee| {
            json!({
                "type": attendee.kind, "attendee_id": attendee.attendee_id(), "rsvp_status": attendee.rsvp,
                id_field(&attendee.kind).unwrap_or_default(): attendee.id,
                "is_organizer": attendee.id == event.organizer, "display_name": self.contacts.name(&attendee.id),
            })
        };
        event.present().map(show).collect()
    }

    /// A change to a series reaches its changed occurrences too.
    fn change_attendees(&mut self, event: Event, change: impl Fn(&mut Vec<Attendee>)) {
        for mut event in self.exceptions(&event).into_iter().chain([event]) {
            change(&mut event.attendees);
            self.save_event(event);
        }
    }

    fn organised_event(&self, asked: &Asked) -> Result<Event, Refusal> {
        let (holder, event) = self.standing_event(asked, Role::Writer)?;
        (holder == event.organizer).then_some(event).ok_or_else(not_allowed)
    }
}

pub fn list(tenant: &mut Tenant, asked: &Asked) -> Answer {
    let attendees = tenant.show_attendees(&tenant.standing_event(asked, Role::Reader)?.1);
    tenant.page(asked, &PAGING, attendees.into_iter().enumerate().collect())
}

/// One who is there already is neither added nor told again.
pub fn add(tenant: &mut Tenant, asked: &Asked) -> Answer {
    let event = tenant.organised_event(asked)?;
    let given = each(&asked.body["attendees"]).map(Attendee::read).collect::<Result<Vec<_>, _>>()?;
    if !(1..=1000).contains(&given.len()) {
        return Err(invalid("give 1 to 1000 attendees"));
    }
    if let Some(stranger) = given.iter().find(|one| one.kind == "user" && one.id != BOT && !tenant.knows(&one.id)) {
        return Err(invalid(format!("no such user: {}", stranger.id)));
    }
    let (mut new, invited) = (Vec::<Attendee>::new(), event.invited());
    for mut one in given {
        if one.id == event.organizer {
            one.rsvp = "accept".into();
        }
        if !invited.contains(&one.id) && !new.iter().any(|other| other.id == one.id) {
            new.push(one);
        }
    }
    let ids: Vec<_> = new.iter().map(|one| one.id.clone()).collect();
    if asked.body["need_notification"] != false {
        tenant.notify(asked, &ids, "event_invited", &event.id(), event.summary());
    }
    tenant.change_attendees(event, |attendees| {
        attendees.retain(|one| !ids.contains(&one.id));
        attendees.extend(new.iter().cloned());
    });
    Ok(json!({ "attendees": tenant.show_attendees(&tenant.organised_event(asked)?) }))
}

pub fn remove(tenant: &mut Tenant, asked: &Asked) -> Answer {
    let (event, body) = (tenant.organised_event(asked)?, &asked.body);
    let named = each(&body["delete_ids"]).map(|given| Attendee::read(given).map(|one| one.attendee_id()));
    let named =
        named.chain(each(&body["attendee_ids"]).map(|id| Ok(text(id).into()))).collect::<Result<Vec<_>, _>>()?;
    if named.is_empty() {
        return Err(invalid("give attendee_ids or delete_ids"));
    }
    let going = event.present().filter(|one| named.contains(&one.attendee_id()));
    let ids: Vec<_> = going.map(|one| one.id.clone()).collect();
    if body["need_notification"] != false {
        tenant.notify(asked, &ids, "event_uninvited", &event.id(), event.summary());
    }
    tenant.change_attendees(event, |attendees| set_rsvp(attendees, &ids, "removed"));
    Ok(json!({}))
}

pub fn reply(tenant: &mut Tenant, asked: &Asked) -> Answer {
    let (holder, event) = tenant.standing_event(asked, Role::Writer)?;
    let rsvp = text(&asked.body["rsvp_status"]);
    if !matches!(rsvp, "accept" | "decline" | "tentative") {
        return Err(invalid("rsvp_status must be accept, decline or tentative"));
    }
    tenant.notify(asked, std::slice::from_ref(&event.organizer), "event_answered", &event.id(), event.summary());
    tenant.change_attendees(event, |attendees| set_rsvp(attendees, std::slice::from_ref(&holder), rsvp));
    Ok(json!({}))
}

fn set_rsvp(attendees: &mut [Attendee], ids: &[String], rsvp: &str) {
    attendees.iter_mut().filter(|one| ids.contains(&one.id)).for_each(|one| one.rsvp = rsvp.into());
}
