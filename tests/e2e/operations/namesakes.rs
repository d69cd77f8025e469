//! Workers of different groups that use one application's name.

use horolog_client::{Connection, JobSpec, Worker};

use crate::{
    harness::Site,
    workers::support::{Running, Scenes, client_of, restart_and_finish_declaring},
};

on_every_database!(a_declaration_in_one_group_leaves_an_operator_s_changes_in_another);

/// A new token for the workers of one group.
async fn connection_within(site: &Site, group: &str) -> Connection {
    let secret = site.cli(["token", "create", group, "--role", "worker", "--group", group]).await.succeeds().stdout;
    Connection::builder().server(site.servers()).token(secret.trim()).build().unwrap()
}

fn declaring(connection: &Connection, keys: &[&str]) -> Running {
    let jobs: Vec<JobSpec> = keys.iter().map(|key| JobSpec::new(key, "test", "run")).collect();
    Running::start(Worker::new(connection.clone()).declare("shop", jobs))
}

async fn a_declaration_in_one_group_leaves_an_operator_s_changes_in_another(site: Site) {
    let node = site.start_node().await;
    let client = client_of(&site);
    let (a, b) = (connection_within(&site, "a").await, connection_within(&site, "b").await);
    let _owner = declaring(&b, &["b/deleted", "b/edited"]);
    client.holds_jobs(&["deleted", "edited"]).await;
    restart_and_finish_declaring(&site, &node).await;
    client.upsert_job(JobSpec::new("b/edited", "test", "mended")).await.unwrap();
    client.delete_job("b/deleted").await.unwrap();
    let edited = client.get_job("b/edited").await.unwrap();

    // Its coming and its going each make the cluster go over the application's jobs.
    let leaving = declaring(&a, &["a/first"]);
    client.holds_jobs(&["first", "edited"]).await;
    let _staying = declaring(&a, &["a/second"]);
    client.holds_jobs(&["first", "second", "edited"]).await;
    leaving.stop().await;
    client.holds_jobs(&["second", "edited"]).await;
    assert_eq!(client.get_job("b/edited").await.unwrap(), edited);

    // The group's own workers still have the say.
    let _deployed = declaring(&b, &["b/deleted", "b/edited"]);
    client.holds_jobs(&["second", "deleted", "edited"]).await;
    assert_eq!(client.get_job("b/edited").await.unwrap().handler.unwrap().method, "run");
}
