//! SQLite's SQL. It has one writer at a time, so nothing needs a lock. Lists and rows travel as JSON.

use jiff::Timestamp;
use sqlx::{error::DatabaseError, sqlite::SqliteError};

use crate::{
    Error,
    db::{Dialect, JobScan, Locking, Mode, Param, Piece, Sharing, Sql, Table, dialect::insert_into, json},
};

#[derive(Debug)]
pub(crate) struct SqliteDialect;

impl Dialect for SqliteDialect {
    /// This process's clock is the database's, and is finer than SQLite's own functions.
    fn clock(&self, manual_time: Option<i64>) -> Sql {
        sql!("?", manual_time.unwrap_or_else(|| Timestamp::now().as_microsecond()))
    }

    fn begin(&self, mode: Mode) -> Sql {
        if !mode.writes() {
            return sql!("BEGIN; SELECT ? AS now, 0 AS id_block", Piece::Clock);
        }
        let begin = "BEGIN IMMEDIATE; INSERT INTO id_blocks VALUES (0, 1) ON CONFLICT DO UPDATE SET latest = latest + 1 \
                     RETURNING ? AS now, latest AS id_block";
        sql!(begin, Piece::Clock)
    }

    fn lone_read(&self, query: Sql) -> Sql {
        query
    }

    fn select_and_lock(&self, query: Locking) -> Sql {
        query.into_select()
    }

    fn scan_and_lock_jobs(&self, scan: JobScan) -> Sql {
        scan.into_join()
    }

    fn lock_name(&self, _: &str, _: Sharing) -> Sql {
        Sql::default()
    }

    fn notify(&self, _: &str) -> Sql {
        Sql::default()
    }

    fn among(&self, column: &'static str, list: Param) -> Sql {
        sql!("? IN (SELECT value FROM json_each(?))", sql!(column), list)
    }

    fn insert(&self, table: Table, rows: Vec<Vec<Param>>) -> Sql {
        let cells = Sql::join((0..table.columns.len()).map(|index| sql!(format!("value ->> {index}"))), ", ");
        // Without a WHERE, SQLite would take a following ON CONFLICT for a join's ON.
        sql!("? SELECT ? FROM json_each(?) WHERE true", insert_into(table), cells, json(&rows))
    }

    fn latest_migration(&self) -> i64 {
        super::migrator().iter().last().map_or(0, |migration| migration.version)
    }

    fn latest_id_block(&self) -> Sql {
        sql!("SELECT latest FROM id_blocks")
    }

    /// The transaction has taken a block, so the row is there.
    fn pass_id_blocks(&self, latest: i64) -> Sql {
        sql!("UPDATE id_blocks SET latest = max(latest, ?)", latest)
    }

    fn classify(&self, error: &(dyn DatabaseError + 'static)) -> Option<Error> {
        const STATEMENT: u32 = 1;
        const TOO_BIG: u32 = 18;
        const CONSTRAINT: u32 = 19;
        const MISMATCH: u32 = 20;
        let error = error.try_downcast_ref::<SqliteError>()?;
        let message = error.message().to_owned();
        // The low byte of a code is its kind.
        let kind = error.code().and_then(|code| code.parse::<u32>().ok()).map(|code| code & 0xff);
        Some(match kind {
            Some(STATEMENT | TOO_BIG | CONSTRAINT | MISMATCH) => Error::Unexpected(message),
            // The rest are the failures of a disk.
            _ => Error::Unavailable(message),
        })
    }
}
