//! Sending a message as the bot.

use serde_json::json;

use crate::event::string;
use crate::{Client, Error, inert};

pub(crate) const MESSAGES: &str = "/open-apis/im/v1/messages";
const MAX_KEY: usize = 50;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Address {
    Chat(String),
    /// An open id. Personal accounts can refuse this where the direct chat's id works.
    User(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Body {
    /// Shown as written: see [`inert`].
    Text(String),
    /// A card's JSON.
    Card(String),
}

/// Feishu's receipt.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sent {
    pub message: String,
    pub chat: Option<String>,
}

impl Client {
    /// Tries once. For an hour, Feishu makes one message of all sends with the same `key` (1 to 50 characters).
    ///
    /// It waits at most 5 s for its turn and 10 s for each answer.
    pub async fn send(&self, to: &Address, body: &Body, key: &str) -> Result<Sent, Error> {
        let (id_type, id) = match to {
            Address::Chat(id) => ("chat_id", id),
            Address::User(id) => ("open_id", id),
        };
        let (msg_type, content, limit_kb) = match body {
            Body::Text(text) => ("text", json!({ "text": inert(text) }).to_string(), 150),
            Body::Card(card) => ("interactive", card.clone(), 30),
        };
        if !(1..=MAX_KEY).contains(&key.chars().count()) {
            return Err(Error::Refused(format!("The key {key:?} does not have 1 to {MAX_KEY} characters")));
        }
        if content.len() > limit_kb * 1024 {
            let size = content.len();
            return Err(Error::Refused(format!(
                "The message has {size} bytes, and Feishu takes {limit_kb} KB. Shorten it"
            )));
        }

        let draft = json!({ "receive_id": id, "msg_type": msg_type, "content": content, "uuid": key });
        let request = || self.http.post(self.url(MESSAGES)).query(&[("receive_id_type", id_type)]).json(&draft);
        let data = self.pacer.pace(to, self.call(request)).await?;
        let message = string(&data["message_id"]);
        let message = message.ok_or_else(|| Error::Unknown("Feishu reported success without a message id".into()))?;
        Ok(Sent { message, chat: string(&data["chat_id"]) })
    }

    /// Puts the in-app urgent flag on a message of ours, for the person with this open id. It has no key.
    pub async fn urge(&self, message: &str, user: &str) -> Result<(), Error> {
        let (url, people) = (self.url(&format!("{MESSAGES}/{message}/urgent_app")), json!({ "user_id_list": [user] }));
        let data = self.call(|| self.http.patch(&url).query(&[("user_id_type", "open_id")]).json(&people)).await?;
        match data["invalid_user_id_list"].as_array().is_some_and(|invalid| !invalid.is_empty()) {
            true => Err(Error::Refused(format!("Feishu cannot flag that message for {user}"))),
            false => Ok(()),
        }
    }
}
