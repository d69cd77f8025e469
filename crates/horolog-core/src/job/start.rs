//! Handing executions to workers.

use std::sync::Arc;

use jiff::Timestamp;

use super::{Context, Job};
use crate::{
    execution::{Attempt, Execution, FirstStart, Phase, Status},
    flow::{ShardPart, UpstreamResult},
    ids::{ExecutionNumber, WorkerId},
    instant::plus,
    report::Assignment,
    route::Need,
    skip::{Cause, Hold, Obstacles},
    trigger::Slots,
};

/// A worker that has room for one more attempt.
#[derive(Clone, Debug)]
pub struct Placement {
    pub worker: WorkerId,
    pub worker_name: String,
    pub node_name: String,
}

/// The free capacity of a node's workers.
pub trait Placer {
    /// Uses up one unit of it.
    fn place(&mut self, need: &Need, group: &str) -> Option<Placement>;

    /// Whether [`Self::place`] would succeed.
    fn has_room(&mut self, need: &Need, group: &str) -> bool;
}

/// Why a slot that has waited is not to run after all.
pub(super) struct Missed {
    pub cause: Cause,
    obstacles: Obstacles,
}

impl Job {
    /// Judges again an execution that has waited. Returns the one to start, which may be for a later slot.
    pub fn recheck(&mut self, number: ExecutionNumber, cx: &mut Context) -> Option<ExecutionNumber> {
        let at = self.execution_index(number)?;
        if let Some(reason) = self.reason_to_stop_shard(at) {
            self.stop(number, reason, false, cx);
            return None;
        }
        if self.cancel_if_disowned(at, cx) || self.hold_back_if_paused(at, cx) {
            return None;
        }
        let Some(index) = self.firing_trigger(&self.executions[at]) else { return Some(number) };
        if self.awaiting_trigger(&self.executions[at]).is_none() {
            if self.triggers[index].spec().timing.is_after() {
                return self.recheck_follower(at, index, cx);
            }
            return self.recheck_stray(at, index, cx);
        }
        let slots = self.review(index, cx);
        let at = self.execution_index(number)?;
        if let Some(since) = self.pauses_of(&self.triggers[index], cx).holding().map(|pause| pause.since) {
            self.suspend(at, index, since, cx);
            return None;
        }
        // The slot has been fired. A schedule that has since become unreadable is no reason to drop it.
        let Some(slots) = slots else { return Some(number) };
        let Some(missed) = self.missed(at, index, &slots, self.triggers[index].progress.next_slot, cx) else {
            return Some(number);
        };
        let passing = self.passing_route(at, cx);
        self.skip_execution(at, index, &slots, missed.cause, cx);
        self.schedule(index, &slots, true, cx);
        let later = self.fire_reviewed(index, &slots, Some(missed.obstacles), cx);
        if let Some(route) = passing {
            self.let_pass(route, cx);
        }
        later
    }

    /// Applies the misfire policy and `start_within` to an execution. `next` is the slot that may overtake it.
    pub(super) fn missed(
        &self,
        at: usize,
        index: usize,
        slots: &Slots,
        next: Option<Timestamp>,
        cx: &Context,
    ) -> Option<Missed> {
        let trigger = &self.triggers[index];
        let execution = &self.executions[at];
        let slot = execution.id.due_at;
        let catch_up = trigger.spec().catch_up();
        let overtaken = next.is_some_and(|next| slots.has_due(next, cx.now, catch_up));
        let expired = trigger.spec().deadline().filter(|&within| plus(slots.due_at(slot), within) < cx.now);
        if !overtaken && expired.is_none() {
            return None;
        }
        let obstacles = self.obstacles_of_execution(at, index, cx);
        let cause = match expired.filter(|_| !overtaken) {
            Some(within) => Cause::TooLate { within, obstacles: obstacles.clone() },
            None => Cause::Overtaken { catch_up, obstacles: obstacles.clone() },
        };
        Some(Missed { cause, obstacles })
    }

