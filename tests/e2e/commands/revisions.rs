//! What changed, as `apply`, `audit` and `job revisions` show it, and `job rollback`.

use serde_json::json;

use crate::{
    harness::Site,
    scripted::{Scripted, assert_mentions, column, manifest, text},
};

on_every_database!(
    an_edit_is_shown_field_by_field_and_can_be_taken_back,
    secrets_in_data_are_not_repeated_and_are_still_restored,
    a_limited_token_sees_no_field_of_another_groups_trigger,
    the_audit_trail_is_searched_by_actor_and_time,
);

async fn an_edit_is_shown_field_by_field_and_can_be_taken_back(site: Site) {
    let site = Scripted::serve(site).await;
    let shared = |day, most| {
        format!(
            "calendars: [{{name: c, exclude: {{weekdays: [{day}]}}}}]\npools: [{{name: p, max_concurrent: {most}}}]"
        )
    };
    site.define(&format!("[{{name: a, timeout: 1m, triggers: [{{cron: '@yearly'}}]}}]\n{}", shared("SAT", 1))).await;
    site.write("token.txt", site.says("token create alice --role operator").await);
    let edited = "[{name: a, retry: {attempts: 3}, triggers: [{cron: '@monthly'}]}]";
    site.write("jobs.yaml", manifest(&format!("{edited}\n{}", shared("SUN", 2))));
    let of_job = "updated job DEFAULT/a\nretry.attempts: (none) -> 3\ntimeout: 1m -> (none)\n\
                  updated trigger DEFAULT/a\ncron: @yearly -> @monthly\n";
    let of_shared = ["updated calendar c\nexclude.weekdays: [\"SAT\"] -> [\"SUN\"]\n", "p\nmax_concurrent: 1 -> 2\n"];

    let trial = site.says("apply -f jobs.yaml --dry-run").await;
    assert_mentions(&trial, &[of_job, of_shared[0], of_shared[1]]);
    assert_eq!(site.column("job revisions a", "revision").await, [1]);

    let applied = site.all("apply -f jobs.yaml --token-file token.txt").await;
    let cron = json!([{"field": "cron", "before": "@yearly", "after": "@monthly"}]);
    assert_eq!(applied[2]["fields"][1], json!({"field": "timeout", "before": "1m", "after": null}));
    assert_eq!(applied[3]["fields"], cron);
    let entry = site.one("audit --job a --limit 1").await;
    assert_eq!((&entry["fields"], &entry["detail"]), (&cron, &json!("cron: @yearly -> @monthly")));
    assert_mentions(&site.says("job revisions a").await, &[&format!("alice\n{of_job}1 "), "admin\ncreated job"]);

    site.says("job pause a").await;
    site.says("job set-state a 8").await;
    assert_mentions(
        &site.says("job rollback a --dry-run").await,
        &["cron: @monthly -> @yearly", "Nothing was written"],
    );
    let output = site.call("job rollback a").await.succeeds().complains_of("next apply overwrites the rollback");
    assert_mentions(&output.stdout, &["Rolled job DEFAULT/a back to revision 1, which makes revision 3."]);

    let job = site.one("job get a").await;
    assert_eq!(
        json!([job["timeout"], job["triggers"][0]["cron"], job["state"], job["paused"]]),
        json!(["1m", "@yearly", 8, true])
    );
    assert_eq!(site.column("job revisions a", "restored").await, [json!(1), json!(null), json!(null)]);
    assert_mentions(&site.says("audit --limit 1").await, &["admin job.rollback DEFAULT/a to revision 1"]);
    assert_mentions(&site.says("job rollback a --to 1").await, &["changes nothing"]);
    assert_eq!(site.one("job rollback a --to 2").await["revision"], 4);
    site.refuses("job rollback a --to 9", "no revision 9; it has 1 to 4").await;
    site.refuses("job revisions absent", "there is no job").await;
    site.call("job rollback a --to 0").await.exits_with(2);
}

