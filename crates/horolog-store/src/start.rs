//! Firing triggers and dispatching executions.

use std::collections::HashMap;

use horolog_core::{access::Scope, job::Placer, report::Assignment, route::Need, stored::Id};
use jiff::Timestamp;

use crate::{
    Result, Signal, Store,
    batch::{Batch, Wanted, rows},
    db::{Mode, Row, Tx, values},
};

pub type QueueId = i64;

/// What there is to do, and from when.
#[derive(Debug)]
pub struct Outlook {
    pub now: Timestamp,
    pub next_due: Option<Timestamp>,
    /// Each queue that is not empty, with the time at which its first execution is ready.
    pub queues: Vec<(QueueId, Timestamp)>,
}

/// What the executions of a queue have in common. It never changes.
#[derive(Clone, Debug)]
pub struct Queue {
    pub need: Need,
    pub priority: i32,
}

/// How much to take from a queue.
#[derive(Clone, Debug)]
pub struct Claim {
    pub queue: QueueId,
    pub limit: usize,
    pub scope: Scope,
}

/// A node's workers.
pub trait Crew: Placer + Send {
    /// As in the worker's [`Lease`](crate::Lease).
    fn stream(&self, worker: Id) -> Id;
}

#[derive(Debug, Default)]
pub struct Started {
    /// How many triggers were looked at, or how many executions of each claim.
    pub found: Vec<usize>,
    pub assignments: Vec<Assignment>,
    /// Workers that have moved to another stream or lost their lease. If there are any, nothing was changed.
    pub departed: Vec<Id>,
}

/// Steps from each queue to the next, so that its cost does not grow with their length.
const OUTLOOK: &str = "WITH RECURSIVE head (queue) AS ( \
        SELECT min(queue) FROM executions WHERE ready_at IS NOT NULL \
        UNION ALL \
        SELECT (SELECT min(queue) FROM executions WHERE ready_at IS NOT NULL AND queue > head.queue) \
        FROM head WHERE queue IS NOT NULL) \
    SELECT queue, (SELECT min(ready_at) FROM executions e WHERE e.queue = head.queue AND ready_at IS NOT NULL), \
        CLOCK(), (SELECT min(due_at) FROM triggers WHERE due_at IS NOT NULL) FROM head";

impl Store {
    pub async fn outlook(&self) -> Result<Outlook> {
        let mut outlook = Outlook { now: Timestamp::MIN, next_due: None, queues: Vec::new() };
        for mut row in self.once(Mode::Look, || sql!(OUTLOOK)).await? {
            outlook.queues.extend(Option::zip(row.take()?, row.take()?));
            (outlook.now, outlook.next_due) = (row.take()?, row.take()?);
        }
        Ok(outlook)
    }

    /// Those that have emptied meanwhile are left out.
    pub async fn describe_queues(&self, queues: &[QueueId]) -> Result<HashMap<QueueId, Queue>> {
        transact!(self, Mode::Read, |tx| tx.describe_queues(queues))
    }

    /// Fires the triggers that have been due longest, and starts what the crew has room for.
    pub async fn fire(&self, limit: usize, crew: &mut impl Crew) -> Result<Started> {
        let mut tx = self.begin(Mode::Engine).await?;
        let started = tx.fire(limit, crew).await;
        tx.end_start(started).await
    }

    /// Starts waiting executions, up to `limit` in all.
    pub async fn dispatch(&self, claims: &[Claim], limit: usize, crew: &mut impl Crew) -> Result<Started> {
        let mut tx = self.begin(Mode::Engine).await?;
        let started = tx.dispatch(claims, limit, crew).await;
        tx.end_start(started).await
    }
}

/// The end of a row that locked a job: the job again, and the trigger or execution that it was locked for.
fn reasons(locked: &mut [Row]) -> Result<Vec<(Id, Id)>> {
    locked.iter_mut().map(|row| Ok((row.take()?, row.take()?))).collect()
}

impl Tx {
    pub(crate) async fn describe_queues(&mut self, queues: &[QueueId]) -> Result<HashMap<QueueId, Queue>> {
        let mut samples = Vec::new();
        for &queue in queues {
            let first = "WHERE queue = ? AND ready_at IS NOT NULL ORDER BY ready_at LIMIT 1";
            if let Some(mut row) = self.row(sql!(rows::SELECT_EXECUTION).then(sql!(first, queue))).await? {
                samples.push((queue, rows::execution(&mut row)?));
            }
        }
        let batch = self.lock_jobs(&samples.iter().map(|(_, (job, _))| *job).collect::<Vec<_>>()).await?;
        let described = samples.into_iter().filter_map(|(queue, (job, execution))| {
            let need = execution.need(batch.get(job)?.spec());
            // An unreadable job would give a false need, which the node would then remember.
            (need.route() == execution.route).then_some((queue, Queue { need, priority: execution.priority }))
        });
        Ok(described.collect())
    }

