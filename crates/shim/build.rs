//! The binary embeds the component, which has a toolchain and a build of its own.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if !std::path::Path::new("../../target/component/pa24.wasm").exists() {
        println!("cargo::error=the component is not built yet: run `cargo xtask component` first");
    }
}
