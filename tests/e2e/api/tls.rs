//! TLS between clients and a node.

use crate::harness::{Authority, Invocation, Node, Site, authority, eventually, issue};

fn write_identity(site: &Site, authority: &Authority, owner: &str) {
    let (certificate, key) = issue(authority, "127.0.0.1");
    site.write(&format!("{owner}.pem"), certificate);
    site.write(&format!("{owner}.key"), key);
}

async fn serve(site: &Site, authority: &Authority, more: &[&str]) -> Node {
    site.write("ca.pem", authority.pem());
    write_identity(site, authority, "node");
    let node = site.add_node();
    node.args(["--tls-cert", "node.pem", "--tls-key", "node.key"]).args(more).spawn();
    node.wait_for_log("listening on https://").await;
    node
}

fn call(site: &Site, node: &Node, line: &str) -> Invocation {
    site.cli(line.split(' ')).env("HOROLOG_SERVER", format!("https://{}", node.address()))
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_client_must_trust_the_node_and_a_new_certificate_needs_no_restart() {
    let (site, next) = (Site::sqlite(), authority());
    let node = serve(&site, &authority(), &[]).await;
    site.write("next-ca.pem", next.pem());
    call(&site, &node, "status --tls-ca ca.pem").await.succeeds();
    call(&site, &node, "status --tls-ca next-ca.pem").await.exits_with(1).complains_of("certificate");
    site.cli(["status"]).await.exits_with(1);

    site.write("node.pem", "half written");
    node.wait_for_log("keeping the previous TLS certificate").await;
    call(&site, &node, "status --tls-ca ca.pem").await.succeeds();

    write_identity(&site, &next, "node");
    eventually("it is reloaded", async || call(&site, &node, "status --tls-ca next-ca.pem").await.code == Some(0))
        .await;
    call(&site, &node, "status --tls-ca ca.pem").await.exits_with(1);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn mutual_tls_takes_a_known_certificate_and_still_a_token() {
    let (site, ours) = (Site::sqlite(), authority());
    site.write("jobs.yaml", "jobs: [{name: a, class: c, method: m}]");
    let node = serve(&site, &ours, &["--tls-client-ca", "ca.pem", "--apply", "jobs.yaml"]).await;
    node.wait_for_log("applied jobs.yaml").await;
    write_identity(&site, &ours, "known");
    write_identity(&site, &authority(), "stranger");
    let with = |owner| format!("job run a --wait --tls-ca ca.pem --tls-cert {owner}.pem --tls-key {owner}.key");
    call(&site, &node, "job run a --tls-ca ca.pem").await.exits_with(1).complains_of("only clients with a certificate");
    call(&site, &node, &with("stranger")).await.exits_with(1);
    call(&site, &node, &with("known")).env("HOROLOG_TOKEN", "wrong").await.exits_with(1).complains_of("token");

    let worker = site.add_worker("handlers: [{class: c, method: m, command: ['true']}]");
    worker.env("HOROLOG_SERVER", format!("https://{}", node.address())).env("HOROLOG_TLS_CA", "ca.pem");
    worker.env("HOROLOG_TLS_CERT", "known.pem").env("HOROLOG_TLS_KEY", "known.key").spawn();
    call(&site, &node, &with("known")).await.succeeds();
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn files_that_cannot_be_used_are_named_at_start() {
    let site = Site::sqlite();
    write_identity(&site, &authority(), "one");
    write_identity(&site, &authority(), "other");
    for (cert, key, cause) in [
        ("absent.pem", "one.key", "cannot read absent.pem"),
        ("one.key", "one.key", "one.key holds no certificate"),
        ("one.pem", "one.pem", "one.pem holds no unencrypted private key"),
        ("one.pem", "other.key", "other.key does not go with one.pem"),
    ] {
        let serve = site.cli(["serve", "--listen", "127.0.0.1:0", "--tls-cert", cert, "--tls-key", key]);
        serve.env("HOROLOG_ADMIN_TOKEN", site.token()).await.exits_with(1).complains_of(cause);
    }
}
