//! Who attends an event in Feishu. Its listings do not say, so this is asked when it matters.

use super::copy::Copy;
use super::reading;
use crate::calendar::EventId;
use crate::calendar::event::{Attendee, Change};
use crate::calendar::store;
use crate::context::Context;
use crate::error::Result;
use crate::ledger;
use crate::moment::Moment;
use crate::wit::feishu_calendar::{self as remote, Attendee as Guest, AttendeeKind as GuestKind};

/// Of the changed occurrences of a series, which can each have attendees of their own.
const MOST_OCCURRENCES: usize = 10;

/// Brings the attendees of an event, or of one occurrence, into the ledger. It commits.
pub fn learn(cx: &Context, id: EventId, original: Option<Moment>) -> Result<()> {
    let mut copies = Copy::of(id)?;
    copies.retain(|copy| copy.id.is_some() && copy.held.is_some());
    let has_own_copy = original.is_some() && copies.iter().any(|copy| copy.slot == original);
    let is_ahead = |copy: &Copy| copy.held.as_ref().is_some_and(|held| held.end.start(&cx.zone) > cx.now);
    copies.retain(|copy| match original {
        Some(_) => copy.slot == original.filter(|_| has_own_copy),
        None => copy.slot.is_none() || copy.is_instance() && is_ahead(copy),
    });
    copies.sort_by_key(|copy| copy.slot.map(crate::calendar::event::key));
    let mut is_known =
        copies.len() <= 1 + MOST_OCCURRENCES && (copies.is_empty() || cx.settings().feishu_owner().is_some());
    for copy in copies.iter().take_while(|_| cx.settings().feishu_owner().is_some()).take(1 + MOST_OCCURRENCES) {
        let Some(remote_id) = &copy.id else { continue };
        match reading(cx, || Ok(remote::guests(&copy.place, remote_id)?))? {
            Ok(guests) => take(cx, copy, guests)?,
            Err(_) => {
                is_known = false;
                break;
            }
        }
    }
    ledger::execute(
        "UPDATE pa24.event SET guests_unknown = $2 WHERE id = $1 AND guests_unknown <> $2",
        &[&id, &!is_known],
    )?;
    ledger::commit()
}

pub fn are_unknown(id: EventId) -> Result<bool> {
    ledger::one("SELECT guests_unknown FROM pa24.event WHERE id = $1", &[&id])
}

/// Takes who has come or gone since `asked` was read, and leaves our own invitations that are still on their way.
fn take(cx: &Context, asked: &Copy, guests: Vec<Guest>) -> Result<()> {
    let Some(mut stored) = store::lock(asked.event)? else { return Ok(()) };
    let copy = Copy::select("key = $1", &[&asked.key])?.pop();
    let Some(mut copy) = copy.filter(|copy| copy.invited == asked.invited) else { return Ok(()) };
    let owner = cx.settings().feishu_owner().unwrap_or_default();
    // The bot attends its own events without being anybody.
    let is_somebody = |guest: &Guest| guest.id != owner && (copy.place.as_owner || !guest.organizes);
    let there: Vec<Attendee> = guests.into_iter().filter(is_somebody).map(attendee).collect();
    let Some(mut details) = copy.slot.map_or(Some(stored.event.details.clone()), |slot| stored.at(slot)) else {
        return Ok(());
    };
    let was_there = |it: &Attendee| it.address().is_some_and(|address| copy.invited.contains(address));
    let before = details.attendees.clone();
    details.attendees.retain(|ours| !was_there(ours) || there.iter().any(|it| it.is(ours)));
    details
        .attendees
        .extend(there.iter().filter(|it| !was_there(it) && !before.iter().any(|ours| ours.is(it))).cloned());
    if details.attendees == before {
        return Ok(());
    }
    copy.invited.retain(|address| address == owner);
    copy.invited.extend(there.iter().filter_map(|it| it.address().cloned()));
    match copy.slot {
        Some(slot) => stored.event.except(slot, Some(Change::Changed(Box::new(details)))),
        None => stored.event.details = details,
    }
    store::put(cx, stored.origin, &[&stored.event])?;
    Copy::store(&[copy])
}

fn attendee(Guest { kind, id, name, .. }: Guest) -> Attendee {
    let named = Attendee { name: if name.is_empty() { id.clone() } else { name }, ..Attendee::default() };
    match kind {
        GuestKind::Person => Attendee { open_id: Some(id), ..named },
        GuestKind::Email => Attendee { email: Some(id), ..named },
        GuestKind::Group => Attendee { group: Some(id), ..named },
    }
}
