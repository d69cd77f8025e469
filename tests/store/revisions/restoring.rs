//! Rolling back.

use fastrand::Rng;
use horolog_core::{
    access::{Caller, Role, Scope},
    pause::{PauseAction, PlannedEnd, Terms},
};
use horolog_store::RollbackRequest;

use super::{JOB, job, told};
use crate::{
    harness::Site,
    rig::{EPOCH, Rig, admin, assert_refused, definitions, key, second, seeds, single},
};

on_every_database!(
    any_kept_revision_comes_back_exactly,
    state_and_pauses_stay_and_no_slot_is_repeated,
    a_trigger_comes_back_paused_and_as_its_manifests,
    a_pause_that_has_run_out_does_not_come_back_and_one_that_goes_is_told_of,
    one_shots_are_neither_cancelled_nor_run_again,
    a_refused_rollback_and_a_trial_change_nothing,
    of_two_rollbacks_from_one_revision_one_is_refused,
    a_limited_token_cannot_restore_another_groups_trigger,
    a_follower_is_tied_again,
    an_edit_without_a_revision_is_not_passed_over_in_silence,
    a_damaged_revision_bars_only_the_way_past_it,
);

fn random_keys(random: &mut Rng) -> String {
    let mut triggers = Vec::new();
    for name in ["a", "b", "c"] {
        if let Some(keys) = random.choice([None, Some("every: 1h"), Some("cron: '@daily', data: {n: 1.10}")]).unwrap() {
            triggers.push(format!("{{name: {name}, {keys}}}"));
        }
    }
    let keys = random.choice(["timeout: 1m", "args: [x], data: {n: [1E2]}", "overlap: allow", "shards: 2"]).unwrap();
    format!("{keys}, triggers: [{}]", triggers.join(", "))
}

async fn any_kept_revision_comes_back_exactly(site: Site) {
    let mut rig = Rig::new(site).await;
    for seed in seeds(2) {
        let mut random = Rng::with_seed(seed);
        rig.edit(&random_keys(&mut random)).await;
        let mut revisions = vec![rig.definitions_of_job().await];
        for _ in 0..60 {
            rig.pass(1).await;
            match random.u8(..6) {
                0 | 1 => rig.edit(&random_keys(&mut random)).await,
                2 => rig.upsert_trigger(&format!("name: by-api, every: {}m", random.u8(1..4))).await,
                3 => {
                    if let Some(trigger) = random.choice(rig.trigger_keys().await) {
                        rig.store.delete_trigger(&key(&trigger), None, &admin()).await.unwrap();
                    }
                }
                _ => {
                    let index = random.usize(revisions.len().saturating_sub(20)..revisions.len());
                    let done = rig.roll_back(Some(index as i64 + 1)).await.unwrap();
                    assert_eq!(rig.definitions_of_job().await, revisions[index], "HOROLOG_TEST_SEED={seed}");
                    assert!(done.warnings.iter().all(|warning| !warning.contains("without a")), "{done:?}");
                }
            }
            let present = rig.definitions_of_job().await;
            if Some(&present) != revisions.last() {
                revisions.push(present);
            }
            assert_eq!(rig.revision_numbers().await[0], revisions.len() as i64, "HOROLOG_TEST_SEED={seed}");
        }
        rig.store.delete_job(&key(JOB), None, &admin()).await.unwrap();
    }
}

async fn state_and_pauses_stay_and_no_slot_is_repeated(site: Site) {
    let mut rig = Rig::new(site).await;
    rig.edit(&format!("args: [good], triggers: [{{every: 1m, start: {EPOCH}}}]")).await;
    rig.edit(&format!("args: [bad], triggers: [{{every: 30s, start: {EPOCH}}}]")).await;
    rig.pass(58).await;
    let running = single(rig.start().await);
    assert_eq!((running.scheduled_at, running.args.join("")), (second(60), "bad".to_owned()));
    rig.succeed(&running, "7").await;
    rig.pause(JOB).await;

    rig.roll_back(None).await.unwrap();

    assert_eq!(rig.state(JOB).await, "7");
    assert!(rig.store.job(&key(JOB)).await.unwrap().jobs().all(|job| job.definition.pauses.current.is_some()));
    rig.resume(JOB).await;
    rig.pass(30).await;
    assert_eq!(rig.start().await, []);
    rig.pass(30).await;
    let next = single(rig.start().await);
    assert_eq!((next.scheduled_at, next.args.join("")), (second(120), "good".to_owned()));
}

