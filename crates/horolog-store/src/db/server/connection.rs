//! One connection to a server, on which every statement has a deadline.

use futures_util::future::BoxFuture;
use sqlx::pool::PoolConnection;

use super::{Server, ServerDriver};
use crate::{
    Error, Result,
    db::{
        Mode, Statement,
        driver::{Connection, ConnectionState, Take},
    },
};

pub(super) struct ServerConnection<S: Server> {
    driver: ServerDriver<S>,
    connection: PoolConnection<S::Database>,
    mode: Mode,
    /// Its latest statement has timed out, or was given up.
    awaits_answer: bool,
    is_mid_answer: bool,
}

impl<S: Server> ServerConnection<S> {
    pub fn new(driver: ServerDriver<S>, connection: PoolConnection<S::Database>, mode: Mode) -> Self {
        Self { driver, connection, mode, awaits_answer: false, is_mid_answer: false }
    }

    /// sqlx pings a connection that comes back, with no deadline. One in a black hole would keep its place for ever.
    fn hand_back(self) {
        let pools = &self.driver.0;
        let Some(mut connection) = pools.kept.offer(self.mode, self.connection, &pools.engine) else { return };
        if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            runtime.spawn(tokio::time::timeout(Mode::Engine.deadline(), connection.return_to_pool()));
        }
    }
}

impl<S: Server> Connection for ServerConnection<S> {
    fn fetch<'a>(&'a mut self, statement: Statement, take: Take<'a>) -> BoxFuture<'a, Result<()>> {
        Box::pin(async move {
            self.awaits_answer = true;
            let mut take = |fetched| take(fetched).inspect_err(|_| self.is_mid_answer = true);
            // sqlx sets no TCP keepalive, so a connection into a black hole would wait for ever. A statement that is
            // merely slow is ended by the database a moment sooner, which tells the two apart.
            let deadline = self.mode.deadline();
            let fetching = self.driver.0.server.fetch(&mut self.connection, statement, &mut take);
            let Ok(answer) = tokio::time::timeout(deadline, fetching).await else {
                self.driver.close_idle_connections();
                return Err(Error::Unavailable(format!("it gave no answer in {} s", deadline.as_secs())));
            };
            self.awaits_answer = false;
            answer
        })
    }

    fn is_mid_answer(&self) -> bool {
        self.is_mid_answer
    }

    fn release(self: Box<Self>, state: ConnectionState) {
        match state {
            ConnectionState::Idle => self.hand_back(),
            ConnectionState::Committing if self.awaits_answer => self.driver.abandon_commit(self.connection),
            ConnectionState::Committing | ConnectionState::Busy => drop(self.connection.detach()),
        }
    }
}
