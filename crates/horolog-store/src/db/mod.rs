//! Connections, statements and transactions. Only `postgres/`, `mysql/` and `sqlite/` know a database: each has a
//! [`Dialect`] and a [`Driver`].

#[macro_use]
mod sql;
#[macro_use]
mod run;
#[macro_use]
mod table;

mod batch_size;
mod bulk;
mod deleting;
mod dialect;
mod driver;
mod link;
mod location;
mod locking;
mod mode;
mod mysql;
mod postgres;
mod row;
mod server;
mod signal;
mod sqlite;
mod tx;
mod value;

use std::sync::{
    Arc, Mutex, MutexGuard, PoisonError,
    atomic::{AtomicI64, Ordering},
};

use jiff::Timestamp;

use self::driver::Driver;
pub(crate) use self::{
    batch_size::BatchSize,
    dialect::{Dialect, Indexed, Sharing},
    location::{DIALECTS, Purpose},
    locking::{JobScan, Lock, Locking},
    mode::Mode,
    mysql::MySql,
    postgres::Postgres,
    row::{Column, Row, json, parse, parse_filled, values},
    run::{Run, caught},
    server::find_writable,
    sql::{Piece, Sql, Statement, among, compare_in_order, least},
    table::{Table, TableRow},
    tx::Tx,
    value::{Element, Number, Param},
};
pub use self::{location::Location, mysql::MySqlUrl, postgres::PostgresUrl, signal::Signal, sqlite::SqliteFile};
use crate::{
    Result, batch_sizes::BatchSizes, calendars::CalendarCache, joint::JointQueues, read::DueCounts,
    slow_searches::SlowSearches, turns::GroupTurns,
};

/// A handle on the database. Clones share their connections.
#[derive(Clone, Debug)]
pub struct Store(pub(crate) Arc<Shared>);

#[derive(Debug)]
pub(crate) struct Shared {
    driver: Box<dyn Driver>,
    clock: Option<ManualClock>,
    signals: signal::Signals,
    shares: mode::Shares,
    pub calendars: Mutex<CalendarCache>,
    pub batch_sizes: BatchSizes,
    pub firing_turns: Mutex<GroupTurns>,
    pub agenda_turns: Mutex<GroupTurns>,
    pub slow_searches: SlowSearches,
    pub joint_queues: JointQueues,
    pub due_counts: DueCounts,
}

/// No update under these locks can be left half done by a panic.
pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Stands in for the database's clock, so that a test can pass a year in no time.
#[derive(Clone, Debug, Default)]
pub struct ManualClock(Arc<AtomicI64>);

impl ManualClock {
    pub fn set(&self, now: Timestamp) {
        self.0.store(now.as_microsecond(), Ordering::SeqCst);
    }

    fn micros(&self) -> i64 {
        self.0.load(Ordering::SeqCst)
    }
}

impl Store {
    /// Connects, and brings the schema up to date. It waits for a server that is down. No error repeats the URL,
    /// which may hold a password.
    pub async fn open(url: &str) -> Result<Self> {
        Self::open_on(url, None).await
    }

    pub async fn open_on(url: &str, clock: Option<ManualClock>) -> Result<Self> {
        Self::open_for(Purpose::Node, url, clock).await
    }

    pub(crate) async fn open_for(purpose: Purpose, url: &str, clock: Option<ManualClock>) -> Result<Self> {
        let (location, warnings) = Location::parse(url)?;
        for warning in warnings {
            tracing::warn!("{warning}");
        }
        let driver = location.open(purpose).await?;
        Ok(Self(Arc::new(Shared {
            shares: mode::Shares::new(driver.is_clustered()),
            driver,
            clock,
            signals: Default::default(),
            calendars: Default::default(),
            batch_sizes: Default::default(),
            firing_turns: Default::default(),
            agenda_turns: Default::default(),
            slow_searches: Default::default(),
            joint_queues: Default::default(),
            due_counts: Default::default(),
        })))
    }

    pub async fn close(&self) {
        self.0.driver.close().await;
    }

    /// Whether other nodes may share the database.
    pub fn is_clustered(&self) -> bool {
        self.0.driver.is_clustered()
    }

    /// Whether the database answers, but its commits were last seen waiting for a synchronous standby.
    pub fn lacks_a_standby(&self) -> bool {
        self.0.driver.lacks_a_standby()
    }

    pub(crate) fn dialect(&self) -> &'static dyn Dialect {
        self.0.driver.dialect()
    }
}
