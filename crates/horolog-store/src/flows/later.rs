//! Runs for later: storing, finding and cancelling them, and moving those that are due into their jobs' lines.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use horolog_core::{
    access::Caller,
    definition::Kind,
    execution::ExecutionId,
    flow::{AgendaItem, LaterRun},
    ids::{ExecutionNumber, ExecutionRef, Id, JobId},
    instant::{plus, show},
    job::{Job, JobSet, Keyed, LaterInput},
    key::Key,
    refusal::Refusal,
};
use horolog_schedule::Length;
use jiff::Timestamp;

use super::{
    Reminder,
    agenda::doubled,
    attend::{Attending, Task},
};
use crate::{
    Request, Result, Store,
    audit::AuditEvent,
    db::{Indexed, Lock, Mode, Piece, Row, Sql, TableRow, Tx, among},
    jobs::{Besides, Wanted, rows},
    keys::{GroupRange, compare_to_execution, group_digest},
    runs::LATER,
    tables::{GroupPauseRow, LaterRunRow},
};

const FIRST_WAIT_FOR_LINE: Length = Length::from_millis(5);
const LONGEST_WAIT_FOR_LINE: Length = Length::from_secs(5);
/// A resume says so at once. This is for one that a node without flows has carried out.
const WHILE_PAUSED: Length = Length::from_secs(300);

/// The runs that have not started, by their jobs and keys.
pub(crate) type RunsByKey = HashMap<(JobId, String), Keyed>;

fn later_run(row: &Row) -> Result<LaterRun> {
    Ok(rows::later_run(&LaterRunRow::read(row)?))
}

pub(crate) fn later_event(job: &Key, runs: &[ExecutionId]) -> AuditEvent {
    let detail = match runs {
        [only] => format!("execution {only}, at {}", show(only.due_at)),
        _ => format!("{} runs", runs.len()),
    };
    AuditEvent::new("job.run_later", job).detail(detail).in_job(job)
}

impl Store {
    /// Stores all the runs, or none. They must have been checked, and no two may have the same job and key.
    pub async fn run_later(&self, inputs: &[LaterInput], request: Request<'_>) -> Result<Vec<ExecutionId>> {
        inputs.iter().try_for_each(|input| request.caller.reach(&input.job.group))?;
        transact!(self, Mode::Change, |tx| tx.run_later(inputs, request))
    }

    /// The run of the job that has this key: the one that waits for its time, or else one that has not ended, or else
    /// one that has been cancelled ahead of its time.
    pub async fn find_run(&self, job: &Key, key: &str, caller: &Caller) -> Result<ExecutionId> {
        caller.reach(&job.group)?;
        transact!(self, Mode::Read, |tx| async {
            let id = tx.job_id(job).await?.ok_or_else(|| Refusal::missing(Kind::Job, job))?;
            let found = "SELECT due_at, id, CASE WHEN cancelled_at IS NULL THEN 0 ELSE 3 END AS place FROM later_runs \
                    WHERE ? = ? AND run_key = ? \
                UNION ALL SELECT due_at, id, CASE WHEN seat IS NULL THEN 1 ELSE 2 END FROM executions WHERE job_id = ? AND run_key = ? \
                ORDER BY place, id DESC LIMIT 1";
            let missing = || Refusal::NotFound(format!("job {job} has no run with the key {key} that has not ended"));
            rows::execution_id(&tx.row(sql!(found, Indexed::Job, id, key, id, key)).await?.ok_or_else(missing)?)
        })
    }
}

