//! Transactions.

use std::time::Duration;

use horolog_core::{job::Context, stored::Ids};

use super::{Row, Sql, Store, link::Link, signal::Stir};
use crate::{Error, Result, telemetry::Facts};

/// Runs a future on a transaction and commits, starting over if it loses a race.
macro_rules! transact {
    ($store:expr, $mode:expr, |$tx:ident| $body:expr) => {{
        let mut tries = 0;
        loop {
            let mut $tx = $store.begin($mode).await?;
            let result = $body.await;
            match $tx.end(result).await {
                Err($crate::Error::Contended(_)) if tries < 8 => tries += 1,
                result => break result,
            }
        }
    }};
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    /// Firing, completing and leases.
    Engine,
    /// A single read by the engine.
    Look,
    /// A change that somebody asked for, or housekeeping.
    Change,
    /// One snapshot.
    Read,
}

impl Mode {
    pub fn word(self) -> &'static str {
        match self {
            Self::Engine | Self::Look => "engine",
            Self::Change => "change",
            Self::Read => "read",
        }
    }

    /// For each statement. It outlasts the locks of a frozen node.
    pub(super) fn deadline(self) -> Duration {
        Duration::from_secs(if matches!(self, Self::Engine | Self::Look) { 5 } else { 30 })
    }
}

/// A frozen node loses its locks after this many milliseconds, whether the database waits to hear from it or to send.
const FROZEN_AFTER: u32 = 3_000;

/// A plan that was cached while a table was empty would scan it once it is full. `SET LOCAL` survives a pooler.
const PLANS_FOR_WRITES: &str = "SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off; \
    SET LOCAL enable_sort = off; SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off; \
    SET LOCAL enable_material = off; SET LOCAL plan_cache_mode = force_generic_plan";

pub(crate) struct Tx {
    pub store: Store,
    link: Link,
    mode: Mode,
    pub cx: Context,
    /// `cx.calendars` has been read or set, and holds for the rest of the transaction.
    pub has_calendars: bool,
    pub stir: Stir,
    pub facts: Facts,
}

impl Store {
    pub(crate) async fn begin(&self, mode: Mode) -> Result<Tx> {
        let facts = Facts::new();
        let (link, mut rows) = self.open_with(mode, || self.opening(mode)).await?;
        let mut row = rows.pop().ok_or_else(|| Error::Unexpected("a transaction began without a clock".to_owned()))?;
        let (now, ids) = (row.take()?, Ids::block(row.take()?));
        let cx = Context { now, ids, calendars: Default::default(), groups: Default::default() };
        Ok(Tx { store: self.clone(), link, mode, cx, has_calendars: false, stir: Stir::default(), facts })
    }

    /// Begins, and gives the time and a block of ids. Block 0 is for trial runs, and is never stored.
    fn opening(&self, mode: Mode) -> Sql {
        let timeouts = || {
            format!(
                "SET LOCAL jit = off; SET LOCAL statement_timeout = {}; SET LOCAL tcp_user_timeout = {FROZEN_AFTER}; \
                 SET LOCAL idle_in_transaction_session_timeout = {}",
                mode.deadline().as_millis(),
                if mode == Mode::Read { 10 * FROZEN_AFTER } else { FROZEN_AFTER },
            )
        };
        sql!(match (self.is_clustered(), mode == Mode::Read) {
            (true, false) => format!(
                "BEGIN ISOLATION LEVEL READ COMMITTED; {}; {PLANS_FOR_WRITES}; SELECT CLOCK(), nextval('id_blocks')",
                timeouts()
            ),
            (true, true) => format!(
                "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; {}; SET LOCAL random_page_cost = 1.1; \
                 SET LOCAL plan_cache_mode = force_custom_plan; SELECT CLOCK(), 0",
                timeouts()
            ),
            (false, false) => "BEGIN IMMEDIATE; INSERT INTO id_blocks VALUES (0, 1) \
                 ON CONFLICT DO UPDATE SET latest = latest + 1 RETURNING CLOCK(), latest"
                .to_owned(),
            (false, true) => "BEGIN; SELECT CLOCK(), 0".to_owned(),
        })
    }
}

impl Tx {
    pub fn writes(&self) -> bool {
        self.mode != Mode::Read
    }

    pub async fn rows(&mut self, sql: Sql) -> Result<Vec<Row>> {
        self.link.rows(sql).await
    }

    pub async fn row(&mut self, sql: Sql) -> Result<Option<Row>> {
        Ok(self.rows(sql).await?.pop())
    }

    /// For a statement that always gives one row.
    pub async fn only_row(&mut self, sql: Sql) -> Result<Row> {
        self.row(sql).await?.ok_or_else(|| Error::Unexpected("a statement gave no row".to_owned()))
    }

    pub async fn run(&mut self, sql: Sql) -> Result<()> {
        self.rows(sql).await.map(drop)
    }

    /// Locks something that has no row, within this schema.
    pub async fn lock_name(&mut self, name: &str, shared: bool) -> Result<()> {
        if !self.writes() || !self.store.is_clustered() {
            return Ok(());
        }
        let function = if shared { "pg_advisory_xact_lock_shared" } else { "pg_advisory_xact_lock" };
        self.run(sql!(format!("SELECT {function}('jobs'::regclass::oid::int, hashtext(?))"), name)).await
    }

    /// Commits if the result is good.
    pub async fn end<T>(mut self, result: Result<T>) -> Result<T> {
        match &result {
            Ok(_) => match self.run(sql!("COMMIT")).await {
                Err(Error::Unavailable(cause)) if self.writes() => return Err(Error::InDoubt(cause)),
                committed => {
                    committed?;
                    self.store.stirred(self.stir);
                    self.facts.committed(self.mode);
                }
            },
            Err(Error::Unavailable(_)) => return result,
            Err(_) => self.run(sql!("ROLLBACK")).await?,
        }
        self.link.entangled = false;
        result
    }

    pub async fn abandon(mut self) -> Result<()> {
        self.run(sql!("ROLLBACK")).await?;
        self.link.entangled = false;
        Ok(())
    }
}
