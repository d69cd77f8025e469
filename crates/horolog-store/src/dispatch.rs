//! Starting executions that wait in queues.

use std::collections::BTreeMap;

use horolog_core::{
    execution::Execution,
    ids::{ExecutionNumber, ExecutionRef},
    job::{Job, JobSet},
    route::Need,
};

use crate::{
    QueueId, Result, Started, Store, WorkerRoom,
    db::{Indexed, Mode, Piece, Sql, Tx, values},
    jobs::{Wanted, executions_in, scan_executions},
};

/// What the executions of a queue have in common. It never changes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Queue {
    pub group: String,
    pub need: Need,
    pub priority: i32,
}

impl Queue {
    pub(crate) fn of(job: &Job, execution: &Execution) -> Self {
        Self { group: job.key.group.clone(), need: execution.need(job.spec()), priority: execution.priority }
    }
}

/// What to take from a queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Claim {
    pub queue: QueueId,
    pub limit: usize,
    /// It is only to learn what the queue needs, and nothing starts.
    pub is_sample: bool,
}

/// What came of a claim.
#[derive(Debug)]
pub struct Claimed {
    pub claim: Claim,
    pub found: usize,
    /// Of a sample, if it showed that.
    pub queue: Option<Queue>,
}

#[derive(Debug, Default)]
pub struct Dispatched {
    /// As far as they fitted into the batch.
    pub claimed: Vec<Claimed>,
    pub started: Started,
}

/// The execution for a later slot, which a recheck has put in the place of one that was claimed.
struct Overtaking {
    overtaken: ExecutionRef,
    number: ExecutionNumber,
}

/// Scales the claims down to `limit` in all. The first come first.
fn fitted(claims: &[Claim], limit: usize) -> Vec<Claim> {
    let asked = claims.iter().map(|claim| claim.limit).sum::<usize>().max(limit);
    let mut left = limit;
    let mut fitted = Vec::new();
    for claim in claims.iter().filter(|claim| claim.limit > 0) {
        let share = (claim.limit * limit / asked).max(1).min(left);
        if share == 0 {
            break;
        }
        left -= share;
        fitted.push(Claim { limit: share, ..*claim });
    }
    fitted
}

impl Store {
    /// Where claims compete for a worker, their groups take turns in the claims' order.
    pub async fn dispatch(&self, claims: &[Claim], room: &mut impl WorkerRoom) -> Result<Dispatched> {
        transact!(self, Mode::Start, &self.0.batch_sizes.dispatch, unbegun | tx | tx.dispatch(claims, room))
    }
}

impl Tx {
    async fn dispatch(&mut self, claims: &[Claim], room: &mut impl WorkerRoom) -> Result<Dispatched> {
        let claims = fitted(claims, self.limit());
        let [mut locked] = self.rows_at_once([self.ready_in(&claims)]).await?;
        locked.sort_by_cached_key(|row| row.get::<usize>("claim").ok());
        let found = executions_in(&locked)?;
        let claim_indexes: Vec<usize> = values(&locked, "claim")?;
        self.take_on_parts("starting it", &found);
        let mut jobs = self.load_locked(locked, Wanted::executions(found.clone())).await?;

        let mut claimed: Vec<_> = claims.into_iter().map(|claim| Claimed { claim, found: 0, queue: None }).collect();
        let mut candidates = Vec::new();
        let mut overtaking = Vec::new();
        for (one, index) in found.into_iter().zip(claim_indexes) {
            let claimed = &mut claimed[index];
            claimed.found += 1;
            let Some(job) = jobs.get_mut(one.job) else { continue };
            if !job.check_found_in_queue(one.number, &self.cx) {
                continue;
            }
            if claimed.claim.is_sample {
                // It may have been moved between the scan and the lock.
                let execution = job.execution(one.number).filter(|found| found.queue() == claimed.claim.queue.queue);
                claimed.queue = execution.map(|execution| Queue::of(job, execution));
            } else if let Some(Some(number)) = self.decide(&mut jobs, one, |job, cx| job.recheck(one.number, cx)).made()
            {
                candidates.push(ExecutionRef { job: one.job, number });
                if number != one.number {
                    overtaking.push(Overtaking { overtaken: one, number });
                }
            }
        }
        self.recheck_lines(&mut jobs, overtaking, &mut candidates).await?;
        let pools =
            self.lock_pools(candidates.iter().filter_map(|&candidate| jobs.pool_of(candidate)).collect()).await?;
        Ok(Dispatched { claimed, started: self.start(jobs, &candidates, pools, room).await? })
    }

    /// Locks the jobs of the executions that are ready in the claimed queues. The column `claim` says in which.
    fn ready_in(&self, claims: &[Claim]) -> Sql {
        let numbers = |(claim, index): (&Claim, i64)| [index, claim.queue.group, claim.queue.queue, claim.limit as i64];
        let lists: Vec<_> = claims.iter().zip(0..).map(numbers).collect();
        self.for_each(&lists, |[index, group, queue, limit]| {
            let own = sql!("p.? = ? AND p.? = ?", Indexed::GroupOfReady, group, Indexed::Queue, queue);
            let ready = sql!("? AND p.ready_at <= ?", own, Piece::TimeOfScan);
            let mut scan = scan_executions("executions_ready_by_group", ready, sql!("ORDER BY p.ready_at"), limit);
            scan.columns = sql!("?, ? AS claim", scan.columns, index);
            scan.into()
        })
    }

    /// Where a later slot has gone to the back of its job's line, adds those whose turn it now is to the candidates.
    async fn recheck_lines(
        &mut self,
        jobs: &mut JobSet,
        overtaking: Vec<Overtaking>,
        candidates: &mut Vec<ExecutionRef>,
    ) -> Result<()> {
        let mut lines = BTreeMap::new();
        for Overtaking { overtaken, number } in overtaking {
            if jobs.get_mut(overtaken.job).is_some_and(|job| job.is_behind_others(number, &self.cx)) {
                lines.insert(overtaken.job, overtaken);
            }
        }
        self.load_triggers_of_lines(jobs, &Vec::from_iter(lines.keys().copied())).await?;
        for (job, overtaken) in lines {
            let judged: Vec<_> = candidates.iter().filter(|one| one.job == job).map(|one| one.number).collect();
            let cleared = self.decide(jobs, overtaken, |job, cx| job.recheck_line(&judged, cx)).made();
            candidates.extend(cleared.unwrap_or_default().into_iter().map(|number| ExecutionRef { job, number }));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limits(asked: &[usize], limit: usize) -> Vec<usize> {
        let claim = |&limit| Claim { queue: QueueId { group: 0, queue: 0 }, limit, is_sample: false };
        fitted(&asked.iter().map(claim).collect::<Vec<_>>(), limit).iter().map(|claim| claim.limit).collect()
    }

    #[test]
    fn a_smaller_batch_keeps_the_claims_proportions_and_then_the_first_claims() {
        assert_eq!(limits(&[250, 1, 100], 500), [250, 1, 100]);
        assert_eq!(limits(&[250, 1, 249], 50), [25, 1, 24]);
        assert_eq!(limits(&[250, 1, 249], 2), [1, 1]);
    }
}
