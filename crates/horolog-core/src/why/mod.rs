//! What became of a slot or an execution, in one true sentence.

mod locate;
mod ran;
mod skipped;
mod uptime;
mod waiting;

use jiff::Timestamp;

pub(crate) use self::skipped::explain as explain_skip;
pub use self::{
    locate::{Evidence, Finding},
    uptime::{Uptime, Uptimes},
    waiting::WaitReason,
};
use crate::{
    execution::{Ended, Execution, ExecutionId, Record, Status},
    job::{Context, Job},
    key::Key,
    route::Offer,
};

/// The cluster around a job.
#[derive(Debug, Default)]
pub struct Surroundings {
    /// Of the live workers.
    pub offers: Vec<Offer>,
    /// Every live node is on standby.
    pub standby: bool,
    /// Around the slot in question.
    pub uptimes: Uptimes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    NoSlot,
    Status(Status),
    Paused,
    Expired,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Answer {
    pub slot: Option<Timestamp>,
    pub verdict: Verdict,
    pub reason: String,
    pub job: Key,
    /// Empty if there is no slot.
    pub trigger: String,
    pub execution: Option<ExecutionId>,
}

/// An execution, live or ended, as people are told of it.
#[derive(Clone, Debug, PartialEq)]
pub struct Account {
    pub job: Key,
    pub id: ExecutionId,
    pub status: Status,
    pub finished_at: Option<Timestamp>,
    pub record: Record,
    pub wait: Option<WaitReason>,
    pub summary: String,
}

impl Account {
    /// The trigger that awaits the execution must be loaded.
    pub fn of_live(job: &Job, execution: &Execution, around: &Surroundings, cx: &Context) -> Self {
        let waiting = (execution.status() == Status::Waiting).then(|| waiting::explain(job, execution, around, cx));
        let (wait, summary) = match waiting {
            Some((reason, clause)) => (Some(reason), format!("It {clause}.")),
            None => (None, ran::running(execution, around, cx.now)),
        };
        let (id, record) = (execution.id, execution.record.clone());
        Self { job: job.key.clone(), id, status: execution.status(), finished_at: None, record, wait, summary }
    }

    pub fn of_ended(job: Key, ended: Ended, around: &Surroundings) -> Self {
        let summary = match &ended.record.skipped {
            Some(cause) => skipped::explain(cause, ended.id.due_at, &around.uptimes),
            None => ran::ended(&ended, around),
        };
        let Ended { id, status, finished_at, record, .. } = ended;
        Self { job, id, status, finished_at: Some(finished_at), record, wait: None, summary }
    }
}
