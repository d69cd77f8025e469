//! Writing what a step has changed.

use horolog_core::{execution::Phase, job::Job, stored::Tracked};

use super::{
    Batch,
    rows::{self, cells},
};
use crate::{
    Result, Signal,
    db::{Param, Table, Tx},
};

#[derive(Default)]
struct Changes {
    new: Vec<Vec<Param>>,
    changed: Vec<Vec<Param>>,
}

impl Changes {
    fn note<T>(&mut self, value: &Tracked<T>, cells: impl FnOnce() -> Vec<Param>) {
        match (value.is_changed(), value.is_stored()) {
            (false, _) => {}
            (true, false) => self.new.push(cells()),
            (true, true) => self.changed.push(cells()),
        }
    }
}

#[derive(Default)]
struct Writes {
    jobs: Changes,
    jobs_but_state: Vec<Vec<Param>>,
    job_definitions: Changes,
    triggers: Changes,
    trigger_definitions: Changes,
    removed: Vec<i64>,
    executions: Changes,
    history: Vec<Vec<Param>>,
    skips: Vec<Vec<Param>>,
    logs: Vec<Vec<Param>>,
}

impl Writes {
    fn add(&mut self, job: &Job) {
        if !job.progress.is_stored() {
            self.jobs.new.push(rows::job_cells(job, true));
        } else if job.state.is_changed() {
            self.jobs.changed.push(rows::job_cells(job, true));
        } else if job.progress.is_changed() {
            self.jobs_but_state.push(rows::job_cells(job, false));
        }
        self.job_definitions.note(&job.definition, || rows::job_definition_cells(job));
        for trigger in &job.triggers {
            self.triggers.note(&trigger.progress, || rows::trigger_cells(job, trigger));
            self.trigger_definitions.note(&trigger.definition, || rows::trigger_definition_cells(job, trigger));
        }
        for execution in &job.executions {
            self.executions.note(execution, || rows::execution_cells(job, execution));
        }
        self.removed.extend(&job.news.removed);
        self.history.extend(job.news.ended.iter().map(|ended| rows::ended_cells(job, ended)));
        self.skips.extend(job.news.skips.iter().map(|skip| rows::skip_cells(job, skip)));
        let logs = job.news.logs.iter();
        self.logs
            .extend(logs.map(|log| cells![log.attempt.execution, log.attempt.fence, log.offset as i64, &*log.text]));
    }
}

impl Tx {
    pub async fn save(&mut self, mut batch: Batch) -> Result<()> {
        if !self.writes() {
            return Ok(());
        }
        let mut writes = Writes::default();
        for job in &mut batch.jobs {
            job.settle(&self.cx);
            writes.add(job);
            self.stir_for(job);
        }
        // The definitions go first, since a race for a key is lost there.
        self.write(rows::JOB_DEFINITIONS, writes.job_definitions).await?;
        self.write(rows::TRIGGER_DEFINITIONS, writes.trigger_definitions).await?;
        self.write(rows::JOBS, writes.jobs).await?;
        self.put(rows::JOBS_BUT_STATE, writes.jobs_but_state).await?;
        self.write(rows::TRIGGERS, writes.triggers).await?;
        // An execution gives up its seat before another takes it.
        if !writes.removed.is_empty() {
            self.run(sql!("DELETE FROM executions WHERE id = ANY(?)", writes.removed)).await?;
        }
        self.write(rows::EXECUTIONS, writes.executions).await?;
        self.insert(rows::HISTORY, writes.history).await?;
        self.put(rows::SKIPS, writes.skips).await?;
        self.insert(rows::LOGS, writes.logs).await
    }

    async fn write(&mut self, table: Table, changes: Changes) -> Result<()> {
        self.put(table, changes.changed).await?;
        self.insert(table, changes.new).await
    }

    fn stir_for(&mut self, job: &Job) {
        if job.executions.iter().any(|execution| execution.is_changed() && matches!(execution.phase, Phase::Ready(_))) {
            self.stir.everywhere(Signal::Work);
        }
        for trigger in job.triggers.iter().filter(|trigger| trigger.progress.is_changed()) {
            match (trigger.progress.due_at, trigger.definition.is_changed()) {
                (None, _) => {}
                (Some(_), true) => self.stir.everywhere(Signal::Work),
                (Some(_), false) => self.stir.here(Signal::Work),
            }
        }
        if job.news.stopping {
            self.stir.everywhere(Signal::Stop);
        }
    }
}
