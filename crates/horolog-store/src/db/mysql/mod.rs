//! MySQL and MariaDB, as a kind of [`Server`].

mod dialect;
mod errors;
mod id_blocks;
mod literals;
mod locks;
mod migrate;
mod rows;
mod session;
mod settings;
mod upkeep;
mod url;
mod writes;

use std::sync::atomic::{AtomicUsize, Ordering};

use ::url::Url;
use horolog_core::refusal::Refusal;
use sqlx::{
    AssertSqlSafe, ConnectOptions, Connection, Executor, MySqlConnection, MySqlPool, Row,
    error::DatabaseError,
    mysql::{MySqlConnectOptions, MySqlPoolOptions, MySqlRow},
};

pub(super) use self::dialect::MYSQL;
pub use self::url::MySqlUrl;
use self::{
    dialect::{MARIADB, MySqlDialect},
    settings::Settings,
};
use super::{
    Dialect, Purpose, Statement,
    driver::Take,
    server::{self, Server, ServerDriver},
};
use crate::{Error, Result};

#[derive(Debug)]
pub(crate) struct MySql {
    dialect: &'static MySqlDialect,
    /// The server's `max_allowed_packet`.
    largest_message: AtomicUsize,
    /// What the node warned of when it started.
    first_warnings: Vec<String>,
}

pub(super) async fn open(url: MySqlUrl, purpose: Purpose) -> Result<ServerDriver<MySql>> {
    let (first_host, mut connection) = server::find_writable::<MySql>(&url.hosts, 0).await?;
    let place = MySql::place(&MySql::options(&url.hosts[first_host])?);
    let settings = Settings::read(&mut connection).await?;
    let dialect = if settings.is_mariadb() { &MARIADB } else { &MYSQL };
    if purpose != Purpose::Reading {
        let faults = settings.faults();
        if !faults.is_empty() {
            return Err(Error::Setup(format!("{place} cannot keep Horolog's promises: {}", faults.join("; "))));
        }
        for warning in settings.warnings() {
            tracing::warn!("{place}: {warning}");
        }
        run(&mut connection, &session::set_up(dialect)).await?;
        migrate::run_pending(&mut connection, &place).await?;
    }
    server::in_time(connection.close()).await?;
    let server =
        MySql { dialect, largest_message: settings.largest_message().into(), first_warnings: settings.warnings() };
    ServerDriver::new(server, url.hosts, first_host)
}

/// For what a node asks apart from its transactions.
async fn run(connection: &mut MySqlConnection, sql: &str) -> sqlx::Result<Vec<MySqlRow>> {
    server::in_time(connection.fetch_all(sqlx::raw_sql(AssertSqlSafe(sql.to_owned())))).await
}

/// For a query that gives one number, or NULL.
async fn number(connection: &mut MySqlConnection, sql: &str) -> sqlx::Result<Option<i64>> {
    run(connection, sql).await?.pop().ok_or(sqlx::Error::RowNotFound)?.try_get_unchecked(0)
}

impl Server for MySql {
    type Database = sqlx::MySql;

    const LACKS_A_STANDBY: &'static str =
        "MySQL's commits wait for a semi-synchronous replica; bring one back, or turn semi-synchronous replication off";

    fn options(url: &Url) -> Result<MySqlConnectOptions> {
        let options = MySqlConnectOptions::from_url(url)
            .map_err(|cause| Error::Setup(format!("the database URL is wrong ({cause}); check its parameters")))?;
        Ok(options.disable_statement_logging())
    }

    fn place(options: &MySqlConnectOptions) -> String {
        match options.get_socket() {
            Some(socket) => format!("MySQL at {}", socket.display()),
            None => format!("MySQL at {}:{}", options.get_host(), options.get_port()),
        }
    }

    fn address(options: &MySqlConnectOptions) -> Option<String> {
        options.get_socket().is_none().then(|| format!("{}:{}", options.get_host(), options.get_port()))
    }

    fn is_passing(refusal: &(dyn DatabaseError + 'static)) -> bool {
        errors::is_passing(refusal)
    }

    async fn takes_writes(connection: &mut MySqlConnection) -> sqlx::Result<bool> {
        // MariaDB 12 has words for it, where the others have numbers.
        Ok(number(connection, "SELECT CONCAT(@@read_only) IN ('0', 'OFF')").await? == Some(1))
    }

    /// A user without privileges sees its own sessions.
    async fn commits_wait(connection: &mut MySqlConnection) -> sqlx::Result<bool> {
        const WAITING: &str = "SELECT count(*) FROM information_schema.processlist \
            WHERE state LIKE 'Waiting for semi-sync ACK%' AND time > 1";
        Ok(number(connection, WAITING).await? > Some(0))
    }

    fn dialect(&self) -> &'static dyn Dialect {
        self.dialect
    }

    fn pool_options(&self) -> MySqlPoolOptions {
        let dialect = self.dialect;
        MySqlPoolOptions::new().after_connect(move |connection, _| {
            Box::pin(async move { run(connection, &session::set_up(dialect)).await.map(drop) })
        })
    }

    async fn fetch(&self, connection: &mut MySqlConnection, statement: Statement, take: Take<'_>) -> Result<()> {
        let (size, limit) = (statement.text.len(), self.largest_message.load(Ordering::Relaxed));
        // The server would hang up, which would pass for an outage and be tried for ever.
        if size >= limit {
            // Only a revision grows so large: its one row holds every trigger that an edit replaces.
            let message = format!(
                "this needs a statement of {size} bytes, and the database's max_allowed_packet is {limit}; raise that \
                 and try again (an edit that replaces fewer of a job's triggers needs less)"
            );
            return Err(Refusal::Precondition(message).into());
        }
        rows::fetch(connection, statement, take).await
    }

    /// The server has no way to pass hints between nodes.
    async fn watch(&self, pool: &MySqlPool, _: &(dyn Fn(&str) + Sync)) {
        self.keep_up(pool).await;
    }
}
