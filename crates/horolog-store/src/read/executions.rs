//! Reading executions, live and ended.

use std::collections::BTreeSet;

use horolog_core::{
    access::{Caller, Scope},
    definition::Kind,
    execution::{Ended, ExecutionId, Origin, Record, Status},
    flow::LaterRun,
    ids::{ExecutionRef, JobId},
    job::{Job, JobSet},
    key::Key,
    refusal::Refusal,
    why::{ClusterState, ExecutionView},
};
use jiff::Timestamp;

use crate::{
    Error, Listed, Result, Store,
    db::{BatchSize, Indexed, Mode, Sql, TableRow, Tx, json},
    jobs::{Wanted, rows},
    keys::{compare_to_execution, within_scope},
    tables::HistoryRow,
};

#[derive(Clone, Debug, Default)]
pub struct ExecutionFilter {
    /// The jobs' groups.
    pub groups: Scope,
    pub job: Option<Key>,
    pub trigger: Option<Key>,
    pub status: Option<Status>,
    pub since: Option<Timestamp>,
    /// Exclusive.
    pub before: Option<Timestamp>,
    /// Without the runs for later that have not joined their job's line.
    pub is_due_only: bool,
    pub is_oldest_first: bool,
    /// Where the previous page ended.
    pub after: Option<ExecutionId>,
    /// Only those with this one's idempotency key.
    pub same_work_as: Option<ExecutionId>,
    /// Of runs for later. It needs `job`.
    pub key_prefix: Option<String>,
}

struct Found {
    job: JobId,
    id: ExecutionId,
    place: Place,
}

enum Place {
    Live,
    Ended(Ended),
    Later(LaterRun),
}

impl Place {
    fn record<'a>(&'a self, job: &'a Job, id: ExecutionId) -> Option<&'a Record> {
        match self {
            Self::Live => job.execution(id.number).map(|live| &live.record),
            Self::Ended(Ended { record, .. }) | Self::Later(LaterRun { record, .. }) => Some(record),
        }
    }
}

/// Conditions that each have an index, and that together find the live executions of a status.
fn live_conditions(status: Option<Status>) -> Vec<Sql> {
    let started = |condition: Sql| sql!("seat IS NOT NULL AND parent_id IS NULL AND ?", condition);
    let runs = || sql!("(worker_id IS NOT NULL OR coalesce(stage, 0) = ?)", rows::SPLIT);
    match status {
        None => vec![sql!("seat IS NULL"), started(sql!("true"))],
        Some(Status::Waiting) => vec![sql!("seat IS NULL"), started(sql!("NOT ?", runs()))],
        Some(Status::Running) => vec![started(runs())],
        Some(_) => Vec::new(),
    }
}

/// They are listed only for one job, or a million of them would come before everything that has happened.
fn later_condition(filter: &ExecutionFilter) -> Option<Sql> {
    match filter.status {
        _ if filter.job.is_none() || filter.trigger.is_some() || filter.same_work_as.is_some() => None,
        _ if filter.is_due_only => None,
        None => Some(sql!("true")),
        Some(Status::Waiting) => Some(sql!("cancelled_at IS NULL")),
        Some(Status::Cancelled) => Some(sql!("cancelled_at IS NOT NULL")),
        Some(_) => None,
    }
}

pub(crate) fn history_condition(status: Option<Status>) -> Option<Sql> {
    match status {
        None => Some(sql!("true")),
        Some(Status::Waiting | Status::Running) => None,
        Some(Status::Succeeded) => Some(sql!("status = 'succeeded'")),
        // The first half is that of a partial index.
        Some(trouble) => Some(sql!(format!("status <> 'succeeded' AND status = '{}'", trouble.word()))),
    }
}

impl Store {
    pub async fn execution(&self, id: ExecutionId, caller: &Caller) -> Result<ExecutionView> {
        transact!(self, Mode::Read, |tx| async {
            let mut jobs = tx.open_execution(id, caller).await?;
            let job = jobs.only();
            let place = tx.place_of(job, id).await?;
            // Only a slot's sentence looks back, and callers that wait for a manual run ask over and over.
            let is_of_a_slot = place.record(job, id).is_some_and(|record| record.origin == Origin::Schedule);
            let found = vec![Found { job: job.id, id, place }];
            let mut views = tx.views(&jobs, found, is_of_a_slot.then_some(id.due_at), &caller.scope).await?;
            Ok(views.pop().ok_or_else(|| Refusal::missing_execution(id))?)
        })
    }

