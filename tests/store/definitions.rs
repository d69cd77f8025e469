//! Registering, pausing and deleting, also of more than one transaction takes.

use horolog_core::{access::Scope, execution::Status, pause::PauseAction};
use horolog_store::AuditFilter;

use crate::{
    harness::{PATIENCE, Site},
    rig::{EPOCH, Rig, admin, assert_refused, definitions, key, list, second, single, through_the_api},
};

on_every_database!(
    an_unchanged_definition_keeps_its_overdue_slot,
    a_fault_in_the_last_chunk_keeps_the_first_from_being_written,
    a_trigger_moves_to_another_job_only_once_it_is_given_up,
    a_resume_reaches_more_triggers_than_one_step_takes,
    a_changed_base_calendar_reaches_the_triggers_of_those_built_on_it,
    a_job_with_very_many_triggers_is_deleted_whole,
    a_recreated_job_waits_until_the_deleted_one_has_stopped,
    a_group_is_deleted_with_its_triggers_on_other_jobs,
    groups_are_listed_once_each_across_pages,
    writers_that_race_for_the_same_keys_all_succeed,
    a_job_whose_triggers_are_more_than_a_batch_may_read_is_registered_again,
    only_a_large_count_of_due_triggers_is_used_again_and_only_for_a_minute,
);

fn minutely_jobs(count: usize) -> String {
    list(count, |n| format!("{{group: g, name: j{n:04}, triggers: [{{every: 1m, start: {EPOCH}}}]}}"))
}

async fn an_unchanged_definition_keeps_its_overdue_slot(site: Site) {
    let mut rig = Rig::new(site).await;
    let manifest = format!("jobs: {}", minutely_jobs(1));
    assert_eq!(rig.apply(&manifest).await, ["create job g/j0000", "create trigger g/j0000"]);
    rig.pass(90).await;
    assert_eq!(rig.apply(&manifest).await, [""; 0]);
    assert_eq!(single(rig.start().await).scheduled_at, second(60));
    assert_eq!(rig.store.audit_entries(&AuditFilter::default(), 10).await.unwrap().entries.len(), 1);
}

async fn a_fault_in_the_last_chunk_keeps_the_first_from_being_written(site: Site) {
    let rig = Rig::new(site).await;
    let jobs = minutely_jobs(1_200).replace("name: j1199, triggers: [{", "name: j1199, triggers: [{calendar: absent, ");
    assert_refused(rig.try_apply(&format!("jobs: {jobs}")).await, "jobs[1199].triggers[0].calendar");
    assert_eq!(rig.count("jobs").await, 0);
}

async fn a_trigger_moves_to_another_job_only_once_it_is_given_up(site: Site) {
    let mut rig = Rig::new(site).await;
    let holder = |job| format!("{{group: g, name: {job}, triggers: [{{name: t, every: 1m, start: {EPOCH}}}]}}");
    rig.apply(&format!("jobs: [{}]", holder("b"))).await;
    assert_refused(rig.try_apply(&format!("jobs: [{}]", holder("a"))).await, "belongs to another job");

    let changes = rig.apply(&format!("jobs: [{}, {{group: g, name: b}}]", holder("a"))).await;
    assert_eq!(changes, ["delete trigger g/t", "create job g/a", "create trigger g/t"]);
    rig.pass(60).await;
    assert_eq!(single(rig.start().await).job, "g/a");
}

async fn a_resume_reaches_more_triggers_than_one_step_takes(site: Site) {
    let mut rig = Rig::new(site).await;
    rig.apply(&format!("groups: [{{name: g, paused: true}}]\njobs: {}", minutely_jobs(700))).await;
    rig.pass(60).await;
    assert_eq!(rig.start().await, []);
    rig.store.set_group_pause("g", PauseAction::Resume { catch_up: true }, "ada").await.unwrap();
    assert_eq!(rig.start().await.len(), 700);
    assert_eq!(rig.count("sweeps").await, 0);
}

async fn a_changed_base_calendar_reaches_the_triggers_of_those_built_on_it(site: Site) {
    let mut rig = Rig::new(site).await;
    let calendars =
        |days| format!("calendars: [{{name: base, exclude: {{dates: [{days}]}}}}, {{name: office, base: base}}]\n");
    let job = "jobs: [{group: g, name: a, triggers: [{cron: '0 0 12 * * ?', calendar: office}]}]";
    rig.apply(&(calendars("2030-01-07, 2030-01-08") + job)).await;
    rig.pass(1).await;
    assert_eq!(rig.apply(&calendars("2030-01-08")).await, ["update calendar base"]);
    rig.pass(12 * 3_600).await;
    assert_eq!(single(rig.start().await).scheduled_at, second(12 * 3_600));

    assert_refused(rig.store.delete_calendar("base", "ada").await, "calendar office uses");
    assert_refused(rig.store.delete_calendar("office", "ada").await, "trigger g/a uses");
    rig.store.delete_job(&key("g/a"), None, &admin()).await.unwrap();
    rig.store.delete_calendar("office", "ada").await.unwrap();
    assert_refused(rig.store.calendar("office").await, "no calendar office");
}

