//! What cannot be read or processed is taken out of the others' way, and shown with its reason.
//!
//! A trigger or an execution keeps its row, which gets a `problem` and a later time. Anything else gets an entry in the
//! table `set_aside`. Nothing here reads the stored JSON, since that may be what fails.

use horolog_core::{
    access::Scope,
    execution::ExecutionId,
    ids::{AgendaId, AlertId, ExecutionRef, JobId, TriggerId, TriggerRef, WorkerId},
    instant::plus,
    job::retry_time,
    refusal::Refusal,
    route::digest,
};
use horolog_schedule::Length;
use jiff::Timestamp;

use crate::{
    Error, Result, Store,
    audit::AuditEvent,
    db::{JobScan, Lock, Mode, Sql, TableRow, Tx, among, values},
    flows::wait_after_failures,
    jobs::rows,
    keys::within_scope,
    pause_ends::Paused,
    sweep::Sweep,
    tables::{AgendaRow, JobRow, SetAsideRow, TriggerRow},
};

const RING_AGAIN_AFTER: Length = Length::from_secs(60);
const PRUNE_AGAIN_AFTER: Length = Length::from_secs(3_600);
const RETRIED_AT_START: usize = 1_000;

/// A trigger or a live execution.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    Trigger(TriggerRef),
    Execution(ExecutionRef),
}

impl Part {
    pub fn job(self) -> JobId {
        match self {
            Self::Trigger(trigger) => trigger.job,
            Self::Execution(execution) => execution.job,
        }
    }
}

impl From<TriggerRef> for Part {
    fn from(trigger: TriggerRef) -> Self {
        Self::Trigger(trigger)
    }
}

impl From<ExecutionRef> for Part {
    fn from(execution: ExecutionRef) -> Self {
        Self::Execution(execution)
    }
}

/// An item of a batch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum BatchItem {
    /// `step` says what was being done, as in "firing it".
    Part {
        step: &'static str,
        part: Part,
    },
    /// A trigger, and the sweep as it will be once it has passed that.
    Swept {
        part: Part,
        rest: Sweep,
    },
    Sweep(Sweep),
    /// An execution that is to be reported as overdue.
    Overdue(ExecutionRef),
    Alert(AlertId),
    /// A job's.
    History(JobId),
    Agenda {
        id: AgendaId,
        job: JobId,
        tries: u32,
    },
    Alarm(ExecutionRef),
    Deadline {
        id: i64,
        job: JobId,
    },
    PauseEnd(Paused),
}

impl BatchItem {
    pub fn step(&self) -> &'static str {
        match self {
            Self::Part { step, .. } => step,
            Self::Swept { .. } | Self::Sweep(_) => "taking in a change",
            Self::Overdue(_) => "reporting an overdue slot",
            Self::Alert(_) => "sorting an alert",
            Self::History(_) => "pruning it",
            Self::Agenda { .. } => "a step of its flow",
            Self::Alarm(_) => "looking at a live execution",
            Self::Deadline { .. } => "reporting a late slot",
            Self::PauseEnd(_) => "ending its pause",
        }
    }
}

/// Something that is set aside, as `status` shows it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SetAside {
    pub id: String,
    pub kind: String,
    pub subject: String,
    pub reason: String,
}

/// A row of `set_aside`.
#[derive(Debug, Default)]
pub(crate) struct Entry {
    pub id: i64,
    pub kind: &'static str,
    pub subject: String,
    pub reason: String,
    pub retry_at: Option<Timestamp>,
    pub original: Option<String>,
}

/// The same thing always has the same entry, so that a later success finds it.
pub(crate) fn entry_id(kind: &str, name: &str) -> i64 {
    digest([kind, name])
}

pub(crate) fn history_entry_id(job: JobId) -> i64 {
    entry_id("history", &job.to_string())
}

impl Store {
    /// Has the triggers that need features and are set aside tried at once, since this node may have what others lacked.
    /// Any that it passes over are still tried within a minute.
    pub async fn retry_gated_triggers(&self) -> Result<()> {
        transact!(self, Mode::Engine, |tx| async {
            let now = tx.cx.now;
            let gated = "p.problem IS NOT NULL AND p.due_at + 0 > ? \
                         AND (SELECT gated FROM trigger_definitions d WHERE d.id = p.id) = 1";
            let scan = JobScan {
                table: TriggerRow::TABLE.name,
                index: "triggers_with_problems",
                columns: sql!("p.id"),
                condition: sql!(gated, now),
                order: Sql::default(),
                limit: sql!("?", RETRIED_AT_START),
            };
            let triggers: Vec<TriggerId> = tx.column("id", scan.into()).await?;
            tx.run(sql!("UPDATE triggers SET due_at = ? WHERE due_at IS NOT NULL AND ?", now, among("id", triggers)))
                .await
        })
    }

