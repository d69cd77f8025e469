//! A store on a clock that the test moves, with the test in the place of the engine and of a worker.

use std::collections::HashSet;

use horolog_core::{
    access::Caller,
    declaration::Declaration,
    definition::{Definitions, Overrides, Owner},
    execution::{ExecutionId, Status},
    feature::Features,
    flow::Spread,
    ids::{StreamId, WorkerId},
    instant::TimeRange,
    job::{Placement, Placer, Registered},
    key::Key,
    manifest::{Manifest, yaml::Source},
    pause::PauseAction,
    report::{Assignment, Ending, Outcome},
    route::{Need, Offer},
    why::{Answer, ExecutionView},
};
use horolog_schedule::Length;
use horolog_store::{
    Claim, Defining, ExecutionFilter, HeldAttempt, Hello, JobFilter, LeaseHolder, ManualClock, NodeInfo, QueueSearch,
    Reaping, Report, Request, Result, RunScope, Store, WorkAhead, WorkerReport, WorkerRoom, Writing,
};
use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use crate::harness::{self, Site};

/// A Monday. The clock begins a millisecond later.
pub const EPOCH: &str = "2030-01-07T00:00:00Z";

pub fn second(number: i64) -> Timestamp {
    EPOCH.parse::<Timestamp>().unwrap() + SignedDuration::from_secs(number)
}

pub fn key(text: &str) -> Key {
    Key::parse("key", text).unwrap()
}

pub fn admin() -> Caller {
    Caller::admin("ada")
}

pub fn hello(name: &str, epoch: i64) -> Hello {
    Hello {
        lease_hash: name.to_owned(),
        former_lease_hash: None,
        epoch,
        name: name.to_owned(),
        node: "node".to_owned(),
        lease: Length::from_secs(3_600),
        offer: Offer::default(),
        held: HashSet::new(),
    }
}

pub fn held(assignment: &Assignment) -> HeldAttempt {
    HeldAttempt { worker: assignment.worker, attempt: assignment.attempt }
}

pub fn node(name: &str) -> NodeInfo {
    NodeInfo { name: name.to_owned(), version: "test".to_owned(), standby: false, features: Features::of_this_node() }
}

/// Jobs need no class or method.
pub fn definitions(manifest: &str) -> Definitions {
    let manifest = format!("defaults: {{class: a, method: b}}\n{manifest}");
    Manifest::parse(Source::new("test", manifest)).unwrap().definitions()
}

pub fn through_the_api() -> Writing {
    Writing { owner: Owner::Api, actor: "ada".to_owned(), ..Writing::default() }
}

pub fn list(count: usize, item: impl Fn(usize) -> String) -> String {
    format!("[{}]", (0..count).map(item).collect::<Vec<_>>().join(", "))
}

/// One worker that takes any handler but one.
pub struct Room {
    lease: LeaseHolder,
    size: usize,
    taken: usize,
}

impl Room {
    /// The method that it does not offer.
    pub const UNOFFERED: &str = "unoffered";

    pub fn new(lease: LeaseHolder, size: usize) -> Self {
        Self { lease, size, taken: 0 }
    }
}

impl Placer for Room {
    fn has_room(&mut self, need: &Need, _: &str) -> bool {
        self.taken < self.size
            && need.handler.method != Self::UNOFFERED
            && need.worker.is_none_or(|only| only == self.lease.worker)
    }

    fn place(&mut self, need: &Need, group: &str) -> Option<Placement> {
        if !self.has_room(need, group) {
            return None;
        }
        self.taken += 1;
        Some(Placement { worker: self.lease.worker, worker_name: "worker".to_owned(), node_name: "node".to_owned() })
    }
}

impl WorkerRoom for Room {
    fn start_over(&mut self) {
        self.taken = 0;
    }

    fn stream(&self, _: WorkerId) -> StreamId {
        self.lease.stream
    }
}

pub struct Rig {
    pub store: Store,
    pub now: Timestamp,
    pub lease: LeaseHolder,
    clock: ManualClock,
    pub site: Site,
}

impl Rig {
    pub async fn new(site: Site) -> Self {
        let (clock, now) = (ManualClock::default(), second(0) + SignedDuration::from_millis(1));
        clock.set(now);
        let store = Store::open_on(site.database_url(), Some(clock.clone())).await.unwrap();
        let lease = store.greet(&hello("worker", 1)).await.unwrap().lease;
        Self { store, now, lease, clock, site }
    }

    /// Forgets whatever the store had in memory.
    pub async fn restart(self) -> Self {
        self.store.close().await;
        drop(self.store);
        let store = Store::open_on(self.site.database_url(), Some(self.clock.clone())).await.unwrap();
        Self { store, ..self }
    }

