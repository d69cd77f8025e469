//! Pipelines, shards, pools and runs for later, as the command line shows and steers them.

use serde_json::{Value, json};

use crate::{
    harness::{Examples, Site, eventually},
    scripted::{Hours, Scripted, assert_mentions, column, instant, text},
};

on_every_database!(
    the_billing_example_runs_from_its_roots,
    a_graph_names_the_root_cause_and_reruns_reach_downstream,
    a_manual_run_starts_its_followers_unless_it_is_alone,
    a_run_for_later_is_replaced_listed_and_cancelled_by_its_key,
    a_pool_shows_its_use_and_stays_while_a_job_names_it,
);

async fn the_billing_example_runs_from_its_roots(site: Site) {
    let file = |name| Examples::Current.file(&format!("examples/billing/{name}.yaml")).display().to_string();
    let node = site.start_node_with(&["--apply", &file("jobs"), "--worker", &file("worker")]).await;
    node.wait_for_log(&format!("applied {}", file("jobs"))).await;
    let site = Scripted::new(site);

    let id = text(&site.one("job run billing/invoices --with-upstream --wait").await["id"]);

    let [total] = site.history("billing/total", &["succeeded"]).await.try_into().unwrap();
    assert_eq!(site.execution(&text(&total["id"])).await["output"], json!({"cents": 50_500}));
    let invoices = site.execution(&id).await;
    assert_eq!(invoices["scheduled_at"], total["scheduled_at"]);
    assert_eq!(
        invoices["upstreams"],
        json!([{"job": "billing/total", "execution": total["id"], "status": "succeeded"}])
    );
    assert_eq!(invoices["shards"], json!({"total": 8, "succeeded": 8, "unsuccessful": 0}));
    assert_eq!(column(invoices["shard_list"].as_array().unwrap(), "shard"), Vec::from_iter(0..8));
    let shown = site.says(&format!("execution get {id}")).await;
    assert_mentions(&shown, &["8 of 8 shards succeeded", "billing/total succeeded", "\n7 1 succeeded"]);

    let customers =
        |log: &str| Vec::from_iter(log.lines().map(|line| line.split([' ', ',']).nth(3).unwrap().to_owned()));
    for follow in ["", " --follow"] {
        assert_eq!(customers(&site.says(&format!("execution logs {id} --shard 3{follow}")).await), ["3", "11"]);
        let whole = site.call(&format!("execution logs {id}{follow}")).await.succeeds().complains_of("--- shard 4, ");
        assert_eq!(customers(&whole.stdout), ["8", "1", "2", "3", "11", "12"]);
    }

    let job = site.one("job get billing/invoices").await;
    assert_eq!([&job["shards"], &job["pool"], &job["warn_after"]], [&json!(8), &json!("erp"), &json!("1h")]);
    assert_eq!(job["triggers"][0]["finish_within"], "4h");
    assert_mentions(
        &site.says("job get billing/invoices").await,
        &["Shards 8", "Pool erp", "next after its upstreams"],
    );
    assert_eq!(site.one("trigger get billing/tidy").await["after"], json!([{"job": "billing/total", "on": "failed"}]));
    assert_mentions(&site.says("trigger get billing/tidy").await, &["After billing/total (failed)"]);
}

async fn a_graph_names_the_root_cause_and_reruns_reach_downstream(site: Site) {
    let site = Scripted::start(site).await;
    let slot = Hours::around_now().at(0);
    let pipeline = |method| {
        format!(
            "[{{name: report, triggers: [{{after: [load]}}]}}, {{name: load, triggers: [{{after: [extract]}}]}},
              {{name: extract, method: {method}, triggers: [{{at: {slot}}}]}}]"
        )
    };
    let graph_shows = async |outcomes: [&str; 3]| {
        eventually(&format!("the steps are {outcomes:?}"), async || {
            let steps = site.all(&format!("job graph load --at {slot}")).await;
            if column(&steps, "outcome") == outcomes { Ok(steps) } else { Err(steps) }
        })
        .await
    };
    site.define(&pipeline("fail")).await;

    let steps = graph_shows(["failed", "skipped", "skipped"]).await;
    assert_eq!(column(&steps, "job"), ["DEFAULT/extract", "DEFAULT/load", "DEFAULT/report"]);
    assert_eq!(steps[2]["after"], json!([{"job": "DEFAULT/load", "on": "succeeded"}]));
    let table = site.says("job graph report").await;
    assert_mentions(table.lines().last().unwrap(), &["DEFAULT/report DEFAULT/load skipped", "DEFAULT/extract"]);

    site.define(&pipeline("count")).await;
    let failed = text(&steps[0]["execution"]);
    site.says(&format!("execution retry {failed}")).await;
    graph_shows(["succeeded"; 3]).await;
    site.says(&format!("execution retry {failed} --downstream")).await;
    site.starts("report", 2).await;
    graph_shows(["succeeded"; 3]).await;
    site.says(&format!("job backfill extract --from {slot} --to {slot} --downstream")).await;
    assert!(site.starts("report", 3).await.iter().all(|start| instant(&start["slot"]) == slot));
}

