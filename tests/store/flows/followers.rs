//! When followers run, and what they and their askers are told.

use horolog_core::{
    execution::{Origin, Status},
    flow::Spread,
    pause::PauseAction,
    why::Verdict,
};
use horolog_store::{Request, RunScope};

use super::{assert_says, minutely, names, of, with_output};
use crate::{
    harness::Site,
    rig::{EPOCH, Rig, admin, key, list, second, single},
};

on_every_database!(
    a_fan_in_runs_once_for_the_slot_with_what_its_upstreams_said,
    a_failure_skips_all_downstream_and_a_retry_makes_up_for_it_once,
    downstream_runs_again_what_has_already_run,
    a_follower_with_a_schedule_goes_by_the_latest_slot_of_its_upstream,
    a_paused_upstream_and_a_slot_that_it_lacks_are_named,
    a_manual_run_starts_only_the_followers_that_depend_on_nothing_else,
    a_pipeline_runs_from_its_roots_under_one_time,
    slots_that_end_out_of_order_are_not_mixed,
    an_upstream_that_ended_before_it_had_followers_counts,
    more_followers_than_a_batch_holds_each_run_once,
    heavy_outputs_leave_the_agendas_batches_large,
    a_paused_follower_runs_nothing_and_catches_up_only_if_asked,
    downstream_runs_a_step_once_where_ways_of_different_lengths_join,
    a_paused_step_does_not_silence_its_followers,
    a_retry_makes_up_for_a_slot_that_had_given_up_waiting,
    a_follower_with_a_schedule_catches_up_as_its_misfire_says,
    a_rerun_of_a_follower_gets_the_latest_results,
    one_failure_among_two_runs_of_a_slot_is_a_failure,
);

const NOTIFY: &str = "notify: {webhooks: [ops]}";

/// `total` follows `a` and `b`, `send` follows it, and `tidy` runs if it fails.
async fn billing(site: Site) -> Rig {
    let rig = Rig::new(site).await;
    let every = minutely();
    rig.apply(&format!(
        "jobs:
- {{name: send, {NOTIFY}, triggers: [{{after: [total]}}]}}
- {{name: tidy, {NOTIFY}, triggers: [{{after: [{{job: total, on: failed}}]}}]}}
- {{name: total, triggers: [{{after: [a, b], args: [own]}}]}}
- {{name: a, triggers: [{every}]}}
- {{name: b, triggers: [{every}]}}"
    ))
    .await;
    rig
}

async fn a_fan_in_runs_once_for_the_slot_with_what_its_upstreams_said(site: Site) {
    let mut rig = billing(site).await;
    rig.pass(60).await;
    let roots = rig.go().await;
    assert_says(&rig.why("send", rig.now).await.reason, "waits for job DEFAULT/total");

    rig.report(of(&roots, "a"), with_output("{\"cents\":5}")).await;
    assert_eq!(rig.go().await, []);
    assert_says(&rig.why("total", rig.now).await.reason, "waits for job DEFAULT/b");
    assert_eq!(rig.store.gauges().await.unwrap().awaiting_upstream, 3);

    rig.pass(7).await;
    rig.report(of(&roots, "b"), with_output("2")).await;
    let total = single(rig.go().await);
    let outputs: Vec<_> = total.upstreams.iter().map(|upstream| upstream.output.as_deref()).collect();
    assert_eq!(outputs, [Some("{\"cents\":5}"), Some("2")]);
    assert_eq!((total.scheduled_at, &total.args[..]), (second(60), &["own".to_owned()][..]));

    rig.succeed(&total, "0").await;
    assert_eq!(names(&rig.finish_all().await), ["send"]);
    assert_says(&rig.why("tidy", rig.now).await.reason, "was not needed");
    assert_eq!(rig.events().await, [""; 0]);
    assert_eq!((rig.count("executions").await, rig.count("agenda").await), (0, 0));
}

async fn a_failure_skips_all_downstream_and_a_retry_makes_up_for_it_once(site: Site) {
    let mut rig = billing(site).await;
    rig.pass(60).await;
    let roots = rig.go().await;
    rig.fail(of(&roots, "a")).await;
    rig.succeed(of(&roots, "b"), "0").await;
    assert_eq!(rig.go().await, []);
    let answer = rig.why("send", rig.now).await;
    assert_eq!(answer.verdict, Verdict::Status(Status::Skipped));
    assert_says(&answer.reason, "job DEFAULT/a failed");
    assert_says(&answer.reason, "no ink");
    assert_eq!(rig.events().await, ["missed", "missed"]);

    rig.pass(1).await;
    let retry = rig.retry(of(&roots, "a").execution).await.unwrap();
    let again = rig.finish_all().await;
    assert_eq!(names(&again), ["a", "send", "total"]);
    assert!(again.iter().all(|assignment| assignment.scheduled_at == second(60)));
    assert_eq!(rig.why("send", rig.now).await.verdict, Verdict::Status(Status::Succeeded));

    rig.retry(retry).await.unwrap();
    assert_eq!(names(&rig.finish_all().await), ["a"]);
}

