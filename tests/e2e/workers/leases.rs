//! An SDK worker when its node, or the worker itself, is in trouble.

use std::time::Duration;

use horolog_client::proto::Status;
use horolog_client::{Client, Context, Failure, Worker};

use super::handlers::gated;
use super::support::*;
use crate::harness::{Node, Site, eventually};

const LONG_LEASE: Duration = Duration::from_secs(600);
const SHORT_LEASE: Duration = Duration::from_secs(4);

on_every_database!(
    a_result_from_during_an_outage_is_delivered_after_it,
    a_handler_that_blocks_its_thread_for_longer_than_the_lease_keeps_it,
    a_worker_cut_off_from_its_node_stops_only_what_needs_the_lease,
);

async fn a_result_from_during_an_outage_is_delivered_after_it(site: Site) {
    let node = site.start_node().await;
    let client = client_of(&site);
    let (worker, journal, gate) = gated(worker_of(&site).lease(LONG_LEASE));
    let _worker = Running::start(worker);
    let id = client.launch(job("long")).await;
    journal.shows("long").await;

    // Frozen first, so that the result is sent and never acknowledged.
    node.freeze();
    gate.cancel();
    journal.shows("long done").await;
    node.kill();
    node.start().await;

    assert_ran_once(&client, &id, &journal).await;
}

async fn assert_ran_once(client: &Client, id: &str, journal: &Journal) {
    assert_eq!(endings(&client.end_of(id).await), [Status::Succeeded]);
    assert_eq!(journal.entries(), ["long", "long done"]);
    assert_eq!(client.log_of(id).await, "before\nafter\n");
    assert_eq!(client.state_of("long").await, r#""passed""#);
}

/// Strikes the node that a running handler's worker is connected to.
async fn a_handler_outlives_its_node(strike: fn(&Node)) {
    let site = Site::postgres().await;
    let nodes = site.start_nodes(2).await;
    let (worker, journal, gate) = gated(worker_of(&site));
    let _worker = Running::start(worker);
    let id = client_of(&site).launch(job("long")).await;
    journal.shows("long").await;
    let node_of_worker = async |client: &Client| client.get_cluster_status(()).await.unwrap().workers.remove(0).node;
    let first = node_of_worker(&client_of(&site)).await;
    let (struck, other) = if first == nodes[0].name() { (&nodes[0], &nodes[1]) } else { (&nodes[1], &nodes[0]) };
    let client = Client::new(connection_to(&site, &other.url()));

    strike(struck);
    eventually("the worker has moved", async || node_of_worker(&client).await == other.name()).await;
    gate.cancel();

    assert_ran_once(&client, &id, &journal).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL; run tests/run quick"]
async fn a_handler_outlives_a_killed_node() {
    a_handler_outlives_its_node(|node| node.kill()).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL; run tests/run quick"]
async fn a_handler_outlives_a_frozen_node() {
    a_handler_outlives_its_node(|node| node.freeze()).await;
}

async fn a_handler_that_blocks_its_thread_for_longer_than_the_lease_keeps_it(site: Site) {
    let client = serve(&site).await;
    let blocking = async |_| {
        std::thread::sleep(SHORT_LEASE * 3 / 2);
        Ok(())
    };
    let _workers = [(); 2].map(|()| Running::start(worker_of(&site).lease(SHORT_LEASE).handler("test", "*", blocking)));

    // One for each thread of the test's runtime.
    let ids = [client.launch(job("one")).await, client.launch(job("two")).await];

    for id in ids {
        assert_eq!(endings(&client.end_of(&id).await), [Status::Succeeded]);
    }
}

/// Its first attempt runs until it is told to stop.
async fn until_stopped(context: Context) -> Result<(), Failure> {
    let journal = context.resource::<Journal>()?;
    journal.note(format!("{} {} starts", context.method(), context.attempt()));
    if context.attempt() == 1 {
        context.cancelled().await;
        journal.note(format!("{} 1 stops", context.method()));
    }
    Ok(())
}

fn short_lived(worker: Worker, journal: &Journal) -> Running {
    Running::start(worker.lease(SHORT_LEASE).provide(journal.clone()).handler("test", "*", until_stopped))
}

async fn a_worker_cut_off_from_its_node_stops_only_what_needs_the_lease(site: Site) {
    let node = site.start_node().await;
    let (client, journal) = (client_of(&site), Journal::default());
    let _worker = short_lived(worker_of(&site), &journal);
    client.launch(job("stubborn").with(|job| job.keep_running = true)).await;
    journal.shows("stubborn 1 starts").await;
    let id = client.launch(job("stateful")).await;
    journal.shows("stateful 1 starts").await;

    node.freeze();
    journal.shows("stateful 1 stops").await;
    assert_eq!(journal.entries().len(), 3, "{:?}", journal.entries());
    node.thaw();

    assert_eq!(endings(&client.end_of(&id).await), [Status::Lost, Status::Succeeded]);
}

#[tokio::test]
#[ignore = "needs PostgreSQL; run tests/run quick"]
async fn a_stateful_handler_has_stopped_before_its_successor_starts() {
    let site = Site::postgres().await;
    let (nodes, journal) = (site.start_nodes(2).await, Journal::default());
    let [near, far] = [0, 1].map(|node| connection_to(&site, &nodes[node].url()));
    let client = Client::new(far.clone());
    let _cut_off = short_lived(Worker::new(near), &journal);
    let id = client.launch(job("stateful")).await;
    journal.shows("stateful 1 starts").await;
    let _successor = short_lived(Worker::new(far), &journal);

    nodes[0].freeze();

    assert_eq!(endings(&client.end_of(&id).await), [Status::Lost, Status::Succeeded]);
    assert_eq!(journal.entries(), ["stateful 1 starts", "stateful 1 stops", "stateful 2 starts"]);
}
