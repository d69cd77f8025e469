//! PostgreSQL, as a kind of [`Server`].

mod dialect;
mod migrate;
mod notifications;
mod rows;
mod schema;
mod url;

use ::url::Url;
use sqlx::{ConnectOptions, Connection, PgConnection, PgPool, Row, error::DatabaseError, postgres::PgConnectOptions};

pub(super) use self::dialect::PostgresDialect;
pub use self::url::PostgresUrl;
use super::{
    Dialect, Purpose, Statement,
    driver::Take,
    server::{self, Server, ServerDriver},
};
use crate::{Error, Result};

#[derive(Debug)]
pub(crate) struct Postgres;

pub(super) async fn open(url: PostgresUrl, purpose: Purpose) -> Result<ServerDriver<Postgres>> {
    let (first_host, mut connection) = server::find_writable::<Postgres>(&url.hosts, 0).await?;
    let url = server::in_time(schema::settle(url, first_host, &mut connection)).await?;
    server::in_time(connection.close()).await?;
    if purpose != Purpose::Reading {
        migrate::run_pending(&Postgres::options(&url.hosts[first_host])?).await?;
    }
    ServerDriver::new(Postgres, url.hosts, first_host)
}

impl Server for Postgres {
    type Database = sqlx::Postgres;

    const LACKS_A_STANDBY: &'static str =
        "PostgreSQL's commits wait for a synchronous standby; bring one back, or change synchronous_standby_names";

    fn options(url: &Url) -> Result<PgConnectOptions> {
        let options = PgConnectOptions::from_url(url)
            .map_err(|cause| Error::Setup(format!("the database URL is wrong ({cause}); check its parameters")))?;
        let name = options.get_application_name().unwrap_or("horolog").to_owned();
        // PgBouncer refuses `extra_float_digits`.
        let options = options.extra_float_digits(None).application_name(&name).disable_statement_logging();
        Ok(options.statement_cache_capacity(200))
    }

    fn place(options: &PgConnectOptions) -> String {
        format!("PostgreSQL at {}:{}", options.get_host(), options.get_port())
    }

    fn address(options: &PgConnectOptions) -> Option<String> {
        let is_local = options.get_socket().is_some() || options.get_host().starts_with('/');
        (!is_local).then(|| format!("{}:{}", options.get_host(), options.get_port()))
    }

    /// PgBouncer has one code for all that it refuses.
    fn is_passing(refusal: &(dyn DatabaseError + 'static)) -> bool {
        let (code, message) = (refusal.code().unwrap_or_default(), refusal.message());
        let is_of_the_login = ["auth", "no such", "unsupported", "required"].iter().any(|word| message.contains(word));
        code.starts_with("57") || code.starts_with("53") || (code.starts_with("08") && !is_of_the_login)
    }

    async fn takes_writes(connection: &mut PgConnection) -> sqlx::Result<bool> {
        let row = sqlx::raw_sql("SHOW transaction_read_only").fetch_one(connection).await?;
        Ok(row.try_get::<String, _>(0)? == "off")
    }

    async fn commits_wait(connection: &mut PgConnection) -> sqlx::Result<bool> {
        const WAITING: &str = "SELECT count(*) > 0 FROM pg_stat_activity \
            WHERE wait_event = 'SyncRep' AND query_start < clock_timestamp() - interval '1 s'";
        sqlx::raw_sql(WAITING).fetch_one(connection).await?.try_get(0)
    }

    fn dialect(&self) -> &'static dyn Dialect {
        &PostgresDialect
    }

    async fn fetch(&self, connection: &mut PgConnection, statement: Statement, take: Take<'_>) -> Result<()> {
        rows::fetch(connection, statement, take).await
    }

    async fn watch(&self, pool: &PgPool, heard: &(dyn Fn(&str) + Sync)) {
        notifications::listen(pool, heard).await;
    }
}
