//! The few numbers that say whether the cluster keeps up.

use jiff::Timestamp;
use serde::Deserialize;

use super::overdue::{OWED_AT, UNSTARTED, WAITING};
use crate::{
    Result, Store,
    db::{Mode, least},
    jobs::rows::AWAITING,
};

#[derive(Clone, Copy, Debug, Default)]
pub struct Gauges {
    /// Of the trigger that has been due longest with no node having fired it.
    pub unfired_seconds: f64,
    /// Of the oldest slot whose execution has not started, unless it is paused.
    pub unstarted_seconds: f64,
    pub waiting: u64,
    pub running: u64,
    pub awaiting_upstream: u64,
    pub full_pools: u64,
    pub workers: u64,
    pub capacity: u64,
    pub broken_triggers: u64,
    pub failing_jobs: u64,
    /// Triggers included.
    pub set_aside: u64,
    /// Until the next token expires, if any will.
    pub token_expiry_seconds: Option<f64>,
    pub expired_tokens: u64,
}

/// The part of an offer that counts here.
#[derive(Default, Deserialize)]
struct Capacity {
    capacity: u64,
}

impl Store {
    pub async fn gauges(&self) -> Result<Gauges> {
        transact!(self, Mode::Read, |tx| async {
            let now = tx.cx.now;
            let numbers = "SELECT ? AS unfired, \
                min(CASE WHEN ? THEN ? END) AS unstarted, \
                ? AS waiting, \
                count(CASE WHEN stage = ? THEN 1 END) AS awaiting_upstream, \
                count(worker_id) AS running, \
                (SELECT count(*) FROM triggers WHERE problem IS NOT NULL) AS broken, \
                (SELECT count(*) FROM jobs WHERE failing = 1) AS failing FROM executions";
            let row = tx
                .only_row(sql!(
                    numbers,
                    least("triggers", "due_at"),
                    sql!(UNSTARTED),
                    sql!(OWED_AT),
                    sql!(WAITING),
                    AWAITING
                ))
                .await?;
            let age =
                |since: Option<Timestamp>| since.map_or(0.0, |since| now.duration_since(since).as_secs_f64().max(0.0));
            let (expired, to_expire): (Vec<_>, Vec<_>) =
                tx.token_expiries().await?.into_iter().partition(|&expiry| expiry <= now);
            let mut gauges = Gauges {
                unfired_seconds: age(row.get("unfired")?),
                unstarted_seconds: age(row.get("unstarted")?),
                waiting: row.get("waiting")?,
                running: row.get("running")?,
                awaiting_upstream: row.get("awaiting_upstream")?,
                full_pools: tx.count_full_pools().await?,
                broken_triggers: row.get("broken")?,
                failing_jobs: row.get("failing")?,
                set_aside: tx.count_set_aside().await?,
                token_expiry_seconds: to_expire.iter().min().map(|expiry| expiry.duration_since(now).as_secs_f64()),
                expired_tokens: expired.len() as u64,
                ..Gauges::default()
            };
            let offers = sql!("SELECT count(*) AS total, offer FROM workers WHERE expires_at > ? GROUP BY offer", now);
            tx.each_row(offers, |row| {
                let count: u64 = row.get("total")?;
                let offer: Capacity = row.json("offer")?.unwrap_or_default();
                gauges.workers += count;
                gauges.capacity += count * offer.capacity;
                Ok(())
            })
            .await?;
            Ok(gauges)
        })
    }
}
