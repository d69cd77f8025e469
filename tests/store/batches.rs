//! Batches are bounded, and what is large or failing in one group does not keep another waiting.

use std::{
    collections::HashSet,
    time::{Duration, Instant},
};

use horolog_core::{access::Scope, pause::PauseAction};
use horolog_store::{Error, JobFilter, QueueSearch, Reaping};

use crate::{
    harness::Site,
    rig::{EPOCH, Rig, Room, list, second, single},
};

on_every_database!(
    a_burst_shares_its_batches_with_another_groups_slots,
    thousands_of_queues_in_one_group_hide_no_other_groups,
    a_worker_with_many_heavy_attempts_is_reaped_in_several_batches,
    pages_of_heavy_jobs_are_cut_and_leave_none_out,
    a_failing_sweep_does_not_keep_a_later_resume_waiting,
);

fn heavy_job(name: &str) -> String {
    format!("{{group: g, name: {name}, overlap: allow, args: [{}]}}", "x".repeat(60_000))
}

async fn a_burst_shares_its_batches_with_another_groups_slots(site: Site) {
    const BATCH: usize = 20;
    let mut rig = Rig::new(site).await;
    let burst = list(300, |n| format!("{{group: burst, name: j{n}, triggers: [{{at: {}}}]}}", second(1)));
    rig.apply(&format!("jobs: {burst}")).await;
    rig.apply(&format!("jobs: [{{group: quiet, name: a, triggers: [{{every: 1s, start: {}}}]}}]", second(2))).await;
    rig.pass(1).await;
    let fire = async |rig: &Rig| rig.store.fire(BATCH, &mut Room::new(rig.lease, BATCH)).await.unwrap();
    assert!(fire(&rig).await.is_full);

    for _ in 0..5 {
        rig.pass(1).await;
        let (quiet, of_burst): (Vec<_>, Vec<_>) =
            fire(&rig).await.started.assignments.into_iter().partition(|started| started.job == "quiet/a");
        assert!(!of_burst.is_empty());
        rig.succeed(&single(quiet), "1").await;
    }
}

async fn thousands_of_queues_in_one_group_hide_no_other_groups(site: Site) {
    const CROWD: usize = 2_000;
    const QUIET_GROUPS: usize = 8;
    let mut rig = Rig::new(site).await;
    let triggers = format!("triggers: [{{at: {}}}]", second(1));
    let fire_all = async |rig: &Rig| {
        while rig.store.fire(1_000, &mut Room::new(rig.lease, 0)).await.unwrap().found > 0 {}
    };
    // Groups are looked at in the order of their digests, so there are several, to lie on both sides of the crowd.
    rig.apply(&format!("jobs: {}", list(QUIET_GROUPS, |n| format!("{{group: {n}quiet, name: a, {triggers}}}")))).await;
    rig.pass(1).await;
    fire_all(&rig).await;
    let quiet = rig.work_ahead().await.queues;
    assert_eq!(quiet.len(), QUIET_GROUPS);
    let triggers = format!("triggers: [{{at: {}}}]", second(2));
    let crowd = list(CROWD, |n| format!("{{group: crowd, name: j{n}, method: m{n}, {triggers}}}"));
    rig.apply(&format!("jobs: {crowd}")).await;
    rig.pass(1).await;
    fire_all(&rig).await;

    let (mut search, mut seen) = (QueueSearch::default(), HashSet::new());
    for _ in 0..12 {
        let work_ahead = rig.store.work_ahead(Some(&mut search)).await.unwrap();
        assert!(quiet.iter().all(|head| work_ahead.queues.contains(head)));
        assert!(work_ahead.is_partial && work_ahead.queues.len() < CROWD / 4);
        seen.extend(work_ahead.queues.iter().map(|head| head.id));
    }
    assert_eq!(seen.len(), CROWD + QUIET_GROUPS);
}

async fn a_worker_with_many_heavy_attempts_is_reaped_in_several_batches(site: Site) {
    const ATTEMPTS: usize = 150;
    const PATIENCE: Duration = Duration::from_secs(120);
    let rig = Rig::new(site).await;
    rig.apply(&format!("jobs: [{}]", heavy_job("a"))).await;
    for _ in 0..ATTEMPTS {
        rig.run("g/a").await;
    }
    // A batch may find nothing: one that was too large keeps its locks until PostgreSQL has seen its connection close.
    let began = Instant::now();
    let mut started = 0;
    while started < ATTEMPTS {
        assert!(began.elapsed() < PATIENCE, "only {started} have started");
        started += rig.dispatch(ATTEMPTS).await.len();
    }

    let reaping = Reaping { as_of: second(4_000), up_since: second(0), retries_set_aside: false };
    let mut ended = 0;
    while ended < ATTEMPTS {
        assert!(began.elapsed() < PATIENCE, "only {ended} have ended");
        let reaped = rig.store.reap(reaping).await.unwrap();
        assert!(reaped.attempts < ATTEMPTS / 2, "{reaped:?} after {ended}");
        ended += reaped.attempts;
        assert_eq!(reaped.workers.len(), usize::from(ended == ATTEMPTS));
    }
    assert_eq!(rig.count("executions WHERE ready_at IS NOT NULL AND problem IS NULL").await, ATTEMPTS as i64);
}

async fn pages_of_heavy_jobs_are_cut_and_leave_none_out(site: Site) {
    let rig = Rig::new(site).await;
    let names: Vec<_> = (0..160).map(|n| format!("j{n:03}")).collect();
    for some in names.chunks(20) {
        rig.apply(&format!("jobs: {}", list(some.len(), |n| heavy_job(&some[n])))).await;
    }
    let mut found = Vec::<String>::new();
    loop {
        let after = found.last().map(|name| format!("g/{name}")).unwrap_or_default();
        let page = rig.store.jobs(&JobFilter { after: after.clone(), ..JobFilter::default() }, 1_000).await.unwrap();
        assert!(page.is_cut || !found.is_empty(), "one page took them all");
        found.extend(page.found.jobs().map(|job| job.key.name.clone()));
        if !page.is_cut {
            break;
        }
    }
    assert_eq!(found, names);
}

async fn a_failing_sweep_does_not_keep_a_later_resume_waiting(site: Site) {
    let mut rig = Rig::new(site).await;
    rig.apply(&format!("jobs: [{{group: g, name: a, triggers: [{{every: 1m, start: {EPOCH}}}]}}]")).await;
    rig.store.set_group_pause("g", PauseAction::Pause, "ada").await.unwrap();
    rig.pass(60).await;
    assert_eq!(rig.start().await, []);
    rig.execute(r#"INSERT INTO sweeps (id, subject, after_key) VALUES (-1, '{"unknown":1}', '')"#).await;
    rig.store.set_group_pause("g", PauseAction::Resume { catch_up: true }, "ada").await.unwrap();

    assert!(matches!(rig.store.sweep().await, Err(Error::SetAside { .. })));
    assert_eq!(single(rig.start().await).scheduled_at, second(60));

    rig.pass(60).await;
    rig.store.retry_sweeps().await.unwrap();
    assert!(matches!(rig.store.sweep().await, Err(Error::SetAside { .. })));
    let shown = rig.store.status(&Scope::default()).await.unwrap().set_aside;
    assert!(matches!(&shown[..], [only] if only.reason.contains("cannot be read")), "{shown:?}");
    rig.store.dismiss(&shown[0].id, "ada").await.unwrap();
    assert_eq!(rig.store.status(&Scope::default()).await.unwrap().set_aside_count, 0);
}