async fn downstream_runs_again_what_has_already_run(site: Site) {
    let mut rig = billing(site).await;
    rig.pass(60).await;
    let first = rig.finish_all().await;
    rig.pass(1).await;
    rig.store.retry(of(&first, "a").execution, Spread::Downstream, Request { caller: &admin(), id: "" }).await.unwrap();
    let again = rig.finish_all().await;
    assert_eq!(names(&again), ["a", "send", "total"]);
    assert_eq!(of(&again, "send").idempotency_key, of(&first, "send").idempotency_key);
}

async fn a_follower_with_a_schedule_goes_by_the_latest_slot_of_its_upstream(site: Site) {
    let mut rig = Rig::new(site).await;
    let every = minutely();
    rig.apply(&format!(
        "jobs:
- {{name: root, triggers: [{every}]}}
- {{name: middle, triggers: [{{after: [root]}}]}}
- {{name: digest, triggers: [{{cron: '30 * * * * ?', after: [middle]}}]}}"
    ))
    .await;
    rig.pass(30).await;
    assert_eq!(rig.go().await, []);
    assert_says(&rig.why("digest", rig.now).await.reason, "no slot yet");

    rig.pass(30).await;
    let root = single(rig.go().await);
    rig.pass(30).await;
    assert_eq!(rig.go().await, []);
    assert_says(&rig.why("digest", rig.now).await.reason, "waits for job DEFAULT/middle");
    rig.succeed(&root, "0").await;
    assert_eq!(of(&rig.finish_all().await, "digest").scheduled_at, second(90));

    rig.pass(30).await;
    let root = single(rig.go().await);
    rig.fail(&root).await;
    rig.pass(30).await;
    assert_eq!(rig.go().await, []);
    assert_says(&rig.why("digest", rig.now).await.reason, "job DEFAULT/root failed");
    rig.retry(root.execution).await.unwrap();
    assert_eq!(of(&rig.finish_all().await, "digest").scheduled_at, second(150));

    let graph = rig.store.job_graph(&key("root"), Some(second(60)), &admin()).await.unwrap();
    let steps: Vec<_> = graph.steps.iter().map(|step| (&*step.answer.job.name, step.answer.slot)).collect();
    assert_eq!(steps, [("root", Some(second(60))), ("middle", Some(second(60))), ("digest", Some(second(90)))]);
}

async fn a_paused_upstream_and_a_slot_that_it_lacks_are_named(site: Site) {
    let mut rig = billing(site).await;
    rig.pause("b").await;
    rig.pass(60).await;
    assert_eq!(names(&rig.finish_all().await), ["a"]);
    assert_says(&rig.why("send", rig.now).await.reason, "job DEFAULT/b was paused");

    rig.resume("b").await;
    rig.apply(&format!("jobs: [{{name: b, triggers: [{{every: 1h, start: {EPOCH}}}]}}]")).await;
    rig.pass(60).await;
    assert_eq!(names(&rig.finish_all().await), ["a"]);
    assert_says(&rig.why("total", rig.now).await.reason, "job DEFAULT/b has no slot");
    assert_eq!(rig.count("executions").await, 0);
}

async fn a_manual_run_starts_only_the_followers_that_depend_on_nothing_else(site: Site) {
    let rig = billing(site).await;
    rig.run("a").await;
    assert_eq!(names(&rig.finish_all().await), ["a"]);
    rig.run_with("total", RunScope::Alone).await.unwrap();
    assert_eq!(names(&rig.finish_all().await), ["total"]);

    rig.run("total").await;
    rig.run("total").await;
    let started = rig.finish_all().await;
    assert_eq!(names(&started), ["send", "send", "total", "total"]);
    let keys: Vec<_> = started.iter().filter(|one| one.job.ends_with("send")).map(|one| one.idempotency_key).collect();
    assert_ne!(keys[0], keys[1]);
}

async fn a_pipeline_runs_from_its_roots_under_one_time(site: Site) {
    let mut rig = billing(site).await;
    rig.pass(5).await;
    let asked = rig.run_with("send", RunScope::WithUpstream).await.unwrap();
    rig.pass(5).await;
    let started = rig.finish_all().await;
    assert_eq!(names(&started), ["a", "b", "send", "total"]);
    assert!(started.iter().all(|assignment| assignment.scheduled_at == asked.due_at));
    assert_eq!(started.last().unwrap().execution, asked);
    let graph = rig.store.job_graph(&key("send"), None, &admin()).await.unwrap();
    assert_eq!(graph.steps.iter().filter(|step| step.answer.verdict == Verdict::Status(Status::Succeeded)).count(), 4);

    let asked = rig.run_with("send", RunScope::WithUpstream).await.unwrap();
    rig.fail(of(&rig.go().await, "a")).await;
    assert_eq!(rig.go().await, []);
    assert_says(&rig.store.execution(asked, &admin()).await.unwrap().summary, "job DEFAULT/a failed");
}

