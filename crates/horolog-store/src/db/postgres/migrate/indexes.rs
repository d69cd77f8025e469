//! Migrations that build indexes while the tables are written.
//!
//! Such a build cannot be in a transaction. So a second connection runs it, while the first holds the lock that keeps
//! other nodes from doing the same. The catalog says how far an earlier try came.

use std::time::{Duration, Instant};

use sqlx::{Connection, PgConnection, Row, migrate::Migration, postgres::PgConnectOptions};

use super::{Failure, Ledger, Postgres, Step, Waiting, begin_alone, lacked_a_lock, ledger, log_applied, run, server};

/// Not the lock of other migrations. A starting node of the first release would wait for that one with a snapshot open,
/// and the build would wait for the snapshot.
const LOCK: &str = "horolog indexes";

/// Well within the time for which the transaction that holds the lock may be idle.
const WATCH_EVERY: Duration = Duration::from_secs(1);

#[derive(Debug, PartialEq)]
struct Index {
    name: String,
    table: String,
    statement: String,
}

fn parse(sql: &str) -> Result<Vec<Index>, Failure> {
    let code: Vec<_> = sql.lines().filter(|line| !line.trim_start().starts_with("--")).collect();
    let mut indexes = Vec::new();
    for statement in code.join("\n").split(';').map(str::trim).filter(|statement| !statement.is_empty()) {
        let words: Vec<_> = statement.split_whitespace().filter(|word| *word != "UNIQUE").collect();
        let ["CREATE", "INDEX", "CONCURRENTLY", name, "ON", table, ..] = words[..] else {
            return Err(Failure::NotAnIndex(statement.to_owned()));
        };
        indexes.push(Index { name: name.to_owned(), table: table.to_owned(), statement: statement.to_owned() });
    }
    Ok(indexes)
}

/// The same indexes, as statements that a transaction can hold.
pub(super) fn without_concurrency(migration: &Migration) -> Result<String, Failure> {
    let indexes = parse(migration.sql.as_str())?;
    Ok(indexes.iter().map(|index| index.statement.replacen("CONCURRENTLY", "", 1) + ";").collect())
}

/// Builds the next index, or drops what an interrupted build has left, or records that all are there.
pub(super) async fn advance(
    connection: &mut PgConnection,
    options: &PgConnectOptions,
    migration: &Migration,
    waiting: &mut Waiting,
) -> Result<Step, Failure> {
    if !begin_alone(connection, LOCK).await? {
        return Ok(Step::BehindBuild("another node, which is building its indexes".to_owned()));
    }
    let step = advance_alone(connection, options, migration, waiting).await?;
    run(connection, "COMMIT").await?;
    Ok(step)
}

async fn advance_alone(
    connection: &mut PgConnection,
    options: &PgConnectOptions,
    migration: &Migration,
    waiting: &mut Waiting,
) -> Result<Step, Failure> {
    if !Ledger::read(connection).await?.is_next(migration) {
        return Ok(Step::Advanced);
    }
    for index in parse(migration.sql.as_str())? {
        // PostgreSQL goes on with the build of a node that was killed. Queueing behind it would be a deadlock.
        let work = work_on(connection, &index.table).await?;
        let statement = match (is_valid(connection, &index).await?, work) {
            (Some(true), _) => continue,
            (_, Some(work)) => return Ok(Step::BehindBuild(work)),
            (Some(false), None) => {
                tracing::warn!("the build of the index {} was interrupted, and starts over", index.name);
                format!("DROP INDEX CONCURRENTLY IF EXISTS {}", index.name)
            }
            (None, None) => {
                tracing::info!("building the index {}", index.name);
                index.statement
            }
        };
        return run_watched(connection, options, &statement, &index.table, waiting).await;
    }
    run(connection, &ledger::entry(migration)).await?;
    log_applied(migration);
    Ok(Step::Advanced)
}

/// Runs a statement on a connection of its own, while `watcher` reports on it and so stays alive.
async fn run_watched(
    watcher: &mut PgConnection,
    options: &PgConnectOptions,
    statement: &str,
    table: &str,
    waiting: &mut Waiting,
) -> Result<Step, Failure> {
    let mut builder = server::connect::<Postgres>(options).await.map_err(Failure::Connection)?;
    let result = {
        let mut building = std::pin::pin!(super::run_for_as_long_as_it_takes(&mut builder, statement));
        loop {
            if let Ok(result) = tokio::time::timeout(WATCH_EVERY, &mut building).await {
                break result;
            }
            let work = work_on(watcher, table).await?.unwrap_or_else(|| "a second connection".to_owned());
            waiting.note(&Step::BehindBuild(work), Instant::now())?;
        }
    };
    builder.close().await?;
    match result {
        Ok(_) => Ok(Step::Advanced),
        Err(error) if lacked_a_lock(&error) => Ok(Step::Blocked(format!("a lock on {table}"))),
        Err(error) => Err(error.into()),
    }
}

/// `None` if there is no such index.
async fn is_valid(connection: &mut PgConnection, index: &Index) -> sqlx::Result<Option<bool>> {
    let Index { name, table, .. } = index;
    let sql = format!(
        "SELECT indisvalid FROM pg_index JOIN pg_class ON pg_class.oid = indexrelid \
         WHERE indrelid = '{table}'::regclass AND relname = '{name}'"
    );
    run(connection, &sql).await?.first().map(|row| row.try_get(0)).transpose()
}

/// Describes whoever builds or drops an index of the table, or vacuums it. Autovacuum, which has no user, gives way.
async fn work_on(connection: &mut PgConnection, table: &str) -> sqlx::Result<Option<String>> {
    // A transaction would otherwise see the other processes as they were at its first look.
    run(connection, "SELECT pg_stat_clear_snapshot()").await?;
    let sql = format!(
        "SELECT concat('the work of PostgreSQL''s process ', pid, ' on {table}', ' (' || phase || ')', \
                       ', which waits for the transaction of process ' || nullif(current_locker_pid, 0)) \
         FROM pg_locks JOIN pg_stat_activity AS activity USING (pid) LEFT JOIN pg_stat_progress_create_index USING (pid) \
         WHERE activity.datname = current_database() AND relation = '{table}'::regclass \
             AND mode = 'ShareUpdateExclusiveLock' AND usesysid IS NOT NULL \
         ORDER BY granted DESC LIMIT 1"
    );
    run(connection, &sql).await?.first().map(|row| row.try_get(0)).transpose()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_read_as_its_indexes() {
        let sql = "-- no-transaction\n-- One; or two.\nCREATE UNIQUE INDEX CONCURRENTLY a\n  ON jobs (id);\n";
        let statement = "CREATE UNIQUE INDEX CONCURRENTLY a\n  ON jobs (id)".to_owned();
        assert_eq!(parse(sql).unwrap(), [Index { name: "a".to_owned(), table: "jobs".to_owned(), statement }]);
    }

    #[test]
    fn a_statement_that_could_not_be_repeated_or_would_block_writes_is_refused() {
        for sql in ["CREATE INDEX a ON jobs (id)", "CREATE INDEX CONCURRENTLY ON jobs (id)", "DROP TABLE jobs"] {
            assert!(matches!(parse(sql), Err(Failure::NotAnIndex(statement)) if statement == sql));
        }
    }
}
