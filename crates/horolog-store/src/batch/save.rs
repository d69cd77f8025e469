//! Writing what a step has changed.

use horolog_core::{execution::Phase, job::Job, stored::Tracked};

use super::{
    Batch,
    rows::{self, cells},
};
use crate::{
    Result, Signal,
    alerts::{ALERTS, alert_cells},
    db::{Param, Sql, Table, Tx},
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
        batch.jobs.iter_mut().for_each(|job| self.facts.note_fired(job));
        self.save_traced(batch).await
    }

    /// For a batch whose new executions have their traces.
    pub async fn save_traced(&mut self, mut batch: Batch) -> Result<()> {
        if !self.writes() {
            return Ok(());
        }
        let (mut writes, mut alerts) = (Writes::default(), Vec::new());
        for job in &mut batch.jobs {
            job.settle(&self.cx);
            writes.add(job);
            alerts.extend(job.news.alerts.iter().map(|alert| alert_cells(self.cx.ids.take(), job, alert)));
            self.facts.note_news(job);
            self.stir_for(job);
        }
        // The definitions go first, since a race for a key is lost there.
        self.together(self.statements(rows::JOB_DEFINITIONS, writes.job_definitions)).await?;
        let mut all = self.statements(rows::TRIGGER_DEFINITIONS, writes.trigger_definitions);
        all.extend(self.statements(rows::JOBS, writes.jobs));
        all.extend(self.upsert(rows::JOBS_BUT_STATE, writes.jobs_but_state));
        all.extend(self.statements(rows::TRIGGERS, writes.triggers));
        all.extend(self.insertion(rows::HISTORY, writes.history));
        all.extend(self.upsert(rows::SKIPS, writes.skips));
        all.extend(self.insertion(rows::LOGS, writes.logs));
        all.extend(self.insertion(ALERTS, alerts));
        let executions = self.statements(rows::EXECUTIONS, writes.executions);
        if !writes.removed.is_empty() {
            all.push(sql!("DELETE FROM executions WHERE id = ANY(?)", writes.removed));
            // An execution gives up its seat before another takes it.
            if !executions.is_empty() {
                self.together(std::mem::take(&mut all)).await?;
            }
        }
        all.extend(executions);
        self.together(all).await
    }

    fn statements(&self, table: Table, changes: Changes) -> Vec<Sql> {
        self.upsert(table, changes.changed).into_iter().chain(self.insertion(table, changes.new)).collect()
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
