//! One stream of one worker, as the engine sees it.

use std::{
    collections::HashMap,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
    },
};

use horolog_core::{execution::AttemptId, report::Assignment, route::Offer};
use horolog_proto::v1::{self, work_response::Message};
use horolog_store::{Hello, LeaseHolder, Report};
use prost::Message as _;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;
use tonic::Status;

use super::{messages::assignment_to_proto, outbox::Outbox};
use crate::sync::locked;

/// A message takes assignments until it is this large.
const START_BYTES: usize = 1024 * 1024;

pub struct Session {
    pub lease: LeaseHolder,
    pub epoch: i64,
    pub name: String,
    pub outbox: Outbox,
    pub over: CancellationToken,
    freed: Arc<Notify>,
    state: Mutex<State>,
    are_reports_dropped: AtomicBool,
}

struct State {
    offer: Arc<Offer>,
    /// Each uses one credit. `true` while it may still need to be told to stop.
    held: HashMap<AttemptId, bool>,
}

impl Session {
    pub fn new(lease: LeaseHolder, hello: Hello, outbox: Outbox, freed: Arc<Notify>) -> Self {
        let state = State { offer: hello.offer.into(), held: hello.held.into_iter().map(|id| (id, true)).collect() };
        let epoch = hello.epoch;
        let name = hello.name;
        Self {
            lease,
            epoch,
            name,
            outbox,
            over: CancellationToken::new(),
            freed,
            state: state.into(),
            are_reports_dropped: false.into(),
        }
    }

    pub fn is_over(&self) -> bool {
        self.over.is_cancelled()
    }

    /// Says that one of its reports will not be stored, and so no later one may be.
    pub fn drop_reports(&self) {
        self.are_reports_dropped.store(true, Ordering::Relaxed);
    }

    pub fn are_reports_dropped(&self) -> bool {
        self.are_reports_dropped.load(Ordering::Relaxed)
    }

    pub fn offer(&self) -> Arc<Offer> {
        locked(&self.state).offer.clone()
    }

    /// Ends the stream and leaves the lease alone, so that the worker resumes it on any node.
    pub fn dismiss(&self, reason: &str) {
        // After a Goodbye, the end of the stream tells the worker that its lease is released. A dispatch that is still
        // under way finds the worker's row locked by that very release, and must not end the stream before it.
        if self.is_over() {
            return;
        }
        self.outbox.end(Err(Status::unavailable(reason)));
        self.over.cancel();
    }

    pub fn room(&self) -> (Arc<Offer>, usize) {
        let state = locked(&self.state);
        let room = (state.offer.capacity as usize).saturating_sub(state.held.len());
        (state.offer.clone(), if self.outbox.is_clogged() { 0 } else { room })
    }

    pub fn change_offer(&self, offer: Offer) {
        locked(&self.state).offer = offer.into();
    }

    pub fn assign(&self, assignments: Vec<Assignment>) {
        // A Stop must not overtake its Start.
        let mut state = locked(&self.state);
        state.held.extend(assignments.iter().map(|assignment| (assignment.attempt, true)));
        let mut rest =
            assignments.into_iter().map(|assignment| assignment_to_proto(assignment, &state.offer)).peekable();
        while rest.peek().is_some() {
            let mut assignments = Vec::new();
            let mut size = 0;
            while let Some(assignment) = rest.next_if(|_| size < START_BYTES) {
                size += assignment.encoded_len();
                assignments.push(assignment);
            }
            self.outbox.send(Message::Start(v1::Start { assignments }));
        }
    }

    /// Those that have neither been reported nor been told to stop.
    pub fn running(&self) -> Vec<AttemptId> {
        locked(&self.state).held.iter().filter(|&(_, &running)| running).map(|(&attempt, _)| attempt).collect()
    }

    /// Returns whether it was running.
    pub fn note_ended(&self, attempt: AttemptId) -> bool {
        locked(&self.state).held.get_mut(&attempt).is_some_and(std::mem::take)
    }

    pub fn stop(&self, attempt: AttemptId, reason: String) {
        if self.note_ended(attempt) {
            self.outbox.send(Message::Stop(v1::Stop { attempt_id: attempt.to_string(), reason }));
        }
    }

    pub fn confirm(&self, sequence: u64) {
        self.outbox.send(Message::Renewed(v1::Renewed { sequence }));
    }

    pub fn acknowledge<'a>(&self, reports: impl Iterator<Item = &'a Report>) {
        let mut acknowledged = v1::Acknowledged::default();
        // The credit comes back together with the message, so that no Start overtakes it.
        let mut state = locked(&self.state);
        for report in reports {
            match report {
                Report::Log(chunk) => {
                    acknowledged.logs.insert(chunk.attempt.to_string(), chunk.end());
                }
                Report::Result(attempt, _) => {
                    state.held.remove(attempt);
                    acknowledged.results.push(attempt.to_string());
                }
            }
        }
        if !acknowledged.results.is_empty() {
            self.freed.notify_one();
        }
        self.outbox.send(Message::Acknowledged(acknowledged));
    }
}

#[cfg(test)]
mod tests {
    use futures_util::{FutureExt, StreamExt};
    use horolog_core::ids::Id;
    use horolog_schedule::Length;

    use super::*;

    #[test]
    fn a_dismissal_ends_the_stream_unless_the_worker_is_already_leaving() {
        for is_leaving in [false, true] {
            let (outbox, mut responses) = Outbox::new(Arc::default(), Arc::default());
            let lease = LeaseHolder { worker: Id::from_number(1), stream: Id::from_number(2) };
            let hello = Hello {
                lease_hash: String::new(),
                former_lease_hash: None,
                epoch: 1,
                name: "worker".to_owned(),
                node: "node".to_owned(),
                lease: Length::from_secs(10),
                offer: Offer::default(),
                held: Default::default(),
            };
            let session = Session::new(lease, hello, outbox, Arc::default());
            if is_leaving {
                session.over.cancel();
            }

            session.dismiss("the lease has moved");

            let ending = responses.next().now_or_never().flatten().and_then(Result::err);
            assert_eq!(ending.as_ref().map(Status::message), (!is_leaving).then_some("the lease has moved"));
        }
    }
}
