//! Updates of the tz database. To a trigger, one is the same as its stored zone becoming another behind its back.

use jiff::Timestamp;

use crate::{
    harness::Site,
    rig::{Rig, second},
};

on_every_database!(
    a_slot_that_moves_later_does_not_come_again,
    a_slot_that_moves_earlier_is_not_lost,
    nodes_that_disagree_run_one_slot_a_day,
    a_count_keeps_its_last_slot,
    a_change_of_calendar_does_not_bring_a_moved_slot_back,
    an_hourly_trigger_goes_on_as_it_was,
);

const HOUR: i64 = 3_600;
/// 09:00 is at 08:00 UTC.
const EARLY: &str = "Etc/GMT-1";
/// 09:00 is at 09:00 UTC.
const LATE: &str = "Etc/GMT-0";

fn hours<const N: usize>(hours: [i64; N]) -> [Timestamp; N] {
    hours.map(|hour| second(hour * HOUR))
}

fn job(name: &str, zone: &str, keys: &str) -> String {
    format!("{{name: {name}, triggers: [{{{keys}, zone: {zone}, misfire: fire_all}}]}}")
}

async fn update(rig: &Rig, from: &str, to: &str) {
    rig.execute(&format!("UPDATE trigger_definitions SET definition = replace(definition, '{from}', '{to}')")).await;
}

/// Runs what is due on each hour.
async fn work(rig: &mut Rig, hours: i64) {
    for _ in 0..hours {
        // In two steps, since the worker's lease lasts an hour.
        rig.pass(HOUR / 2).await;
        rig.pass(HOUR / 2).await;
        loop {
            let started = rig.start().await;
            if started.is_empty() {
                break;
            }
            for assignment in &started {
                rig.succeed(assignment, "null").await;
            }
        }
    }
}

async fn slots(rig: &Rig, job: &str) -> Vec<Timestamp> {
    rig.executions(job).await.iter().map(|execution| execution.id.due_at).collect()
}

async fn a_slot_that_moves_later_does_not_come_again(site: Site) {
    let mut rig = Rig::new(site).await;
    let daily = [
        ("cron", "cron: '0 0 9 * * ?'"),
        ("daily", "daily: {at: '09:00'}"),
        ("every", "every: 1 day, start: '2030-01-07 09:00'"),
    ];
    let single = [("at", "at: '2030-01-07 09:00'"), ("ending", "cron: '0 0 9 * * ?', end: 2030-01-07")];
    let jobs: Vec<_> = daily.iter().chain(&single).map(|(name, keys)| job(name, EARLY, keys)).collect();
    let jobs = format!("jobs: [{}]", jobs.join(", "));
    rig.apply(&jobs).await;
    work(&mut rig, 8).await;

    update(&rig, EARLY, LATE).await;
    // Any change has even a finished trigger looked at again.
    rig.apply(&jobs.replace(EARLY, LATE).replace("misfire:", "priority: 1, misfire:")).await;
    work(&mut rig, 26).await;

    for (name, _) in daily {
        assert_eq!(slots(&rig, name).await, hours([8, 24 + 9]), "{name}");
    }
    for (name, _) in single {
        assert_eq!(slots(&rig, name).await, hours([8]), "{name}");
    }
}

async fn a_slot_that_moves_earlier_is_not_lost(site: Site) {
    let mut rig = Rig::new(site).await;
    rig.apply(&format!("jobs: [{}]", job("a", LATE, "cron: '0 0 9,18 * * ?'"))).await;
    work(&mut rig, 9).await;

    update(&rig, LATE, EARLY).await;
    work(&mut rig, 24).await;

    assert_eq!(slots(&rig, "a").await, hours([9, 17, 24 + 8]));
}

async fn nodes_that_disagree_run_one_slot_a_day(site: Site) {
    let mut rig = Rig::new(site).await;
    rig.apply(&format!("jobs: [{}]", job("a", EARLY, "cron: '0 0 9 * * ?'"))).await;
    let mut random = fastrand::Rng::with_seed(7_460);

    for _ in 0..6 * 24 {
        let (from, to) = if random.bool() { (EARLY, LATE) } else { (LATE, EARLY) };
        update(&rig, from, to).await;
        work(&mut rig, 1).await;
    }

    let day = |slot: &Timestamp| slot.duration_since(second(0)).as_secs() / (24 * HOUR);
    assert_eq!(slots(&rig, "a").await.iter().map(day).collect::<Vec<_>>(), [0, 1, 2, 3, 4, 5]);
}

async fn a_count_keeps_its_last_slot(site: Site) {
    let mut rig = Rig::new(site).await;
    rig.apply(&format!("jobs: [{}]", job("a", EARLY, "cron: '0 0 9 * * ?', count: 2"))).await;
    work(&mut rig, 8).await;

    update(&rig, EARLY, LATE).await;
    work(&mut rig, 50).await;

    assert_eq!(slots(&rig, "a").await, hours([8, 24 + 9]));
}

async fn a_change_of_calendar_does_not_bring_a_moved_slot_back(site: Site) {
    let mut rig = Rig::new(site).await;
    let calendar = |day| format!("calendars: [{{name: closed, exclude: {{weekdays: [{day}]}}}}]");
    let job = job("a", EARLY, "cron: '0 0 9 * * ?', calendar: closed");
    rig.apply(&format!("jobs: [{job}]\n{}", calendar("SUN"))).await;
    work(&mut rig, 8).await;

    update(&rig, EARLY, LATE).await;
    rig.apply(&calendar("SAT")).await;
    work(&mut rig, 26).await;

    assert_eq!(slots(&rig, "a").await, hours([8, 24 + 9]));
}

async fn an_hourly_trigger_goes_on_as_it_was(site: Site) {
    let mut rig = Rig::new(site).await;
    rig.apply(&format!("jobs: [{}]", job("a", EARLY, "cron: '@hourly'"))).await;
    work(&mut rig, 2).await;

    update(&rig, EARLY, LATE).await;
    work(&mut rig, 2).await;

    assert_eq!(slots(&rig, "a").await, hours([1, 2, 3, 4]));
}
