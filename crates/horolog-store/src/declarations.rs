//! What workers declare, and the jobs that follow from it.
//!
//! Any worker may use any application's name. So a change of a declaration bears only on the groups of its token.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use horolog_core::{
    access::Scope,
    declaration::{Declaration, Declared, check_takeover},
    definition::{Definitions, Kind, Owner},
    ids::{JobId, WorkerId},
    instant::plus,
    job::Registered,
    key::Key,
    refusal::Refusal,
    register::{JobEntry, RefusedJob},
    route::digest,
    stored::problem_text,
};
use horolog_schedule::Length;
use jiff::Timestamp;

use crate::{
    LeaseHolder, Result, Store, Writing,
    db::{Lock, Mode, Row, Sharing, TableRow, Tx, among, json, parse},
    jobs::{gated, rows},
    keys::read_key,
    set_aside::{BatchItem, Entry},
    sweep::{Subject, Sweep},
    tables::{DeclarationRow, JobDefinitionRow, SweepRow},
};

const TRIED_AGAIN_AFTER: Length = Length::from_secs(5);

/// An application, within some groups.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Reach {
    application: String,
    scope: Scope,
}

impl Reach {
    fn read(row: &Row) -> Result<Self> {
        Ok(Self { application: row.get("application")?, scope: scope_of(row.text("scope")?) })
    }

    fn sweep(&self) -> Sweep {
        let scope = if self.scope.is_everything() { String::new() } else { json(&self.scope) };
        Sweep::new(&Subject::Application(self.application.clone()), scope)
    }
}

/// A node of the first release records none, and takes every group.
fn scope_of(text: &str) -> Scope {
    parse(text).unwrap_or_default()
}

impl Store {
    /// Replaces what a worker declares. Returns what the worker should be told of jobs that were refused.
    pub async fn declare(&self, lease: LeaseHolder, declarations: &[Declaration]) -> Result<Vec<String>> {
        let mut notices = Vec::new();
        for reach in transact!(self, Mode::Change, |tx| tx.declare(lease, declarations))? {
            let mut refused = transact!(self, Mode::Change, |tx| tx.sync_application(&reach))?;
            let own = declarations.iter().filter(|declaration| declaration.application == reach.application);
            let own = own.flat_map(Declaration::all_jobs).filter_map(|job| refused.remove_entry(&job.key));
            notices.extend(own.map(|(key, refusal)| format!("job {key} was not registered: {refusal}")));
        }
        Ok(notices)
    }

    pub(crate) async fn sweep_application(&self, application: &str, sweep: &Sweep) -> Result<()> {
        let reach = Reach { application: application.to_owned(), scope: scope_of(&sweep.after) };
        transact!(self, Mode::Chore, |tx| async {
            tx.take_on(1, Some(BatchItem::Sweep(sweep.clone())));
            // Its row goes even if what it has for its groups is not what this node would have written.
            tx.remove_application_sweeps(application, &sweep.after).await?;
            tx.sync_application(&reach).await.map(drop)
        })
    }
}

impl Tx {
    /// Returns what this changes something for.
    async fn declare(&mut self, lease: LeaseHolder, declarations: &[Declaration]) -> Result<Vec<Reach>> {
        if self.row(lease.lock(Lock::KeepKeys)).await?.is_none() {
            return Ok(Vec::new());
        }
        let mut former = HashMap::new();
        let own = sql!("SELECT application, scope, digest FROM declarations WHERE worker_id = ?", lease.worker);
        for row in self.rows(own).await? {
            let reach = Reach::read(&row)?;
            former.insert(reach.application.clone(), (reach, row.get::<i64>("digest")?));
        }
        let mut changed = Vec::new();
        let mut rows = Vec::new();
        for declaration in declarations {
            let application = &*declaration.application;
            let text = json(declaration);
            let digest = digest([&*text]);
            if former.remove(application).map(|(_, digest)| digest) != Some(digest) {
                // A restarted worker of an old version must not pass for the newest.
                let first =
                    "SELECT min(appeared_at) AS appeared_at FROM declarations WHERE application = ? AND digest = ?";
                let first: Option<Timestamp> =
                    self.only_row(sql!(first, application, digest)).await?.get("appeared_at")?;
                let appeared_at = first.unwrap_or(self.cx.now);
                let row = DeclarationRow {
                    worker_id: lease.worker,
                    application: application.to_owned(),
                    digest,
                    appeared_at,
                    scope: Some(json(&declaration.scope)),
                    declaration: text,
                };
                rows.push(row.cells());
                changed.push(Reach { application: application.to_owned(), scope: declaration.scope.clone() });
            }
        }
        self.put(DeclarationRow::TABLE, rows).await?;
        for (reach, _) in former.into_values() {
            let withdrawal = "DELETE FROM declarations WHERE worker_id = ? AND application = ?";
            self.run(sql!(withdrawal, lease.worker, &*reach.application)).await?;
            changed.push(reach);
        }
        self.enqueue_sweeps(changed.iter().map(Reach::sweep).collect()).await?;
        Ok(changed)
    }

