//! What the checker is given. It is plain data, so the checker can be tested without a cluster.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use horolog_client::proto::Status;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default)]
pub struct Evidence {
    /// What the test asked for, by job key.
    pub jobs: HashMap<String, Terms>,
    pub series: Vec<Series>,
    /// Every slot up to here must be dealt with.
    pub through: Timestamp,
    /// The calms between faults. In each, every trigger must have run a new slot.
    pub calms: Vec<Range<Timestamp>>,
    pub acknowledged: Acknowledged,

    /// What the handlers wrote.
    pub runs: Vec<Run>,
    pub freezes: Vec<Freeze>,

    /// What Horolog says.
    pub history: Vec<Execution>,
    /// The triggers' slots that have no execution, and that `Why` calls skipped or paused.
    pub explained: HashSet<(String, Timestamp)>,
    /// Each job's state at the end.
    pub states: HashMap<String, Option<i64>>,
}

/// Which promises a job has asked for.
#[derive(Clone, Copy, Debug)]
pub struct Terms {
    pub stateful: bool,
    pub keep_running: bool,
    pub at_most_once: bool,
}

/// The slots of one trigger, worked out without Horolog.
#[derive(Clone, Debug)]
pub struct Series {
    pub trigger: String,
    pub first: Timestamp,
    pub step: SignedDuration,
    pub count: usize,
    /// Whether each slot must run, with no reason good enough for leaving it out.
    pub owed: bool,
}

impl Series {
    pub fn slots_through(&self, last: Timestamp) -> impl Iterator<Item = Timestamp> {
        let slots = std::iter::successors(Some(self.first), |&slot| Some(slot + self.step));
        slots.take(self.count).take_while(move |&slot| slot <= last)
    }
}

/// What clients were told had been done.
#[derive(Clone, Debug, Default)]
pub struct Acknowledged {
    /// The ids of all manual runs.
    pub manual_runs: HashSet<String>,
    /// Jobs, from when their pause or deletion was confirmed until its end was asked for.
    pub holds: Vec<(String, Range<Timestamp>)>,
}

/// One start of a handler.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Run {
    pub job: String,
    /// Rises when the job is deleted and created again.
    pub generation: u32,
    /// Empty for a manual run.
    pub trigger: String,
    pub slot: Timestamp,
    pub execution: String,
    pub idempotency_key: String,
    pub fence: i64,
    /// The state that it was given. A handler saves its own fence, so this names the run that it came from.
    pub state: Option<i64>,
    /// Another for each start of a worker process.
    pub worker: String,
    pub started: Timestamp,
    /// When the handler stopped, or its process did.
    pub ended: Option<Timestamp>,
    pub succeeded: bool,
}

/// A time in which a worker process did not run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Freeze {
    pub worker: String,
    pub during: Range<Timestamp>,
}

#[derive(Clone, Debug, Default)]
pub struct Execution {
    pub id: String,
    pub job: String,
    /// Empty for a manual run.
    pub trigger: String,
    pub slot: Timestamp,
    pub status: Status,
    pub attempts: Vec<Attempt>,
}

#[derive(Clone, Debug, Default)]
pub struct Attempt {
    pub node: String,
    pub fence: i64,
    pub dispatched: Timestamp,
    pub status: Status,
}
