//! Bringing the schema up to date, while other nodes use it.
//!
//! A migration for PostgreSQL is of one of two kinds:
//!
//! - An ordinary file is one transaction, for which every node's writes pause. It must not scan or rewrite a table.
//! - A file that starts with `-- no-transaction` holds only `CREATE INDEX CONCURRENTLY name ON table ...;` statements.
//!
//! Nothing is prepared, and every lock and setting belongs to a transaction, since a pooler would strand a session's.

mod indexes;
mod ledger;
mod tables;
mod waiting;

use std::time::{Duration, Instant};

use sqlx::{
    AssertSqlSafe, Connection, PgConnection, Row,
    migrate::{Migration, Migrator},
    postgres::{PgConnectOptions, PgRow},
};

use self::{ledger::Ledger, waiting::Waiting};
use super::Postgres;
use crate::db::server::{self, Server};
use crate::{Error, Result};

pub(super) static POSTGRES: Migrator = sqlx::migrate!("migrations/postgres");

const TABLE: &str = "horolog_migrations";
const LOOK_AGAIN_AFTER: Duration = Duration::from_millis(100);
const UTF8_FIX: &str = "CREATE DATABASE horolog ENCODING 'UTF8' LOCALE 'C' TEMPLATE template0";

#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error("{0}; give Horolog a database or schema of its own")]
    Database(#[from] sqlx::Error),
    #[error("the database's encoding is {0}, which cannot hold all text; use a database made with {UTF8_FIX}")]
    Encoding(String),
    #[error("{TABLE} has another migration {0} than this build; run the build that applied it, or restore a backup")]
    Diverged(i64),
    #[error("{0:?} is in a file marked no-transaction; write it as CREATE INDEX CONCURRENTLY name ON table ...")]
    NotAnIndex(String),
    #[error(
        "migration {version} has waited {minutes} minutes for {obstacle}; let that finish or end it with \
         pg_terminate_backend, and start the node again"
    )]
    GaveUp { version: i64, minutes: u64, obstacle: String },
    #[error(transparent)]
    Connection(Error),
}

/// What came of one try at a migration.
enum Step {
    Advanced,
    /// It says by what.
    Blocked(String),
    /// As `Blocked`, by work that takes as long as its table is large, and that giving up would not hasten.
    BehindBuild(String),
}

pub(super) async fn run_pending(options: &PgConnectOptions) -> Result<()> {
    let mut connection = server::connect::<Postgres>(options).await?;
    let place = Postgres::place(options);
    let migrated = migrate(&mut connection, options).await;
    migrated.map_err(|cause| match cause {
        Failure::Database(sqlx::Error::Io(cause)) => Error::Unavailable(format!("{place}: {cause}")),
        cause => Error::Setup(format!("cannot set up the tables on {place}: {cause}")),
    })?;
    Ok(server::in_time(connection.close()).await?)
}

async fn migrate(connection: &mut PgConnection, options: &PgConnectOptions) -> Result<(), Failure> {
    let mut ledger = Ledger::read(connection).await?;
    check_encoding(connection, &ledger).await?;
    while let Some(&migration) = ledger.pending.first() {
        let mut waiting = Waiting::new(migration.version, Instant::now());
        while ledger.is_next(migration) {
            let step = if ledger.is_blank {
                tables::create(connection).await?
            } else if migration.no_tx {
                indexes::advance(connection, options, migration, &mut waiting).await?
            } else {
                tables::alter(connection, migration).await?
            };
            waiting.note(&step, Instant::now())?;
            if !matches!(step, Step::Advanced) {
                tokio::time::sleep(LOOK_AGAIN_AFTER).await;
            }
            ledger = Ledger::read(connection).await?;
        }
    }
    Ok(())
}

async fn check_encoding(connection: &mut PgConnection, ledger: &Ledger) -> Result<(), Failure> {
    let encoding: String = only_row(connection, "SHOW server_encoding").await?.try_get(0)?;
    // SQL_ASCII converts nothing, so it gives back whatever it was given.
    if encoding == "UTF8" || encoding == "SQL_ASCII" {
        return Ok(());
    }
    if ledger.is_blank {
        return Err(Failure::Encoding(encoding));
    }
    tracing::warn!(
        "the database's encoding is {encoding}, which cannot hold all text; dump it, and restore it into a database \
         made with {UTF8_FIX}"
    );
    Ok(())
}

/// Begins a transaction that holds the named lock. If another has the lock, it begins none.
///
/// It does not wait: a waiting statement holds a snapshot, for which the index build of the lock's holder would wait.
async fn begin_alone(connection: &mut PgConnection, lock: &str) -> Result<bool, Failure> {
    let begin = format!(
        "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = 10000; \
         SET LOCAL client_min_messages = warning; SELECT pg_try_advisory_xact_lock(hashtext('{lock}'))"
    );
    let is_alone: bool = only_row(connection, &begin).await?.try_get(0)?;
    if !is_alone {
        run(connection, "ROLLBACK").await?;
    }
    Ok(is_alone)
}

/// Sends any number of statements as one message.
async fn run(connection: &mut PgConnection, sql: &str) -> sqlx::Result<Vec<PgRow>> {
    server::in_time(run_for_as_long_as_it_takes(connection, sql)).await
}

async fn run_for_as_long_as_it_takes(connection: &mut PgConnection, sql: &str) -> sqlx::Result<Vec<PgRow>> {
    sqlx::Executor::fetch_all(connection, sqlx::raw_sql(AssertSqlSafe(sql.to_owned()))).await
}

async fn only_row(connection: &mut PgConnection, sql: &str) -> sqlx::Result<PgRow> {
    run(connection, sql).await?.pop().ok_or(sqlx::Error::RowNotFound)
}

/// Whether a statement failed only for want of a lock: `lock_not_available` or `deadlock_detected`.
fn lacked_a_lock(error: &sqlx::Error) -> bool {
    let code = error.as_database_error().and_then(|error| error.code());
    matches!(code.as_deref(), Some("55P03" | "40P01"))
}

fn log_applied(migration: &Migration) {
    tracing::info!("applied migration {} ({})", migration.version, migration.description);
}
