//! The pools of one node to a database server, which any number of other nodes may share.

mod abandoned;
mod connection;
mod hosts;
mod kept;

use std::{fmt::Debug, sync::Arc, time::Duration};

use futures_util::future::BoxFuture;
use sqlx::{Database, Pool, error::DatabaseError, pool::PoolOptions};
use tokio::sync::Notify;
use url::Url;

pub(crate) use self::hosts::find_writable;
pub(super) use self::hosts::{connect, in_time, one_for_each_host};
use self::{
    abandoned::StandbyWatch,
    connection::ServerConnection,
    kept::{IDLE_AT_MOST, KeptConnections},
};
use super::{
    Dialect, Mode, Purpose, Statement,
    driver::{Connection, Driver, Take},
};
use crate::{Error, Result};

/// For the engine's own tasks, and the shares of leases, chores and tokens.
const ENGINE_CONNECTIONS: u32 = 10;
const API_CONNECTIONS: u32 = 6;
const CONNECT_WITHIN: Duration = Duration::from_secs(5);
const BETWEEN_TRIES: Duration = Duration::from_millis(500);
/// A frozen node loses its locks after this long, whether the database waits to hear from it or to send.
pub(super) const FROZEN_AFTER: Duration = Duration::from_secs(3);

pub(crate) type Session<S> = <<S as Server>::Database as Database>::Connection;
pub(crate) type Options<S> = <Session<S> as sqlx::Connection>::Options;

/// What differs between kinds of server, other than their SQL.
pub(crate) trait Server: Debug + Send + Sync + Sized + 'static {
    type Database: Database<Connection: Sync>;

    /// What to tell the operator while commits wait.
    const LACKS_A_STANDBY: &'static str;

    /// Options keep the certificates that they have once read, so only new ones see a renewal.
    fn options(url: &Url) -> Result<Options<Self>>;

    /// For messages.
    fn place(options: &Options<Self>) -> String;

    /// As `HOST:PORT`. `None` for a socket.
    fn address(options: &Options<Self>) -> Option<String>;

    /// Whether a login was refused by a server that is starting, stopping or full.
    fn is_passing(refusal: &(dyn DatabaseError + 'static)) -> bool;

    fn takes_writes(session: &mut Session<Self>) -> impl Future<Output = sqlx::Result<bool>> + Send;

    /// Whether any commit has waited a second for a synchronous standby. With one that keeps up, some commit is always
    /// waiting, but none for long.
    fn commits_wait(session: &mut Session<Self>) -> impl Future<Output = sqlx::Result<bool>> + Send;

    fn dialect(&self) -> &'static dyn Dialect;

    fn pool_options(&self) -> PoolOptions<Self::Database> {
        PoolOptions::new()
    }

    /// As [`Connection::fetch`].
    fn fetch(
        &self,
        session: &mut Session<Self>,
        statement: Statement,
        take: Take<'_>,
    ) -> impl Future<Output = Result<()>> + Send;

    /// As [`Driver::watch`].
    fn watch(&self, pool: &Pool<Self::Database>, heard: &(dyn Fn(&str) + Sync)) -> impl Future<Output = ()> + Send;
}

#[derive(Debug)]
pub(super) struct ServerDriver<S: Server>(Arc<Pools<S>>);

struct Pools<S: Server> {
    server: S,
    engine: Pool<S::Database>,
    api: Pool<S::Database>,
    kept: KeptConnections<S::Database>,
    hosts: Vec<Url>,
    first_host: usize,
    connection_failed: Notify,
    standby_watch: StandbyWatch,
}

/// The hosts' URLs may have a password.
impl<S: Server> Debug for Pools<S> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.server.fmt(out)
    }
}

impl<S: Server> Clone for ServerDriver<S> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

/// For a node, it tries again for as long as the database is down.
pub(super) async fn open_when_up<T, F>(purpose: Purpose, try_to_open: impl Fn() -> F) -> Result<T>
where
    F: Future<Output = Result<T>>,
{
    let mut told = String::new();
    loop {
        match try_to_open().await {
            outcome if purpose != Purpose::Node => return outcome,
            Err(Error::Unavailable(cause)) if cause != told => {
                tracing::warn!("waiting for the database, and not ready until it is up: {cause}");
                told = cause;
            }
            Err(Error::Unavailable(_)) => {}
            outcome => return outcome,
        }
        tokio::time::sleep(BETWEEN_TRIES).await;
    }
}

impl<S: Server> ServerDriver<S> {
    pub fn new(server: S, hosts: Vec<Url>, first_host: usize) -> Result<Self> {
        let options = S::options(&hosts[first_host])?;
        let pool = |size| {
            // The timeout covers logging in, so a shorter one would keep a node from a database that it has just reached.
            let pool = server.pool_options().max_connections(size).acquire_timeout(CONNECT_WITHIN);
            pool.test_before_acquire(false).idle_timeout(IDLE_AT_MOST).connect_lazy_with(options.clone())
        };
        Ok(Self(Arc::new(Pools {
            engine: pool(ENGINE_CONNECTIONS),
            api: pool(API_CONNECTIONS),
            server,
            kept: KeptConnections::new(),
            hosts,
            first_host,
            connection_failed: Notify::new(),
            standby_watch: StandbyWatch::default(),
        })))
    }

    /// What silenced one connection has most likely silenced the others, and finding that out costs a deadline for each.
    fn close_idle_connections(&self) {
        self.0.kept.close();
        for pool in [&self.0.engine, &self.0.api] {
            while let Some(connection) = pool.try_acquire() {
                drop(connection.detach());
            }
        }
    }
}

impl<S: Server> Driver for ServerDriver<S> {
    fn dialect(&self) -> &'static dyn Dialect {
        self.0.server.dialect()
    }

    fn is_clustered(&self) -> bool {
        true
    }

    fn connect(&self, mode: Mode) -> BoxFuture<'_, Result<Box<dyn Connection>>> {
        Box::pin(async move {
            let pool = if mode.is_call() { &self.0.api } else { &self.0.engine };
            let connection = match self.0.kept.take(mode) {
                Some(connection) => connection,
                None => pool.acquire().await?,
            };
            Ok(Box::new(ServerConnection::new(self.clone(), connection, mode)) as Box<dyn Connection>)
        })
    }

    fn note_outage(&self) {
        self.0.connection_failed.notify_one();
    }

    fn lacks_a_standby(&self) -> bool {
        self.0.standby_watch.commits_wait()
    }

    fn watch<'a>(&'a self, heard: &'a (dyn Fn(&str) + Sync)) -> BoxFuture<'a, ()> {
        Box::pin(async move {
            tokio::join!(self.0.server.watch(&self.0.engine, heard), self.follow_hosts());
        })
    }

    fn close(&self) -> BoxFuture<'_, ()> {
        Box::pin(async {
            // From here on the pools count as closed, so that no connection is kept again.
            let engine_closed = self.0.engine.close();
            let api_closed = self.0.api.close();
            self.0.kept.close();
            tokio::join!(engine_closed, api_closed);
        })
    }
}
