//! Which worker gets an execution, in which order, and whether any node hands it out.

use crate::{
    harness::{Site, eventually},
    scripted::{Hours, Scripted, assert_mentions, column, instant, slots},
};

on_every_database!(
    a_job_with_labels_waits_for_a_worker_that_carries_them_all,
    the_higher_priority_starts_first_when_workers_are_scarce,
    a_node_on_standby_answers_but_starts_nothing,
);

async fn a_job_with_labels_waits_for_a_worker_that_carries_them_all(site: Site) {
    let site = Scripted::serve(site).await;
    site.worker("half", "labels: {env: prod, gpu: small}").await;
    site.define("[{name: picky, labels: {env: prod, gpu: large}}, {name: easy}]").await;

    let id = site.run("picky").await;
    site.says("job run easy --wait").await;
    assert_eq!(site.execution(&id).await["waits_for"], "no_worker");

    site.worker("whole", "labels: {env: prod, gpu: large, zone: east}").await;
    assert_eq!(site.reaches(&id, "succeeded").await["attempts"], 1);
    assert_eq!(column(&site.journal("picky"), "worker"), ["whole"]);
}

async fn the_higher_priority_starts_first_when_workers_are_scarce(site: Site) {
    let site = Scripted::serve(site).await;
    let slot = Hours::around_now().at(0);
    let jobs = format!(
        "
  - {{name: low, triggers: [{{at: {slot}, priority: -1}}]}}
  - {{name: high, triggers: [{{at: {slot}, priority: 9}}]}}
  - {{name: usual, triggers: [{{at: {slot}}}]}}"
    );
    site.define(&jobs).await;
    site.until("status", "waiting", 3).await;

    site.worker("small", "concurrency: 1").await;

    site.history("low", &["succeeded"]).await;
    let mut executions = site.all("execution list --status succeeded").await;
    executions.sort_by_key(|execution| instant(&execution["started_at"]));
    assert_eq!(column(&executions, "job"), ["DEFAULT/high", "DEFAULT/usual", "DEFAULT/low"]);
}

async fn a_node_on_standby_answers_but_starts_nothing(site: Site) {
    let site = Scripted::new(site);
    let (standby, firing) = (site.start_node_with(&["--standby"]).await, site.add_node());
    site.worker("plain", "").await;
    let hours = Hours::around_now();
    site.define(&format!("[{{name: a, triggers: [{{{}}}]}}, {{name: b}}]", hours.owed_from(0))).await;

    let manual = site.run("b").await;

    assert_eq!(site.execution(&manual).await["waits_for"], "standby");
    assert_mentions(&site.says("status").await, &["1 trigger overdue", "Every node is on standby"]);
    assert_mentions(&site.says("why a").await, &["standby"]);
    standby.terminate().await;
    assert_eq!(site.read("journal"), "");

    firing.start().await;
    assert_eq!(slots(&site.starts("a", 1).await), [hours.at(0)]);
    eventually("the manual run starts", async || site.journal("b").len() == 1).await;
}
