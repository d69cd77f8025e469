//! Hints that something has been committed. They only shorten waits: whoever relies on one also polls.

use std::{
    sync::atomic::{AtomicU8, Ordering},
    time::Duration,
};

use tokio::sync::Notify;
use uuid::Uuid;

use super::{Mode, Store};

/// NOTIFY takes a lock that every commit with one waits for, so hints go out apart from transactions, and in bundles.
const BETWEEN_ANNOUNCEMENTS: Duration = Duration::from_millis(10);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    /// A trigger may be due sooner, or an execution has become ready.
    Work = 0,
    /// A running handler is to be stopped.
    Stop = 1,
    /// A sweep is waiting.
    Sweep = 2,
    /// Something on the agenda is due.
    Agenda = 3,
    /// A pool may have room again.
    Pool = 4,
}

/// The signals that a transaction gives when it commits.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Wakeups {
    here: u8,
    elsewhere: u8,
}

impl Wakeups {
    pub fn here(&mut self, signal: Signal) {
        self.here |= 1 << signal as u8;
    }

    pub fn everywhere(&mut self, signal: Signal) {
        self.here(signal);
        self.elsewhere |= 1 << signal as u8;
    }

    pub fn not_here(&mut self, signal: Signal) {
        self.here &= !(1 << signal as u8);
    }
}

#[derive(Debug, Default)]
pub(super) struct Signals {
    waiters: [Notify; 5],
    unannounced: AtomicU8,
    announcer: Notify,
}

impl Signals {
    fn raise(&self, bits: u8) {
        let raised = self.waiters.iter().enumerate().filter(|(bit, _)| bits >> bit & 1 == 1);
        for (_, waiter) in raised {
            waiter.notify_one();
        }
    }
}

impl Store {
    /// Each signal has room for one waiter, and is remembered while that is busy.
    pub async fn signalled(&self, signal: Signal) {
        self.0.signals.waiters[signal as usize].notified().await;
    }

    pub(super) fn wake_up(&self, wakeups: Wakeups) {
        let signals = &self.0.signals;
        signals.raise(wakeups.here);
        if wakeups.elsewhere != 0 {
            signals.unannounced.fetch_or(wakeups.elsewhere, Ordering::SeqCst);
            signals.announcer.notify_one();
        }
    }

    /// Carries signals between this node and the others, and follows the database's hosts, until it is dropped.
    pub async fn keep_in_touch(&self) {
        let sender = Uuid::new_v4().simple().to_string();
        let heard = |payload: &str| {
            if let Some((other, bits)) = payload.split_once(' ')
                && other != sender
            {
                self.0.signals.raise(bits.parse().unwrap_or(0));
            }
        };
        tokio::join!(self.announce(&sender), self.0.driver.watch(&heard));
    }

    async fn announce(&self, sender: &str) {
        loop {
            self.0.signals.announcer.notified().await;
            let payload = format!("{sender} {}", self.0.signals.unannounced.swap(0, Ordering::SeqCst));
            let notice = self.dialect().notify(&payload);
            if notice.is_empty() {
                return;
            }
            if let Err(error) = self.once(Mode::Look, notice).await {
                tracing::debug!(%error, "other nodes were not notified");
            }
            tokio::time::sleep(BETWEEN_ANNOUNCEMENTS).await;
        }
    }
}
