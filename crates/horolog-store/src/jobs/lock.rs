//! Locking jobs. A job's row guards its triggers, its executions and its state.

use std::collections::HashMap;

use horolog_core::{
    access::Caller,
    definition::Kind,
    execution::{Ended, ExecutionId},
    ids::{ExecutionRef, JobId, TriggerId, TriggerRef},
    job::JobSet,
    key::Key,
    refusal::Refusal,
};

use super::{Wanted, load::add_executions, rows};
use crate::{
    Error, Result,
    db::{JobScan, Lock, Locking, Piece, Row, Sql, TableRow, Tx, among, values},
    tables::{ExecutionRow, HistoryRow, JobDefinitionRow, JobRow, TriggerRow},
};

/// What [`Tx::jobs_from`] reads.
pub(crate) fn locked_columns() -> Sql {
    sql!("? AS now, ?", Piece::Clock, JobRow::columns("j"))
}

fn select_jobs(rest: Sql) -> Sql {
    sql!("SELECT ? FROM jobs j WHERE ?", locked_columns(), rest)
}

fn select_definitions(ids: &[JobId]) -> Sql {
    if ids.is_empty() { Sql::default() } else { sql!("? WHERE ?", JobDefinitionRow::select(), among("id", ids)) }
}

/// For [`Tx::jobs_from`].
pub(crate) fn locking_jobs(lock: Lock, condition: Sql) -> Locking {
    Locking { alias: "j", ..lock.rows(JobRow::TABLE, locked_columns(), condition) }
}

fn scan(table: &'static str, index: &'static str, condition: Sql, order: Sql, limit: Sql) -> JobScan {
    let columns = sql!("?, p.job_id, p.id AS part_id", locked_columns());
    JobScan { table, index, columns, condition, order, limit }
}

/// Locks the jobs of the triggers that meet a condition on `p`. [`triggers_in`] reads which those are.
pub(crate) fn scan_triggers(index: &'static str, condition: Sql, order: Sql, limit: Sql) -> JobScan {
    scan(TriggerRow::TABLE.name, index, condition, order, limit)
}

/// Locks the jobs of the executions that meet a condition on `p`. [`executions_in`] reads which those are.
pub(crate) fn scan_executions(index: &'static str, condition: Sql, order: Sql, limit: Sql) -> JobScan {
    scan(ExecutionRow::TABLE.name, index, condition, order, limit)
}

/// From the columns `job_id` and `part_id`.
pub(crate) fn triggers_in(rows: &[Row]) -> Result<Vec<TriggerRef>> {
    rows.iter().map(|row| Ok(TriggerRef { job: row.get("job_id")?, id: row.get("part_id")? })).collect()
}

/// From the columns `job_id` and `part_id`.
pub(crate) fn executions_in(rows: &[Row]) -> Result<Vec<ExecutionRef>> {
    rows.iter().map(|row| Ok(ExecutionRef { job: row.get("job_id")?, number: row.get("part_id")? })).collect()
}

impl Tx {
    /// Waits for the jobs' locks, in the one order. A transaction that only reads takes none.
    pub async fn lock_jobs(&mut self, ids: &[JobId]) -> Result<JobSet> {
        if ids.is_empty() {
            return Ok(JobSet::default());
        }
        let which = among("id", ids);
        let query = if self.writes() {
            locking_jobs(Lock::Wait, which).in_order(sql!("id")).into()
        } else {
            select_jobs(which)
        };
        let locked = self.rows(query).await?;
        self.jobs_from(locked).await
    }

    /// Leaves out the jobs that somebody else has locked. It reads the wanted parts in the same round trip, which may also
    /// begin the transaction. [`Self::load`] must follow.
    pub async fn try_lock_jobs(&mut self, ids: &[JobId], wanted: &Wanted) -> Result<JobSet> {
        self.try_lock_jobs_with(ids, wanted, Sql::default()).await
    }

