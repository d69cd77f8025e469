//! `horolog serve`: a node, and optionally a manifest and a worker with it.

mod manifest;

use std::{
    env,
    net::SocketAddr,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use horolog_client::{Client, Connection};
use horolog_core::violation::check_name;
use horolog_server::{Alerts, Config, ConsoleUrl, MeasuredJobs, Server, SignOnSettings, TlsFiles};
use tokio_util::sync::CancellationToken;

use crate::{apply, token_file, watch::Watch, worker};

const SHORTEST_TOKEN: usize = 16;

const EXAMPLES: &str = "\
Examples:
  horolog serve --apply jobs.yaml --worker worker.yaml
  HOROLOG_DATABASE_URL=postgres://horolog@db/horolog horolog serve --listen 0.0.0.0:7460

The first token is read from HOROLOG_ADMIN_TOKEN. Without it, one is made and saved where your other commands find it.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// postgres://USER@HOST/DATABASE, mysql://USER@HOST/DATABASE or sqlite:PATH; a URL with a password belongs in the variable
    #[arg(long, env = "HOROLOG_DATABASE_URL", hide_env_values = true, value_name = "URL")]
    #[arg(default_value = "sqlite:horolog.db")]
    database: String,
    /// The address for gRPC and HTTP
    #[arg(long, env = "HOROLOG_LISTEN", hide_env_values = true, value_name = "ADDRESS")]
    #[arg(default_value = "127.0.0.1:7460", value_parser = listen_address)]
    listen: SocketAddr,
    /// Apply this manifest at start, and again whenever it changes
    #[arg(long, value_name = "MANIFEST")]
    apply: Option<PathBuf>,
    /// Run this worker file in the same process
    #[arg(long, value_name = "WORKER_FILE")]
    worker: Option<PathBuf>,
    /// Send alerts through the mail server and to the webhooks in this file
    #[arg(long, env = "HOROLOG_ALERTS", hide_env_values = true, value_name = "FILE")]
    alerts: Option<PathBuf>,
    /// Where people open the console, for sign-on and the links in alerts, such as https://horolog.example.com
    #[arg(long, env = "HOROLOG_CONSOLE_URL", hide_env_values = true, value_name = "URL")]
    console_url: Option<String>,
    /// Give these jobs metrics of their own, such as their last success: GROUP/NAME, GROUP/* or *, separated by commas
    #[arg(long, env = "HOROLOG_JOB_METRICS", hide_env_values = true, value_name = "PATTERNS", value_delimiter = ',')]
    job_metrics: Vec<String>,
    /// The most jobs that one pattern of --job-metrics takes in
    #[arg(long, env = "HOROLOG_JOB_METRICS_LIMIT", hide_env_values = true, value_name = "N")]
    #[arg(default_value_t = 500, value_parser = clap::value_parser!(u32).range(1..))]
    job_metrics_limit: u32,
    /// Let people sign in to the console through the OpenID Connect provider in this file; it takes --console-url
    #[arg(long, env = "HOROLOG_SIGN_ON", hide_env_values = true, value_name = "FILE")]
    sign_on: Option<PathBuf>,
    /// Answer calls, but fire and start nothing
    #[arg(long)]
    standby: bool,
    /// What `status` and history call this node [default: its host and port]
    #[arg(long, env = "HOROLOG_NODE_NAME", hide_env_values = true)]
    name: Option<String>,
    /// Serve TLS with this PEM certificate chain, which is read again when it changes
    #[arg(long, env = "HOROLOG_SERVE_TLS_CERT", hide_env_values = true, value_name = "FILE")]
    #[arg(requires = "tls_key", help_heading = "TLS")]
    tls_cert: Option<PathBuf>,
    /// The key of that certificate
    #[arg(long, env = "HOROLOG_SERVE_TLS_KEY", hide_env_values = true, value_name = "FILE")]
    #[arg(requires = "tls_cert", help_heading = "TLS")]
    tls_key: Option<PathBuf>,
    /// Take only clients with a certificate from an authority in this PEM file
    #[arg(long, env = "HOROLOG_SERVE_TLS_CLIENT_CA", hide_env_values = true, value_name = "FILE")]
    #[arg(requires = "tls_cert", help_heading = "TLS")]
    tls_client_ca: Option<PathBuf>,
}

pub fn listen_address(text: &str) -> Result<SocketAddr, &'static str> {
    let mut found = std::net::ToSocketAddrs::to_socket_addrs(text.trim()).into_iter().flatten();
    found.next().ok_or("write a host and a port, such as 127.0.0.1:7460 or 0.0.0.0:7460")
}

fn given_token(variable: &str) -> Result<Option<String>> {
    let Some(given) = env::var_os(variable).filter(|token| !token.is_empty()) else { return Ok(None) };
    let token = given.to_string_lossy().trim().to_owned();
    ensure!(token.len() >= SHORTEST_TOKEN, "{variable} is too short; use {SHORTEST_TOKEN} characters or more");
    let sendable = token.chars().all(|character| character.is_ascii_graphic());
    ensure!(sendable, "{variable} cannot be sent in a header; use only ASCII letters, digits and punctuation");
    Ok(Some(token))
}

