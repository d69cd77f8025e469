//! Under random failures, pauses and retries: no follower runs before its upstreams, twice or not at all,
//! no pool goes over its bound, and every shard and every run for later succeeds once.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use horolog_core::{
    execution::{ExecutionId, Origin, Status},
    pause::PauseAction,
    report::{Assignment, Ending, Outcome},
    why::{ExecutionView, Verdict},
};
use jiff::Timestamp;

use crate::{
    harness::Site,
    rig::{EPOCH, Rig, admin, key, seeds},
};

on_every_database!(every_follower_shard_and_run_is_accounted_for_exactly_once);

const SEEDS: u64 = 2;
const STEPS: usize = 250;
const SHARDS: u32 = 3;
const POOL: usize = 2;
const JOBS: [&str; 6] = ["a", "b", "total", "send", "last", "later"];
const FOLLOWERS: [(&str, &[&str]); 3] = [("total", &["a", "b"]), ("send", &["total"]), ("last", &["send", "a"])];

async fn every_follower_shard_and_run_is_accounted_for_exactly_once(site: Site) {
    let mut rig = Rig::new(site).await;
    for seed in seeds(SEEDS) {
        eprintln!("HOROLOG_TEST_SEED={seed}");
        let mut story = Story::new(&mut rig, seed).await;
        for _ in 0..STEPS {
            story.step().await;
        }
        story.wind_up().await;
        story.audit().await;
        story.rig.store.delete_group(&story.group, &admin()).await.unwrap();
        story.rig.go().await;
    }
}

struct Story<'a> {
    rig: &'a mut Rig,
    random: Rng,
    group: String,
    paused: BTreeSet<&'static str>,
    running: Vec<Assignment>,
    /// The shards, or 0, of each job and slot that have reported a success.
    succeeded: BTreeMap<(String, Timestamp), Vec<u32>>,
    later_runs: BTreeSet<ExecutionId>,
    retried: BTreeSet<ExecutionId>,
}

impl<'a> Story<'a> {
    async fn new(rig: &'a mut Rig, seed: u64) -> Self {
        let group = format!("g{seed}");
        let story = Self {
            rig,
            random: Rng::with_seed(seed),
            group,
            paused: BTreeSet::new(),
            running: Vec::new(),
            succeeded: BTreeMap::new(),
            later_runs: BTreeSet::new(),
            retried: BTreeSet::new(),
        };
        story.register(&format!("[{{every: 5s, start: {EPOCH}, misfire: fire_all}}]")).await;
        story
    }

    async fn register(&self, of_roots: &str) {
        let g = &self.group;
        let all = "misfire: fire_all";
        let manifest = format!(
            "pools: [{{name: {g}, max_concurrent: {POOL}}}]
jobs:
- {{group: {g}, name: a, overlap: allow, triggers: {of_roots}}}
- {{group: {g}, name: b, retry: {{attempts: 2, backoff: 1s}}, triggers: {of_roots}}}
- {{group: {g}, name: total, pool: {g}, triggers: [{{after: [{g}/a, {g}/b], {all}}}]}}
- {{group: {g}, name: send, pool: {g}, shards: {SHARDS}, triggers: [{{after: [{g}/total], {all}}}]}}
- {{group: {g}, name: last, triggers: [{{after: [{g}/send, {g}/a], {all}}}]}}
- {{group: {g}, name: later}}"
        );
        self.rig.apply(&manifest).await;
    }

    fn job(&self, name: &str) -> String {
        format!("{}/{name}", self.group)
    }

    async fn step(&mut self) {
        self.rig.pass_millis(self.random.i64(1..700)).await;
        let room = self.random.usize(..4);
        match self.random.u8(..100) {
            0..12 => self.take(self.rig.fire(room).await),
            12..32 => self.take(self.rig.dispatch(room + 1).await),
            32..50 => self.take(self.rig.attend(room).await),
            50..55 => while self.rig.store.ring_alarms().await.unwrap() {},
            55..88 => self.end_one().await,
            88..92 => self.pause_or_resume().await,
            92..96 => self.retry_one().await,
            _ => {
                let id = self.rig.run_later(&self.job("later"), self.random.i64(0..9), "").await;
                self.later_runs.insert(id);
            }
        }
    }

    fn has_succeeded(&self, job: &str, slot: Timestamp) -> bool {
        let parts = if job == "send" { SHARDS as usize } else { 1 };
        self.succeeded.get(&(self.job(job), slot)).is_some_and(|done| done.len() >= parts)
    }

