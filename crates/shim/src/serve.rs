//! `pa24 serve`: takes the lock, opens the ledger, and runs until told to stop.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use pa24_postgres::Server;
use tokio::signal::unix::{SignalKind, signal};

use crate::engine::{Artifact, Shim, export};
use crate::home::Home;
use crate::timer::{Clock, Timer};
use crate::wit::api::Failure;
use crate::{log, socket, variable};

/// How long sends in flight get to record their receipts. dsh allows a plugin 5 s in all.
const GRACE: Duration = Duration::from_secs(2);

pub async fn serve(artifact: &Artifact, home: Home, clock: Clock, until_stdin_closes: bool) -> Result<()> {
    let told_to_stop = stop_signal(until_stdin_closes)?;
    let _lock = home.claim()?;
    let shim = Shim::new(artifact, home, clock)?;
    shim.webhook.open()?;
    let wiring = export!(shim.call_configure(true)).await.map_err(Failure::into_error)?;
    wiring.problems.into_iter().chain(shim.home.ignored_workspace()).for_each(log);

    let server = match variable(&wiring.pg_dsn_env) {
        Some(dsn) => Server::outside(&dsn).await.with_context(|| format!("cannot use {}", wiring.pg_dsn_env))?,
        None => Server::private(&shim.home.state, &shim.home.sockets).await?,
    };
    shim.database.attach(&server);
    let outcome = run(&shim, told_to_stop).await;
    shim.feishu.disconnect();
    let _ = tokio::time::timeout(GRACE, shim.timer.quiet()).await;
    server.stop().await;
    outcome
}

async fn run(shim: &Arc<Shim>, told_to_stop: impl Future<Output = ()>) -> Result<()> {
    export!(shim.call_open()).await.map_err(Failure::into_error)?;
    let listener = socket::bind(&shim.home)?;
    log(format_args!("serving, on {}", shim.database.describe()));
    let outcome = tokio::select! {
        failed = socket::listen(shim.clone(), listener) => failed,
        () = Timer::run(shim.clone()) => Ok(()),
        () = told_to_stop => Ok(()),
    };
    let _ = std::fs::remove_file(shim.home.socket());
    outcome
}

/// Listens from now on, so that a signal during the start still ends in a clean stop.
fn stop_signal(until_stdin_closes: bool) -> Result<impl Future<Output = ()>> {
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        let (mut input, mut nowhere) = (tokio::io::stdin(), tokio::io::sink());
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
            _ = tokio::io::copy(&mut input, &mut nowhere), if until_stdin_closes => {}
        }
    })
}
