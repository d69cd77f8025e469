//! Under random pauses, edits, declines, outages and policies, every slot is accounted for exactly once.
//!
//! The slots that there should have been are worked out here, by arithmetic, from what was registered and when.

use std::collections::{BTreeMap, HashMap, HashSet};

use fastrand::Rng;
use horolog_core::{
    execution::Status,
    pause::PauseAction,
    report::{Assignment, Ending, Outcome},
    why::Verdict,
};
use jiff::{SignedDuration, Timestamp};

use crate::{
    harness::Site,
    rig::{EPOCH, Rig, admin, hello, key, second, seeds},
};

on_every_database!(every_slot_is_accounted_for_exactly_once);

const STEPS: usize = 150;
const SEEDS: u64 = 8;
const TRIGGERS: usize = 2;
/// More than it takes to run every slot of a story.
const ROUNDS_TO_WIND_UP: usize = 2_000;

async fn every_slot_is_accounted_for_exactly_once(site: Site) {
    let mut rig = Rig::new(site).await;
    for seed in seeds(SEEDS) {
        eprintln!("HOROLOG_TEST_SEED={seed}");
        let to_next_hour = 3_600_001 - rig.now.as_millisecond() % 3_600_000;
        rig.pass_millis(to_next_hour).await;
        let mut story = Story::new(&mut rig, seed);
        story.register().await;
        for _ in 0..STEPS {
            story.step().await;
        }
        story.wind_up().await;
        story.audit().await;
        story.rig.store.delete_group(&story.group, &admin()).await.unwrap();
    }
}

#[derive(Default)]
struct Trigger {
    every: i64,
    policy: &'static str,
    /// The seconds at which it had a slot.
    slots: Vec<i64>,
}

impl Trigger {
    /// How late a first attempt may start.
    fn deadline(&self) -> SignedDuration {
        match self.policy {
            "start_within: 2s" => SignedDuration::from_secs(2),
            "misfire: skip" => SignedDuration::from_secs(60),
            _ => SignedDuration::MAX,
        }
    }
}

struct Story<'a> {
    rig: &'a mut Rig,
    random: Rng,
    group: String,
    overlap: &'static str,
    triggers: [Trigger; TRIGGERS],
    /// Each is `group`, `job` or a trigger's key.
    paused: HashSet<String>,
    running: Vec<Assignment>,
    state: String,
}

fn seconds(instant: Timestamp) -> i64 {
    instant.as_second() - second(0).as_second()
}

impl<'a> Story<'a> {
    fn new(rig: &'a mut Rig, seed: u64) -> Self {
        Self {
            rig,
            random: Rng::with_seed(seed),
            group: format!("g{seed}"),
            overlap: ["queue", "skip", "replace", "allow"][seed as usize % 4],
            triggers: [2, 3].map(|every| Trigger { every, ..Trigger::default() }),
            paused: HashSet::new(),
            running: Vec::new(),
            state: "null".to_owned(),
        }
    }

    fn job(&self) -> String {
        format!("{}/job", self.group)
    }

    fn trigger(&self, index: usize) -> String {
        format!("{}/t{index}", self.group)
    }

    /// A trigger whose `every` is 0 is left out.
    async fn register(&mut self) {
        let listed = self.triggers.iter().enumerate().filter(|(_, trigger)| trigger.every > 0);
        let listed = listed.map(|(index, Trigger { every, policy, .. })| {
            format!("{{name: t{index}, every: {every}s, start: {EPOCH}, {policy}}}")
        });
        let (group, overlap, triggers) = (&self.group, self.overlap, listed.collect::<Vec<_>>().join(", "));
        let retry = "retry: {attempts: 2, backoff: 1s}";
        self.rig
            .apply(&format!(
                "jobs: [{{group: {group}, name: job, overlap: {overlap}, {retry}, triggers: [{triggers}]}}]"
            ))
            .await;
    }

    /// Never stops on a whole second, so that no change coincides with a slot.
    async fn pass(&mut self, millis: i64) {
        let from = seconds(self.rig.now);
        self.rig.pass_millis(millis + i64::from((self.rig.now.as_millisecond() + millis) % 1_000 == 0)).await;
        for trigger in self.triggers.iter_mut().filter(|trigger| trigger.every > 0) {
            trigger.slots.extend((from + 1..=seconds(self.rig.now)).filter(|second| second % trigger.every == 0));
        }
    }

