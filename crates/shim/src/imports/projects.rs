use std::sync::Arc;

use serde_json::Value;

use crate::engine::Shim;
use crate::wit::api::Failure;

pub async fn dispatch(_shim: &Arc<Shim>, method: &str, _params: Value) -> Result<Value, Failure> {
    Err(Failure::Refused(format!("there is no method {method}")))
}

impl crate::wit::project_sessions::Host for crate::engine::Call {
    async fn placeholder(&mut self) -> wasmtime::Result<()> {
        Ok(())
    }
}
