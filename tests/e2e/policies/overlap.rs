//! A slot that comes due while its job is held.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::{
    harness::{Site, eventually},
    scripted::{Hours, Scripted, assert_mentions, assert_one_at_a_time, column, instant, slots, text},
};

on_every_database!(
    queue_runs_all_triggers_and_manual_runs_one_at_a_time_oldest_first,
    skip_drops_the_slots_that_find_the_job_held,
    replace_starts_the_new_execution_once_the_old_has_stopped,
    allow_runs_side_by_side_up_to_max_concurrent_without_state,
);

async fn queue_runs_all_triggers_and_manual_runs_one_at_a_time_oldest_first(site: Site) {
    let site = Scripted::start(site).await;
    site.worker("second", "").await;
    let hours = Hours::around_now();
    site.define("[{name: a, method: hold}]").await;
    site.run("a").await;
    site.starts("a", 1).await;

    site.run("a --arg manual").await;
    let newer = format!("{{name: newer, at: {}, args: [newer]}}", hours.at(0));
    let older = format!("{{name: older, at: {}, args: [older]}}", hours.at(-1));
    site.define(&format!("[{{name: a, method: hold, triggers: [{newer}, {older}]}}]")).await;
    site.history("a", &["waiting", "waiting", "running", "waiting"]).await;
    site.release("all");

    let mut history = site.history("a", &["succeeded"; 4]).await;
    history.sort_by_key(|execution| instant(&execution["started_at"]));
    assert_one_at_a_time(&history);
    assert_eq!(column(&site.journal("a"), "args"), ["", "older", "newer", "manual"]);
    assert_eq!(json!(column(&site.journal("a"), "state")), json!([null, 1, 2, 3]));
}

async fn skip_drops_the_slots_that_find_the_job_held(site: Site) {
    let site = Scripted::start(site).await;
    // The hold begins before there is a trigger: a slot that came due ahead of it would wait instead.
    site.define("[{name: a, method: hold, overlap: skip}]").await;
    let first = site.run("a").await;
    site.starts("a", 1).await;
    site.define("[{name: a, method: hold, overlap: skip, triggers: [{every: 200ms, misfire: fire_all}]}]").await;
    let later = Timestamp::now() + SignedDuration::from_millis(600);
    eventually("three slots have been passed", async || instant(&site.one("trigger get a").await["next_at"]) > later)
        .await;
    site.history("a", &["running"]).await;

    site.release(&first);

    let freed = instant(&site.reaches(&first, "succeeded").await["finished_at"]);
    let starts = site.starts("a", 2).await;
    assert!(slots(&starts)[1] >= freed, "{starts:?} although the job was held until {freed}");
    assert_eq!(starts[1]["state"], 1);
}

async fn replace_starts_the_new_execution_once_the_old_has_stopped(site: Site) {
    let site = Scripted::start(site).await;
    site.define("[{name: a, method: linger, overlap: replace}]").await;
    let old = site.run("a").await;
    site.is("lingering", &old).await;

    site.define("[{name: a, overlap: replace, triggers: [{every: 1h}]}]").await;

    site.is("told", &old).await;
    site.history("a", &["running", "waiting"]).await;
    site.release(&old);
    let history = site.history("a", &["cancelled", "succeeded"]).await;
    assert_one_at_a_time(&history);
    assert_mentions(&text(&history[0]["summary"]), &[&text(&history[1]["id"]), "replaced"]);
    assert_eq!(site.one("job get a").await["state"], 1);
}

async fn allow_runs_side_by_side_up_to_max_concurrent_without_state(site: Site) {
    let site = Scripted::start(site).await;
    let trigger = format!("{{{}, misfire: fire_all}}", Hours::around_now().owed_from(-2));
    let jobs = format!(
        "
  - {{name: free, method: hold, overlap: allow, triggers: [{trigger}]}}
  - {{name: capped, method: hold, overlap: allow, max_concurrent: 2, triggers: [{trigger}]}}"
    );
    site.define(&jobs).await;

    site.history("free", &["running"; 3]).await;
    let capped = site.history("capped", &["running", "running", "waiting"]).await;
    assert_eq!(capped[2]["waits_for"], "job_held");
    site.release(&text(&capped[1]["id"]));
    site.history("capped", &["running", "succeeded", "running"]).await;

    assert_eq!(site.starts("capped", 3).await[2]["state"], Value::Null);
    assert_eq!(site.one("job get capped").await["state"], Value::Null);
}
