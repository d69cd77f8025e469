//! Reading jobs and triggers.

use std::sync::Arc;

use horolog_core::{
    access::Scope,
    ids::{IdBlock, JobId, TriggerRef},
    job::{Context, Job, JobSet, SettledJob},
    key::Key,
    trigger::Trigger,
};

use super::search::{containing, matching};
use crate::{
    Listed, Result, Store,
    db::{BatchSize, Mode, Piece, Row, Sql, Tx, among, values},
    jobs::{Wanted, triggers_in},
    keys::GroupRange,
};

/// So many come with their job.
pub const TRIGGERS_OF_A_JOB: u32 = 20;

/// Jobs and triggers as they are once every resume and every change of a calendar has been taken in.
#[derive(Debug)]
pub struct JobsView {
    loaded: Arc<JobSet>,
    jobs: Vec<JobId>,
    triggers: Vec<TriggerRef>,
    pub cx: Arc<Context>,
}

impl JobsView {
    /// Whether or not the view shows it.
    pub(crate) fn loaded_job(&self, id: JobId) -> Option<&Job> {
        self.loaded.get(id)
    }

    /// A view of others of the loaded jobs and triggers.
    pub(crate) fn showing(&self, jobs: Vec<JobId>, triggers: Vec<TriggerRef>) -> Self {
        Self { loaded: self.loaded.clone(), jobs, triggers, cx: self.cx.clone() }
    }
    /// In the order of their keys.
    pub fn jobs(&self) -> impl Iterator<Item = &Job> {
        self.jobs.iter().filter_map(|&id| self.loaded.get(id))
    }

    /// In the order of their keys.
    pub fn triggers(&self) -> impl Iterator<Item = (&Job, &Trigger)> {
        self.triggers.iter().filter_map(|trigger| {
            let job = self.loaded.get(trigger.job)?;
            Some((job, job.trigger(trigger.id)?))
        })
    }
}

#[derive(Clone, Debug, Default)]
pub struct JobFilter {
    pub groups: Scope,
    /// The beginning of a key if it has a slash, and otherwise any part of it.
    pub search: String,
    /// Any part of a key.
    pub contains: String,
    pub is_failing: bool,
    /// A key.
    pub after: String,
}

#[derive(Clone, Debug, Default)]
pub struct TriggerFilter {
    /// The triggers' own groups.
    pub groups: Scope,
    /// Their jobs' groups.
    pub job_groups: Scope,
    pub job: Option<Key>,
    /// As in [`JobFilter`].
    pub search: String,
    pub calendar: Option<String>,
    /// A key.
    pub after: String,
}

impl Store {
    /// A job with its first triggers. It may be a deleted one.
    pub async fn job(&self, key: &Key) -> Result<JobsView> {
        transact!(self, Mode::Read, |tx| async {
            let id = tx.job_id(key).await?;
            tx.view_jobs(id.into_iter().collect()).await
        })
    }

    pub async fn jobs(&self, filter: &JobFilter, limit: usize) -> Result<Listed<JobsView>> {
        transact!(self, Mode::Read, &BatchSize::of_call(limit), |tx| async {
            let index = Piece::UseIndex(if filter.is_failing { "PRIMARY" } else { "jobs_by_key" });
            let query = || {
                sql!("SELECT id FROM job_definitions d ? WHERE deleted_at IS NULL", index.clone())
                    .and("?", matching(&filter.search, self.dialect()))
                    .and("?", containing(&filter.contains, self.dialect()))
                    .and("id IN (?)", filter.is_failing.then(|| sql!("SELECT id FROM jobs WHERE failing = 1")))
            };
            let ids = values(&tx.by_key(query, &filter.groups, &filter.after).await?, "id")?;
            Ok(Listed { is_cut: tx.cuts(ids.len(), limit), found: tx.view_jobs(ids).await? })
        })
    }

    /// It may be a deleted one.
    pub async fn trigger(&self, key: &Key) -> Result<JobsView> {
        transact!(self, Mode::Read, |tx| async {
            let found = tx.find_trigger(key).await?;
            tx.view_triggers(found.into_iter().collect()).await
        })
    }

    pub async fn triggers(&self, filter: &TriggerFilter, limit: usize) -> Result<Listed<JobsView>> {
        transact!(self, Mode::Read, &BatchSize::of_call(limit), |tx| async {
            let job = match &filter.job {
                Some(key) => Some(tx.open_job(key).await?.only().id),
                None => None,
            };
            let in_job_groups = || {
                let groups = &filter.job_groups;
                (!groups.is_everything()).then(|| among("job_group", groups.0.iter().cloned()))
            };
            let index = match (job, &filter.calendar) {
                (Some(_), _) => "triggers_by_job",
                (None, Some(_)) => "triggers_by_calendar",
                (None, None) => "triggers_by_key",
            };
            let query = || {
                let live = "SELECT job_id, id AS part_id FROM trigger_definitions d ? WHERE deleted_at IS NULL";
                let live = sql!(live, Piece::UseIndex(index));
                live.and("?", matching(&filter.search, self.dialect()))
                    .and("calendar = ?", filter.calendar.as_deref())
                    .and("job_id = ?", job)
                    .and("(job_group IS NULL OR ?)", in_job_groups())
            };
            let found = triggers_in(&tx.by_key(query, &filter.groups, &filter.after).await?)?;
            Ok(Listed { is_cut: tx.cuts(found.len(), limit), found: tx.view_triggers(found).await? })
        })
    }
}

