//! What the parts of one node share.

use std::sync::{Mutex, MutexGuard, PoisonError};

use horolog_store::{NodeInfo, Store};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::{
    access::Tokens,
    alerts::Alerts,
    engine::{Inbox, Roster},
    telemetry::Metrics,
};

pub struct Node {
    pub info: NodeInfo,
    pub store: Store,
    pub tokens: Tokens,
    pub roster: Roster,
    pub inbox: Inbox,
    pub alerts: Alerts,
    pub metrics: Metrics,
    /// Whether it is in touch with the database.
    pub in_touch: watch::Sender<bool>,
    /// From then on it starts nothing, and takes no more workers.
    pub stopping: CancellationToken,
}

impl Node {
    pub fn is_ready(&self) -> bool {
        *self.in_touch.borrow() && !self.stopping.is_cancelled()
    }

    /// An outage is logged once, by the lookout, and not by everything that it hits.
    pub fn report(&self, work: &str, error: &horolog_store::Error) {
        use horolog_store::Error::{Contended, InDoubt, Unavailable};
        match error {
            Contended(_) => tracing::debug!(%error, "{work} will be tried again"),
            Unavailable(_) | InDoubt(_) if !*self.in_touch.borrow() => tracing::debug!(%error, "{work} failed"),
            Unavailable(_) | InDoubt(_) => tracing::warn!(%error, "{work} failed, and will be tried again"),
            _ => tracing::error!(%error, "{work} failed"),
        }
    }
}

/// No update under these locks can be left half done by a panic.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
