//! Builds the component that the shim embeds.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Mutex;

use anyhow::{Context, Result};
use walrus::{ImportKind, ModuleConfig};
use wit_component::ComponentEncoder;

use crate::shell::{Run, contents, digest, remake, root, step, target, write_if_changed};
use crate::tools::{WASM, wasm_cargo};

/// Builds the component and returns its path, which is in the checkout wherever cargo builds.
pub fn build() -> Result<PathBuf> {
    // Once a run, since asking cargo again after the drill's build would compile it again.
    static BUILT: Mutex<Option<PathBuf>> = Mutex::new(None);
    let mut built = BUILT.lock().expect("no build panics");
    let path = built.take().map_or_else(build_anew, Ok)?;
    Ok(built.insert(path).clone())
}

fn build_anew() -> Result<PathBuf> {
    step("Building the component");
    let module = compile("")?;
    let path = root().join("target/component/pa24.wasm");
    let inputs = digest(&[&module, include_bytes!("component.rs")]);
    remake(&path, &path.with_extension("stamp"), &inputs, || write_if_changed(&path, &encode(&module)?, 0o644))?;
    Ok(path)
}

/// The same for a component that traps on demand, for the test of the shim's limits.
pub fn build_drill() -> Result<PathBuf> {
    // cargo keeps one build of a cdylib, whatever its features, so asking it every time would rebuild both.
    let product = build()?;
    let inputs = contents(&product)? + &contents(&root().join("crates/component"))?;
    let path = product.with_file_name("drill.wasm");
    remake(&path, &path.with_extension("stamp"), &inputs, || {
        step("Building the drill component");
        write_if_changed(&path, &encode(&compile("drill")?)?, 0o644)
    })?;
    Ok(path)
}

fn compile(features: &str) -> Result<Vec<u8>> {
    cargo("build")?.args(["--features", features]).run()?;
    Ok(fs::read(target().join("wasm").join(WASM).join("component/pa24_component.wasm"))?)
}

/// A cargo command on the component crate. It has a target folder of its own, as it may have its own compiler.
pub fn cargo(subcommand: &str) -> Result<Command> {
    let mut cargo = wasm_cargo()?;
    cargo.args([subcommand, "--package", "pa24-component", "--profile", "component", "--target", WASM]);
    cargo.arg("--target-dir").arg(target().join("wasm"));
    Ok(cargo)
}

fn encode(module: &[u8]) -> Result<Vec<u8>> {
    let encoded = ComponentEncoder::default().validate(true).module(&without_wasm_bindgen(module)?)?.encode();
    encoded.context("the component may import only what wit/world.wit names")
}

/// rrule turns on chrono's JavaScript clock, which nothing of ours calls. Its imports become traps.
fn without_wasm_bindgen(bytes: &[u8]) -> Result<Vec<u8>> {
    let mut module = ModuleConfig::new().generate_producers_section(false).parse(bytes)?;
    module.customs.remove_raw("__wasm_bindgen_unstable");

    // A WIT name cannot start with an underscore.
    let exports = module.exports.iter().filter(|export| export.name.starts_with("__"));
    for export in exports.map(|export| export.id()).collect::<Vec<_>>() {
        module.exports.delete(export);
    }

    let imports = module.imports.iter().filter(|import| import.module.starts_with("__wbindgen"));
    for import in imports.map(|import| import.kind.clone()).collect::<Vec<_>>() {
        if let ImportKind::Function(function) = import {
            module.replace_imported_func(function, |(body, _)| {
                body.unreachable();
            })?;
        }
    }

    walrus::passes::gc::run(&mut module);
    Ok(module.emit_wasm())
}
