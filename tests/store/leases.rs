//! Leases, fences and stale reports.

use horolog_core::{
    access::Scope,
    execution::Status,
    log::LogChunk,
    report::{Ending, Outcome},
};
use horolog_schedule::Length;
use horolog_store::{AttemptCheck, CheckedRecords, Hello, LogPlace, Report, WorkerReport};

use crate::{
    harness::Site,
    rig::{EPOCH, Rig, Room, admin, assert_refused, held, hello, node, second, single},
};

on_every_database!(
    a_slot_fires_once_and_never_early,
    a_resumed_lease_is_sent_what_never_arrived_and_voids_the_old_stream,
    an_expired_lease_runs_the_work_again_and_the_stale_result_changes_nothing,
    a_lease_is_spared_for_its_length_after_an_outage,
    a_long_lease_lapses_by_the_uptime_of_the_whole_cluster,
    a_handler_cannot_ask_for_less_than_the_shortest_delay,
    only_the_holder_reports_on_an_attempt,
    giving_up_a_lease_uses_no_attempt,
    a_log_that_is_sent_twice_is_stored_once,
    a_lease_passes_to_a_new_token_only_if_that_reaches_as_far,
);

async fn every_minute(site: Site) -> Rig {
    let mut rig = Rig::new(site).await;
    rig.apply(&format!("jobs: [{{group: g, name: a, triggers: [{{every: 1m, start: {EPOCH}}}]}}]")).await;
    rig.pass(60).await;
    rig
}

async fn a_slot_fires_once_and_never_early(site: Site) {
    let mut rig = every_minute(site).await;
    let first = single(rig.start().await);
    assert_eq!((first.scheduled_at, &*first.state), (second(60), "null"));
    rig.succeed(&first, "1").await;
    rig.pass_millis(59_998).await;
    assert_eq!(rig.start().await, []);

    rig.pass_millis(1).await;
    let next = single(rig.start().await);
    assert_eq!((next.scheduled_at, &*next.state), (second(120), "1"));
    assert!(next.attempt.fence > first.attempt.fence);
}

async fn a_resumed_lease_is_sent_what_never_arrived_and_voids_the_old_stream(site: Site) {
    let mut rig = every_minute(site).await;
    let sent = single(rig.start().await);

    let resumed = rig.store.greet(&hello("worker", 2)).await.unwrap();
    assert_eq!((resumed.lease.worker, resumed.missing), (rig.lease.worker, vec![sent.clone()]));
    let holding = rig.store.greet(&Hello { held: [sent.attempt].into(), ..hello("worker", 4) }).await.unwrap();
    assert_eq!(holding.missing, []);
    assert_refused(rig.store.greet(&hello("worker", 3)).await, "later stream");

    rig.succeed(&sent, "1").await;
    rig.pass(60).await;
    assert_eq!(rig.store.renew(&[rig.lease.stream, holding.lease.stream]).await.unwrap(), [holding.lease.stream]);
    let late = rig.store.fire(10, &mut Room::new(rig.lease, 1)).await.unwrap().started;
    assert_eq!((late.departed, late.assignments), (vec![rig.lease.worker], vec![]));
    assert_eq!(rig.statuses("g/a").await, [Status::Succeeded]);
}

async fn an_expired_lease_runs_the_work_again_and_the_stale_result_changes_nothing(site: Site) {
    let mut rig = every_minute(site).await;
    let stale = single(rig.start().await);
    rig.lease = rig.store.greet(&hello("heir", 1)).await.unwrap().lease;
    rig.pass(3_599).await;
    assert!(rig.reap(rig.now, second(0)).await.is_empty());
    rig.pass(1).await;
    assert_eq!(rig.reap(rig.now, second(0)).await, ["worker"]);

    let again = single(rig.dispatch(1).await);
    assert_eq!((again.execution, again.idempotency_key, again.number), (stale.execution, stale.idempotency_key, 2));
    assert!(again.attempt.fence > stale.attempt.fence);
    let checks = rig.store.attempt_checks(&[held(&stale), held(&again)], &mut CheckedRecords::default()).await.unwrap();
    assert!(matches!(checks[..], [AttemptCheck::Unwanted(_), AttemptCheck::Wanted]));
    rig.succeed(&stale, "\"stale\"").await;
    assert_eq!((rig.statuses("g/a").await, &*rig.state("g/a").await), (vec![Status::Running], "null"));
    rig.succeed(&again, "\"fresh\"").await;
    assert_eq!(rig.state("g/a").await, "\"fresh\"");
}

