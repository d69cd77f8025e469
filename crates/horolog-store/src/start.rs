//! What firing, attending and dispatching share: starting attempts on a node's workers.

use std::collections::{HashMap, VecDeque};

use horolog_core::{
    ids::{ExecutionRef, StreamId, WorkerId},
    job::{JobSet, Placer},
    report::Assignment,
};

use crate::{
    Result, Signal,
    db::{Lock, Sql, Tx, among},
    flows::{Briefing, LockedPools},
    jobs::Besides,
    workers::lock_workers,
};

/// One definition that is read once may be started hundreds of times. What is beyond this waits for the next batch.
const ASSIGNED_BYTES: usize = 4 * 1024 * 1024;
/// With so many new shards, a batch divides no further execution.
const NEW_SHARDS: usize = 1_024;

/// The room that a node's workers have, for the length of one transaction.
pub trait WorkerRoom: Placer + Send {
    /// As in the worker's [`LeaseHolder`](crate::Lease).
    fn stream(&self, worker: WorkerId) -> StreamId;

    /// Gives back the room that a transaction has used, which has failed and is run again.
    fn start_over(&mut self);
}

#[derive(Debug, Default)]
pub struct Started {
    pub assignments: Vec<Assignment>,
    /// Workers that have moved to another stream or lost their lease. If there are any, nothing was changed.
    pub departed: Vec<WorkerId>,
}

impl Tx {
    /// Starts those of the candidates that the workers and the `pools` have room for, and finishes the step.
    ///
    /// Only dispatching locks pools. Whatever else makes an execution of a pool ready leaves it to wait its turn.
    pub(crate) async fn start(
        &mut self,
        mut jobs: JobSet,
        candidates: &[ExecutionRef],
        mut pools: LockedPools,
        room: &mut impl WorkerRoom,
    ) -> Result<Started> {
        room.start_over();
        for job in jobs.jobs_mut() {
            job.advance_line(&self.cx);
        }
        self.begin_traces(&mut jobs);
        let mut assignments = self.assign(&mut jobs, candidates, &mut pools, room).await?;
        self.save_starts(pools).await?;

        for assignment in &mut assignments {
            if let Some(trace) = self.telemetry.note_dispatched(assignment, self.cx.now) {
                assignment.trace = Some(trace);
            }
        }
        let mut workers: HashMap<StreamId, WorkerId> =
            assignments.iter().map(|assignment| (room.stream(assignment.worker), assignment.worker)).collect();
        let besides = Besides { query: self.lock_streams(&workers), ..Besides::default() };
        for row in self.settle_and_save_traced(jobs, besides).await?.rows {
            workers.remove(&row.get("stream")?);
        }
        if !workers.is_empty() {
            self.abandon();
            return Ok(Started { assignments: Vec::new(), departed: workers.into_values().collect() });
        }
        // The caller looks again anyway.
        self.wakeups.not_here(Signal::Work);
        self.wakeups.not_here(Signal::Agenda);
        Ok(Started { assignments, departed: Vec::new() })
    }

    async fn assign(
        &mut self,
        jobs: &mut JobSet,
        candidates: &[ExecutionRef],
        pools: &mut LockedPools,
        room: &mut impl WorkerRoom,
    ) -> Result<Vec<Assignment>> {
        let mut waiting = VecDeque::from(jobs.in_starting_order(candidates));
        let to_split = candidates.iter().copied().filter(|&candidate| jobs.is_to_be_split(candidate));
        let to_split: Vec<_> =
            to_split.filter(|&candidate| pools.admit(jobs.pool_of(candidate), self.cx.now)).collect();
        let workers = self.workers_for(jobs, &to_split).await?;
        let mut briefing = Briefing::default();
        let mut new_shards = 0;
        while let Some(next) = waiting.pop_front().filter(|_| briefing.bytes() <= ASSIGNED_BYTES) {
            let pool = jobs.pool_of(next).map(str::to_owned);
            let Some(job) = jobs.get_mut(next.job).filter(|_| pools.admit(pool.as_deref(), self.cx.now)) else {
                continue;
            };
            if new_shards < NEW_SHARDS && to_split.contains(&next) {
                let shards = job.split(next.number, &workers, room, &mut self.cx);
                new_shards += shards.len();
                let shards = shards.into_iter().map(|number| ExecutionRef { job: next.job, number });
                // In a pool they keep their execution's place. Elsewhere they must not take the others' room.
                waiting = if pool.is_some() {
                    shards.chain(waiting).collect()
                } else {
                    waiting.into_iter().chain(shards).collect()
                };
            // Starting searches nothing that firing or rechecking has not just searched.
            } else if let Some(assignment) = job.start(next.number, room, &self.cx) {
                pools.note_start(pool.as_deref(), self.cx.now);
                briefing.add(assignment, self).await?;
            }
        }
        briefing.finish(self).await
    }

    /// Keeps workers from resuming elsewhere, and from being reaped, until their new attempts are there to be seen. It
    /// leaves out the streams for which that comes too late. It never waits, as the jobs are already locked.
    fn lock_streams(&self, workers: &HashMap<StreamId, WorkerId>) -> Option<Sql> {
        let current = sql!("? AND expires_at > ?", among("stream", workers.keys()), self.cx.now);
        (!workers.is_empty()).then(|| lock_workers(Lock::KeepKeysOrSkip, "stream", current))
    }
}
