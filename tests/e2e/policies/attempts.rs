//! Retries, timeouts, cancellation and lost workers.

use jiff::SignedDuration;
use serde_json::{Value, json};

use crate::{
    harness::Site,
    scripted::{Scripted, assert_mentions, assert_one_at_a_time, column, instant, text},
};

on_every_database!(
    a_failure_is_retried_with_growing_waits_until_the_attempts_are_used_up,
    an_execution_holds_its_job_while_it_waits_to_retry,
    a_timeout_stops_the_handler_and_counts_as_a_failure,
    a_cancelled_execution_holds_its_job_until_its_handler_has_stopped,
    a_forced_cancel_frees_the_job_at_once,
    a_lost_attempt_runs_again_unless_the_job_says_otherwise,
);

fn attempts(execution: &Value) -> &[Value] {
    execution["attempt_list"].as_array().unwrap()
}

async fn a_failure_is_retried_with_growing_waits_until_the_attempts_are_used_up(site: Site) {
    let site = Scripted::start(site).await;
    let jobs = "
  - {name: recovers, method: fail, args: [3], retry: &thrice {attempts: 3, backoff: 200ms}}
  - {name: gives-up, method: fail, retry: *thrice}
  - {name: final, method: answer, data: {error: no such account, retry: false}, retry: *thrice}
  - {name: once, method: fail}";
    site.define(jobs).await;
    let recovers = site.run("recovers").await;

    for (job, count) in [("gives-up", 3), ("final", 1), ("once", 1)] {
        assert_eq!(site.reaches(&site.run(job).await, "failed").await["attempts"], count, "{job}");
        assert_eq!(site.one(&format!("job get {job}")).await["state"], Value::Null);
    }
    let recovered = site.reaches(&recovers, "succeeded").await;
    assert_eq!(column(attempts(&recovered), "status"), ["failed", "failed", "succeeded"]);
    for (pair, millis) in attempts(&recovered).windows(2).zip([200, 400]) {
        let wait = instant(&pair[1]["started_at"]).duration_since(instant(&pair[0]["finished_at"]));
        assert!(wait >= SignedDuration::from_millis(millis), "{pair:#?}");
        assert!(pair[0]["fence"].as_i64() < pair[1]["fence"].as_i64());
    }
    let journal = site.journal("recovers");
    assert_eq!(column(&journal, "attempt"), [1, 2, 3]);
    assert_eq!(json!(column(&journal, "state")), json!([null, null, null]));
    assert_eq!(column(&journal, "key"), [(); 3].map(|()| recovered["idempotency_key"].clone()));
}

async fn an_execution_holds_its_job_while_it_waits_to_retry(site: Site) {
    let site = Scripted::start(site).await;
    site.define("[{name: a, method: fail, retry: {attempts: 2, backoff: 1h}}]").await;
    let first = site.run("a").await;
    site.until(&format!("execution get {first}"), "waits_for", "backoff").await;

    let second = site.run("a --arg 1").await;
    assert_eq!(site.execution(&second).await["waits_for"], "job_held");

    assert_eq!(site.says(&format!("execution cancel {first}")).await, format!("Cancelled execution {first}.\n"));
    assert_one_at_a_time(&site.history("a", &["cancelled", "succeeded"]).await);
}

async fn a_timeout_stops_the_handler_and_counts_as_a_failure(site: Site) {
    let site = Scripted::start(site).await;
    site.define("[{name: a, method: hold, timeout: 300ms, retry: {attempts: 2, backoff: 100ms}}]").await;

    let failed = site.reaches(&site.run("a").await, "failed").await;

    assert_eq!(column(attempts(&failed), "status"), ["failed"; 2]);
    for attempt in attempts(&failed) {
        assert_mentions(&text(&attempt["error"]), &["timed out"]);
        let took = instant(&attempt["finished_at"]).duration_since(instant(&attempt["started_at"]));
        assert!(took >= SignedDuration::from_millis(300), "{attempt:#}");
    }
}

/// Gives an execution whose handler will be slow to stop, and one that waits behind it.
async fn one_behind_another(site: &Scripted) -> (String, String) {
    site.define("[{name: a, method: linger, retry: {attempts: 3, backoff: 100ms}}]").await;
    let (first, second) = (site.run("a").await, site.run("a").await);
    site.is("lingering", &first).await;
    site.release(&second);
    (first, second)
}

async fn a_cancelled_execution_holds_its_job_until_its_handler_has_stopped(site: Site) {
    let site = Scripted::start(site).await;
    let (first, _) = one_behind_another(&site).await;
    // Where there can be a second node, the call goes to the one that the worker does not know.
    let node = if site.database_url().starts_with("sqlite") { site.nodes().remove(0) } else { site.start_node().await };

    assert_mentions(&site.says(&format!("execution cancel {first} --server {}", node.url())).await, &["to stop"]);

    site.is("told", &first).await;
    site.history("a", &["running", "waiting"]).await;
    site.release(&first);
    let history = site.history("a", &["cancelled", "succeeded"]).await;
    assert_eq!(column(&history, "attempts"), [1, 1]);
    assert_one_at_a_time(&history);
}

async fn a_forced_cancel_frees_the_job_at_once(site: Site) {
    let site = Scripted::start(site).await;
    let (first, second) = one_behind_another(&site).await;

    assert_eq!(site.one(&format!("execution cancel {first} --force")).await["status"], "cancelled");

    site.reaches(&second, "succeeded").await;
    site.is("told", &first).await;
    assert_mentions(&site.says(&format!("execution cancel {second}")).await, &["had already ended as succeeded"]);
}

async fn a_lost_attempt_runs_again_unless_the_job_says_otherwise(site: Site) {
    let site = Scripted::serve(site).await;
    let worker = site.worker("mortal", "lease: 3s").await;
    let jobs = "
  - {name: again, method: hold}
  - {name: at-most-once, method: hold, recover: false}
  - {name: long, method: hold, keep_running: true}";
    site.define(jobs).await;
    for job in ["again", "at-most-once", "long"] {
        site.run(job).await;
        site.starts(job, 1).await;
    }

    worker.kill();
    site.release("all");
    site.worker("heir", "").await;

    assert_eq!(column(attempts(&site.history("again", &["succeeded"]).await[0]), "status"), ["lost", "succeeded"]);
    for job in ["at-most-once", "long"] {
        site.history(job, &["lost"]).await;
        assert_eq!(column(&site.journal(job), "worker"), ["mortal"]);
    }
}
