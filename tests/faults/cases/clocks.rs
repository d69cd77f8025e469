//! Clocks that are wrong.

use std::collections::HashSet;

use horolog_client::proto::Status;
use jiff::{SignedDuration, Timestamp};

use crate::harness::{Site, eventually};
use crate::rig::clock::{self, FIVE_MINUTES};
use crate::rig::{Caught, Cluster, Job, Postgres, millis, pass};

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL and faketime; run tests/run quick"]
async fn clocks_five_minutes_off_evict_nobody_run_nothing_early_and_are_reported() {
    let skews = [-FIVE_MINUTES, SignedDuration::ZERO, FIVE_MINUTES];
    let site = Site::postgres().await;
    skews.iter().for_each(|&skew| clock::skew(&site.add_node(), skew));
    let cluster = Cluster::of(site);
    cluster.start_nodes().await;
    for skew in skews {
        let worker = cluster.add_worker(horolog_client::Worker::DEFAULT_LEASE);
        worker.skew(skew);
        worker.start().await;
    }
    let long = cluster.define(Job::once("long", Timestamp::now()).gated()).await;
    let later = cluster.define(Job::once("later", Timestamp::now() + millis(240_000))).await;
    cluster.define(Job::every("tick", millis(100)).owed()).await;

    cluster.catch_every_node_firing().await.into_iter().for_each(Caught::release);
    pass(cluster.run_number(&long, 1).await.started + millis(3000)).await;

    let mut status = cluster.status().await;
    status.nodes.sort_by(|a, b| a.name.cmp(&b.name));
    let minutes = status.nodes.iter().map(|node| (node.clock_skew.unwrap().seconds as f64 / 60.0).round());
    assert_eq!((minutes.collect(), status.worker_count), (vec![-5.0, 0.0, 5.0], 3));
    cluster.judge_undisturbed().await;
    assert!(cluster.runs(&later).is_empty());
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL and faketime; run tests/run quick"]
async fn a_step_of_the_databases_clock_forward_and_back_floods_nothing_and_repeats_no_slot() {
    let postgres = Postgres::create().await;
    postgres.set_clock(SignedDuration::ZERO);
    postgres.start().await;
    let cluster = Cluster::on(Site::on(&postgres.url()), 1).await;
    cluster.start_worker().await;
    let job = cluster.define(Job::every("tick", millis(500))).await;
    cluster.new_runs(&job, 2).await;

    let halfway = Timestamp::now() + SignedDuration::from_mins(30);
    postgres.set_clock(SignedDuration::from_hours(1));
    eventually("it fires in the new time", async || cluster.runs(&job).iter().any(|run| run.slot > halfway)).await;
    postgres.set_clock(SignedDuration::ZERO);

    cluster.new_runs(&cluster.define(Job::every("witness", millis(200))).await, 5).await;
    let next = cluster.client.get_trigger(&job.key).await.unwrap().next_time.unwrap();
    assert!(next.seconds > halfway.as_second(), "the trigger went back to {next}");
    let mut history = cluster.executions(Status::Unspecified).await;
    history.retain(|execution| execution.job == job.key);
    assert!(history.len() < 200, "{} executions for the missed hour", history.len());
    assert_eq!(history.iter().map(|execution| execution.slot).collect::<HashSet<_>>().len(), history.len());
}
