//! The tenant's people and departments. The app sees those in its range; a person sees everybody.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::api::Refusal;
use super::chats::direct_chat;
use super::paging::{Paging, rename};
use super::served::{Answer, Asked, Route};
use super::{BOT, Feishu, OWNER, Tenant, fresh_id};
use crate::http::Input;

const BASE: &str = "contact:contact.base:readonly";
const TREE: &str = "contact:contact.base:readonly contact:department.organize:readonly";
const ROOT: &str = "0";
const PAGING: Paging = Paging { sizes: 1..=50, usual: 10, bad_size: 40011, bad_token: 40012 };

pub const ROUTES: &[Route] = &[
    ("GET /search/v1/user U", "contact:user:search", search),
    ("GET /contact/v3/users/{id}", BASE, user),
    ("GET /contact/v3/users/batch", BASE, users),
    ("GET /contact/v3/users/find_by_department", TREE, members),
    ("GET /contact/v3/scopes", BASE, range),
    ("GET /contact/v3/departments/{id}", BASE, department),
    ("GET /contact/v3/departments/batch", BASE, departments),
    ("GET /contact/v3/departments/{id}/children", TREE, children),
];

#[derive(Serialize)]
pub struct Contacts {
    people: Vec<Person>,
    /// Their names. All are directly under the root, and `od-N` is the one at place N.
    departments: Vec<String>,
}

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Person {
    open_id: String,
    name: String,
    en_name: String,
    department: Option<String>,
    /// Outside the app's contacts range.
    hidden: bool,
    /// Outside the app's availability, so the bot cannot write to them.
    unreachable: bool,
    resigned: bool,
}

impl Default for Contacts {
    fn default() -> Self {
        let owner = Person { open_id: OWNER.into(), name: "Owner".into(), ..Person::default() };
        Self { people: vec![owner], departments: Vec::new() }
    }
}

impl Contacts {
    pub fn bot_reaches(&self, id: &str) -> Option<bool> {
        self.find(id).map(|person| !person.unreachable && !person.resigned)
    }

    pub fn name(&self, id: &str) -> &str {
        self.find(id).map_or("", |person| &person.name)
    }

    fn find(&self, id: &str) -> Option<&Person> {
        self.people.iter().find(|person| person.open_id == id)
    }

    fn department_of(&self, person: &Person) -> String {
        let place = self.departments.iter().position(|name| Some(name) == person.department.as_ref());
        place.map_or(ROOT.into(), |place| format!("od-{place}"))
    }

    /// A department is in the app's range if all its people are.
    fn shows(&self, asked: &Asked, department: &str) -> bool {
        let within = |person| department == ROOT || self.department_of(person) == department;
        asked.who != BOT || !self.people.iter().any(|person| person.hidden && within(person))
    }

    fn department_ids(&self) -> impl Iterator<Item = String> + use<> {
        (0..self.departments.len()).map(|place| format!("od-{place}"))
    }

    fn check(&self, asked: &Asked, department: &str) -> Result<(), Refusal> {
        if department != ROOT && !self.department_ids().any(|id| id == department) {
            return Err(Refusal::new(40015, "department not exist"));
        }
        let refusal = Refusal::new(40004, "no dept authority error").status(StatusCode::FORBIDDEN);
        self.shows(asked, department).then_some(()).ok_or(refusal)
    }
}

impl Tenant {
    /// Whether an open id is somebody's: one in the contacts, or one who has written to the bot.
    pub(super) fn knows(&self, id: &str) -> bool {
        self.contacts.find(id).is_some() || id.starts_with("ou_") && self.chats.has_bot(&direct_chat(id))
    }

    /// Without its own scope a field is left out, and nothing says so.
    fn show_person(&self, asked: &Asked, person: &Person) -> Value {
        let mut shown = json!({ "open_id": person.open_id });
        if self.grants(asked, "contact:user.base:readonly") {
            shown["name"] = json!(person.name);
            shown["en_name"] = json!(person.en_name);
        }
        if self.grants(asked, "contact:user.department:readonly") {
            shown["department_ids"] = json!([self.contacts.department_of(person)]);
        }
        if self.grants(asked, "contact:user.employee:readonly") {
            shown["status"] = json!({ "is_resigned": person.resigned, "is_activated": true });
        }
        shown
    }

    fn person_in_range(&self, asked: &Asked, id: &str) -> Option<Value> {
        let person = self.contacts.find(id).filter(|person| asked.who != BOT || !person.hidden)?;
        Some(self.show_person(asked, person))
    }

    fn show_department(&self, asked: &Asked, id: &str) -> Answer {
        self.contacts.check(asked, id)?;
        let mut shown = json!({ "open_department_id": id });
        if self.grants(asked, "contact:department.base:readonly") {
            let place = self.contacts.department_ids().position(|known| known == id);
            shown["name"] = json!(place.map_or("", |place| &self.contacts.departments[place]));
        }
        Ok(shown)
    }

