//! Recording what workers report.

use std::collections::HashSet;

use horolog_core::{
    execution::AttemptId,
    report::{LogChunk, Outcome},
    stored::Id,
};

use crate::{
    Result, Store,
    batch::Wanted,
    db::{Mode, Tx, values},
};

#[derive(Clone, Debug)]
pub enum Report {
    Log(LogChunk),
    Result(AttemptId, Outcome),
}

impl Report {
    pub fn attempt(&self) -> AttemptId {
        match self {
            Self::Log(chunk) => chunk.attempt,
            Self::Result(attempt, _) => *attempt,
        }
    }
}

impl Store {
    /// Records workers' reports in order; a stale one changes nothing. Returns the jobs that were locked by somebody
    /// else, whose reports must be offered again: one frozen node must not hold up a whole batch.
    pub async fn complete(&self, reports: &[(Id, &Report)]) -> Result<HashSet<Id>> {
        transact!(self, Mode::Engine, |tx| tx.complete(reports))
    }
}

impl Tx {
    async fn complete(&mut self, reports: &[(Id, &Report)]) -> Result<HashSet<Id>> {
        let attempts = || reports.iter().map(|(_, report)| report.attempt());
        let jobs: Vec<Id> = attempts().map(|attempt| attempt.job).collect();
        let mut batch = self.try_lock_jobs(&jobs).await?;
        let mut busy: Vec<Id> = jobs.into_iter().filter(|&job| batch.get(job).is_none()).collect();
        if !busy.is_empty() {
            busy = values(self.rows(sql!("SELECT id FROM jobs WHERE id = ANY(?)", busy)).await?)?;
        }
        self.load(&mut batch, Wanted::executions(attempts().map(|attempt| attempt.execution).collect())).await?;
        for &(worker, report) in reports {
            match (batch.get_mut(report.attempt().job), report) {
                (Some(job), Report::Log(chunk)) => job.append_log(worker, chunk),
                (Some(job), Report::Result(attempt, outcome)) => drop(job.finish(worker, *attempt, outcome, &self.cx)),
                (None, _) => {}
            }
        }
        self.save(batch).await?;
        Ok(busy.into_iter().collect())
    }
}
