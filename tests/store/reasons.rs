//! A slot keeps the reason that it had, and `why` tells all that became of it.

use horolog_core::{
    execution::Status,
    key::Handler,
    pause::PauseAction,
    route::Offer,
    why::{Answer, OriginalVerdict, Verdict},
};
use horolog_store::Hello;

use crate::{
    harness::Site,
    rig::{EPOCH, Rig, admin, hello, key, second, single},
};

on_every_database!(
    a_pause_or_a_deletion_leaves_earlier_slots_their_reason,
    a_manual_run_during_a_pause_does_not_replace_the_execution_that_was_in_the_way,
    no_worker_being_connected_differs_from_none_being_free,
    a_slot_that_was_run_again_has_the_later_outcome_and_keeps_the_first,
    every_trigger_that_shares_a_slot_is_answered_for,
    what_was_not_there_is_not_said_to_lack_a_trigger,
    paused_work_is_not_overdue_and_a_resume_says_what_it_drops,
);

const SKIPPED: Verdict = Verdict::Status(Status::Skipped);

async fn every_minute(site: Site) -> Rig {
    let mut rig = Rig::new(site).await;
    rig.apply(&format!("jobs: [{{group: g, name: a, triggers: [{{every: 1m, start: {EPOCH}}}]}}]")).await;
    rig.pass(60).await;
    rig
}

#[track_caller]
fn assert_says(answer: &Answer, verdict: Verdict, telemetry: &[&str]) {
    assert!(answer.verdict == verdict && telemetry.iter().all(|fact| answer.reason.contains(fact)), "{answer:?}");
}

async fn a_pause_or_a_deletion_leaves_earlier_slots_their_reason(site: Site) {
    let mut rig = every_minute(site).await;
    let reason = "no worker offering a.b was connected";
    rig.fire(0).await;
    rig.pass(90).await;
    rig.pause("g/a").await;
    rig.pass(60).await;
    for slot in [60, 120] {
        assert_says(&rig.why("g/a", second(slot)).await, Verdict::Status(Status::Waiting), &[reason, "paused by ada"]);
    }

    rig.resume("g/a").await;
    for slot in [60, 120] {
        assert_says(&rig.why("g/a", second(slot)).await, SKIPPED, &[reason, "resumed"]);
    }
    let during = rig.why("g/a", second(180)).await;
    assert!(during.verdict == Verdict::Paused && !during.reason.contains("worker"), "{during:?}");

    rig.pass(30).await;
    rig.fire(0).await;
    rig.pass(70).await;
    rig.store.delete_trigger(&key("g/a"), None, &admin()).await.unwrap();
    assert_says(&rig.why("g/a", second(300)).await, SKIPPED, &[reason, "ada deleted"]);
}

async fn a_manual_run_during_a_pause_does_not_replace_the_execution_that_was_in_the_way(site: Site) {
    let mut rig = every_minute(site).await;
    let holder = single(rig.start().await);
    rig.pass(60).await;
    rig.start().await;
    rig.pass(90).await;
    rig.store.set_group_pause("g", PauseAction::Pause, "ada").await.unwrap();
    rig.sweep().await;
    rig.succeed(&holder, "0").await;
    rig.run("g/a").await;
    rig.succeed(&single(rig.start().await), "0").await;
    rig.pass(60).await;

    rig.store.set_group_pause("g", PauseAction::Resume { catch_up: true }, "ada").await.unwrap();
    assert_eq!(single(rig.start().await).scheduled_at, second(240));

    for slot in [120, 180] {
        assert_says(&rig.why("g/a", second(slot)).await, SKIPPED, &[&format!("{} still held", holder.execution)]);
    }
}

async fn no_worker_being_connected_differs_from_none_being_free(site: Site) {
    let mut rig = every_minute(site).await;
    rig.fire(0).await;
    rig.pass(30).await;
    let offer = Offer { capacity: 1, handlers: [Handler::new("a", "*")].into(), ..Offer::default() };
    let busy = rig.store.greet(&Hello { offer, ..hello("busy", 1) }).await.unwrap().lease;
    rig.pass(60).await;
    rig.store.release(busy).await.unwrap();
    rig.pass(100).await;
    assert_eq!(single(rig.start().await).scheduled_at, second(240));

    for (slot, lack) in [(60, "was connected"), (120, "was free"), (180, "was connected")] {
        assert_says(&rig.why("g/a", second(slot)).await, SKIPPED, &[lack]);
    }
}

