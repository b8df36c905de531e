//! Reading a chat back.

use std::collections::HashSet;

use crate::event::string;
use crate::send::MESSAGES;
use crate::{Client, Error, Message};

impl Client {
    /// The chat's messages from `since_ms` on, oldest first: the bot's own too, but not recalled ones.
    ///
    /// Each page of 50 is a metered call. Reading changes nothing, so the error is never [`Error::Unknown`].
    pub async fn history(&self, chat: &str, since_ms: i64) -> Result<Vec<Message>, Error> {
        let start_time = (since_ms.max(0) / 1000).to_string();
        let query = [
            ("container_id_type", "chat"),
            ("container_id", chat),
            ("start_time", &start_time),
            ("sort_type", "ByCreateTimeAsc"),
            ("page_size", "50"),
        ];
        let mut messages = Vec::new();
        let mut token: Option<String> = None;
        let mut tokens_used = HashSet::new();
        loop {
            let request = || self.http.get(self.url(MESSAGES)).query(&query).query(&[("page_token", &token)]);
            let page = self.call(request).await.map_err(|error| match error {
                Error::Unknown(cause) => Error::later(cause),
                other => other,
            })?;
            // A caller may take what is missing here for never sent, so half an answer is no answer.
            let broken = |what: &str| Error::later(format!("Feishu's history of {chat} came with {what}"));
            for item in page["items"].as_array().into_iter().flatten().filter(|item| item["deleted"] != true) {
                let message = Message::from_history(item).ok_or_else(|| broken("an unreadable message"))?;
                messages.extend((message.sent_at >= since_ms).then_some(message));
            }
            if !page["has_more"].as_bool().ok_or_else(|| broken("an unreadable page"))? {
                return Ok(messages);
            }
            let next = string(&page["page_token"]).filter(|next| tokens_used.insert(next.clone()));
            token = Some(next.ok_or_else(|| broken("no way to its next page"))?);
        }
    }
}