    fn take(&mut self, started: Vec<Assignment>) {
        for assignment in started {
            assert!(assignment.scheduled_at <= self.rig.now, "early: {assignment:?}");
            for (_, upstreams) in FOLLOWERS.iter().filter(|(name, _)| self.job(name) == assignment.job) {
                let is_met = upstreams.iter().all(|upstream| self.has_succeeded(upstream, assignment.scheduled_at));
                assert!(is_met, "before its upstreams: {assignment:?}");
            }
            self.running.push(assignment);
            let in_pool = self.running.iter().filter(|one| one.job == self.job("total") || one.job == self.job("send"));
            assert!(in_pool.count() <= POOL, "over the pool's bound: {:?}", self.running);
        }
    }

    async fn end_one(&mut self) {
        if self.running.is_empty() {
            return;
        }
        let assignment = self.running.swap_remove(self.random.usize(..self.running.len()));
        let may_fail = assignment.job != self.job("later");
        match self.random.u8(..14) {
            0 if may_fail => self.rig.fail(&assignment).await,
            1 if assignment.number == 1 => self.rig.report(&assignment, Outcome::of(Ending::Lost, "")).await,
            2 => self.rig.decline(&assignment).await,
            _ => self.succeed(assignment).await,
        }
    }

    async fn succeed(&mut self, assignment: Assignment) {
        self.rig.succeed(&assignment, "0").await;
        if assignment.job == self.job("later") {
            return assert!(self.later_runs.remove(&assignment.execution), "twice: {assignment:?}");
        }
        let shard = assignment.shard.map_or(0, |shard| shard.number);
        let done = self.succeeded.entry((assignment.job.clone(), assignment.scheduled_at)).or_default();
        assert!(!done.contains(&shard), "twice: {assignment:?}");
        done.push(shard);
    }

    async fn pause_or_resume(&mut self) {
        let name = self.paused.first().copied().unwrap_or(JOBS[self.random.usize(..JOBS.len())]);
        let action = if self.paused.remove(name) {
            PauseAction::Resume { catch_up: self.random.bool() }
        } else {
            PauseAction::Pause
        };
        self.paused.extend((action == PauseAction::Pause).then_some(name));
        self.rig.store.set_job_pause(&key(&self.job(name)), action, &admin()).await.unwrap();
    }

    async fn retry_one(&mut self) {
        let name = JOBS[self.random.usize(..JOBS.len() - 1)];
        let job = self.job(name);
        let executions = self.rig.executions(&job).await;
        if let Some(failed) =
            executions.iter().find(|one| one.status == Status::Failed && !self.retried.contains(&one.id))
        {
            self.retried.insert(failed.id);
            self.rig.retry(failed.id).await.unwrap();
        }
    }

    async fn wind_up(&mut self) {
        while !self.paused.is_empty() {
            self.pause_or_resume().await;
        }
        for round in 0..2_000 {
            if round == 10 {
                self.register("[]").await;
            }
            for assignment in std::mem::take(&mut self.running) {
                self.succeed(assignment).await;
            }
            self.rig.pass(1).await;
            self.take(self.rig.go().await);
            if round > 10 && self.rig.count("executions").await + self.rig.count("agenda").await == 0 {
                return;
            }
        }
        panic!("something is stuck: {:?}", self.rig.texts("SELECT record FROM executions").await);
    }

    async fn audit(&mut self) {
        assert_eq!(self.later_runs, BTreeSet::new(), "runs for later were lost");
        assert!(self.succeeded.keys().any(|(job, _)| *job == self.job("last")), "the story never got to its end");
        for (name, upstreams) in FOLLOWERS {
            let own = self.rig.executions(&self.job(name)).await;
            for upstream in self.rig.executions(&self.job(upstreams[0])).await {
                let slot = upstream.record.scheduled_at(upstream.id);
                let of_slot: Vec<_> = own.iter().filter(|one| one.record.scheduled_at(one.id) == slot).collect();
                let scheduled = of_slot.iter().filter(|one| one.record.origin == Origin::Schedule).count();
                assert!(scheduled <= 1 && !of_slot.is_empty(), "{name} at {slot}: {of_slot:#?}");

                let was_paused =
                    |one: &&ExecutionView| one.record.skipped.as_ref().is_some_and(|cause| cause.word() == "paused");
                let has_had_its_turn = of_slot.iter().any(|one| !one.record.attempts.is_empty() || was_paused(one));
                let is_met = upstreams.iter().all(|upstream| self.has_succeeded(upstream, slot));
                assert!(has_had_its_turn || !is_met, "{name} has lost the slot at {slot}: {of_slot:#?}");
                let answer = self.rig.why(&self.job(name), slot).await;
                let says_succeeded = answer.verdict == Verdict::Status(Status::Succeeded);
                assert!(answer.slot == Some(slot) && says_succeeded == self.has_succeeded(name, slot), "{answer:?}");
            }
        }
    }
}