async fn slots_that_end_out_of_order_are_not_mixed(site: Site) {
    let mut rig = Rig::new(site).await;
    let every = minutely();
    rig.apply(&format!(
        "jobs: [{{name: a, overlap: allow, triggers: [{every}]}}, {{name: b, triggers: [{{after: [a]}}]}}]"
    ))
    .await;
    rig.pass(60).await;
    let early = single(rig.go().await);
    rig.pass(60).await;
    let late = single(rig.go().await);
    for upstream in [late, early] {
        rig.succeed(&upstream, "0").await;
        let follower = single(rig.finish_all().await);
        assert_eq!(
            (follower.scheduled_at, follower.upstreams[0].execution),
            (upstream.scheduled_at, Some(upstream.execution))
        );
    }
    assert!(rig.executions("b").await.iter().all(|one| one.record.origin == Origin::Schedule));
}

async fn an_upstream_that_ended_before_it_had_followers_counts(site: Site) {
    let mut rig = Rig::new(site).await;
    rig.apply(&format!("jobs: [{{name: a, triggers: [{}]}}]", minutely())).await;
    rig.pass(60).await;
    rig.finish_all().await;
    rig.apply("jobs: [{name: b, triggers: [{cron: '30 * * * * ?', after: [a]}]}]").await;
    rig.pass(30).await;
    assert_eq!(names(&rig.go().await), ["b"]);
}

async fn more_followers_than_a_batch_holds_each_run_once(site: Site) {
    let mut rig = Rig::new(site).await;
    rig.apply(&format!("jobs: [{{name: root, triggers: [{}]}}]", minutely())).await;
    rig.apply(&format!("jobs: {}", list(620, |number| format!("{{name: f{number}, triggers: [{{after: [root]}}]}}"))))
        .await;
    rig.pass(60).await;
    rig.succeed(&single(rig.go().await), "0").await;
    let started = rig.go().await;
    let mut jobs = names(&started);
    jobs.dedup();
    assert_eq!((started.len(), jobs.len()), (620, 620));
}

async fn heavy_outputs_leave_the_agendas_batches_large(site: Site) {
    const UPSTREAMS: usize = 80;
    const FOLLOWERS: usize = 6;
    let mut rig = Rig::new(site).await;
    let upstreams = list(UPSTREAMS, |number| format!("{{name: u{number}, triggers: [{}]}}", minutely()));
    let after = list(UPSTREAMS, |number| format!("u{number}"));
    let followers = list(FOLLOWERS, |number| format!("{{name: f{number}, triggers: [{{after: {after}}}]}}"));
    rig.apply(&format!("jobs: {upstreams}")).await;
    rig.apply(&format!("jobs: {followers}")).await;
    rig.pass(60).await;
    let output = format!("\"{}\"", "x".repeat(60_000));
    for upstream in rig.go().await {
        rig.report(&upstream, with_output(&output)).await;
    }

    let mut started = Vec::new();
    let mut batches = 0;
    while rig.count("agenda").await > 0 {
        started.extend(rig.attend(100).await);
        batches += 1;
    }
    started.extend(rig.finish_all().await);

    // One item at a time would take 960. A slow machine halves a batch now and then.
    assert!(batches < 40, "{batches}");
    assert_eq!(started.len(), FOLLOWERS);
    assert!(started.iter().flat_map(|one| &one.upstreams).all(|one| one.output.as_ref() == Some(&output)));
}

async fn a_paused_follower_runs_nothing_and_catches_up_only_if_asked(site: Site) {
    let mut rig = billing(site).await;
    for (catch_up, expected) in [(false, &[][..]), (true, &["send", "total"][..])] {
        rig.pause("total").await;
        rig.pass(60).await;
        assert_eq!(names(&rig.finish_all().await), ["a", "b"]);
        assert_eq!(rig.why("total", rig.now).await.verdict, Verdict::Paused);
        assert_says(&rig.why("send", rig.now).await.reason, "job DEFAULT/total was paused");

        rig.pass(1).await;
        let resume = PauseAction::Resume { catch_up };
        rig.store.set_job_pause(&key("total"), resume, &admin()).await.unwrap();
        assert_eq!(names(&rig.finish_all().await), expected);
        assert_eq!(rig.count("executions").await, 0);
    }
}