    /// Newest first, unless the filter says otherwise.
    pub async fn executions(&self, filter: &ExecutionFilter, limit: usize) -> Result<Listed<Vec<ExecutionView>>> {
        transact!(self, Mode::Read, &BatchSize::of_call(limit), |tx| tx.executions(filter, limit))
    }
}

impl Tx {
    async fn executions(&mut self, filter: &ExecutionFilter, asked: usize) -> Result<Listed<Vec<ExecutionView>>> {
        let (job, conditions) = self.narrowing(filter).await?;
        let (beyond, order) = if filter.is_oldest_first {
            (">", "ORDER BY due_at, id LIMIT ?")
        } else {
            ("<", "ORDER BY due_at DESC, id DESC LIMIT ?")
        };
        let narrowing = conditions.and("?", filter.after.map(|id| compare_to_execution(beyond, id)));
        let narrowing = narrowing.then(sql!(order, self.limit()));
        let mut found = Vec::new();
        if let Some((job, condition)) = job.zip(later_condition(filter)) {
            // The second test of the job names the index by key.
            let condition = condition.and("?", filter.key_prefix.as_ref().map(|_| sql!("? = ?", Indexed::Job, job)));
            let runs = self.later_runs(condition.then(narrowing.clone())).await?;
            found.extend(runs.into_iter().map(|run| Found { job, id: run.id, place: Place::Later(run) }));
        }
        let narrowing = within_scope(Sql::default(), &filter.groups).then(narrowing);
        for condition in live_conditions(filter.status) {
            let live = sql!("SELECT job_id, due_at, id FROM executions WHERE ? ?", condition, narrowing.clone());
            found.extend(self.find_live(live).await?);
        }
        if let Some(condition) = history_condition(filter.status) {
            for row in self.rows(sql!("? WHERE ? ?", HistoryRow::select(), condition, narrowing)).await? {
                let row = HistoryRow::read(&row)?;
                let ended = rows::ended(&row)?;
                found.push(Found { job: row.job_id, id: ended.id, place: Place::Ended(ended) });
            }
        }
        found.sort_by_key(|one| one.id);
        if !filter.is_oldest_first {
            found.reverse();
        }
        found.truncate(self.limit());
        self.count_as(found.len());
        let is_cut = self.cuts(found.len(), asked);
        Ok(Listed { found: self.views_within(&filter.groups, found).await?, is_cut })
    }

    /// The filter's job, and its conditions on any table of executions, but for the groups and the status.
    pub(crate) async fn narrowing(&mut self, filter: &ExecutionFilter) -> Result<(Option<JobId>, Sql)> {
        let mut job = None;
        let mut trigger = None;
        if let Some(key) = &filter.trigger {
            let found = self.find_trigger(key).await?.ok_or_else(|| Refusal::missing(Kind::Trigger, key))?;
            job = Some(found.job);
            trigger = Some(found.id);
        }
        if let Some(key) = &filter.job {
            job = Some(self.job_id(key).await?.ok_or_else(|| Refusal::missing(Kind::Job, key))?);
        }
        let narrowing = Sql::default()
            .and("job_id = ?", job)
            .and("run_key >= ?", filter.key_prefix.clone())
            .and("run_key < ?", filter.key_prefix.as_ref().map(|prefix| format!("{prefix}{}", char::MAX)))
            .and("trigger_id = ?", trigger)
            .and("due_at >= ?", filter.since)
            .and("due_at < ?", filter.before);
        let Some(id) = filter.same_work_as else { return Ok((job, narrowing)) };
        Ok((job, narrowing.then(sql!("AND ?", self.same_work_as(id, &filter.groups).await?))))
    }

    /// A record names the slot or the run that it repeats.
    async fn same_work_as(&mut self, id: ExecutionId, groups: &Scope) -> Result<Sql> {
        let caller = Caller { scope: groups.clone(), ..Caller::admin("this token") };
        let mut jobs = self.open_execution(id, &caller).await?;
        let job = jobs.only();
        let (trigger, record) = match self.place_of(job, id).await? {
            Place::Live => job.execution(id.number).map(|live| (live.trigger, live.record.clone())).unwrap_or_default(),
            Place::Ended(ended) => (ended.trigger, ended.record),
            Place::Later(run) => (None, run.record),
        };
        let slot = record.scheduled_at(id);
        let same = if let Some(trigger) = trigger {
            let repeats = format!("%\"slot\":{}%", json(&slot));
            sql!("trigger_id = ? AND (due_at = ? OR record LIKE ?)", trigger, slot, repeats)
        } else {
            let first = record.repeats.unwrap_or(id.number);
            let [amid, last] = [',', '}'].map(|next| format!("%\"repeats\":{}{next}%", json(&first)));
            sql!("(id = ? OR record LIKE ? OR record LIKE ?)", first, amid, last)
        };
        Ok(sql!("job_id = ? AND due_at >= ? AND ?", job.id, slot, same))
    }

