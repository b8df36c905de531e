//! Runs the TypeScript in tests/ on a fresh build.

use std::os::unix::process::CommandExt;
use std::process::Command;

use anyhow::{Context, Result};

use crate::package::{dist, release_binary};
use crate::tools::Node;

/// Builds everything, and returns a Node that is told where it is.
pub fn node() -> Result<Command> {
    let node = Node::get()?;
    let dist = dist(&node)?;
    let mut command = node.command("node");
    command.env("PA24_TEST_BIN", dist.binary).env("PA24_TEST_TARBALL", dist.tarball);
    command.env("PA24_TEST_SIMULATOR", release_binary("pa24-simulator")?);
    Ok(command)
}

/// Becomes the script, so that a signal reaches it and the shell waits while it cleans up.
pub fn exec(script: &str, arguments: &[&str]) -> Result<()> {
    Err(node()?.arg(script).args(arguments).exec()).context("cannot start node")
}
