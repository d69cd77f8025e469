//! Writing what a step has produced for flows.

use std::collections::{BTreeMap, BTreeSet};

use horolog_core::{
    flow::{AgendaItem, Deadline, FlowEffects, Link, ShardState},
    ids::{ExecutionNumber, JobId, TriggerId},
    job::{Context, Job},
    route::digest,
};

use super::rows;
use crate::{
    Result,
    db::{Param, Sql, TableRow, Tx, among},
    flows::{Reminder, agenda_row},
    keys::group_digest,
    tables::{AgendaRow, DeadlineRow, LaterRunRow, LinkRow, ShardRow, ShardStateRow},
};

#[derive(Default)]
pub(super) struct FlowWrites {
    agenda: Vec<Vec<Param>>,
    reminders: Vec<Reminder>,
    former_upstreams: BTreeSet<JobId>,
    unlinked: Vec<(JobId, TriggerId)>,
    links: Vec<Vec<Param>>,
    deadlines: Vec<Vec<Param>>,
    met_deadlines: Vec<i64>,
    ended_shards: Vec<Vec<Param>>,
    shard_states: Vec<Vec<Param>>,
    later_runs: BTreeMap<ExecutionNumber, Vec<Param>>,
    due_runs: Vec<ExecutionNumber>,
}

fn deadline_id(deadline: Deadline) -> i64 {
    digest([&*deadline.trigger.to_string(), &*deadline.slot.as_microsecond().to_string()])
}

impl FlowWrites {
    pub fn add(&mut self, job: &Job, cx: &mut Context) {
        let Some(effects) = job.effects.flows.as_deref() else { return };
        self.add_agenda(job, effects, cx);
        self.unlinked.extend(effects.unlinked.iter().map(|&trigger| (job.id, trigger)));
        for &Link { upstream, job, trigger, takes_slots } in &effects.links {
            self.links.push(LinkRow { upstream_id: upstream, trigger_id: trigger, job_id: job, takes_slots }.cells());
        }
        for &deadline in &effects.deadlines {
            let Deadline { trigger, slot, due_at } = deadline;
            let row = DeadlineRow { id: deadline_id(deadline), job_id: job.id, trigger_id: trigger, slot, due_at };
            self.deadlines.push(row.cells());
        }
        self.met_deadlines.extend(effects.met_deadlines.iter().copied().map(deadline_id));
        self.ended_shards.extend(effects.ended_shards.iter().map(rows::ended_shard_cells));
        for ShardState { number, since, state } in effects.shard_states.iter().cloned() {
            self.shard_states.push(ShardStateRow { job_id: job.id, shard: number, since, state }.cells());
        }
        self.later_runs.extend(effects.later_runs.iter().map(|run| (run.id.number, rows::later_run_cells(job, run))));
        for &number in &effects.due_runs {
            self.later_runs.remove(&number);
            self.due_runs.push(number);
        }
    }

    fn add_agenda(&mut self, job: &Job, effects: &FlowEffects, cx: &mut Context) {
        let group = group_digest(&job.key.group);
        let mut next_run = effects.later_runs.iter().map(|run| run.id.due_at).min();
        for item in &effects.agenda {
            if *item == AgendaItem::LaterRuns {
                next_run = Some(next_run.map_or(cx.now, |next| next.min(cx.now)));
            } else {
                self.agenda.push(agenda_row(job.id, group, item, cx).cells());
            }
        }
        self.reminders.extend(next_run.map(|due_at| Reminder { job: job.id, group, due_at, tries: 0 }));
        for &upstream in &effects.former_upstreams {
            if self.former_upstreams.insert(upstream) {
                self.agenda.push(agenda_row(upstream, group, &AgendaItem::CountFollowers, cx).cells());
            }
        }
    }
}

impl Tx {
    /// Runs what must come first, and returns the statements that can travel together.
    pub(super) async fn flow_statements(&mut self, writes: FlowWrites) -> Result<Vec<Sql>> {
        if !writes.unlinked.is_empty() {
            let (jobs, triggers): (Vec<_>, Vec<_>) = writes.unlinked.into_iter().unzip();
            // `+ 0` keeps the planner off the primary key, which it would scan whole.
            let unlinked = sql!("? AND ?", among("job_id", jobs), among("trigger_id + 0", triggers));
            self.delete_where(LinkRow::TABLE, unlinked).await?;
        }
        let reminding = self.reminding(&writes.reminders);
        let statements = [
            self.insertion(AgendaRow::TABLE, writes.agenda),
            reminding,
            self.insertion(LinkRow::TABLE, writes.links),
            self.upsert(DeadlineRow::TABLE, writes.deadlines),
            (!writes.met_deadlines.is_empty()).then(|| self.deletion(DeadlineRow::TABLE, writes.met_deadlines)),
            self.insertion(ShardRow::TABLE, writes.ended_shards),
            self.upsert(ShardStateRow::TABLE, writes.shard_states),
            self.upsert(LaterRunRow::TABLE, writes.later_runs.into_values().collect()),
            (!writes.due_runs.is_empty()).then(|| self.deletion(LaterRunRow::TABLE, writes.due_runs)),
        ];
        Ok(statements.into_iter().flatten().collect())
    }
}
