//! One connection, on which every statement has a deadline.

use std::time::Duration;

use jiff::Timestamp;
use sqlx::{AssertSqlSafe, Postgres, Sqlite, pool::PoolConnection};

use super::{ManualClock, Mode, Param, Pools, Row, Sql, Store, json};
use crate::{Error, Result};

pub(super) struct Link {
    connection: Option<Connection>,
    clock: Option<ManualClock>,
    deadline: Duration,
    /// It is within a statement or a transaction, so the pool must not get it back.
    pub entangled: bool,
}

enum Connection {
    Postgres(PoolConnection<Postgres>),
    Sqlite(PoolConnection<Sqlite>),
}

impl Store {
    pub(super) async fn link(&self, mode: Mode) -> Result<Link> {
        let connection = match (&self.0.pools, mode) {
            (Pools::Postgres { engine, .. }, Mode::Engine | Mode::Look) => {
                Connection::Postgres(engine.acquire().await?)
            }
            (Pools::Postgres { shared, .. }, _) => Connection::Postgres(shared.acquire().await?),
            (Pools::Sqlite { readers, .. }, Mode::Read | Mode::Look) => Connection::Sqlite(readers.acquire().await?),
            (Pools::Sqlite { writer, .. }, _) => Connection::Sqlite(writer.acquire().await?),
        };
        Ok(Link {
            connection: Some(connection),
            clock: self.0.clock.clone(),
            deadline: mode.deadline(),
            entangled: true,
        })
    }

    /// Runs one statement outside any transaction. It must be safe to repeat.
    pub(crate) async fn once(&self, mode: Mode, sql: impl Fn() -> Sql) -> Result<Vec<Row>> {
        let (mut link, rows) = self.open_with(mode, sql).await?;
        link.entangled = false;
        Ok(rows)
    }

    /// Takes a connection and runs a first statement on it. After a restart of the database, the pooled ones are dead.
    pub(super) async fn open_with(&self, mode: Mode, sql: impl Fn() -> Sql) -> Result<(Link, Vec<Row>)> {
        let started = std::time::Instant::now();
        let mut tries = 0;
        loop {
            let mut link = self.link(mode).await?;
            match link.rows(sql()).await {
                Err(Error::Unavailable(_)) if tries < super::open::CONNECTIONS && started.elapsed().as_secs() < 1 => {
                    tries += 1;
                }
                rows => return Ok((link, rows?)),
            }
        }
    }
}

impl Link {
    /// A statement without parameters is planned afresh, and may be several.
    pub async fn rows(&mut self, sql: Sql) -> Result<Vec<Row>> {
        let clock = self.clock.as_ref().map(ManualClock::micros);
        let Some(connection) = &mut self.connection else { unreachable!("only dropping takes the connection") };
        match connection {
            Connection::Sqlite(connection) => {
                let sql = sql.with_clock(clock.unwrap_or_else(|| Timestamp::now().as_microsecond()));
                let mut query = sqlx::query(AssertSqlSafe(sql.for_sqlite()));
                for param in sql.params {
                    query = match param {
                        Param::Int(value) => query.bind(value),
                        Param::Text(value) => query.bind(value),
                        list => query.bind(json(&list)),
                    };
                }
                Ok(query.fetch_all(&mut **connection).await?.into_iter().map(Row::from).collect())
            }
            Connection::Postgres(connection) => {
                let text = AssertSqlSafe(sql.for_postgres(clock));
                let rows = async {
                    if sql.params.is_empty() {
                        return sqlx::raw_sql(text).fetch_all(&mut **connection).await;
                    }
                    let bound = sql.params.into_iter().fold(sqlx::query(text), |query, param| match param {
                        Param::Int(value) => query.bind(value),
                        Param::Text(value) => query.bind(value),
                        Param::Ints(values) => query.bind(values),
                        Param::Texts(values) => query.bind(values),
                    });
                    bound.fetch_all(&mut **connection).await
                };
                // sqlx sets no TCP keepalive, so a connection into a black hole would wait for ever.
                let silent = || Error::Unavailable(format!("it gave no answer in {} s", self.deadline.as_secs()));
                let rows = tokio::time::timeout(self.deadline, rows).await.map_err(|_| silent())??;
                Ok(rows.into_iter().map(Row::from).collect())
            }
        }
    }
}

impl Drop for Link {
    /// Closing the connection is the one sure way to end whatever it was doing.
    fn drop(&mut self) {
        match self.connection.take().filter(|_| self.entangled) {
            Some(Connection::Postgres(connection)) => drop(connection.detach()),
            Some(Connection::Sqlite(mut connection)) => connection.close_on_drop(),
            None => {}
        }
    }
}
