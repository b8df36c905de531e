//! The tenant token, and calls made with it.

use std::time::{Duration, Instant};

use reqwest::RequestBuilder;
use serde_json::{Value, json};
use tokio::sync::Mutex;
use tokio::time::timeout;

use crate::client::{Client, TIMEOUT};
use crate::error::{Error, Failure};

const RENEW_EARLY: Duration = Duration::from_secs(180);
const INVALID_TOKEN: i64 = 99991663;

/// The lock is held while renewing, so there is one renewer.
pub(crate) type TenantToken = Mutex<Option<Token>>;

pub(crate) struct Token {
    value: String,
    asked: Instant,
    good_for: Duration,
}

impl Client {
    /// Proves the host, the id and the secret by asking for a tenant token. The call is not metered.
    pub async fn check(&self) -> Result<(), Error> {
        self.fetch_token().await.map(drop)
    }

    /// Makes a call as the bot and gives the reply's `data`.
    pub(crate) async fn call(&self, request: impl Fn() -> RequestBuilder) -> Result<Value, Error> {
        Ok(self.as_bot(|token| self.data(request(), token)).await??)
    }

    pub(crate) async fn data(&self, request: RequestBuilder, token: String) -> Result<Value, Failure> {
        Ok(self.exchange(request, Some(&token)).await?["data"].take())
    }

    /// The outcome of `attempt` with the tenant token, or an error if there is no token. A token can die early (or
    /// outlast a suspended laptop's idea of the time), so an attempt that is turned away for its token is made once
    /// more with a new one.
    pub(crate) async fn as_bot<T, F>(&self, attempt: impl Fn(String) -> F) -> Result<Result<T, Failure>, Error>
    where
        F: Future<Output = Result<T, Failure>>,
    {
        let token = self.tenant_token(None).await?;
        match attempt(token.clone()).await {
            Err(failure) if failure.code() == Some(INVALID_TOKEN) => {}
            first => return Ok(first),
        }
        let renewed = self.tenant_token(Some(&token)).await?;
        Ok(attempt(renewed).await)
    }

    /// The cached token, unless it is old or is the `rejected` one.
    async fn tenant_token(&self, rejected: Option<&str>) -> Result<String, Error> {
        let turn = timeout(TIMEOUT, self.token.lock()).await;
        let mut cached = turn.map_err(|_| Error::later("Feishu is slow to issue a token"))?;
        let usable =
            cached.take().filter(|token| token.asked.elapsed() < token.good_for && Some(&*token.value) != rejected);
        let token = match usable {
            Some(token) => token,
            None => self.fetch_token().await?,
        };
        Ok(cached.insert(token).value.clone())
    }

    async fn fetch_token(&self) -> Result<Token, Error> {
        let asked = Instant::now();
        let login = json!({ "app_id": self.app.id, "app_secret": self.app.secret });
        let request = self.http.post(self.url("/open-apis/auth/v3/tenant_access_token/internal")).json(&login);
        let reply = self.exchange(request, None).await.map_err(Failure::harmless)?;
        let value = reply["tenant_access_token"].as_str().ok_or_else(|| Error::later("Feishu's reply has no token"))?;
        let life = Duration::from_secs(reply["expire"].as_u64().unwrap_or_default());
        Ok(Token { value: value.to_owned(), asked, good_for: life.saturating_sub(RENEW_EARLY) })
    }
}