async fn downstream_runs_a_step_once_where_ways_of_different_lengths_join(site: Site) {
    let mut rig = Rig::new(site).await;
    let every = minutely();
    rig.apply(&format!(
        "jobs:
- {{name: a, triggers: [{every}]}}
- {{name: other, triggers: [{every}]}}
- {{name: b, triggers: [{{after: [a]}}]}}
- {{name: c, triggers: [{{after: [b]}}]}}
- {{name: z, triggers: [{{after: [a, c, other]}}]}}"
    ))
    .await;
    rig.pass(60).await;
    let first = rig.finish_all().await;
    rig.pass(1).await;
    rig.store.retry(of(&first, "a").execution, Spread::Downstream, Request { caller: &admin(), id: "" }).await.unwrap();
    let again = rig.finish_all().await;
    assert_eq!(names(&again), ["a", "b", "c", "z"]);
    assert_eq!(of(&again, "z").upstreams[1].execution, Some(of(&again, "c").execution));
}

async fn a_paused_step_does_not_silence_its_followers(site: Site) {
    let mut rig = billing(site).await;
    rig.pause("total").await;
    rig.pass(60).await;
    rig.fail(of(&rig.go().await, "a")).await;
    assert_eq!(rig.go().await, []);
    assert_eq!(rig.events().await, ["missed", "missed"]);
}

async fn a_retry_makes_up_for_a_slot_that_had_given_up_waiting(site: Site) {
    let mut rig = Rig::new(site).await;
    let every = minutely();
    rig.apply(&format!(
        "jobs: [{{name: a, triggers: [{every}]}}, {{name: b, triggers: [{{after: [a], start_within: 10s}}]}}]"
    ))
    .await;
    rig.pass(60).await;
    let slow = single(rig.go().await);
    for _ in 0..2 {
        rig.pass(10).await;
        assert_eq!(rig.go().await, []);
    }
    rig.succeed(&slow, "0").await;
    assert_eq!((rig.go().await, rig.statuses("b").await), (vec![], vec![Status::Skipped]));
    rig.retry(slow.execution).await.unwrap();
    assert_eq!(names(&rig.finish_all().await), ["a", "b"]);
}

async fn a_follower_with_a_schedule_catches_up_as_its_misfire_says(site: Site) {
    let mut rig = Rig::new(site).await;
    let every = format!("every: 1m, start: {EPOCH}, after: [a]");
    rig.pass(1).await;
    rig.apply(&format!(
        "jobs:
- {{name: a, triggers: [{{cron: '0 0 * * * ?'}}]}}
- {{name: all, triggers: [{{{every}, misfire: fire_all}}]}}
- {{name: once, triggers: [{{{every}}}]}}"
    ))
    .await;
    for _ in 0..3 {
        rig.pass(60).await;
        assert_eq!(rig.go().await, []);
    }
    rig.backfill("a", 0, 0).await.unwrap();
    let started = rig.finish_all().await;
    assert_eq!(names(&started), ["a", "all", "all", "all", "once"]);
    assert_eq!(of(&started, "once").scheduled_at, second(180));
}

async fn a_rerun_of_a_follower_gets_the_latest_results(site: Site) {
    let mut rig = Rig::new(site).await;
    let every = minutely();
    rig.apply(&format!(
        "jobs: [{{name: a, triggers: [{every}]}}, {{name: b, triggers: [{{cron: '0 * * * * ?', after: [a]}}]}}]"
    ))
    .await;
    rig.pass(60).await;
    let first = rig.finish_all().await;
    rig.pass(1).await;
    rig.retry(of(&first, "a").execution).await.unwrap();
    rig.report(&single(rig.go().await), with_output("2")).await;

    rig.retry(of(&first, "b").execution).await.unwrap();
    rig.backfill("b", 60, 60).await.unwrap();
    let again = rig.finish_all().await;
    let outputs: Vec<_> = again.iter().map(|one| one.upstreams[0].output.as_deref()).collect();
    assert_eq!(outputs, [Some("2"); 2]);
}

async fn one_failure_among_two_runs_of_a_slot_is_a_failure(site: Site) {
    let mut rig = Rig::new(site).await;
    let every = format!("every: 1m, start: {EPOCH}");
    rig.apply(&format!(
        "jobs:
- {{name: a, overlap: allow, triggers: [{{name: east, {every}}}, {{name: west, {every}}}]}}
- {{name: b, triggers: [{{after: [a]}}]}}"
    ))
    .await;
    rig.pass(60).await;
    let both = rig.go().await;
    rig.succeed(&both[0], "0").await;
    rig.fail(&both[1]).await;
    assert_eq!(rig.go().await, []);
    assert_says(&rig.why("b", rig.now).await.reason, "job DEFAULT/a failed");
}
