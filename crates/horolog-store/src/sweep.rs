//! Sweeps: what follows from a change that bears on any number of triggers.
//!
//! The change commits together with a row here. Any node then works through the triggers, a batch at a time.

use horolog_core::{job::Job, stored::Id};
use serde::{Deserialize, Serialize};

use crate::{
    Result, Signal, Store,
    batch::{
        Batch, Wanted,
        rows::{cells, group_range},
    },
    db::{Mode, Table, Tx, json, values},
};

const SWEEPS: Table = Table { name: "sweeps", columns: "id, subject, after_key", key: 1 };
const TRIGGERS_AT_ONCE: usize = 500;
/// A job with no more triggers than this has them reviewed as it is resumed.
const FEW_TRIGGERS: u32 = 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Subject {
    Job(Id),
    /// The triggers of a group.
    Group(String),
    /// The triggers that a group's jobs have in other groups.
    JobGroup(String),
    Calendar(String),
    /// The jobs that an application declares.
    Application(String),
}

impl Store {
    /// Takes one step of one sweep. Returns whether there was any to take.
    pub async fn sweep(&self) -> Result<bool> {
        let subject = transact!(self, Mode::Change, |tx| tx.sweep())?;
        if let Some(Subject::Application(application)) = &subject {
            self.sync_application(application).await?;
        }
        Ok(subject.is_some())
    }
}

impl Tx {
    pub(crate) async fn enqueue(&mut self, subjects: Vec<Subject>) -> Result<()> {
        if subjects.is_empty() || !self.writes() {
            return Ok(());
        }
        self.stir.here(Signal::Sweep);
        let rows = subjects.iter().map(|subject| cells![self.cx.ids.take(), json(subject), ""]).collect();
        self.insert(SWEEPS, rows).await
    }

    /// Sees to the triggers of jobs that were just resumed.
    pub(crate) async fn review_resumed(&mut self, batch: &mut Batch, resumed: &[Id]) -> Result<()> {
        let is_small = |id: &Id| batch.get(*id).is_some_and(|job| job.progress.triggers <= FEW_TRIGGERS);
        let (small, large): (Vec<Id>, Vec<Id>) = resumed.iter().copied().partition(is_small);
        if !small.is_empty() {
            let triggers = "SELECT id FROM trigger_definitions WHERE deleted_at IS NULL AND job_id = ANY(?)";
            let triggers = values(self.rows(sql!(triggers, &small[..])).await?)?;
            self.load(batch, Wanted::triggers(triggers)).await?;
            batch.jobs.iter_mut().filter(|job| small.contains(&job.id)).for_each(|job| job.review_all(&self.cx));
        }
        self.enqueue(large.into_iter().map(Subject::Job).collect()).await
    }

    async fn sweep(&mut self) -> Result<Option<Subject>> {
        let first = "SELECT id, subject, after_key FROM sweeps ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED";
        let Some(mut row) = self.row(sql!(first)).await? else { return Ok(None) };
        let (id, subject, after): (Id, Subject, String) = (row.take()?, row.json()?, row.take()?);
        let (filter, after) = match &subject {
            Subject::Job(job) => (sql!("deleted_at IS NULL AND job_id = ?", *job), after),
            Subject::Group(group) => {
                let (from, to) = group_range(group);
                (sql!("deleted_at IS NULL AND key < ?", to), after.max(from))
            }
            Subject::JobGroup(group) => (sql!("job_group = ?", &**group), after),
            Subject::Calendar(name) => (sql!("calendar = ?", &**name), after),
            Subject::Application(_) => return Ok(Some(subject)),
        };
        let next = sql!("AND key > ? ORDER BY key LIMIT ?", after, TRIGGERS_AT_ONCE);
        let (mut triggers, mut jobs, mut last) = (Vec::new(), Vec::new(), String::new());
        for mut row in
            self.rows(sql!("SELECT id, job_id, key FROM trigger_definitions WHERE").then(filter).then(next)).await?
        {
            triggers.push(row.take()?);
            jobs.push(row.take()?);
            last = row.take()?;
        }
        self.run(sql!("DELETE FROM sweeps WHERE id = ?", id)).await?;
        if triggers.len() == TRIGGERS_AT_ONCE {
            // It goes to the back, so that a long sweep does not hold up short ones.
            let rest = cells![self.cx.ids.take(), json(&subject), last];
            self.insert(SWEEPS, vec![rest]).await?;
        }
        let mut batch = self.lock_jobs(&jobs).await?;
        self.load(&mut batch, Wanted::triggers(triggers)).await?;
        batch.jobs.iter_mut().for_each(|job: &mut Job| job.review_all(&self.cx));
        self.save(batch).await.map(|()| Some(subject))
    }
}
