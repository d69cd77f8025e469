//! Calls that share a transaction: each gets what it would have got alone, and none suffers for another.

use std::collections::HashSet;

use futures_util::future::join_all;
use horolog_core::{access::Scope, definition::Definitions, execution::Status, job::Registered, pause::PauseAction};
use horolog_store::{AuditFilter, JobsView, Result};
use sqlx::Connection;

use crate::{
    harness::{Site, connect, eventually},
    rig::{EPOCH, Rig, admin, assert_refused, definitions, key, list, seeds, through_the_api},
};

on_every_database!(
    calls_that_wait_together_share_commits,
    joint_calls_do_what_they_would_have_done_alone,
    callers_that_change_one_job_at_once_lose_no_change,
    a_request_that_comes_many_times_at_once_runs_once,
    a_run_is_shown_as_it_would_be_read,
    a_costly_schedule_is_left_to_its_caller,
    a_trigger_sees_its_groups_pause_among_many_groups_that_were_paused,
);

fn minutely(name: impl std::fmt::Display) -> Definitions {
    definitions(&format!("jobs: [{{group: g, name: '{name}', triggers: [{{every: 1m, start: {EPOCH}}}]}}]"))
}

/// The triggers of a manifest, without their job.
fn triggers_of(mut definitions: Definitions) -> Definitions {
    Definitions { triggers: definitions.jobs.remove(0).triggers, ..Definitions::default() }
}

/// Each transaction draws its own block of ids.
async fn commits_with_audit_entries(rig: &Rig) -> i64 {
    rig.numbers("SELECT count(DISTINCT id >> 16) FROM audit").await[0][0]
}

async fn calls_that_wait_together_share_commits(site: Site) {
    let rig = Rig::new(site).await;
    let mut faulty = minutely("faulty");
    faulty.jobs[0].version = Some(7);

    let upserts = join_all((0..100).map(|number| rig.upsert(minutely(number))));
    let (refused, upserted) = tokio::join!(rig.upsert(faulty), upserts);
    let keys: Vec<_> = (0..100).map(|number| format!("g/{number}")).collect();
    let runs = join_all(keys.iter().map(|job| rig.ask_to_run(job, "today")));
    let (missing, ran) = tokio::join!(rig.ask_to_run("g/absent", ""), runs);

    assert_refused(refused, "version 7");
    assert_refused(missing, "g/absent");
    assert!(upserted.into_iter().all(|one| one.unwrap().view.is_some()));
    assert_eq!(ran.into_iter().map(|one| one.unwrap().job.to_string()).collect::<Vec<_>>(), keys);
    assert_eq!((rig.count("jobs").await, rig.count("executions").await, rig.count("audit").await), (100, 100, 200));
    assert!(commits_with_audit_entries(&rig).await < 100);
}

/// All but ids, which differ from group to group.
fn shown(view: &JobsView) -> String {
    let trigger = |trigger: &horolog_core::trigger::Trigger| {
        let progress = &trigger.progress;
        let slots = (progress.next_slot, progress.last_slot, progress.awaits.is_some());
        format!("{} {:?} {slots:?} {:?}", trigger.key, *trigger.definition, progress.notes.problem)
    };
    let Some(job) = view.jobs().next() else { return view.triggers().map(|(_, own)| trigger(own)).collect() };
    let triggers: Vec<_> = job.triggers.iter().filter(|own| own.definition.exists()).map(trigger).collect();
    let pauses = view.cx.groups.get(&job.key.group);
    format!("{} {:?} {} {pauses:?} {triggers:?}", job.key, *job.definition, job.progress.triggers)
}

fn told(outcome: Result<&Registered, String>) -> String {
    format!("{:?}", outcome.map(|registered| (&registered.changes, &registered.warnings)))
}

