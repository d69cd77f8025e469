//! Workers' leases: taking one out, resuming it and renewing it.

use std::collections::HashSet;

use horolog_core::{
    execution::AttemptId,
    ids::{ExecutionRef, StreamId, WorkerId},
    instant::plus,
    refusal::Refusal,
    report::Assignment,
    route::Offer,
};
use horolog_schedule::Length;

use crate::{
    LARGEST_BATCH, Result, Store,
    attempt_checks::Summary,
    db::{BatchSize, Lock, Mode, Piece, Row, Sql, TableRow, Tx, among, json, values},
    flows::Briefing,
    tables::WorkerRow,
};
/// Of what never arrived, this much is sent again at once. The rest goes back to its queues.
const RESENT_BYTES: usize = 4 * 1024 * 1024;

#[derive(Clone, Debug)]
pub struct Hello {
    /// Of the worker's secret and its token's name.
    pub lease_hash: String,
    /// The same with the token that it had before, if that was another.
    pub former_lease_hash: Option<String>,
    pub epoch: i64,
    pub name: String,
    pub node: String,
    pub lease: Length,
    pub offer: Offer,
    pub held: HashSet<AttemptId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LeaseHolder {
    pub worker: WorkerId,
    /// Each resumption has a new one, which makes void whatever the previous node may still attempt.
    pub stream: StreamId,
}

#[derive(Debug)]
pub struct Resumed {
    pub lease: LeaseHolder,
    /// What was dispatched to the worker and never arrived.
    pub missing: Vec<Assignment>,
}

/// The lease that a Hello would resume.
struct HeldLease {
    worker: WorkerId,
    epoch: i64,
}

impl HeldLease {
    fn read(row: &Row) -> Result<Self> {
        Ok(Self { worker: row.get("id")?, epoch: row.get("epoch")? })
    }
}

pub(crate) fn lock_workers(lock: Lock, columns: &'static str, condition: Sql) -> Sql {
    lock.rows(WorkerRow::TABLE, sql!(columns), condition).into()
}

impl LeaseHolder {
    /// The query gives a row if the stream is still the worker's.
    pub(crate) fn lock(self, lock: Lock) -> Sql {
        lock_workers(lock, "id", sql!("stream = ?", self.stream))
    }
}

fn superseded() -> Refusal {
    Refusal::Conflict("this worker has since opened a later stream".to_owned())
}

impl Store {
    /// Takes out a lease, or resumes it.
    pub async fn greet(&self, hello: &Hello) -> Result<Resumed> {
        let (lease, is_new) = transact!(self, Mode::LeaseHolder, |tx| tx.greet(hello))?;
        let mut resumed = Resumed { lease, missing: Vec::new() };
        if is_new {
            return Ok(resumed);
        }
        // The stream has changed, so the worker gains no more attempts until this node gives it some.
        let missing = transact!(self, Mode::LeaseHolder, |tx| tx.missing_attempts(lease.worker, &hello.held))?;
        let batch_size = BatchSize::up_to(LARGEST_BATCH);
        let mut rest = &missing[..];
        while !rest.is_empty() {
            let room = RESENT_BYTES.saturating_sub(resumed.missing.iter().map(Assignment::size).sum());
            let (taken, mut resent) =
                transact!(self, Mode::LeaseHolder, &batch_size, |tx| tx.resend(lease, rest, room))?;
            resumed.missing.append(&mut resent);
            rest = &rest[taken..];
        }
        Ok(resumed)
    }

    /// Returns the streams that are still current.
    pub async fn renew(&self, streams: &[StreamId]) -> Result<Vec<StreamId>> {
        let later = sql!("expires_at = ? + lease", Piece::Clock);
        let renewal =
            self.dialect().update_returning(WorkerRow::TABLE, later, among("stream", streams), sql!("stream"));
        values(&self.once(Mode::Engine, renewal).await?, "stream")
    }

