//! Workers' leases.

use std::collections::{HashMap, HashSet};

use horolog_core::{
    execution::AttemptId,
    instant::plus,
    refusal::Refusal,
    report::{Assignment, Ending, Outcome},
    route::Offer,
    stored::Id,
};
use horolog_schedule::Length;
use jiff::Timestamp;

use crate::{
    Result, Store,
    batch::{
        Batch, Wanted,
        rows::{self, cells},
    },
    db::{Mode, Table, Tx, json, values},
};

const WORKERS: Table =
    Table { name: "workers", columns: "id, stream, epoch, lease, expires_at, lease_hash, name, node, offer", key: 1 };
const REAPED_AT_ONCE: usize = 8;

#[derive(Clone, Debug)]
pub struct Hello {
    /// Of the worker's secret and its token's name.
    pub lease_hash: String,
    pub epoch: i64,
    pub name: String,
    pub node: String,
    pub lease: Length,
    pub offer: Offer,
    pub held: HashSet<AttemptId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lease {
    pub worker: Id,
    /// Each resumption has a new one, which makes void whatever the previous node may still attempt.
    pub stream: Id,
}

#[derive(Debug)]
pub struct Resumed {
    pub lease: Lease,
    /// What was dispatched to the worker and never arrived.
    pub missing: Vec<Assignment>,
}

/// Where an attempt stands that a worker holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Standing {
    Wanted,
    /// With the reason.
    Unwanted(String),
}

impl Store {
    /// Takes out a lease, or resumes it.
    pub async fn greet(&self, hello: &Hello) -> Result<Resumed> {
        transact!(self, Mode::Engine, |tx| tx.greet(hello))
    }

    /// Returns the streams that are still current.
    pub async fn renew(&self, streams: &[Id]) -> Result<Vec<Id>> {
        let renewal = "UPDATE workers SET expires_at = CLOCK() + lease WHERE stream = ANY(?) RETURNING stream";
        values(self.once(Mode::Engine, || sql!(renewal, streams)).await?)
    }

    pub async fn change_offer(&self, lease: Lease, offer: &Offer) -> Result<()> {
        let change = || sql!("UPDATE workers SET offer = ? WHERE stream = ?", json(offer), lease.stream);
        self.once(Mode::Engine, change).await.map(drop)
    }

    /// Gives up a lease, and hands on what the worker never received.
    pub async fn release(&self, lease: Lease) -> Result<()> {
        transact!(self, Mode::Engine, |tx| async {
            let locked = tx.rows(sql!("SELECT id FROM workers WHERE stream = ? FOR UPDATE", lease.stream)).await?;
            tx.remove_workers(&values(locked)?, &Outcome::of(Ending::Declined, "")).await
        })
    }

    /// Ends some leases that had expired by `as_of`, and returns their workers' names. A lease is spared until its
    /// length has passed since `up_since`, as its worker may have had no way to renew it.
    pub async fn reap(&self, as_of: Timestamp, up_since: Timestamp) -> Result<Vec<String>> {
        transact!(self, Mode::Engine, |tx| async {
            let expired =
                "SELECT id, name FROM workers WHERE expires_at <= ? AND lease <= ? LIMIT ? FOR UPDATE SKIP LOCKED";
            let uptime = as_of.as_microsecond() - up_since.as_microsecond();
            let mut locked = tx.rows(sql!(expired, as_of, uptime, REAPED_AT_ONCE)).await?;
            let ids = locked.iter_mut().map(|row| row.take()).collect::<Result<Vec<Id>>>()?;
            tx.remove_workers(&ids, &Outcome::of(Ending::Lost, "its worker's lease expired")).await?;
            values(locked)
        })
    }

    /// Judges the attempts that workers say they hold.
    pub async fn standings(&self, held: &[(Id, AttemptId)]) -> Result<Vec<Standing>> {
        let numbers: Vec<Id> = held.iter().map(|(_, attempt)| attempt.execution).collect();
        let query = || sql!(format!("{} WHERE id = ANY(?)", rows::SELECT_EXECUTION), &numbers[..]);
        let mut running = HashMap::new();
        for mut row in transact!(self, Mode::Read, |tx| tx.rows(query()))? {
            let (job, execution) = rows::execution(&mut row)?;
            running.extend(execution.running(job).map(|held| (held, execution.record.stop)));
        }
        let judge = |held| match running.get(held) {
            Some(None) => Standing::Wanted,
            Some(Some(reason)) => Standing::Unwanted(reason.clone()),
            None => Standing::Unwanted("the attempt is no longer this worker's".to_owned()),
        };
        Ok(held.iter().map(judge).collect())
    }
}