/// A request for the group `GROUP`, and whether it is to have only its trigger.
fn random_request(rng: &mut fastrand::Rng, job: usize, trigger: usize) -> (String, bool) {
    let mut pick = |choices: &[&'static str]| choices[rng.usize(..choices.len())];
    let schedule = pick(&[
        "cron: '0 * * * * ?'",
        "cron: '30 * * * * ?', paused: true",
        "every: 45s, paused: false",
        "every: 1m, calendar: absent",
        "delay: 1m",
        "at: 2030-01-07T00:03:00Z, delete_when_finished: true",
        "cron: '0 0 0 1 1 ? 2020', delete_when_finished: true",
    ]);
    let policy =
        pick(&["", "", "paused: true,", "paused: false,", "method: unoffered,", "delete_when_finished: true,"]);
    // Slots of one time and priority start in any order, which could differ between the two groups.
    let trigger = format!("{{name: t{trigger}, priority: {trigger}, {schedule}}}");
    let request = format!("jobs: [{{group: GROUP, name: j{job}, {policy} triggers: [{trigger}]}}]");
    (request, rng.u8(..3) == 0)
}

async fn read_back(rig: &Rig, request: &Definitions) -> String {
    let view = match request.jobs.first() {
        Some(job) => rig.store.job(&job.key).await,
        None => rig.store.trigger(&request.triggers[0].key).await,
    };
    shown(&view.unwrap())
}

async fn audit_trail(rig: &Rig, group: &str) -> Vec<String> {
    let filter = AuditFilter { scope: Scope([group.to_owned()].into()), ..AuditFilter::default() };
    let entries = rig.store.audit_entries(&filter, 10_000).await.unwrap().entries;
    let mut lines: Vec<_> = entries.iter().map(|(_, entry)| format!("{entry:?}").replace(group, "GROUP")).collect();
    lines.sort();
    lines
}

async fn joint_calls_do_what_they_would_have_done_alone(site: Site) {
    const JOBS: usize = 4;
    let mut rig = Rig::new(site).await;
    let mut views = 0;
    for seed in seeds(3) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let [alone, joint] = ["alone", "joint"].map(|way| format!("{way}{seed}"));
        for _ in 0..20 {
            // Now and then each names the trigger of another job.
            let shift = if rng.u8(..4) == 0 { rng.usize(..2 * JOBS) } else { 0 };
            let requests: Vec<_> =
                (0..JOBS).map(|job| random_request(&mut rng, job, (job + shift) % (2 * JOBS))).collect();
            let for_group = |(request, is_trigger): &(String, bool), group: &str| {
                let whole = definitions(&request.replace("GROUP", group));
                if *is_trigger { triggers_of(whole) } else { whole }
            };
            let answers = join_all(requests.iter().map(|request| rig.upsert(for_group(request, &joint)))).await;
            // All come before any is read back, since one may name a trigger whose job a later one changes.
            let mut alone_answers = Vec::new();
            for request in &requests {
                alone_answers.push(rig.store.define(&for_group(request, &alone), &through_the_api()).await);
            }
            for ((request, answer), expected) in requests.iter().zip(answers).zip(alone_answers) {
                let case = format!("seed {seed}: {request:?}");
                let expected = told(expected.as_ref().map_err(ToString::to_string));
                let got = told(answer.as_ref().map(|answer| &answer.registered).map_err(ToString::to_string));
                assert_eq!(got, expected.replace(&alone, &joint), "{case}");
                let stored = read_back(&rig, &for_group(request, &joint)).await;
                assert_eq!(
                    stored,
                    read_back(&rig, &for_group(request, &alone)).await.replace(&alone, &joint),
                    "{case}"
                );
                if let Some(view) = answer.ok().and_then(|answer| answer.view) {
                    assert_eq!(shown(&view), stored, "{case}");
                    views += 1;
                }
            }
            rig.pass(rng.i64(1..100)).await;
            if rng.bool() {
                for assignment in rig.start().await {
                    rig.succeed(&assignment, "1").await;
                }
            }
        }
        assert_eq!(audit_trail(&rig, &joint).await, audit_trail(&rig, &alone).await, "seed {seed}");
    }
    assert!(views > 0);
}

async fn callers_that_change_one_job_at_once_lose_no_change(site: Site) {
    let rig = Rig::new(site).await;
    let described = |number| definitions(&format!("jobs: [{{group: g, name: a, description: 'n{number}'}}]"));
    let trigger = |number| {
        triggers_of(definitions(&format!("jobs: [{{group: g, name: a, triggers: [{{name: t{number}, every: 1m}}]}}]")))
    };

    let edits = join_all((0..20).map(|number| rig.upsert(described(number)))).await;
    let additions = join_all((0..50).map(|number| rig.upsert(trigger(number)))).await;

    assert!(edits.into_iter().chain(additions).all(|answer| answer.unwrap().registered.changes.len() == 1));
    let view = rig.store.job(&key("g/a")).await.unwrap();
    let job = view.jobs().next().unwrap();
    assert_eq!((job.definition.version, job.progress.triggers), (20, 50));
}

