//! Pauses with a reason, and pauses that end by themselves.

use horolog_core::{
    execution::Status,
    feature::Features,
    pause::{PauseAction, PlannedEnd, Terms},
    why::Verdict,
};
use horolog_store::{AuditFilter, Error, NodeInfo, Result};
use jiff::Timestamp;

use crate::{
    harness::Site,
    rig::{EPOCH, Rig, admin, assert_refused, key, list, node, second, single},
};

on_every_database!(
    each_kind_of_pause_ends_at_its_time_however_late_a_node_comes_to_it,
    an_end_may_catch_up,
    a_groups_short_pause_drops_nothing_that_a_jobs_long_one_is_to_catch_up,
    why_quotes_the_reason_during_the_pause_and_after_later_ones,
    pausing_again_changes_the_terms_and_a_manifest_leaves_them,
    a_follower_runs_from_the_end_on_even_before_that_is_recorded,
    what_the_first_release_writes_loses_no_terms,
    terms_are_checked,
    a_pause_that_cannot_be_ended_holds_up_no_other,
);

const KINDS: [&str; 3] = ["group", "job", "trigger"];

fn terms(reason: &str, end: Option<i64>) -> Terms {
    Terms { reason: reason.to_owned(), end: end.map(|end| PlannedEnd { at: second(end), catch_up: false }) }
}

/// The job `a` of each group, which fires every minute from second 60 on.
async fn every_minute(site: Site, groups: &[&str]) -> Rig {
    let rig = Rig::new(site).await;
    rig.apply(&manifest(groups, "")).await;
    rig
}

fn manifest(groups: &[&str], more: &str) -> String {
    let trigger = format!("{{every: 1m, start: {EPOCH}, misfire: fire_all}}");
    let job =
        |place: usize| format!("{{group: {}, name: a, overlap: allow, triggers: [{trigger}], {more}}}", groups[place]);
    format!("jobs: {}", list(groups.len(), job))
}

/// The group that is named for the kind, or its job or its trigger.
async fn set(rig: &Rig, kind: &str, action: PauseAction<'_>) -> Result<()> {
    let own = key(&format!("{kind}/a"));
    match kind {
        "group" => rig.store.set_group_pause(kind, action, "ada").await.map(drop),
        "job" => rig.store.set_job_pause(&own, action, &admin()).await.map(drop),
        _ => rig.store.set_trigger_pause(&own, action, &admin()).await.map(drop),
    }
}

async fn set_all(rig: &Rig, terms: &Terms) {
    for kind in KINDS {
        set(rig, kind, PauseAction::PauseOn(terms)).await.unwrap();
    }
}

/// Does what the engine would, and returns the slots that start, by job.
async fn work(rig: &Rig) -> Vec<(String, Timestamp)> {
    while rig.store.end_pauses().await.unwrap() {}
    let mut slots = Vec::new();
    loop {
        let started = rig.start().await;
        if started.is_empty() {
            slots.sort();
            return slots;
        }
        for assignment in started {
            rig.succeed(&assignment, "0").await;
            slots.push((assignment.job, assignment.scheduled_at));
        }
    }
}

fn of_each(groups: &[&str], seconds: &[i64]) -> Vec<(String, Timestamp)> {
    groups.iter().flat_map(|group| seconds.iter().map(move |&at| (format!("{group}/a"), second(at)))).collect()
}

/// Sorted, as `actor action: detail`.
async fn audited(rig: &Rig, effect: &str) -> Vec<String> {
    let entries = rig.store.audit_entries(&AuditFilter::default(), 100).await.unwrap();
    let entries = entries.entries.into_iter().map(|(_, entry)| entry).filter(|entry| entry.action.ends_with(effect));
    let mut lines: Vec<_> =
        entries.map(|entry| format!("{} {}: {}", entry.actor, entry.action, entry.detail)).collect();
    lines.sort();
    lines
}

async fn next_end(rig: &Rig) -> Option<Timestamp> {
    let stretch = rig.store.node_up(&node("beating")).await.unwrap();
    rig.store.beat(stretch, rig.now, false).await.unwrap().unwrap().next_pause_end
}

