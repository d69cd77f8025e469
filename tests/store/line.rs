//! The line of a stateful job keeps moving, however slow the node is and however long the line.

use std::collections::BTreeSet;

use horolog_core::flow::Spread;
use horolog_core::instant::TimeRange;
use horolog_store::{Claim, Request};

use crate::{
    harness::Site,
    rig::{EPOCH, Rig, Room, admin, key, list, second, single},
};

on_every_database!(
    triggers_that_are_overtaken_in_every_round_still_run,
    a_slot_that_overtakes_another_does_not_pass_an_older_execution,
    frequent_triggers_pass_an_execution_that_no_worker_takes,
    a_long_line_is_rerouted_and_deleted_in_batches,
);

fn job_with_triggers(periods: &[u32]) -> String {
    let triggers = list(periods.len(), |n| format!("{{name: t{n}, every: {}ms, start: {EPOCH}}}", periods[n]));
    format!("jobs: [{{group: g, name: a, triggers: {triggers}}}]")
}

async fn triggers_that_are_overtaken_in_every_round_still_run(site: Site) {
    let mut rig = Rig::new(site).await;
    for periods in [vec![500, 700], (500..530).collect()] {
        rig.apply(&job_with_triggers(&periods)).await;
        let mut served = BTreeSet::new();
        for _ in 0..10 {
            rig.pass(1).await;
            assert_eq!(rig.fire(0).await, []);
            rig.pass_millis(1_130).await;
            let started = single(rig.dispatch(1).await);
            rig.succeed(&started, "1").await;
            served.insert(started.trigger);
        }
        assert!(served.len() > 1, "{served:?}");
    }
}

async fn a_slot_that_overtakes_another_does_not_pass_an_older_execution(site: Site) {
    let mut rig = Rig::new(site).await;
    rig.apply(&job_with_triggers(&[1_000])).await;
    rig.pass(1).await;
    assert_eq!(rig.fire(0).await, []);
    let manual = rig.run("g/a").await;
    rig.pass(1).await;

    let first = single(rig.dispatch(1).await);
    assert_eq!(first.execution, manual);
    rig.succeed(&first, "1").await;
    assert_eq!(single(rig.dispatch(1).await).scheduled_at, second(2));
}

async fn frequent_triggers_pass_an_execution_that_no_worker_takes(site: Site) {
    let mut rig = Rig::new(site).await;
    let unoffered = format!("{{name: unoffered, method: {}, at: {}}}", Room::UNOFFERED, second(1));
    let frequent = |name| format!("{{name: {name}, every: 1s, start: {}}}", second(2));
    let (one, other) = (frequent("one"), frequent("other"));
    rig.apply(&format!("jobs: [{{group: g, name: a, triggers: [{unoffered}, {one}, {other}]}}]")).await;
    rig.pass(1).await;
    assert_eq!(rig.fire(1).await, []);
    let stuck = rig.work_ahead().await.queues[0].id;

    let mut runs = 0;
    for _ in 0..20 {
        rig.pass(1).await;
        let mut started = rig.fire(1).await;
        // A node claims nothing from a queue that its workers cannot serve.
        let served = rig.work_ahead().await.queues.into_iter().filter(|head| head.id != stuck);
        let claims: Vec<_> = served.map(|head| Claim { queue: head.id, limit: 1, is_sample: false }).collect();
        started.extend(rig.store.dispatch(&claims, &mut Room::new(rig.lease, 1)).await.unwrap().started.assignments);
        for assignment in started {
            rig.succeed(&assignment, "1").await;
            runs += 1;
        }
    }
    assert!(runs >= 3, "{runs} in 20 s, though one may pass every 5 s");
}

async fn a_long_line_is_rerouted_and_deleted_in_batches(site: Site) {
    const LINE: i64 = 1_800;
    let job = |method| format!("jobs: [{{group: g, name: a, method: {method}, triggers: [{{cron: '0 0 * * * ?'}}]}}]");
    let rig = Rig::new(site).await;
    rig.apply(&job("old")).await;
    for _ in 0..2 {
        let range = TimeRange { from: second(-3_600 * LINE / 2), through: second(-1) };
        rig.store.backfill(&key("g/a"), None, range, Spread::Once, Request { caller: &admin(), id: "" }).await.unwrap();
    }
    let old_queue = format!("executions WHERE queue = {}", rig.work_ahead().await.queues[0].id.queue);
    assert_eq!(rig.count(&old_queue).await, LINE);

    rig.apply(&job("new")).await;
    assert!(rig.count(&old_queue).await > 0, "one transaction took the whole line");
    let running = single(rig.dispatch(1).await);
    assert_eq!(running.handler.method, "new");
    rig.sweep().await;
    assert_eq!((rig.count(&old_queue).await, rig.count("executions").await), (0, LINE));

    rig.store.delete_job(&key("g/a"), None, &admin()).await.unwrap();
    rig.succeed(&running, "1").await;
    assert_eq!((rig.count("executions").await, rig.count("history WHERE status = 'cancelled'").await), (0, LINE - 1));
    assert_eq!(rig.numbers("SELECT started, orphaned, in_line, queued FROM jobs").await, [[0; 4]]);
}