    async fn step(&mut self) {
        let millis = if self.random.u8(..30) == 0 { self.random.i64(1..90_000) } else { self.random.i64(1..1_200) };
        self.pass(millis).await;
        let room = self.random.usize(..3);
        match self.random.u8(..100) {
            0..30 => self.take(self.rig.fire(room).await),
            30..50 => self.take(self.rig.dispatch(room + 1).await),
            50..64 => self.finish().await,
            64..70 => self.decline().await,
            70..72 => self.release().await,
            72..85 => self.action().await,
            85..90 => self.rig.sweep().await,
            90..98 => self.edit().await,
            _ => self.lose_worker().await,
        }
    }

    fn take(&mut self, started: Vec<Assignment>) {
        for assignment in started {
            assert!(assignment.scheduled_at <= self.rig.now, "early: {assignment:?}");
            if assignment.number == 1 {
                self.check_first_attempt(&assignment);
            }
            if self.overlap != "allow" {
                assert_eq!((&self.running, &assignment.state), (&vec![], &self.state));
            }
            self.running.push(assignment);
        }
    }

    fn check_first_attempt(&self, assignment: &Assignment) {
        let held = ["group", "job", &assignment.trigger].iter().any(|pause| self.paused.contains(*pause));
        assert!(!held, "started while paused: {assignment:?}");
        let index = (0..TRIGGERS).find(|&index| self.trigger(index) == assignment.trigger).unwrap();
        let trigger = &self.triggers[index];
        assert!(trigger.every > 0, "started without its trigger: {assignment:?}");
        let lateness = self.rig.now.duration_since(assignment.scheduled_at);
        assert!(lateness <= trigger.deadline(), "started {lateness:#} late: {assignment:?}");
    }

    async fn decline(&mut self) {
        if self.running.is_empty() {
            return;
        }
        let assignment = self.running.swap_remove(self.random.usize(..self.running.len()));
        self.rig.decline(&assignment).await;
        self.check_declined(&assignment).await;
    }

    /// The worker leaves without having received what was sent to it.
    async fn release(&mut self) {
        self.rig.store.release(self.rig.lease).await.unwrap();
        self.greet_heir().await;
        for assignment in std::mem::take(&mut self.running) {
            self.check_declined(&assignment).await;
        }
    }

    async fn check_declined(&self, assignment: &Assignment) {
        let account = self.rig.store.execution(assignment.execution, &admin()).await.unwrap();
        assert_eq!(account.record.attempts.len() as u32, assignment.number - 1, "{account:?}");
        if assignment.number == 1 {
            let number = assignment.execution.number;
            let seats = self.rig.count(&format!("executions WHERE id = {number} AND seat IS NOT NULL")).await;
            let holds = self.rig.count(&format!("jobs WHERE hold_id = {number} AND hold_until IS NULL")).await;
            assert_eq!((seats, holds), (0, 0), "it still holds its job: {account:?}");
        }
    }

    async fn finish(&mut self) {
        if self.running.is_empty() {
            return;
        }
        let assignment = self.running.swap_remove(self.random.usize(..self.running.len()));
        if self.random.u8(..4) == 0 {
            return self.rig.report(&assignment, Outcome::of(Ending::Failed, "by chance")).await;
        }
        let state = assignment.attempt.fence.to_string();
        self.rig.succeed(&assignment, &state).await;
        if self.rig.store.execution(assignment.execution, &admin()).await.unwrap().status == Status::Succeeded {
            self.state = state;
        }
    }

    async fn action(&mut self) {
        let index = self.random.usize(..TRIGGERS);
        let pausing = self.paused.is_empty() || self.random.u8(..4) == 0;
        let action = if pausing { PauseAction::Pause } else { PauseAction::Resume { catch_up: self.random.bool() } };
        let targets = ["group".to_owned(), "job".to_owned(), self.trigger(index)];
        let mut targets: Vec<_> = if pausing { targets.into() } else { self.paused.iter().cloned().collect() };
        targets.retain(|target| !pausing || self.triggers[index].every > 0 || !target.contains('/'));
        targets.sort();
        let target = targets.swap_remove(self.random.usize(..targets.len()));
        self.set(target, action).await;
    }

    async fn set(&mut self, target: String, action: PauseAction<'_>) {
        let store = &self.rig.store;
        match &*target {
            "group" => store.set_group_pause(&self.group, action, "ada").await.map(drop),
            "job" => store.set_job_pause(&key(&self.job()), action, &admin()).await.map(drop),
            trigger => store.set_trigger_pause(&key(trigger), action, &admin()).await.map(drop),
        }
        .unwrap();
        if action == PauseAction::Pause {
            self.paused.insert(target);
        } else {
            self.paused.remove(&target);
        }
    }

