//! A worker when its node, or the worker itself, goes away.

use horolog_client::{Client, Connection, proto::Status};

use crate::{
    harness::{Node, Signal, eventually},
    stage::{SHORT_LEASE_SECONDS, Stage, endings, job},
};

/// Strikes the node that a running handler's worker is connected to.
async fn a_handler_outlives_its_node(stage: Stage, strike: fn(&Node)) {
    let other = stage.site.start_node().await;
    let mut nodes = [other, stage.start(&[("LEASE_SECONDS", "15")]).await.0];
    let id = stage.launch(job("long", "gate")).await;
    stage.journal_shows("long 1 start").await;
    let node_of_worker = async |client: &Client| client.get_cluster_status(()).await.unwrap().workers.remove(0).node;
    if node_of_worker(&stage.client()).await != nodes[0].name() {
        nodes.reverse();
    }
    let [struck, other] = nodes;
    let client = Client::new(Connection::builder().server(other.url()).token(stage.site.token()).build().unwrap());

    strike(&struck);

    eventually("the worker has moved", async || node_of_worker(&client).await == other.name()).await;
    struck.kill();
    stage.open_gate();
    stage.assert_ran_once(&id).await;
}

pub async fn a_handler_outlives_a_killed_node(stage: Stage) {
    a_handler_outlives_its_node(stage, |node| node.kill()).await;
}

pub async fn a_handler_outlives_a_frozen_node(stage: Stage) {
    a_handler_outlives_its_node(stage, |node| node.freeze()).await;
}

pub async fn an_unacknowledged_result_is_sent_again(stage: Stage) {
    let (node, _worker) = stage.start(&[]).await;
    let id = stage.launch(job("long", "gate")).await;
    stage.journal_shows("long 1 start").await;

    node.freeze();
    stage.open_gate();
    stage.journal_shows("long 1 done").await;
    node.kill();
    node.start().await;

    stage.assert_ran_once(&id).await;
}

pub async fn a_lost_lease_stops_only_what_needs_it(stage: Stage) {
    let (node, _worker) = stage.start(&[("LEASE_SECONDS", &SHORT_LEASE_SECONDS.to_string())]).await;
    stage.launch(job("stubborn", "gate").with(|job| job.keep_running = true)).await;
    stage.journal_shows("stubborn 1 start").await;
    let id = stage.launch(job("stateful", "gate")).await;
    stage.journal_shows("stateful 1 start").await;

    node.freeze();
    stage.journal_shows("stateful 1 stop").await;

    assert_eq!(stage.journal(), ["stubborn 1 start", "stateful 1 start", "stateful 1 stop"]);
    stage.open_gate();
    node.thaw();
    assert_eq!(endings(&stage.end_of(&id).await), [Status::Lost, Status::Succeeded]);
}

pub async fn a_handler_that_blocks_keeps_the_lease(stage: Stage) {
    stage.start(&[("LEASE_SECONDS", &SHORT_LEASE_SECONDS.to_string())]).await;

    let execution = stage.perform(job("block", "block").args([(SHORT_LEASE_SECONDS + 2).to_string()])).await;

    assert_eq!(endings(&execution), [Status::Succeeded]);
}

pub async fn sigterm_lets_handlers_finish_and_takes_no_more(stage: Stage) {
    let (_node, worker) = stage.start(&[]).await;
    let (client, id) = (stage.client(), stage.launch(job("long", "gate")).await);
    stage.journal_shows("long 1 start").await;
    let workers = async || client.get_cluster_status(()).await.unwrap().workers;

    worker.signal(Signal::SIGTERM);
    eventually("it offers no capacity", async || workers().await[0].capacity == 0).await;
    let later = stage.launch(job("later", "gate")).await;
    stage.open_gate();
    worker.exited().await;

    stage.assert_ran_once(&id).await;
    assert_eq!(workers().await, [], "it did not give up its lease");
    assert_eq!(endings(&client.get_execution(later).await.unwrap()), []);
}

pub async fn a_handler_that_outlasts_the_drain_is_lost(stage: Stage) {
    let (_node, worker) = stage.start(&[("DRAIN_SECONDS", "1")]).await;
    let id = stage.launch(job("long", "gate").with(|job| job.recover = Some(false))).await;
    stage.journal_shows("long 1 start").await;

    worker.terminate().await;

    assert_eq!(endings(&stage.client().get_execution(id).await.unwrap()), [Status::Lost]);
    assert_eq!(stage.journal(), ["long 1 start", "long 1 stop"]);
}
