//! What an SDK handler is given, and the ways in which it can end.

use std::future::pending;
use std::time::Duration;

use horolog_client::proto::{Overlap, Status};
use horolog_client::{Code, Connection, Context, Failure, Offer, Outcome, Worker};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::support::*;
use crate::harness::{Site, eventually};

on_every_database!(
    a_handler_gets_its_facts_and_the_state_that_it_last_saved,
    a_panic_fails_one_attempt_and_the_retry_keeps_the_idempotency_key,
    a_cancel_reaches_the_handler_and_its_state_is_not_saved,
    a_handler_that_ignores_its_timeout_is_dropped,
    a_draining_worker_finishes_its_work_and_takes_no_more,
    work_that_outlasts_the_drain_goes_to_another_worker,
    a_worker_runs_as_many_attempts_as_its_concurrency_and_no_more,
);

async fn a_handler_gets_its_facts_and_the_state_that_it_last_saved(site: Site) {
    let client = serve(&site).await;
    let sum = async |context: Context| {
        let total = context.state()?.unwrap_or(0) + context.data::<Value>()?["step"].as_u64().unwrap();
        context.log(format_args!("{} {:?} {}", context.job(), context.args(), context.resource::<&str>()?));
        Ok(Outcome::new().state(total).message(format_args!("{} {}", context.idempotency_key(), context.fence())))
    };
    let _worker = Running::start(worker_of(&site).provide("pool").handler("test", "sum", sum));

    let first = client.perform(job("sum").args(["东", "a b"]).data(json!({"step": 21}))).await;
    let second = client.run_to_end("sum").await;

    assert_eq!(client.state_of("sum").await, "42");
    assert_eq!(client.log_of(&first.id).await, "DEFAULT/sum [\"东\", \"a b\"] pool\n");
    assert_eq!(first.attempts[0].message, format!("{} {}", first.idempotency_key, first.attempts[0].fence));
    assert!(first.attempts[0].fence < second.attempts[0].fence && first.idempotency_key != second.idempotency_key);
}

async fn a_panic_fails_one_attempt_and_the_retry_keeps_the_idempotency_key(site: Site) {
    let client = serve(&site).await;
    let shaky = async |context: Context| {
        assert!(context.attempt() > 1, "shaken at {}", context.idempotency_key());
        Ok(Outcome::new().message(context.idempotency_key()))
    };
    let hopeless = async |_| Err::<(), _>(Failure::new("no such customer").no_retry());
    let _worker = Running::start(worker_of(&site).handler("test", "shaky", shaky).handler("test", "*", hopeless));

    let shaky = client.perform(job("shaky").retry(3, Duration::from_millis(100))).await;
    let hopeless = client.perform(job("hopeless").retry(3, Duration::from_millis(100))).await;

    assert_eq!(endings(&shaky), [Status::Failed, Status::Succeeded]);
    assert_eq!(shaky.attempts[0].error, format!("the handler panicked: shaken at {}", shaky.attempts[1].message));
    assert_failed_once(&hopeless, "no such customer");
}

async fn a_cancel_reaches_the_handler_and_its_state_is_not_saved(site: Site) {
    let client = serve(&site).await;
    let patient = async |context: Context| {
        context.log("waiting");
        context.cancelled().await;
        context.log("tidying up");
        Ok(Outcome::new().state("half done"))
    };
    let _worker = Running::start(worker_of(&site).handler("test", "patient", patient));
    let id = client.launch(job("patient")).await;
    assert_eq!(client.follow_log(&id).next().await.unwrap().unwrap().text, "waiting\n");

    client.cancel_execution(&id).await.unwrap();

    assert_eq!(client.end_of(&id).await.status(), Status::Cancelled);
    assert_eq!(client.log_of(&id).await, "waiting\ntidying up\n");
    assert_eq!(client.state_of("patient").await, "null");
}

async fn a_handler_that_ignores_its_timeout_is_dropped(site: Site) {
    let client = serve(&site).await;
    let deaf = |_| pending::<Result<(), Failure>>();
    let _worker = Running::start(worker_of(&site).grace(Duration::from_millis(100)).handler("test", "deaf", deaf));

    let timeout = Duration::from_millis(200);
    let execution = client.perform(job("deaf").timeout(timeout).retry(2, timeout)).await;

    assert_eq!(endings(&execution), [Status::Failed, Status::Failed]);
    assert!(execution.attempts[1].error.contains("timed out"), "{execution:?}");
}

