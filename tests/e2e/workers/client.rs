//! The SDK's client.

use horolog_client::{Client, Code, TriggerSpec};

use super::support::*;
use crate::harness::{Port, Site};

#[tokio::test]
async fn a_call_passes_over_a_dead_address_and_a_restart() {
    let (site, dead) = (Site::sqlite(), Port::reserve());
    let node = site.start_node().await;
    let client = Client::new(connection_to(&site, &format!("{},{}", dead.address(), node.url())));
    client.upsert_job(job("kept")).await.unwrap();

    node.kill();
    let outage = client.get_job("kept").await.unwrap_err();
    node.start().await;

    assert_eq!(outage.code(), Code::Unavailable);
    assert!(outage.to_string().contains(&node.url()), "{outage}");
    assert_eq!(client.get_job("kept").await.unwrap().name, "kept");
}

#[tokio::test]
async fn a_refusal_names_its_field() {
    let site = Site::sqlite();
    let client = serve(&site).await;

    let refusal = client.upsert_job(job("bad").trigger(TriggerSpec::cron("0 0 25 * * ?"))).await.unwrap_err();

    assert_eq!(refusal.code(), Code::InvalidArgument);
    assert!(refusal.violations()[0].field.ends_with("triggers[0].cron"), "{refusal:?}");
    assert_eq!(client.get_job("bad").await.unwrap_err().code(), Code::NotFound);
}