    async fn fire(&mut self, limit: usize, crew: &mut impl Crew) -> Result<Started> {
        let due = ", j.id, t.id FROM triggers t JOIN jobs j ON j.id = t.job_id WHERE t.due_at <= ? \
                   ORDER BY t.due_at, t.rank LIMIT ? FOR UPDATE OF j SKIP LOCKED";
        let mut locked = self.rows(sql!(rows::SELECT_JOB).then(sql!(due, self.cx.now, limit))).await?;
        let mut batch = self.take_jobs(&mut locked).await?;
        let due = reasons(&mut locked)?;
        drop(locked);
        self.load(&mut batch, Wanted::triggers(due.iter().map(|&(_, trigger)| trigger).collect())).await?;

        let fire = |&(job, trigger): &(Id, Id)| Some((job, batch.get_mut(job)?.fire(trigger, &mut self.cx)?));
        let fired = due.iter().filter_map(fire).collect();
        self.start(batch, fired, vec![due.len()], crew).await
    }

    async fn dispatch(&mut self, claims: &[Claim], limit: usize, crew: &mut impl Crew) -> Result<Started> {
        let (mut locked, mut found) = (Vec::new(), Vec::new());
        for claim in claims {
            let limit = claim.limit.min(limit - locked.len());
            if limit == 0 {
                break;
            }
            let groups: Vec<_> = claim.scope.0.iter().map(|group| rows::group_digest(group)).collect();
            let ready =
                ", j.id, e.id FROM executions e JOIN jobs j ON j.id = e.job_id WHERE e.queue = ? AND e.ready_at <= ?";
            let ready = sql!(rows::SELECT_JOB)
                .then(sql!(ready, claim.queue, self.cx.now))
                .and("e.grp = ANY(?)", Some(groups).filter(|groups| !groups.is_empty()))
                .then(sql!("ORDER BY e.ready_at LIMIT ? FOR UPDATE OF j SKIP LOCKED", limit));
            let rows = self.rows(ready).await?;
            found.push(rows.len());
            locked.extend(rows);
        }
        let mut batch = self.take_jobs(&mut locked).await?;
        let ready = reasons(&mut locked)?;
        drop(locked);
        self.load(&mut batch, Wanted::executions(ready.iter().map(|&(_, number)| number).collect())).await?;

        let recheck = |&(job, number): &(Id, Id)| Some((job, batch.get_mut(job)?.recheck(number, &mut self.cx)?));
        let rechecked = ready.iter().filter_map(recheck).collect();
        self.start(batch, rechecked, found, crew).await
    }

    async fn start(
        &mut self,
        mut batch: Batch,
        mut candidates: Vec<(Id, Id)>,
        found: Vec<usize>,
        crew: &mut impl Crew,
    ) -> Result<Started> {
        for job in &mut batch.jobs {
            job.line_up(&self.cx);
            self.facts.note_fired(job);
        }
        candidates.sort_by_cached_key(|&(job, number)| {
            std::cmp::Reverse(batch.get(job).and_then(|job| job.execution(number)).map(|execution| execution.priority))
        });
        let start = |(job, number)| batch.get_mut(job)?.start(number, crew, &self.cx);
        let mut assignments: Vec<_> = candidates.into_iter().filter_map(start).collect();

        let streams = assignments.iter().map(|assignment| (crew.stream(assignment.worker), assignment.worker));
        let departed = self.lock_streams(streams.collect()).await?;
        if !departed.is_empty() {
            return Ok(Started { departed, ..Started::default() });
        }
        assignments.iter_mut().for_each(|assignment| self.facts.note_dispatched(assignment, self.cx.now));
        self.save_traced(batch).await?;
        Ok(Started { found, assignments, departed })
    }

    /// Keeps workers from resuming elsewhere, and from being reaped, until their new attempts are there to be seen.
    /// Returns those for which that comes too late. It never waits, as the jobs are already locked.
    async fn lock_streams(&mut self, mut workers: HashMap<Id, Id>) -> Result<Vec<Id>> {
        if !workers.is_empty() {
            let streams: Vec<Id> = workers.keys().copied().collect();
            let current =
                "SELECT stream FROM workers WHERE stream = ANY(?) AND expires_at > ? FOR KEY SHARE SKIP LOCKED";
            for stream in values::<Id>(self.rows(sql!(current, streams, self.cx.now)).await?)? {
                workers.remove(&stream);
            }
        }
        Ok(workers.into_values().collect())
    }

    async fn end_start(mut self, started: Result<Started>) -> Result<Started> {
        // The caller looks again anyway.
        self.stir.not_here(Signal::Work);
        match started {
            Ok(started) if !started.departed.is_empty() => self.abandon().await.map(|()| started),
            started => self.end(started).await,
        }
    }
}
