//! Runs for later.

use std::{collections::BTreeSet, ops::Range};

use horolog_core::{execution::Status, pause::PauseAction, why::WaitReason};
use horolog_store::{ExecutionFilter, Request};

use super::later;
use crate::{
    harness::Site,
    rig::{Rig, admin, assert_refused, key, single},
};

on_every_database!(
    a_run_never_starts_early_and_its_key_replaces_it_until_it_starts,
    a_pause_holds_runs_and_the_resume_runs_each,
    a_batch_is_stored_whole_or_not_at_all_and_only_once,
    a_large_batch_replaces_the_runs_of_its_own_jobs_and_keys,
    a_cancelled_run_and_those_of_a_deleted_job_never_start,
    runs_that_are_due_together_wait_apart_from_the_line,
);

async fn with_job(site: Site, fields: &str) -> Rig {
    let rig = Rig::new(site).await;
    rig.apply(&format!("jobs: [{{group: g, name: a, {fields}}}]")).await;
    rig
}

async fn a_run_never_starts_early_and_its_key_replaces_it_until_it_starts(site: Site) {
    let mut rig = with_job(site, "").await;
    rig.run_later("g/a", 5, "order-1").await;
    let id = rig.run_later("g/a", 30, "order-1").await;
    rig.run_later("g/a", 40, "other").await;
    assert_eq!(rig.store.execution(id, &admin()).await.unwrap().wait, Some(WaitReason::Later));
    let filter =
        ExecutionFilter { job: Some(key("g/a")), key_prefix: Some("order-".to_owned()), ..ExecutionFilter::default() };
    let listed = async |rig: &Rig| {
        Vec::from_iter(rig.store.executions(&filter, 9).await.unwrap().found.iter().map(|one| one.id))
    };
    assert_eq!(listed(&rig).await, [id]);

    rig.pass_millis(29_999).await;
    assert_eq!(rig.go().await, []);
    rig.pass_millis(1).await;
    assert_eq!(rig.attend(0).await, [], "it has joined the line");
    let id = rig.run_later("g/a", 2, "order-1").await;
    assert_eq!(rig.go().await, []);
    rig.pass(2).await;
    let started = single(rig.finish_all().await);
    assert_eq!((started.execution, &started.args[..]), (id, &["in 2".to_owned()][..]));
    assert_eq!(listed(&rig).await, [id]);
}

async fn a_pause_holds_runs_and_the_resume_runs_each(site: Site) {
    let mut rig = with_job(site, "").await;
    for of_group in [false, true] {
        let set = async |rig: &Rig, action| match of_group {
            true => rig.store.set_group_pause("g", action, "ada").await.map(drop).unwrap(),
            false => rig.store.set_job_pause(&key("g/a"), action, &admin()).await.map(drop).unwrap(),
        };
        let ids =
            [rig.run_later("g/a", 1, "").await, rig.run_later("g/a", 2, "").await, rig.run_later("g/a", 2, "").await];
        rig.pass(1).await;
        rig.attend(0).await;
        set(&rig, PauseAction::Pause).await;
        rig.pass(5).await;
        assert_eq!(rig.go().await, []);
        assert_eq!(rig.store.execution(ids[0], &admin()).await.unwrap().wait, Some(WaitReason::Paused));

        set(&rig, PauseAction::Resume { catch_up: false }).await;
        assert_eq!(Vec::from_iter(rig.finish_all().await.iter().map(|one| one.execution)), ids);
    }
}

async fn a_batch_is_stored_whole_or_not_at_all_and_only_once(site: Site) {
    let rig = with_job(site, "").await;
    let request = Request { caller: &admin(), id: "once" };
    assert_refused(
        rig.store.run_later(&[later("g/a", 1, ""), later("g/nobody", 1, "")], request).await,
        "no job g/nobody",
    );
    assert_eq!(rig.count("later_runs").await, 0);

    let runs = [later("g/a", 1, ""), later("g/a", 2, "")];
    let ids = rig.store.run_later(&runs, request).await.unwrap();
    assert_eq!(rig.store.run_later(&runs, request).await.unwrap(), ids);
    assert_eq!((rig.count("later_runs").await, rig.count("agenda").await), (2, 1));
}

async fn a_large_batch_replaces_the_runs_of_its_own_jobs_and_keys(site: Site) {
    let rig = Rig::new(site).await;
    rig.apply("jobs: [{group: g, name: a}, {group: g, name: b}]").await;
    let ask = async |of_a: Range<u32>, of_b: Range<u32>| {
        let runs = |job, numbers: Range<u32>| numbers.map(move |number| later(job, 60, &format!("o'{number}")));
        let runs = Vec::from_iter(runs("g/b", of_b).chain(runs("g/a", of_a)));
        rig.store.run_later(&runs, Request { caller: &admin(), id: "" }).await.unwrap();
        rig.count("later_runs").await
    };
    assert_eq!(ask(0..250, 250..300).await, 300);
    assert_eq!(ask(0..260, 240..300).await, 320);
}

async fn a_cancelled_run_and_those_of_a_deleted_job_never_start(site: Site) {
    let mut rig = with_job(site, "").await;
    let id = rig.run_later("g/a", 10, "order-1").await;
    assert_eq!(rig.store.find_run(&key("g/a"), "order-1", &admin()).await.unwrap(), id);
    assert_refused(rig.store.find_run(&key("g/a"), "order-2", &admin()).await, "no run with the key order-2");
    rig.store.cancel(id, false, &admin()).await.unwrap();
    rig.run_later("g/a", 20, "order-1").await;
    assert_eq!(rig.statuses("g/a").await, [Status::Cancelled, Status::Waiting]);

    rig.store.delete_job(&key("g/a"), None, &admin()).await.unwrap();
    rig.pass(1).await;
    rig.apply("jobs: [{group: g, name: a}]").await;
    rig.pass(60).await;
    assert_eq!(rig.go().await, []);
    assert_eq!(rig.statuses("g/a").await, [Status::Cancelled; 2]);
    assert_eq!((rig.count("later_runs").await, rig.count("agenda").await), (0, 0));
}

async fn runs_that_are_due_together_wait_apart_from_the_line(site: Site) {
    let mut rig = with_job(site, "overlap: skip").await;
    let ids = rig.store.run_later(&vec![later("g/a", 1, ""); 210], Request { caller: &admin(), id: "" }).await.unwrap();
    rig.pass(1).await;
    let mut started = rig.go().await;
    assert_eq!((started.len(), rig.count("later_runs").await), (1, 9));

    rig.succeed(&started[0], "0").await;
    rig.pass(5).await;
    started.extend(rig.finish_all().await);
    rig.pass(5).await;
    started.extend(rig.finish_all().await);
    assert_eq!(started.len(), 210);
    assert_eq!(BTreeSet::from_iter(started.iter().map(|one| one.execution)), BTreeSet::from_iter(ids));
}
