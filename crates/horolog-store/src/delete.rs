//! Deleting triggers, jobs and groups. What is too much for one transaction goes in several, the definition last.

use std::collections::HashSet;

use horolog_core::{
    access::Caller,
    definition::{Effect, Kind},
    ids::{ExecutionRef, JobId, TriggerId, TriggerRef},
    job::JobSet,
    key::Key,
    pause::PauseAction,
    refusal::Refusal,
};

use crate::{
    Error, LARGEST_BATCH, Result, Store,
    audit::AuditEvent,
    db::{BatchSize, Mode, Piece, Tx, among},
    groups::GroupAction,
    jobs::{Besides, Wanted},
    keys::{GroupRange, read_key},
};

/// The executions that earlier steps have cancelled. A running one stays until its worker confirms.
type Cancelled = HashSet<ExecutionRef>;

/// What one transaction of a deletion has done.
#[derive(Default)]
struct Step {
    cancelled: Vec<ExecutionRef>,
    /// How many jobs or triggers it has deleted, if it came that far.
    deleted: Option<u64>,
    warnings: Vec<String>,
}

/// What a deletion has done.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Deleted {
    pub jobs: u64,
    /// Of the first few that will come back.
    pub warnings: Vec<String>,
}

const WARNINGS: usize = 20;

impl Store {
    /// Returns warnings.
    pub async fn delete_trigger(&self, key: &Key, version: Option<i64>, caller: &Caller) -> Result<Vec<String>> {
        caller.reach(&key.group)?;
        let batch_size = BatchSize::of_call(LARGEST_BATCH);
        let mut cancelled = Cancelled::new();
        loop {
            let step =
                transact!(self, Mode::Change, &batch_size, |tx| tx.delete_trigger(key, version, caller, &cancelled))?;
            if step.deleted.is_some() {
                return Ok(step.warnings);
            }
            cancelled.extend(step.cancelled);
        }
    }

    /// Returns warnings.
    pub async fn delete_job(&self, key: &Key, version: Option<i64>, caller: &Caller) -> Result<Vec<String>> {
        caller.reach(&key.group)?;
        let batch_size = BatchSize::of_call(LARGEST_BATCH);
        let mut cancelled = Cancelled::new();
        loop {
            let step = transact!(self, Mode::Change, &batch_size, |tx| async {
                let mut jobs = tx.open_job(key).await?;
                jobs.only().definition.check_version(Kind::Job, key, version)?;
                tx.check_unfollowed(among("d.id", jobs.ids()), None, &caller.scope).await?;
                tx.delete_jobs(jobs, &caller.name, &cancelled).await
            })?;
            if step.deleted.is_some() {
                return Ok(step.warnings);
            }
            cancelled.extend(step.cancelled);
        }
    }

    pub async fn delete_group(&self, name: &str, caller: &Caller) -> Result<Deleted> {
        caller.reach(name)?;
        transact!(self, Mode::Read, |tx| async {
            tx.require_group(name).await?;
            tx.check_unfollowed(GroupRange::of(name).contains_key(), Some(name), &caller.scope).await
        })?;
        self.delete_triggers_on_other_groups_jobs(name, caller).await?;
        let batch_size = BatchSize::of_call(LARGEST_BATCH);
        let mut cancelled = Cancelled::new();
        let mut total = Deleted::default();
        loop {
            let step = transact!(self, Mode::Change, &batch_size, |tx| tx.delete_from_group(name, caller, &cancelled))?;
            let Some(step) = step else { return Ok(total) };
            cancelled.extend(step.cancelled);
            total.jobs += step.deleted.unwrap_or(0);
            total.warnings.extend(step.warnings.into_iter().take(WARNINGS - total.warnings.len()));
        }
    }

    async fn delete_triggers_on_other_groups_jobs(&self, group: &str, caller: &Caller) -> Result<()> {
        let query = sql!(
            "SELECT d.key FROM trigger_definitions d WHERE deleted_at IS NULL AND job_group IS NOT NULL AND ? \
             ORDER BY d.key LIMIT ?",
            GroupRange::of(group).contains_key(),
            LARGEST_BATCH
        );
        loop {
            let keys: Vec<String> = transact!(self, Mode::Read, |tx| tx.column("key", query.clone()))?;
            if keys.is_empty() {
                return Ok(());
            }
            for key in keys {
                match self.delete_trigger(&read_key(&key), None, caller).await {
                    Ok(_) | Err(Error::Refused(Refusal::NotFound(_))) => {}
                    Err(error) => return Err(error),
                }
            }
        }
    }
}

/// As many live executions as a batch may have.
struct SomeExecutions {
    found: Vec<ExecutionRef>,
    is_all: bool,
}

impl Step {
    fn cancelling(executions: Vec<ExecutionRef>) -> Self {
        Self { cancelled: executions, ..Self::default() }
    }
}

impl Tx {
    async fn delete_trigger(
        &mut self,
        key: &Key,
        version: Option<i64>,
        caller: &Caller,
        cancelled: &Cancelled,
    ) -> Result<Step> {
        self.count_as(self.limit());
        let (mut jobs, id) = self.open_trigger(key).await?;
        caller.reach(&jobs.only().key.group)?;
        if let Some(trigger) = jobs.only().trigger(id) {
            trigger.definition.check_version(Kind::Trigger, key, version)?;
            trigger.definition.check_features(Kind::Trigger, key)?;
        }
        let executions = self.some_live_executions(&jobs.ids(), Some(id), cancelled).await?;
        self.load(&mut jobs, Wanted::executions(executions.found.clone())).await?;
        let job = jobs.only();
        if !executions.is_all {
            job.cancel_for_trigger(id, &caller.name, &self.cx);
            self.settle_and_save(jobs).await?;
            return Ok(Step::cancelling(executions.found));
        }
        let event = job.note_trigger_deletion(id).map(|change| AuditEvent::of_change(&change).in_job(&job.key));
        let warnings = job.delete_trigger(id, &caller.name, &self.cx);
        let revisions = self.revision_rows(&mut jobs, &caller.name).await?;
        self.settle_and_save_with(jobs, Besides { revisions, ..Besides::default() }).await?;
        self.audit(&caller.name, Vec::from_iter(event)).await?;
        Ok(Step { deleted: Some(1), warnings, ..Step::default() })
    }