    /// The same, and adds the executions that a query finds.
    pub async fn try_lock_jobs_with(&mut self, ids: &[JobId], wanted: &Wanted, found: Sql) -> Result<JobSet> {
        Ok(self.try_lock_jobs_and_read(ids, wanted, found, Sql::default()).await?.0)
    }

    /// The same, and gives the rows of one more query about those jobs.
    pub async fn try_lock_jobs_and_read(
        &mut self,
        ids: &[JobId],
        wanted: &Wanted,
        found: Sql,
        more: Sql,
    ) -> Result<(JobSet, Vec<Row>)> {
        if ids.is_empty() {
            self.begin().await?;
            return Ok(Default::default());
        }
        let lock = locking_jobs(Lock::Skip, among("id", ids)).into();
        let [triggers, executions, pauses] = wanted.queries();
        let [locked, defined, found, more, parts @ ..] =
            self.rows_at_once([lock, select_definitions(ids), found, more, triggers, executions, pauses]).await?;
        let mut jobs = self.join(&locked, &defined)?;
        add_executions(&mut jobs, found, &[])?;
        self.add_parts(&mut jobs, wanted, parts)?;
        Ok((jobs, more))
    }

    /// Reads triggers with their jobs, and locks nothing. The set is only to be looked at.
    pub async fn peek(&mut self, triggers: Vec<TriggerRef>) -> Result<JobSet> {
        if triggers.is_empty() {
            return Ok(JobSet::default());
        }
        let ids: Vec<_> = triggers.iter().map(|trigger| trigger.job).collect();
        let wanted = Wanted::triggers(triggers);
        let [triggers, executions, pauses] = wanted.queries();
        let [found, defined, parts @ ..] = self
            .rows_at_once([select_jobs(among("id", &ids)), select_definitions(&ids), triggers, executions, pauses])
            .await?;
        let mut jobs = self.join(&found, &defined)?;
        self.add_parts(&mut jobs, &wanted, parts)?;
        self.load_pauses_and_calendars(&jobs).await?;
        Ok(jobs)
    }

    /// Of the jobs that were asked for, those that exist and could not be locked.
    pub async fn locked_by_others(&mut self, mut asked: Vec<JobId>, locked: &JobSet) -> Result<Vec<JobId>> {
        asked.retain(|&job| locked.get(job).is_none());
        if asked.is_empty() {
            return Ok(asked);
        }
        self.column("id", sql!("SELECT id FROM jobs WHERE ?", among("id", asked))).await
    }

    /// Completes the jobs whose rows have just been locked. Whatever else a job has is read in later statements: joined
    /// to the one that locks, it could be out of date.
    pub async fn jobs_from(&mut self, locked: Vec<Row>) -> Result<JobSet> {
        let defined = self.rows(select_definitions(&values(&locked, "id")?)).await?;
        self.join(&locked, &defined)
    }

    /// As [`Self::jobs_from`] and then [`Self::load`], mostly in one round trip.
    pub async fn load_locked(&mut self, locked: Vec<Row>, wanted: Wanted) -> Result<JobSet> {
        let [triggers, executions, pauses] = wanted.queries();
        let [defined, parts @ ..] =
            self.rows_at_once([select_definitions(&values(&locked, "id")?), triggers, executions, pauses]).await?;
        let mut jobs = self.join(&locked, &defined)?;
        self.add_parts(&mut jobs, &wanted, parts)?;
        self.load(&mut jobs, Wanted::default()).await?;
        Ok(jobs)
    }

    fn join(&mut self, locked: &[Row], defined: &[Row]) -> Result<JobSet> {
        // What was read before these locks says nothing of their jobs.
        self.all_pauses = None;
        let mut by_id = HashMap::with_capacity(locked.len());
        for row in locked {
            // Time has passed since the transaction began, and the lock's last holder must not seem to come later.
            self.cx.now = self.cx.now.max(row.get("now")?);
            by_id.insert(row.get::<JobId>("id")?, row);
        }
        let mut jobs = JobSet::with_capacity(by_id.len());
        for defined in defined {
            let defined = JobDefinitionRow::read(defined)?;
            if let Some(row) = by_id.remove(&defined.id) {
                jobs.add(rows::job(JobRow::read(row)?, &defined));
            }
        }
        // Skipping it would leave it first in every scan.
        if let Some(id) = by_id.keys().next() {
            return Err(Error::Unexpected(format!("job {id} has no definition")));
        }
        Ok(jobs)
    }