async fn a_request_that_comes_many_times_at_once_runs_once(site: Site) {
    let rig = Rig::new(site).await;
    rig.apply("jobs: [{group: g, name: a}]").await;

    let repeats = join_all((0..20).map(|_| rig.ask_to_run("g/a", "order 17")));
    let (repeats, others) = tokio::join!(repeats, join_all((0..20).map(|_| rig.ask_to_run("g/a", ""))));

    let ids = |answers: Vec<Result<_>>| -> HashSet<_> {
        answers.into_iter().map(|answer: Result<horolog_core::why::ExecutionView>| answer.unwrap().id).collect()
    };
    assert_eq!((ids(repeats).len(), ids(others).len()), (1, 20));
    for _ in 0..21 {
        let started = rig.start().await;
        assert_eq!(started.len(), 1);
        rig.succeed(&started[0], "1").await;
    }
    assert_eq!(rig.statuses("g/a").await, [Status::Succeeded; 21]);
}

async fn a_run_is_shown_as_it_would_be_read(site: Site) {
    let rig = Rig::new(site).await;
    rig.apply("jobs: [{group: g, name: a}]").await;

    for words in ["none is connected", "still holds the job"] {
        let shown = rig.ask_to_run("g/a", "").await.unwrap();
        assert!(shown.summary.contains(words), "{shown:?}");
        assert_eq!(format!("{shown:?}"), format!("{:?}", rig.store.execution(shown.id, &admin()).await.unwrap()));
        rig.start().await;
    }
}

async fn a_costly_schedule_is_left_to_its_caller(site: Site) {
    let rig = Rig::new(site).await;
    let costly = "jobs: [{group: g, name: costly, triggers: [{cron: '0 0 0 LW * ?', zone: Europe/Oslo, count: 2000}]}]";

    let (costly, plain) = tokio::join!(rig.upsert(definitions(costly)), rig.upsert(minutely("plain")));

    assert!(costly.unwrap().view.is_none() && plain.unwrap().view.is_some());
    let view = rig.store.trigger(&key("g/costly")).await.unwrap();
    assert!(view.triggers().next().unwrap().1.progress.notes.final_slot.is_some());
}

async fn a_trigger_sees_its_groups_pause_among_many_groups_that_were_paused(site: Site) {
    let mut rig = Rig::new(site).await;
    rig.apply(&format!("groups: {}", list(100, |number| format!("{{name: a{number}, paused: true}}")))).await;
    rig.store.set_group_pause("g", PauseAction::Pause, "ada").await.unwrap();
    rig.sweep().await;

    let view = rig.upsert(minutely("a")).await.unwrap().view.unwrap();
    rig.pass(60).await;

    assert!(view.cx.groups.get("g").unwrap().current.is_some());
    assert!(rig.fire(10).await.is_empty());
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL; run tests/run quick"]
async fn a_call_for_a_locked_job_waits_by_itself() {
    let rig = Rig::new(Site::postgres().await).await;
    rig.apply("jobs: [{group: g, name: locked}]").await;
    let mut connection = connect(rig.site.database_url()).await;
    let mut holder = connection.begin().await.unwrap();
    sqlx::raw_sql("SELECT id FROM jobs FOR UPDATE").execute(&mut *holder).await.unwrap();

    let others = async {
        rig.upsert(minutely("free")).await.unwrap();
        rig.ask_to_run("g/free", "").await.unwrap();
        holder.rollback().await.unwrap();
    };
    let (upserted, ran, ()) = tokio::join!(rig.upsert(minutely("locked")), rig.ask_to_run("g/locked", ""), others);

    assert_eq!(upserted.unwrap().registered.changes.len(), 1);
    assert_eq!(ran.unwrap().job, key("g/locked"));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL; run tests/run quick"]
async fn a_call_that_is_given_up_before_its_commit_changes_nothing() {
    let rig = Rig::new(Site::postgres().await).await;
    let mut connection = connect(rig.site.database_url()).await;
    let mut holder = connection.begin().await.unwrap();
    sqlx::raw_sql("LOCK audit").execute(&mut *holder).await.unwrap();
    let waiting = "SELECT count(*) FROM pg_locks WHERE NOT granted AND relation = 'audit'::regclass \
                   AND database = (SELECT oid FROM pg_database WHERE datname = current_database())";

    tokio::select! {
        _ = rig.upsert(minutely("given up")) => panic!("it did not wait for the table"),
        () = eventually("the write waits", async || rig.numbers(waiting).await == [[1]]) => {}
    }
    holder.rollback().await.unwrap();
    // It has the same key, and so comes after the other one has ended.
    let later = rig.upsert(minutely("given up")).await.unwrap();

    assert_eq!(later.registered.changes.len(), 2);
}