impl Tx {
    /// Runs a query of definitions, which have the alias `d`, for the first keys in these groups.
    async fn by_key(&mut self, query: impl Fn() -> Sql, groups: &Scope, after: &str) -> Result<Vec<Row>> {
        let mut conditions = Vec::new();
        if groups.is_everything() {
            conditions.push(sql!("d.key > ?", after));
        }
        let mut ranges: Vec<_> = groups.0.iter().map(|group| GroupRange::of(group)).collect();
        ranges.sort();
        for range in ranges.iter().filter(|range| *range.end > *after) {
            conditions.push(sql!("d.key > ? AND d.key < ?", after.max(&range.prefix), &*range.end));
        }
        let mut rows = Vec::new();
        for condition in conditions {
            if rows.len() < self.limit() {
                let next = sql!("? AND ? ORDER BY d.key LIMIT ?", query(), condition, self.limit() - rows.len());
                rows.append(&mut self.rows(next).await?);
            }
        }
        self.count_as(rows.len());
        Ok(rows)
    }

    async fn view_jobs(&mut self, ids: Vec<JobId>) -> Result<JobsView> {
        let loaded = self.lock_jobs(&ids).await?;
        self.load_group_pauses(loaded.jobs().iter().map(|job| &*job.key.group).collect()).await?;
        let (few, many): (Vec<_>, Vec<_>) =
            loaded.jobs().iter().partition(|job| job.progress.triggers <= TRIGGERS_OF_A_JOB);
        let few: Vec<_> = few.into_iter().map(|job| job.id).collect();
        let mut triggers = self.live_triggers_of(&few, Sql::default()).await?;
        for job in many {
            let first = sql!("deleted_at IS NULL AND job_id = ? ORDER BY d.key LIMIT ?", job.id, TRIGGERS_OF_A_JOB);
            triggers.extend(self.find_triggers(first).await?);
            // The job's next time may be that of any trigger. One that a pause has taken out of the scan has none.
            let soonest = "SELECT t.job_id, t.id AS part_id FROM trigger_definitions d JOIN triggers t ON t.id = d.id \
                WHERE d.job_id = ? AND d.deleted_at IS NULL AND t.next_slot IS NOT NULL \
                AND (t.due_at IS NOT NULL OR t.awaits IS NOT NULL) ORDER BY t.next_slot LIMIT ?";
            triggers.extend(triggers_in(&self.rows(sql!(soonest, job.id, TRIGGERS_OF_A_JOB)).await?)?);
        }
        self.view(loaded, ids, triggers).await
    }

    async fn view_triggers(&mut self, triggers: Vec<TriggerRef>) -> Result<JobsView> {
        let loaded = self.lock_jobs(&Vec::from_iter(triggers.iter().map(|trigger| trigger.job))).await?;
        self.view(loaded, Vec::new(), triggers).await
    }

    async fn view(&mut self, mut loaded: JobSet, jobs: Vec<JobId>, triggers: Vec<TriggerRef>) -> Result<JobsView> {
        self.load(&mut loaded, Wanted::triggers(triggers.clone())).await?;
        for job in loaded.jobs_mut() {
            job.review_all(&self.cx);
        }
        Ok(self.view_of_reviewed(loaded).showing(jobs, triggers))
    }

    /// For jobs whose loaded triggers were reviewed before they were saved. It [shows](JobsView::showing) nothing yet.
    pub(crate) fn view_of_saved(&mut self, saved: Vec<SettledJob>) -> JobsView {
        let mut loaded = JobSet::with_capacity(saved.len());
        for job in saved {
            loaded.add(job.into_job());
        }
        self.view_of_reviewed(loaded)
    }

    fn view_of_reviewed(&mut self, mut loaded: JobSet) -> JobsView {
        for job in loaded.jobs_mut() {
            job.triggers.sort_by(|one, other| one.key.cmp(&other.key));
        }
        let mut cx = Context::new(self.cx.now, IdBlock::new(0), self.cx.calendars.clone());
        cx.groups = std::mem::take(&mut self.cx.groups);
        // Whoever shows the view searches on, and must not be cut short for what this transaction has spent.
        cx.calendars.effort = self.store.0.slow_searches.effort();
        JobsView { loaded: loaded.into(), jobs: Vec::new(), triggers: Vec::new(), cx: cx.into() }
    }
}