async fn secrets_in_data_are_not_repeated_and_are_still_restored(site: Site) {
    let site = Scripted::serve(site).await;
    site.define("[{name: a, data: {region: east, password: hunter1}}]").await;
    site.write("jobs.yaml", manifest("[{name: a, data: {region: west, password: hunter2}}]"));

    let applied = site.says("apply -f jobs.yaml").await;
    let revisions = site.says("job revisions a").await;
    let trail = site.says("audit").await;

    for shown in [&applied, &revisions] {
        assert_mentions(shown, &["data.password: (hidden) -> (hidden)", r#"data.region: "east" -> "west""#]);
    }
    assert_mentions(&trail, &["data.region: (hidden) -> (hidden)"]);
    assert!(![applied, revisions, trail, site.nodes()[0].log()].concat().contains("hunter"));
    site.says("job rollback a").await;
    assert_eq!(site.one("job get a").await["data"], json!({"password": "hunter1", "region": "east"}));
}

async fn a_limited_token_sees_no_field_of_another_groups_trigger(site: Site) {
    let site = Scripted::serve(site).await;
    for (minutes, customer) in [(1, "acme"), (2, "initech")] {
        let trigger = format!("{{group: theirs, cron: '@yearly', args: [{customer}]}}");
        site.define(&format!("[{{group: mine, name: a, timeout: {minutes}m, triggers: [{trigger}]}}]")).await;
    }
    site.write("token.txt", site.says("token create team --role operator --group mine").await);
    site.write("jobs.yaml", manifest("[{group: mine, name: a}]"));

    for line in ["job revisions mine/a", "audit", "apply -f jobs.yaml --dry-run"] {
        assert_mentions(&site.says(line).await, &["initech"]);
        let said = site.says(&format!("{line} --token-file token.txt")).await;
        assert!(said.contains("timeout: ") && !said.contains("initech"), "{said}");
    }
    assert_eq!(site.column("job revisions mine/a --token-file token.txt", "omitted_changes").await, [1, 0]);
    site.refuses("job rollback mine/a --token-file token.txt", "a group that token team is not for").await;
}

async fn the_audit_trail_is_searched_by_actor_and_time(site: Site) {
    let site = Scripted::serve(site).await;
    site.define("[{name: a}, {group: shop, name: b}]").await;
    for (name, line) in [("al%ce", "job pause a"), ("alice", "job pause shop/b"), ("爱\"丽", "job resume a")] {
        site.write("token.txt", site.says(&format!("token create {name} --role operator")).await);
        site.says(&format!("{line} --token-file token.txt")).await;
        assert_eq!(site.column(&format!("audit --actor {name}"), "actor").await, [name]);
    }
    for stranger in ["al%", "ali", "ALICE"] {
        assert!(site.all(&format!("audit --actor {stranger}")).await.is_empty(), "{stranger}");
    }
    assert_eq!(site.column("audit --actor al%ce", "target").await, ["DEFAULT/a"]);
    assert_eq!(site.column("audit --actor admin --group shop", "action").await, ["job.create"]);

    let since = text(&site.one("audit --actor alice").await["at"]);
    let entries = site.all(&format!("audit --since {since}")).await;
    assert_eq!(column(&entries, "action"), ["job.resume", "token.create", "job.pause"]);
    assert_eq!(site.all("audit --since 1h").await, site.all("audit").await);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL and the released binary; run tests/run release"]
async fn a_released_nodes_edit_in_between_is_named_and_found_in_the_audit_trail() {
    let site = Scripted::new(Site::postgres().await);
    let old = site.start_released_node().await;
    let new = site.start_node().await;
    for (node, timeout, cron) in [(&old, "1m", "@yearly"), (&new, "2m", "@yearly"), (&old, "2m", "@monthly")] {
        site.write(
            "jobs.yaml",
            manifest(&format!("[{{name: a, timeout: {timeout}, triggers: [{{cron: '{cron}'}}]}}]")),
        );
        site.says(&format!("apply -f jobs.yaml --server {}", node.url())).await;
    }

    site.refuses(&format!("audit --actor admin --server {}", old.url()), "too old").await;
    assert_eq!(site.column("audit --actor admin", "action").await, ["trigger.update", "job.update", "job.create"]);
    assert_eq!(site.column("job revisions a", "actor").await, ["admin", "admin"]);
    site.refuses("job rollback a", "without a revision, as a node of version 0.1 does").await;
    site.call("job rollback a --to 1").await.succeeds().complains_of("trigger DEFAULT/a was changed at");

    let job = site.one(&format!("job get a --server {}", old.url())).await;
    assert_eq!([&job["timeout"], &job["triggers"][0]["cron"]], ["1m", "@monthly"]);
    assert_eq!(site.all(&format!("audit --server {}", old.url())).await.len(), 5);
}
