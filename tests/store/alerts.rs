//! Which endings and waits raise an alert.

use horolog_core::key::Handler;
use horolog_schedule::Length;

use crate::{
    harness::Site,
    rig::{EPOCH, Rig, admin, hello, key, single},
};

on_every_database!(
    only_a_run_that_began_after_a_failure_recovers_from_it,
    another_triggers_success_is_no_recovery_while_the_failing_one_is_there,
    a_manual_run_is_missed_for_want_of_a_worker_but_not_for_waiting_its_turn,
);

const NOTIFY: &str = "notify: {webhooks: [ops]}";

async fn only_a_run_that_began_after_a_failure_recovers_from_it(site: Site) {
    let mut rig = Rig::new(site).await;
    rig.apply(&format!("jobs: [{{name: a, overlap: allow, {NOTIFY}}}]")).await;
    rig.run("a").await;
    rig.run("a").await;
    let siblings = rig.start().await;
    rig.pass(1).await;

    rig.fail(&siblings[0]).await;
    rig.succeed(&siblings[1], "0").await;
    assert_eq!(rig.events().await, ["failed"]);

    rig.run("a").await;
    rig.succeed(&single(rig.start().await), "0").await;
    assert_eq!(rig.events().await, ["failed", "recovered"]);
}

async fn another_triggers_success_is_no_recovery_while_the_failing_one_is_there(site: Site) {
    let mut rig = Rig::new(site).await;
    let triggers = format!("[{{name: bad, every: 1m, start: {EPOCH}, priority: 9}}, {{every: 1m, start: {EPOCH}}}]");
    rig.apply(&format!("jobs: [{{name: a, {NOTIFY}, triggers: {triggers}}}]")).await;
    rig.pass(60).await;

    rig.fail(&single(rig.start().await)).await;
    rig.succeed(&single(rig.start().await), "0").await;
    assert_eq!(rig.events().await, ["failed"]);

    rig.store.delete_trigger(&key("bad"), None, &admin()).await.unwrap();
    rig.pass(60).await;
    rig.succeed(&single(rig.start().await), "0").await;
    assert_eq!(rig.events().await, ["failed", "recovered"]);
}

async fn a_manual_run_is_missed_for_want_of_a_worker_but_not_for_waiting_its_turn(site: Site) {
    let mut rig = Rig::new(site).await;
    let mut offering = hello("offering", 1);
    offering.offer.handlers.insert(Handler::new("a", "b"));
    offering.offer.capacity = 1;
    rig.store.greet(&offering).await.unwrap();
    rig.apply(&format!("jobs: [{{name: queued, {NOTIFY}}}, {{name: stranded, method: unoffered, {NOTIFY}}}]")).await;
    rig.run("queued").await;
    rig.run("queued").await;
    let first = single(rig.start().await);
    rig.run("stranded").await;
    rig.pass(600).await;
    rig.succeed(&first, "0").await;

    for _ in 0..2 {
        rig.store.report_overdue(Length::from_secs(300)).await.unwrap();
    }

    assert_eq!(rig.events().await, ["missed"]);
    assert!(rig.texts("SELECT alert FROM alerts").await[0].contains("a.unoffered, and none is connected"));
}
