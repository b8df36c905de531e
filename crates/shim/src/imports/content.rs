use crate::wit::content::{Extract, Host};

impl Host for crate::engine::Call {
    async fn text_of(&mut self, _: String, _: u32) -> wasmtime::Result<Result<Extract, String>> {
        wasmtime::bail!("placeholder")
    }
    async fn shrink(&mut self, _: String) -> wasmtime::Result<Result<String, String>> {
        wasmtime::bail!("placeholder")
    }
    async fn transcribe(&mut self, _: String) -> wasmtime::Result<Option<Result<String, String>>> {
        wasmtime::bail!("placeholder")
    }
}