/// An empty variable names no job.
fn measured_jobs(patterns: &[String], limit: u32) -> Result<MeasuredJobs> {
    let given = patterns.iter().filter(|text| !text.trim().is_empty());
    let patterns = given.map(|text| text.parse().map_err(|fix| format!("{text:?} is no pattern; {fix}")));
    let measured = patterns.collect::<Result<_, _>>().and_then(|patterns| MeasuredJobs::new(patterns, limit as usize));
    measured.map_err(|fix| anyhow!("--job-metrics is wrong: {fix}"))
}

fn read_sign_on(file: &Path, console: Option<ConsoleUrl>) -> Result<SignOnSettings> {
    let console = console.context("--sign-on needs --console-url, which is where the provider sends people back to")?;
    Ok(SignOnSettings::read(file, console)?)
}

pub async fn run(args: Args, shutdown: CancellationToken) -> Result<()> {
    // A mistake in either file stops the start before anything has been created.
    let watch = args.apply.as_ref().map(|file| Watch::new([file]));
    if let Some(file) = &args.apply {
        ensure!(file.as_os_str() != "-", "--apply follows a file and cannot read standard input; use `horolog apply`");
        apply::check_file(file)?;
    }
    args.worker.as_deref().map(worker::check).transpose()?;
    args.name.iter().try_for_each(|name| check_name("--name", name))?;
    let measured_jobs = measured_jobs(&args.job_metrics, args.job_metrics_limit)?;
    let alerts = args.alerts.as_deref().map(Alerts::read).transpose()?.unwrap_or_default();
    // Not by clap, whose refusal would repeat a password in it.
    let console_url = args.console_url.filter(|url| !url.is_empty()).map(|url| url.parse::<ConsoleUrl>());
    let console_url = console_url.transpose().map_err(|fix| anyhow!("--console-url is wrong: {fix}"))?;
    let sign_on = args.sign_on.as_deref().map(|file| read_sign_on(file, console_url.clone())).transpose()?;
    let token = given_token("HOROLOG_ADMIN_TOKEN")?.map_or_else(token_file::load_or_create, Ok)?;
    let tls = args.tls_cert.zip(args.tls_key).map(|(cert, key)| TlsFiles { cert, key, client_ca: args.tls_client_ca });
    let scheme = if tls.is_some() { "https" } else { "http" };
    let host = gethostname::gethostname().to_string_lossy().into_owned();
    let config = Config {
        database_url: args.database,
        listen: args.listen,
        host,
        name: args.name,
        admin_token: token.clone(),
        worker_token: given_token("HOROLOG_WORKER_TOKEN")?,
        metrics_token: given_token("HOROLOG_METRICS_TOKEN")?,
        measured_jobs,
        alerts: alerts.linking_to(console_url),
        sign_on,
        standby: args.standby,
        tls,
    };
    let Some(server) = shutdown.run_until_cancelled(Server::start(config)).await else { return Ok(()) };
    let mut server = server?;
    tracing::info!(node = server.name(), standby = args.standby, "listening on {scheme}://{}", server.address());
    tracing::info!("the console is at {scheme}://{}/console", server.address());
    if scheme == "http" && !server.address().ip().is_loopback() {
        tracing::warn!("tokens cross the network unencrypted; give --tls-cert and --tls-key, or end TLS in a proxy");
    }
    let connection = Connection::over(server.channel(), token);
    let outcome = tokio::select! {
        outcome = accompany(connection, args.apply.zip(watch), args.worker, shutdown) => outcome,
        () = server.failed() => Err(anyhow!("a part of the node has failed; the lines above have the cause")),
    };
    server.stop().await;
    tracing::info!("stopped");
    outcome
}

/// Returns after `shutdown`, once the worker has drained. It needs the node until then.
async fn accompany(
    connection: Connection,
    manifest: Option<(PathBuf, Watch)>,
    worker: Option<PathBuf>,
    shutdown: CancellationToken,
) -> Result<()> {
    let client = Client::new(connection.clone());
    if let Some((file, _)) = &manifest {
        let applied = shutdown.run_until_cancelled(manifest::apply(&client, file)).await;
        applied.transpose().context("the manifest was not applied")?;
    }
    let following = async {
        match manifest {
            Some((file, watch)) => manifest::follow(&client, &file, watch).await,
            None => std::future::pending().await,
        }
    };
    let working = async {
        match &worker {
            Some(file) => worker::run(file, connection, None, shutdown.clone()).await?,
            None => shutdown.cancelled().await,
        }
        Ok(())
    };
    tokio::select! {
        outcome = working => outcome,
        () = following => bail!("the manifest is no longer followed"),
    }
}
