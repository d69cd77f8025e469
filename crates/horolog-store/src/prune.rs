//! Removing what is past its retention, in small transactions.

use horolog_core::{
    instant::minus,
    job::{Job, Kept},
    stored::Id,
};
use horolog_schedule::Length;

use crate::{
    Result, Store,
    batch::{Wanted, rows},
    db::{Mode, Tx, values},
    runs::REQUESTS_KEPT,
};

const JOBS_AT_ONCE: usize = 20;
const ROWS_AT_ONCE: usize = 500;
const AUDIT_KEPT: Length = Length::from_secs(90 * 86_400);

impl Store {
    /// Prunes some of the jobs that are due for it. Returns whether there were any.
    pub async fn prune(&self) -> Result<bool> {
        transact!(self, Mode::Change, |tx| tx.prune())
    }

    /// Removes some old requests and audit entries. Returns whether more may be left.
    pub async fn tidy(&self) -> Result<bool> {
        transact!(self, Mode::Change, |tx| async {
            let mut more = false;
            for (table, kept) in [("requests", REQUESTS_KEPT), ("audit", AUDIT_KEPT)] {
                let oldest = format!("SELECT made_at FROM {table} WHERE made_at < ? ORDER BY made_at LIMIT ?");
                let oldest: Vec<i64> = values(tx.rows(sql!(oldest, minus(tx.cx.now, kept), ROWS_AT_ONCE)).await?)?;
                if let Some(&last) = oldest.last() {
                    tx.run(sql!(format!("DELETE FROM {table} WHERE made_at <= ?"), last)).await?;
                }
                more |= oldest.len() == ROWS_AT_ONCE;
            }
            Ok(more)
        })
    }
}

impl Tx {
    async fn prune(&mut self) -> Result<bool> {
        let due = format!(
            "{} FROM jobs j WHERE prune_at <= ? ORDER BY prune_at LIMIT ? FOR UPDATE SKIP LOCKED",
            rows::SELECT_JOB
        );
        let mut locked = self.rows(sql!(due, self.cx.now, JOBS_AT_ONCE)).await?;
        let mut batch = self.take_jobs(&mut locked).await?;
        self.load(&mut batch, Wanted::default()).await?;
        let (mut executions, mut gone) = (Vec::new(), Vec::new());
        for job in &mut batch.jobs {
            if self.prune_job(job, &mut executions).await? {
                gone.push(job.id);
            }
        }
        self.save(batch).await?;
        self.delete_by("logs", "execution_id", &executions).await?;
        for (table, column) in [("skips", "job_id"), ("job_definitions", "id"), ("jobs", "id")] {
            self.delete_by(table, column, &gone).await?;
        }
        Ok(!locked.is_empty())
    }

    /// Adds the executions that it removes to `removed`. Returns whether the job itself is to go.
    async fn prune_job(&mut self, job: &mut Job, removed: &mut Vec<Id>) -> Result<bool> {
        let oldest = "SELECT due_at, id, finished_at FROM history WHERE job_id = ? ORDER BY due_at, id LIMIT ?";
        let oldest = self.rows(sql!(oldest, job.id, ROWS_AT_ONCE)).await?.into_iter();
        let oldest = oldest.map(|mut row| Ok(Kept { id: rows::execution_id(&mut row)?, finished_at: row.take()? }));
        let oldest = oldest.collect::<Result<Vec<_>>>()?;
        let pruning = job.prune(&oldest, oldest.len() == ROWS_AT_ONCE, self.cx.now);
        let doomed = &oldest[..pruning.executions];
        if let Some(Kept { id, .. }) = doomed.last() {
            let history = "DELETE FROM history WHERE job_id = ? AND (due_at, id) <= (?, ?)";
            self.run(sql!(history, job.id, id.due_at, id.number)).await?;
        }
        removed.extend(doomed.iter().map(|kept| kept.id.number));
        self.run(sql!("DELETE FROM skips WHERE job_id = ? AND last_slot <= ?", job.id, pruning.skips_through)).await?;
        let tombstones = "DELETE FROM trigger_definitions WHERE job_id = ? AND deleted_at <= ? RETURNING id";
        let triggers = values(self.rows(sql!(tombstones, job.id, pruning.triggers_through)).await?)?;
        self.delete_by("triggers", "id", &triggers).await?;
        Ok(pruning.job)
    }

    async fn delete_by(&mut self, table: &str, column: &str, ids: &[Id]) -> Result<()> {
        if ids.is_empty() {
            return Ok(());
        }
        self.run(sql!(format!("DELETE FROM {table} WHERE {column} = ANY(?)"), ids)).await
    }
}
