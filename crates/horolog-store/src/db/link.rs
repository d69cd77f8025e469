//! One connection, from when it is taken to when it is given back.

use std::time::{Duration, Instant};

use tokio::sync::OwnedSemaphorePermit;

use super::{
    ManualClock, Mode, Row, Sql, Store,
    driver::{Connection, ConnectionState, Fetched},
    run::RACES,
};
use crate::{Error, Result};

/// After a restart of the database, every connection in a pool is dead. No pool has more than this.
const DEAD_CONNECTIONS: u32 = 10;
const RETRY_WITHIN: Duration = Duration::from_secs(1);

pub(super) struct Link {
    store: Store,
    /// Only dropping takes it.
    connection: Option<Box<dyn Connection>>,
    _share: Option<OwnedSemaphorePermit>,
    pub state: ConnectionState,
    taken_at: Instant,
    round_trips: u32,
    quickest: Duration,
}

/// The rows of some statements.
#[derive(Default)]
pub(super) struct Answers {
    /// For each statement that has ended.
    pub rows: Vec<Vec<Row>>,
    pub bytes: usize,
}

/// How far a link has come.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    elapsed: Duration,
    round_trips: u32,
}

impl Store {
    async fn link(&self, mode: Mode, state: ConnectionState) -> Result<Link> {
        let share = self.0.shares.take(mode).await?;
        let connection = Some(self.0.driver.connect(mode).await?);
        Ok(Link {
            store: self.clone(),
            connection,
            _share: share,
            state,
            taken_at: Instant::now(),
            round_trips: 0,
            quickest: Duration::MAX,
        })
    }

    /// Runs one statement outside any transaction. It must be safe to repeat, and its rows must be few and small.
    pub(crate) async fn once(&self, mode: Mode, sql: Sql) -> Result<Vec<Row>> {
        let state = if mode.writes() { ConnectionState::Committing } else { ConnectionState::Busy };
        let mut races = 0;
        loop {
            let (mut link, answers) = self.open_with(mode, state, sql.clone(), usize::MAX).await?;
            if matches!(answers, Err(Error::Contended(_))) && races < RACES {
                races += 1;
                continue;
            }
            let answers = answers?;
            link.state = ConnectionState::Idle;
            return Ok(answers.rows.into_iter().flatten().collect());
        }
    }

    /// Takes a connection and runs its first statements, or runs them on another if that one is dead.
    pub(super) async fn open_with(
        &self,
        mode: Mode,
        state: ConnectionState,
        sql: Sql,
        most_bytes: usize,
    ) -> Result<(Link, Result<Answers>)> {
        let note = |error: &Error| {
            if error.is_outage() {
                self.0.driver.note_outage();
            }
        };
        let started = Instant::now();
        let mut tries = 0;
        loop {
            let mut link = self.link(mode, state).await.inspect_err(note)?;
            match link.answers(sql.clone(), most_bytes).await.inspect_err(note) {
                Err(Error::Unavailable(_)) if tries < DEAD_CONNECTIONS && started.elapsed() < RETRY_WITHIN => {
                    tries += 1
                }
                answers => return Ok((link, answers)),
            }
        }
    }
}

impl Link {
    pub async fn fetch(&mut self, sql: Sql, mut take: impl FnMut(Fetched) -> Result<()> + Send) -> Result<()> {
        let Some(connection) = &mut self.connection else { unreachable!("only dropping takes the connection") };
        let manual_time = self.store.0.clock.as_ref().map(ManualClock::micros);
        for statement in sql.into_statements(self.store.dialect(), manual_time) {
            let began = Instant::now();
            connection.fetch(statement, &mut take).await?;
            self.round_trips += 1;
            self.quickest = self.quickest.min(began.elapsed());
        }
        Ok(())
    }

    /// Fails as soon as it has read too much, so that no rows can fill the node's memory.
    pub async fn answers(&mut self, sql: Sql, most_bytes: usize) -> Result<Answers> {
        let mut answers = Answers::default();
        let mut rows = Vec::new();
        let keep = |fetched| {
            match fetched {
                Fetched::Row(row) => {
                    answers.bytes += row.size();
                    if answers.bytes > most_bytes {
                        return Err(Error::TooLarge(rows.len()));
                    }
                    rows.push(row);
                }
                Fetched::End => answers.rows.push(std::mem::take(&mut rows)),
            }
            Ok(())
        };
        self.fetch(sql, keep).await?;
        Ok(answers)
    }

    pub fn is_mid_answer(&self) -> bool {
        self.connection.as_ref().is_some_and(|connection| connection.is_mid_answer())
    }

    pub fn mark(&self) -> Mark {
        Mark { elapsed: self.taken_at.elapsed(), round_trips: self.round_trips }
    }

    /// The time up to the mark, without what the statements would have taken had they done nothing. A smaller batch saves
    /// none of that. The quickest round trip so far stands for it, so it is best known after the commit.
    pub fn working_time(&self, mark: Mark) -> Duration {
        mark.elapsed.saturating_sub(self.quickest.saturating_mul(mark.round_trips))
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        if let Some(connection) = self.connection.take() {
            connection.release(self.state);
        }
    }
}
