//! Firing the triggers that are due.

use std::collections::{HashMap, hash_map::Entry};

use horolog_core::{
    ids::{ExecutionRef, TriggerId},
    job::JobSet,
};

use crate::{
    Error, Queue, QueueId, Result, Started, Store, WorkerRoom,
    db::{Indexed, Mode, Piece, Row, Sql, Tx, among, locked, values},
    flows::LockedPools,
    jobs::{Wanted, scan_triggers, triggers_in},
    keys::group_digest,
    turns::{DueRows, GroupTurns},
};

#[derive(Debug, Default)]
pub struct Fired {
    /// How many triggers, or items of the agenda, were looked at.
    pub found: usize,
    /// More may be due.
    pub is_full: bool,
    pub started: Started,
    /// The queues of what it has fired, which spares the node a sample of each.
    pub queues: HashMap<QueueId, Queue>,
}

pub(crate) fn queues_of(candidates: &[ExecutionRef], jobs: &JobSet) -> HashMap<QueueId, Queue> {
    let mut queues = HashMap::new();
    for candidate in candidates {
        let Some(job) = jobs.get(candidate.job) else { continue };
        let Some(execution) = job.execution(candidate.number) else { continue };
        let id = QueueId { group: group_digest(&job.key.group), queue: execution.queue() };
        if let Entry::Vacant(entry) = queues.entry(id) {
            let queue = Queue::of(job, execution);
            // One that waited before its job was edited may not have been moved yet.
            if queue.need.route() == execution.route {
                entry.insert(queue);
            }
        }
    }
    queues
}

impl Store {
    /// Fires up to `limit` triggers, and starts what the workers have room for.
    pub async fn fire(&self, limit: usize, room: &mut impl WorkerRoom) -> Result<Fired> {
        let before = *locked(&self.0.firing_turns);
        let mut after;
        let fired = transact!(
            self,
            Mode::Start,
            &self.0.batch_sizes.fire,
            unbegun | tx | {
                after = before;
                tx.fire(limit, &mut after, room)
            }
        );
        // After any other failure the same groups come again, so that a smaller batch closes in on the cause.
        if matches!(fired, Ok(_) | Err(Error::SetAside { .. })) {
            *locked(&self.0.firing_turns) = after;
        }
        fired
    }
}

impl Tx {
    async fn fire(&mut self, limit: usize, turns: &mut GroupTurns, room: &mut impl WorkerRoom) -> Result<Fired> {
        let limit = limit.min(self.limit());
        let mut locked = if turns.is_behind { self.lock_shares(limit.div_ceil(2), turns).await? } else { Vec::new() };
        if locked.len() < limit {
            let mut due = sql!("p.due_at IS NOT NULL AND p.due_at <= ?", Piece::TimeOfScan);
            if !locked.is_empty() {
                due = due.then(sql!("AND NOT (?)", among("p.id", values::<TriggerId>(&locked, "part_id")?)));
            }
            let order = sql!("ORDER BY p.due_at, p.rank");
            let oldest = scan_triggers("triggers_due", due, order, sql!("?", limit - locked.len()));
            let [oldest] = self.rows_at_once([oldest.into()]).await?;
            locked.extend(oldest);
        }
        turns.is_behind = locked.len() == limit;

        let due = triggers_in(&locked)?;
        self.take_on_parts("firing it", &due);
        let mut jobs = self.load_locked(locked, Wanted::triggers(due.clone())).await?;

        let mut candidates = Vec::new();
        for &trigger in &due {
            if let Some(Some(number)) = self.decide(&mut jobs, trigger, |job, cx| job.fire(trigger.id, cx)).made() {
                candidates.push(ExecutionRef { job: trigger.job, number });
            }
        }
        let queues = queues_of(&candidates, &jobs);
        let started = self.start(jobs, &candidates, LockedPools::default(), room).await?;
        Ok(Fired { found: due.len(), is_full: turns.is_behind, started, queues })
    }

    /// Locks up to `limit` due triggers, an equal share for each of the groups whose turn it is.
    async fn lock_shares(&mut self, limit: usize, turns: &mut GroupTurns) -> Result<Vec<Row>> {
        let groups = self.groups_to_serve(DueRows::TRIGGERS, limit, turns).await?;
        if groups.is_empty() {
            return Ok(Vec::new());
        }
        let now = self.cx.now;
        let shares: Vec<_> = groups.iter().map(|&group| [group]).collect();
        let query = self.for_each(&shares, |[group]| {
            let due =
                sql!("p.due_at IS NOT NULL AND p.? = ? AND p.? <= ?", Indexed::GroupOfDue, group, Indexed::DueAt, now);
            let order = sql!("ORDER BY p.?, p.rank", Indexed::DueAt);
            Sql::from(scan_triggers(DueRows::TRIGGERS.index, due, order, sql!("?", limit / groups.len())))
        });
        self.rows(query).await
    }
}
