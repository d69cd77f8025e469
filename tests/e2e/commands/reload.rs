//! `horolog serve --apply`

use std::{fs, os::unix::fs::symlink};

use crate::{
    harness::{Site, eventually},
    scripted::{Scripted, assert_mentions, manifest},
};

on_every_database!(an_edit_is_applied_and_a_broken_one_changes_nothing);

fn version(number: u32) -> String {
    manifest(&format!("[{{name: a, description: version {number}}}]"))
}

async fn reaches_version(site: &Scripted, number: u32) {
    let expected = [format!("version {number}")];
    eventually(&expected[0], async || site.column("job list", "description").await == expected).await;
}

async fn an_edit_is_applied_and_a_broken_one_changes_nothing(site: Site) {
    let site = Scripted::new(site);
    site.write("jobs.yaml", version(1));
    let node = site.start_node_with(&["--apply", "jobs.yaml"]).await;
    reaches_version(&site, 1).await;
    site.says("job pause a").await;

    site.write("jobs.yaml", manifest("[{name: a, description: broken, timout: 1h}]"));
    node.wait_for_log("jobs.yaml:2: unknown key `timout`").await;
    assert_eq!(site.one("job get a").await["description"], "version 1");

    // As editors save.
    fs::rename(site.write("jobs.yaml.tmp", version(2)), site.path("jobs.yaml")).unwrap();
    reaches_version(&site, 2).await;
    assert_eq!(site.one("job get a").await["paused"], true);
}

#[tokio::test]
async fn a_config_maps_swap_of_links_is_noticed() {
    let site = Scripted::new(Site::sqlite());
    let publish = |number| {
        site.write(&format!("config/..{number}/jobs.yaml"), version(number));
        symlink(format!("..{number}"), site.path("config/..next")).unwrap();
        fs::rename(site.path("config/..next"), site.path("config/..data")).unwrap();
    };
    publish(1);
    symlink("..data/jobs.yaml", site.path("config/jobs.yaml")).unwrap();
    site.start_node_with(&["--apply", "config/jobs.yaml"]).await;
    reaches_version(&site, 1).await;

    publish(2);
    reaches_version(&site, 2).await;
}

#[tokio::test]
async fn a_node_does_not_start_with_a_broken_manifest() {
    let site = Site::sqlite();
    site.write("jobs.yaml", "jobs: [{name: a}]");
    let node = site.add_node();
    node.args(["--apply", "jobs.yaml"]).spawn();

    assert_eq!(node.exited().await.code(), Some(1));
    assert_mentions(&node.log(), &["jobs.yaml:1: jobs[0].class"]);
}
