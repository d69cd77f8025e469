//! The jobs of a seeded run: every policy that has a promise of its own.

use horolog_client::proto::{Misfire, Overlap};
use jiff::Timestamp;

use crate::rig::{Job, SHORT_LEASE, millis};

/// Jobs of which every slot must run. They are spread over five phases, so that commits are frequent.
pub fn steady(count: u64) -> Vec<Job> {
    let now = Timestamp::now();
    let job = |index| {
        let job = Job::every(&format!("steady-{index}"), millis(500)).starting(now + millis(index % 5 * 100));
        job.owed().taking(millis(20))
    };
    (0..count).map(job).collect()
}

pub fn varied() -> Vec<Job> {
    let quick = |name: &str| Job::every(name, millis(500)).taking(millis(200));
    // Nearly always running, and often for longer than a lease, so that faults catch them in the act.
    let slow = |name: &str| Job::every(name, millis(1000)).taking(SHORT_LEASE.mul_f64(1.5));
    let mut jobs = vec![
        quick("two-triggers").also_every("second-trigger", millis(700)),
        quick("flaky").task(|task| task.failure_percent = 40).spec(|spec| spec.retry(3, millis(100))),
        quick("timing-out").spec(|spec| spec.timeout(millis(120)).retry(2, millis(100))),
        quick("punctual").trigger(|trigger| {
            trigger.set_misfire(Misfire::Skip);
            trigger.start_within = Some(millis(1000).try_into().unwrap());
        }),
        slow("skipping").overlap(Overlap::Skip),
        slow("replacing").overlap(Overlap::Replace),
        slow("parallel").overlap(Overlap::Allow).owed(),
        slow("at-most-once").at_most_once(),
        slow("keep-running").keep_running(),
    ];
    jobs.extend((0..6).map(|index| slow(&format!("slow-{index}"))));
    jobs
}

/// Jobs for clients to change.
pub fn meddled(purpose: &str, count: usize) -> Vec<Job> {
    (0..count).map(|index| Job::every(&format!("{purpose}-{index}"), millis(500)).taking(millis(600))).collect()
}