/// A worker whose every handler notes its job and then waits for the gate to open.
pub fn gated(worker: Worker) -> (Worker, Journal, CancellationToken) {
    let (journal, gate) = (Journal::default(), CancellationToken::new());
    let handler = async |context: Context| {
        let (journal, gate) = context.resource::<(Journal, CancellationToken)>()?;
        journal.note(context.method());
        context.log("before");
        gate.cancelled().await;
        context.log("after");
        journal.note(format!("{} done", context.method()));
        Ok(Outcome::new().state("passed"))
    };
    (worker.provide((journal.clone(), gate.clone())).handler("test", "*", handler), journal, gate)
}

async fn a_draining_worker_finishes_its_work_and_takes_no_more(site: Site) {
    let client = serve(&site).await;
    let (worker, journal, gate) = gated(worker_of(&site));
    let worker = Running::start(worker);
    let early = client.launch(job("early")).await;
    journal.shows("early").await;

    worker.begin_shutdown();
    eventually("it has no capacity", async || client.get_cluster_status(()).await.unwrap().workers[0].capacity == 0)
        .await;
    let late = client.launch(job("late")).await;
    gate.cancel();
    worker.ended().await.unwrap();

    assert_eq!(endings(&client.get_execution(&early).await.unwrap()), [Status::Succeeded]);
    let late = client.get_execution(&late).await.unwrap();
    assert_eq!((late.status(), late.attempts.len()), (Status::Waiting, 0));
    assert_eq!(client.get_cluster_status(()).await.unwrap().worker_count, 0);
}

async fn work_that_outlasts_the_drain_goes_to_another_worker(site: Site) {
    let client = serve(&site).await;
    // A lease that the test cannot wait out: the handover must come from the worker's own report.
    let slow = worker_of(&site).lease(Duration::from_secs(3600)).drain(Duration::ZERO).grace(Duration::ZERO);
    let (slow, journal, _gate) = gated(slow);
    let slow = Running::start(slow);
    let id = client.launch(job("long")).await;
    journal.shows("long").await;

    slow.stop().await;
    let _quick = Running::start(worker_of(&site).handler("test", "long", async |_| Ok(())));

    assert_eq!(endings(&client.end_of(&id).await), [Status::Lost, Status::Succeeded]);
}

async fn a_worker_runs_as_many_attempts_as_its_concurrency_and_no_more(site: Site) {
    let client = serve(&site).await;
    let mut ids = Vec::new();
    for _ in 0..10 {
        ids.push(client.launch(job("many").overlap(Overlap::Allow)).await);
    }
    let (worker, journal, gate) = gated(worker_of(&site).concurrency(3));
    let _worker = Running::start(worker);

    eventually("three have started", async || journal.entries().len() >= 3).await;
    let status = client.get_cluster_status(()).await.unwrap();
    assert_eq!((status.running_count, status.waiting_count), (3, 7));

    gate.cancel();
    for id in ids {
        assert_eq!(endings(&client.end_of(&id).await), [Status::Succeeded]);
    }
}

#[tokio::test]
async fn a_replaced_offer_brings_the_work_that_waited_for_it() {
    let site = Site::sqlite();
    let client = serve(&site).await;
    let worker = worker_of(&site).handler("test", "picky", async |_| Ok(Outcome::new().message("unlabelled")));
    let handle = worker.handle();
    let _worker = Running::start(worker);
    client.has_workers(1).await;
    let id = client.launch(job("picky").label("env", "prod")).await;

    let labelled = async |_| Ok(Outcome::new().message("labelled"));
    handle.replace_offer(Offer::new().label("env", "prod").handler("test", "picky", labelled)).unwrap();

    assert_eq!(client.end_of(&id).await.attempts[0].message, "labelled");
}

#[tokio::test]
async fn an_endless_log_is_cut_and_the_result_still_arrives() {
    let site = Site::sqlite();
    let client = serve(&site).await;
    let chatty = async |context: Context| {
        (0..30_000).for_each(|line| context.log(format_args!("{line:界>40}")));
        Ok(())
    };
    let _worker = Running::start(worker_of(&site).handler("test", "chatty", chatty));

    let execution = client.perform(job("chatty")).await;

    let log = client.log_of(&execution.id).await;
    assert_eq!(execution.status(), Status::Succeeded);
    assert!(log.len().abs_diff(1 << 20) < 200, "{}", log.len());
    let is_line = |(line, number): (&str, i32)| line == format!("{number:界>40}");
    assert!(log.lines().zip(0..4_000).all(is_line) && log.lines().rev().zip((26_000..30_000).rev()).all(is_line));
}

#[tokio::test]
async fn a_worker_with_a_wrong_token_ends_with_the_refusal() {
    let site = Site::sqlite();
    site.start_node().await;
    let connection = Connection::builder().server(site.servers()).token("not the site's token").build().unwrap();

    let worker = Running::start(Worker::new(connection).handler("test", "any", async |_| Ok(())));

    assert_eq!(worker.ended().await.unwrap_err().code(), Code::Unauthenticated);
}
