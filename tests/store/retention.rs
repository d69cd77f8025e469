//! What is pruned, and what stays.

use horolog_core::{definition::Overrides, log::LogChunk, why::Verdict};
use horolog_store::{Report, Request, RunScope, WorkerReport};

use crate::{
    harness::Site,
    rig::{EPOCH, Rig, admin, key, node, second, single},
};

on_every_database!(
    history_is_cut_to_its_count_together_with_its_logs,
    the_latest_execution_outlives_its_age,
    a_deleted_job_goes_once_its_history_has,
    a_request_is_answered_the_same_for_a_day,
    a_year_of_downtime_costs_one_skip_record,
    a_finished_one_shot_job_goes_after_thirty_days,
    a_stretch_of_uptime_goes_after_ninety_days,
);

const DAY: i64 = 86_400;

async fn run_for_minutes(site: Site, history: &str, minutes: usize) -> Rig {
    let mut rig = Rig::new(site).await;
    rig.apply(&format!("jobs: [{{group: g, name: a, history: {history}, triggers: [{{every: 1m, start: {EPOCH}}}]}}]"))
        .await;
    for _ in 0..minutes {
        rig.pass(60).await;
        let running = single(rig.start().await);
        let log = Report::Log(LogChunk { attempt: running.attempt, offset: 0, text: "line\n".to_owned() });
        rig.store.complete(&[WorkerReport { worker: running.worker, report: &log }]).await.unwrap();
        rig.succeed(&running, "1").await;
    }
    rig
}

async fn history_is_cut_to_its_count_together_with_its_logs(site: Site) {
    let rig = run_for_minutes(site, "{count: 3}", 8).await;
    rig.prune().await;
    let kept: Vec<_> = rig.executions("g/a").await.iter().map(|execution| execution.id.due_at).collect();
    assert_eq!((kept, rig.count("logs").await), ([360, 420, 480].map(second).to_vec(), 3));
    assert_eq!(rig.why("g/a", second(120)).await.verdict, Verdict::Expired);
}

async fn the_latest_execution_outlives_its_age(site: Site) {
    let mut rig = run_for_minutes(site, "{days: 1}", 3).await;
    rig.prune().await;
    assert_eq!(rig.count("history").await, 3);
    rig.pass(3 * DAY).await;
    rig.prune().await;
    assert_eq!(rig.numbers("SELECT due_at FROM history").await, [[second(180).as_microsecond()]]);
}

async fn a_deleted_job_goes_once_its_history_has(site: Site) {
    let mut rig = run_for_minutes(site, "{days: 1}", 2).await;
    rig.pass(300).await;
    rig.store.delete_job(&key("g/a"), None, &admin()).await.unwrap();
    rig.prune().await;
    assert_eq!((rig.count("history").await, rig.count("skips").await), (2, 1));
    rig.pass(91 * DAY).await;
    rig.prune().await;
    for table in ["jobs", "job_definitions", "triggers", "trigger_definitions", "history", "skips", "logs", "audit"] {
        assert_eq!(rig.count(table).await, 0, "{table}");
    }
}

async fn a_request_is_answered_the_same_for_a_day(site: Site) {
    let mut rig = run_for_minutes(site, "{}", 0).await;
    let run = async |rig: &Rig, id| {
        rig.store
            .run(&key("g/a"), &Overrides::default(), RunScope::default(), Request { caller: &admin(), id })
            .await
            .unwrap()
    };
    let first = run(&rig, "once").await;
    rig.pass(DAY - 1).await;
    rig.prune().await;
    assert_eq!(run(&rig, "once").await, first);
    assert_ne!(run(&rig, "").await, run(&rig, "").await);
    rig.pass(2).await;
    rig.prune().await;
    assert_eq!(rig.count("requests").await, 0);
}

async fn a_year_of_downtime_costs_one_skip_record(site: Site) {
    let mut rig = run_for_minutes(site, "{days: 400}", 0).await;
    rig.pass(365 * DAY).await;
    assert_eq!(single(rig.start().await).scheduled_at, second(365 * DAY));
    let range = [second(60), second(365 * DAY - 60)].map(|slot| slot.as_microsecond());
    assert_eq!(rig.numbers("SELECT first_slot, last_slot FROM skips").await, [range]);
}

async fn a_finished_one_shot_job_goes_after_thirty_days(site: Site) {
    let mut rig = Rig::new(site).await;
    let trigger = format!("{{at: {}, delete_when_finished: true}}", second(3_600));
    rig.apply(&format!("jobs: [{{group: g, name: a, delete_when_finished: true, triggers: [{trigger}]}}]")).await;
    rig.pass(3_600).await;
    rig.succeed(&single(rig.start().await), "1").await;
    assert_eq!(rig.job_keys().await, [""; 0]);

    rig.pass(30 * DAY - 1).await;
    rig.prune().await;
    assert_eq!(rig.statuses("g/a").await.len(), 1);
    rig.pass(2).await;
    rig.prune().await;
    for table in ["jobs", "job_definitions", "triggers", "trigger_definitions", "history"] {
        assert_eq!(rig.count(table).await, 0, "{table}");
    }
}

async fn a_stretch_of_uptime_goes_after_ninety_days(site: Site) {
    let mut rig = Rig::new(site).await;
    rig.store.node_up(&node("older")).await.unwrap();
    rig.pass(2 * DAY).await;
    rig.store.node_up(&node("newer")).await.unwrap();
    rig.pass(89 * DAY).await;
    rig.prune().await;
    assert_eq!(rig.texts("SELECT name FROM nodes").await, ["newer"]);
}