    /// Starts an attempt, if it is this execution's turn and a worker has room.
    pub fn start(&mut self, number: ExecutionNumber, placer: &mut dyn Placer, cx: &Context) -> Option<Assignment> {
        let at = self.execution_index(number)?;
        let execution = &self.executions[at];
        if !self.may_start(at, cx) || self.is_to_be_split(execution) || self.whole_of(execution).is_none() {
            return None;
        }
        let placement = placer.place(&execution.need(self.spec()), &self.key.group)?;
        if execution.start.is_none() {
            self.take_hold(at, cx);
        }
        let fence = self.next_fence(cx);
        if self.executions[at].record.pin.as_ref().is_some_and(|pin| !pin.is_firm) {
            self.unpin(at);
        }
        let execution = &mut *self.executions[at];
        execution.phase = Phase::Running(placement.worker);
        execution.record.attempts.push(Attempt {
            worker: placement.worker_name,
            node: placement.node_name,
            fence,
            started_at: cx.now,
            status: Status::Running,
            ..Attempt::default()
        });
        self.assignment(&self.executions[at])
    }

    pub(super) fn may_start(&self, at: usize, cx: &Context) -> bool {
        let execution = &self.executions[at];
        execution.is_ready(cx.now)
            && self.why_it_cannot_start(execution).is_none()
            && (execution.start.is_some() || self.room(self.live_counts()) > 0)
    }

    pub(super) fn next_fence(&mut self, cx: &Context) -> i64 {
        self.progress.fence = (self.progress.fence + 1).max(cx.now.as_microsecond());
        self.progress.fence
    }

    pub(super) fn take_hold(&mut self, at: usize, cx: &Context) {
        // A slot of a trigger with only `after` has waited without them.
        if let Some(index) = self.firing_trigger(&self.executions[at])
            && self.triggers[index].spec().timing.is_after()
        {
            self.executions[at].record.overrides = self.triggers[index].spec().overrides.clone();
        }
        let mut awaited = false;
        if let Some(index) = self.awaiting_trigger(&self.executions[at]) {
            let trigger = &mut self.triggers[index];
            awaited = trigger.progress.next_slot.is_none();
            if !awaited {
                trigger.progress.awaits = None;
                trigger.put_in_scan(&cx.calendars);
            }
        }
        if self.spec().is_stateful() {
            self.progress.hold = Some(Hold { execution: self.executions[at].id, since: cx.now, until: None });
        }
        self.executions[at].start = Some(FirstStart { spec: self.spec().clone(), awaited, orphaned: false });
    }

    /// What the worker of a running execution must know. The store adds a shard's own state, and what upstreams said.
    pub fn assignment(&self, execution: &Execution) -> Option<Assignment> {
        let Phase::Running(worker) = execution.phase else { return None };
        let attempt = execution.running_attempt(self.id)?;
        let whole = self.whole_of(execution)?;
        let spec = whole.spec(self.spec());
        let record = &whole.record;
        let shard = execution.shard.zip(record.shards.as_ref());
        let shard = shard.map(|(of, set)| ShardPart { number: of.number, count: set.total(), state_since: set.since });
        let upstreams = record.follows.iter().flat_map(|follows| &follows.upstreams);
        Some(Assignment {
            worker,
            attempt,
            number: execution.record.attempts.len() as u32,
            execution: whole.id,
            job: self.key.to_string(),
            trigger: record.trigger.clone(),
            handler: record.overrides.handler(spec),
            args: record.overrides.args.as_ref().unwrap_or(&spec.args).to_vec(),
            data: record.overrides.data(spec).as_json().to_owned(),
            state: self.state.to_string(),
            scheduled_at: record.scheduled_at(whole.id),
            owed_at: record.owed_at(whole.id),
            idempotency_key: match shard {
                Some(ShardPart { number, count, .. }) => record.idempotency_key_of_shard(whole.id, number, count),
                None => record.idempotency_key(whole.id),
            },
            timeout: spec.timeout,
            needs_lease: spec.needs_lease(),
            trace: record.trace.clone(),
            shard,
            upstreams: upstreams.map(|seen| Arc::new(UpstreamResult::of(seen))).collect(),
        })
    }
}
