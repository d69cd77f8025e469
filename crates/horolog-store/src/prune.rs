//! Removing what is past its retention, in small transactions.

use horolog_core::{
    ids::{ExecutionNumber, JobId, TriggerId},
    instant::minus,
    job::{HistoryEntry, Job},
};
use horolog_schedule::Length;

use crate::{
    Result, Store,
    db::{Lock, Mode, Table, TableRow, Tx, among, values},
    jobs::{Wanted, locking_jobs, rows},
    keys::compare_to_execution,
    nodes::UPTIMES_KEPT,
    past_offers::OFFERS_KEPT,
    runs::REQUESTS_KEPT,
    set_aside::{BatchItem, history_entry_id},
    sweep::Subject,
    tables::{
        AuditRow, FormerSecretRow, HistoryRow, JobDefinitionRow, JobRow, LaterRunRow, LogRow, NodeRow, PastOfferRow,
        RequestRow, RevisionRow, ShardStateRow, SignOnRow, SkipRow, TriggerDefinitionRow, TriggerRow,
    },
};

/// A batch has one job for so many of the rows that each may lose.
const ROWS_FOR_A_JOB: usize = 25;
const AUDIT_KEPT: Length = Length::from_secs(90 * 86_400);
/// Meanwhile, whoever still uses one is told why it no longer works.
const ENDED_SECRETS_KEPT: Length = Length::from_secs(7 * 86_400);

/// Rows that go by their age alone.
struct Aging {
    table: Table,
    time: &'static str,
    kept: Length,
}

const AGING: [Aging; 6] = [
    Aging { table: RequestRow::TABLE, time: "made_at", kept: REQUESTS_KEPT },
    Aging { table: AuditRow::TABLE, time: "made_at", kept: AUDIT_KEPT },
    Aging { table: NodeRow::TABLE, time: "seen_at", kept: UPTIMES_KEPT },
    Aging { table: PastOfferRow::TABLE, time: "until", kept: OFFERS_KEPT },
    Aging { table: FormerSecretRow::TABLE, time: "expires_at", kept: ENDED_SECRETS_KEPT },
    Aging { table: SignOnRow::TABLE, time: "expires_at", kept: ENDED_SECRETS_KEPT },
];

impl Store {
    /// Prunes some of the jobs that are due for it. Returns whether there were any.
    pub async fn prune(&self) -> Result<bool> {
        transact!(self, Mode::Chore, &self.0.batch_sizes.prune, |tx| tx.prune())
    }

    /// Removes some old requests, audit entries, stretches of uptime, offers and secrets. Returns whether more may be left.
    pub async fn tidy(&self) -> Result<bool> {
        transact!(self, Mode::Chore, &self.0.batch_sizes.tidy, |tx| async {
            let mut most = 0;
            for Aging { table, time, kept } in AGING {
                let old = sql!(format!("{time} < ?"), minus(tx.cx.now, kept));
                most = most.max(tx.delete_some(table, old).await?.len());
            }
            tx.count_as(most);
            Ok(most == tx.limit())
        })
    }
}

impl Tx {
    async fn prune(&mut self) -> Result<bool> {
        let limit = self.limit().div_ceil(ROWS_FOR_A_JOB);
        let due = locking_jobs(Lock::Skip, sql!("prune_at <= ?", self.cx.now));
        let locked = self.rows(due.first(limit, sql!("prune_at"), "jobs_to_prune").into()).await?;
        let ids: Vec<JobId> = values(&locked, "id")?;
        let Some(&first) = ids.first() else { return Ok(false) };
        self.take_on(self.limit(), Some(BatchItem::History(first)));
        let mut jobs = self.jobs_from(locked).await?;
        self.load(&mut jobs, Wanted::default()).await?;
        let mut executions = Vec::new();
        let mut gone = Vec::new();
        for job in jobs.jobs_mut() {
            if self.prune_job(job, &mut executions).await? {
                gone.push(job.id);
            }
        }
        self.settle_and_save(jobs).await?;
        // Logs can be a thousand times the size of their executions, and no job need stay locked for them.
        if !executions.is_empty() && self.delete_some_remains(&executions).await? {
            self.enqueue(vec![Subject::Logs(executions)]).await?;
        }
        if !gone.is_empty() {
            self.delete(JobDefinitionRow::TABLE, &gone).await?;
            self.delete(JobRow::TABLE, &gone).await?;
            self.delete_where(RevisionRow::TABLE, among("job_id", &gone)).await?;
        }
        self.remove_entries(&ids.into_iter().map(history_entry_id).collect::<Vec<_>>()).await?;
        Ok(true)
    }

    /// Adds the executions that it removes to `removed`. Returns whether the job itself is to go.
    async fn prune_job(&mut self, job: &mut Job, removed: &mut Vec<ExecutionNumber>) -> Result<bool> {
        let limit = self.limit();
        let oldest = "SELECT due_at, id, finished_at FROM history WHERE job_id = ? ORDER BY due_at, id LIMIT ?";
        let oldest = self.rows(sql!(oldest, job.id, limit)).await?.into_iter();
        let oldest =
            oldest.map(|row| Ok(HistoryEntry { id: rows::execution_id(&row)?, finished_at: row.get("finished_at")? }));
        let oldest = oldest.collect::<Result<Vec<_>>>()?;
        let pruning = job.prune(&oldest, oldest.len() == limit, self.cx.now);
        let doomed = &oldest[..pruning.executions];
        if let Some(HistoryEntry { id, .. }) = doomed.last() {
            self.delete_where(HistoryRow::TABLE, sql!("job_id = ? AND ?", job.id, compare_to_execution("<=", *id)))
                .await?;
        }
        removed.extend(doomed.iter().map(|kept| kept.id.number));

        let old_skips =
            sql!("job_id = ?", job.id).and("last_slot <= ?", (!pruning.job).then_some(pruning.skips_through));
        let skips = self.delete_some(SkipRow::TABLE, old_skips).await?;
        let tombstones = sql!("job_id = ? AND deleted_at <= ?", job.id, pruning.triggers_through);
        let triggers: Vec<TriggerId> = values(&self.delete_some(TriggerDefinitionRow::TABLE, tombstones).await?, "id")?;
        if !triggers.is_empty() {
            self.delete(TriggerRow::TABLE, &triggers).await?;
        }
        let mut most = skips.len().max(triggers.len());
        if pruning.job {
            for table in [LaterRunRow::TABLE, ShardStateRow::TABLE] {
                most = most.max(self.delete_some(table, sql!("job_id = ?", job.id)).await?.len());
            }
        }
        if most == limit {
            job.prune_again(self.cx.now);
            return Ok(false);
        }
        Ok(pruning.job)
    }

    /// The shards and the logs of pruned executions. Returns whether more may be left.
    pub(crate) async fn delete_some_remains(&mut self, executions: &[ExecutionNumber]) -> Result<bool> {
        Ok(self.delete_some_shards(executions).await? || self.delete_some_logs(executions).await?)
    }

    /// Returns whether more may be left.
    pub(crate) async fn delete_some_logs(&mut self, executions: &[ExecutionNumber]) -> Result<bool> {
        let deleted = self.delete_some(LogRow::TABLE, among("execution_id", executions)).await?;
        self.count_as(self.limit());
        Ok(deleted.len() == self.limit())
    }
}
