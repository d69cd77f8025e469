//! Pools hold their bounds, whatever becomes of the attempts.

use horolog_core::report::{Ending, Outcome};

use super::{assert_says, names, worker};
use crate::{
    harness::Site,
    rig::{EPOCH, Rig, admin, assert_refused, key, list, single},
};

on_every_database!(
    the_bound_counts_shards_and_every_kind_of_end_gives_a_place_back,
    waiting_goes_by_priority_and_then_by_age,
    no_window_has_more_starts_than_the_rate,
    dispatches_side_by_side_keep_the_bound,
    a_pool_must_exist_and_stays_while_it_is_used,
);

async fn the_bound_counts_shards_and_every_kind_of_end_gives_a_place_back(site: Site) {
    let mut rig = Rig::new(site).await;
    rig.lease = worker(&rig, "offering", &["shards"]).await;
    rig.apply("pools: [{name: erp, max_concurrent: 2}]\njobs: [{name: a, pool: erp, shards: 9}, {name: b, pool: erp}]")
        .await;
    rig.run("a").await;
    rig.pass(1).await;
    let waiting = rig.run("b").await;
    let mut running = rig.go().await;
    assert_eq!(names(&running), ["a", "a"]);
    assert_says(
        &rig.store.execution(waiting, &admin()).await.unwrap().summary,
        "pool erp, which is full with 2 running, of job DEFAULT/a",
    );
    let view = rig.store.pool("erp").await.unwrap();
    assert_eq!((view.used.running, view.waiting, rig.store.gauges().await.unwrap().full_pools), (2, 8, 1));

    for ending in [Ending::Succeeded, Ending::Failed, Ending::Lost, Ending::Declined] {
        rig.report(&running.remove(0), Outcome::of(ending, "")).await;
        running.push(single(rig.go().await));
    }
    rig.apply("pools: [{name: erp, max_concurrent: 3}]").await;
    assert_eq!(names(&rig.go().await), ["a"]);
}

async fn waiting_goes_by_priority_and_then_by_age(site: Site) {
    let mut rig = Rig::new(site).await;
    let job = |(group, name, at, priority): (&str, &str, u8, u8)| {
        format!(
            "{{group: {group}, name: {name}, pool: erp, triggers: [{{cron: '{at} 0 0 * * ?', start: {EPOCH}, priority: {priority}}}]}}"
        )
    };
    let jobs = [("g", "oldest", 1, 5), ("g", "older", 2, 5), ("h", "old", 3, 5), ("h", "urgent", 4, 9)].map(job);
    rig.apply(&format!("pools: [{{name: erp, max_concurrent: 1}}]\njobs: [{}]", jobs.join(", "))).await;
    for _ in 0..4 {
        rig.pass(1).await;
        assert_eq!(rig.fire(9).await, [], "firing starts nothing in a pool");
    }
    let order: Vec<_> = rig.finish_all().await.into_iter().map(|assignment| assignment.job).collect();
    assert_eq!(order, ["h/urgent", "g/oldest", "g/older", "h/old"]);
}

async fn no_window_has_more_starts_than_the_rate(site: Site) {
    let mut rig = Rig::new(site).await;
    rig.lease = worker(&rig, "offering", &[]).await;
    rig.apply("pools: [{name: erp, rate: 3/10s}]\njobs: [{name: a, pool: erp, overlap: allow}]").await;
    let mut starts = Vec::new();
    for step in 0..60 {
        rig.pass_millis(700).await;
        if step % 7 < 3 {
            rig.run("a").await;
        }
        starts.extend(rig.finish_all().await.iter().map(|_| rig.now));
    }
    assert!(starts.len() >= 12, "{starts:?}");
    assert!(starts.windows(4).all(|four| four[3].duration_since(four[0]).as_millis() > 10_000), "{starts:?}");
    assert_says(&rig.executions("a").await.last().unwrap().summary, "rate of 3/10s");
}

async fn dispatches_side_by_side_keep_the_bound(site: Site) {
    let rig = Rig::new(site).await;
    let jobs = list(40, |number| format!("{{name: j{number}, pool: erp}}"));
    rig.apply(&format!("pools: [{{name: erp, max_concurrent: 3}}]\njobs: {jobs}")).await;
    for number in 0..40 {
        rig.run(&format!("j{number}")).await;
    }
    let mut done = 0;
    while done < 40 {
        let started = futures_util::future::join_all((0..3).map(|_| rig.dispatch(2))).await.concat();
        assert!((1..=3).contains(&started.len()), "{started:?}");
        for assignment in &started {
            rig.succeed(assignment, "0").await;
        }
        done += started.len();
    }
}

async fn a_pool_must_exist_and_stays_while_it_is_used(site: Site) {
    let rig = Rig::new(site).await;
    let delete = async || rig.store.delete_pool("erp", "ada", &admin().scope).await;
    assert_refused(rig.try_apply("jobs: [{name: a, pool: erp}]").await, "no pool erp");
    rig.apply("pools: [{name: erp, max_concurrent: 1}]\njobs: [{name: a, pool: erp}]").await;
    assert_refused(delete().await, "job DEFAULT/a uses pool erp");

    rig.run("a").await;
    let running = single(rig.go().await);
    rig.store.delete_job(&key("a"), None, &admin()).await.unwrap();
    assert_refused(delete().await, "has an execution in pool erp");
    rig.succeed(&running, "0").await;
    delete().await.unwrap();
}
