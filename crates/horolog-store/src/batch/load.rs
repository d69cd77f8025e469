//! Loading the triggers and executions that a step needs, and no others.

use std::collections::BTreeSet;

use horolog_core::{job::Job, stored::Id};

use super::{Batch, rows};
use crate::{
    Result,
    db::{Sql, Tx},
};

#[derive(Debug, Default)]
pub(crate) struct Wanted {
    pub triggers: Vec<Id>,
    pub executions: Vec<Id>,
    /// Every execution of `triggers`.
    pub executions_of_triggers: bool,
    /// Every execution of these jobs.
    pub executions_of_jobs: Vec<Id>,
}

impl Wanted {
    pub fn triggers(triggers: Vec<Id>) -> Self {
        Self { triggers, ..Self::default() }
    }

    pub fn executions(executions: Vec<Id>) -> Self {
        Self { executions, ..Self::default() }
    }
}

impl Batch {
    fn unseen(&mut self, mut ids: Vec<Id>) -> Vec<Id> {
        ids.retain(|&id| self.seen.insert(id));
        ids
    }

    fn awaited_executions(&self) -> Vec<Id> {
        self.jobs.iter().flat_map(|job| &job.triggers).filter_map(|trigger| trigger.progress.awaits).collect()
    }

    fn awaiting_triggers(&self) -> Vec<Id> {
        self.jobs.iter().flat_map(|job| &job.executions).filter_map(|execution| execution.awaited_by()).collect()
    }
}

impl Tx {
    /// Adds what the wanted things bear on: whatever waits for them or is awaited, the front of each line, and the
    /// pauses and calendars.
    pub async fn load(&mut self, batch: &mut Batch, wanted: Wanted) -> Result<()> {
        let Wanted { triggers, mut executions, executions_of_triggers, executions_of_jobs } = wanted;
        let owners = executions_of_triggers.then(|| triggers.clone()).filter(|owners| !owners.is_empty());
        self.load_triggers(batch, triggers).await?;
        executions.extend(batch.awaited_executions());
        executions.extend(batch.jobs.iter().filter_map(Job::replaceable));
        self.load_executions(batch, executions).await?;
        self.load_triggers(batch, batch.awaiting_triggers()).await?;
        self.load_executions(batch, batch.awaited_executions()).await?;

        // Each half of a job's executions has an index of its own.
        for half in ["seat IS NULL", "seat IS NOT NULL"] {
            let of_jobs = |jobs: &[Id]| sql!(format!("WHERE {half} AND job_id = ANY(?)"), jobs);
            if !executions_of_jobs.is_empty() {
                self.add_executions(batch, of_jobs(&executions_of_jobs)).await?;
            }
            if let Some(owners) = &owners {
                self.add_executions(batch, of_jobs(&batch.ids()).and("trigger_id = ANY(?)", Some(&owners[..]))).await?;
            }
        }
        if self.writes() {
            self.load_fronts(batch).await?;
        }
        self.load_surroundings(batch).await
    }

    pub async fn load_triggers(&mut self, batch: &mut Batch, ids: Vec<Id>) -> Result<()> {
        let ids = batch.unseen(ids);
        if ids.is_empty() {
            return Ok(());
        }
        for mut row in self.rows(sql!(format!("{} WHERE t.id = ANY(?)", rows::SELECT_TRIGGER), ids)).await? {
            let (job, trigger) = rows::trigger(&mut row)?;
            if let Some(job) = batch.get_mut(job) {
                job.triggers.push(trigger);
            }
        }
        Ok(())
    }

    async fn load_executions(&mut self, batch: &mut Batch, mut ids: Vec<Id>) -> Result<()> {
        ids.retain(|id| !batch.seen.contains(id));
        if !ids.is_empty() {
            self.add_executions(batch, sql!("WHERE id = ANY(?)", &ids[..])).await?;
            batch.seen.extend(ids);
        }
        Ok(())
    }

    async fn add_executions(&mut self, batch: &mut Batch, filter: Sql) -> Result<()> {
        for mut row in self.rows(sql!(rows::SELECT_EXECUTION).then(filter)).await? {
            let (job, execution) = rows::execution(&mut row)?;
            if batch.seen.insert(execution.id.number)
                && let Some(job) = batch.get_mut(job)
            {
                job.load(execution);
            }
        }
        Ok(())
    }

    async fn load_fronts(&mut self, batch: &mut Batch) -> Result<()> {
        const IN_LINE: &str = "WHERE seat IS NULL AND suspended = 0";
        let needs = batch.jobs.iter().filter_map(|job| Some((job.id, job.front_needed()?, job.progress.tally.in_line)));
        let (short, long): (Vec<_>, Vec<_>) = needs.partition(|&(_, front, line)| line <= front);
        if !short.is_empty() {
            let jobs: Vec<Id> = short.into_iter().map(|(job, ..)| job).collect();
            self.add_executions(batch, sql!(format!("{IN_LINE} AND job_id = ANY(?)"), jobs)).await?;
        }
        for (job, front, _) in long {
            let filter = sql!(format!("{IN_LINE} AND job_id = ? ORDER BY due_at, rank, id LIMIT ?"), job, front);
            self.add_executions(batch, filter).await?;
        }
        Ok(())
    }

    /// These are read after the locks are taken, so that a sweep which has passed a job is never undone.
    async fn load_surroundings(&mut self, batch: &Batch) -> Result<()> {
        let triggers = || batch.jobs.iter().flat_map(|job| job.triggers.iter().map(move |trigger| (job, trigger)));
        let groups: BTreeSet<_> =
            triggers().flat_map(|(job, trigger)| [&*job.key.group, &*trigger.key.group]).collect();
        self.load_group_pauses(groups).await?;
        if triggers().any(|(_, trigger)| trigger.spec().timing.calendar.is_some()) {
            self.load_calendars().await?;
        }
        Ok(())
    }
}
