//! Writing what a step has changed. Nothing here decides anything.

use horolog_core::{
    ids::ExecutionNumber,
    job::{Job, SettledJob},
    log::LogCut,
    stored::Tracked,
};

use super::{
    rows::{self, Cells},
    save_flows::FlowWrites,
};
use crate::{
    Result,
    alerts::alert_cells,
    audit::{AuditEvent, SCHEDULER},
    db::{Param, Row, Sql, Table, TableRow, Tx},
    tables::{
        AlertRow, AuditRow, ExecutionRow, HistoryRow, JOBS_BUT_STATE, JobDefinitionRow, JobRow, LogRow,
        PLAIN_EXECUTIONS, PLAIN_HISTORY, RequestRow, RevisionRow, SkipRow, TriggerDefinitionRow, TriggerRow,
    },
};

/// Rows can be far larger than what was read for them: a backfill copies its trigger's data a thousand times. So they
/// are sent whenever there are this many bytes.
const SENT_AT: usize = 4 * 1024 * 1024;

/// What travels in the same round trip as the jobs' changes.
#[derive(Default)]
pub(crate) struct Besides {
    /// It does not see the changes.
    pub query: Option<Sql>,
    pub audit: Vec<Vec<Param>>,
    pub requests: Vec<Vec<Param>>,
    pub revisions: Vec<Vec<Param>>,
}

#[derive(Default)]
struct Rows {
    rows: Vec<Vec<Param>>,
    bytes: usize,
}

impl Rows {
    fn push(&mut self, row: Vec<Param>) {
        self.bytes += row.iter().map(Param::size).sum::<usize>();
        self.rows.push(row);
    }
}

#[derive(Default)]
struct Changes {
    new: Rows,
    changed: Rows,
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

/// Rows of `executions` or `history`, with the columns for flows and without.
#[derive(Default)]
struct ByWidth {
    plain: Rows,
    of_flows: Rows,
}

impl ByWidth {
    fn push(&mut self, cells: Cells) {
        match cells {
            Cells::Plain(row) => self.plain.push(row),
            Cells::OfFlow(row) => self.of_flows.push(row),
        }
    }

    fn bytes(&self) -> usize {
        self.plain.bytes + self.of_flows.bytes
    }
}

#[derive(Default)]
struct Writes {
    jobs: Changes,
    jobs_but_state: Rows,
    job_definitions: Changes,
    triggers: Changes,
    trigger_definitions: Changes,
    removed: Vec<ExecutionNumber>,
    new_executions: ByWidth,
    changed_executions: ByWidth,
    history: ByWidth,
    skips: Rows,
    log_cuts: Vec<LogCut>,
    logs: Rows,
    audit: Rows,
    alerts: Rows,
    flows: FlowWrites,
}

impl Writes {
    /// All but its live executions and its alerts.
    fn add(&mut self, job: &Job) {
        if !job.progress.is_stored() {
            self.jobs.new.push(rows::job_cells(job));
        } else if job.state.is_changed() {
            self.jobs.changed.push(rows::job_cells(job));
        } else if job.progress.is_changed() {
            self.jobs_but_state.push(rows::job_cells_but_state(job));
        }
        self.job_definitions.note(&job.definition, || rows::job_definition_cells(job));
        for trigger in &job.triggers {
            self.triggers.note(&trigger.progress, || rows::trigger_cells(job, trigger));
            self.trigger_definitions.note(&trigger.definition, || rows::trigger_definition_cells(job, trigger));
        }
        self.removed.extend(&job.effects.removed);
        for ended in &job.effects.ended {
            self.history.push(rows::ended_cells(job, ended));
        }
        for skip in &job.effects.skips {
            self.skips.push(rows::skip_cells(job, skip));
        }
        self.log_cuts.extend_from_slice(&job.effects.log_cuts);
        for log in &job.effects.logs {
            let row = LogRow {
                execution_id: log.attempt.execution,
                fence: log.attempt.fence,
                place: log.offset,
                chunk: log.text.clone(),
            };
            self.logs.push(row.cells());
        }
    }

