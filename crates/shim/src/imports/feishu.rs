//! Joins the Feishu client to the component. The app's secret goes no further than this module.

use std::sync::{Arc, Mutex};

use pa24_feishu as wire;
use tokio::task::AbortHandle;

use crate::engine::{Call, Shim, export};
use crate::wit::feishu::{
    Address, Attachment, Body, Delay, Document, Error, Event, Host, Link, Login, Message, Press, Sent,
};

#[derive(Default)]
pub struct Feishu {
    connection: Mutex<Option<Connection>>,
    link: Mutex<Option<Link>>,
}

struct Connection {
    login: Login,
    client: wire::Client,
    listener: AbortHandle,
}

impl Feishu {
    pub fn disconnect(&self) {
        if let Some(connection) = self.connection.lock().unwrap().take() {
            connection.listener.abort();
        }
        *self.link.lock().unwrap() = None;
    }

    pub fn client(&self) -> Result<wire::Client, Error> {
        let client = self.connection.lock().unwrap().as_ref().map(|connection| connection.client.clone());
        client.ok_or_else(|| {
            let cause = match &*self.link.lock().unwrap() {
                Some(Link::Refused(cause)) => cause.clone(),
                _ => "Feishu is not connected".into(),
            };
            Error::Later(Delay { cause, wait_ms: None, out_of_quota: false })
        })
    }

    fn report(&self, link: Link) {
        let mut current = self.link.lock().unwrap();
        if let Link::Away(cause) | Link::Refused(cause) = &link
            && current.as_ref() != Some(&link)
        {
            crate::log(format_args!("Feishu: {cause}"));
        }
        *current = Some(link);
    }
}

impl Host for Call {
    fn connect(&mut self, login: Option<Login>) {
        let feishu = &self.shim.feishu;
        if feishu.connection.lock().unwrap().as_ref().is_some_and(|open| Some(&open.login) == login.as_ref()) {
            return;
        }
        feishu.disconnect();
        let Some(login) = login else { return };
        match super::account::client(&self.shim, &login) {
            Ok(client) => {
                feishu.report(Link::Connecting);
                let (listening, listener) = (client.clone(), Listener(self.shim.clone()));
                let listener = tokio::spawn(async move { listening.listen(listener).await }).abort_handle();
                *feishu.connection.lock().unwrap() = Some(Connection { login, client, listener });
            }
            Err(cause) => feishu.report(Link::Refused(cause)),
        }
    }

    fn state(&mut self) -> Link {
        self.shim.feishu.link.lock().unwrap().clone().unwrap_or(Link::Off)
    }

    async fn send(&mut self, to: Address, body: Body, key: String) -> wasmtime::Result<Result<Sent, Error>> {
        self.before_network()?;
        let to = match to {
            Address::Chat(id) => wire::Address::Chat(id),
            Address::User(id) => wire::Address::User(id),
            Address::Thread(_) => wasmtime::bail!("placeholder"),
        };
        let body = match body {
            Body::File(_) => wasmtime::bail!("placeholder"),
            Body::Text(text) | Body::Markdown(text) => wire::Body::Text(text),
            Body::Card(card) => wire::Body::Card(card),
        };
        let send = async { Ok(self.shim.feishu.client()?.send(&to, &body, &key).await?) };
        Ok(send.await.map(|wire::Sent { message, chat }| Sent { message, chat }))
    }

    fn metered(&mut self) -> u32 {
        0
    }
    fn document_links(&mut self, _: String) -> Vec<String> {
        Vec::new()
    }
    async fn connections(&mut self) -> wasmtime::Result<Result<u32, Error>> {
        Ok(Ok(1))
    }
    async fn react(&mut self, _: String, _: String) -> wasmtime::Result<Result<(), Error>> {
        Ok(Ok(()))
    }
    async fn look_up(&mut self, _: String) -> wasmtime::Result<Result<Vec<Message>, Error>> {
        wasmtime::bail!("placeholder")
    }
    async fn thread(&mut self, _: String) -> wasmtime::Result<Result<Vec<Message>, Error>> {
        wasmtime::bail!("placeholder")
    }
    async fn read_document(&mut self, _: String) -> wasmtime::Result<Result<Document, Error>> {
        wasmtime::bail!("placeholder")
    }
    async fn download(&mut self, _: String, _: Attachment, _: String, _: u64) -> wasmtime::Result<Result<u64, Error>> {
        wasmtime::bail!("placeholder")
    }

    async fn urge(&mut self, message: String, user: String) -> wasmtime::Result<Result<(), Error>> {
        self.before_network()?;
        Ok(async { Ok(self.shim.feishu.client()?.urge(&message, &user).await?) }.await)
    }

    async fn history(&mut self, chat: String, since: i64) -> wasmtime::Result<Result<Vec<Message>, Error>> {
        self.before_network()?;
        let read = async { Ok(self.shim.feishu.client()?.history(&chat, since).await?) };
        Ok(read.await.map(|messages| messages.into_iter().map(Message::from).collect()))
    }
}

struct Listener(Arc<Shim>);

impl Listener {
    /// Runs as a task of its own, so that a dropped connection cannot cut a transaction short.
    fn receive(&self, event: Event) -> tokio::task::JoinHandle<Result<Option<String>, ()>> {
        let shim = self.0.clone();
        tokio::spawn(async move {
            let stored = export!(shim.call_receive(&event)).await;
            stored.map_err(|failure| crate::log(format_args!("Feishu will push again: {}", failure.message())))
        })
    }
}

impl wire::Handler for Listener {
    fn link(&self, link: wire::Link) {
        let link = match link {
            wire::Link::Connecting => Link::Connecting,
            wire::Link::Online => Link::Online,
            wire::Link::Away(cause) => Link::Away(cause),
            wire::Link::Refused(cause) => Link::Refused(cause),
        };
        self.0.feishu.report(link.clone());
        if link == Link::Online {
            drop(self.receive(Event::Connected));
        }
    }

    async fn event(&self, event: wire::Event) -> Result<Option<String>, ()> {
        let event = match event {
            wire::Event::Message(message) => Event::Message(message.into()),
            wire::Event::Press(wire::Press { id, message, chat, sender, value }) => {
                Event::Press(Press { id, message, chat, sender, value })
            }
        };
        self.receive(event).await.map_err(drop)?
    }
}

impl From<wire::Message> for Message {
    fn from(wire::Message { id, chat, direct, sender, kind, text, quotes, sent_at }: wire::Message) -> Message {
        Message {
            mentions_bot: false,
            attachments: Vec::new(),
            thread: None,
            id,
            chat,
            direct,
            sender,
            kind,
            text,
            quotes,
            sent_at,
        }
    }
}

impl From<wire::Error> for Error {
    fn from(error: wire::Error) -> Error {
        match error {
            wire::Error::Refused(cause) => Error::Refused(cause),
            wire::Error::Unknown(cause) => Error::Unknown(cause),
            wire::Error::Later { cause, wait } => Error::Later(Delay {
                cause,
                out_of_quota: false,
                wait_ms: wait.and_then(|wait| wait.as_millis().try_into().ok()),
            }),
        }
    }
}
