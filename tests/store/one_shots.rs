//! Jobs that delete themselves, and what is said of definitions that stay or come back.

use horolog_core::definition::Owner;
use horolog_store::{AuditFilter, Writing};

use crate::{
    harness::Site,
    rig::{Rig, admin, assert_refused, definitions, key, second, single},
};

on_every_database!(
    one_that_a_resume_drops_is_missed_audited_and_can_be_backfilled,
    one_that_failed_can_be_retried_and_then_goes_again,
    one_that_has_run_stays_away_when_it_is_applied_again,
    one_that_somebody_deleted_cannot_be_run_again,
    a_renamed_trigger_that_the_api_made_is_warned_of,
    a_resume_that_drops_the_only_slot_of_a_cron_trigger_is_a_miss,
    an_apply_that_repeats_finished_work_says_so,
);

fn reminder(settings: &str) -> String {
    let trigger = format!("{{at: {}, delete_when_finished: true}}", second(60));
    format!(
        "jobs: [{{name: a, delete_when_finished: true, notify: {{webhooks: [ops]}}, {settings} triggers: [{trigger}]}}]"
    )
}

async fn a_minute_on(site: Site) -> Rig {
    let mut rig = Rig::new(site).await;
    rig.apply(&reminder("")).await;
    rig.pass(60).await;
    rig
}

async fn one_that_a_resume_drops_is_missed_audited_and_can_be_backfilled(site: Site) {
    let mut rig = Rig::new(site).await;
    rig.apply(&reminder("")).await;
    rig.pause("a").await;
    rig.pass(120).await;

    assert_eq!(rig.resume("a").await, [format!("the resume dropped the slot of trigger DEFAULT/a at {}", second(60))]);

    assert_eq!((rig.job_keys().await.len(), rig.events().await), (0, vec!["missed".to_owned()]));
    let trail = rig.store.audit_entries(&AuditFilter::default(), 10).await.unwrap().entries;
    assert!(trail.iter().any(|(_, entry)| entry.action == "job.delete" && entry.actor == "the scheduler"), "{trail:?}");
    assert_eq!(rig.backfill("a", 0, 120).await.unwrap().len(), 1);
    let running = single(rig.start().await);
    assert_eq!(running.scheduled_at, second(60));
    rig.succeed(&running, "0").await;
    assert!(rig.job_keys().await.is_empty());
}

async fn one_that_failed_can_be_retried_and_then_goes_again(site: Site) {
    let rig = a_minute_on(site).await;
    let first = single(rig.start().await);
    rig.fail(&first).await;
    assert!(rig.job_keys().await.is_empty());

    rig.retry(first.execution).await.unwrap();

    let again = single(rig.start().await);
    assert_eq!(again.idempotency_key, first.idempotency_key);
    rig.succeed(&again, "0").await;
    assert_eq!(rig.events().await, ["failed", "recovered"]);
    assert!(rig.job_keys().await.is_empty());
}

async fn one_that_has_run_stays_away_when_it_is_applied_again(site: Site) {
    let rig = a_minute_on(site).await;
    rig.succeed(&single(rig.start().await), "0").await;

    let unchanged = rig.try_apply(&reminder("")).await.unwrap();
    assert!(unchanged.changes.is_empty() && unchanged.warnings[0].contains("stays deleted"), "{unchanged:?}");
    for changed in [reminder("description: new,"), reminder("").replace("{at:", "{priority: 9, at:")] {
        rig.apply(&changed).await;
        assert_eq!((rig.job_keys().await.len(), rig.start().await.len()), (0, 0));
    }

    rig.apply(&reminder("").replace("00:01:00", "00:05:00")).await;
    assert_eq!(rig.job_keys().await, ["DEFAULT/a"]);
}

async fn one_that_somebody_deleted_cannot_be_run_again(site: Site) {
    let rig = a_minute_on(site).await;
    rig.fire(0).await;

    let warnings = rig.store.delete_job(&key("a"), None, &admin()).await.unwrap();

    assert!(warnings[0].contains("a manifest, whose next apply brings it back"), "{warnings:?}");
    assert_refused(rig.retry(rig.executions("a").await[0].id).await, "has been deleted");
    assert_refused(rig.backfill("a", 0, 60).await, "no job");
}

async fn a_renamed_trigger_that_the_api_made_is_warned_of(site: Site) {
    let rig = Rig::new(site).await;
    let named = |name: &str| format!("jobs: [{{name: a, triggers: [{{name: {name}, cron: '@daily'}}]}}]");
    rig.store.define(&definitions(&named("old")), &Writing { owner: Owner::Api, ..Writing::default() }).await.unwrap();
    assert_eq!(rig.try_apply(&named("old")).await.unwrap().warnings, [""; 0]);

    for name in ["new", "newer"] {
        let warnings = rig.try_apply(&named(name)).await.unwrap().warnings;
        assert!(warnings.len() == 1 && warnings[0].contains("trigger DEFAULT/old goes on firing"), "{warnings:?}");
    }
    assert_eq!(rig.store.delete_trigger(&key("old"), None, &admin()).await.unwrap(), [""; 0]);

    let padded = rig.try_apply("jobs: [{name: b, class: ' shop '}]").await.unwrap().warnings;
    assert!(padded[0].contains(r#"" shop " has a space at an end"#), "{padded:?}");
}

async fn a_resume_that_drops_the_only_slot_of_a_cron_trigger_is_a_miss(site: Site) {
    let mut rig = Rig::new(site).await;
    let job = |name, cron| {
        format!("{{name: {name}, paused: true, notify: {{webhooks: [ops]}}, triggers: [{{cron: '{cron}'}}]}}")
    };
    rig.apply(&format!("jobs: [{}, {}]", job("once", "0 1 0 7 1 ? 2030"), job("series", "0 * * * * ?"))).await;
    rig.pass(90).await;

    assert_eq!((rig.resume("series").await.len(), rig.events().await.len()), (1, 0));
    rig.resume("once").await;
    assert_eq!(rig.events().await, ["missed"]);
}

async fn an_apply_that_repeats_finished_work_says_so(site: Site) {
    let mut rig = Rig::new(site).await;
    let manifest = |name: &str| {
        let counted = "{name: counted, every: 1s, count: 1, delete_when_finished: true}";
        format!("jobs: [{{name: a, overlap: allow, triggers: [{counted}, {{name: {name}, at: {}}}]}}]", second(1))
    };
    rig.apply(&manifest("first")).await;
    rig.pass(2).await;
    for assignment in rig.start().await {
        rig.succeed(&assignment, "0").await;
    }

    let warnings = rig.try_apply(&manifest("second")).await.unwrap().warnings.join("\n");

    assert!(warnings.contains("now begins anew") && warnings.contains("DEFAULT/first has already had"), "{warnings}");
}
