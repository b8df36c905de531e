impl crate::wit::project_sessions::Host for crate::engine::Call {
    async fn placeholder(&mut self) -> wasmtime::Result<()> {
        Ok(())
    }
}
