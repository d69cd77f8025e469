//! SQLite: one file, one node and one writer.

mod backup;
mod dialect;
mod url;

use std::{
    fs::{File, TryLockError},
    path::Path,
};

use futures_util::{TryStreamExt, future::BoxFuture};
use sqlx::{
    AssertSqlSafe, ColumnIndex, ConnectOptions, Row as _, Sqlite, SqliteConnection, SqlitePool, TypeInfo, ValueRef,
    migrate::Migrator,
    pool::PoolConnection,
    sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteRow, SqliteSynchronous},
};

pub use self::backup::SqliteFile;
pub(super) use self::{dialect::SqliteDialect, url::file};
use super::{
    Dialect, Mode, Param, Purpose, Row, Statement,
    driver::{Cells, Connection, ConnectionState, Driver, Fetched, Take},
    json,
};
use crate::{Error, Result};

#[derive(Debug)]
pub(super) struct SqliteDriver {
    writer: SqlitePool,
    engine_readers: SqlitePool,
    api_readers: SqlitePool,
    _lock: Option<File>,
}

pub(super) async fn open(path: &Path, purpose: Purpose) -> Result<SqliteDriver> {
    let failed = |cause: &dyn std::fmt::Display| Error::Setup(format!("cannot open {}: {cause}", path.display()));
    let options = SqliteConnectOptions::new()
        .filename(path)
        .synchronous(SqliteSynchronous::Full)
        // These rows are in memory before any is counted against a transaction's allowance.
        .row_buffer_size(64)
        .statement_cache_capacity(200)
        .disable_statement_logging();
    let options = if purpose == Purpose::Reading {
        options.read_only(true)
    } else {
        // The file is made first, so that two names for it lead to one lock.
        File::options().append(true).create(true).open(path).map_err(|cause| failed(&cause))?;
        options.create_if_missing(true).journal_mode(SqliteJournalMode::Wal)
    };
    let lock = path.canonicalize().map_err(|cause| failed(&cause))?.with_added_extension("lock");
    // A reader makes no lock, since its folder may be read-only. Where there is none, no node is running.
    let lock =
        if purpose == Purpose::Reading { lock.exists().then(|| File::open(lock)) } else { Some(File::create(lock)) };
    let lock = lock.transpose().map_err(|cause| failed(&cause))?;
    lock.iter().try_for_each(File::try_lock).map_err(|cause| match cause {
        TryLockError::WouldBlock => {
            failed(&"another server is using it; stop that one, or use PostgreSQL or MySQL for several")
        }
        TryLockError::Error(cause) => failed(&cause),
    })?;

    let pool = |size| SqlitePoolOptions::new().max_connections(size).test_before_acquire(false);
    let writing = options.clone().pragma("cache_size", "-16000").pragma("wal_autocheckpoint", "10000");
    let writer =
        pool(1).idle_timeout(None).max_lifetime(None).connect_with(writing).await.map_err(|cause| failed(&cause))?;
    if purpose != Purpose::Reading {
        migrate(&mut *writer.acquire().await?).await.map_err(|cause| failed(&cause))?;
    }
    let readers = || pool(4).connect_lazy_with(options.clone());
    Ok(SqliteDriver { writer, engine_readers: readers(), api_readers: readers(), _lock: lock })
}

fn migrator() -> Migrator {
    sqlx::migrate!("migrations/sqlite")
}

/// The file has one node, so nothing can be in the way.
async fn migrate(connection: &mut SqliteConnection) -> sqlx::Result<()> {
    let mut migrator = migrator();
    // After a rollback, a node finds migrations that it does not know.
    migrator.set_ignore_missing(true).set_locking(false).dangerous_set_table_name("horolog_migrations");
    Ok(migrator.run_direct(None, connection, false).await?)
}

impl Driver for SqliteDriver {
    fn dialect(&self) -> &'static dyn Dialect {
        &SqliteDialect
    }

    fn is_clustered(&self) -> bool {
        false
    }

    fn connect(&self, mode: Mode) -> BoxFuture<'_, Result<Box<dyn Connection>>> {
        let readers = if mode.is_call() { &self.api_readers } else { &self.engine_readers };
        let pool = if mode.writes() { &self.writer } else { readers };
        Box::pin(async { Ok(Box::new(pool.acquire().await?) as Box<dyn Connection>) })
    }

    fn close(&self) -> BoxFuture<'_, ()> {
        Box::pin(async {
            tokio::join!(self.engine_readers.close(), self.api_readers.close());
            // The last connection to close folds the write-ahead log into the file, which only the writer may do.
            self.writer.close().await;
        })
    }
}

impl Connection for PoolConnection<Sqlite> {
    fn fetch<'a>(&'a mut self, statement: Statement, take: Take<'a>) -> BoxFuture<'a, Result<()>> {
        Box::pin(async move {
            let mut query = sqlx::query(AssertSqlSafe(statement.text));
            for param in statement.params {
                query = match param {
                    Param::Int(value) => query.bind(value),
                    Param::Text(value) => query.bind(value),
                    list @ (Param::Ints(_) | Param::Texts(_)) => query.bind(json(&list)),
                };
            }
            let mut rows = query.fetch(&mut **self);
            while let Some(row) = rows.try_next().await? {
                let text_bytes = text_bytes(&row);
                take(Fetched::Row(Row::new(row, text_bytes)))?;
            }
            take(Fetched::End)
        })
    }

    fn release(mut self: Box<Self>, state: ConnectionState) {
        if state != ConnectionState::Idle {
            self.close_on_drop();
        }
    }
}

impl Cells for SqliteRow {
    fn place_of(&self, column: &str) -> sqlx::Result<usize> {
        column.index(self)
    }

    fn number(&self, place: usize) -> sqlx::Result<Option<i64>> {
        self.try_get_unchecked(place)
    }

    fn text(&self, place: usize) -> sqlx::Result<Option<&str>> {
        self.try_get_unchecked(place)
    }
}

fn text_bytes(row: &SqliteRow) -> usize {
    let is_text = |&place: &usize| row.try_get_raw(place).is_ok_and(|raw| raw.type_info().name() == "TEXT");
    let size = |place| Some(row.try_get_unchecked::<&[u8], _>(place).ok()?.len());
    (0..row.len()).filter(is_text).filter_map(size).sum()
}
