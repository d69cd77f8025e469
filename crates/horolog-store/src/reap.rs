//! Ending leases. A worker's attempts go in batches, and its row with the last of them.

use std::time::{Duration, Instant};

use horolog_core::{
    ids::{Id, WorkerId},
    lease::Lease,
    report::{Ending, Outcome},
    why::Uptime,
};
use horolog_schedule::Length;
use jiff::Timestamp;

use crate::{
    LARGEST_BATCH, LeaseHolder, Result, Store,
    db::{BatchSize, Lock, Mode, Sql, TableRow, Tx, among, values},
    jobs::{executions_in, scan_executions},
    tables::WorkerRow,
    workers::lock_workers,
};

const WORKERS_AT_ONCE: usize = 32;
/// A worker that has said goodbye waits this long for jobs that are locked. After that, its lease runs out.
const RELEASE_WITHIN: Duration = Duration::from_secs(5);
const WHEN_LOCKED: Duration = Duration::from_millis(10);

/// What one batch has ended.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Reaped {
    pub attempts: usize,
    /// The names of those that had none left.
    pub workers: Vec<String>,
}

impl Reaped {
    pub fn is_empty(&self) -> bool {
        self.attempts == 0 && self.workers.is_empty()
    }
}

/// When a node judges leases.
#[derive(Clone, Copy, Debug)]
pub struct Reaping {
    pub as_of: Timestamp,
    /// Since when the node has been in touch with the database.
    pub up_since: Timestamp,
    /// Attempts that could not be ended before are tried again.
    pub retries_set_aside: bool,
}

impl Store {
    /// Gives up a lease, and hands on what the worker never received.
    pub async fn release(&self, lease: LeaseHolder) -> Result<()> {
        let batch_size = BatchSize::up_to(LARGEST_BATCH);
        let mut progressed = Instant::now();
        while progressed.elapsed() < RELEASE_WITHIN {
            let reaped = transact!(self, Mode::LeaseHolder, &batch_size, |tx| async {
                let locked = tx.rows(lease.lock(Lock::Wait)).await?;
                if locked.is_empty() {
                    return Ok(None);
                }
                tx.end_attempts(&[lease.worker], &Outcome::of(Ending::Declined, ""), true).await.map(Some)
            })?;
            match reaped.filter(|reaped| reaped.workers.is_empty()) {
                None => break,
                Some(reaped) if reaped.is_empty() => tokio::time::sleep(WHEN_LOCKED).await,
                Some(_) => progressed = Instant::now(),
            }
        }
        Ok(())
    }

    /// Ends some of the attempts whose leases have lapsed.
    pub async fn reap(&self, reaping: Reaping) -> Result<Reaped> {
        transact!(self, Mode::LeaseHolder, &self.0.batch_sizes.reap, |tx| async {
            let mut lapsed = tx.lapsed_workers(reaping).await?;
            // Each batch begins elsewhere, so that workers whose jobs are locked keep no other waiting.
            let first = tx.cx.ids.number() as usize % lapsed.len().max(1);
            lapsed.rotate_left(first);
            lapsed.truncate(WORKERS_AT_ONCE.min(tx.limit()));
            let expired = sql!("? AND expires_at <= ?", among("id", lapsed), reaping.as_of);
            let workers = tx.column("id", lock_workers(Lock::Skip, "id", expired)).await?;
            let lost = Outcome::of(Ending::Lost, "its worker's lease expired");
            tx.end_attempts(&workers, &lost, reaping.retries_set_aside).await
        })
    }
}

impl Tx {
    async fn lapsed_workers(&mut self, reaping: Reaping) -> Result<Vec<WorkerId>> {
        let mut expired = Vec::new();
        for row in
            self.rows(sql!("SELECT id, lease, expires_at FROM workers WHERE expires_at <= ?", reaping.as_of)).await?
        {
            let length = Length::from_millis(row.get::<i64>("lease")? / 1000);
            expired.push((row.get("id")?, Lease { length, expires_at: row.get("expires_at")? }));
        }
        let Some(earliest) = expired.iter().map(|(_, term)| term.renewed_at()).min() else { return Ok(Vec::new()) };
        let own = Uptime { since: reaping.up_since, until: reaping.as_of, standby: false };
        let others = if own.since <= earliest { Vec::new() } else { self.uptimes_since(earliest).await? };
        Ok(expired.into_iter().filter(|(_, term)| term.has_lapsed(own, &others)).map(|(worker, _)| worker).collect())
    }

    /// The workers must be locked, so that they gain no more attempts.
    async fn end_attempts(&mut self, workers: &[WorkerId], outcome: &Outcome, set_aside_too: bool) -> Result<Reaped> {
        if workers.is_empty() {
            return Ok(Reaped::default());
        }
        let share = self.limit() / workers.len();
        let lists: Vec<_> = workers.iter().map(|worker| [worker.number()]).collect();
        let running = self.for_each(&lists, |[worker]| {
            let not_set_aside = if set_aside_too { Sql::default() } else { sql!("AND p.problem IS NULL") };
            let own = sql!("p.worker_id = ? ?", worker.clone(), not_set_aside);
            let mut scan = scan_executions("executions_by_worker", own, Sql::default(), sql!("?", share));
            scan.columns = sql!("?, ? AS worker_id", scan.columns, worker);
            scan.into()
        });
        let locked = self.rows(running).await?;
        let running = executions_in(&locked)?;
        let holders: Vec<WorkerId> = values(&locked, "worker_id")?;
        self.take_on_parts("ending its attempt", &running);
        let mut jobs = self.jobs_from(locked).await?;
        let declined = if outcome.ending == Ending::Declined { &running[..] } else { &[] };
        self.load_attempts(&mut jobs, &running, declined).await?;

        let mut reaped = Reaped::default();
        for (execution, worker) in running.into_iter().zip(holders) {
            let ended =
                self.decide(&mut jobs, execution, |job, cx| job.finish_for(worker, execution.number, outcome, cx));
            reaped.attempts += usize::from(ended.made().is_some());
        }
        self.settle_and_save(jobs).await?;

        self.close_offers(among("id", workers)).await?;
        let idle =
            sql!("? AND NOT EXISTS (SELECT 1 FROM executions WHERE worker_id = workers.id)", among("id", workers));
        let removed = self.delete_returning(WorkerRow::TABLE, idle, "id, name").await?;
        reaped.workers = values(&removed, "name")?;
        self.withdraw_declarations(&values(&removed, "id")?).await?;
        Ok(reaped)
    }
}
