//! A team's own view of the cluster, and the rotation of its tokens.

use serde_json::{Value, json};

use crate::{
    console::pages::Session,
    harness::{Process, Site, eventually},
    scripted::{Scripted, assert_mentions, column},
};

on_every_database!(
    status_shows_a_team_its_own_workers_and_backlog,
    status_serves_a_token_with_as_many_groups_as_it_may_have,
    a_rotation_overlaps_the_secrets_and_interrupts_no_attempt,
);

/// Its token has its name, and is in the file of that name.
async fn start_worker(site: &Scripted, name: &str, groups: &str, class: &str) -> Process {
    site.write(name, site.says(format!("token create {name} --role worker {groups}").trim_end()).await);
    let handler = format!("{{class: {class}, method: '*', command: [sh, handler.sh], env: {{WORKER: {name}}}}}");
    let worker = site.add_worker(&format!("name: {name}\nconcurrency: 1\nhandlers: [{handler}]"));
    worker.env("HOROLOG_TOKEN_FILE", site.path(name)).spawn();
    eventually("the worker connects", async || workers(&site.one("status").await).contains(&json!(name))).await;
    worker
}

fn workers(status: &Value) -> Vec<Value> {
    column(status["workers"].as_array().unwrap(), "name")
}

async fn status_shows_a_team_its_own_workers_and_backlog(site: Site) {
    let site = Scripted::serve(site).await;
    start_worker(&site, "shop-hands", "--group shop", "test").await;
    start_worker(&site, "payroll-hands", "--group payroll", "ledger").await;
    start_worker(&site, "shared-hands", "", "mail").await;
    site.define(
        "[{group: shop, name: a, method: hold}, {group: shop, name: b}, {group: shop, name: c, class: ledger},
          {group: payroll, name: d}, {group: payroll, name: e, class: payroll}]",
    )
    .await;
    site.run("shop/a").await;
    site.starts("shop/a", 1).await;
    for job in ["shop/b", "shop/c", "payroll/d", "payroll/e"] {
        site.run(job).await;
    }
    let secret = site.says("token create shop --role viewer --group shop").await;
    site.write("shop.txt", &secret);

    let status = site.one("status --token-file shop.txt").await;

    assert_eq!(workers(&status), ["shared-hands", "shop-hands"]);
    let backlog = |backlog: &Value| json!([backlog["handler"], backlog["count"], backlog["offered"]]);
    let backlogs: Value = status["backlogs"].as_array().unwrap().iter().map(backlog).collect();
    // The other team's worker offers `ledger`, which is of no use to this one.
    assert_eq!(backlogs, json!([["test.count", 1, true], ["ledger.count", 1, false]]));
    assert!(!status.to_string().contains("payroll"), "{status}");
    let headline = "For shop: 1 node, 2 workers; 1 running, 2 waiting, nothing overdue.";
    assert_mentions(&site.says("status --token-file shop.txt").await, &[headline]);
    assert_mentions(&site.says("status").await, &["1 node, 3 workers; 1 running, 4 waiting"]);
    let overview = Session::sign_in(&site.nodes()[0], &secret).await.text("").await;
    assert!(overview.contains("shop-hands") && !overview.contains("payroll"), "{overview}");
}

async fn status_serves_a_token_with_as_many_groups_as_it_may_have(site: Site) {
    site.start_node_with(&["--standby"]).await;
    let site = Scripted::new(site);
    let due = "triggers: [{at: '2020-01-01T00:00:00Z'}]";
    site.define(&format!("[{{group: g999, name: a, {due}}}, {{group: payroll, name: b, {due}}}]")).await;
    let groups: Vec<_> = (0..1_000).map(|number| format!("--group g{number}")).collect();
    site.write("many.txt", site.says(&format!("token create many --role viewer {}", groups.join(" "))).await);

    site.until("status", "overdue", 2).await;

    assert_eq!(site.one("status --token-file many.txt").await["overdue"], 1);
    let overview = Session::sign_in(&site.nodes()[0], &site.read("many.txt")).await.text("").await;
    assert!(overview.contains("Triggers: 1") && !overview.contains("payroll"), "{overview}");
}

async fn a_rotation_overlaps_the_secrets_and_interrupts_no_attempt(site: Site) {
    let site = Scripted::serve(site).await;
    let node = &site.nodes()[0];
    start_worker(&site, "hands", "--group shop --expires 90d", "test").await;
    site.define("[{group: shop, name: a, method: hold}]").await;
    let id = site.run("shop/a").await;
    site.starts("shop/a", 1).await;
    site.write("first.txt", site.read("hands"));
    // A worker's token that is valid is refused for its role.
    let is_valid = async |file: &str| site.refuses(&format!("job list --token-file {file}"), "the role worker").await;

    let rotated = site.call("token rotate hands").await.succeeds().complains_of("The old secret works until");
    site.write("second.txt", &rotated.stdout);
    is_valid("first.txt").await;
    is_valid("second.txt").await;
    assert_mentions(&site.says("token list").await, &["hands worker shop", "in 90 days", "the old secret in 24 h"]);
    let seconds = eventually("the expiry is measured", async || {
        let page = node.metrics(site.token()).await;
        page.lines()
            .find(|line| line.starts_with("horolog_token_expiry_seconds"))?
            .rsplit(' ')
            .next()?
            .parse::<f64>()
            .ok()
    })
    .await;
    assert_eq!((seconds / 86_400.0).round(), 90.0);

    site.write("hands", site.says("token rotate hands --overlap 0s").await);
    site.refuses("job list --token-file first.txt", "was rotated").await;
    site.refuses("job list --token-file second.txt", "was rotated").await;
    eventually("the worker is back", async || node.log().matches("a worker has connected").count() >= 2).await;
    site.release(&id);
    assert_eq!(site.reaches(&id, "succeeded").await["attempts"], 1);

    assert_eq!(site.column("audit --limit 2", "action").await, ["token.rotate", "token.rotate"]);
    site.refuses("token rotate admin", "environment").await;
    site.refuses("token rotate hands --expires 2020-01-01", "has passed").await;
    is_valid("hands").await;
}