impl Tx {
    async fn greet(&mut self, hello: &Hello) -> Result<Resumed> {
        let known = sql!("SELECT id, epoch FROM workers WHERE lease_hash = ? FOR UPDATE", &*hello.lease_hash);
        let known = self.row(known).await?.map(|mut row| Ok::<(Id, i64), crate::Error>((row.take()?, row.take()?)));
        let known = known.transpose()?;
        if known.is_some_and(|(_, epoch)| epoch >= hello.epoch) {
            return Err(Refusal::Conflict("this worker has since opened a later stream".to_owned()).into());
        }
        let worker = known.map_or_else(|| self.cx.ids.take(), |(worker, _)| worker);
        let lease = Lease { worker, stream: self.cx.ids.take() };
        let Hello { epoch, lease_hash, name, node, offer, .. } = hello;
        let (length, expires_at) = (hello.lease.as_millis() * 1000, plus(self.cx.now, hello.lease));
        let row =
            cells![worker, lease.stream, *epoch, length, expires_at, &**lease_hash, &**name, &**node, json(offer)];
        self.put(WORKERS, vec![row]).await?;

        let mut missing = self.attempts_of(&[worker]).await?;
        missing.retain(|(_, attempt)| !hello.held.contains(attempt));
        let mut batch = self.open_attempts(&missing).await?;
        let mut resend = Vec::new();
        for (_, attempt) in missing {
            let Some(job) = batch.get_mut(attempt.job) else { continue };
            match job
                .execution(attempt.execution)
                .filter(|execution| execution.running(job.id) == Some((worker, attempt)))
            {
                Some(execution) if execution.record.stop.is_none() => resend.extend(job.assignment(execution)),
                _ => drop(job.finish(worker, attempt, &Outcome::of(Ending::Declined, ""), &self.cx)),
            }
        }
        self.save(batch).await?;
        Ok(Resumed { lease, missing: resend })
    }

    /// The workers must be locked, so that they gain no more.
    async fn attempts_of(&mut self, workers: &[Id]) -> Result<Vec<(Id, AttemptId)>> {
        let mut attempts = Vec::new();
        for mut row in self.rows(sql!(format!("{} WHERE worker_id = ANY(?)", rows::SELECT_EXECUTION), workers)).await? {
            let (job, execution) = rows::execution(&mut row)?;
            attempts.extend(execution.running(job));
        }
        Ok(attempts)
    }

    async fn open_attempts(&mut self, attempts: &[(Id, AttemptId)]) -> Result<Batch> {
        let (jobs, executions): (Vec<Id>, _) =
            attempts.iter().map(|(_, attempt)| (attempt.job, attempt.execution)).unzip();
        let mut batch = self.lock_jobs(&jobs).await?;
        self.load(&mut batch, Wanted::executions(executions)).await?;
        Ok(batch)
    }

    async fn remove_workers(&mut self, workers: &[Id], outcome: &Outcome) -> Result<()> {
        if workers.is_empty() {
            return Ok(());
        }
        let attempts = self.attempts_of(workers).await?;
        let mut batch = self.open_attempts(&attempts).await?;
        for (worker, attempt) in attempts {
            if let Some(job) = batch.get_mut(attempt.job) {
                job.finish(worker, attempt, outcome, &self.cx);
            }
        }
        self.save(batch).await?;
        self.withdraw_declarations(workers).await?;
        self.run(sql!("DELETE FROM workers WHERE id = ANY(?)", workers)).await
    }

    /// Of the workers whose leases hold.
    pub(crate) async fn offers(&mut self) -> Result<Vec<Offer>> {
        let rows = self.rows(sql!("SELECT DISTINCT offer FROM workers WHERE expires_at > ?", self.cx.now)).await?;
        rows.into_iter().map(|mut row| row.json()).collect()
    }
}
