//! What a supervisor asks of a worker.

use std::net::SocketAddr;

use anyhow::{Context, Result};
use axum::{Router, http::StatusCode, routing::get};
use horolog_client::WorkerHandle;
use tokio::net::TcpListener;

/// Goes on in the background until the process ends.
pub async fn answer(address: SocketAddr, worker: WorkerHandle) -> Result<()> {
    let listener =
        TcpListener::bind(address).await.with_context(|| format!("cannot listen for probes on {address}"))?;
    let readiness = async move || match worker.is_connected() {
        true => (StatusCode::OK, "ready\n"),
        false => (StatusCode::SERVICE_UNAVAILABLE, "not connected to a node\n"),
    };
    let routes = Router::new().route("/healthz", get("ok\n")).route("/readyz", get(readiness));
    tokio::spawn(axum::serve(listener, routes).into_future());
    Ok(())
}
