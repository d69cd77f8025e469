//! Schedules that workers declare.

use horolog_client::proto::{Job, Overlap, OwnerKind};
use horolog_client::{Client, Context, Failure, JobSpec, Outcome, TriggerSpec, handler};

use super::support::*;
use crate::harness::{Site, eventually};

on_every_database!(
    an_annotated_function_becomes_a_job_where_its_labels_apply,
    a_rolling_deploy_changes_each_job_once_and_keeps_a_pause,
    an_application_s_jobs_stay_while_it_has_no_worker_and_others_are_never_retired,
);

#[handler(class = "shop", every = "200ms", overlap = "skip", attempts = 2, description = "Counts")]
async fn tick(context: Context) -> Result<Outcome, Failure> {
    Ok(Outcome::new().state(context.state()?.unwrap_or(0) + 1))
}

#[handler(
    class = "shop",
    job = "shop/year-end",
    cron = "0 0 0 25-31 12 5",
    rules = "spring",
    zone = "Asia/Shanghai",
    labels(env = "prod")
)]
async fn close_books() -> Result<(), Failure> {
    Ok(())
}

#[handler(class = "shop", method = "refund")]
async fn without_a_schedule() -> Result<(), Failure> {
    Ok(())
}

async fn an_annotated_function_becomes_a_job_where_its_labels_apply(site: Site) {
    let client = serve(&site).await;

    let _test = Running::start(worker_of(&site).application("shop").label("env", "test"));
    client.successes("shop/tick", 2).await;
    client.holds_jobs(&["tick"]).await;
    let tick = client.get_job("shop/tick").await.unwrap();
    assert_eq!((tick.overlap(), tick.retry.unwrap().attempts, tick.description.as_str()), (Overlap::Skip, 2, "Counts"));
    assert_eq!(tick.owner.map(|owner| (owner.kind(), owner.application)), Some((OwnerKind::Code, "shop".into())));
    client.launch(JobSpec::new("shop/refund", "shop", "refund")).await;
    client.successes("shop/refund", 1).await;

    let _production = Running::start(worker_of(&site).application("shop").label("env", "prod"));
    client.holds_jobs(&["refund", "tick", "year-end"]).await;
    let year_end = client.get_job("shop/year-end").await.unwrap();
    assert_eq!((year_end.labels["env"].as_str(), year_end.triggers[0].zone.as_str()), ("prod", "Asia/Shanghai"));
    assert!(year_end.triggers[0].summary.contains("when that is Friday"), "{}", year_end.triggers[0].summary);
    assert_eq!(year_end.needs, ["spring"]);
}

/// Starts a worker that declares these jobs, each with its interval, and waits until it is connected.
async fn deploy(site: &Site, client: &Client, jobs: &[(&str, &str)]) -> Running {
    let jobs = jobs.iter().map(|&(name, every)| job(name).trigger(TriggerSpec::every(every)));
    let before = client.get_cluster_status(()).await.unwrap().worker_count;
    let worker = Running::start(worker_of(site).handler("test", "*", async |_| Ok(())).declare("shop", jobs));
    client.has_workers(before + 1).await;
    worker
}

async fn a_rolling_deploy_changes_each_job_once_and_keeps_a_pause(site: Site) {
    const OLD: [(&str, &str); 3] = [("changed", "1h"), ("dropped", "1h"), ("kept", "1h")];
    const NEW: [(&str, &str); 3] = [("added", "1h"), ("changed", "2h"), ("kept", "1h")];
    let node = site.start_node().await;
    let client = client_of(&site);
    let old = [deploy(&site, &client, &OLD).await, deploy(&site, &client, &OLD).await];
    client.holds_jobs(&["changed", "dropped", "kept"]).await;
    client.pause_job("changed").await.unwrap();
    client.pause_trigger("kept").await.unwrap();
    let version = async |name: &str| client.get_trigger(name).await.unwrap().version;
    let (changed, kept) = (version("changed").await, version("kept").await);
    let created = client.get_job("dropped").await.unwrap().create_time;

    let _new = deploy(&site, &client, &NEW).await;
    client.holds_jobs(&["added", "changed", "dropped", "kept"]).await;
    // Neither an old worker that reconnects nor one that is restarted brings the old schedule back.
    restart_and_finish_declaring(&site, &node).await;
    // A worker declares a moment after it connects. The return of a deleted job shows that it has.
    client.delete_job("added").await.unwrap();
    let restarted = deploy(&site, &client, &OLD).await;
    client.holds_jobs(&["added", "changed", "dropped", "kept"]).await;
    for worker in old {
        worker.stop().await;
    }
    assert_eq!(client.get_job("dropped").await.unwrap().create_time, created);
    restarted.stop().await;

    client.holds_jobs(&["added", "changed", "kept"]).await;
    assert_eq!((version("changed").await, version("kept").await), (changed + 1, kept));
    assert_eq!(client.get_trigger("changed").await.unwrap().summary, "every 2 hours");
    assert!(client.get_job("changed").await.unwrap().paused() && client.get_trigger("kept").await.unwrap().paused());
}

async fn an_application_s_jobs_stay_while_it_has_no_worker_and_others_are_never_retired(site: Site) {
    let client = serve(&site).await;
    client.upsert_job(job("by-hand")).await.unwrap();
    let _other = Running::start(worker_of(&site).declare("other", [job("foreign")]));
    client.has_workers(1).await;
    let worker = deploy(&site, &client, &[("nightly", "1h")]).await;
    client.holds_jobs(&["by-hand", "foreign", "nightly"]).await;
    let created = client.get_job("nightly").await.unwrap().create_time;

    worker.stop().await;
    let worker = deploy(&site, &client, &[("nightly", "1h"), ("weekly", "1h")]).await;
    client.holds_jobs(&["by-hand", "foreign", "nightly", "weekly"]).await;
    assert_eq!(client.get_job("nightly").await.unwrap().create_time, created);

    worker.stop().await;
    let _emptied = Running::start(worker_of(&site).declare("shop", Vec::<Job>::new()));
    client.holds_jobs(&["by-hand", "foreign"]).await;
}

#[tokio::test]
async fn a_rollback_brings_the_old_schedule_back() {
    let site = Site::sqlite();
    let client = serve(&site).await;
    let becomes = async |summary: &str| {
        eventually(summary, async || client.get_trigger("report").await.is_ok_and(|found| found.summary == summary))
            .await;
    };
    let _old = deploy(&site, &client, &[("report", "2h")]).await;
    becomes("every 2 hours").await;
    let new = deploy(&site, &client, &[("report", "3h")]).await;
    becomes("every 3 hours").await;

    new.stop().await;

    becomes("every 2 hours").await;
}