    pub async fn change_offer(&self, lease: LeaseHolder, offer: &Offer) -> Result<()> {
        transact!(self, Mode::LeaseHolder, |tx| async {
            tx.close_offers(sql!("stream = ?", lease.stream)).await?;
            let change = "UPDATE workers SET offer = ?, offered_since = ? WHERE stream = ?";
            tx.run(sql!(change, json(offer), tx.cx.now, lease.stream)).await
        })
    }
}

impl Tx {
    /// With whether the lease is a new one.
    async fn greet(&mut self, hello: &Hello) -> Result<(LeaseHolder, bool)> {
        let (worker, is_new) = match self.lock_lease(hello).await? {
            Some(held) if held.epoch >= hello.epoch => return Err(superseded().into()),
            Some(held) => (held.worker, false),
            None => (self.cx.ids.take(), true),
        };
        if !is_new {
            self.close_offers(sql!("id = ?", worker)).await?;
        }
        let lease = LeaseHolder { worker, stream: self.cx.ids.take() };
        let row = WorkerRow {
            id: worker,
            stream: lease.stream,
            epoch: hello.epoch,
            lease: hello.lease.as_millis() * 1000,
            expires_at: plus(self.cx.now, hello.lease),
            lease_hash: hello.lease_hash.clone(),
            name: hello.name.clone(),
            node: hello.node.clone(),
            offer: json(&hello.offer),
            offered_since: self.cx.now,
        };
        // Another stream may have just taken out the same lease, which only an insert is sure to fail on.
        let rows = vec![row.cells()];
        let write = if is_new { self.insertion(WorkerRow::TABLE, rows) } else { self.update(WorkerRow::TABLE, rows) };
        self.run(write.unwrap_or_default()).await?;
        Ok((lease, is_new))
    }

    async fn lock_lease(&mut self, hello: &Hello) -> Result<Option<HeldLease>> {
        // The former one first: if another stream has just handed it over, the second look finds it.
        if let Some(former) = &hello.former_lease_hash {
            let held = lock_workers(Lock::Wait, "id, epoch, offer", sql!("lease_hash = ?", &**former));
            if let Some(row) = self.row(held).await? {
                let may_take = row.json::<Offer>("offer")?.is_ok_and(|offer| hello.offer.scope.covers(&offer.scope));
                let own = sql!("SELECT id FROM workers WHERE lease_hash = ?", &*hello.lease_hash);
                if may_take && self.row(own).await?.is_none() {
                    return Ok(Some(HeldLease::read(&row)?));
                }
            }
        }
        let held = lock_workers(Lock::Wait, "id, epoch", sql!("lease_hash = ?", &*hello.lease_hash));
        self.row(held).await?.as_ref().map(HeldLease::read).transpose()
    }

    /// The executions that run on the worker, as far as the database knows, and that it does not hold.
    async fn missing_attempts(&mut self, worker: WorkerId, held: &HashSet<AttemptId>) -> Result<Vec<ExecutionRef>> {
        let held_executions: HashSet<_> = held.iter().map(|attempt| attempt.execution).collect();
        let mut missing = Vec::new();
        let running = sql!("SELECT job_id, id, record FROM executions WHERE worker_id = ?", worker);
        self.each_row(running, |row| {
            let running = ExecutionRef { job: row.get("job_id")?, number: row.get("id")? };
            let is_held = match Summary::read(&row)?.fence() {
                Some(fence) => held.contains(&AttemptId { job: running.job, execution: running.number, fence }),
                None => held_executions.contains(&running.number),
            };
            if !is_held {
                missing.push(running);
            }
            Ok(())
        })
        .await?;
        Ok(missing)
    }

    /// Deals with the first of the missing attempts. Returns how many, and those of them that fit into `room` bytes.
    async fn resend(
        &mut self,
        lease: LeaseHolder,
        missing: &[ExecutionRef],
        room: usize,
    ) -> Result<(usize, Vec<Assignment>)> {
        // A later stream may be sent what this one would give back.
        let stream = lease.lock(Lock::KeepKeys);
        self.row(stream).await?.ok_or_else(superseded)?;
        let missing = &missing[..missing.len().min(self.limit())];
        self.count_as(missing.len());
        let mut jobs = self.lock_jobs(&Vec::from_iter(missing.iter().map(|execution| execution.job))).await?;
        self.load_attempts(&mut jobs, missing, missing).await?;
        let mut resent = Briefing::default();
        for execution in missing {
            let Some(job) = jobs.get_mut(execution.job) else { continue };
            if let Some(assignment) = job.resend(lease.worker, execution.number, resent.bytes() < room, &self.cx) {
                resent.add(assignment, self).await?;
            }
        }
        let resent = resent.finish(self).await?;
        self.settle_and_save(jobs).await?;
        Ok((missing.len(), resent))
    }
}
