//! The ways to name a person: 张三, 销售部的张三, 张三（销售部）, Sam Lee from Sales, `@张三(U-3)`, `U-3`.

use super::{Person, PersonId};
use crate::text::is_han;

/// What the name of a department tends to end with.
const UNITS: [&str; 6] = ["部门", "部", "组", "中心", "团队", "办公室"];

pub struct Naming {
    pub id: Option<PersonId>,
    pub name: String,
    pub department: Option<String>,
    pub is_mention: bool,
}

impl Naming {
    pub fn of(words: &str) -> Naming {
        let text = words.trim().trim_start_matches('@');
        let id = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '-').find_map(PersonId::typed);
        let (name, department) = split(text).filter(|(name, _)| !name.trim().is_empty()).unwrap_or((text, ""));
        let department = Some(department.trim().to_owned()).filter(|department| !department.is_empty() && id.is_none());
        Naming { id, name: name.trim().into(), department, is_mention: words.trim().starts_with('@') }
    }

    pub fn is_name_of(&self, person: &Person) -> bool {
        person.name.to_lowercase() == self.name.to_lowercase()
    }

    /// 销售 and 销售部门 both fit 销售部.
    pub fn fits_department(&self, person: &Person) -> bool {
        let Some(wanted) = &self.department else { return true };
        let stem = UNITS.iter().find_map(|unit| wanted.strip_suffix(unit)).unwrap_or(wanted).to_lowercase();
        person.department.as_ref().is_some_and(|department| department.to_lowercase().contains(&stem))
    }
}

/// The name, and the department.
fn split(text: &str) -> Option<(&str, &str)> {
    if let Some((name, rest)) = text.split_once(['(', '（']) {
        return Some((name, rest.trim_end_matches([')', '）'])));
    }
    if !text.chars().any(is_han) {
        return [" from ", " in ", " of ", ", "].iter().find_map(|link| text.split_once(link));
    }
    if let Some((department, name)) = text.rsplit_once('的') {
        return Some((name, department));
    }
    let after_unit = UNITS.iter().filter_map(|unit| Some(text.rfind(unit)? + unit.len())).max();
    match after_unit.map(|end| text.split_at(end)) {
        Some((department, name)) if department.chars().count() > 2 && name.trim().chars().count() > 1 => {
            Some((name, department))
        }
        _ => text
            .split_once([' ', '，', ','])
            .filter(|(name, rest)| [name, rest].iter().all(|part| part.starts_with(is_han))),
    }
}
