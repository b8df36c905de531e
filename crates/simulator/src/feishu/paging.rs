//! Pages of any list, as small and as empty as the switches ask.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use serde_json::{Value, json};

use super::api::Refusal;
use super::served::{Answer, Asked, Pairs};
use super::{Tenant, fresh_id};

/// By page token.
pub type Cursors = HashMap<String, Cursor>;

#[derive(Clone, Default)]
pub struct Cursor {
    /// The least place not yet shown.
    from: usize,
    after_empty_page: bool,
    first_query: Pairs,
}

pub struct Paging {
    pub sizes: RangeInclusive<usize>,
    pub usual: usize,
    pub bad_size: i64,
    pub bad_token: i64,
}

impl Paging {
    pub fn size(&self, asked: &Asked) -> Result<usize, Refusal> {
        let size = asked.param("page_size").map_or(Some(self.usual), |size| size.parse().ok());
        let refusal = || Refusal::new(self.bad_size, format!("page_size must be within {:?}", self.sizes));
        size.filter(|size| self.sizes.contains(size)).ok_or_else(refusal)
    }
}

impl Tenant {
    /// `{items, has_more, page_token?}`. Items come in the order of their places, which a change between two pages
    /// does not shift.
    pub(super) fn page(&mut self, asked: &Asked, paging: &Paging, items: Vec<(usize, Value)>) -> Answer {
        self.page_of_at_most(usize::MAX, asked, paging, items)
    }

    pub(super) fn page_of_at_most(
        &mut self,
        most: usize,
        asked: &Asked,
        paging: &Paging,
        mut items: Vec<(usize, Value)>,
    ) -> Answer {
        let cursor = self.cursor(asked, paging)?;
        let empty = self.faults.empty_pages && !cursor.after_empty_page;
        let size = paging.size(asked)?.min(self.faults.page_size.map_or(most, usize::from)).min(most);
        items.retain(|(place, _)| *place >= cursor.from);
        items.sort_by_key(|(place, _)| *place);
        let has_more = empty || items.len() > size;
        items.truncate(if empty { 0 } else { size });
        let from = items.last().map_or(cursor.from, |(place, _)| place + 1);
        let mut page = json!({ "has_more": has_more });
        // Feishu's lists are apt to leave out what is empty.
        if !empty {
            page["items"] = items.into_iter().map(|(_, item)| item).collect();
        }
        if has_more {
            // With `+`, `/` and `=`, so that a client that does not encode it is found out.
            let token = fresh_id("page+/") + "=";
            page["page_token"] = json!(token);
            self.cursors.insert(token, Cursor { from, after_empty_page: empty, ..cursor });
        }
        Ok(page)
    }

    /// The query of the list's first page.
    pub(super) fn first_query(&self, asked: &Asked, paging: &Paging) -> Result<Pairs, Refusal> {
        self.cursor(asked, paging).map(|cursor| cursor.first_query)
    }

    fn cursor(&self, asked: &Asked, paging: &Paging) -> Result<Cursor, Refusal> {
        let Some(token) = asked.param("page_token") else {
            return Ok(Cursor { first_query: asked.query.clone(), ..Cursor::default() });
        };
        self.cursors.get(token).cloned().ok_or(Refusal::new(paging.bad_token, "invalid page_token"))
    }
}

/// For lists that call a field by another name.
pub fn rename(page: &mut Value, usual: &str, name: &str) {
    if let Some(value) = page.as_object_mut().and_then(|page| page.remove(usual)) {
        page[name] = value;
    }
}
