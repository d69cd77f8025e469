//! Sweeps: what follows from a change that bears on any number of rows.
//!
//! The change commits together with a row here. Any node then works through the rest, a batch at a time. After each
//! batch the sweep goes to the back, so that a long one does not hold up short ones.

use horolog_core::{
    ids::{ExecutionNumber, Id, JobId, SweepId},
    instant::plus,
    job::JobSet,
};
use horolog_schedule::Length;
use serde::{Deserialize, Serialize};

use crate::{
    Error, Result, Signal, Store,
    db::{BatchSize, Lock, Mode, Param, Piece, Sql, Table, TableRow, Tx, among, compare_in_order, json, parse, values},
    decide::Decision,
    jobs::{Wanted, executions_in, triggers_in},
    keys::GroupRange,
    set_aside::{BatchItem, Entry, entry_id},
    tables::{LATER_SWEEPS, SetAsideRow, SweepRow},
};

/// A job with no more triggers than this has them reviewed as it is paused or resumed.
pub(crate) const FEW_TRIGGERS: u32 = 20;
const RETRY_AFTER: Length = Length::from_secs(60);
const RETRIED_AT_ONCE: usize = 20;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Subject {
    Job(JobId),
    /// The triggers of a group.
    Group(String),
    /// The triggers that a group's jobs have in other groups.
    JobGroup(String),
    Calendar(String),
    /// The jobs that an application declares.
    Application(String),
    /// The executions of a job that have not started.
    Line(JobId),
    /// The logs and the shards of executions that have been pruned.
    Logs(Vec<ExecutionNumber>),
}

/// A subject that a node of the first release cannot read would stop all its sweeps, so those have a table of their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum SweepList {
    First,
    Later,
}

