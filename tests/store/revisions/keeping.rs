//! Which edits make a revision, and how many rows they take.

use futures_util::future::join_all;
use horolog_store::AuditFilter;

use super::{JOB, job, told};
use crate::{
    harness::Site,
    rig::{EPOCH, Rig, admin, assert_refused, definitions, key, list, second, single},
};

on_every_database!(
    a_job_that_is_never_changed_has_no_row,
    each_way_of_editing_makes_one_revision,
    the_latest_twenty_are_kept,
    edits_that_share_a_commit_each_get_a_number,
    an_edit_of_one_trigger_among_many_stores_only_that,
    a_job_that_is_created_again_begins_anew_and_pruning_takes_its_rows,
    a_search_for_an_actor_goes_on_from_where_it_stopped,
);

async fn a_job_that_is_never_changed_has_no_row(site: Site) {
    let mut rig = Rig::new(site).await;
    let keys = format!("triggers: [{{every: 1m, start: {EPOCH}}}]");
    rig.edit(&keys).await;
    rig.edit(&format!("paused: true, {keys}")).await;
    rig.resume(JOB).await;
    rig.upsert_trigger(&format!("name: reminder, at: {}, delete_when_finished: true", second(30))).await;
    rig.upsert_trigger(&format!("name: reminder, at: {}, delete_when_finished: true", second(40))).await;
    rig.upsert_trigger(&format!("name: cancelled, at: {}", second(40))).await;
    rig.store.delete_trigger(&key("g/cancelled"), None, &admin()).await.unwrap();
    rig.pass(60).await;
    for _ in ["the reminder", "the slot"] {
        rig.succeed(&single(rig.start().await), "1").await;
    }
    rig.store.set_state(&key(JOB), "2", &admin()).await.unwrap();

    assert_eq!(rig.trigger_keys().await, [JOB]);
    assert_eq!((rig.count("revisions").await, rig.revision_numbers().await), (0, vec![1]));
    assert_refused(rig.roll_back(None).await, "no earlier revision");
}

async fn each_way_of_editing_makes_one_revision(site: Site) {
    let mut rig = Rig::new(site).await;
    rig.edit("timeout: 1m, triggers: [{cron: '@daily'}, {name: old, cron: '@yearly'}]").await;
    rig.edit("timeout: 2m, triggers: [{cron: '@hourly'}]").await;
    rig.upsert(definitions(&job("timeout: 2m, args: [x]"))).await.unwrap();
    rig.upsert_trigger("name: new, every: 5m").await;
    rig.store.delete_trigger(&key("g/new"), None, &admin()).await.unwrap();

    let revisions = rig.store.revisions(&key(JOB)).await.unwrap();
    let summaries: Vec<_> = revisions.into_iter().rev().map(|revision| revision.summary.unwrap()).collect();

    assert!(summaries.iter().all(|summary| summary.actor == "ada"), "{summaries:?}");
    assert_eq!(
        Vec::from_iter(summaries.iter().map(|summary| told(&summary.changes).join(", "))),
        [
            "create job g/a ()",
            "delete trigger g/old (cron: @yearly -> (none)), update job g/a (timeout: 1m -> 2m), \
             update trigger g/a (cron: @daily -> @hourly)",
            r#"update job g/a (args: (none) -> ["x"])"#,
            "create trigger g/new (every: (none) -> 5m)",
            "delete trigger g/new (every: 5m -> (none))",
        ]
    );
}

async fn the_latest_twenty_are_kept(site: Site) {
    let mut rig = Rig::new(site).await;
    for number in 1..=45_i64 {
        rig.edit(&format!("description: number {number}")).await;
        assert_eq!(rig.revision_numbers().await, Vec::from_iter((1..=number).rev().take(20)));
    }
    assert_eq!(rig.count("revisions").await, 20);

    assert_refused(rig.roll_back(Some(25)).await, "no revision 25; it has 26 to 45");
    assert_refused(rig.roll_back(Some(46)).await, "no revision 46");
    let done = rig.roll_back(Some(26)).await.unwrap();
    assert_eq!(told(&done.changes), ["update job g/a (description: number 45 -> number 26)"]);
    assert_eq!(done.latest, 46);
}

