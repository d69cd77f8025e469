//! PostgreSQL's SQL. Lists and rows travel as arrays.

use sqlx::{error::DatabaseError, postgres::PgDatabaseError};

use super::{migrate::POSTGRES, notifications::CHANNEL};
use crate::{
    Error,
    db::{
        Dialect, JobScan, Lock, Locking, Mode, Param, Piece, Sharing, Sql, Table,
        dialect::{QueryOf, insert_into},
        json,
        server::FROZEN_AFTER,
    },
};

/// A plan that was cached while a table was empty would scan it once it is full. `SET LOCAL` survives a pooler.
const PLANS_BY_INDEX: &str = "SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off; \
    SET LOCAL enable_sort = off; SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off; \
    SET LOCAL enable_material = off; SET LOCAL plan_cache_mode = force_generic_plan";
const PLANS_BY_COST: &str = "SET LOCAL random_page_cost = 1.1; SET LOCAL plan_cache_mode = force_custom_plan";

#[derive(Debug)]
pub(crate) struct PostgresDialect;

impl Dialect for PostgresDialect {
    fn placeholder(&self, number: usize) -> String {
        format!("${number}")
    }

    fn clock(&self, manual_time: Option<i64>) -> Sql {
        match manual_time {
            Some(micros) => self.constant(micros),
            None => sql!("(date_part('epoch', clock_timestamp()) * 1000000)::bigint"),
        }
    }

    fn takes_statements_at_once(&self) -> bool {
        true
    }

    /// As a subquery, the list is opaque to the planner, which would otherwise weigh each of its numbers.
    fn constants(&self, numbers: Vec<i64>) -> Sql {
        sql!(format!("(SELECT '{{{}}}'::bigint[])::bigint[]", json(&numbers).trim_matches(['[', ']'])))
    }

    fn begin(&self, mode: Mode) -> Sql {
        let template = if mode.writes() {
            "BEGIN ISOLATION LEVEL READ COMMITTED; ?; SELECT ? AS now, nextval('id_blocks') AS id_block"
        } else {
            "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; ?; SELECT ? AS now, 0 AS id_block"
        };
        sql!(template, settings(mode), Piece::Clock)
    }

    fn lone_read(&self, query: Sql) -> Sql {
        sql!("?; ?", settings(Mode::Look), query)
    }

    fn select_and_lock(&self, query: Locking) -> Sql {
        let lock = match query.lock {
            Lock::Wait => "FOR UPDATE",
            Lock::Skip => "FOR UPDATE SKIP LOCKED",
            Lock::KeepKeys => "FOR KEY SHARE",
            Lock::KeepKeysOrSkip => "FOR KEY SHARE SKIP LOCKED",
        };
        query.into_select().then(sql!(lock))
    }

    fn scan_and_lock_jobs(&self, scan: JobScan) -> Sql {
        scan.into_join().then(sql!("FOR UPDATE OF j SKIP LOCKED"))
    }

    /// The table's id keeps apart installations in different schemas.
    fn lock_name(&self, name: &str, sharing: Sharing) -> Sql {
        let function = match sharing {
            Sharing::Shared => "pg_advisory_xact_lock_shared",
            Sharing::Exclusive => "pg_advisory_xact_lock",
        };
        sql!("SELECT ?('jobs'::regclass::oid::int, hashtext(?))", sql!(function), name)
    }

    fn notify(&self, payload: &str) -> Sql {
        sql!("SELECT pg_notify(?, ?)", CHANNEL, payload)
    }

    fn among(&self, column: &'static str, list: Param) -> Sql {
        sql!("? = ANY(?)", sql!(column), list)
    }

    fn for_each(&self, lists: Vec<Vec<Param>>, query: QueryOf<'_>) -> Sql {
        let width = match &lists[..] {
            [] => return Sql::default(),
            [only] => return query(only.iter().map(|value| sql!("?", value.clone())).collect()),
            [first, ..] => first.len(),
        };
        let arrays = Sql::join(by_column(lists).into_iter().map(|array| sql!("?", array)), ", ");
        let names = Sql::join((0..width).map(|index| sql!(format!("c{index}"))), ", ");
        let each = query((0..width).map(|index| sql!(format!("given.c{index}"))).collect());
        sql!("SELECT one.* FROM unnest(?) AS given (?), LATERAL (?) AS one", arrays, names, each)
    }

