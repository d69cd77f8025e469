//! Finding the server that takes writes, and following it.

use std::{io::ErrorKind, time::Duration};

use futures_util::{StreamExt, stream::FuturesOrdered};
use sqlx::{ConnectOptions, Connection};
use url::Url;

use super::{CONNECT_WITHIN, Options, Pools, Server, ServerDriver, Session};
use crate::{Error, Result};

const ANSWER_WITHIN: Duration = Duration::from_secs(15);
const BETWEEN_SEARCHES: Duration = Duration::from_millis(250);

/// `//USER@A,B/NAME` is `SCHEME://USER@A/NAME` and `SCHEME://USER@B/NAME`.
pub(crate) fn one_for_each_host(scheme: &str, rest: &str) -> Vec<String> {
    let Some(rest) = rest.strip_prefix("//") else { return vec![format!("{scheme}:{rest}")] };
    let (authority, tail) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
    let (login, hosts) = authority.split_at(authority.rfind('@').map_or(0, |at| at + 1));
    hosts.split(',').map(|host| format!("{scheme}://{login}{host}{tail}")).collect()
}

/// The error is [`Error::Unavailable`] if waiting may help, and [`Error::Setup`] if the URL is at fault.
pub(crate) async fn connect<S: Server>(options: &Options<S>) -> Result<Session<S>> {
    let (cause, may_pass) = match tokio::time::timeout(CONNECT_WITHIN, options.connect()).await {
        Ok(Ok(session)) => return Ok(session),
        // That is how a certificate is refused.
        Ok(Err(sqlx::Error::Io(cause))) if cause.kind() == ErrorKind::InvalidData => (cause.to_string(), false),
        Ok(Err(sqlx::Error::Io(cause))) => (cause.to_string(), can_be_found(S::address(options)).await),
        Ok(Err(sqlx::Error::Database(cause))) => (cause.message().to_owned(), S::is_passing(&*cause)),
        Ok(Err(cause)) => (cause.to_string(), false),
        Err(_) => ("it gave no answer".to_owned(), true),
    };
    let message = format!("cannot connect to {}: {cause}", S::place(options));
    Err(if may_pass { Error::Unavailable(message) } else { Error::Setup(format!("{message}; check the database URL")) })
}

/// For what a starting node asks on a connection of its own. One that has fallen silent would keep it for ever.
pub(crate) async fn in_time<T, E: From<sqlx::Error>>(work: impl Future<Output = Result<T, E>>) -> Result<T, E> {
    let silent = |_| sqlx::Error::Io(std::io::Error::new(ErrorKind::TimedOut, "it gave no answer"));
    tokio::time::timeout(ANSWER_WITHIN, work).await.map_err(silent)?
}

async fn can_be_found(address: Option<String>) -> bool {
    match address {
        Some(address) => tokio::net::lookup_host(address).await.is_ok(),
        None => true,
    }
}

async fn connect_to_writable<S: Server>(url: &Url) -> Result<Session<S>> {
    let options = S::options(url)?;
    let mut session = connect::<S>(&options).await?;
    match tokio::time::timeout(CONNECT_WITHIN, S::takes_writes(&mut session)).await {
        Ok(Ok(true)) => Ok(session),
        Ok(Ok(false)) => Err(Error::Unavailable(format!("{} only reads", S::place(&options)))),
        _ => Err(Error::Unavailable(format!("{} took the login and then gave no answer", S::place(&options)))),
    }
}

/// The first host that takes writes, from `first` on and then from the start, with its index.
pub(crate) async fn find_writable<S: Server>(hosts: &[Url], first: usize) -> Result<(usize, Session<S>)> {
    let order = (first..hosts.len()).chain(0..first);
    let attempt = |index: usize| async move { (index, connect_to_writable::<S>(&hosts[index]).await) };
    let mut attempts = order.map(attempt).collect::<FuturesOrdered<_>>();
    let mut failures = Vec::new();
    while let Some((index, outcome)) = attempts.next().await {
        match outcome {
            Ok(connection) => return Ok((index, connection)),
            Err(failure) => failures.push(failure),
        }
    }
    let may_pass = failures.iter().any(Error::is_outage);
    let cause = |failure| if let Error::Unavailable(cause) = failure { cause } else { failure.to_string() };
    let causes = failures.into_iter().map(cause).collect::<Vec<_>>().join("; ");
    Err(if may_pass { Error::Unavailable(causes) } else { Error::Setup(causes) })
}

impl<S: Server> ServerDriver<S> {
    /// Whenever a connection fails, reads the certificates anew and looks for the host that takes writes. It goes on
    /// until it is dropped.
    pub(super) async fn follow_hosts(&self) {
        let Pools { engine, api, hosts, first_host, .. } = &*self.0;
        let mut host = *first_host;
        loop {
            self.0.connection_failed.notified().await;
            let before = host;
            // The present host comes first, so that a former primary which comes back is not taken for the true one.
            if hosts.len() > 1
                && let Ok((writable, connection)) = find_writable::<S>(hosts, host).await
            {
                host = writable;
                let _ = tokio::time::timeout(CONNECT_WITHIN, connection.close()).await;
            }
            if let Ok(options) = S::options(&hosts[host]) {
                if host != before {
                    tracing::warn!("going on with {}, which now takes writes", S::place(&options));
                }
                engine.set_connect_options(options.clone());
                api.set_connect_options(options);
            }
            if host != before {
                self.close_idle_connections();
            }
            tokio::time::sleep(BETWEEN_SEARCHES).await;
        }
    }
}
