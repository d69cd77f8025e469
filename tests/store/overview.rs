//! What the store tells people ahead of a write, and about what needs their attention.

use horolog_core::{access::Scope, instant::TimeRange, pause::PauseAction};
use horolog_store::{ExecutionFilter, Writing};
use jiff::Timestamp;

use crate::{
    harness::Site,
    rig::{EPOCH, Rig, admin, definitions, key, second, seeds, single, through_the_api},
};

on_every_database!(
    a_trial_gives_the_runs_that_follow_the_write,
    a_paused_execution_hides_none_that_waits_behind_it,
    skipped_slots_are_counted_in_their_periods_and_paused_ones_are_not,
    the_repeats_of_a_manual_run_are_its_own,
);

/// Lets time pass in steps of 10 s, and returns the slots that run meanwhile.
async fn slots_within(rig: &mut Rig, seconds: i64) -> Vec<Timestamp> {
    let mut slots = Vec::new();
    for step in 0..=seconds / 10 {
        rig.pass(if step == 0 { 0 } else { 10 }).await;
        while let Some(assignment) = rig.start().await.pop() {
            rig.succeed(&assignment, "0").await;
            slots.push(assignment.scheduled_at);
        }
    }
    slots
}

async fn a_trial_gives_the_runs_that_follow_the_write(site: Site) {
    const SECONDS: i64 = 60;
    let mut rig = Rig::new(site).await;
    let mut at_once = 0;
    for seed in seeds(2) {
        let mut random = fastrand::Rng::with_seed(seed);
        for _ in 0..12 {
            let past = rig.now - jiff::SignedDuration::from_secs(random.i64(0..100));
            let when = [
                "every: 20s".to_owned(),
                "every: 1 week".to_owned(),
                "every: 20s, count: 2".to_owned(),
                format!("every: 30s, start: {EPOCH}"),
                "cron: '0/20 * * * * ?'".to_owned(),
                format!("at: '{past:.0}'"),
            ];
            let policy = ["", "misfire: fire_all", "start_within: 15s"];
            let (when, policy) = (random.choice(when).unwrap(), random.choice(policy).unwrap());
            let written = definitions(&format!("jobs: [{{name: j{seed}, triggers: [{{{when}, {policy}}}]}}]"));

            let trial = Writing { validate_only: true, coming_runs: 50, ..through_the_api() };
            let mut foretold = rig.store.define(&written, &trial).await.unwrap().coming.remove(0).slots;
            at_once += foretold.iter().filter(|&&slot| slot <= rig.now).count();
            rig.store.define(&written, &through_the_api()).await.unwrap();
            let ran = slots_within(&mut rig, SECONDS).await;

            foretold.retain(|&slot| slot <= rig.now);
            assert_eq!(foretold, ran, "seed {seed}: {when}, {policy}");
            // Nothing fires meanwhile, so the next write may find slots that are owed.
            rig.pass(random.i64(0..70)).await;
        }
        rig.store.delete_job(&key(&format!("j{seed}")), None, &admin()).await.unwrap();
    }
    assert!(at_once > 0);
}

async fn a_paused_execution_hides_none_that_waits_behind_it(site: Site) {
    let mut rig = Rig::new(site).await;
    let job = |name, at| format!("{{name: {name}, method: unoffered, triggers: [{{at: {}}}]}}", second(at));
    rig.apply(&format!("jobs: [{{name: later, method: unoffered}}, {}, {}]", job("older", 2), job("newer", 3))).await;
    rig.run_later("later", 1, "").await;
    rig.pass(60).await;
    assert_eq!(rig.go().await, []);
    let overdue = async || {
        let troubles = rig.store.troubles(&Scope::default(), 9).await.unwrap();
        Vec::from_iter(troubles.overdue.into_iter().map(|view| view.job.name))
    };

    for (paused, next) in [("later", "older"), ("older", "newer")] {
        assert_eq!(overdue().await, [paused]);
        rig.pause(paused).await;
        assert_eq!(overdue().await, [next]);
    }
}

async fn skipped_slots_are_counted_in_their_periods_and_paused_ones_are_not(site: Site) {
    let mut rig = Rig::new(site).await;
    let job = |group| format!("{{group: {group}, name: a, triggers: [{{every: 10s, start: {EPOCH}}}]}}");
    rig.apply(&format!("jobs: [{}, {}]", job("behind"), job("paused"))).await;
    rig.pause("paused/a").await;
    rig.pass(100).await;
    rig.store.set_job_pause(&key("paused/a"), PauseAction::Resume { catch_up: false }, &admin()).await.unwrap();
    assert_eq!(single(rig.start().await).scheduled_at, second(100));
    let periods =
        [(25, 44), (45, 200)].map(|(from, through)| TimeRange { from: second(from), through: second(through) });

    for (scope, counts) in [(Scope::default(), [2, 5]), (Scope(["paused".to_owned()].into()), [0, 0])] {
        let skipped = rig.store.skipped_slots(&scope, periods.into()).await.unwrap();
        assert_eq!((skipped.counts, skipped.is_incomplete), (counts.into(), false));
    }
}

async fn the_repeats_of_a_manual_run_are_its_own(site: Site) {
    let mut rig = Rig::new(site).await;
    rig.apply("jobs: [{name: a}]").await;
    let mut chains = [vec![rig.run("a").await], vec![rig.run("a").await]];
    for _ in 0..2 {
        rig.finish_all().await;
        rig.pass(1).await;
        for chain in &mut chains {
            chain.push(rig.retry(*chain.last().unwrap()).await.unwrap());
        }
    }

    for (chain, &id) in chains.iter().flat_map(|chain| chain.iter().map(move |id| (chain, id))) {
        let filter = ExecutionFilter { same_work_as: Some(id), is_oldest_first: true, ..ExecutionFilter::default() };
        let found = rig.store.executions(&filter, 100).await.unwrap().found;
        assert_eq!(Vec::from_iter(found.iter().map(|view| view.id)), *chain);
    }
}