async fn a_manual_run_starts_its_followers_unless_it_is_alone(site: Site) {
    let site = Scripted::start(site).await;
    site.define("[{name: first}, {name: second, triggers: [{after: [first]}]}]").await;

    site.says("job run first --alone --wait").await;
    let followed = site.one("job run first --wait").await;

    let [follower] = site.history("second", &["succeeded"]).await.try_into().unwrap();
    assert_eq!(follower["scheduled_at"], followed["scheduled_at"]);

    site.define("[{name: first, method: fail}]").await;
    site.refuses("job run second --with-upstream --wait", "DEFAULT/first").await;
}

async fn a_run_for_later_is_replaced_listed_and_cancelled_by_its_key(site: Site) {
    let site = Scripted::start(site).await;
    site.define("[{name: close}]").await;
    for key in ["order-1", "order-2", "refund-1"] {
        let run = site.one(&format!("job run close --in 30m --key {key} --arg old")).await;
        assert_eq!([&run["origin"], &run["waits_for"], &run["key"]], ["later", "later", key]);
    }
    let distant = site.one("job run close --at 2099-01-01T00:00:00Z --key order-1").await;
    assert_eq!(distant["scheduled_at"], "2099-01-01T00:00:00Z");
    let mut keys = site.column("execution list --job close --key-prefix order- --status waiting", "key").await;
    keys.sort_by_key(Value::to_string);
    assert_eq!(keys, ["order-1", "order-2"]);

    let cancelled = site.one("execution cancel --job close --key order-1").await;
    assert_eq!((&cancelled["id"], &cancelled["status"]), (&distant["id"], &json!("cancelled")));
    site.refuses("execution cancel --job close --key order-9", "order-9").await;

    let ran = site.one("job run close --in 200ms --key order-2 --arg new --wait").await;
    assert!(instant(&ran["started_at"]) >= instant(&ran["scheduled_at"]));
    assert_eq!(column(&site.journal("close"), "args"), ["new"]);
    assert_eq!(site.column("execution list --job close --status waiting", "key").await, ["refund-1"]);

    let replace = async {
        let waiting = "execution list --job close --key-prefix awaited";
        eventually("the first is stored", async || site.all(waiting).await.pop()).await;
        site.says("job run close --in 2h --key awaited").await;
    };
    tokio::join!(site.refuses("job run close --in 1h --key awaited --wait", "replaced"), replace);
}

async fn a_pool_shows_its_use_and_stays_while_a_job_names_it(site: Site) {
    let site = Scripted::start(site).await;
    let pools = "pools: [{name: erp, max_concurrent: 1, rate: 100/1h}]";
    site.define(&format!("[{{name: a, method: hold, pool: erp}}, {{name: b, pool: erp}}]\n{pools}")).await;
    site.reaches(&site.run("a").await, "running").await;
    let second = site.run("b").await;

    site.until(&format!("execution get {second}"), "waits_for", "pool").await;
    let pool = site.one("pool get erp").await;
    assert_eq!([&pool["running"], &pool["waiting"], &pool["holders"]], [&json!(1), &json!(1), &json!(["DEFAULT/a"])]);
    assert_eq!(site.says("pool list").await, "POOL RUNNING WAITING RATE\nerp 1 of 1 1 1 used of 100/1h\n");
    site.refuses("pool delete erp", "erp").await;

    site.release("all");
    site.reaches(&second, "succeeded").await;
    site.define("[{name: a}, {name: b}]").await;
    site.says("pool delete erp").await;
    site.refuses("pool get erp", "no pool erp").await;
}

#[tokio::test]
async fn flags_that_make_no_sense_together_are_a_wrong_call() {
    let site = Scripted::new(Site::sqlite());
    for (line, cause) in [
        ("job run a --key k", "--in"),
        ("job run a --at 30m", "use --in"),
        ("job run a --in 30m --at 2099-01-01", "cannot be used with"),
        ("job run a --in 30m --with-upstream", "cannot be used with"),
        ("execution list --key-prefix k", "--job"),
        ("execution cancel --job a", "--key"),
        ("execution cancel 1 --job a --key k", "cannot be used with"),
    ] {
        site.call(line).await.exits_with(2).complains_of(cause);
    }
}

#[tokio::test]
async fn next_previews_the_manuals_pipeline_and_refuses_a_circle() {
    let site = Scripted::new(Site::sqlite());
    let example = include_str!("../../../examples/billing/jobs.yaml");
    let manifest = &example[example.find("pools:").unwrap()..];
    assert!(include_str!("../../../docs/flows.md").contains(manifest), "the manual and the example differ");
    site.write("jobs.yaml", manifest);

    let previews = site.all("next -f jobs.yaml --after 2027-01-01T00:00:00Z --count 1").await;
    assert_eq!((&previews[4]["next"], &previews[4]["summary"]), (&json!([]), &json!("after billing/total succeeds")));
    assert_eq!(previews[5]["next"], json!(["2027-01-01T08:00:00Z"]));
    assert!(!site.says("next -f jobs.yaml").await.contains("no further times"));

    site.write("jobs.yaml", manifest.replace("billing/fees]", "billing/digest]"));
    site.refuses("next -f jobs.yaml", "jobs.yaml:10: jobs[3].triggers[0].after").await;
    site.refuses("next -f jobs.yaml", "billing/total after billing/digest after billing/invoices after billing/total")
        .await;
}
