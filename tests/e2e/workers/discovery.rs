//! Web applications that list their own handlers and jobs.

use serde_json::json;

use super::support::*;
use super::web_app::{Listing, WebApp};
use crate::harness::Site;

const WORKER: &str = "
discover: {url: 'URL', secret_env: SHOP_SECRET, application: shop, every: 100ms}
handlers: [{class: own, method: run, command: ['true']}]";

fn list(class: &str, names: &[&str]) -> String {
    let job = |name| json!({"name": name, "class": class, "method": "count", "triggers": [{"every": "1h"}]});
    json!({"jobs": names.iter().map(job).collect::<Vec<_>>()}).to_string()
}

on_every_database!(listed_jobs_run_and_are_retired_when_the_list_drops_them);

async fn listed_jobs_run_and_are_retired_when_the_list_drops_them(site: Site) {
    let app = WebApp::start(Listing::Signed(list("shop", &["sweep", "tally"]))).await;
    let client = serve(&site).await;
    app.start_worker(&site, WORKER);
    client.holds_jobs(&["sweep", "tally"]).await;
    client.run_to_end("tally").await;
    assert_ne!(client.state_of("tally").await, "null");

    app.publish(Listing::Signed(list("shop", &["tally"]))).await;

    client.holds_jobs(&["tally"]).await;
}

#[tokio::test]
async fn a_failed_fetch_retires_nothing_even_after_a_restart() {
    let (site, app) = (Site::sqlite(), WebApp::start(Listing::Signed(list("shop", &["kept"]))).await);
    let client = serve(&site).await;
    let worker = app.start_worker(&site, WORKER);
    client.holds_jobs(&["kept"]).await;
    let created = client.get_job("kept").await.unwrap().create_time;

    for (listing, complaint) in [
        (Listing::SignedWithAnotherKey(list("shop", &[])), "webhook-signature is missing or wrong"),
        (Listing::Unsigned(list("shop", &["forged"])), "webhook-signature is missing or wrong"),
        (Listing::Signed("{}".into()), "missing field `jobs`"),
        (Listing::Signed(list("", &["nameless"])), "class"),
        (Listing::Down, "answered 503"),
    ] {
        app.publish(listing).await;
        worker.wait_for_log(complaint).await;
    }
    assert_eq!(endings(&client.run_to_end("kept").await), [horolog_client::proto::Status::Succeeded]);
    worker.terminate().await;
    worker.spawn();
    client.has_workers(1).await;
    app.publish(Listing::Down).await;
    app.publish(Listing::Signed(list("shop", &["kept", "later"]))).await;

    client.holds_jobs(&["kept", "later"]).await;
    assert_eq!(client.get_job("kept").await.unwrap().create_time, created);
}

#[tokio::test]
async fn an_application_cannot_schedule_the_worker_s_own_commands() {
    let (site, app) = (Site::sqlite(), WebApp::start(Listing::Signed(list("shop", &["kept"]))).await);
    let client = serve(&site).await;
    let worker = app.start_worker(&site, WORKER);
    client.holds_jobs(&["kept"]).await;

    app.publish(Listing::Signed(list("own", &["intruder"]))).await;

    worker.wait_for_log("the class own is another's here").await;
    client.perform(horolog_client::JobSpec::new("probe", "own", "run")).await;
    client.holds_jobs(&["kept", "probe"]).await;
}

#[tokio::test]
async fn an_application_that_cannot_verify_an_empty_body_is_asked_by_post() {
    let (site, app) = (Site::sqlite(), WebApp::start(Listing::Signed(list("shop", &["sweep"]))).await);
    let client = serve(&site).await;
    let strict = WORKER.replace("every:", "headers: {X-Wants-Json: always}, every:");

    app.start_worker(&site, &strict).wait_for_log("`method: POST`").await;
    app.start_worker(&site, &strict.replace("every:", "method: POST, every:"));

    client.holds_jobs(&["sweep"]).await;
}