    pub async fn close(self) -> Site {
        self.store.close().await;
        self.site
    }

    /// The database hears nothing of it.
    pub fn move_clock(&mut self, by: SignedDuration) {
        self.now += by;
        self.clock.set(self.now);
    }

    /// The worker's lease is kept alive.
    pub async fn pass_millis(&mut self, millis: i64) {
        self.move_clock(SignedDuration::from_millis(millis));
        self.store.renew(&[self.lease.stream]).await.unwrap();
    }

    pub async fn pass(&mut self, seconds: i64) {
        self.pass_millis(seconds * 1_000).await;
    }

    pub async fn try_apply(&self, manifest: &str) -> Result<Registered> {
        let definitions = definitions(manifest);
        self.store.define(&definitions, &Writing { owner: Owner::Manifest, ..through_the_api() }).await
    }

    /// As `UpsertJob` does.
    pub async fn upsert(&self, definitions: Definitions) -> Result<Defining> {
        self.store.define_jointly(definitions.into(), &through_the_api(), 0).await
    }

    /// As `RunJob` does.
    pub async fn ask_to_run(&self, job: &str, request_id: &str) -> Result<ExecutionView> {
        self.store
            .run_jointly(
                key(job),
                Overrides::default(),
                RunScope::default(),
                Request { caller: &admin(), id: request_id },
                0,
            )
            .await
    }

    /// Returns its changes, as `create job g/a`.
    pub async fn apply(&self, manifest: &str) -> Vec<String> {
        let changes = self.try_apply(manifest).await.unwrap().changes;
        changes
            .iter()
            .map(|change| format!("{} {} {}", change.effect.word(), change.kind.word(), change.target))
            .collect()
    }

    /// Gives what the worker is told of jobs that were refused.
    pub async fn declare(&self, lease: LeaseHolder, application: &str, jobs: &str) -> Vec<String> {
        let declaration =
            Declaration::new(application.to_owned(), definitions(&format!("jobs: [{jobs}]")), &admin()).unwrap();
        self.store.declare(lease, &[declaration]).await.unwrap()
    }

    pub async fn run(&self, job: &str) -> ExecutionId {
        self.run_with(job, RunScope::default()).await.unwrap()
    }

    pub async fn run_with(&self, job: &str, scope: RunScope) -> Result<ExecutionId> {
        self.store.run(&key(job), &Overrides::default(), scope, Request { caller: &admin(), id: "" }).await
    }

    pub async fn prune(&self) {
        while self.store.prune().await.unwrap() || self.store.tidy().await.unwrap() {}
    }

    pub async fn sweep(&self) {
        while self.store.sweep().await.unwrap() {}
    }

    pub async fn fire(&self, room: usize) -> Vec<Assignment> {
        self.store.fire(1_000, &mut Room::new(self.lease, room)).await.unwrap().started.assignments
    }

    pub async fn dispatch(&self, room: usize) -> Vec<Assignment> {
        let queues = self.work_ahead().await.queues;
        let claims: Vec<_> =
            queues.iter().map(|head| Claim { queue: head.id, limit: room, is_sample: false }).collect();
        self.store.dispatch(&claims, &mut Room::new(self.lease, room)).await.unwrap().started.assignments
    }

    pub async fn work_ahead(&self) -> WorkAhead {
        self.store.work_ahead(Some(&mut QueueSearch::default())).await.unwrap()
    }

    /// Returns the names of the workers whose leases it has ended.
    pub async fn reap(&self, as_of: Timestamp, up_since: Timestamp) -> Vec<String> {
        let mut names = Vec::new();
        loop {
            let reaped = self.store.reap(Reaping { as_of, up_since, retries_set_aside: false }).await.unwrap();
            if reaped.is_empty() {
                return names;
            }
            names.extend(reaped.workers);
        }
    }

    /// Everything that can start now.
    pub async fn start(&self) -> Vec<Assignment> {
        self.sweep().await;
        let mut started = self.dispatch(1_000).await;
        loop {
            let fired = self.store.fire(1_000, &mut Room::new(self.lease, 1_000)).await.unwrap();
            started.extend(fired.started.assignments);
            if !fired.is_full {
                return started;
            }
        }
    }

    pub async fn report(&self, assignment: &Assignment, outcome: Outcome) {
        let report = Report::Result(assignment.attempt, outcome);
        let completed =
            self.store.complete(&[WorkerReport { worker: assignment.worker, report: &report }]).await.unwrap();
        assert_eq!((completed.taken, completed.obstacles.len()), (1, 0));
    }

