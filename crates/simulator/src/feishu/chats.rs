//! The messages of every chat, and the two shapes in which Feishu shows one.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{APP_ID, OWNER_CHAT, TENANT};

#[derive(Default)]
pub struct Chats {
    pub messages: Vec<Message>,
}

#[derive(Clone, Default)]
pub struct Message {
    pub id: String,
    pub chat: String,
    pub chat_type: String,
    /// An open id, or none for the bot.
    pub sender: Option<String>,
    pub kind: String,
    /// JSON text.
    pub content: String,
    pub created_ms: i64,
    pub parent: Option<String>,
    pub mentions: Vec<Mention>,
    pub deleted: bool,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Mention {
    key: String,
    id: String,
    name: String,
}

/// The chat of one person with the bot: `oc_owner` for `ou_owner`.
pub fn direct_chat(open_id: &str) -> String {
    format!("oc_{}", open_id.trim_start_matches("ou_"))
}

impl Chats {
    pub fn find(&self, id: &str) -> Option<&Message> {
        self.messages.iter().find(|message| message.id == id)
    }

    /// The bot is in the owner's chat, and in every chat where somebody has written.
    pub fn has_bot(&self, chat: &str) -> bool {
        chat == OWNER_CHAT || self.messages.iter().any(|message| message.chat == chat)
    }
}

impl Message {
    /// The `event` of `im.message.receive_v1`.
    pub fn as_event(&self) -> Value {
        let mut message = self.common(|id| json!({ "open_id": id }));
        message["chat_type"] = json!(self.chat_type);
        message["message_type"] = json!(self.kind);
        message["content"] = json!(self.content);
        let sender = json!({ "sender_id": { "open_id": self.sender }, "sender_type": "user", "tenant_key": TENANT });
        json!({ "sender": sender, "message": message })
    }

    /// An item of a history page, and the answer to a send.
    pub fn as_item(&self) -> Value {
        let mut item = self.common(|id| id.into());
        item["msg_type"] = json!(self.kind);
        item["body"] = json!({ "content": if self.deleted { "This message was recalled" } else { &self.content } });
        item["deleted"] = json!(self.deleted);
        item["sender"] = match &self.sender {
            Some(id) => json!({ "id": id, "id_type": "open_id", "sender_type": "user", "tenant_key": TENANT }),
            None => json!({ "id": APP_ID, "id_type": "app_id", "sender_type": "app", "tenant_key": TENANT }),
        };
        item
    }

    fn common(&self, mention_id: fn(&str) -> Value) -> Value {
        let created = self.created_ms.to_string();
        let mut fields = json!({ "message_id": self.id, "chat_id": self.chat, "create_time": created });
        if let Some(parent) = &self.parent {
            fields["root_id"] = json!(parent);
            fields["parent_id"] = json!(parent);
        }
        if !self.mentions.is_empty() {
            let entry = |Mention { key, id, name }: &Mention| json!({ "key": key, "id": mention_id(id), "name": name });
            fields["mentions"] = self.mentions.iter().map(entry).collect();
        }
        fields
    }
}
