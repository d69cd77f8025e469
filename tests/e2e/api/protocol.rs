//! What a worker's stream may and may not do.

use serde_json::json;
use tonic::Code;

use super::raw::{Raw, job};
use crate::harness::{Site, eventually};

on_every_database!(
    a_worker_receives_and_declares_only_within_its_groups,
    knowing_an_attempt_and_its_lease_key_is_not_enough_to_report_on_it,
    a_state_past_the_limit_fails_its_attempt,
    a_worker_that_never_reads_is_given_only_a_bounded_amount,
    a_log_is_cut_at_its_limit_with_a_mark,
);

async fn serve(site: &Site) -> Raw {
    site.start_node().await;
    let admin = Raw::on(site, 0);
    admin.ok("BatchUpsert", json!({"jobs": [job("mine", "a", json!({})), job("theirs", "a", json!({}))]})).await;
    admin
}

async fn a_worker_receives_and_declares_only_within_its_groups(site: Site) {
    let admin = serve(&site).await;
    let foreign = admin.ok("RunJob", json!({"job": "theirs/a"})).await;
    let limited = admin.acting_as(json!({"name": "limited", "role": "ROLE_WORKER", "groups": ["mine"]})).await;
    let mut line = limited.work("limited", 5).await;
    admin.ok("RunJob", json!({"job": "mine/a"})).await;
    assert_eq!(line.assignment().await["job"], "mine/a");
    assert_eq!(admin.ok("GetExecution", json!({"id": foreign["id"]})).await["wait_reason"], "WAIT_REASON_NO_WORKER");

    line.send(json!({"offer": {"declarations": [{"application": "shop", "jobs": [job("theirs", "new", json!({}))]}]}}));
    assert!(line.next("notice").await.unwrap()["text"].as_str().unwrap().contains("token limited is not for"));
    assert_eq!(admin.code("GetJob", json!({"job": "theirs/new"})).await, Code::NotFound);
}

async fn knowing_an_attempt_and_its_lease_key_is_not_enough_to_report_on_it(site: Site) {
    let admin = serve(&site).await;
    let mut holder = admin.work("the same key", 1).await;
    let id = admin.ok("RunJob", json!({"job": "mine/a"})).await["id"].clone();
    let assignment = holder.assignment().await;

    let other = admin.acting_as(json!({"name": "other", "role": "ROLE_WORKER"})).await;
    other.work("the same key", 0).await.succeed(&assignment, "\"forged\"").await;
    assert_eq!(admin.ok("GetExecution", json!({"id": id})).await["status"], "STATUS_RUNNING");

    holder.succeed(&assignment, "\"real\"").await;
    assert_eq!(admin.ok("GetJob", json!({"job": "mine/a"})).await["state_json"], "\"real\"");
}

async fn a_state_past_the_limit_fails_its_attempt(site: Site) {
    let admin = serve(&site).await;
    let mut line = admin.work("worker", 1).await;
    for (length, status) in [(65_534, "STATUS_SUCCEEDED"), (65_535, "STATUS_FAILED")] {
        let id = admin.ok("RunJob", json!({"job": "mine/a"})).await["id"].clone();
        let assignment = line.assignment().await;
        line.succeed(&assignment, &format!("\"{}\"", "x".repeat(length))).await;
        assert_eq!(admin.ok("GetExecution", json!({"id": id})).await["status"], status);
    }
    assert_eq!(admin.ok("GetJob", json!({"job": "mine/a"})).await["state_json"].as_str().unwrap().len(), 65_536);
}

async fn a_worker_that_never_reads_is_given_only_a_bounded_amount(site: Site) {
    let admin = serve(&site).await;
    // On a connection of its own, which it clogs.
    let _deaf = Raw::on(&site, 0).work("deaf", 10_000).await;
    let heavy = json!({"overlap": "OVERLAP_ALLOW", "args": ["x".repeat(60_000)], "triggers": [{"every": "1h"}]});
    admin.ok("UpsertJob", json!({"job": job("mine", "heavy", heavy)})).await;
    let month = json!({"job": "mine/heavy", "from_time": "2020-01-01T00:00:00Z", "to_time": "2020-02-10T00:00:00Z"});
    admin.ok("UpsertTrigger", json!({"trigger": {"job": "mine/heavy", "cron": "0 0 * * * ?"}})).await;
    let count = admin.ok("BackfillJob", month).await["execution_ids"].as_array().unwrap().len();
    eventually("it is given some", async || admin.ok("GetClusterStatus", json!({})).await["running_count"].is_string())
        .await;

    // The deaf worker has the most room, so this one gets work only once that is given no more.
    let mut attentive = admin.work("attentive", 1).await;
    attentive.assignment().await;
    let status = admin.ok("GetClusterStatus", json!({})).await;
    let running: usize = status["running_count"].as_str().unwrap().parse().unwrap();
    // At most what the stream may hold, and one batch.
    assert!(count > 900 && running < 700, "{running} of {count}");
}

async fn a_log_is_cut_at_its_limit_with_a_mark(site: Site) {
    let admin = serve(&site).await;
    let mut line = admin.work("worker", 1).await;
    let id = admin.ok("RunJob", json!({"job": "mine/a"})).await["id"].clone();
    let attempt = line.assignment().await["attempt_id"].clone();
    let chunk = |offset: usize, length| json!({"report": {"logs": [{"attempt_id": attempt, "offset": offset, "text": "x".repeat(length)}]}});
    for number in 0..20 {
        line.send(chunk(number * 60_000, 60_000));
        line.next("acknowledged").await.unwrap();
    }
    let log = admin.ok("ReadLog", json!({"id": id})).await;
    let text = log["parts"][0]["text"].as_str().unwrap();
    assert!(((1 << 20) - 60_000..=1 << 20).contains(&text.matches('x').count()));
    assert!(text.trim_matches('x').starts_with("\n[the log is truncated here") && text.ends_with('x'));

    line.send(chunk(0, 65_537));
    assert_eq!(line.next("acknowledged").await.unwrap_err().code(), Code::InvalidArgument);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL; run tests/run quick"]
async fn revoking_a_token_on_one_node_ends_its_stream_on_another() {
    let site = Site::postgres().await;
    site.start_nodes(2).await;
    let (here, there) = (Raw::on(&site, 0), Raw::on(&site, 1));
    let worker = there.with_secret(&here.new_secret(json!({"name": "doomed", "role": "ROLE_WORKER"})).await);
    let mut line = worker.work("doomed", 1).await;
    here.ok("RevokeToken", json!({"name": "doomed"})).await;
    assert_eq!(line.next("start").await.unwrap_err().code(), Code::Unauthenticated);
}
