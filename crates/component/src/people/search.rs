//! Feishu's contacts, and what the ledger keeps of them.

use jiff::SignedDuration;

use super::naming::Naming;
use super::{LONGEST_NAME, Person, PersonId, met};
use crate::context::Context;
use crate::error::Result;
use crate::text::excerpt;
use crate::wit::contacts::{self, Contact};
use crate::{ledger, quota};

/// People come, go and move, so a name is searched for again after this long.
const FOUND_FOR: SignedDuration = SignedDuration::from_hours(7 * 24);
const MISSING_FOR: SignedDuration = SignedDuration::from_mins(10);

/// Searches for those of the names that the ledger cannot answer for. It commits.
pub fn look_up(cx: &Context, names: &[impl AsRef<str>]) -> Result<()> {
    if cx.settings().feishu_owner().is_none() {
        return Ok(());
    }
    let namings = names.iter().map(|name| Naming::of(name.as_ref()));
    for naming in namings.filter(|naming| naming.id.is_none() && naming.name.chars().count() <= LONGEST_NAME) {
        let key = naming.name.to_lowercase();
        let sql = "SELECT EXISTS (SELECT FROM pa24.person_search WHERE name = $1 AND good_until > $2)";
        if ledger::one(sql, &[&key, &cx.now])? {
            continue;
        }
        let may_spend = quota::may_spend(cx)?;
        ledger::commit()?;
        let answer = match may_spend {
            true => contacts::search(&naming.name).map_err(|error| error.cause()),
            false => Err(quota::reserve_reached(cx.language(&naming.name))),
        };
        match answer {
            Ok(contacts) => keep(cx, &key, &contacts)?,
            Err(cause) => ledger::execute(
                "INSERT INTO pa24.person_search (name, problem) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET problem = $2",
                &[&key, &excerpt(&cause, 300)],
            )?,
        }
    }
    ledger::commit()
}

fn keep(cx: &Context, key: &str, contacts: &[Contact]) -> Result<()> {
    let mut found = Vec::new();
    for contact in contacts {
        let (id, department) = (met(&contact.id, &contact.name)?.id, excerpt(&contact.departments.join("、"), 100));
        ledger::execute("UPDATE pa24.person SET department = nullif($2, '') WHERE id = $1", &[&id, &department])?;
        found.push(id);
    }
    ledger::execute(
        "INSERT INTO pa24.person_search (name, found, good_until) VALUES ($1, $2, $3)
         ON CONFLICT (name) DO UPDATE SET found = $2, good_until = $3, problem = NULL",
        &[&key, &found, &(cx.now + if found.is_empty() { MISSING_FOR } else { FOUND_FOR })],
    )
}

/// Those who bear the name or, if nobody does, those whom Feishu found like it; and why the search failed, if it did.
pub(super) fn found(cx: &Context, naming: &Naming) -> Result<(Vec<Person>, Option<String>)> {
    let sql = "SELECT found, problem FROM pa24.person_search WHERE name = $1";
    let (found, problem): (Vec<PersonId>, _) = ledger::find(sql, &[&naming.name.to_lowercase()])?.unwrap_or_default();
    // The search does not find people of other tenants, but a mention does.
    let clauses = "id = ANY($1) OR lower(name) = lower($2) AND mentioned_at > $3 ORDER BY id";
    let mut people = Person::select(clauses, &[&found, &naming.name, &(cx.now - FOUND_FOR)])?;
    if people.iter().any(|person| naming.is_name_of(person)) {
        people.retain(|person| naming.is_name_of(person));
    }
    Ok((people, problem))
}

/// Asks for the owner's own name unless it is known. It commits.
pub fn look_up_owner(cx: &Context) -> Result<()> {
    if let (Some(owner), None) = (cx.settings().feishu_owner(), owner_name(cx)?) {
        ledger::commit()?;
        if let Ok(name) = contacts::owner_name() {
            met(owner, &name)?;
        }
    }
    ledger::commit()
}

pub fn owner_name(cx: &Context) -> Result<Option<String>> {
    let owner = cx.settings().feishu_owner().unwrap_or_default();
    Ok(Person::select("open_id = $1 AND name <> open_id", &[&owner])?.pop().map(|owner| owner.name))
}