    /// Removes an entry, together with the row that it had taken in.
    pub async fn dismiss(&self, id: &str, actor: &str) -> Result<()> {
        if id.parse::<ExecutionId>().is_ok() {
            let message = format!("{id} is an execution; end it with `horolog execution cancel`");
            return Err(Refusal::Precondition(message).into());
        }
        let missing = || Refusal::NotFound(format!("nothing is set aside as {id:.60}; `horolog status` shows what is"));
        let number = u64::from_str_radix(id.trim(), 16).map_err(|_| missing())?.cast_signed();
        transact!(self, Mode::Change, |tx| async {
            let mut removed = tx.delete_returning(SetAsideRow::TABLE, sql!("id = ?", number), "kind, subject").await?;
            let detail = if let Some(removed) = removed.pop() {
                format!("{} of {}", removed.text("kind")?, removed.text("subject")?)
            } else {
                let is_it = sql!("id = ? AND problem IS NOT NULL", number);
                let job = values(&tx.delete_returning(AgendaRow::TABLE, is_it, "job_id").await?, "job_id")?.pop();
                format!("flow of {}", tx.name_of_job(job.ok_or_else(missing)?).await?)
            };
            tx.audit(actor, vec![AuditEvent::new("set_aside.dismiss", id.trim()).detail(detail)]).await
        })
    }
}

impl Tx {
    /// Returns what it is, in words.
    pub(crate) async fn set_aside(&mut self, first_item: &BatchItem, reason: &str) -> Result<String> {
        match first_item {
            BatchItem::Part { part, .. } => self.set_part_aside(*part, reason).await,
            BatchItem::Swept { part, rest } => {
                self.save_sweep(rest).await?;
                self.set_part_aside(*part, reason).await
            }
            BatchItem::Sweep(sweep) => self.set_sweep_aside(sweep, reason).await,
            BatchItem::PauseEnd(paused) => self.set_pause_end_aside(paused, reason).await,
            BatchItem::Alert(id) => self.set_alert_aside(*id, reason).await,
            BatchItem::Overdue(ExecutionRef { job, number: execution }) => {
                let subject = self.lock_and_name(*job).await?;
                self.run(sql!("UPDATE executions SET watched = 0 WHERE id = ?", *execution)).await?;
                self.set_alert_of_aside(subject, &execution.to_string(), reason).await
            }
            BatchItem::History(job) => {
                let subject = self.lock_and_name(*job).await?;
                let later = plus(self.cx.now, PRUNE_AGAIN_AFTER);
                self.run(sql!("UPDATE jobs SET prune_at = ? WHERE id = ?", later, *job)).await?;
                let id = history_entry_id(*job);
                let reason = reason.to_owned();
                self.add_entry(Entry { id, kind: "history", subject: subject.clone(), reason, ..Entry::default() })
                    .await?;
                Ok(format!("the history of {subject}"))
            }
            BatchItem::Agenda { id, job, tries } => {
                let later = plus(self.cx.now, wait_after_failures(*tries));
                let postponement = "UPDATE agenda SET due_at = ?, tries = tries + 1, problem = ? WHERE id = ?";
                self.run(sql!(postponement, later, self.storable(reason), *id)).await?;
                Ok(format!("a step in the flow of {}", self.name_of_job(*job).await?))
            }
            BatchItem::Alarm(ExecutionRef { job, number }) => {
                let subject = self.lock_and_name(*job).await?;
                let later = plus(self.cx.now, RING_AGAIN_AFTER);
                self.run(sql!("UPDATE executions SET alarm_at = ? WHERE id = ?", later, *number)).await?;
                self.set_alert_of_aside(subject, &number.to_string(), reason).await
            }
            BatchItem::Deadline { id, job } => {
                let subject = self.lock_and_name(*job).await?;
                self.run(sql!("DELETE FROM deadlines WHERE id = ?", *id)).await?;
                self.set_alert_of_aside(subject, &id.to_string(), reason).await
            }
        }
    }

    /// For an alert that could not be raised. `name` tells it from the job's others.
    async fn set_alert_of_aside(&mut self, subject: String, name: &str, reason: &str) -> Result<String> {
        let words = format!("an alert of {subject}");
        let id = entry_id("alert", name);
        self.add_entry(Entry { id, kind: "alert", subject, reason: reason.to_owned(), ..Entry::default() }).await?;
        Ok(words)
    }

    async fn set_part_aside(&mut self, part: Part, reason: &str) -> Result<String> {
        let job = self.lock_and_name(part.job()).await?;
        self.postpone(part, reason, None).await?;
        let kind = if matches!(part, Part::Trigger(_)) { "a trigger" } else { "an execution" };
        Ok(format!("{kind} of {job}"))
    }

    pub(crate) async fn lock_and_name(&mut self, job: JobId) -> Result<String> {
        if self.row(Lock::Skip.rows(JobRow::TABLE, sql!("id"), sql!("id = ?", job)).into()).await?.is_none() {
            return Err(Error::Locked("the job that is to be set aside is in use".to_owned()));
        }
        self.name_of_job(job).await
    }

