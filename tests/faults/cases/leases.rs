//! Workers that lose their lease in the middle of a run. A seeded round meets these only by chance.

use std::rc::Rc;

use horolog_client::proto::Overlap;
use jiff::{SignedDuration, Timestamp};

use crate::checker::Bounds;
use crate::rig::{Cluster, Job, SHORT_LEASE, Worker};

/// The job, running until the gate opens, and its worker. A second worker is free.
async fn hold(cluster: &Cluster, job: Job) -> (Job, Rc<Worker>) {
    let holder = cluster.start_worker_on(0, SHORT_LEASE).await;
    let job = cluster.define(job.gated()).await;
    cluster.run_number(&job, 1).await;
    cluster.start_worker_on(1, SHORT_LEASE).await;
    (job, holder)
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL; run tests/run quick"]
async fn a_worker_that_is_cut_off_stops_its_handler_before_the_successor_starts() {
    cut_off_its_worker(&Cluster::start(2).await, Job::once("long", Timestamp::now())).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL; run tests/run quick"]
async fn a_worker_that_is_cut_off_stops_a_handler_before_its_place_in_a_pool_is_given_away() {
    let cluster = Cluster::start(2).await;
    cluster.define_pool("erp", Bounds { max_concurrent: 1, starts: 10, window: SignedDuration::from_secs(1) }).await;
    let job = Job::once("long", Timestamp::now()).overlap(Overlap::Allow).spec(|spec| spec.pool("erp"));
    cut_off_its_worker(&cluster, job).await;
}

async fn cut_off_its_worker(cluster: &Cluster, job: Job) {
    let (job, holder) = hold(cluster, job).await;

    let holes: Vec<_> = holder.links.iter().map(|link| link.black_hole()).collect();
    cluster.run_number(&job, 2).await;
    drop(holes);

    assert_eq!(cluster.judge().await.runs.len(), 2);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL; run tests/run quick"]
async fn the_report_of_a_thawed_worker_does_not_end_its_successor() {
    let cluster = Cluster::start(2).await;
    let (job, holder) = hold(&cluster, Job::once("long", Timestamp::now())).await;

    holder.frozen_during(async { drop(cluster.run_number(&job, 2).await) }).await;
    // It leaves only once its report has been acknowledged.
    holder.terminate().await;
    holder.start().await;

    assert_eq!(cluster.judge().await.runs.len(), 2);
}
