//! Nodes and workers of different versions side by side. `rollbacks` has what happens once a feature is in use.

use horolog_client::TriggerSpec;
use serde_json::json;
use sqlx::Executor;

use crate::{
    harness::{Site, connect, eventually},
    scripted::{Scripted, assert_mentions, column, manifest, text},
    workers::support::{client_of, job},
};

on_every_database!(
    a_job_must_need_what_its_triggers_need,
    a_job_that_needs_a_capability_waits_for_a_worker_that_has_it
);

/// What a later release may do: add tables, and columns with defaults.
const NEWER: &str = "
    ALTER TABLE jobs ADD COLUMN hue bigint NOT NULL DEFAULT 0;
    ALTER TABLE executions ADD COLUMN hue bigint;
    ALTER TABLE history ADD COLUMN hue bigint;
    CREATE TABLE hues (id bigint PRIMARY KEY);
    INSERT INTO horolog_migrations (version, description, success, checksum, execution_time)
    VALUES (9999, 'hues', true, '\\x00', 0)";

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL; run tests/run quick"]
async fn a_node_goes_on_and_starts_again_after_a_newer_one_has_migrated() {
    let site = Scripted::start(Site::postgres().await).await;
    site.define("[{name: a, triggers: [{every: 100ms}]}]").await;
    site.starts("a", 3).await;

    // One statement at a time, as a migration that must not deadlock with firing would take its locks.
    let mut database = connect(site.database_url()).await;
    for statement in NEWER.split(';') {
        database.execute(statement).await.unwrap();
    }
    site.starts("a", site.journal("a").len() + 3).await;

    let node = &site.nodes()[0];
    assert!(node.terminate().await.success());
    node.start().await;
    site.starts("a", site.journal("a").len() + 3).await;
    assert!(!node.log().contains("ERROR"), "{}", node.log());
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL and the released binary; run tests/run release"]
async fn a_feature_is_refused_until_the_last_released_node_has_gone() {
    let site = Scripted::new(Site::postgres().await);
    let (upgraded, killed) = (site.start_released_node().await, site.start_released_node().await);
    site.write("job.yaml", manifest("[{name: a, needs: [gate]}]"));
    site.write("trigger.yaml", manifest("[{name: b, needs: [gate], triggers: [{every: 1h, needs: [gate]}]}]"));
    let files = ["job.yaml", "trigger.yaml"];

    // A released node would drop the field, so it must not take the call at all.
    for file in files {
        site.refuses(&format!("apply -f {file}"), &killed.url()).await;
    }
    let current = site.start_node().await;
    let apply = |file: &str| format!("apply -f {file} --server {}", current.url());
    // A node that a busy machine keeps from its beat counts as gone, so a trial run waits until all are seen.
    let names = async |nodes: &str| {
        for file in files {
            eventually(&format!("{file} is refused for {nodes}"), async || {
                let output = site.call(&format!("{} --dry-run", apply(file))).await;
                if output.stderr.trim_end().ends_with(&format!("lack it: {nodes}")) { Ok(()) } else { Err(output) }
            })
            .await;
            site.refuses(&apply(file), "first upgrade the nodes that lack it").await;
        }
    };
    names("node-1, node-2").await;
    site.upgrade(&upgraded).await;
    names("node-2").await;
    assert!(site.all("job list").await.is_empty());

    killed.kill();

    for file in files {
        eventually(&format!("{file} is accepted"), async || site.call(&apply(file)).await.code == Some(0)).await;
    }
    assert_eq!(site.one("job get a").await["needs"], json!(["gate"]));
    assert_eq!(site.one("trigger get b").await["needs"], json!(["gate"]));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_feature_that_the_node_itself_lacks_is_refused() {
    let site = Scripted::serve(Site::sqlite()).await;
    site.write("job.yaml", manifest("[{name: a, needs: [wings]}]"));

    site.refuses("apply -f job.yaml", "needs wings, and this node has only flows, gate").await;

    assert!(site.all("job list").await.is_empty());
}

/// An older node starts any execution of a job that needs nothing, whichever trigger fired it.
async fn a_job_must_need_what_its_triggers_need(site: Site) {
    let site = Scripted::serve(site).await;
    let client = client_of(&site);
    let trigger = || TriggerSpec::every("1h").named("hourly").job("a").needs("gate");
    let refusal = "trigger DEFAULT/hourly needs gate; list that in the `needs` of job DEFAULT/a too";
    client.upsert_job(job("a")).await.unwrap();
    assert_mentions(&client.upsert_trigger(trigger()).await.unwrap_err().to_string(), &[refusal]);

    client.upsert_job(job("a").needs("worker:gpu")).await.unwrap();
    client.upsert_trigger(trigger()).await.unwrap();
    assert_mentions(&client.upsert_job(job("a")).await.unwrap_err().to_string(), &[refusal]);

    site.define("[{name: a, triggers: [{name: hourly, every: 1h}]}]").await;
    assert_eq!(site.one("job get a").await["needs"], json!([]));
}

async fn a_job_that_needs_a_capability_waits_for_a_worker_that_has_it(site: Site) {
    let site = Scripted::serve(site).await;
    site.worker("plain", "").await;
    site.worker("half", "capabilities: [gpu]").await;
    site.define("[{name: picky, needs: ['worker:gpu', 'worker:tape']}, {name: easy}]").await;

    let id = site.run("picky").await;
    site.says("job run easy --wait").await;
    let waiting = site.execution(&id).await;
    assert_eq!(waiting["waits_for"], "no_worker");
    assert_mentions(&text(&waiting["summary"]), &["the capability gpu", "the capability tape"]);

    site.worker("whole", "capabilities: [gpu, tape, fax]").await;
    assert_eq!(site.reaches(&id, "succeeded").await["attempts"], 1);
    assert_eq!(column(&site.journal("picky"), "worker"), ["whole"]);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs the released binary; run tests/run release"]
async fn a_released_worker_runs_what_needs_only_newer_nodes() {
    let site = Scripted::serve(Site::sqlite()).await;
    site.start_released_worker("handlers: [{class: test, method: '*', command: [sh, handler.sh]}]");
    site.define("[{name: picky, needs: ['worker:gpu']}, {name: gated, needs: [gate]}]").await;

    let id = site.run("picky").await;
    site.says("job run gated --wait").await;

    assert_eq!(site.execution(&id).await["waits_for"], "no_worker");
    assert!(site.journal("picky").is_empty());
}
