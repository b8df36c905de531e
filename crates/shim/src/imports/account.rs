use pa24_feishu as wire;

use crate::engine::{Call, Shim};
use crate::variable;
use crate::wit::feishu::Login;

#[derive(Default)]
pub struct Account {}

/// A client for the app whose id and secret `login` names.
pub fn client(_shim: &Shim, login: &Login) -> Result<wire::Client, String> {
    let read = |name| variable(name).ok_or_else(|| format!("{name} is not set. Set it and restart the assistant"));
    let base_url = variable("PA24_FEISHU_BASE_URL").unwrap_or_else(|| "https://open.feishu.cn".into());
    let app = wire::App { base_url, id: read(&login.app_id_env)?, secret: read(&login.app_secret_env)? };
    wire::Client::new(app).map_err(|error| error.to_string())
}

/// The owner's access token, refreshed if need be or if it is the `rejected` one. None without their consent.
pub async fn user_token(_shim: &Shim, _rejected: Option<&str>) -> Option<String> {
    None
}

impl crate::wit::account::Host for Call {
    async fn placeholder(&mut self) -> wasmtime::Result<()> {
        Ok(())
    }
}
