//! Queries that lock.
//!
//! InnoDB locks whatever a locking query reads on its way, in every index and every joined table. So the rows are found
//! by a derived table, which locks nothing, and are then locked by their primary keys.

use super::{dialect::MySqlDialect, writes::STREAMS};
use crate::db::{JobScan, Lock, Locking, Piece, Sharing, Sql};

/// A limit keeps a derived table from being merged into the query that locks.
const NO_LIMIT: i64 = i64::MAX;

/// A condition that takes a row's lock if it is free. In a derived table with a limit, it passes over locked rows.
fn can_lock(table: &str, id: &str) -> Sql {
    let lock = format!("SELECT 1 FROM {table} l FORCE INDEX (PRIMARY) WHERE l.id = {id} FOR UPDATE SKIP LOCKED");
    sql!(format!("AND ({lock})"))
}

pub(super) fn scan_and_lock_jobs(scan: JobScan) -> Sql {
    let JobScan { table, index, columns, condition, order, limit } = scan;
    let parts = "SELECT p.id, p.job_id FROM ? p ? WHERE ? ? ? LIMIT ?";
    let parts = sql!(parts, sql!(table), Piece::UseIndex(index), condition, can_lock("jobs", "p.job_id"), order, limit);
    // Only a locking read sees a row as it is now.
    let jobs = "SELECT STRAIGHT_JOIN ? FROM (?) p JOIN jobs j FORCE INDEX (PRIMARY) ON j.id = p.job_id \
                FOR UPDATE SKIP LOCKED";
    sql!(jobs, columns, parts)
}

pub(super) fn select_and_lock(dialect: &MySqlDialect, query: Locking) -> Sql {
    let shared = if dialect.is_mariadb { "LOCK IN SHARE MODE" } else { "FOR SHARE" };
    match query.lock {
        Lock::Wait => lock_rows(query, "FOR UPDATE"),
        Lock::Skip => lock_rows(query, "FOR UPDATE SKIP LOCKED"),
        Lock::KeepKeys => keep_streams(query, sql!(shared)),
        Lock::KeepKeysOrSkip => keep_streams(query, sql!("? SKIP LOCKED", sql!(shared))),
    }
}

fn lock_rows(query: Locking, lock: &'static str) -> Sql {
    let Locking { table, alias, columns, condition, order, limit, .. } = query;
    let name = table.name;
    let keys = || table.key.iter().enumerate();
    let found = Sql::join(keys().map(|(place, key)| sql!(format!("{alias}.{key} AS found_{place}"))), ", ");
    let found = match limit {
        Some((limit, index)) => {
            let is_free = can_lock(name, &format!("{alias}.id"));
            let first = format!("SELECT ? FROM {name} {alias} ? WHERE ? ? ? LIMIT ?");
            sql!(first, found, Piece::UseIndex(index), condition.clone(), is_free, order, limit)
        }
        None => {
            sql!(format!("SELECT ? FROM {name} {alias} WHERE ? ? LIMIT ?"), found, condition.clone(), order, NO_LIMIT)
        }
    };
    let same = Sql::join(keys().map(|(place, key)| sql!(format!("{alias}.{key} = found_{place}"))), " AND ");
    let stream = if name == STREAMS.of { "JOIN streams FORCE INDEX (PRIMARY) USING (stream)" } else { "" };
    let locking = format!(
        "SELECT STRAIGHT_JOIN ? FROM (?) found JOIN {name} {alias} FORCE INDEX (PRIMARY) ON ? {stream} WHERE ? {lock}"
    );
    sql!(locking, columns, found, same, condition)
}

/// A shared lock on a worker's own row would collide with its renewal. Its row in `streams` changes only with its key.
fn keep_streams(query: Locking, lock: Sql) -> Sql {
    assert_eq!(query.table.name, STREAMS.of, "only workers' keys are kept");
    let columns = query.columns.clone();
    let found = Locking { columns: sql!("id, stream"), ..query }.into_select();
    let keeping = "SELECT STRAIGHT_JOIN ? FROM (? LIMIT ?) found JOIN streams FORCE INDEX (PRIMARY) USING (stream) ?";
    sql!(keeping, columns, found, NO_LIMIT, lock)
}

/// `GET_LOCK` would outlive the transaction, and a missing row locks nothing. An insert locks its row either way.
pub(super) fn lock_name(name: &str, sharing: Sharing) -> Sql {
    match sharing {
        Sharing::Exclusive => sql!("INSERT INTO named_locks VALUES (?) ON DUPLICATE KEY UPDATE name = name", name),
        Sharing::Shared => Sql::in_turn([
            sql!("INSERT IGNORE INTO named_locks VALUES (?)", name),
            sql!("SELECT name FROM named_locks WHERE name = ? LOCK IN SHARE MODE", name),
        ]),
    }
}
