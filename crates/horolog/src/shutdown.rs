//! The request to stop, for commands that run until they get one.

use anyhow::{Context, Result};
use tokio_util::sync::CancellationToken;

/// As shells report an end by SIGINT.
const INTERRUPTED: i32 = 130;

/// A token that SIGTERM or Ctrl-C cancels. A Ctrl-C after that ends the process at once.
pub fn on_signal() -> Result<CancellationToken> {
    let (mut terminate, mut interrupt) = listen().context("cannot listen for signals")?;
    let token = CancellationToken::new();
    let shutdown = token.clone();
    tokio::spawn(async move {
        tokio::select! {
            _ = terminate.recv() => tracing::info!("stopping on SIGTERM"),
            _ = interrupt.recv() => tracing::info!("stopping; press Ctrl-C again to quit without waiting"),
        }
        shutdown.cancel();
        // Not on a second SIGTERM, which supervisors send to a process and then to its group.
        interrupt.recv().await;
        std::process::exit(INTERRUPTED);
    });
    Ok(token)
}

#[cfg(unix)]
fn listen() -> std::io::Result<(tokio::signal::unix::Signal, tokio::signal::unix::Signal)> {
    use tokio::signal::unix::{SignalKind, signal};
    Ok((signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?))
}

#[cfg(windows)]
fn listen() -> std::io::Result<(tokio::signal::windows::CtrlShutdown, tokio::signal::windows::CtrlC)> {
    Ok((tokio::signal::windows::ctrl_shutdown()?, tokio::signal::windows::ctrl_c()?))
}