async fn a_slot_that_was_run_again_has_the_later_outcome_and_keeps_the_first(site: Site) {
    let mut rig = every_minute(site).await;
    let failed = single(rig.start().await);
    rig.fail(&failed).await;
    let retry = rig.retry(failed.execution).await.unwrap();
    assert_says(&rig.why("g/a", second(60)).await, Verdict::Status(Status::Waiting), &["no ink", "A retry"]);
    rig.succeed(&single(rig.start().await), "0").await;
    let again = rig.retry(retry).await.unwrap();
    rig.store.cancel(again, false, &admin()).await.unwrap();

    let answer = rig.why("g/a", second(60)).await;
    assert_says(&answer, Verdict::Status(Status::Succeeded), &["no ink", &retry.to_string()]);
    assert_eq!(answer.execution, Some(retry));
    assert_eq!(
        answer.original,
        Some(OriginalVerdict { verdict: Verdict::Status(Status::Failed), execution: Some(failed.execution) })
    );

    rig.pass(180).await;
    rig.succeed(&single(rig.start().await), "0").await;
    rig.backfill("g/a", 120, 120).await.unwrap();
    rig.succeed(&single(rig.start().await), "0").await;
    assert_says(&rig.why("g/a", second(130)).await, Verdict::Status(Status::Succeeded), &["skipped", "A backfill"]);
    assert_eq!(rig.why("g/a", second(180)).await.verdict, SKIPPED);

    rig.apply("jobs: [{group: g, name: new, triggers: [{cron: '0 * * * * ?'}]}]").await;
    rig.backfill("g/new", 60, 60).await.unwrap();
    rig.fail(&single(rig.start().await)).await;
    assert_says(&rig.why("g/new", second(70)).await, Verdict::Status(Status::Failed), &["A backfill", "no ink"]);
    assert_eq!(rig.why("g/new", second(130)).await.verdict, Verdict::NoSlot);
}

async fn every_trigger_that_shares_a_slot_is_answered_for(site: Site) {
    let mut rig = Rig::new(site).await;
    let triggers = crate::rig::list(12, |number| format!("{{name: t{number}, every: 1m, start: {EPOCH}}}"));
    rig.apply(&format!("jobs: [{{group: g, name: a, overlap: allow, triggers: {triggers}}}]")).await;
    rig.pass(60).await;
    for assignment in rig.start().await {
        match &*assignment.trigger {
            "g/t0" => rig.fail(&assignment).await,
            _ => rig.succeed(&assignment, "0").await,
        }
    }

    let answer = rig.why("g/a", second(60)).await;
    assert_eq!((answer.verdict, &*answer.trigger), (Verdict::Status(Status::Failed), "g/t0"));
    assert_eq!(
        Vec::from_iter(answer.others.iter().map(|other| other.verdict)),
        [Verdict::Status(Status::Succeeded); 11]
    );
}

async fn what_was_not_there_is_not_said_to_lack_a_trigger(site: Site) {
    let rig = Rig::new(site).await;
    rig.apply("jobs: [{name: manual}, {name: a, triggers: [{name: gone, cron: '@yearly'}, {cron: '@yearly'}]}]").await;
    rig.store.delete_trigger(&key("gone"), None, &admin()).await.unwrap();

    assert_says(
        &rig.why("gone", rig.now).await,
        Verdict::NoSlot,
        &["trigger DEFAULT/gone of job DEFAULT/a has been deleted"],
    );
    assert_says(&rig.why("manual", second(-60)).await, Verdict::NoSlot, &["did not exist then"]);
}

async fn paused_work_is_not_overdue_and_a_resume_says_what_it_drops(site: Site) {
    let mut rig = every_minute(site).await;
    let dropped = |first, last| {
        format!("the resume dropped 3 slots of trigger g/a, from {} through {}", second(first), second(last))
    };
    rig.fire(0).await;
    rig.pass(30).await;
    assert!(rig.store.gauges().await.unwrap().unstarted_seconds > 30.0);
    rig.pause("g/a").await;
    assert_eq!(rig.store.gauges().await.unwrap().unstarted_seconds, 0.0);
    rig.pass(120).await;
    assert_eq!(rig.resume("g/a").await, [dropped(60, 180)]);

    rig.pass(30).await;
    rig.fire(0).await;
    rig.store.set_group_pause("g", PauseAction::Pause, "ada").await.unwrap();
    rig.sweep().await;
    rig.pass(120).await;
    assert_eq!(rig.store.gauges().await.unwrap().unstarted_seconds, 0.0);
    let (_, losses) = rig.store.set_group_pause("g", PauseAction::Resume { catch_up: false }, "ada").await.unwrap();
    assert_eq!(Vec::from_iter(losses.dropped.iter().map(ToString::to_string)), [dropped(240, 360)]);
}
