//! What workers declare, and the jobs that follow from it.

use std::collections::{BTreeMap, HashMap};

use horolog_core::{
    declaration::{Declaration, Declared, check_takeover},
    definition::{Definitions, JobSpec, Owner},
    job::Registered,
    key::Key,
    refusal::Refusal,
    route::digest,
    stored::Id,
};
use jiff::Timestamp;

use crate::{
    Lease, Result, Store,
    batch::rows::{self, cells},
    db::{Mode, Table, Tx, json, values},
    define::units,
    sweep::Subject,
};

const DECLARATIONS: Table =
    Table { name: "declarations", columns: "worker_id, application, digest, appeared_at, declaration", key: 2 };

impl Store {
    /// Replaces what a worker declares. Returns what the worker should be told of jobs that were refused.
    pub async fn declare(&self, lease: Lease, declarations: &[Declaration]) -> Result<Vec<String>> {
        let mut notices = Vec::new();
        for application in transact!(self, Mode::Change, |tx| tx.declare(lease, declarations))? {
            let own = declarations.iter().filter(|declaration| declaration.application == application);
            let mut refused = self.sync_application(&application).await?;
            let own = own.flat_map(|declaration| &declaration.jobs).filter_map(|job| refused.remove_entry(&job.key));
            notices.extend(own.map(|(key, refusal)| format!("job {key} was not registered: {refusal}")));
        }
        Ok(notices)
    }

    /// Makes the application's jobs those that its live workers declare, but for the ones that it returns.
    pub(crate) async fn sync_application(&self, application: &str) -> Result<BTreeMap<Key, Refusal>> {
        transact!(self, Mode::Change, |tx| tx.sync_application(application))
    }
}

impl Tx {
    /// Returns the applications that this changes something for.
    async fn declare(&mut self, lease: Lease, declarations: &[Declaration]) -> Result<Vec<String>> {
        if self.row(sql!("SELECT id FROM workers WHERE stream = ? FOR KEY SHARE", lease.stream)).await?.is_none() {
            return Ok(Vec::new());
        }
        let mut former = HashMap::new();
        for mut row in
            self.rows(sql!("SELECT application, digest FROM declarations WHERE worker_id = ?", lease.worker)).await?
        {
            former.insert(row.take::<String>()?, row.take::<i64>()?);
        }
        let (mut changed, mut rows) = (Vec::new(), Vec::new());
        for declaration in declarations {
            let (application, text) = (&*declaration.application, json(declaration));
            let digest = digest([&*text]);
            if former.remove(application) != Some(digest) {
                // A restarted worker of an old version must not pass for the newest.
                let first = "SELECT min(appeared_at) FROM declarations WHERE application = ? AND digest = ?";
                let first: Option<Timestamp> = self.only_row(sql!(first, application, digest)).await?.take()?;
                rows.push(cells![lease.worker, application, digest, first.unwrap_or(self.cx.now), text]);
                changed.push(application.to_owned());
            }
        }
        self.put(DECLARATIONS, rows).await?;
        for application in former.into_keys() {
            let withdrawal = "DELETE FROM declarations WHERE worker_id = ? AND application = ?";
            self.run(sql!(withdrawal, lease.worker, &*application)).await?;
            changed.push(application);
        }
        self.enqueue(changed.iter().cloned().map(Subject::Application).collect()).await.map(|()| changed)
    }

    pub(crate) async fn withdraw_declarations(&mut self, workers: &[Id]) -> Result<()> {
        let withdrawn = sql!("DELETE FROM declarations WHERE worker_id = ANY(?) RETURNING application", workers);
        let applications = values(self.rows(withdrawn).await?)?;
        self.enqueue(applications.into_iter().map(Subject::Application).collect()).await
    }

    async fn sync_application(&mut self, application: &str) -> Result<BTreeMap<Key, Refusal>> {
        self.lock_name(&format!("application {application}"), false).await?;
        // Whatever asked for these has committed, so it is among what is read next.
        self.run(sql!("DELETE FROM sweeps WHERE subject = ?", json(&Subject::Application(application.to_owned()))))
            .await?;
        let declared = self.declared(application).await?;
        let wanted = declared.jobs();
        let mut retired = Vec::new();
        for mut row in self.rows(sql!("SELECT key, id FROM job_definitions WHERE application = ?", application)).await?
        {
            let key = rows::key(&mut row)?;
            if !wanted.contains_key(&key) && declared.speaks_for(&key.group) {
                retired.push(row.take()?);
            }
        }
        let mut refused = self.taken(wanted.keys().map(ToString::to_string).collect(), application).await?;
        loop {
            let jobs = wanted.values().filter(|job| !refused.contains_key(&job.key)).map(|&job| job.clone()).collect();
            let definitions = Definitions { jobs, ..Definitions::default() };
            let (owner, actor) = (Owner::Code(application.to_owned()), format!("application {application}"));
            let units = units(&definitions);
            self.hold_calendars(&units).await?;
            let more =
                self.define_jobs(&units, &retired, &mut Registered { owner, actor, ..Registered::default() }).await?;
            if more.is_empty() {
                return Ok(refused);
            }
            refused.extend(more.into_iter().map(|(key, refusal)| (key.clone(), refusal)));
        }
    }

    async fn declared(&mut self, application: &str) -> Result<Declared> {
        let distinct = "SELECT appeared_at, digest, declaration FROM declarations WHERE application = ? AND worker_id IN \
                        (SELECT min(worker_id) FROM declarations WHERE application = ? GROUP BY digest)";
        let mut versions = BTreeMap::new();
        for mut row in self.rows(sql!(distinct, application, application)).await? {
            versions.insert((row.take::<i64>()?, row.take::<i64>()?), row.json()?);
        }
        Ok(Declared(versions.into_values().collect()))
    }

    /// Those of the keys that are somebody else's.
    async fn taken(&mut self, keys: Vec<String>, application: &str) -> Result<BTreeMap<Key, Refusal>> {
        let live: Vec<String> = values(self.rows(sql!("SELECT DISTINCT application FROM declarations")).await?)?;
        let others = "SELECT key, deleted_at, definition FROM job_definitions \
                      WHERE key = ANY(?) AND deleted_at IS NULL AND coalesce(application, '') <> ?";
        let mut taken = BTreeMap::new();
        for mut row in self.rows(sql!(others, keys, application)).await? {
            let (key, definition) = (rows::key(&mut row)?, rows::definition::<JobSpec>(&mut row)?);
            if let Err(refusal) = check_takeover(&key, &definition.owner, application, &live) {
                taken.insert(key, refusal);
            }
        }
        Ok(taken)
    }
}
