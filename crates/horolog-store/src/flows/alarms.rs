//! The chores of flows: live executions whose alarms are due, and deadlines that have passed.

use horolog_core::{
    alert::Event,
    flow::Deadline,
    ids::{ExecutionRef, TriggerRef},
};

use crate::{
    Result, Store,
    db::{JobScan, Mode, TableRow, Tx, among, values},
    jobs::{Wanted, executions_in, locked_columns, scan_executions},
    read::Subject,
    set_aside::BatchItem,
    tables::DeadlineRow,
};

/// Finding out why a slot is late costs as much as so many rows, and its job stays locked meanwhile.
const ROWS_FOR_A_DEADLINE: usize = 25;

impl Store {
    /// Returns whether more may be due.
    pub async fn ring_alarms(&self) -> Result<bool> {
        transact!(self, Mode::Chore, &self.0.batch_sizes.alarms, |tx| tx.ring_alarms())
    }

    /// Returns whether more may be due.
    pub async fn report_late_slots(&self) -> Result<bool> {
        transact!(self, Mode::Chore, &self.0.batch_sizes.deadlines, |tx| tx.report_late_slots())
    }
}

impl Tx {
    async fn ring_alarms(&mut self) -> Result<bool> {
        let due = sql!("p.alarm_at <= ?", self.cx.now);
        let due = scan_executions("executions_with_alarms", due, sql!("ORDER BY p.alarm_at"), sql!("?", self.limit()));
        let locked = self.rows(due.into()).await?;
        let due = executions_in(&locked)?;
        self.take_on(due.len(), due.first().copied().map(BatchItem::Alarm));
        let mut jobs = self.load_locked(locked, Wanted::executions(due.clone())).await?;
        let is_pinned = |one: &ExecutionRef| {
            jobs.get(one.job).and_then(|job| job.execution(one.number)).is_some_and(|own| own.record.pin.is_some())
        };
        let pinned: Vec<_> = due.iter().copied().filter(is_pinned).collect();
        let workers = self.workers_for(&jobs, &pinned).await?;
        for execution in &due {
            if let Some(job) = jobs.get_mut(execution.job) {
                job.ring_alarm(execution.number, &workers, &self.cx);
            }
        }
        self.settle_and_save(jobs).await?;
        Ok(due.len() == self.limit())
    }

    async fn report_late_slots(&mut self) -> Result<bool> {
        let limit = self.limit().div_ceil(ROWS_FOR_A_DEADLINE);
        let scan = JobScan {
            table: DeadlineRow::TABLE.name,
            index: "deadlines_due",
            columns: sql!("?, p.id AS deadline_id", locked_columns()),
            condition: sql!("p.due_at <= ?", self.cx.now),
            order: sql!("ORDER BY p.due_at"),
            limit: sql!("?", limit),
        };
        let locked = self.rows(scan.into()).await?;
        let found = locked.len();
        let Some(first) = locked.first() else { return Ok(false) };
        self.take_on(self.limit(), Some(BatchItem::Deadline { id: first.get("deadline_id")?, job: first.get("id")? }));

        // A success may have lifted one between the scan and the lock.
        let ids = sql!("SELECT id FROM deadlines WHERE ?", among("id", values::<i64>(&locked, "deadline_id")?));
        let mut passed = Vec::new();
        for row in self.take(DeadlineRow::TABLE, ids, DeadlineRow::FIELDS).await? {
            let DeadlineRow { job_id, trigger_id: trigger, slot, due_at, .. } = DeadlineRow::read(&row)?;
            passed.push((job_id, Deadline { trigger, slot, due_at }));
        }
        let triggers = passed.iter().map(|&(job, deadline)| TriggerRef { job, id: deadline.trigger }).collect();
        let mut jobs = self.load_locked(locked, Wanted::triggers(triggers)).await?;
        for (id, deadline) in passed {
            let Some(job) = jobs.get_mut(id).filter(|job| job.is_bound_by(deadline)) else { continue };
            let mut answer = None;
            if job.spec().notify.wants(Event::Late) {
                answer = Some(
                    self.answer_for(Subject { job: id, only: Some(deadline.trigger) }, deadline.slot, None).await?,
                );
            }
            let answer = answer.filter(|answer| answer.slot == Some(deadline.slot));
            let execution = answer.as_ref().and_then(|answer| answer.execution);
            job.report_late_slot(deadline, answer.as_ref().map_or("", |answer| &answer.reason), execution);
        }
        self.settle_and_save(jobs).await?;
        Ok(found == limit)
    }
}
