//! Sentences for slots that did not run.

use jiff::Timestamp;

use super::Uptimes;
use crate::{
    instant::show,
    skip::{Cause, Obstacles},
};

pub(crate) fn explain(cause: &Cause, slot: Timestamp, uptimes: &Uptimes) -> String {
    let because = match cause {
        Cause::Paused(pause) if pause.covers(slot) => return format!("It did not run because {pause}."),
        Cause::Paused(pause) => return format!("It did not run because it had not yet started when {pause}."),
        Cause::Held(execution) => format!("execution {execution} still held the job (overlap: skip)"),
        Cause::Overtaken { catch_up: 1, obstacles } => {
            format!("{}, and a later slot took its place", obstacle(obstacles, slot, uptimes))
        }
        Cause::Overtaken { catch_up, obstacles } => {
            format!("{}, and only the latest {catch_up} overdue slots run", obstacle(obstacles, slot, uptimes))
        }
        Cause::TooLate { within, obstacles } => {
            format!("{}, and it had to start within {}", obstacle(obstacles, slot, uptimes), within.words())
        }
        Cause::Rescheduled { actor, at } => {
            format!("{actor} changed the schedule at {}, before it had started", show(*at))
        }
        Cause::Deleted { actor, at } => format!("{actor} deleted the trigger at {}, before it had started", show(*at)),
    };
    format!("It was skipped because {because}.")
}

/// What stood in the way of this one slot.
fn obstacle(obstacles: &Obstacles, slot: Timestamp, uptimes: &Uptimes) -> String {
    let pause = obstacles.pause.as_ref();
    if let Some(pause) = pause.filter(|pause| pause.covers(slot)) {
        return pause.to_string();
    }
    if let Some(outage) = uptimes.outage_at(slot) {
        return outage;
    }
    match (obstacles.hold, &obstacles.need) {
        (Some(hold), _) if hold.covers(slot) => format!("execution {} still held the job", hold.execution),
        (Some(hold), _) if hold.since >= slot => "it waited behind other executions of the job".to_owned(),
        (_, Some(need)) if obstacles.queued => {
            format!("the job was at its max_concurrent or no worker offering {need} was free")
        }
        (_, Some(need)) => format!("no worker offering {need} was free"),
        _ => pause.map_or("no node reached it in time".to_owned(), |pause| format!("it had not started when {pause}")),
    }
}