async fn a_job_with_very_many_triggers_is_deleted_whole(site: Site) {
    let mut rig = Rig::new(site).await;
    let triggers = list(1_300, |n| format!("{{name: t{n}, every: 1m, start: {EPOCH}}}"));
    rig.apply(&format!("jobs: [{{group: g, name: a, triggers: {triggers}}}]")).await;
    assert_refused(rig.store.delete_job(&key("g/a"), Some(7), &admin()).await, "version 7 was expected");
    rig.store.delete_job(&key("g/a"), Some(1), &admin()).await.unwrap();
    rig.pass(60).await;
    assert_eq!((rig.job_keys().await, rig.work_ahead().await.next_due), (vec![], None));
}

async fn a_recreated_job_waits_until_the_deleted_one_has_stopped(site: Site) {
    let mut rig = Rig::new(site).await;
    let manifest = format!("jobs: {}", minutely_jobs(1));
    rig.apply(&manifest).await;
    rig.pass(60).await;
    let old = single(rig.start().await);
    rig.store.delete_job(&key("g/j0000"), None, &admin()).await.unwrap();
    rig.apply(&manifest).await;
    rig.pass(60).await;
    assert_eq!(rig.start().await, []);

    rig.succeed(&old, "\"old\"").await;
    assert_eq!(single(rig.start().await).state, "null");
    assert_eq!(rig.statuses("g/j0000").await.last(), Some(&Status::Running));
}

async fn a_group_is_deleted_with_its_triggers_on_other_jobs(site: Site) {
    let rig = Rig::new(site).await;
    rig.apply(&format!("groups: [{{name: g, paused: true}}]\njobs: {}", minutely_jobs(600))).await;
    rig.apply("jobs: [{group: h, name: a, triggers: [{group: g, name: stray, every: 1m}]}]").await;
    assert_eq!(rig.store.delete_group("g", &admin()).await.unwrap().jobs, 600);
    assert_eq!(rig.job_keys().await, ["h/a"]);
    assert_refused(rig.store.group("g").await, "no group g");
}

async fn groups_are_listed_once_each_across_pages(site: Site) {
    let rig = Rig::new(site).await;
    let jobs = list(90, |n| format!("{{group: {}, name: j{n}}}", ["a", "a-b", "a0"][n % 3]));
    rig.apply(&format!("groups: [{{name: idle, paused: true}}]\njobs: {jobs}")).await;
    let (mut listed, mut more) = (Vec::<(String, u64)>::new(), true);
    while more {
        let page = rig.store.groups(&Scope::default(), listed.last().map(|(name, _)| &**name), 1).await.unwrap();
        more = page.is_cut;
        listed.extend(page.found.into_iter().map(|group| (group.name, group.jobs)));
    }
    assert_eq!(listed, [("a-b", 30), ("a", 30), ("a0", 30), ("idle", 0)].map(|(name, jobs)| (name.to_owned(), jobs)));
}

async fn writers_that_race_for_the_same_keys_all_succeed(site: Site) {
    let rig = Rig::new(site).await;
    let manifest = format!("jobs: {}", minutely_jobs(50));
    let changes = futures_util::future::join_all((0..4).map(|_| rig.apply(&manifest))).await;
    assert_eq!(changes.concat().len(), 100);
    assert_eq!(rig.count("triggers").await, 50);

    // Writers that drift apart also meet when one commits between two of another's lookups.
    let one_by_one = async || {
        for number in 0..100 {
            rig.apply(&format!("jobs: [{{name: n{number}, class: c, method: m, triggers: [{{every: 1m}}]}}]")).await;
        }
    };
    futures_util::future::join_all((0..6).map(|_| one_by_one())).await;
    assert_eq!(rig.count("triggers").await, 150);
}

async fn only_a_large_count_of_due_triggers_is_used_again_and_only_for_a_minute(site: Site) {
    let mut rig = Rig::new(site).await;
    let add = async |rig: &Rig, first: u32, last: u32| {
        let due_at = second(600).as_microsecond();
        rig.execute(&format!(
            "INSERT INTO triggers (id, job_id, due_at, \"rank\", cursor_at, grp) \
             WITH RECURSIVE n (id) AS (SELECT {first} UNION ALL SELECT id + 1 FROM n WHERE id < {last}) \
             SELECT id, id, {due_at}, 0, 0, 0 FROM n"
        ))
        .await;
    };
    let hour = jiff::SignedDuration::from_hours(1);
    let counted = async |rig: &Rig| rig.store.next_due(&Scope::default(), second(0), hour, 1).await.unwrap()[0];

    add(&rig, 1, 10).await;
    assert_eq!(counted(&rig).await, 10);
    add(&rig, 11, 21_000).await;
    assert_eq!(counted(&rig).await, 21_000);
    add(&rig, 21_001, 21_005).await;
    assert_eq!(counted(&rig).await, 21_000);
    rig.pass(60).await;
    assert_eq!(counted(&rig).await, 21_005);
}

async fn a_job_whose_triggers_are_more_than_a_batch_may_read_is_registered_again(site: Site) {
    let rig = Rig::new(site).await;
    let mut job =
        definitions(&format!("jobs: [{{name: a, triggers: {}}}]", list(150, |n| format!("{{name: t{n}, every: 1m}}"))));
    for trigger in &mut job.jobs[0].triggers {
        trigger.spec.overrides.args = Some(vec!["x".repeat(60_000)].into());
    }
    rig.store.define(&job, &through_the_api()).await.unwrap();

    let again = tokio::time::timeout(PATIENCE, rig.store.define(&job, &through_the_api())).await;

    assert!(again.expect("its batch never shrank to one").unwrap().changes.is_empty());
}
