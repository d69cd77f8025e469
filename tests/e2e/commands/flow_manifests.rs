//! `apply`, `--prune` and `export` with pools and followers.

use serde_json::json;

use crate::{
    harness::Site,
    scripted::{Scripted, manifest},
};

on_every_database!(
    a_split_manifest_sends_pools_and_upstreams_first,
    a_split_manifest_can_turn_a_chain_round,
    pruning_takes_followers_first_and_keeps_pools_and_what_is_still_followed,
);

/// Each job follows the one that `upstream` gives. Sixty of them are more than a batch.
fn heavy_chain(upstream: impl Fn(usize) -> Option<usize>) -> String {
    let job = |number| {
        let triggers = upstream(number).map(|upstream| format!("{{after: [job-{upstream}]}}")).unwrap_or_default();
        format!("  - {{name: job-{number}, triggers: [{triggers}]}}\n")
    };
    let defaults = format!("defaults: {{class: test, method: count, pool: erp, args: [{}]}}", "x".repeat(60_000));
    format!("{defaults}\njobs:\n{}pools: [{{name: erp, max_concurrent: 5}}]", String::from_iter((0..60).map(job)))
}

fn backwards(number: usize) -> Option<usize> {
    (number < 59).then_some(number + 1)
}

async fn a_split_manifest_sends_pools_and_upstreams_first(site: Site) {
    let (site, elsewhere) = tokio::join!(Scripted::serve(site), Scripted::serve(Site::sqlite()));
    site.write("circle.yaml", heavy_chain(|number| Some((number + 1) % 60)));
    site.refuses("apply -f circle.yaml", "circle: DEFAULT/job-0 after DEFAULT/job-1 after").await;
    site.write("absent.yaml", heavy_chain(|number| if number == 0 { Some(99) } else { backwards(number) }));
    site.refuses("apply -f absent.yaml", "absent.yaml:3: jobs[0].triggers[0].after").await;
    site.write("jobs.yaml", heavy_chain(backwards));
    let rehearsed = site.all("apply -f jobs.yaml --dry-run").await;
    assert!(site.all("job list").await.is_empty() && site.all("pool list").await.is_empty());

    let applied = site.all("apply -f jobs.yaml").await;

    assert_eq!([rehearsed.len(), applied.len()], [1 + 60 + 59; 2]);
    let exported = site.call("export").await.succeeds().stdout;
    site.write("exported.yaml", &exported);
    for file in ["jobs.yaml", "exported.yaml", "jobs.yaml"] {
        assert_eq!(site.says(&format!("apply -f {file}")).await, "Applied: no changes.\n", "{file}");
    }
    elsewhere.write("jobs.yaml", &exported);
    let node = elsewhere.nodes().remove(0);
    assert!(node.terminate().await.success());
    node.args(["--apply", "jobs.yaml"]);
    node.start().await;
    node.wait_for_log("applied jobs.yaml: 120 created").await;
    assert!(elsewhere.call("export").await.succeeds().stdout == exported, "the exports differ");
}

async fn a_split_manifest_can_turn_a_chain_round(site: Site) {
    let site = Scripted::serve(site).await;
    site.apply(&heavy_chain(backwards)).await;

    site.apply(&heavy_chain(|number| number.checked_sub(1))).await;

    assert_eq!(site.one("trigger get job-59").await["after"][0]["job"], "DEFAULT/job-58");
}

async fn pruning_takes_followers_first_and_keeps_pools_and_what_is_still_followed(site: Site) {
    let site = Scripted::serve(site).await;
    let jobs = "
  - {group: a, name: root, pool: erp}
  - {group: b, name: middle, triggers: [{after: [a/root]}]}
  - {group: a, name: leaf, triggers: [{after: [b/middle]}]}
  - {group: a, name: source}
  - {group: a, name: followed, triggers: [{after: [a/source]}]}
  - {group: a, name: shared}
  - {group: other, name: outside, triggers: [{after: [a/shared]}]}
pools: [{name: erp, max_concurrent: 1}]";
    site.define(jobs).await;
    site.write(
        "jobs.yaml",
        manifest("[{group: b, name: kept, triggers: [{after: [a/followed]}]}]\ngroups: [{name: a}]"),
    );

    site.call("apply -f jobs.yaml --prune --dry-run").await.succeeds().complains_of("job a/followed stays: job b/kept");
    assert_eq!(site.all("job list").await.len(), 7);
    let pruned = site.call("apply -f jobs.yaml --prune").await.succeeds();

    pruned.complains_of("job a/source stays: job a/followed follows it").complains_of("job a/shared stays");
    let left = ["a/followed", "a/shared", "a/source", "b/kept", "other/outside"];
    assert_eq!(site.column("job list", "job").await, left);
    assert_eq!(site.one("export --group b").await["pools"], json!([{"name": "erp", "max_concurrent": 1}]));
}
