//! What earlier tries have fetched for a message, so that one item's passing failure costs only that item again.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::stored::Stored;
use crate::error::Result;
use crate::ledger::{self, Json};

#[derive(Default)]
pub struct Fetched(Map<String, Value>);

impl Fetched {
    pub fn load(stored: &Stored) -> Result<Fetched> {
        let kept: Option<Json<_>> = ledger::one("SELECT fetched FROM pa24.inbox WHERE id = $1", &[&stored.id])?;
        Ok(kept.map_or_else(Fetched::default, |Json(items)| Fetched(items)))
    }

    /// It is kept until the message moves on.
    pub fn save(self, stored: &Stored) -> Result<()> {
        ledger::execute("UPDATE pa24.inbox SET fetched = $2 WHERE id = $1", &[&stored.id, &Json(self.0)])
    }

    /// The item under this key, or else what `fetch` gives, which is kept unless it is an error.
    pub fn or_else<T: Serialize + DeserializeOwned, E>(
        &mut self,
        key: &str,
        fetch: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        if let Some(item) = self.0.get(key).and_then(|item| T::deserialize(item).ok()) {
            return Ok(item);
        }
        fetch().inspect(|item| drop(self.0.insert(key.into(), json!(item))))
    }
}
