//! The connections that starting, looking for work, completing and changes keep between their transactions.
//!
//! A pool hands out its connections in turn, and each prepares every statement anew, at a round trip apiece. It spends
//! another on each connection that comes back. On a distant database that doubles the time from a slot to its start.

use std::{
    sync::Mutex,
    time::{Duration, Instant},
};

use sqlx::{Database, Pool, pool::PoolConnection};

use crate::db::{Mode, locked};

/// Firewalls forget a connection that stays idle, and tell neither end.
pub(super) const IDLE_AT_MOST: Duration = Duration::from_secs(60);

pub(super) struct KeptConnections<D: Database> {
    starting: Mutex<Option<Idle<D>>>,
    looking: Mutex<Option<Idle<D>>>,
    completing: Mutex<Option<Idle<D>>>,
    changing: Mutex<Option<Idle<D>>>,
}

struct Idle<D: Database> {
    connection: PoolConnection<D>,
    since: Instant,
}

impl<D: Database> KeptConnections<D> {
    pub fn new() -> Self {
        let none = || Mutex::new(None);
        Self { starting: none(), looking: none(), completing: none(), changing: none() }
    }

    fn place_for(&self, mode: Mode) -> Option<&Mutex<Option<Idle<D>>>> {
        match mode {
            Mode::Start => Some(&self.starting),
            Mode::Look => Some(&self.looking),
            Mode::Complete => Some(&self.completing),
            Mode::Change => Some(&self.changing),
            _ => None,
        }
    }

    pub fn take(&self, mode: Mode) -> Option<PoolConnection<D>> {
        let Idle { connection, since } = locked(self.place_for(mode)?).take()?;
        if since.elapsed() > IDLE_AT_MOST {
            drop(connection.detach());
            return None;
        }
        Some(connection)
    }

    /// Gives the connection back if it is not kept.
    pub fn offer(&self, mode: Mode, connection: PoolConnection<D>, pool: &Pool<D>) -> Option<PoolConnection<D>> {
        let Some(place) = self.place_for(mode) else { return Some(connection) };
        let mut place = locked(place);
        // A pool that is closing waits for all of its connections.
        if place.is_some() || pool.is_closed() {
            return Some(connection);
        }
        *place = Some(Idle { connection, since: Instant::now() });
        None
    }

    pub fn close(&self) {
        for place in [&self.starting, &self.looking, &self.completing, &self.changing] {
            if let Some(idle) = locked(place).take() {
                drop(idle.connection.detach());
            }
        }
    }
}

impl<D: Database> Drop for KeptConnections<D> {
    /// A connection that went back to its pool would need a runtime, which may be gone.
    fn drop(&mut self) {
        self.close();
    }
}
