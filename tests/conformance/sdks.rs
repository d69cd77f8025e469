//! The Java and Python SDKs' own checks, and the examples in their READMEs.

use std::{fs, process::Command};

use crate::{
    harness::{Invocation, Site, eventually},
    language::{java, python, sdk},
};

/// The first address has no node behind it.
async fn site_with_a_node_down() -> Site {
    let site = Site::sqlite();
    site.add_node();
    site.start_node().await;
    site
}

#[tokio::test]
#[ignore = "needs the SDKs; run tests/run"]
async fn the_java_sdk_passes_its_checks() {
    let site = site_with_a_node_down().await;
    let checks = java(&site, &["org.junit.runner.JUnitCore", "checks.ClientChecks", "checks.BeanChecks"]);
    Invocation::new(checks).await.succeeds();
}

#[tokio::test]
#[ignore = "needs the SDKs; run tests/run"]
async fn the_python_sdk_passes_its_checks() {
    let site = site_with_a_node_down().await;
    Invocation::new(python(&site, "tests/checks.py", &[])).await.succeeds();
}

async fn run_examples(site: &Site, worker: Command, client: Command) {
    site.add_process("worker", worker).spawn();

    assert!(Invocation::new(client).await.succeeds().stdout.starts_with("It ran"));
    let state = async || site.cli(["job", "get", "orders/sync"]).json().await.rows().pop()?["state"].as_u64();
    eventually("the declared job counts its runs", async || state().await >= Some(2)).await;
}

fn assert_readme_shows(language: &str, examples: [&str; 2]) {
    let read = |path| fs::read_to_string(sdk(language).join(path)).unwrap();
    for example in examples {
        let shown = read("README.md").contains(read(example).trim_start_matches("package examples;\n\n"));
        assert!(shown, "sdk/{language}/README.md does not have {example} as it is");
    }
}

#[tokio::test]
#[ignore = "needs the SDKs; run tests/run"]
async fn the_java_examples_run() {
    let site = site_with_a_node_down().await;
    run_examples(&site, java(&site, &["examples.Orders"]), java(&site, &["examples.Nightly"])).await;
    assert_readme_shows("java", ["src/test/java/examples/Orders.java", "src/test/java/examples/Nightly.java"]);
}

#[tokio::test]
#[ignore = "needs the SDKs; run tests/run"]
async fn the_python_examples_run() {
    let (site, [worker, client]) = (site_with_a_node_down().await, ["examples/worker.py", "examples/client.py"]);
    run_examples(&site, python(&site, worker, &[]), python(&site, client, &[])).await;
    assert_readme_shows("python", [worker, client]);
}