    pub(crate) async fn withdraw_declarations(&mut self, workers: &[WorkerId]) -> Result<()> {
        if workers.is_empty() {
            return Ok(());
        }

        let mut reaches = BTreeSet::new();
        self.delete_each(DeclarationRow::TABLE, among("worker_id", workers), "application, scope", |row| {
            reaches.insert(Reach::read(&row)?);
            Ok(())
        })
        .await?;
        self.enqueue_sweeps(reaches.iter().map(Reach::sweep).collect()).await
    }

    /// Whatever asked for these has committed, so it is among what is read under this lock.
    async fn remove_application_sweeps(&mut self, application: &str, scope: &str) -> Result<()> {
        self.lock_name(&format!("application {application}"), Sharing::Exclusive).await?;
        let subject = json(&Subject::Application(application.to_owned()));
        self.delete_where(SweepRow::TABLE, sql!("subject = ? AND after_key = ?", subject, scope)).await
    }

    /// Makes the application's jobs those that its live workers declare, but for the ones that it returns.
    async fn sync_application(&mut self, reach: &Reach) -> Result<BTreeMap<Key, Refusal>> {
        let application = &*reach.application;
        let sweep = reach.sweep();
        self.remove_application_sweeps(application, &sweep.after).await?;
        let (declared, unreadable) = self.declared(reach).await?;
        let wanted = declared.jobs();
        let is_undeclared =
            |key: &Key| reach.scope.reaches(&key.group) && !wanted.contains_key(key) && declared.speaks_for(&key.group);
        let retired = match &unreadable {
            // It may be the one that declares them.
            Some(cause) => {
                let reason = format!("a worker's stored declaration cannot be read ({cause}); restart that worker");
                self.add_entry(sweep.entry(&reason)).await?;
                Vec::new()
            }
            None => {
                self.remove_entries(&[sweep.entry("").id]).await?;
                self.jobs_of(application, is_undeclared).await?
            }
        };
        let mut refused = self.taken(wanted.keys().map(ToString::to_string).collect(), application).await?;
        let mut unfinished = None;
        loop {
            let jobs = wanted.values().filter(|job| !refused.contains_key(&job.key)).map(|&job| job.clone()).collect();
            let more = self.define_declared(reach, &Definitions { jobs, ..Definitions::default() }, &retired).await?;
            if more.is_empty() {
                break;
            }
            // Its upstream or its pool may be on its way from elsewhere.
            let is_of_flow = |key: &Key| {
                wanted.get(key).is_some_and(|job| job.spec.pool.is_some() || job.upstreams().next().is_some())
            };
            if let Some(RefusedJob { key, refusal }) = more.iter().find(|job| is_of_flow(&job.key)) {
                unfinished.get_or_insert(format!("job {key} is not registered: {refusal}"));
            }
            refused.extend(more.into_iter().map(|job| (job.key, job.refusal)));
        }
        // What stayed for its followers can go if they have just let go of it.
        for is_last_try in [false, true].into_iter().filter(|_| !retired.is_empty()) {
            let followed = self.jobs_of(application, is_undeclared).await?;
            if followed.is_empty() {
                break;
            } else if is_last_try {
                unfinished
                    .get_or_insert("a job that no worker declares any more stays, since it has followers".to_owned());
            } else {
                self.define_declared(reach, &Definitions::default(), &followed).await?;
            }
        }
        if let Some(reason) = unfinished {
            let retry_at = Some(plus(self.cx.now, TRIED_AGAIN_AFTER));
            self.add_entry(Entry { retry_at, original: Some(json(&sweep)), ..sweep.entry(&problem_text(reason)) })
                .await?;
        }
        Ok(refused)
    }