async fn a_trigger_comes_back_paused_and_as_its_manifests(site: Site) {
    let mut rig = Rig::new(site).await;
    let renamed = "triggers: [{name: new, every: 1m}]";
    rig.edit("triggers: [{name: old, every: 1m, paused: true}]").await;
    rig.edit(renamed).await;

    let done = rig.roll_back(None).await.unwrap();

    assert!(done.warnings[0].contains("a manifest, whose next apply overwrites"), "{done:?}");
    assert!(done.warnings[1].contains("g/old comes back paused"), "{done:?}");
    assert_eq!(rig.trigger_keys().await, ["g/old"]);
    rig.pass(120).await;
    assert_eq!(rig.start().await, []);
    rig.edit(renamed).await;
    assert_eq!(rig.trigger_keys().await, ["g/new"]);
}

async fn a_pause_that_has_run_out_does_not_come_back_and_one_that_goes_is_told_of(site: Site) {
    let mut rig = Rig::new(site).await;
    rig.edit("triggers: [{name: old, every: 1m}]").await;
    let brief = Terms { end: Some(PlannedEnd { at: second(30), catch_up: false }), ..Terms::default() };
    rig.store.set_trigger_pause(&key("g/old"), PauseAction::PauseOn(&brief), &admin()).await.unwrap();
    rig.edit("triggers: [{name: new, every: 1m, paused: true}]").await;
    rig.pass(60).await;

    let done = rig.roll_back(None).await.unwrap();

    assert!(done.warnings[1].contains("g/new is removed with its pause"), "{done:?}");
    assert_eq!(single(rig.start().await).trigger, "g/old");
}

async fn one_shots_are_neither_cancelled_nor_run_again(site: Site) {
    let mut rig = Rig::new(site).await;
    let counted = |args| format!("{{name: counted, every: 1m, start: {}, count: 1, args: [{args}], ", second(70));
    let counted = |args| counted(args) + "delete_when_finished: true}";
    rig.edit(&format!("history: {{days: 1}}, triggers: [{{name: launch, at: {}}}, {}]", second(10), counted("x")))
        .await;
    rig.upsert_trigger(&format!("name: served, at: {}, delete_when_finished: true", second(20))).await;
    for _ in ["launch", "served"] {
        rig.pass(10).await;
        rig.succeed(&single(rig.start().await), "1").await;
    }
    rig.edit(&format!("history: {{days: 1}}, triggers: [{}]", counted("y"))).await;
    rig.pass(60).await;
    rig.succeed(&single(rig.start().await), "1").await;
    rig.upsert_trigger(&format!("name: pending, at: {}", second(9 * 86_400))).await;
    // Nothing is then left to say which slots the deleted triggers have had.
    rig.pass(3 * 86_400).await;
    rig.prune().await;
    assert_eq!(rig.count("triggers").await, 1);

    let done = rig.roll_back(None).await.unwrap();

    assert_eq!((done.changes, done.latest), (Vec::new(), 2));
    assert_eq!(
        done.warnings,
        [
            "trigger g/counted has finished and deleted itself, so it stays deleted",
            "trigger g/launch had one slot in that revision, which has passed, so it is left out",
        ]
    );
    assert_eq!(rig.trigger_keys().await, ["g/pending"]);
    assert_eq!(rig.start().await, []);
}

async fn a_refused_rollback_and_a_trial_change_nothing(site: Site) {
    let mut rig = Rig::new(site).await;
    rig.apply("calendars: [{name: workdays}]").await;
    rig.edit("timeout: 1m, triggers: [{every: 1h, calendar: workdays}]").await;
    rig.edit("timeout: 2m, triggers: [{every: 1h}, {name: moved, every: 1h}]").await;
    rig.edit("timeout: 3m, triggers: [{every: 1h}]").await;
    let before = rig.definitions_of_job().await;
    let entries = rig.count("audit").await;

    let trial = RollbackRequest { validate_only: true, ..RollbackRequest::default() };
    let trial = rig.store.roll_back(&key(JOB), trial, &admin()).await.unwrap();
    assert_eq!(
        told(&trial.changes),
        ["update job g/a (timeout: 3m -> 2m)", "create trigger g/moved (every: (none) -> 1h)"]
    );
    assert_eq!(rig.count("audit").await, entries);

    rig.apply("jobs: [{group: g, name: other, triggers: [{name: moved, every: 1h}]}]").await;
    rig.store.delete_calendar("workdays", "ada").await.unwrap();
    assert_refused(rig.roll_back(Some(2)).await, "trigger g/moved belongs to another job");
    assert_refused(rig.roll_back(Some(1)).await, "revision 1 of job g/a cannot be restored: trigger g/a: ");
    assert_eq!((rig.definitions_of_job().await, rig.revision_numbers().await), (before, vec![3, 2, 1]));
}

