//! Commits that were given up without an answer.
//!
//! A backend that waits for a synchronous standby does not notice that its client has gone. If each such connection
//! were replaced, the backends would pile up until nobody could log in. Cancelling the wait is no cure: that shows a
//! commit which a failover may forget. So the connection keeps its place in its pool for as long as commits wait.

use std::{
    sync::atomic::{AtomicBool, Ordering},
    time::{Duration, Instant},
};

use sqlx::{ConnectOptions, Connection, Database, pool::PoolConnection};
use tokio::sync::Mutex;

use super::{Options, Server, ServerDriver};

const BETWEEN_LOOKS: Duration = Duration::from_secs(1);
const LOOK_WITHIN: Duration = Duration::from_secs(2);

/// What was last seen, shared by all the commits that a node has given up.
#[derive(Debug, Default)]
pub(super) struct StandbyWatch {
    /// Whoever looks holds its lock meanwhile.
    looked_at: Mutex<Option<Instant>>,
    commits_wait: AtomicBool,
}

/// Closes the connection however its task ends, since its pool would hand it out again.
struct Kept<D: Database>(Option<PoolConnection<D>>);

impl<D: Database> Drop for Kept<D> {
    fn drop(&mut self) {
        if let Some(connection) = self.0.take() {
            drop(connection.detach());
        }
    }
}

impl StandbyWatch {
    pub fn commits_wait(&self) -> bool {
        self.commits_wait.load(Ordering::Relaxed)
    }
}

impl<S: Server> ServerDriver<S> {
    pub(super) fn abandon_commit(&self, connection: PoolConnection<S::Database>) {
        let driver = self.clone();
        let kept = Kept(Some(connection));
        let Ok(runtime) = tokio::runtime::Handle::try_current() else { return };
        runtime.spawn(async move {
            while driver.commits_wait_for_a_standby().await {
                tokio::time::sleep(BETWEEN_LOOKS).await;
            }
            drop(kept);
        });
    }

    async fn commits_wait_for_a_standby(&self) -> bool {
        let engine = &self.0.engine;
        let mut looked_at = self.0.standby_watch.looked_at.lock().await;
        if engine.is_closed() {
            return false;
        }
        if looked_at.is_none_or(|at| at.elapsed() > BETWEEN_LOOKS) {
            // Without an answer nothing is known to have changed, and no other connection could be made either.
            if let Ok(Ok(commits_wait)) = tokio::time::timeout(LOOK_WITHIN, look::<S>(&engine.connect_options())).await
            {
                if commits_wait && !self.0.standby_watch.commits_wait() {
                    tracing::error!("{}", S::LACKS_A_STANDBY);
                }
                self.0.standby_watch.commits_wait.store(commits_wait, Ordering::Relaxed);
            }
            *looked_at = Some(Instant::now());
        }
        self.0.standby_watch.commits_wait()
    }
}

async fn look<S: Server>(options: &Options<S>) -> sqlx::Result<bool> {
    let mut session = options.connect().await?;
    let commits_wait = S::commits_wait(&mut session).await?;
    session.close().await?;
    Ok(commits_wait)
}
