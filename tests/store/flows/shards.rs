//! Executions in shards.

use std::collections::BTreeSet;

use horolog_core::{
    execution::Status,
    log::LogChunk,
    report::{Assignment, Ending, Outcome},
};
use horolog_store::{LogPlace, Report, WorkerReport};

use super::{assert_says, names, with_output, worker};
use crate::{
    harness::Site,
    rig::{Rig, admin, key, single},
};

on_every_database!(
    shards_are_one_execution_and_a_retry_runs_only_those_that_failed,
    each_shard_keeps_a_state_until_their_number_changes,
    cancelling_and_deleting_reach_every_shard,
    logs_come_shard_by_shard_and_go_with_the_history,
    a_broadcast_has_a_shard_for_each_able_worker_and_outlives_one,
);

fn numbers(started: &[Assignment]) -> Vec<u32> {
    started.iter().map(|assignment| assignment.shard.unwrap().number).collect()
}

async fn shards_are_one_execution_and_a_retry_runs_only_those_that_failed(site: Site) {
    let rig = Rig::new(site).await;
    rig.apply("jobs: [{name: a, shards: 3, notify: {webhooks: [ops]}}, {name: b, triggers: [{after: [a]}]}]").await;
    let id = rig.run("a").await;
    let shards = rig.go().await;
    assert_eq!(numbers(&shards), [0, 1, 2]);
    assert_eq!(BTreeSet::from_iter(shards.iter().map(|shard| shard.idempotency_key)).len(), 3);
    assert_eq!(rig.statuses("a").await, [Status::Running]);

    rig.report(&shards[0], with_output("10")).await;
    rig.fail(&shards[1]).await;
    rig.report(&shards[2], Outcome::of(Ending::Lost, "gone")).await;
    let moved = single(rig.go().await);
    assert_eq!((moved.number, moved.idempotency_key), (2, shards[2].idempotency_key));
    rig.report(&moved, with_output("30")).await;
    assert_eq!((rig.statuses("a").await, rig.go().await), (vec![Status::Failed], vec![]));
    assert_eq!(rig.events().await, ["failed"]);
    let listed = rig.store.shards(id, None, 10, &admin()).await.unwrap().found;
    let listed: Vec<_> = listed.iter().map(|shard| (shard.status, shard.record.attempts.len())).collect();
    assert_eq!(listed, [(Status::Succeeded, 1), (Status::Failed, 1), (Status::Succeeded, 2)]);

    rig.retry(id).await.unwrap();
    let again = single(rig.go().await);
    assert_eq!(again.idempotency_key, shards[1].idempotency_key);
    rig.report(&again, with_output("20")).await;
    assert_eq!(single(rig.go().await).upstreams[0].output.as_deref(), Some("[10,20,30]"));
}

async fn each_shard_keeps_a_state_until_their_number_changes(site: Site) {
    let mut rig = Rig::new(site).await;
    let states = |started: &[Assignment]| Vec::from_iter(started.iter().map(|shard| shard.state.clone()));
    rig.apply("jobs: [{name: a, shards: 2, initial_state: 7}]").await;
    rig.run("a").await;
    rig.run("a").await;
    let first = rig.go().await;
    assert_eq!(states(&first), ["7", "7"]);
    rig.succeed(&first[0], "10").await;
    assert_eq!(rig.go().await, [], "the job is held until every shard has ended");
    rig.succeed(&first[1], "11").await;
    assert_eq!(states(&rig.finish_all().await), ["10", "11"]);

    rig.pass(1).await;
    assert_says(
        &rig.try_apply("jobs: [{name: a, shards: 3, initial_state: 7}]").await.unwrap().warnings[0],
        "begins anew",
    );
    rig.run("a").await;
    assert_eq!(states(&rig.go().await), ["7", "7", "7"]);
}

async fn cancelling_and_deleting_reach_every_shard(site: Site) {
    let rig = Rig::new(site).await;
    rig.apply("jobs: [{name: a, shards: 1024}]").await;
    for deletes in [false, true] {
        let id = rig.run("a").await;
        let running = rig.dispatch(2).await;
        if deletes {
            rig.store.delete_job(&key("a"), None, &admin()).await.unwrap();
        } else {
            rig.store.cancel(id, false, &admin()).await.unwrap();
        }
        assert_eq!((rig.go().await, rig.count("executions").await), (vec![], 3));
        for shard in &running {
            rig.report(shard, Outcome::of(Ending::Stopped, "")).await;
        }
        assert_eq!(rig.store.execution(id, &admin()).await.unwrap().status, Status::Cancelled);
        assert_eq!(rig.count("executions").await, 0);
    }
}

async fn logs_come_shard_by_shard_and_go_with_the_history(site: Site) {
    let mut rig = Rig::new(site).await;
    rig.apply("jobs: [{name: a, shards: 3}]").await;
    let id = rig.run("a").await;
    let shards = rig.go().await;
    for (shard, text) in shards.iter().zip(["zero", "one", "two"]) {
        let log = Report::Log(LogChunk { attempt: shard.attempt, offset: 0, text: text.to_owned() });
        rig.store.complete(&[WorkerReport { worker: shard.worker, report: &log }]).await.unwrap();
    }
    let read = async |rig: &Rig, shard| {
        let mut texts = Vec::new();
        let mut page = rig.store.log(id, shard, LogPlace::default(), &admin()).await.unwrap();
        while !page.text.is_empty() {
            texts.push(format!("{} {}", page.shard.unwrap(), page.text));
            page = rig.store.log(id, shard, page.next, &admin()).await.unwrap();
        }
        texts
    };
    rig.succeed(&shards[0], "0").await;
    assert_eq!(read(&rig, None).await, ["0 zero", "1 one"]);
    assert_eq!(read(&rig, Some(2)).await, ["2 two"]);

    rig.succeed(&shards[1], "0").await;
    rig.succeed(&shards[2], "0").await;
    assert_eq!(read(&rig, None).await.len(), 3);
    rig.store.delete_job(&key("a"), None, &admin()).await.unwrap();
    rig.pass(400 * 86_400).await;
    rig.prune().await;
    for table in ["logs", "shards", "shard_states", "jobs"] {
        assert_eq!(rig.count(table).await, 0, "{table}");
    }
}

async fn a_broadcast_has_a_shard_for_each_able_worker_and_outlives_one(site: Site) {
    let mut rig = Rig::new(site).await;
    rig.apply("jobs: [{name: a, shards: workers}]").await;
    rig.lease = worker(&rig, "here", &["shards"]).await;
    let other = worker(&rig, "elsewhere", &["shards"]).await;
    worker(&rig, "old", &[]).await;
    rig.run("a").await;
    let own = single(rig.finish_all().await);
    assert_eq!(own.shard.unwrap().count, 2);
    rig.pass(10).await;
    assert_eq!(rig.go().await, [], "the other shard is kept for its worker");

    rig.store.release(other).await.unwrap();
    rig.pass(10).await;
    assert_eq!(names(&rig.finish_all().await), ["a"]);
    assert_says(&rig.executions("a").await[0].summary, "1 more workers got none");
}
