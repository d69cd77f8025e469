//! `horolog status`, `token` and `audit`, and how a command finds its token.

use serde_json::json;

use crate::{
    harness::{Port, Site, eventually},
    scripted::{Scripted, assert_mentions, column},
};

on_every_database!(
    status_shows_nodes_workers_and_what_waits,
    a_token_works_within_its_role_and_groups_until_it_is_revoked,
    the_audit_trail_says_who_did_what,
);

async fn status_shows_nodes_workers_and_what_waits(site: Site) {
    let site = Scripted::serve(site).await;
    site.worker("small", "concurrency: 1\nlabels: {env: prod}").await;
    site.define("[{name: a, method: hold}, {name: b}, {name: c, class: billing, method: close}]").await;
    site.run("a").await;
    site.starts("a", 1).await;
    site.run("b").await;
    site.call("job run c").await.succeeds().complains_of("billing.close");

    let status = site.says("status").await;

    assert_mentions(&status, &["1 node, 1 worker; 1 running, 2 waiting, nothing overdue.", "node-1 firing"]);
    assert_mentions(&status, &["node-1 1 of 1 env=prod test.*", "its workers are busy", "no worker offers it"]);
    // The first address that answers is used.
    let down = Port::reserve();
    let status = site.one(&format!("status --server {},{}", down.address(), site.servers())).await;
    assert_eq!(json!([status["running"], status["waiting"], status["nodes"][0]["name"]]), json!([1, 2, "node-1"]));
}

async fn a_token_works_within_its_role_and_groups_until_it_is_revoked(site: Site) {
    let site = Scripted::serve(site).await;
    site.define("[{group: shop, name: a}, {group: payroll, name: b}]").await;

    let secret = site.says("token create reader --role viewer --group shop --network 127.0.0.0/8 --expires 90d").await;
    site.write("token.txt", &secret);

    assert_eq!(site.column("job list --token-file token.txt", "job").await, ["shop/a"]);
    site.refuses("job pause shop/a --token-file token.txt", "operator").await;
    site.refuses("token create reader --role admin", "reader").await;
    site.refuses("token create other --role viewer --network nowhere", "nowhere").await;
    assert_mentions(&site.says("token list").await, &["reader viewer shop 127.0.0.0/8", "in 90 days"]);
    assert!(!site.says("token list -o json").await.contains(secret.trim()));

    site.says("token revoke reader").await;
    eventually("it is refused", async || site.call("job list --token-file token.txt").await.code == Some(1)).await;
    site.call("job list").env_remove("HOROLOG_TOKEN").await.exits_with(1).complains_of("HOROLOG_TOKEN");
}

async fn the_audit_trail_says_who_did_what(site: Site) {
    let site = Scripted::serve(site).await;
    site.define("[{name: a}, {group: shop, name: b}]").await;
    site.write("token.txt", site.says("token create alice --role operator").await);
    site.says("job pause a --token-file token.txt").await;
    let id = site.run("a").await;
    site.says(&format!("execution cancel {id} --token-file token.txt")).await;

    let entries = site.all("audit --job a").await;

    assert_eq!(column(&entries, "action"), ["execution.cancel", "job.run", "job.pause", "job.create"]);
    assert_eq!(column(&entries, "actor"), ["alice", "admin", "alice", "admin"]);
    assert_eq!(site.column("audit --group shop", "target").await, ["shop/b"]);
    assert_mentions(&site.says("audit --limit 1").await, &[&format!("alice execution.cancel {id}")]);
}

#[tokio::test]
async fn a_command_finds_the_token_that_the_same_users_server_made() {
    let site = Scripted::new(Site::sqlite());
    let node = site.add_node();
    node.env_remove("HOROLOG_ADMIN_TOKEN");
    node.start().await;

    site.call("job list").env_remove("HOROLOG_TOKEN").await.succeeds();

    site.call("job list").env_remove("HOROLOG_TOKEN").env("HOME", site.path("stranger")).await.exits_with(1);
    assert!(!node.log().contains(site.read(".local/state/horolog/admin-token").trim()));
}