    fn staff(&self) -> impl Iterator<Item = (usize, &Person)> {
        self.contacts.people.iter().enumerate().filter(|(_, person)| !person.resigned)
    }
}

/// Adds a person, or replaces the one with that open id.
pub async fn add(State(feishu): State<Feishu>, Input(mut person): Input<Person>) -> Json<Value> {
    let Contacts { people, departments } = &mut feishu.lock().contacts;
    if person.open_id.is_empty() {
        person.open_id = fresh_id("ou_");
    }
    departments.extend(person.department.clone().filter(|name| !departments.contains(name)));
    people.retain(|known| known.open_id != person.open_id);
    people.push(person.clone());
    Json(json!(person))
}

fn search(tenant: &mut Tenant, asked: &Asked) -> Answer {
    let query = asked.param("query").ok_or(Refusal::new(40001, "query is required"))?.to_lowercase();
    let matches =
        |person: &Person| [&person.name, &person.en_name].iter().any(|name| name.to_lowercase().contains(&query));
    let found = tenant.staff().filter(|(_, person)| matches(person)).map(|(place, person)| {
        let departments = [tenant.contacts.department_of(person)];
        (place, json!({ "open_id": person.open_id, "name": person.name, "department_ids": departments }))
    });
    let found = found.collect();
    let mut page = tenant.page(asked, &Paging { sizes: 1..=200, usual: 20, ..PAGING }, found)?;
    rename(&mut page, "items", "users");
    Ok(page)
}

fn user(tenant: &mut Tenant, asked: &Asked) -> Answer {
    let user = tenant.person_in_range(asked, asked.part("id"));
    Ok(json!({ "user": user.ok_or(Refusal::new(41050, "no user authority error"))? }))
}

fn users(tenant: &mut Tenant, asked: &Asked) -> Answer {
    let found = batch(asked, "user_ids")?.filter_map(|id| tenant.person_in_range(asked, id));
    Ok(json!({ "items": Value::from_iter(found) }))
}

fn members(tenant: &mut Tenant, asked: &Asked) -> Answer {
    let department = asked.param("department_id").ok_or(Refusal::new(40001, "department_id is required"))?;
    tenant.contacts.check(asked, department)?;
    let direct = tenant.staff().filter(|(_, person)| tenant.contacts.department_of(person) == department);
    let direct = direct.map(|(place, person)| (place, tenant.show_person(asked, person))).collect();
    tenant.page(asked, &PAGING, direct)
}

/// The departments that are wholly in range, and the people who are in range apart from those.
fn range(tenant: &mut Tenant, asked: &Asked) -> Answer {
    let contacts = &tenant.contacts;
    let whole: Vec<_> = contacts.department_ids().filter(|id| contacts.shows(asked, id)).collect();
    let apart = tenant.staff().filter(|(_, person)| !person.hidden && !whole.contains(&contacts.department_of(person)));
    let ids = apart.map(|(_, person)| &person.open_id).chain(&whole).map(|id| json!(id)).enumerate().collect();
    let mut page = tenant.page(asked, &Paging { sizes: 1..=100, usual: 50, ..PAGING }, ids)?;
    if let Some(Value::Array(ids)) = page.as_object_mut().and_then(|page| page.remove("items")) {
        let (departments, users): (Vec<_>, Vec<_>) = ids.into_iter().partition(|id| whole.iter().any(|d| id == d));
        page["user_ids"] = json!(users);
        page["department_ids"] = json!(departments);
    }
    Ok(page)
}

fn department(tenant: &mut Tenant, asked: &Asked) -> Answer {
    Ok(json!({ "department": tenant.show_department(asked, asked.part("id"))? }))
}

fn departments(tenant: &mut Tenant, asked: &Asked) -> Answer {
    let found = batch(asked, "department_ids")?.filter_map(|id| tenant.show_department(asked, id).ok());
    Ok(json!({ "items": Value::from_iter(found) }))
}

fn children(tenant: &mut Tenant, asked: &Asked) -> Answer {
    tenant.contacts.check(asked, asked.part("id"))?;
    let below = tenant.contacts.department_ids().filter(|_| asked.part("id") == ROOT);
    let below = below.filter_map(|id| tenant.show_department(asked, &id).ok()).enumerate().collect();
    tenant.page(asked, &PAGING, below)
}

fn batch<'a>(asked: &'a Asked, name: &'a str) -> Result<impl Iterator<Item = &'a str>, Refusal> {
    let fits = (1..=50).contains(&asked.params(name).count());
    fits.then(|| asked.params(name)).ok_or(Refusal::new(40001, format!("give {name} 1 to 50 times")))
}