    async fn define_declared(
        &mut self,
        reach: &Reach,
        definitions: &Definitions,
        retired: &[JobId],
    ) -> Result<Vec<RefusedJob>> {
        let owner = Owner::Code(reach.application.clone());
        let actor = format!("application {}", reach.application);
        let writing = Writing { scope: reach.scope.clone(), ..Writing::default() };
        let entries = JobEntry::all_of(definitions);
        self.hold_calendars(&entries).await?;
        self.define_jobs(&entries, retired, &writing, &mut Registered { owner, actor, ..Registered::default() }).await
    }

    async fn jobs_of(&mut self, application: &str, is_wanted: impl Fn(&Key) -> bool + Sync) -> Result<Vec<JobId>> {
        let names = vec![application.to_owned(), gated::application(application)];
        let mut ids = Vec::new();
        let own = sql!(
            "SELECT d.key, id FROM job_definitions d WHERE ? AND deleted_at + 0 IS NULL",
            among("application", names)
        );
        self.each_row(own, |row| {
            if is_wanted(&read_key(row.text("key")?)) {
                ids.push(row.get("id")?);
            }
            Ok(())
        })
        .await?;
        Ok(ids)
    }

    /// With why one of them cannot be read, if so. Those of workers that are limited to other groups are not even read.
    async fn declared(&mut self, reach: &Reach) -> Result<(Declared, Option<String>)> {
        let application = &*reach.application;
        let distinct = || {
            let condition = "application = ? AND worker_id IN \
                             (SELECT min(worker_id) FROM declarations WHERE application = ? GROUP BY digest)";
            sql!(condition, application, application)
        };
        let mut foreign = Vec::<i64>::new();
        self.each_row(sql!("SELECT digest, scope FROM declarations WHERE ?", distinct()), |row| {
            if !scope_of(row.text("scope")?).overlaps(&reach.scope) {
                foreign.push(row.get("digest")?);
            }
            Ok(())
        })
        .await?;
        // Workers come and go without the application's lock, so one statement must both choose and read the versions.
        let texts = sql!("? WHERE ? AND NOT (?)", DeclarationRow::select(), distinct(), among("digest", foreign));
        let mut versions = BTreeMap::new();
        let mut unreadable = None;
        for row in self.rows(texts).await? {
            let row = DeclarationRow::read(&row)?;
            match parse::<Declaration>(&row.declaration) {
                Ok(mut declaration) => {
                    declaration.keep_within(&reach.scope);
                    versions.insert((row.appeared_at, row.digest), declaration);
                }
                Err(cause) => unreadable = Some(cause),
            }
        }
        Ok((Declared(versions.into_values().collect()), unreadable))
    }

    /// Those of the keys that are somebody else's, or that this node must leave alone.
    async fn taken(&mut self, keys: Vec<String>, application: &str) -> Result<BTreeMap<Key, Refusal>> {
        let others = sql!(
            "? WHERE ? AND deleted_at IS NULL AND coalesce(application, '') <> ?",
            JobDefinitionRow::select(),
            among("t.key", keys),
            application
        );
        let mut owners = Vec::new();
        let mut taken = BTreeMap::new();
        self.each_row(others, |row| {
            let row = JobDefinitionRow::read(&row)?;
            let key = read_key(&row.key);
            let definition = rows::job_definition(&row.definition, row.deleted_at);
            match definition.check_features(Kind::Job, &key) {
                Ok(()) => owners.push((key, definition.owner)),
                Err(refusal) => {
                    taken.insert(key, refusal);
                }
            }
            Ok(())
        })
        .await?;
        let rivals = owners
            .iter()
            .filter_map(|(_, owner)| if let Owner::Code(name) = owner { Some(name.clone()) } else { None });
        let rivals = sql!("SELECT DISTINCT application, scope FROM declarations WHERE ?", among("application", rivals));
        let mut live = BTreeMap::<String, Vec<Scope>>::new();
        for row in self.rows(rivals).await? {
            let Reach { application, scope } = Reach::read(&row)?;
            live.entry(application).or_default().push(scope);
        }
        for (key, owner) in owners {
            if let Err(refusal) = check_takeover(&key, &owner, application, &live) {
                taken.insert(key, refusal);
            }
        }
        Ok(taken)
    }
}
