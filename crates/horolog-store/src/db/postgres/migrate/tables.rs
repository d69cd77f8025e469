//! Migrations that are one transaction.

use std::time::Duration;

use sqlx::{
    PgConnection, Row,
    migrate::{Migrate, Migration},
};

use super::{Failure, Ledger, Step, TABLE, begin_alone, indexes, lacked_a_lock, ledger, log_applied, run, server};

/// The first release takes this one too.
const LOCK: &str = "horolog migrations";

/// Every transaction that writes begins with `nextval('id_blocks')`, and holds a lock on that sequence to its end. So this
/// statement, which changes nothing, waits until none is under way, and new ones wait for it before they hold anything.
/// None of them can then be part of a deadlock, in whatever order the migration locks its tables.
const HOLD_WRITERS: &str = "SET LOCAL lock_timeout = 500; ALTER SEQUENCE id_blocks OWNED BY NONE";

/// Only readers are left to wait for. This is far below `deadlock_timeout`, so the migration yields before they look.
const YIELD_TO_READERS: &str = "SET LOCAL lock_timeout = 100";

/// How long the nodes work undisturbed between two tries.
const RESPITE: Duration = Duration::from_secs(1);

/// Another role's transactions show no age. They come first, since a backup is the usual cause.
const OLDEST_HOLDERS: &str = "
    SELECT format('process %s (%s) on %s', pid, coalesce(nullif(application_name, ''), backend_type, 'unnamed'),
                  string_agg(DISTINCT relname, ', '))
    FROM pg_locks JOIN pg_stat_activity USING (pid) JOIN pg_class ON pg_class.oid = relation
    WHERE granted AND pid <> pg_backend_pid() AND datname = current_database() AND relkind IN ('r', 'S')
        AND relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = current_schema())
        AND coalesce(xact_start < now(), true)
    GROUP BY pid, application_name, backend_type, xact_start ORDER BY xact_start NULLS FIRST LIMIT 3";

/// Creates the whole schema at once. Nobody uses it yet, so its indexes are built the plain way, which waits for nothing.
pub(super) async fn create(connection: &mut PgConnection) -> Result<Step, Failure> {
    if !begin_alone(connection, LOCK).await? {
        return Ok(behind_another_node());
    }
    let ledger = Ledger::read(connection).await?;
    if ledger.is_blank {
        server::in_time(async { connection.ensure_migrations_table(TABLE).await.map_err(sqlx::Error::from) }).await?;
        for migration in ledger.pending {
            let statements =
                if migration.no_tx { indexes::without_concurrency(migration)? } else { migration.sql.as_str().into() };
            run(connection, &format!("{statements}\n; {}", ledger::entry(migration))).await?;
        }
    }
    run(connection, "COMMIT").await?;
    Ok(Step::Advanced)
}

/// Tries once to apply a migration to a schema that is in use.
pub(super) async fn alter(connection: &mut PgConnection, migration: &Migration) -> Result<Step, Failure> {
    if !begin_alone(connection, LOCK).await? {
        return Ok(behind_another_node());
    }
    if !Ledger::read(connection).await?.is_next(migration) {
        run(connection, "ROLLBACK").await?;
        return Ok(Step::Advanced);
    }
    // One message, so that the locks last no round trip, and no longer if this node freezes.
    let statements = migration.sql.as_str();
    let entry = ledger::entry(migration);
    let whole = format!("SAVEPOINT untouched; {HOLD_WRITERS}; {YIELD_TO_READERS}; {statements}\n; {entry}; COMMIT");
    match run(connection, &whole).await {
        Ok(_) => {
            log_applied(migration);
            Ok(Step::Advanced)
        }
        Err(error) if lacked_a_lock(&error) => {
            // The advisory lock stays through the respite, or nodes that start together would take turns without one.
            run(connection, "ROLLBACK TO untouched").await?;
            let obstacle = oldest_holders(connection).await?;
            tokio::time::sleep(RESPITE).await;
            run(connection, "ROLLBACK").await?;
            Ok(Step::Blocked(obstacle))
        }
        Err(error) => Err(error.into()),
    }
}

fn behind_another_node() -> Step {
    Step::Blocked("another node, which is migrating".to_owned())
}

async fn oldest_holders(connection: &mut PgConnection) -> sqlx::Result<String> {
    let rows = run(connection, OLDEST_HOLDERS).await?;
    let holders: Vec<String> = rows.iter().map(|row| row.try_get(0)).collect::<Result<_, _>>()?;
    if holders.is_empty() {
        return Ok("a gap between the transactions on its tables".to_owned());
    }
    Ok(format!("the locks of PostgreSQL's {}", holders.join(" and ")))
}