async fn a_lease_is_spared_for_its_length_after_an_outage(site: Site) {
    let mut rig = Rig::new(site).await;
    rig.store.greet(&hello("silent", 1)).await.unwrap();
    rig.pass(5_000).await;
    let back = rig.now;
    rig.pass(3_599).await;
    assert!(rig.reap(rig.now, back).await.is_empty());
    rig.pass(1).await;
    assert_eq!(rig.reap(rig.now, back).await, ["silent"]);
}

async fn a_long_lease_lapses_by_the_uptime_of_the_whole_cluster(site: Site) {
    let mut rig = Rig::new(site).await;
    rig.store.greet(&Hello { lease: Length::from_secs(60), ..hello("silent", 1) }).await.unwrap();
    let stretch = rig.store.node_up(&node("earlier")).await.unwrap();
    for _ in 0..20 {
        rig.pass(2).await;
        assert!(rig.store.beat(stretch, rig.now, false).await.unwrap().is_some());
    }
    // Forty seconds of the lease have been served, and the outage serves none.
    rig.pass(500).await;
    let back = rig.now;
    rig.pass(19).await;
    assert!(rig.reap(rig.now, back).await.is_empty());
    rig.pass(1).await;
    assert_eq!(rig.reap(rig.now, back).await, ["silent"]);
}

async fn a_handler_cannot_ask_for_less_than_the_shortest_delay(site: Site) {
    let mut rig = Rig::new(site).await;
    rig.apply(&format!("jobs: [{{group: g, name: a, triggers: [{{delay: 1m, start: {}}}]}}]", second(1))).await;
    rig.pass(1).await;
    let hasty = Outcome { next_in: Some(Length::from_millis(1)), ..Outcome::default() };
    rig.report(&single(rig.start().await), hasty).await;
    rig.pass_millis(99).await;
    assert_eq!(rig.start().await, []);
    rig.pass_millis(1).await;
    assert_eq!(single(rig.start().await).scheduled_at, rig.now);
}

async fn only_the_holder_reports_on_an_attempt(site: Site) {
    let rig = every_minute(site).await;
    let running = single(rig.start().await);
    let other = rig.store.greet(&hello("other", 1)).await.unwrap().lease.worker;
    let log = Report::Log(LogChunk { attempt: running.attempt, offset: 0, text: "forged".to_owned() });
    let result = Report::Result(running.attempt, Outcome::of(Ending::Failed, "forged"));
    rig.store
        .complete(&[WorkerReport { worker: other, report: &log }, WorkerReport { worker: other, report: &result }])
        .await
        .unwrap();
    assert_eq!((rig.statuses("g/a").await, rig.count("logs").await), (vec![Status::Running], 0));
}

async fn giving_up_a_lease_uses_no_attempt(site: Site) {
    let mut rig = every_minute(site).await;
    let unreceived = single(rig.start().await);
    rig.store.release(rig.lease).await.unwrap();
    rig.lease = rig.store.greet(&hello("heir", 1)).await.unwrap().lease;
    rig.pass(1).await;
    let again = single(rig.start().await);
    assert_eq!((again.execution, again.number), (unreceived.execution, 1));
}

async fn a_log_that_is_sent_twice_is_stored_once(site: Site) {
    let rig = every_minute(site).await;
    let running = single(rig.start().await);
    for (offset, text) in [(0, "one\0"), (0, "one\0"), (4, "二\n"), (0, "one\0")] {
        let chunk = Report::Log(LogChunk { attempt: running.attempt, offset, text: text.to_owned() });
        rig.store.complete(&[WorkerReport { worker: running.worker, report: &chunk }]).await.unwrap();
    }
    let page = rig.store.log(running.execution, None, LogPlace::default(), &admin()).await.unwrap();
    assert_eq!((&*page.text, page.attempt, page.more, page.ended), ("one\u{fffd}二\n", 1, false, false));
    rig.succeed(&running, "1").await;
    let rest = rig.store.log(running.execution, None, page.next, &admin()).await.unwrap();
    assert_eq!((&*rest.text, rest.ended), ("", true));
}

async fn a_lease_passes_to_a_new_token_only_if_that_reaches_as_far(site: Site) {
    let rig = every_minute(site).await;
    let heir = |name: &str| Hello { former_lease_hash: Some("worker".to_owned()), ..hello(name, 2) };
    let mut narrow = heir("narrow");
    narrow.offer.scope = Scope(["other".to_owned()].into());

    assert_ne!(rig.store.greet(&narrow).await.unwrap().lease.worker, rig.lease.worker);
    assert_eq!(rig.store.greet(&heir("wide")).await.unwrap().lease.worker, rig.lease.worker);
}