    async fn name_of_job(&mut self, job: JobId) -> Result<String> {
        let key = self.value("key", sql!("SELECT d.key FROM job_definitions d WHERE id = ?", job)).await?;
        Ok(format!("job {}", key.unwrap_or_else(|| job.to_string())))
    }

    /// Its job must be locked. An execution that is not in a queue only gets the reason.
    pub(crate) async fn postpone(&mut self, part: Part, reason: &str, until: Option<Timestamp>) -> Result<()> {
        let due = match part {
            Part::Trigger(trigger) => sql!("SELECT next_slot AS due FROM triggers WHERE id = ?", trigger.id),
            Part::Execution(execution) => sql!("SELECT due_at AS due FROM executions WHERE id = ?", execution.number),
        };
        let Some(due_at) = self.value::<Option<Timestamp>>("due", due).await? else { return Ok(()) };
        let until = until.unwrap_or_else(|| retry_time(due_at.unwrap_or(self.cx.now), self.cx.now));
        let reason = self.storable(reason);
        let update = match part {
            Part::Trigger(trigger) => {
                sql!("UPDATE triggers SET problem = ?, due_at = ? WHERE id = ?", reason, until, trigger.id)
            }
            // One that waits in its job's line would never be looked at again, and so is left alone.
            Part::Execution(execution) => sql!(
                "UPDATE executions SET problem = ?, ready_at = CASE WHEN ready_at IS NOT NULL THEN ? END \
                 WHERE id = ? AND (ready_at IS NOT NULL OR worker_id IS NOT NULL)",
                reason,
                until,
                execution.number
            ),
        };
        self.run(update).await
    }

    pub(crate) async fn add_entry(&mut self, entry: Entry) -> Result<()> {
        let Entry { id, kind, subject, reason, retry_at, original } = entry;
        let row = SetAsideRow { id, kind: kind.to_owned(), subject, reason, since: self.cx.now, retry_at, original };
        self.put(SetAsideRow::TABLE, vec![row.cells()]).await
    }

    pub(crate) async fn remove_entries(&mut self, ids: &[i64]) -> Result<()> {
        self.delete(SetAsideRow::TABLE, ids.iter().copied()).await
    }

    /// Up to `limit` of what is set aside, triggers aside. Entries and executions each get half if there are more.
    pub(crate) async fn list_set_aside(&mut self, limit: usize) -> Result<Vec<SetAside>> {
        let mut entries = Vec::new();
        let query = sql!("SELECT id, kind, subject, reason FROM set_aside ORDER BY since, id LIMIT ?", limit);
        let of_flows = "SELECT a.id, 'flow' AS kind, 'job ' || d.key AS subject, a.problem AS reason FROM agenda a \
                        JOIN job_definitions d ON d.id = a.job_id WHERE a.problem IS NOT NULL ORDER BY a.id LIMIT ?";
        for row in self.rows(Sql::in_turn([query, sql!(of_flows, limit)])).await? {
            let id = format!("{:x}", row.get::<i64>("id")?);
            entries.push(SetAside {
                id,
                kind: row.get("kind")?,
                subject: row.get("subject")?,
                reason: row.get("reason")?,
            });
        }
        let mut found = self.executions_set_aside(&Scope::default(), limit - entries.len().min(limit / 2)).await?;
        found.extend(entries.into_iter().take(limit - found.len()));
        Ok(found)
    }

    pub(crate) async fn executions_set_aside(&mut self, scope: &Scope, limit: usize) -> Result<Vec<SetAside>> {
        let executions = "SELECT e.due_at, e.id, e.worker_id, d.key, e.problem FROM executions e \
                          JOIN job_definitions d ON d.id = e.job_id WHERE e.problem IS NOT NULL";
        let executions = within_scope(sql!(executions), scope).then(sql!("ORDER BY e.id LIMIT ?", limit));
        let mut found = Vec::new();
        for row in self.rows(executions).await? {
            let is_running = row.get::<Option<WorkerId>>("worker_id")?.is_some();
            found.push(SetAside {
                id: rows::execution_id(&row)?.to_string(),
                kind: if is_running { "result" } else { "execution" }.to_owned(),
                subject: format!("job {}", row.text("key")?),
                reason: row.get("problem")?,
            });
        }
        Ok(found)
    }

    /// Triggers included.
    pub(crate) async fn count_set_aside(&mut self) -> Result<u64> {
        let count = "SELECT (SELECT count(*) FROM set_aside) + (SELECT count(*) FROM executions WHERE problem IS NOT NULL) \
                     + (SELECT count(*) FROM agenda WHERE problem IS NOT NULL) \
                     + (SELECT count(*) FROM triggers WHERE problem IS NOT NULL) AS total";
        self.only_row(sql!(count)).await?.get("total")
    }
}