    async fn edit(&mut self) {
        const POLICIES: [&str; 5] =
            ["", "misfire: fire_all", "misfire: fire_all, max_catch_up: 3", "misfire: skip", "start_within: 2s"];
        let index = self.random.usize(..TRIGGERS);
        self.triggers[index].policy = POLICIES[self.random.usize(..POLICIES.len())];
        if self.random.bool() {
            self.triggers[index].every = self.random.i64(0..6);
        }
        if self.triggers[index].every == 0 {
            self.paused.remove(&self.trigger(index));
        }
        self.register().await;
    }

    async fn greet_heir(&mut self) {
        let heir = hello(&format!("worker at {}", self.rig.now), 1);
        self.rig.lease = self.rig.store.greet(&heir).await.unwrap().lease;
    }

    async fn lose_worker(&mut self) {
        self.greet_heir().await;
        self.pass(1).await;
        // The heir's lease was renewed a millisecond after the other's.
        let as_of = self.rig.now + SignedDuration::from_micros(3_599_999_500);
        assert_eq!(self.rig.reap(as_of, second(-3_600)).await.len(), 1);
        self.running.clear();
    }

    /// With the clock standing still, everything that is owed must get done.
    async fn wind_up(&mut self) {
        let mut paused: Vec<_> = self.paused.iter().cloned().collect();
        paused.sort();
        for target in paused {
            self.pass(1).await;
            let catch_up = self.random.bool();
            self.set(target, PauseAction::Resume { catch_up }).await;
        }
        // Long enough for any retry to be due.
        self.pass(5_000).await;
        for _ in 0..ROUNDS_TO_WIND_UP {
            for assignment in std::mem::take(&mut self.running) {
                self.rig.succeed(&assignment, "0").await;
            }
            self.running = self.rig.start().await;
            let work_ahead = self.rig.work_ahead().await;
            if self.running.is_empty()
                && work_ahead.queues.is_empty()
                && work_ahead.next_due.is_none_or(|due| due > work_ahead.now)
            {
                return assert_eq!(self.rig.count("executions").await, 0, "something is stuck");
            }
        }
        panic!("the work never runs out: {:?}", self.rig.work_ahead().await);
    }

    async fn audit(&mut self) {
        let executions = self.rig.executions(&self.job()).await;
        for (index, trigger) in self.triggers.iter().enumerate() {
            let name = self.trigger(index);
            let mut accounts: BTreeMap<i64, usize> = trigger.slots.iter().map(|&slot| (slot, 0)).collect();
            let mut statuses = HashMap::new();
            for execution in executions.iter().filter(|execution| execution.record.trigger == name) {
                let slot = seconds(execution.id.due_at);
                *accounts.get_mut(&slot).unwrap_or_else(|| panic!("{name} had no slot at {slot}: {execution:?}")) += 1;
                statuses.insert(slot, execution.status);
            }
            let skips = format!(
                "SELECT first_slot, last_slot FROM skips JOIN trigger_definitions d ON d.id = trigger_id WHERE d.key = '{name}'"
            );
            for skip in self.rig.numbers(&skips).await {
                let [first, last] =
                    [skip[0], skip[1]].map(|micros| seconds(Timestamp::from_microsecond(micros).unwrap()));
                assert!(
                    accounts.contains_key(&first) && accounts.contains_key(&last),
                    "{name} skipped {first}..={last}"
                );
                accounts.range_mut(first..=last).for_each(|(_, count)| *count += 1);
            }
            let wrong: Vec<_> = accounts.iter().filter(|&(_, &count)| count != 1).collect();
            assert!(wrong.is_empty(), "slots of {name}, and how often each is accounted for: {wrong:?}");
            for slot in self.random.choose_multiple(trigger.slots.iter().copied(), 12) {
                let answer = self.rig.why(&name, second(slot)).await;
                let agrees = match statuses.get(&slot) {
                    Some(&status) => {
                        answer.verdict == Verdict::Status(status)
                            || answer.verdict == Verdict::Paused && status == Status::Skipped
                    }
                    None => matches!(answer.verdict, Verdict::Paused | Verdict::Status(Status::Skipped)),
                };
                assert!(agrees && answer.slot == Some(second(slot)), "{name} at {}: {answer:?}", second(slot));
            }
        }
    }
}