    /// `None` once the group has no jobs left. That ends its pause too.
    async fn delete_from_group(&mut self, group: &str, caller: &Caller, cancelled: &Cancelled) -> Result<Option<Step>> {
        let actor = &*caller.name;
        let first = sql!(
            "SELECT id FROM job_definitions d ? WHERE deleted_at IS NULL AND ? ORDER BY d.key LIMIT ?",
            Piece::UseIndex("jobs_by_key"),
            GroupRange::of(group).contains_key(),
            // Half as many as the batch may have triggers, since a job mostly has one.
            self.limit().div_ceil(2)
        );
        let ids = self.column("id", first).await?;
        if ids.is_empty() {
            self.set_group_pauses(&[GroupAction { group, action: PauseAction::stated(false) }], actor).await?;
            self.audit(actor, vec![AuditEvent::of(Kind::Group, Effect::Deleted, group)]).await?;
            return Ok(None);
        }
        let jobs = self.lock_jobs(&ids).await?;
        self.check_unfollowed(among("d.id", &ids), Some(group), &caller.scope).await?;
        Ok(Some(self.delete_jobs(jobs, actor, cancelled).await?))
    }

    /// Of jobs with too many triggers or executions, it only removes some of those.
    async fn delete_jobs(&mut self, mut jobs: JobSet, actor: &str, cancelled: &Cancelled) -> Result<Step> {
        self.count_as(self.limit());
        for job in jobs.jobs() {
            job.definition.check_features(Kind::Job, &job.key)?;
        }
        let ids = jobs.ids();
        let mut triggers = self.live_triggers_of(&ids, sql!("LIMIT ?", self.limit() + 1)).await?;
        if triggers.len() > self.limit() {
            triggers.pop();
            return self.delete_triggers(jobs, triggers, actor).await;
        }
        let executions = self.some_live_executions(&ids, None, cancelled).await?;
        // Triggers go on firing while they are there, so the executions might never run out.
        if !executions.is_all && !triggers.is_empty() {
            return self.delete_triggers(jobs, triggers, actor).await;
        }
        self.load(&mut jobs, Wanted { triggers, executions: executions.found.clone() }).await?;
        self.load_triggers_of_lines(&mut jobs, &ids).await?;
        if !executions.is_all {
            for job in jobs.jobs_mut() {
                job.cancel_for_deletion(actor, &self.cx);
            }
            self.settle_and_save(jobs).await?;
            return Ok(Step::cancelling(executions.found));
        }
        let mut events = Vec::new();
        let mut warnings = Vec::new();
        for job in jobs.jobs_mut().filter(|job| job.definition.exists()) {
            job.delete(actor, &self.cx);
            warnings.extend(job.definition.owner.warning_of_return(format_args!("job {}", job.key)));
            events.push(AuditEvent::of(Kind::Job, Effect::Deleted, &job.key).in_job(&job.key));
        }
        let deleted = Some(events.len() as u64);
        self.settle_and_save(jobs).await?;
        self.audit(actor, events).await?;
        Ok(Step { deleted, warnings, ..Step::default() })
    }

    /// For triggers whose jobs are about to go, which cancels whatever executions they still have.
    async fn delete_triggers(&mut self, mut jobs: JobSet, triggers: Vec<TriggerRef>, actor: &str) -> Result<Step> {
        self.load(&mut jobs, Wanted::triggers(triggers.clone())).await?;
        let mut events = Vec::new();
        for trigger in triggers {
            if let Some(job) = jobs.get_mut(trigger.job)
                && let Some(key) = job.delete_trigger_ahead_of_job(trigger.id, actor, &self.cx)
            {
                events.push(AuditEvent::of(Kind::Trigger, Effect::Deleted, key).in_job(&job.key));
            }
        }
        self.settle_and_save(jobs).await?;
        self.audit(actor, events).await?;
        Ok(Step::default())
    }

    /// Of those not yet cancelled. Those that wait come first, or they would start in the place of the others.
    async fn some_live_executions(
        &mut self,
        jobs: &[JobId],
        trigger: Option<TriggerId>,
        cancelled: &Cancelled,
    ) -> Result<SomeExecutions> {
        let limit = self.limit();
        let mut found = self.unstarted_of(jobs, trigger, limit + 1).await?;
        if found.len() <= limit {
            let started = sql!("SELECT job_id, id FROM executions WHERE seat IS NOT NULL AND ?", among("job_id", jobs));
            self.each_row(started.and("trigger_id = ?", trigger), |row| {
                let execution = ExecutionRef { job: row.get("job_id")?, number: row.get("id")? };
                if found.len() <= limit && !cancelled.contains(&execution) {
                    found.push(execution);
                }
                Ok(())
            })
            .await?;
        }
        let is_all = found.len() <= limit;
        found.truncate(limit);
        Ok(SomeExecutions { found, is_all })
    }
}
