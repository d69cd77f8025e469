//! What the metrics of single jobs are made from.

use horolog_store::JobGauges;

use crate::{
    harness::Site,
    rig::{Rig, single},
};

on_every_database!(the_latest_success_outlasts_its_history);

async fn gauges(rig: &Rig) -> JobGauges {
    rig.store.job_gauges(&["g/a".parse().unwrap()], 1).await.unwrap().remove(0).found.remove(0)
}

async fn the_latest_success_outlasts_its_history(site: Site) {
    let mut rig = Rig::new(site).await;
    rig.apply("jobs: [{group: g, name: a, history: {count: 1}, data: {current: 1}}]").await;
    assert_eq!((gauges(&rig).await.succeeded_at, gauges(&rig).await.is_paused), (None, false));
    rig.run("g/a").await;
    rig.succeed(&single(rig.start().await), "0").await;
    // As the first release leaves it.
    rig.execute("UPDATE jobs SET succeeded_at = NULL").await;
    assert_eq!(gauges(&rig).await.succeeded_at, Some(rig.now));

    rig.pass(5).await;
    rig.run("g/a").await;
    rig.succeed(&single(rig.start().await), "0").await;
    let succeeded_at = rig.now;
    rig.pass(5).await;
    rig.run("g/a").await;
    rig.fail(&single(rig.start().await)).await;
    rig.prune().await;

    assert_eq!(rig.texts("SELECT status FROM history").await, ["failed"]);
    let now = gauges(&rig).await;
    assert_eq!((now.succeeded_at, now.is_failing), (Some(succeeded_at), true));
}