    pub async fn decline(&self, assignment: &Assignment) {
        self.report(assignment, Outcome::of(Ending::Declined, "")).await;
    }

    pub async fn succeed(&self, assignment: &Assignment, state: &str) {
        self.report(assignment, Outcome { state: Some(state.to_owned()), ..Outcome::of(Ending::Succeeded, "") }).await;
    }

    pub async fn fail(&self, assignment: &Assignment) {
        self.report(assignment, Outcome::of(Ending::Failed, "no ink")).await;
    }

    pub async fn pause(&self, job: &str) {
        self.store.set_job_pause(&key(job), PauseAction::Pause, &admin()).await.unwrap();
    }

    /// Returns what it dropped, in words.
    pub async fn resume(&self, job: &str) -> Vec<String> {
        let losses =
            self.store.set_job_pause(&key(job), PauseAction::Resume { catch_up: false }, &admin()).await.unwrap();
        losses.dropped.iter().map(ToString::to_string).collect()
    }

    pub async fn retry(&self, id: ExecutionId) -> Result<ExecutionId> {
        self.store.retry(id, Spread::Once, Request { caller: &admin(), id: "" }).await
    }

    /// From one second through another.
    pub async fn backfill(&self, job: &str, from: i64, through: i64) -> Result<Vec<ExecutionId>> {
        self.store
            .backfill(
                &key(job),
                None,
                TimeRange { from: second(from), through: second(through) },
                Spread::Once,
                Request { caller: &admin(), id: "" },
            )
            .await
    }

    /// The events of the alerts that have been raised, oldest first.
    pub async fn events(&self) -> Vec<String> {
        let event =
            |text: String| serde_json::from_str::<Value>(&text).unwrap()["alert"]["event"].as_str().unwrap().to_owned();
        self.texts("SELECT alert FROM alerts ORDER BY id").await.into_iter().map(event).collect()
    }

    /// Oldest first.
    pub async fn executions(&self, job: &str) -> Vec<ExecutionView> {
        let filter = ExecutionFilter { job: Some(key(job)), ..ExecutionFilter::default() };
        self.store.executions(&filter, 100_000).await.unwrap().found.into_iter().rev().collect()
    }

    pub async fn statuses(&self, job: &str) -> Vec<Status> {
        self.executions(job).await.iter().map(|execution| execution.status).collect()
    }

    pub async fn state(&self, job: &str) -> String {
        self.store.job(&key(job)).await.unwrap().jobs().next().unwrap().state.to_string()
    }

    pub async fn job_keys(&self) -> Vec<String> {
        self.store
            .jobs(&JobFilter::default(), 100_000)
            .await
            .unwrap()
            .found
            .jobs()
            .map(|job| job.key.to_string())
            .collect()
    }

    pub async fn why(&self, key_text: &str, at: Timestamp) -> Answer {
        self.store.why(&key(key_text), false, Some(at), &admin()).await.unwrap()
    }

    /// Reads the tables behind the store's back.
    pub async fn numbers(&self, query: &str) -> Vec<Vec<i64>> {
        harness::rows(self.site.database_url(), query).await.unwrap()
    }

    /// For a query with one column.
    pub async fn texts(&self, query: &str) -> Vec<String> {
        harness::rows::<String>(self.site.database_url(), query).await.unwrap().concat()
    }

    pub async fn execute(&self, statements: &str) {
        harness::execute(self.site.database_url(), statements).await.unwrap();
    }

    pub async fn count(&self, table: &str) -> i64 {
        self.numbers(&format!("SELECT count(*) FROM {table}")).await[0][0]
    }
}

/// The seeds of a property, which has `rounds` of them unless the environment says otherwise.
pub fn seeds(rounds: u64) -> std::ops::Range<u64> {
    let number = |name| std::env::var(name).ok().map(|text| text.parse::<u64>().unwrap());
    let first = number("HOROLOG_TEST_SEED").unwrap_or(0);
    first..first + number("HOROLOG_TEST_ROUNDS").unwrap_or(rounds)
}

#[track_caller]
pub fn single(mut assignments: Vec<Assignment>) -> Assignment {
    assert_eq!(assignments.len(), 1, "{assignments:?}");
    assignments.remove(0)
}

#[track_caller]
pub fn assert_refused<T: std::fmt::Debug>(outcome: Result<T>, cause: &str) {
    let refusal = outcome.unwrap_err();
    assert!(matches!(refusal, horolog_store::Error::Refused(_)) && refusal.to_string().contains(cause), "{refusal}");
}
