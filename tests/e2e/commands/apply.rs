//! `horolog apply`

use horolog_client::{Client, Connection, JobSpec, TriggerSpec};

use crate::{
    harness::Site,
    scripted::{Scripted, assert_mentions, manifest, text},
};

on_every_database!(
    an_apply_reports_what_it_changed_and_a_repeat_changes_nothing,
    a_dry_run_shows_changes_and_missing_handlers_and_writes_nothing,
    a_manifest_that_the_server_refuses_changes_nothing,
    pruning_deletes_only_a_manifests_jobs_in_the_groups_named,
    a_manifest_larger_than_a_batch_is_checked_whole_and_applied_in_parts,
);

/// Such as "created job DEFAULT/a", sorted.
async fn changes(site: &Scripted, flags: &str, jobs: &str) -> Vec<String> {
    site.write("jobs.yaml", manifest(jobs));
    let changes = site.all(format!("apply -f jobs.yaml {flags}").trim()).await;
    let words = |change: &serde_json::Value| ["effect", "kind", "target"].map(|field| text(&change[field])).join(" ");
    let mut changes: Vec<_> = changes.iter().map(words).collect();
    changes.sort();
    changes
}

async fn an_apply_reports_what_it_changed_and_a_repeat_changes_nothing(site: Site) {
    let site = Scripted::serve(site).await;
    let first = "[{name: a, initial_state: 7, triggers: [{cron: '@yearly'}, {name: extra, cron: '@monthly'}]}]";
    let created = ["created job DEFAULT/a", "created trigger DEFAULT/a", "created trigger DEFAULT/extra"];
    assert_eq!(changes(&site, "", first).await, created);

    site.says("job pause a").await;
    site.says("job set-state a 8").await;
    let before = site.one("job get a").await;
    assert_eq!(site.says("apply -f jobs.yaml").await, "Applied: no changes.\n");
    assert_eq!(site.one("job get a").await, before);

    let second = "[{name: a, initial_state: 7, timeout: 1m, paused: false, triggers: [{cron: '@yearly'}]}]";
    let changed = ["deleted trigger DEFAULT/extra", "resumed job DEFAULT/a", "updated job DEFAULT/a"];
    assert_eq!(changes(&site, "", second).await, changed);
    assert_eq!(site.one("job get a").await["state"], 8);
    assert_eq!(site.column("trigger list", "trigger").await, ["DEFAULT/a"]);

    let past = manifest("[{name: past, triggers: [{cron: 0 0 0 1 1 ? 2020}]}]");
    site.call("apply -f -").stdin(past).await.succeeds().complains_of("warning: trigger DEFAULT/past");
    assert_eq!(site.one("trigger get past").await["finished"], true);
}

async fn a_dry_run_shows_changes_and_missing_handlers_and_writes_nothing(site: Site) {
    let site = Scripted::start(site).await;
    site.write("jobs.yaml", manifest("[{name: offered}, {name: orphan, class: billing, method: close}]"));

    let output = site.call("apply -f jobs.yaml --dry-run").await.succeeds().complains_of("billing.close");

    assert!(!output.stderr.contains("test.count"), "{}", output.stderr);
    assert_mentions(&output.stdout, &["WOULD BE", "DEFAULT/offered", "Dry run: 2 created. Nothing was written."]);
    assert!(site.all("job list").await.is_empty());
    assert!(site.all("audit").await.is_empty());
}

async fn a_manifest_that_the_server_refuses_changes_nothing(site: Site) {
    let site = Scripted::serve(site).await;
    site.define("[{name: kept}, {name: doomed}]").await;
    let before = site.all("job list").await;
    let jobs = "
  - {name: kept, timeout: 1m}
  - name: new
    triggers:
      - cron: '@daily'
        calendar: nowhere
  - {name: never, triggers: [{cron: 0 0 0 30 2 ?}]}";
    site.write("jobs.yaml", manifest(jobs));

    let refusal = site.call("apply -f jobs.yaml --prune").await.exits_with(1).stderr;

    assert_mentions(&refusal, &["jobs.yaml:7: jobs[1].triggers[0].calendar", "nowhere", "jobs.yaml:8: ", "never fire"]);
    assert_eq!(site.all("job list").await, before);
}

