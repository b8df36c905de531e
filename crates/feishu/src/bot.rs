//! What the app knows of itself: its bot's id, and how many clients are connected in its name.

use std::sync::OnceLock;
use std::time::Duration;

use serde_json::Value;
use tokio::time::sleep;

use crate::event::string;
use crate::{App, Client, Error};

const FIRST_RETRY: Duration = Duration::from_secs(60);
const LONGEST_RETRY: Duration = Duration::from_secs(6 * 3600);

pub(crate) struct Bot {
    app_id: String,
    open_id: OnceLock<String>,
}

impl Bot {
    pub fn of(app: &App) -> Self {
        Self { app_id: app.id.clone(), open_id: OnceLock::new() }
    }

    /// Takes an entry of `mentions`, from an event or from history. Until its id is known, any bot passes for ours.
    pub fn is_named_by(&self, mention: &Value) -> bool {
        let id = mention["id"].as_str().or(mention["id"]["open_id"].as_str());
        match self.open_id.get() {
            _ if id == Some(&self.app_id) => true,
            Some(open_id) => id == Some(open_id),
            None => mention["mentioned_type"] == "bot",
        }
    }
}

impl Client {
    /// How many clients are connected as this app, ours included. Feishu gives each event to one of them at random.
    pub async fn connections(&self) -> Result<u32, Error> {
        let request = || self.http.get(self.url("/open-apis/event/v1/connection"));
        let data = self.call(request).await.map_err(Error::repeatable)?;
        let count = data["online_instance_cnt"].as_u64().and_then(|count| count.try_into().ok());
        count.ok_or_else(|| Error::later("Feishu's reply has no count of connections"))
    }

    /// Asks unless it is known. A failure costs nothing but precision, so it is not reported.
    pub(crate) async fn learn_bot_id(&self) {
        let ask = |token: String| async move {
            self.exchange(self.http.get(self.url("/open-apis/bot/v3/info")), Some(&token)).await
        };
        if self.bot.open_id.get().is_none()
            && let Ok(Ok(reply)) = self.as_bot(ask).await
            && let Some(id) = string(&reply["bot"]["open_id"])
        {
            self.bot.open_id.get_or_init(|| id);
        }
    }

    /// Ever more seldom, for the call is metered.
    pub(crate) async fn keep_asking_for_bot_id(&self) {
        let mut pause = FIRST_RETRY;
        while self.bot.open_id.get().is_none() {
            sleep(pause).await;
            self.learn_bot_id().await;
            pause = (pause * 2).min(LONGEST_RETRY);
        }
    }
}