impl SweepList {
    fn table(self) -> Table {
        match self {
            Self::First => SweepRow::TABLE,
            Self::Later => LATER_SWEEPS,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Sweep {
    list: SweepList,
    id: SweepId,
    /// As it is stored.
    subject: String,
    /// How far it has come. For an application, the groups that it is to keep to.
    pub after: String,
}

impl Sweep {
    pub fn new(subject: &Subject, after: String) -> Self {
        let list =
            if matches!(subject, Subject::Line(_) | Subject::Logs(_)) { SweepList::Later } else { SweepList::First };
        Self { list, id: SweepId::from_number(0), subject: json(subject), after }
    }

    /// The entry that stands for it while it is set aside.
    pub fn entry(&self, reason: &str) -> Entry {
        let (kind, subject, scope) = match parse(&self.subject) {
            Ok(Subject::Application(name)) => ("declaration", format!("application {name}"), self.after.as_str()),
            Ok(Subject::Job(id) | Subject::Line(id)) => ("sweep", format!("job number {id}"), ""),
            Ok(Subject::Group(name) | Subject::JobGroup(name)) => ("sweep", format!("group {name}"), ""),
            Ok(Subject::Calendar(name)) => ("sweep", format!("calendar {name}"), ""),
            Ok(Subject::Logs(_)) => ("sweep", "pruned logs".to_owned(), ""),
            Err(_) => ("sweep", "a resume, a calendar or an application".to_owned(), ""),
        };
        let id = entry_id(kind, &format!("{}{scope}", self.subject));
        Entry { id, kind, subject, reason: reason.to_owned(), ..Entry::default() }
    }
}

/// What a step leaves to do.
enum Rest {
    Nothing,
    /// From this place on.
    After(String),
    /// It needs a lock that comes before the sweep's own.
    Application(String),
}

impl Store {
    /// Takes a step of the sweeps that are first. Returns whether there was any to take.
    pub async fn sweep(&self) -> Result<bool> {
        let first = self.sweep_on(SweepList::First, &self.0.batch_sizes.sweep).await;
        let later = self.sweep_on(SweepList::Later, &self.0.batch_sizes.later_sweep).await;
        Ok(first? | later?)
    }

    async fn sweep_on(&self, list: SweepList, batch_size: &BatchSize) -> Result<bool> {
        let mut taken = None;
        let rest = transact!(self, Mode::Chore, batch_size, |tx| tx.sweep(list, &mut taken));
        match (rest, taken) {
            (Ok(Rest::Application(application)), Some(sweep)) => self.sweep_application(&application, &sweep).await?,
            (Err(error @ (Error::Locked(_) | Error::Contended(_))), Some(sweep)) => {
                transact!(self, Mode::Chore, |tx| tx.save_sweep(&sweep))?;
                return Err(error);
            }
            (rest, taken) => return rest.map(|_| taken.is_some()),
        }
        Ok(true)
    }

    /// Puts back some of the sweeps that were set aside a while ago. Their entries stay until they succeed.
    pub async fn retry_sweeps(&self) -> Result<bool> {
        transact!(self, Mode::Chore, |tx| async {
            let due = Lock::Skip.rows(SetAsideRow::TABLE, sql!("id, original"), sql!("retry_at <= ?", tx.cx.now));
            let mut ids = Vec::<i64>::new();
            let mut sweeps = Vec::new();
            for row in tx.rows(due.first(RETRIED_AT_ONCE, sql!("retry_at"), "set_aside_to_retry").into()).await? {
                ids.push(row.get("id")?);
                match row.json::<Sweep>("original")? {
                    Ok(sweep) => sweeps.push(sweep),
                    Err(problem) => {
                        tracing::warn!(%problem, "a sweep that is set aside cannot be read, and stays there")
                    }
                }
            }
            let later = plus(tx.cx.now, RETRY_AFTER);
            tx.run(sql!("UPDATE set_aside SET retry_at = ? WHERE ?", later, among("id", ids.iter().copied()))).await?;
            tx.enqueue_sweeps(sweeps).await?;
            Ok(ids.len() == RETRIED_AT_ONCE)
        })
    }
}

impl Tx {
    pub(crate) async fn enqueue(&mut self, subjects: Vec<Subject>) -> Result<()> {
        self.enqueue_sweeps(subjects.iter().map(|subject| Sweep::new(subject, String::new())).collect()).await
    }

    pub(crate) async fn enqueue_sweeps(&mut self, sweeps: Vec<Sweep>) -> Result<()> {
        if sweeps.is_empty() || !self.writes() {
            return Ok(());
        }
        self.wakeups.here(Signal::Sweep);
        for list in [SweepList::First, SweepList::Later] {
            let mut rows = Vec::new();
            for sweep in sweeps.iter().filter(|sweep| sweep.list == list) {
                let row =
                    SweepRow { id: self.cx.ids.take(), subject: sweep.subject.clone(), after_key: sweep.after.clone() };
                rows.push(row.cells());
            }
            self.insert(list.table(), rows).await?;
        }
        Ok(())
    }

    /// Sends it to the back, as far as it has now come, unless another node has taken a step of it meanwhile.
    pub(crate) async fn save_sweep(&mut self, sweep: &Sweep) -> Result<()> {
        let update = format!("UPDATE {} SET id = ?, after_key = ? WHERE id = ?", sweep.list.table().name);
        let back: SweepId = self.cx.ids.take();
        self.run(sql!(update, back, &*sweep.after, sweep.id)).await
    }

    /// Returns what it is, in words.
    pub(crate) async fn set_sweep_aside(&mut self, sweep: &Sweep, reason: &str) -> Result<String> {
        let same = sql!("subject = ? AND after_key = ?", &*sweep.subject, &*sweep.after);
        self.delete_where(sweep.list.table(), same).await?;
        let entry = Entry {
            retry_at: Some(plus(self.cx.now, RETRY_AFTER)),
            original: Some(json(sweep)),
            ..sweep.entry(reason)
        };
        let words = format!("the {} of {}", entry.kind, entry.subject);
        self.add_entry(entry).await?;
        Ok(words)
    }

    /// Sees to the triggers of jobs that were just paused or resumed.
    pub(crate) async fn review_all_triggers(&mut self, jobs: &mut JobSet, changed: &[JobId]) -> Result<()> {
        let is_small = |id: &JobId| jobs.get(*id).is_some_and(|job| job.progress.triggers <= FEW_TRIGGERS);
        let (small, large): (Vec<JobId>, Vec<JobId>) = changed.iter().copied().partition(is_small);
        if !small.is_empty() {
            let triggers = self.live_triggers_of(&small, Sql::default()).await?;
            self.load(jobs, Wanted::triggers(triggers)).await?;
            for job in jobs.jobs_mut().filter(|job| small.contains(&job.id)) {
                job.review_all(&self.cx);
            }
        }
        self.enqueue(large.into_iter().map(Subject::Job).collect()).await
    }

    async fn sweep(&mut self, list: SweepList, taken: &mut Option<Sweep>) -> Result<Rest> {
        let table = list.table().name;
        let all = Lock::Skip.rows(list.table(), sql!("?", SweepRow::columns("t")), sql!("true"));
        *taken = None;
        let Some(row) = self.row(all.first(1, sql!("id"), "PRIMARY").into()).await? else { return Ok(Rest::Nothing) };
        let SweepRow { id, subject, after_key } = SweepRow::read(&row)?;
        let mut sweep = Sweep { list, id, subject, after: after_key };
        *taken = Some(sweep.clone());
        self.take_on(1, Some(BatchItem::Sweep(sweep.clone())));
        let subject = parse(&sweep.subject)
            .map_err(|cause| Error::Unexpected(format!("its subject cannot be read ({cause})")))?;
        let rest = match subject {
            Subject::Application(application) => Rest::Application(application),
            Subject::Line(job) => self.sweep_line(job, &sweep.after).await?,
            Subject::Logs(executions) => {
                let is_more = self.delete_some_remains(&executions).await?;
                if is_more { Rest::After(String::new()) } else { Rest::Nothing }
            }
            of_triggers => self.sweep_triggers(&of_triggers, &mut sweep).await?,
        };
        match &rest {
            Rest::Nothing => {
                self.run(sql!(format!("DELETE FROM {table} WHERE id = ?"), sweep.id)).await?;
                self.remove_entries(&[sweep.entry("").id]).await?;
            }
            Rest::After(after) => self.save_sweep(&Sweep { after: after.clone(), ..sweep }).await?,
            Rest::Application(_) => self.save_sweep(&sweep).await?,
        }
        Ok(rest)
    }

    /// Has this sweep do the work of the others of its subject, so that pausing and resuming a large group over and over
    /// does not fill the table.
    async fn absorb_repeats(&mut self, sweep: &mut Sweep) -> Result<()> {
        let others = sql!("subject = ? AND id <> ?", &*sweep.subject, sweep.id);
        let mut ids = Vec::<SweepId>::new();
        for row in self.rows(Lock::Skip.rows(SweepRow::TABLE, sql!("id, after_key"), others).into()).await? {
            ids.push(row.get("id")?);
            let after: String = row.get("after_key")?;
            if after < sweep.after {
                sweep.after = after;
            }
        }
        if ids.is_empty() { Ok(()) } else { self.delete(SweepRow::TABLE, ids).await }
    }

    async fn sweep_triggers(&mut self, subject: &Subject, sweep: &mut Sweep) -> Result<Rest> {
        // While a failure is narrowed down, the sweep must stay as its row has it.
        if self.limit() > 1 {
            self.absorb_repeats(sweep).await?;
        }
        let (index, filter) = match subject {
            Subject::Job(job) => ("triggers_by_job", sql!("deleted_at IS NULL AND job_id = ?", *job)),
            Subject::Group(group) => {
                let range = GroupRange::of(group);
                if sweep.after < range.prefix {
                    sweep.after = range.prefix;
                }
                ("triggers_by_key", sql!("deleted_at IS NULL AND d.key < ?", range.end))
            }
            Subject::JobGroup(group) => ("triggers_by_job_group", sql!("job_group = ?", &**group)),
            Subject::Calendar(name) => ("triggers_by_calendar", sql!("calendar = ?", &**name)),
            _ => return Ok(Rest::Nothing),
        };
        let next = "SELECT job_id, id AS part_id, d.key FROM trigger_definitions d ? \
                    WHERE ? AND d.key > ? ORDER BY d.key LIMIT ?";
        let next = self.rows(sql!(next, Piece::UseIndex(index), filter, &*sweep.after, self.limit())).await?;
        let triggers = triggers_in(&next)?;
        let keys: Vec<String> = values(&next, "key")?;
        if triggers.is_empty() {
            return Ok(Rest::Nothing);
        }
        let past_first = Sweep { after: keys[0].clone(), ..sweep.clone() };
        self.take_on(triggers.len(), Some(BatchItem::Swept { part: triggers[0].into(), rest: past_first }));

        let mut jobs = self.lock_jobs(&Vec::from_iter(triggers.iter().map(|trigger| trigger.job))).await?;
        self.load(&mut jobs, Wanted::triggers(triggers.clone())).await?;
        let mut reached = sweep.after.clone();
        let mut is_cut = triggers.len() == self.limit();
        for (&trigger, key) in triggers.iter().zip(keys) {
            if jobs.get(trigger.job).is_some() {
                match self.decide(&mut jobs, trigger, |job, cx| job.review_trigger(trigger.id, cx)) {
                    Decision::Made(()) => {}
                    Decision::Deferred => {
                        is_cut = true;
                        break;
                    }
                    // The job's changes are lost. Firing reviews a trigger too, so its others are left to that.
                    Decision::Postponed => {
                        for &other in triggers.iter().filter(|other| other.job == trigger.job && other.id != trigger.id)
                        {
                            self.postpone_with_last(other.into());
                        }
                    }
                }
            }
            reached = key;
        }
        self.settle_and_save(jobs).await?;
        Ok(if is_cut { Rest::After(reached) } else { Rest::Nothing })
    }

    async fn sweep_line(&mut self, job: JobId, after: &str) -> Result<Rest> {
        let place = parse(after).unwrap_or([i64::MIN; 3]);
        let mut jobs = self.lock_jobs(&[job]).await?;
        let next = "SELECT due_at, e.rank, job_id, id AS part_id FROM executions e WHERE seat IS NULL AND job_id = ? \
                    AND ? ORDER BY due_at, e.rank, id LIMIT ?";
        let rest = compare_in_order(&["due_at", "e.rank", "id"], ">", place.map(Param::from).into());
        let next = self.rows(sql!(next, job, rest, self.limit())).await?;
        self.count_as(next.len());
        self.load(&mut jobs, Wanted::executions(executions_in(&next)?)).await?;
        self.load_triggers_of_lines(&mut jobs, &[job]).await?;
        for job in jobs.jobs_mut() {
            job.review_line(&self.cx);
        }
        self.settle_and_save(jobs).await?;
        let Some(last) = next.get(self.limit() - 1) else { return Ok(Rest::Nothing) };
        let place: [i64; 3] = [last.get("due_at")?, last.get("rank")?, last.get("part_id")?];
        Ok(Rest::After(json(&place)))
    }
}