async fn pruning_deletes_only_a_manifests_jobs_in_the_groups_named(site: Site) {
    let site = Scripted::serve(site).await;
    let jobs = "
  - {group: shop, name: kept}
  - {group: shop, name: dropped, triggers: [{cron: '@yearly'}]}
  - {group: shop, name: shared, triggers: [{cron: '@yearly'}]}
  - {group: other, name: elsewhere}";
    site.define(jobs).await;
    let client = Client::new(Connection::builder().server(site.servers()).token(site.token()).build().unwrap());
    client.upsert_job(JobSpec::new("shop/by-api", "test", "count")).await.unwrap();
    // These stay the manifest's.
    client
        .upsert_job(JobSpec::new("shop/dropped", "test", "edited").trigger(TriggerSpec::cron("@monthly")))
        .await
        .unwrap();
    client.upsert_trigger(TriggerSpec::cron("@monthly").job("shop/shared")).await.unwrap();
    client.upsert_trigger(TriggerSpec::cron("@yearly").named("shop/reminder").job("shop/shared")).await.unwrap();

    let (kept, before) = ("[{group: shop, name: kept}]", site.all("job list").await);
    let deleted = ["deleted job shop/dropped", "deleted trigger shop/dropped", "deleted trigger shop/shared"];
    assert!(changes(&site, "", kept).await.is_empty());
    assert_eq!(changes(&site, "--prune --dry-run", kept).await, deleted);
    assert_eq!(site.all("job list").await, before);
    assert_eq!(changes(&site, "--prune", kept).await, deleted);

    assert_eq!(site.column("job list", "job").await, ["other/elsewhere", "shop/by-api", "shop/kept", "shop/shared"]);
    assert_eq!(site.column("trigger list", "trigger").await, ["shop/reminder"]);
    site.call("apply -f jobs.yaml --prune").await.succeeds().complains_of("job shop/shared stays");
    assert_eq!(changes(&site, "--prune", "[]\ngroups: [{name: other}]").await, ["deleted job other/elsewhere"]);
}

async fn a_manifest_larger_than_a_batch_is_checked_whole_and_applied_in_parts(site: Site) {
    let site = Scripted::serve(site).await;
    // Over 3 MiB in all, so the list takes more than one page too.
    let bulk = format!("\n  - &first {{name: job-0, args: [{}]}}", "x".repeat(60_000));
    let jobs = (1..60).fold(bulk, |jobs, number| format!("{jobs}\n  - {{<<: *first, name: job-{number}}}"));

    site.write("jobs.yaml", manifest(&format!("{jobs}\n  - {{name: last, triggers: [{{every: 1h, calendar: no}}]}}")));
    site.refuses("apply -f jobs.yaml", "jobs.yaml:63: jobs[60].triggers[0].calendar").await;
    assert!(site.all("job list").await.is_empty());

    assert_eq!(changes(&site, "", &jobs).await.len(), 60);
    assert_eq!(site.all("job list").await.len(), 60);
}

/// Filled in, its jobs take 600 MB.
#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_node_reads_a_manifest_without_holding_what_its_defaults_stand_for() {
    let site = Site::sqlite();
    site.write("jobs.yaml", "jobs: []");
    let node = site.start_node_with(&["--apply", "jobs.yaml"]).await;
    node.wait_for_log("applied jobs.yaml").await;

    let jobs: String = (0..10_000).map(|number| format!("\n  - {{name: job-{number}}}")).collect();
    let defaults = format!("defaults: {{class: a, method: b, args: [{}]}}", "x".repeat(60_000));
    site.write("jobs.yaml", format!("{defaults}\njobs:{jobs}\n  - {{name: job-0}}"));
    node.wait_for_log("jobs.yaml:10003: jobs[10000].name: job DEFAULT/job-0 is defined twice").await;

    let status = std::fs::read_to_string(format!("/proc/{}/status", node.pid())).unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    assert!(peak.trim_end_matches("kB").trim().parse::<u32>().unwrap() < 250 << 10, "{peak}");
}