    fn insert(&self, table: Table, mut rows: Vec<Vec<Param>>) -> Sql {
        // Setting up to unpack arrays takes longer than writing one row.
        if let [only] = &mut rows[..] {
            return sql!("? VALUES (?)", insert_into(table), Sql::values(std::mem::take(only)));
        }
        let columns = by_column(rows).into_iter().map(|column| sql!("unnest(?)", column));
        sql!("? SELECT ?", insert_into(table), Sql::join(columns, ", "))
    }

    fn insert_for_each(&self, table: Table, lists: Vec<Vec<Param>>, query: QueryOf<'_>) -> Sql {
        insert_into(table).then(self.for_each(lists, query))
    }

    /// With `IN`, a plan may run the query again for each row, and take more than its limit.
    fn take(&self, table: Table, keys: Sql, columns: &'static [&'static str]) -> Sql {
        let Table { name, key, .. } = table;
        sql!(format!("DELETE FROM {name} WHERE {} = ANY(ARRAY(?)) RETURNING {}", key[0], columns.join(", ")), keys)
    }

    /// All but the first go into a `WITH`, and run once the first has ended.
    fn together(&self, statements: Vec<Sql>) -> Sql {
        let mut statements = statements.into_iter();
        let first = statements.next().unwrap_or_default();
        if statements.len() == 0 {
            return first;
        }
        let named = statements.enumerate().map(|(index, write)| sql!(format!("w{index} AS (?)"), write));
        sql!("WITH ? ?", Sql::join(named, ", "), first)
    }

    fn latest_migration(&self) -> i64 {
        POSTGRES.iter().last().map_or(0, |migration| migration.version)
    }

    fn latest_id_block(&self) -> Sql {
        sql!("SELECT last_value AS latest FROM id_blocks")
    }

    fn pass_id_blocks(&self, latest: i64) -> Sql {
        sql!("SELECT setval('id_blocks', greatest(last_value, ?)) FROM id_blocks", latest)
    }

    fn classify(&self, error: &(dyn DatabaseError + 'static)) -> Option<Error> {
        let error = error.try_downcast_ref::<PgDatabaseError>()?;
        let code = error.code();
        let message = error.message().to_owned();
        Some(match (code, code.get(..2).unwrap_or_default()) {
            ("55P03", _) => Error::Locked(message),
            // A statement's timeout, and an idle transaction's.
            ("57014" | "25P03", _) => Error::TimedOut(message),
            ("22P05", _) => Error::Untranslatable(message),
            ("40P01", _) => {
                tracing::error!("the lock order was broken, and the transaction starts over: {message}");
                Error::Contended(message)
            }
            // The node's role lacks a right. Every job would fail alike, so none is to be set aside for it.
            ("42501", _) => Error::Unavailable(message),
            (_, "40") => Error::Contended(message),
            // Connection, read-only transaction, login, missing database, resources, shutdown.
            (_, "08" | "25" | "28" | "3D" | "53" | "55" | "57" | "58") => Error::Unavailable(message),
            _ => Error::Unexpected(message),
        })
    }
}

fn settings(mode: Mode) -> Sql {
    let statement_timeout = mode.statement_timeout().as_millis();
    let lock_timeout = mode.lock_timeout().as_millis();
    let idle_timeout = mode.idle_timeout().as_millis();
    let frozen_after = FROZEN_AFTER.as_millis();
    let plans = if mode == Mode::Read { PLANS_BY_COST } else { PLANS_BY_INDEX };
    sql!(format!(
        "SET LOCAL jit = off; SET LOCAL statement_timeout = {statement_timeout}; SET LOCAL lock_timeout = {lock_timeout}; \
         SET LOCAL tcp_user_timeout = {frozen_after}; SET LOCAL idle_in_transaction_session_timeout = {idle_timeout}; {plans}"
    ))
}

fn by_column(rows: Vec<Vec<Param>>) -> Vec<Param> {
    let empty = |cell: &Param| match cell {
        Param::Int(_) => Param::Ints(Vec::with_capacity(rows.len())),
        _ => Param::Texts(Vec::with_capacity(rows.len())),
    };
    let mut columns: Vec<_> = rows[0].iter().map(empty).collect();
    for row in rows {
        for pair in columns.iter_mut().zip(row) {
            match pair {
                (Param::Ints(column), Param::Int(cell)) => column.push(cell),
                (Param::Texts(column), Param::Text(cell)) => column.push(cell),
                _ => unreachable!("the cells of a column have one type"),
            }
        }
    }
    columns
}
