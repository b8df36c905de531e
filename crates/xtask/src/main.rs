//! Build chores, run as `cargo xtask TASK`.

mod component;
mod shell;
mod tools;

use std::env;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use component::Variant;

const USAGE: &str = "usage: cargo xtask TASK

  component [--drill]  build target/component/pa24.wasm, which the shim embeds";

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<()> {
    // Read now, not when compiled: two checkouts may share a target folder, and so this binary.
    let manifest = env::var_os("CARGO_MANIFEST_DIR").context("run this as `cargo xtask`")?;
    env::set_current_dir(Path::new(&manifest).join("../.."))?;

    let arguments: Vec<String> = env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["component"] => component::build(Variant::Product).map(drop),
        ["component", "--drill"] => component::build(Variant::Drill).map(drop),
        [] | ["help" | "--help" | "-h"] => {
            println!("{USAGE}");
            Ok(())
        }
        _ => bail!("there is no task `{}`\n\n{USAGE}", arguments.join(" ")),
    }
}