    /// By the rows that can outgrow what was read.
    fn is_full(&self) -> bool {
        let executions = self.new_executions.bytes() + self.changed_executions.bytes();
        executions + self.history.bytes() + self.alerts.bytes > SENT_AT
    }
}

impl Tx {
    pub(super) async fn save(&mut self, jobs: &[SettledJob], besides: Besides) -> Result<Vec<Row>> {
        let mut writes = Writes::default();
        for job in jobs {
            writes.add(job);
            writes.flows.add(job, &mut self.cx);
            for event in AuditEvent::of_finishing(job) {
                writes.audit.push(self.audit_cells(SCHEDULER, event));
            }
            for alert in &job.effects.alerts {
                writes.alerts.push(alert_cells(self.cx.ids.take(), job, alert));
                self.send_if_full(&mut writes).await?;
            }
            for execution in job.executions.iter().filter(|execution| execution.is_changed()) {
                let rows =
                    if execution.is_stored() { &mut writes.changed_executions } else { &mut writes.new_executions };
                rows.push(rows::execution_cells(job, execution));
                self.send_if_full(&mut writes).await?;
            }
        }
        self.send(writes, besides).await
    }

    async fn send_if_full(&mut self, writes: &mut Writes) -> Result<()> {
        if writes.is_full() {
            self.send(std::mem::take(writes), Besides::default()).await?;
        }
        Ok(())
    }

    async fn send(&mut self, writes: Writes, mut besides: Besides) -> Result<Vec<Row>> {
        for LogCut { attempt, offsets } in writes.log_cuts {
            let cut = "execution_id = ? AND fence = ? AND place >= ? AND place < ?";
            self.delete_where(LogRow::TABLE, sql!(cut, attempt.execution, attempt.fence, offsets.start, offsets.end))
                .await?;
        }
        let mut all = Vec::from_iter(besides.query);
        // New jobs go before their triggers, so that two writers who race for both keys meet on the same one first.
        all.extend(self.insertion(JobDefinitionRow::TABLE, writes.job_definitions.new.rows));
        all.extend(self.update(JobDefinitionRow::TABLE, writes.job_definitions.changed.rows));
        all.extend(self.statements(TriggerDefinitionRow::TABLE, writes.trigger_definitions));
        all.extend(self.statements(JobRow::TABLE, writes.jobs));
        all.extend(self.update(JOBS_BUT_STATE, writes.jobs_but_state.rows));
        all.extend(self.statements(TriggerRow::TABLE, writes.triggers));
        all.extend(self.insertion(PLAIN_HISTORY, writes.history.plain.rows));
        all.extend(self.insertion(HistoryRow::TABLE, writes.history.of_flows.rows));
        all.extend(self.flow_statements(writes.flows).await?);
        all.extend(self.upsert(SkipRow::TABLE, writes.skips.rows));
        // A record that cannot be read does not remember how far its log has come.
        all.extend(self.upsert(LogRow::TABLE, writes.logs.rows));
        all.extend(self.insertion(AlertRow::TABLE, writes.alerts.rows));
        besides.audit.extend(writes.audit.rows);
        all.extend(self.insertion(AuditRow::TABLE, besides.audit));
        all.extend(self.upsert(RequestRow::TABLE, besides.requests));
        all.extend(self.upsert(RevisionRow::TABLE, besides.revisions));
        let mut rows = Vec::new();
        let executions = [
            self.update(PLAIN_EXECUTIONS, writes.changed_executions.plain.rows),
            self.update(ExecutionRow::TABLE, writes.changed_executions.of_flows.rows),
            self.insertion(PLAIN_EXECUTIONS, writes.new_executions.plain.rows),
            self.insertion(ExecutionRow::TABLE, writes.new_executions.of_flows.rows),
        ];
        let executions: Vec<_> = executions.into_iter().flatten().collect();
        if !writes.removed.is_empty() {
            all.push(self.deletion(ExecutionRow::TABLE, writes.removed));
            // An execution gives up its seat before another takes it.
            if !executions.is_empty() {
                rows = self.together(std::mem::take(&mut all)).await?;
            }
        }
        all.extend(executions);
        rows.extend(self.together(all).await?);
        Ok(rows)
    }

    fn statements(&self, table: Table, changes: Changes) -> Vec<Sql> {
        self.update(table, changes.changed.rows).into_iter().chain(self.insertion(table, changes.new.rows)).collect()
    }
}