    /// For an execution that has been [opened](Self::open_execution).
    async fn place_of(&mut self, job: &Job, id: ExecutionId) -> Result<Place> {
        if job.execution(id.number).is_some() {
            return Ok(Place::Live);
        }
        match self.ended(id).await {
            Err(Error::Refused(missing)) => Ok(Place::Later(self.later_run(id).await?.ok_or(missing)?)),
            ended => Ok(Place::Ended(ended?)),
        }
    }

    /// The same.
    pub(crate) async fn record_of(&mut self, job: &Job, id: ExecutionId) -> Result<Record> {
        Ok(self.place_of(job, id).await?.record(job, id).cloned().unwrap_or_default())
    }

    async fn find_live(&mut self, query: Sql) -> Result<Vec<Found>> {
        let rows = self.rows(query).await?;
        rows.iter()
            .map(|row| Ok(Found { job: row.get("job_id")?, id: rows::execution_id(row)?, place: Place::Live }))
            .collect()
    }

    /// Of the live executions that a query of `job_id`, `due_at` and `id` finds.
    pub(super) async fn views_of_live(&mut self, groups: &Scope, query: Sql) -> Result<Vec<ExecutionView>> {
        let found = self.find_live(query).await?;
        self.views_within(groups, found).await
    }

    async fn views_within(&mut self, groups: &Scope, mut found: Vec<Found>) -> Result<Vec<ExecutionView>> {
        let mut jobs = self.lock_jobs(&Vec::from_iter(found.iter().map(|one| one.job))).await?;
        let live = found.iter().filter(|one| matches!(one.place, Place::Live));
        let live = live.map(|one| ExecutionRef { job: one.job, number: one.id.number }).collect();
        self.load(&mut jobs, Wanted::executions(live)).await?;
        // Groups were matched by their digests.
        found.retain(|one| jobs.get(one.job).is_some_and(|job| groups.reaches(&job.key.group)));
        self.views(&jobs, found, None, groups).await
    }

    /// With `past`, a summary may blame an outage at that instant.
    async fn views(
        &mut self,
        jobs: &JobSet,
        found: Vec<Found>,
        past: Option<Timestamp>,
        viewer: &Scope,
    ) -> Result<Vec<ExecutionView>> {
        let mut cluster = self.cluster_state(jobs.jobs(), past).await?;
        cluster.viewer = Some(viewer.clone());
        let of_later_runs = found.iter().filter(|one| matches!(one.place, Place::Later(_)));
        self.load_group_pauses(of_later_runs.filter_map(|one| Some(&*jobs.get(one.job)?.key.group)).collect()).await?;
        let view = |one: Found| {
            let job = jobs.get(one.job)?;
            Some(match one.place {
                Place::Live => ExecutionView::of_live(job, job.execution(one.id.number)?, &cluster, &self.cx),
                Place::Ended(ended) => ExecutionView::of_ended(job, ended, &cluster),
                Place::Later(run) => ExecutionView::of_later(job, run, &self.cx),
            })
        };
        Ok(found.into_iter().filter_map(view).collect())
    }

    /// As far as they bear on the jobs' loaded triggers and executions.
    pub(crate) async fn cluster_state(&mut self, jobs: &[Job], past: Option<Timestamp>) -> Result<ClusterState> {
        let mut cluster = ClusterState::default();
        if jobs.iter().any(|job| !job.executions.is_empty() || !job.triggers.is_empty()) {
            let mut handlers = Vec::new();
            let mut pools = BTreeSet::new();
            for job in jobs {
                handlers.extend(job.executions.iter().map(|execution| execution.need(job.spec()).handler));
                pools.extend(job.executions.iter().filter_map(|execution| execution.spec(job.spec()).pool.as_deref()));
            }
            cluster.pools = self.pool_uses(pools).await?;
            cluster.offers = self.offers_of(handlers).await?;
            cluster.standby = self.all_on_standby().await?;
        }
        if let Some(instant) = past {
            cluster.uptimes = self.uptimes_around(instant).await?;
            let handlers = jobs.iter().flat_map(Job::worker_needs).map(|need| need.handler).collect();
            cluster.past_offers = self.offers_at(instant, handlers).await?;
        }
        Ok(cluster)
    }
}
