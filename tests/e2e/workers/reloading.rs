//! A worker file that changes while its worker runs.

use std::fs;
use std::os::unix::fs::symlink;

use horolog_client::proto::Status;

use super::support::*;
use crate::harness::{Site, eventually};

fn offering(method: &str, script: &str) -> String {
    format!("handlers: [{{class: test, method: {method}, command: [sh, -c, '{script}']}}]")
}

#[tokio::test]
async fn an_editor_s_rename_takes_effect_without_disturbing_a_running_handler() {
    let site = Site::sqlite();
    let client = serve(&site).await;
    site.start_worker(&offering("old", "touch started; until [ -e go ]; do sleep 0.05; done"));
    let old = client.launch(job("old")).await;
    eventually("it starts", async || site.path("started").exists()).await;

    fs::rename(site.write("draft", offering("new", "touch go")), site.path("worker-1.yaml")).unwrap();

    assert_eq!(client.perform(job("new")).await.status(), Status::Succeeded);
    assert_eq!(endings(&client.end_of(&old).await), [Status::Succeeded]);
    let offered = client.get_cluster_status(()).await.unwrap().workers.remove(0).handlers;
    assert_eq!(offered.iter().map(|handler| &handler.method).collect::<Vec<_>>(), ["new"]);
}

#[tokio::test]
async fn a_config_map_s_swap_takes_effect() {
    let site = Site::sqlite();
    let client = serve(&site).await;
    site.write("map/..1/worker.yaml", offering("old", "true"));
    symlink("..1", site.path("map/..data")).unwrap();
    symlink("..data/worker.yaml", site.path("map/worker.yaml")).unwrap();
    site.add_process("worker", site.horolog(["worker", "-f", "map/worker.yaml"])).spawn();
    client.has_workers(1).await;

    site.write("map/..2/worker.yaml", offering("new", "true"));
    symlink("..2", site.path("map/..data_tmp")).unwrap();
    fs::rename(site.path("map/..data_tmp"), site.path("map/..data")).unwrap();
    fs::remove_dir_all(site.path("map/..1")).unwrap();

    assert_eq!(client.perform(job("new")).await.status(), Status::Succeeded);
}

#[tokio::test]
async fn a_broken_edit_is_reported_and_changes_nothing() {
    let site = Site::sqlite();
    let client = serve(&site).await;
    let worker = site.start_worker(&offering("old", "true"));
    client.has_workers(1).await;

    for (edit, complaint) in [("\nhandlrs: []", "worker-1.yaml:2: unknown key"), ("", "it is empty")] {
        site.write("worker-1.yaml", edit);
        worker.wait_for_log(complaint).await;
        assert_eq!(client.perform(job("old")).await.status(), Status::Succeeded);
    }

    site.write("worker-1.yaml", offering("new", "true"));
    assert_eq!(client.perform(job("new")).await.status(), Status::Succeeded);
}
