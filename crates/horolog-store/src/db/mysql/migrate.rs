//! Bringing the schema up to date.
//!
//! Each statement of a migration commits by itself, so a node can die between any two. Each must therefore be safe to
//! repeat, and the next node runs the whole file again.

use std::time::Duration;

use sqlx::{
    MySqlConnection, Row,
    migrate::{Migration, Migrator},
};

use super::{number, run};
use crate::{Error, Result};

pub(super) static MIGRATIONS: Migrator = sqlx::migrate!("migrations/mysql");

const LEDGER: &str = "horolog_migrations";
const CREATE_LEDGER: &str = "CREATE TABLE IF NOT EXISTS horolog_migrations \
    (version bigint PRIMARY KEY, checksum varchar(96) NOT NULL) ENGINE = InnoDB";
/// A session's lock, since a row's would end with the first statement. Its name holds for the whole server.
const TRY_TO_LOCK: &str = "SELECT GET_LOCK(CONCAT('horolog_migrations ', CRC32(DATABASE())), 0)";
/// A node that freezes with the lock loses it.
const WHILE_MIGRATING: &str = "SET wait_timeout = 10";
const LOOK_AGAIN_AFTER: Duration = Duration::from_millis(100);

/// The lock goes with the connection.
pub(super) async fn run_pending(connection: &mut MySqlConnection, place: &str) -> Result<()> {
    migrate(connection).await.map_err(|error| match error {
        Error::Unavailable(cause) if cause.contains(" denied ") => Error::Setup(format!(
            "cannot set up the tables on {place}: {cause}; grant the user CREATE, ALTER, INDEX, SELECT, INSERT, UPDATE \
             and DELETE on its database"
        )),
        Error::Unavailable(cause) | Error::Locked(cause) | Error::TimedOut(cause) => {
            Error::Unavailable(format!("{place}: {cause}"))
        }
        Error::Unexpected(cause) | Error::Setup(cause) => {
            Error::Setup(format!("cannot set up the tables on {place}: {cause}"))
        }
        error => error,
    })
}

async fn migrate(connection: &mut MySqlConnection) -> Result<()> {
    if pending(connection).await?.is_empty() {
        return Ok(());
    }
    run(connection, WHILE_MIGRATING).await?;
    while number(connection, TRY_TO_LOCK).await? != Some(1) {
        tokio::time::sleep(LOOK_AGAIN_AFTER).await;
    }
    let pending = pending(connection).await?;
    run(connection, CREATE_LEDGER).await?;
    for migration in pending {
        for statement in statements(migration) {
            run(connection, statement).await?;
        }
        let Migration { version, description, .. } = migration;
        run(connection, &format!("INSERT INTO {LEDGER} VALUES ({version}, '{}')", checksum(migration))).await?;
        tracing::info!("applied migration {version} ({description})");
    }
    Ok(())
}

fn statements(migration: &Migration) -> impl Iterator<Item = &str> {
    migration.sql.as_str().split_terminator(";\n")
}

fn checksum(migration: &Migration) -> String {
    migration.checksum.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// After a rollback, a node finds migrations that it does not know, and leaves them.
async fn pending(connection: &mut MySqlConnection) -> Result<Vec<&'static Migration>> {
    let tables = run(connection, "SHOW TABLES").await?;
    let tables = tables.iter().map(|row| row.try_get_unchecked(0)).collect::<sqlx::Result<Vec<String>>>()?;
    if !tables.iter().any(|table| table == LEDGER) {
        refuse_namesakes(&tables)?;
        return Ok(MIGRATIONS.iter().collect());
    }
    let mut pending: Vec<_> = MIGRATIONS.iter().collect();
    for row in run(connection, &format!("SELECT version, checksum FROM {LEDGER}")).await? {
        let (version, applied): (i64, String) = (row.try_get(0)?, row.try_get_unchecked(1)?);
        if pending.iter().any(|own| own.version == version && checksum(own) != applied) {
            return Err(Error::Setup(format!(
                "{LEDGER} has another migration {version} than this build; run the build that applied it, or restore a \
                 backup"
            )));
        }
        pending.retain(|own| own.version != version);
    }
    Ok(pending)
}

/// The migrations would pass over another program's table, and nodes would then write to it.
fn refuse_namesakes(tables: &[String]) -> Result<()> {
    let is_own = |table: &&String| {
        let creation = format!("CREATE TABLE IF NOT EXISTS {table} (");
        MIGRATIONS.iter().any(|migration| migration.sql.as_str().contains(&creation))
    };
    match tables.iter().find(is_own) {
        Some(table) => Err(Error::Setup(format!("it has a table {table} already; give Horolog a database of its own"))),
        None => Ok(()),
    }
}