async fn each_kind_of_pause_ends_at_its_time_however_late_a_node_comes_to_it(site: Site) {
    let mut rig = every_minute(site, &KINDS).await;
    set_all(&rig, &terms("new disks", Some(180))).await;
    rig.pass(179).await;
    assert_eq!(work(&rig).await, []);
    assert_eq!(next_end(&rig).await, Some(second(180)));

    rig.pass(130).await;
    let rig = rig.restart().await;

    assert_eq!(work(&rig).await, of_each(&KINDS, &[180, 240, 300]));
    assert_eq!(next_end(&rig).await, None);
    let resumes = audited(&rig, "resume").await;
    assert_eq!(resumes.len(), 3, "{resumes:?}");
    let story = format!("(\"new disks\") and resumed as planned at {}", second(180));
    for (kind, entry) in KINDS.iter().zip(resumes) {
        assert!(entry.starts_with(&format!("the scheduler {kind}.resume")) && entry.ends_with(&story), "{entry}");
        let answer = rig.why(&format!("{kind}/a"), second(120)).await;
        assert!(answer.verdict == Verdict::Paused && answer.reason.contains(&story), "{answer:?}");
    }
}

async fn an_end_may_catch_up(site: Site) {
    let mut rig = every_minute(site, &KINDS).await;
    set_all(&rig, &Terms { end: Some(PlannedEnd { at: second(150), catch_up: true }), ..Terms::default() }).await;
    rig.pass(149).await;
    assert_eq!(work(&rig).await, []);
    rig.pass(1).await;
    assert_eq!(work(&rig).await, of_each(&KINDS, &[60, 120]));
}

async fn a_groups_short_pause_drops_nothing_that_a_jobs_long_one_is_to_catch_up(site: Site) {
    let mut rig = every_minute(site, &["job"]).await;
    let long = Terms { end: Some(PlannedEnd { at: second(250), catch_up: true }), ..Terms::default() };
    set(&rig, "job", PauseAction::PauseOn(&long)).await.unwrap();
    rig.pass(130).await;
    rig.store.set_group_pause("job", PauseAction::PauseOn(&terms("", Some(140))), "ada").await.unwrap();
    rig.pass(20).await;
    assert_eq!(work(&rig).await, []);

    rig.pass(100).await;

    assert_eq!(work(&rig).await, of_each(&["job"], &[60, 120, 180, 240]));
}

async fn why_quotes_the_reason_during_the_pause_and_after_later_ones(site: Site) {
    let mut rig = every_minute(site, &["job"]).await;
    let resume = PauseAction::Resume { catch_up: false };
    set(&rig, "job", PauseAction::PauseOn(&terms("first", Some(600)))).await.unwrap();
    rig.pass(70).await;
    let during = rig.why("job/a", second(60)).await.reason;
    assert!(during.ends_with(&format!("(\"first\"), to end at {}.", second(600))), "{during}");
    assert_eq!(rig.why("job/a", second(540)).await.verdict, Verdict::Paused);
    assert_eq!(rig.why("job/a", second(600)).await.verdict, Verdict::Status(Status::Waiting));

    set(&rig, "job", resume).await.unwrap();
    assert_eq!(next_end(&rig).await, None);
    rig.pass(1).await;
    set(&rig, "job", PauseAction::PauseOn(&terms("second", None))).await.unwrap();
    rig.pass(60).await;
    set(&rig, "job", resume).await.unwrap();

    for (slot, reason) in [(60, "first"), (120, "second")] {
        let said = rig.why("job/a", second(slot)).await.reason;
        assert!(said.contains(&format!("(\"{reason}\") and resumed at")), "{said}");
    }
}

async fn pausing_again_changes_the_terms_and_a_manifest_leaves_them(site: Site) {
    let mut rig = every_minute(site, &KINDS).await;
    set_all(&rig, &terms("audit", Some(100))).await;
    rig.pass(1).await;
    for _ in 0..2 {
        set_all(&rig, &terms("", Some(200))).await;
    }
    rig.apply(&manifest(&["job"], "paused: true, description: edited")).await;
    set(&rig, "group", PauseAction::PauseOn(&terms("", None))).await.unwrap();

    let pauses = audited(&rig, "pause").await;
    assert_eq!(pauses.len(), 3 + 3 + 1, "{pauses:?}");
    assert!(pauses.contains(&format!("ada job.pause: \"audit\", to end at {}", second(200))), "{pauses:?}");
    rig.pass(190).await;
    assert_eq!(work(&rig).await, []);
    rig.pass(60).await;
    assert_eq!(work(&rig).await, of_each(&["job", "trigger"], &[240]));
}