impl Tx {
    async fn run_later(&mut self, inputs: &[LaterInput], request: Request<'_>) -> Result<Vec<ExecutionId>> {
        let Some(first) = inputs.first() else { return Ok(Vec::new()) };
        let keys: BTreeSet<_> = inputs.iter().map(|input| input.job.to_string()).collect();
        let ids = self.column("id", sql!("SELECT id FROM job_definitions d WHERE ?", among("d.key", keys))).await?;
        let mut jobs = self.lock_jobs(&ids).await?;
        let ids = jobs.existing_by_key();
        let job_of =
            |input: &LaterInput| ids.get(&input.job).copied().ok_or_else(|| Refusal::missing(Kind::Job, &input.job));
        let named = request.of_call(LATER);
        if let Some(earlier) = self.earlier_answer(job_of(first)?, &named).await? {
            return Ok(earlier);
        }
        let asked = inputs.iter().map(|input| Ok((job_of(input)?, input))).collect::<Result<Vec<_>>>()?;
        let replaced = self.load_for_later(&mut jobs, &asked).await?;

        let mut made = Vec::new();
        let mut by_job = BTreeMap::<&Key, Vec<ExecutionId>>::new();
        for (index, &(job, input)) in asked.iter().enumerate() {
            let run = self.add_later_run(&mut jobs, job, input, &replaced);
            let id = run.map_err(|refusal| refusal.within(format_args!("runs[{index}]")))?.id;
            made.push(id);
            by_job.entry(&input.job).or_default().push(id);
        }
        let audit =
            by_job.iter().map(|(job, runs)| self.audit_cells(&request.caller.name, later_event(job, runs))).collect();
        let requests = Vec::from_iter(named.name.as_deref().map(|name| self.request_cells(asked[0].0, name, &made)));
        self.settle_and_save_with(jobs, Besides { audit, requests, ..Besides::default() }).await?;
        Ok(made)
    }

    /// Finds the runs that these would replace, and loads what that takes.
    pub(crate) async fn load_for_later(
        &mut self,
        jobs: &mut JobSet,
        asked: &[(JobId, &LaterInput)],
    ) -> Result<RunsByKey> {
        let keyed: Vec<_> = asked.iter().filter_map(|(job, input)| Some((*job, input.key.clone()?))).collect();
        let query = self.for_each_named(&keyed, |job, is_given| {
            let waiting = "SELECT job_id, run_key, id, 0 AS is_in_line FROM later_runs ? \
                WHERE ? = ? AND run_key ? AND cancelled_at IS NULL";
            let in_line =
                "SELECT job_id, run_key, id, 1 FROM executions ? WHERE job_id = ? AND run_key ? AND seat + 0 IS NULL";
            sql!(
                "? UNION ALL ?",
                sql!(waiting, Piece::UseIndex("later_runs_by_key"), Indexed::Job, job.clone(), is_given.clone()),
                sql!(in_line, Piece::UseIndex("executions_by_run_key"), job, is_given)
            )
        });
        let mut replaced = RunsByKey::new();
        let mut in_line = Vec::new();
        for row in self.rows(query).await? {
            let (job, number) = (row.get("job_id")?, row.get("id")?);
            let keyed = if row.get("is_in_line")? { Keyed::InLine(number) } else { Keyed::Waiting(number) };
            in_line.extend(matches!(keyed, Keyed::InLine(_)).then_some(ExecutionRef { job, number }));
            replaced.entry((job, row.get("run_key")?)).or_insert(keyed);
        }
        self.load(jobs, Wanted::executions(in_line)).await?;
        Ok(replaced)
    }

    pub(crate) fn add_later_run(
        &mut self,
        jobs: &mut JobSet,
        id: JobId,
        input: &LaterInput,
        replaced: &RunsByKey,
    ) -> Result<LaterRun, Refusal> {
        let job = jobs.get_mut(id).ok_or_else(|| Refusal::missing(Kind::Job, &input.job))?;
        let replaced = input.key.clone().and_then(|key| replaced.get(&(id, key)).copied());
        job.run_later(input, replaced, &mut self.cx)
    }

    /// One that has not joined its job's line.
    pub(crate) async fn later_run(&mut self, id: ExecutionId) -> Result<Option<LaterRun>> {
        Ok(self.later_runs(sql!("id = ? AND due_at + 0 = ?", id.number, id.due_at)).await?.pop())
    }

    /// `rest` follows the `WHERE`.
    pub(crate) async fn later_runs(&mut self, rest: Sql) -> Result<Vec<LaterRun>> {
        self.rows(sql!("? WHERE ?", LaterRunRow::select(), rest)).await?.iter().map(later_run).collect()
    }