    /// A deleted job has one too, as long as its history stays.
    pub async fn job_id(&mut self, key: &Key) -> Result<Option<JobId>> {
        self.value("id", sql!("SELECT id FROM job_definitions d WHERE d.key = ?", key.to_string())).await
    }

    /// It may be a deleted one.
    pub async fn find_trigger(&mut self, key: &Key) -> Result<Option<TriggerRef>> {
        Ok(self.find_triggers(sql!("d.key = ?", key.to_string())).await?.pop())
    }

    /// Locks a job that must exist.
    pub async fn open_job(&mut self, key: &Key) -> Result<JobSet> {
        let mut jobs = self.open_job_or_finished(key).await?;
        if jobs.only().definition.exists() { Ok(jobs) } else { Err(Refusal::missing(Kind::Job, key).into()) }
    }

    /// The same, but it may have deleted itself.
    pub async fn open_job_or_finished(&mut self, key: &Key) -> Result<JobSet> {
        let id = self.job_id(key).await?;
        let jobs = self.lock_jobs(id.as_slice()).await?;
        let is_there = jobs.jobs().first().is_some_and(|job| job.definition.exists() || job.definition.finished);
        if is_there { Ok(jobs) } else { Err(Refusal::missing(Kind::Job, key).into()) }
    }

    /// Locks the job of a trigger that must exist, and loads that trigger.
    pub async fn open_trigger(&mut self, key: &Key) -> Result<(JobSet, TriggerId)> {
        let missing = || Refusal::missing(Kind::Trigger, key);
        let found = self.find_trigger(key).await?.ok_or_else(missing)?;
        let mut jobs = self.lock_jobs(&[found.job]).await?;
        self.load(&mut jobs, Wanted::triggers(vec![found])).await?;
        let trigger = jobs.get(found.job).and_then(|job| job.trigger(found.id));
        if trigger.is_some_and(|trigger| trigger.definition.exists()) {
            Ok((jobs, found.id))
        } else {
            Err(missing().into())
        }
    }

    /// Locks the job of an execution: live, ended, or waiting for its time.
    pub async fn lock_job_of(&mut self, id: ExecutionId, caller: &Caller) -> Result<JobSet> {
        let job = "SELECT job_id FROM executions WHERE due_at = ? AND id = ? \
                   UNION ALL SELECT job_id FROM history WHERE due_at = ? AND id = ? \
                   UNION ALL SELECT job_id FROM later_runs WHERE due_at = ? AND id = ?";
        let ExecutionId { due_at, number } = id;
        let job = self.column("job_id", sql!(job, due_at, number, due_at, number, due_at, number)).await?;
        let jobs = self.lock_jobs(&job).await?;
        let job = jobs.jobs().first().ok_or_else(|| Refusal::missing_execution(id))?;
        caller.reach(&job.key.group)?;
        Ok(jobs)
    }

    /// The same, and loads the execution if it is live.
    pub async fn open_execution(&mut self, id: ExecutionId, caller: &Caller) -> Result<JobSet> {
        let mut jobs = self.lock_job_of(id, caller).await?;
        let execution = ExecutionRef { job: jobs.only().id, number: id.number };
        self.load(&mut jobs, Wanted::executions(vec![execution])).await?;
        Ok(jobs)
    }

    pub async fn ended(&mut self, id: ExecutionId) -> Result<Ended> {
        let query = sql!("? WHERE due_at = ? AND id = ?", HistoryRow::select(), id.due_at, id.number);
        let row = self.row(query).await?.ok_or_else(|| Refusal::missing_execution(id))?;
        rows::ended(&HistoryRow::read(&row)?)
    }
}
