//! Keeps sends within Feishu's rates.
//!
//! A send holds a permit from its start until a second after its end. However long it travels, no second at the
//! server can then see more sends than there are permits.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};

use crate::{Address, Error};

const SECOND: Duration = Duration::from_secs(1);
const PER_RECIPIENT: usize = 5;
/// Feishu allows 50 a second but 1000 a minute.
const PER_APP: usize = 16;
const DOCUMENT_WRITES: usize = 3;
const LONGEST_WAIT: Duration = Duration::from_secs(5);

pub(crate) struct Pacer {
    app: Arc<Semaphore>,
    documents: Arc<Semaphore>,
    recipients: Mutex<HashMap<Address, Arc<Semaphore>>>,
}

impl Default for Pacer {
    fn default() -> Self {
        let [app, documents] = [PER_APP, DOCUMENT_WRITES].map(|permits| Arc::new(Semaphore::new(permits)));
        Self { app, documents, recipients: Mutex::default() }
    }
}

impl Pacer {
    /// Runs `send` in its turn, or not at all if that is far off.
    pub async fn pace<T>(&self, to: &Address, send: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
        let turn = async { (self.recipient(to).acquire_owned().await, self.app.clone().acquire_owned().await) };
        let permits = timeout(LONGEST_WAIT, turn).await.map_err(|_| Error::Later {
            cause: "More messages are waiting than Feishu's rate limit lets through".into(),
            wait: Some(SECOND),
            out_of_quota: false,
        })?;
        holding(permits, send).await
    }

    /// Runs a write to a document in its turn. They come one at a time, so that is never far off.
    pub async fn pace_document<T>(&self, write: impl Future<Output = T>) -> T {
        holding(self.documents.clone().acquire_owned().await, write).await
    }

    fn recipient(&self, to: &Address) -> Arc<Semaphore> {
        let mut recipients = self.recipients.lock().unwrap_or_else(PoisonError::into_inner);
        recipients.retain(|_, permits| Arc::strong_count(permits) > 1);
        recipients.entry(to.clone()).or_insert_with(|| Arc::new(Semaphore::new(PER_RECIPIENT))).clone()
    }
}

async fn holding<T>(permits: impl Send + 'static, call: impl Future<Output = T>) -> T {
    let outcome = call.await;
    tokio::spawn(async move {
        sleep(SECOND).await;
        drop(permits);
    });
    outcome
}