async fn of_two_rollbacks_from_one_revision_one_is_refused(site: Site) {
    let mut rig = Rig::new(site).await;
    rig.edit("").await;
    rig.edit("triggers: [{every: 1h}]").await;
    let request = RollbackRequest { latest: Some(2), ..RollbackRequest::default() };
    let roll_back = async || rig.store.roll_back(&key(JOB), request, &admin()).await;

    let (one, other) = tokio::join!(roll_back(), roll_back());

    let (won, lost) = if one.is_ok() { (one, other) } else { (other, one) };
    assert_eq!(won.unwrap().latest, 3);
    assert_refused(lost, "job g/a is at revision 3");
    assert_eq!(rig.trigger_keys().await, [""; 0]);
}

async fn a_limited_token_cannot_restore_another_groups_trigger(site: Site) {
    let mut rig = Rig::new(site).await;
    let limited = Caller { name: "team".to_owned(), role: Role::Operator, scope: Scope(["g".to_owned()].into()) };
    rig.edit("").await;
    rig.edit("triggers: [{group: theirs, every: 1h}]").await;
    rig.edit("triggers: [{group: theirs, every: 2h}]").await;
    rig.edit("timeout: 1m, triggers: [{group: theirs, every: 2h}]").await;
    let to = async |number| {
        rig.store.roll_back(&key(JOB), RollbackRequest { to: Some(number), ..Default::default() }, &limited).await
    };

    assert_refused(to(1).await, "a group that token team is not for");
    assert_refused(to(2).await, "a group that token team is not for");
    assert_eq!(told(&to(3).await.unwrap().changes), ["update job g/a (timeout: 1m -> (none))"]);
}

async fn a_follower_is_tied_again(site: Site) {
    let mut rig = Rig::new(site).await;
    rig.apply("jobs: [{group: g, name: first}]").await;
    rig.edit("triggers: [{after: [g/first]}]").await;
    let following = rig.definitions_of_job().await;
    rig.edit("triggers: [{every: 1h}]").await;
    assert_eq!(rig.count("links").await, 0);

    rig.roll_back(None).await.unwrap();
    assert_eq!((rig.count("links").await, rig.definitions_of_job().await), (1, following));

    rig.roll_back(None).await.unwrap();
    rig.apply("jobs: [{group: g, name: first, triggers: [{after: [g/a]}]}]").await;
    assert_refused(rig.roll_back(None).await, "would close a circle");
}

async fn an_edit_without_a_revision_is_not_passed_over_in_silence(site: Site) {
    let mut rig = Rig::new(site).await;
    rig.edit("timeout: 1m, triggers: [{every: 1h}, {name: gone, every: 1h}]").await;
    rig.edit("timeout: 2m, triggers: [{every: 1h}, {name: gone, every: 1h}]").await;
    // This is what a node of version 0.1 leaves.
    rig.edit("timeout: 2m, triggers: [{every: 2h}]").await;
    rig.execute("DELETE FROM revisions WHERE number = 3").await;

    assert_refused(rig.roll_back(None).await, "without a revision, as a node of version 0.1 does; name the revision");

    let mut done = rig.roll_back(Some(1)).await.unwrap();
    assert_eq!(told(&done.changes), ["update job g/a (timeout: 2m -> 1m)"]);
    done.warnings.retain(|warning| warning.ends_with("and that change stays"));
    let mut named: Vec<_> = done.warnings.iter().filter_map(|warning| warning.split(" was ").next()).collect();
    named.sort();
    assert_eq!(named, ["trigger g/a", "trigger g/gone"]);
}

async fn a_damaged_revision_bars_only_the_way_past_it(site: Site) {
    let mut rig = Rig::new(site).await;
    for minutes in 1..=3 {
        rig.edit(&format!("timeout: {minutes}m")).await;
    }
    rig.execute("UPDATE revisions SET summary = '{', replaced = '[]' WHERE number = 2").await;

    let revisions = rig.store.revisions(&key(JOB)).await.unwrap();
    assert_eq!(Vec::from_iter(revisions.iter().map(|revision| revision.summary.is_ok())), [true, false, true]);
    assert_refused(rig.roll_back(Some(1)).await, "revision 2 of job g/a cannot be read");
    assert_eq!(told(&rig.roll_back(Some(2)).await.unwrap().changes), ["update job g/a (timeout: 3m -> 2m)"]);
    assert_eq!(rig.upsert(definitions(&job(""))).await.unwrap().registered.changes.len(), 1);
}