async fn a_follower_runs_from_the_end_on_even_before_that_is_recorded(site: Site) {
    let mut rig = every_minute(site, &["up"]).await;
    rig.apply("jobs: [{group: job, name: a, triggers: [{after: [up/a]}]}]").await;
    set(&rig, "job", PauseAction::PauseOn(&terms("", Some(60)))).await.unwrap();
    rig.pass(60).await;

    rig.succeed(&single(rig.start().await), "0").await;

    assert_eq!(single(rig.go().await).job, "job/a");
}

async fn what_the_first_release_writes_loses_no_terms(site: Site) {
    let mut rig = every_minute(site, &KINDS).await;
    let given = terms("kept", Some(120));
    set_all(&rig, &given).await;
    let stored = format!(",\"terms\":{}", serde_json::to_string(&given).unwrap());
    for table in ["job_definitions", "trigger_definitions"] {
        assert_eq!(rig.count(&format!("{table} WHERE definition LIKE '%{stored}%'")).await, 1);
        rig.execute(&format!("UPDATE {table} SET definition = replace(definition, '{stored}', '')")).await;
    }
    // It has resumed the group, and paused it anew.
    rig.execute(&format!("UPDATE group_pauses SET pauses = replace(pauses, '{stored}', '')")).await;

    rig.pass(120).await;

    assert_eq!(work(&rig).await, of_each(&["job", "trigger"], &[120]));
    assert!(rig.why("job/a", second(60)).await.reason.contains("\"kept\""));
    assert_eq!(next_end(&rig).await, None);
}

async fn terms_are_checked(site: Site) {
    let rig = every_minute(site, &KINDS).await;
    rig.store.node_up(&NodeInfo { features: Features::default(), ..node("old") }).await.unwrap();
    for kind in KINDS {
        for (terms, cause) in [
            (terms("", Some(0)), "has passed"),
            (terms(&"a".repeat(301), None), "over the limit of 300"),
            (terms("a\nb", None), "control character"),
            (terms("", Some(60)), "first upgrade the nodes that lack it: old"),
        ] {
            assert_refused(set(&rig, kind, PauseAction::PauseOn(&terms)).await, cause);
        }
    }
    assert_eq!(audited(&rig, "pause").await, [""; 0]);
    set_all(&rig, &terms("a reason needs no feature", None)).await;
}

async fn a_pause_that_cannot_be_ended_holds_up_no_other(site: Site) {
    let groups = ["bad", "deleted", "job", "trigger"];
    let mut rig = every_minute(site, &groups).await;
    for (job, end) in [("bad/a", 100), ("deleted/a", 110), ("job/a", 120)] {
        rig.store.set_job_pause(&key(job), PauseAction::PauseOn(&terms("", Some(end))), &admin()).await.unwrap();
    }
    set(&rig, "trigger", PauseAction::PauseOn(&terms("", Some(120)))).await.unwrap();
    rig.store.delete_job(&key("deleted/a"), None, &admin()).await.unwrap();
    let whole = rig.texts("SELECT definition FROM job_definitions WHERE job_definitions.key = 'bad/a'").await.remove(0);
    rig.execute(
        "UPDATE job_definitions SET definition = '7' WHERE job_definitions.key = 'bad/a'; \
         UPDATE job_definitions SET pause_copy = '{' WHERE job_definitions.key = 'job/a'; \
         UPDATE trigger_definitions SET pause_copy = '[]' WHERE trigger_definitions.key = 'trigger/a'",
    )
    .await;
    rig.pass(120).await;

    let error = rig.store.end_pauses().await.unwrap_err();
    assert!(matches!(&error, Error::SetAside { subject, .. } if subject.ends_with("pause of job bad/a")), "{error}");
    assert_eq!(work(&rig).await, of_each(&["job", "trigger"], &[120]));
    assert_eq!(rig.texts("SELECT kind FROM set_aside").await, ["pause"]);

    rig.execute(&format!("UPDATE job_definitions SET definition = '{whole}' WHERE job_definitions.key = 'bad/a'"))
        .await;
    rig.pass(60).await;
    assert!(work(&rig).await.contains(&("bad/a".to_owned(), second(120))));
    assert_eq!((rig.count("set_aside").await, next_end(&rig).await), (0, None));
}