async fn edits_that_share_a_commit_each_get_a_number(site: Site) {
    let mut rig = Rig::new(site).await;
    rig.edit("").await;
    let triggers: Vec<_> = (0..60).map(|number| format!("name: t{number}, every: 1h")).collect();

    join_all(triggers.iter().map(|keys| rig.upsert_trigger(keys))).await;

    assert_eq!(rig.revision_numbers().await, Vec::from_iter((42..=61).rev()));
    rig.roll_back(Some(42)).await.unwrap();
    assert_eq!(rig.trigger_keys().await.len(), 41);
}

async fn an_edit_of_one_trigger_among_many_stores_only_that(site: Site) {
    let mut rig = Rig::new(site).await;
    let triggers = list(600, |number| format!("{{name: t{number}, every: 1h}}"));
    let keys = format!("data: {{bulk: {}}}, triggers: {triggers}", "x".repeat(60_000));
    rig.edit(&keys).await;
    let first = rig.definitions_of_job().await;

    rig.edit(&keys.replace("t7, every: 1h", "t7, every: 2h")).await;
    let stored = rig.texts("SELECT summary || replaced FROM revisions").await;
    assert!(stored.len() == 1 && stored[0].len() < 500, "{stored:?}");

    rig.edit(&keys.replace("name: t", "name: renamed")).await;
    let summary = rig.store.revisions(&key(JOB)).await.unwrap().remove(0).summary.unwrap();
    assert_eq!((summary.changes.len(), summary.omitted), (50, 1_150));
    assert_eq!(rig.roll_back(Some(1)).await.unwrap().changes.len(), 1_200);
    assert_eq!(rig.definitions_of_job().await, first);
}

async fn a_job_that_is_created_again_begins_anew_and_pruning_takes_its_rows(site: Site) {
    let mut rig = Rig::new(site).await;
    for description in ["one", "two", "three"] {
        rig.edit(&format!("description: {description}")).await;
    }
    rig.store.delete_job(&key(JOB), None, &admin()).await.unwrap();
    assert_refused(rig.roll_back(None).await, "there is no job g/a");

    rig.edit("description: again").await;
    assert_eq!(rig.revision_numbers().await, [1]);
    rig.edit("description: once more").await;
    assert_eq!(rig.revision_numbers().await, [2, 1]);
    assert_eq!(told(&rig.roll_back(None).await.unwrap().changes), ["update job g/a (description: once more -> again)"]);

    rig.store.delete_job(&key(JOB), None, &admin()).await.unwrap();
    rig.pass(31 * 86_400).await;
    rig.prune().await;
    assert_eq!((rig.count("jobs").await, rig.count("revisions").await), (0, 0));
}

async fn a_search_for_an_actor_goes_on_from_where_it_stopped(site: Site) {
    let mut rig = Rig::new(site).await;
    rig.edit("").await;
    rig.execute(&format!(
        r#"INSERT INTO audit (made_at, id, entry)
           WITH RECURSIVE counted (id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM counted WHERE id < 100000)
           SELECT {}, id, '{{"actor":"adam","action":"job.run","target":"g/a"}}' FROM counted"#,
        second(5).as_microsecond()
    ))
    .await;
    let mut filter = AuditFilter { actor: Some("ada".to_owned()), ..AuditFilter::default() };

    let first = rig.store.audit_entries(&filter, 10).await.unwrap();
    assert!(first.entries.is_empty() && first.searched_to.is_some(), "{first:?}");

    filter.before = first.searched_to;
    let rest = rig.store.audit_entries(&filter, 10).await.unwrap();
    assert_eq!((rest.entries.len(), rest.entries[0].1.action.as_str(), rest.searched_to), (1, "job.create", None));
}