    /// For the tasks that are reminders.
    pub(super) async fn admit_later_runs(
        &mut self,
        jobs: &mut JobSet,
        tasks: &[Task],
        batch: &mut Attending,
    ) -> Result<()> {
        let reminded = tasks.iter().filter(|task| task.item == AgendaItem::LaterRuns);
        let tries: BTreeMap<JobId, u32> = reminded.map(|task| (task.row.job_id, task.row.tries)).collect();
        let own = || tries.keys().filter_map(|&id| jobs.get(id));
        self.load_group_pauses(own().map(|job| &*job.key.group).collect()).await?;
        let room = |job: &Job| (job.room_for_later_runs(&self.cx) as usize).min(batch.share);
        let rooms: BTreeMap<JobId, usize> = own().map(|job| (job.id, room(job))).collect();
        // One more tells when to look again.
        let lists: Vec<_> = rooms.iter().map(|(job, &room)| [job.number(), room as i64 + 1]).collect();
        let now = self.cx.now;
        let first = self.for_each(&lists, |[job, limit]| {
            let first = "SELECT id, job_id, due_at, cancelled_at, CASE WHEN due_at <= ? THEN record ELSE '' END AS record \
                         FROM later_runs WHERE job_id = ? ORDER BY due_at, id LIMIT ?";
            sql!(first, now, job, limit)
        });
        let mut runs = HashMap::<JobId, Vec<LaterRunRow>>::new();
        for row in self.rows(first).await? {
            let row = LaterRunRow::read(&row)?;
            runs.entry(row.job_id).or_default().push(row);
        }

        for (id, room) in rooms {
            let Some(job) = jobs.get_mut(id) else { continue };
            let mut runs = runs.remove(&id).unwrap_or_default();
            runs.sort_by_key(|row| (row.due_at, row.id));
            let due = runs.iter().take(room).take_while(|row| row.due_at <= now).count();
            let admitted = runs[..due].iter().filter_map(|row| job.admit_later_run(rows::later_run(row), &self.cx));
            batch.candidates.extend(admitted.map(|number| ExecutionRef { job: id, number }));
            batch.weight += due.saturating_sub(1);
            let group = group_digest(&job.key.group);
            match runs.get(due) {
                None => job.note_no_later_runs(),
                Some(next) if room > 0 || next.due_at > now => {
                    batch.reminders.push(Reminder { job: id, group, due_at: next.due_at.max(now), tries: 0 });
                }
                Some(_) => {
                    let due_at = plus(now, self.wait_for_room(job, tries[&id]).await?);
                    batch.reminders.push(Reminder { job: id, group, due_at, tries: tries[&id].saturating_add(1) });
                }
            }
        }
        Ok(())
    }

    /// For a job whose due runs cannot join its line.
    async fn wait_for_room(&mut self, job: &Job, tries: u32) -> Result<Length> {
        let is_paused = match job.pause_of_later_runs(&self.cx).map(|pause| pause.kind) {
            // With this lock, a resume of the group waits for the reminder, and then finds it.
            Some(Kind::Group) => {
                let pause = sql!("prefix = ? AND paused = 1", GroupRange::of(&job.key.group).prefix);
                self.row(Lock::Skip.rows(GroupPauseRow::TABLE, sql!("prefix"), pause).into()).await?.is_some()
            }
            kind => kind.is_some(),
        };
        Ok(if is_paused { WHILE_PAUSED } else { doubled(FIRST_WAIT_FOR_LINE, tries, LONGEST_WAIT_FOR_LINE) })
    }

    /// Cancels a share of those that were asked for before the job was deleted. Returns the last that it has looked at,
    /// if more may follow.
    pub(super) async fn cancel_later_runs(
        &mut self,
        jobs: &mut JobSet,
        id: JobId,
        deleted_at: Timestamp,
        reason: &str,
        after: Option<ExecutionId>,
        batch: &mut Attending,
    ) -> Result<Option<ExecutionId>> {
        let Some(job) = jobs.get_mut(id) else { return Ok(None) };
        let after = after.unwrap_or(ExecutionId { due_at: Timestamp::MIN, number: ExecutionNumber::from_number(0) });
        let next = "job_id = ? AND ? ORDER BY due_at, id LIMIT ?";
        let runs = self.later_runs(sql!(next, id, compare_to_execution(">", after), batch.share)).await?;
        batch.weight += runs.len().saturating_sub(1);
        let last = runs.get(batch.share - 1).map(|last| last.id);
        for run in
            runs.into_iter().filter(|run| run.record.later.as_ref().is_none_or(|later| later.asked_at <= deleted_at))
        {
            job.cancel_later_run(run, reason.to_owned(), &self.cx);
        }
        Ok(last)
    }
}
