//! An execution whose first attempt is declined has not started, and is judged like any that waits.

use horolog_core::{execution::Status, pause::PauseAction, report::Assignment};

use crate::{
    harness::Site,
    rig::{EPOCH, Rig, admin, key, second, single},
};

on_every_database!(
    a_declined_execution_waits_out_a_pause,
    a_declined_execution_waits_out_a_pause_though_its_trigger_has_fired_again,
    a_declined_execution_is_skipped_once_it_is_too_late,
    a_declined_execution_follows_a_renamed_handler,
);

fn minutely(method: &str, policy: &str) -> String {
    format!("jobs: [{{group: g, name: a, method: {method}, triggers: [{{every: 1m, start: {EPOCH}, {policy}}}]}}]")
}

async fn first_slot_sent(site: Site, policy: &str) -> (Rig, Assignment) {
    let mut rig = Rig::new(site).await;
    rig.apply(&minutely("old", policy)).await;
    rig.pass(60).await;
    let sent = single(rig.start().await);
    (rig, sent)
}

/// Returns what starts after the resume.
async fn pause_for_a_while(rig: &mut Rig) -> Assignment {
    rig.store.set_job_pause(&key("g/a"), PauseAction::Pause, &admin()).await.unwrap();
    for _ in 0..3 {
        rig.pass(6).await;
        assert_eq!(rig.start().await, []);
    }
    rig.store.set_job_pause(&key("g/a"), PauseAction::Resume { catch_up: true }, &admin()).await.unwrap();
    rig.pass(6).await;
    single(rig.start().await)
}

async fn a_declined_execution_waits_out_a_pause(site: Site) {
    let (mut rig, sent) = first_slot_sent(site, "").await;
    rig.decline(&sent).await;
    let again = pause_for_a_while(&mut rig).await;
    assert_eq!((again.execution, again.number), (sent.execution, 1));
}

async fn a_declined_execution_waits_out_a_pause_though_its_trigger_has_fired_again(site: Site) {
    let (mut rig, sent) = first_slot_sent(site, "misfire: fire_all").await;
    rig.pass(60).await;
    assert_eq!(rig.start().await, []);
    rig.decline(&sent).await;

    let again = pause_for_a_while(&mut rig).await;
    assert_eq!((again.execution, again.number), (sent.execution, 1));
    rig.succeed(&again, "1").await;
    assert_eq!(single(rig.start().await).scheduled_at, second(120));
}

async fn a_declined_execution_is_skipped_once_it_is_too_late(site: Site) {
    let (mut rig, sent) = first_slot_sent(site, "start_within: 5s").await;
    rig.decline(&sent).await;
    rig.pass(6).await;
    assert_eq!(rig.start().await, []);
    assert_eq!(rig.statuses("g/a").await, [Status::Skipped]);
    rig.pass(54).await;
    assert_eq!(single(rig.start().await).scheduled_at, second(120));
}

async fn a_declined_execution_follows_a_renamed_handler(site: Site) {
    let (mut rig, sent) = first_slot_sent(site, "").await;
    rig.decline(&sent).await;
    rig.apply(&minutely("new", "")).await;
    rig.pass(1).await;
    let again = single(rig.start().await);
    assert_eq!((again.execution, again.number, &*again.handler.method), (sent.execution, 1, "new"));
}
