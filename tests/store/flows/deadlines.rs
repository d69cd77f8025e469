//! Which slots and attempts are reported as late.

use super::{assert_says, minutely, of};
use crate::{
    harness::Site,
    rig::{EPOCH, Rig, single},
};

on_every_database!(
    a_slot_is_late_once_whatever_kept_it_from_succeeding,
    a_long_attempt_is_reported_once_and_goes_on,
    each_slot_behind_an_upstream_that_cannot_start_is_late
);

const NOTIFY: &str = "notify: {webhooks: [ops], events: [late]}";

/// The alerts that have been raised since the last call, sorted.
async fn late(rig: &Rig) -> Vec<String> {
    while rig.store.report_late_slots().await.unwrap() {}
    let alerts = rig.texts("SELECT alert FROM alerts ORDER BY alert").await;
    rig.execute("DELETE FROM alerts").await;
    alerts
}

async fn a_slot_is_late_once_whatever_kept_it_from_succeeding(site: Site) {
    let mut rig = Rig::new(site).await;
    let within = format!("{NOTIFY}, triggers: [{{every: 1m, start: {EPOCH}, finish_within: 10s}}]");
    rig.apply(&format!(
        "jobs:
- {{name: a-failed, {within}}}
- {{name: b-paused, paused: true, {within}}}
- {{name: c-running, {within}}}
- {{name: d-unoffered, method: unoffered, {within}}}
- {{name: e-waiting, {NOTIFY}, triggers: [{{after: [c-running], finish_within: 10s}}]}}
- {{name: punctual, {within}}}"
    ))
    .await;
    rig.pass(60).await;
    let started = rig.go().await;
    rig.fail(of(&started, "a-failed")).await;
    rig.succeed(of(&started, "punctual"), "0").await;
    rig.pass(9).await;
    rig.go().await;
    assert_eq!(late(&rig).await, [""; 0]);

    rig.pass(2).await;
    let alerts = late(&rig).await;
    assert_eq!(alerts.len(), 5, "{alerts:#?}");
    for (alert, reason) in
        alerts.iter().zip(["no ink", "paused", "running", "none is connected", "waits for job DEFAULT/c-running"])
    {
        assert_says(alert, reason);
    }
    rig.succeed(of(&started, "c-running"), "0").await;
    rig.finish_all().await;
    assert_eq!((late(&rig).await, rig.count("deadlines").await), (vec![], 0));
}

async fn a_long_attempt_is_reported_once_and_goes_on(site: Site) {
    let mut rig = Rig::new(site).await;
    rig.apply(&format!("jobs: [{{name: a, warn_after: 10s, {NOTIFY}, triggers: [{}]}}]", minutely())).await;
    rig.pass(60).await;
    let running = single(rig.go().await);
    for expected in [0, 1, 0] {
        rig.pass(6).await;
        rig.go().await;
        assert_eq!(late(&rig).await.len(), expected);
    }
    rig.succeed(&running, "1").await;
    assert_eq!(rig.state("a").await, "1");
}

async fn each_slot_behind_an_upstream_that_cannot_start_is_late(site: Site) {
    let mut rig = Rig::new(site).await;
    let every = minutely();
    rig.apply(&format!(
        "jobs:
- {{name: a, method: unoffered, triggers: [{every}]}}
- {{name: b, {NOTIFY}, triggers: [{{after: [a], finish_within: 10s}}]}}"
    ))
    .await;
    rig.pass(15).await;
    for _ in 0..3 {
        for seconds in [45, 15] {
            rig.pass(seconds).await;
            rig.go().await;
        }
        assert_eq!(late(&rig).await.len(), 1);
    }
}
