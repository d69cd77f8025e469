//! What a node does for a server now and then: it reads the settings again, and deletes old id blocks.

use std::{sync::atomic::Ordering, time::Duration};

use sqlx::MySqlPool;

use super::{MySql, id_blocks, settings::Settings};
use crate::db::server::Server;

const BETWEEN_ROUNDS: Duration = Duration::from_secs(10);

/// What the round before found.
#[derive(Default)]
struct Found {
    faults: Vec<String>,
    warnings: Vec<String>,
    latest_block: Option<i64>,
}

impl MySql {
    /// It goes on until it is dropped.
    pub(super) async fn keep_up(&self, pool: &MySqlPool) {
        let mut found = Found { warnings: self.first_warnings.clone(), ..Found::default() };
        loop {
            tokio::time::sleep(BETWEEN_ROUNDS).await;
            if let Err(error) = self.make_round(pool, &mut found).await {
                tracing::debug!(%error, "a round of upkeep failed");
            }
        }
    }

    async fn make_round(&self, pool: &MySqlPool, found: &mut Found) -> sqlx::Result<()> {
        let mut connection = pool.acquire().await?;
        // After a failure it may be in the middle of an answer.
        connection.close_on_drop();
        // An administrator can change them, and a failover brings another server's.
        let settings = Settings::read(&mut connection).await?;
        self.largest_message.store(settings.largest_message(), Ordering::Relaxed);
        found.log_changes(&Self::place(&pool.connect_options()), &settings);
        // Only what was old a round ago, so that this waits for no open transaction.
        found.latest_block = id_blocks::delete_before(&mut connection, found.latest_block).await?;
        Ok(())
    }
}

impl Found {
    /// The node keeps firing: a harmful setting may lose a commit in a crash, but stopping would keep every job from running.
    fn log_changes(&mut self, place: &str, settings: &Settings) {
        let (faults, warnings) = (settings.faults(), settings.warnings());
        if faults.is_empty() && !self.faults.is_empty() {
            tracing::info!("{place} can keep Horolog's promises again");
        } else if faults != self.faults {
            let faults = faults.join("; ");
            tracing::error!("{place} can no longer keep Horolog's promises, and no node will start on it: {faults}");
        }
        for warning in warnings.iter().filter(|warning| !self.warnings.contains(warning)) {
            tracing::warn!("{place}: {warning}");
        }
        (self.faults, self.warnings) = (faults, warnings);
    }
}
