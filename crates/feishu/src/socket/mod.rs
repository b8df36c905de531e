//! The long connection, on which Feishu pushes events.

mod connection;
mod dial;
mod frame;
mod parts;
mod pulse;

use std::time::{Duration, Instant};

use tokio::sync::mpsc;
use tokio::time::{sleep, timeout};

use crate::{Client, Event};
use connection::{Connection, Push};
use dial::Timing;

const BOT_ID_WAIT: Duration = Duration::from_secs(2);
const FIRST_RETRY: Duration = Duration::from_millis(200);
const REFUSED_RETRY: Duration = Duration::from_secs(600);
/// Only a connection that lasted this long earns a quick retry, for each one costs its user a metered backfill.
const STEADY: Duration = Duration::from_secs(60);
/// Events beyond these are failed at once, and Feishu pushes them again.
const MAX_WAITING: usize = 1024;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Link {
    /// Before the first try only. Later tries leave the last cause standing.
    Connecting,
    /// Events raised before this may never be pushed: read them from history.
    Online,
    /// Tried again soon.
    Away(String),
    /// The owner has to act. Tried again every ten minutes.
    Refused(String),
}

pub trait Handler: Send + Sync + 'static {
    /// Called after each try to connect and each loss. It must not block.
    fn link(&self, link: Link);

    /// Called for one event at a time, in the order of arrival, and not cut short if the connection is lost.
    ///
    /// `Ok` says that the event is stored, and may hold the JSON answer to a press. After `Err`, or after 3 s without
    /// an answer, Feishu pushes a message again.
    fn event(&self, event: Event) -> impl Future<Output = Result<Option<String>, ()>> + Send;
}

impl Client {
    /// Keeps a connection and hands its events over, until the future is dropped.
    pub async fn listen(&self, handler: impl Handler) {
        let (queue, mut waiting) = mpsc::channel::<Push>(MAX_WAITING);
        let hand_over = async {
            while let Some(Push { event, ack }) = waiting.recv().await {
                ack.send(handler.event(event).await);
            }
        };
        handler.link(Link::Connecting);
        // Asked for before the first event can come, so that no ack ever waits for it.
        let _ = timeout(BOT_ID_WAIT, self.learn_bot_id()).await;
        tokio::join!(self.stay_connected(&handler, queue), hand_over, self.keep_asking_for_bot_id());
    }

    async fn stay_connected(&self, handler: &impl Handler, queue: mpsc::Sender<Push>) {
        let mut timing = Timing::default();
        let mut retry = FIRST_RETRY;
        loop {
            let link = match self.dial(&mut timing).await {
                Ok(line) => {
                    handler.link(Link::Online);
                    let opened = Instant::now();
                    let Err(cause) = Connection::new(line, &mut timing, &queue, &self.bot).run().await;
                    if opened.elapsed() >= STEADY {
                        retry = FIRST_RETRY;
                    }
                    Link::Away(cause)
                }
                Err(link) => link,
            };
            let pause = if matches!(link, Link::Refused(_)) { REFUSED_RETRY } else { retry };
            handler.link(link);
            sleep(pause).await;
            retry = (retry * 2).min(timing.reconnect);
        }
    }
}
