//! The kinds of transaction: whose connections each uses, and how long it may take and wait.

use std::{sync::Arc, time::Duration};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::server::FROZEN_AFTER;
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    /// Firing and dispatching, which one task does in turn.
    Start,
    /// Recording results, which one task does.
    Complete,
    /// Heartbeats, renewing leases and setting aside. Each has a fixed number of tasks.
    Engine,
    /// One snapshot, for one of the engine's tasks.
    Look,
    /// Taking out, giving up and reaping leases.
    LeaseHolder,
    /// Sweeping, pruning and alerting.
    Chore,
    /// One snapshot, for a chore.
    Survey,
    /// Looking up a token. A worker needs that to resume its lease, so it must not wait behind calls.
    Token,
    /// A change that somebody asked for.
    Change,
    /// One snapshot that somebody asked for.
    Read,
    /// Writing a whole installation, which pauses whenever it reads the source.
    Copy,
}

impl Mode {
    /// As metrics name it.
    pub fn word(self) -> &'static str {
        match self {
            Self::Start | Self::Complete | Self::Engine | Self::Look | Self::LeaseHolder => "engine",
            Self::Chore | Self::Change | Self::Copy => "change",
            Self::Survey | Self::Token | Self::Read => "read",
        }
    }

    pub fn writes(self) -> bool {
        !matches!(self, Self::Look | Self::Survey | Self::Token | Self::Read)
    }

    /// Whether somebody waits for the answer.
    pub(super) fn is_call(self) -> bool {
        matches!(self, Self::Change | Self::Read | Self::Copy)
    }

    /// For each statement. It outlasts the locks of a frozen node.
    pub(super) fn deadline(self) -> Duration {
        Duration::from_secs(if self.is_call() { 30 } else { 5 })
    }

    /// The database's own, which comes a moment before the node's.
    pub(super) fn statement_timeout(self) -> Duration {
        self.deadline() - Duration::from_millis(500)
    }

    /// After so long between two statements, the database takes the node for frozen.
    pub(super) fn idle_timeout(self) -> Duration {
        if matches!(self, Self::Read | Self::Copy) { 10 * FROZEN_AFTER } else { FROZEN_AFTER }
    }

    /// How long a statement waits for a lock. Meanwhile it keeps its connection and the jobs that it has, so it soon
    /// lets go of both and starts over. The engine waits only for a lock on a whole table, which delays everybody alike.
    pub(super) fn lock_timeout(self) -> Duration {
        Duration::from_millis(if self.patience().is_zero() { 4_000 } else { 250 })
    }

    /// For how long it starts over for want of a lock.
    pub(super) fn patience(self) -> Duration {
        Duration::from_secs(match self {
            Self::Start | Self::Complete | Self::Engine | Self::Look => 0,
            Self::Chore | Self::Survey => 1,
            Self::LeaseHolder | Self::Token => 5,
            Self::Change | Self::Read | Self::Copy => 30,
        })
    }
}

/// What has no fixed number of tasks gets a fixed share of the engine's connections. SQLite has one writer, for which the
/// engine thus waits behind one transaction of each share at most.
#[derive(Debug)]
pub(super) struct Shares {
    leases: Arc<Semaphore>,
    chores: Arc<Semaphore>,
    tokens: Arc<Semaphore>,
    changes: Option<Arc<Semaphore>>,
}

impl Shares {
    pub fn new(is_clustered: bool) -> Self {
        let share = |size| Arc::new(Semaphore::new(size));
        let writers = if is_clustered { 2 } else { 1 };
        let changes = if is_clustered { None } else { Some(share(1)) };
        Self { leases: share(writers), chores: share(writers), tokens: share(1), changes }
    }

    /// Waits for the mode's turn, if it has a share.
    pub async fn take(&self, mode: Mode) -> Result<Option<OwnedSemaphorePermit>> {
        let Some(share) = self.of(mode) else { return Ok(None) };
        match tokio::time::timeout(Mode::Change.deadline(), share.clone().acquire_owned()).await {
            Ok(Ok(permit)) => Ok(Some(permit)),
            _ => Err(Error::Unavailable("no connection was free in time".to_owned())),
        }
    }

    fn of(&self, mode: Mode) -> Option<&Arc<Semaphore>> {
        match mode {
            Mode::LeaseHolder => Some(&self.leases),
            Mode::Chore | Mode::Survey => Some(&self.chores),
            Mode::Token => Some(&self.tokens),
            Mode::Change => self.changes.as_ref(),
            Mode::Start | Mode::Complete | Mode::Engine | Mode::Look | Mode::Read | Mode::Copy => None,
        }
    }
}
