//! Which pipelines may be registered, and how they are taken apart.

use horolog_core::access::{Caller, Role, Scope};
use horolog_store::Writing;

use super::{assert_says, minutely, names};
use crate::{
    harness::Site,
    rig::{EPOCH, Rig, admin, assert_refused, definitions, hello, key, list, through_the_api},
};

on_every_database!(
    circles_and_missing_upstreams_are_refused_and_change_nothing,
    of_two_calls_that_close_a_circle_together_one_is_refused,
    a_job_goes_only_with_its_followers_or_after_them,
    upstreams_whose_times_differ_draw_a_warning,
    a_chain_longer_than_a_chunk_is_registered_in_any_order,
    a_declared_follower_waits_for_its_upstream_and_keeps_it,
);

fn after(job: &str, upstream: &str) -> String {
    format!("{{name: {job}, triggers: [{{after: [{upstream}]}}]}}")
}

async fn circles_and_missing_upstreams_are_refused_and_change_nothing(site: Site) {
    let rig = Rig::new(site).await;
    rig.apply(&format!("jobs: [{{name: a}}, {}, {}]", after("b", "a"), after("c", "b"))).await;

    let closing = rig.try_apply(&format!("jobs: [{{name: new}}, {}]", after("a", "c"))).await;
    assert_refused(closing, "DEFAULT/a after DEFAULT/c after DEFAULT/b after DEFAULT/a");
    assert_refused(
        rig.try_apply(&format!("jobs: [{{name: new}}, {}]", after("d", "nobody"))).await,
        "no job DEFAULT/nobody",
    );
    assert_eq!((rig.job_keys().await.len(), rig.count("links").await), (3, 2));

    // In one call, a link may be turned round.
    rig.apply(&format!("jobs: [{}, {{name: b}}]", after("a", "b"))).await;
    rig.run("b").await;
    assert_eq!(names(&rig.finish_all().await), ["a", "b", "c"]);
}

async fn of_two_calls_that_close_a_circle_together_one_is_refused(site: Site) {
    let rig = Rig::new(site).await;
    for round in 0..10 {
        let [a, b, c, d] = ["a", "b", "c", "d"].map(|name| format!("{name}{round}"));
        rig.apply(&format!("jobs: [{{name: {a}}}, {}, {{name: {c}}}, {}]", after(&b, &a), after(&d, &c))).await;
        // They have no job in common, so no job's lock comes between them.
        let [one, other] = [after(&c, &b), after(&a, &d)].map(|job| format!("jobs: [{job}]"));
        let (one, other) = tokio::join!(rig.try_apply(&one), rig.try_apply(&other));
        assert!(one.is_ok() || other.is_ok());
        assert_refused(one.and(other), "circle");
    }
}

async fn a_job_goes_only_with_its_followers_or_after_them(site: Site) {
    let rig = Rig::new(site).await;
    let jobs = "[{group: g, name: a}, {group: g, name: b, triggers: [{after: [g/a]}]}, {group: h, name: c, triggers: [{after: [g/b]}]}]";
    rig.apply(&format!("jobs: {jobs}")).await;
    let limited = Caller { name: "team".to_owned(), role: Role::Operator, scope: Scope(["g".to_owned()].into()) };

    assert_refused(rig.store.delete_job(&key("g/a"), None, &admin()).await, "job g/b follows job g/a");
    assert_refused(rig.store.delete_group("g", &limited).await, "a job of another group follows job g/b");
    assert_eq!(rig.job_keys().await.len(), 3);

    rig.store.delete_job(&key("h/c"), None, &admin()).await.unwrap();
    rig.go().await;
    assert!(!rig.store.job(&key("g/b")).await.unwrap().jobs().next().unwrap().is_followed());
    rig.store.delete_group("g", &limited).await.unwrap();
    assert_eq!(rig.count("links").await, 0);
}

async fn upstreams_whose_times_differ_draw_a_warning(site: Site) {
    let rig = Rig::new(site).await;
    let every = minutely();
    rig.apply(&format!("jobs: [{{name: a, triggers: [{every}]}}, {}]", after("via", "a"))).await;
    for (length, expected) in [("2m", 1), ("1m", 0)] {
        let manifest =
            format!("jobs: [{{name: b, triggers: [{{every: {length}, start: {EPOCH}}}]}}, {}]", after("c", "via, b"));
        let trial = Writing { validate_only: true, ..through_the_api() };
        let foreseen = rig.store.define(&definitions(&manifest), &trial).await.unwrap();
        for registered in [foreseen, rig.try_apply(&manifest).await.unwrap()] {
            assert_eq!(
                registered.warnings.iter().filter(|warning| warning.contains("add a schedule")).count(),
                expected
            );
        }
    }
}

async fn a_chain_longer_than_a_chunk_is_registered_in_any_order(site: Site) {
    let rig = Rig::new(site).await;
    let job = |number| {
        if number == 600 {
            "{name: j600}".to_owned()
        } else {
            after(&format!("j{number}"), &format!("j{}", number + 1))
        }
    };
    rig.apply(&format!("jobs: {}", list(601, job))).await;
    assert_eq!(rig.count("links").await, 600);
    assert_refused(rig.try_apply(&format!("jobs: [{}]", after("j600", "j0"))).await, "circle");
}

async fn try_again(rig: &mut Rig) {
    rig.pass(60).await;
    rig.store.retry_sweeps().await.unwrap();
    rig.sweep().await;
}

async fn a_declared_follower_waits_for_its_upstream_and_keeps_it(site: Site) {
    let mut rig = Rig::new(site).await;
    let (own, other) = (rig.lease, rig.store.greet(&hello("other", 1)).await.unwrap().lease);
    assert_says(&rig.declare(own, "second", &after("b", "a")).await[0], "no job DEFAULT/a");
    rig.declare(other, "first", "{name: a}").await;
    try_again(&mut rig).await;
    assert_eq!(rig.job_keys().await, ["DEFAULT/a", "DEFAULT/b"]);
    assert_eq!(rig.store.status(&Scope::default()).await.unwrap().set_aside_count, 0);

    rig.declare(other, "first", "{name: c}").await;
    assert_says(&rig.store.status(&Scope::default()).await.unwrap().set_aside[0].reason, "has followers");
    rig.declare(own, "second", "{name: b}").await;
    try_again(&mut rig).await;
    assert_eq!(rig.job_keys().await, ["DEFAULT/b", "DEFAULT/c"]);
    assert_eq!(rig.store.status(&Scope::default()).await.unwrap().set_aside_count, 0);
}
