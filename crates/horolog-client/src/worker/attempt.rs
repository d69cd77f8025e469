//! One attempt, as its handler's task and the session share it.

use std::any::Any;
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures_util::FutureExt;
use tokio::sync::{mpsc, watch};
use tokio::time::{Instant, sleep_until};

use super::context::Resources;
use super::log::Log;
use super::offer::Handler;
use super::outcome::to_result;
use super::{Context, Failure};
use crate::proto::{Assignment, AttemptResult, Ending};

/// What attempts tell the session. Each has at most one of either kind under way, so the channel needs no bound.
pub(super) enum Event {
    Logged(String),
    Ended(AttemptResult),
}

pub(super) struct Attempt {
    pub assignment: Assignment,
    pub resources: Arc<Resources>,
    halt: watch::Sender<Option<Halt>>,
    log: Mutex<Log>,
    events: mpsc::UnboundedSender<Event>,
}

/// An order to stop.
#[derive(Clone)]
pub(super) struct Halt {
    ending: Ending,
    reason: String,
    pub last_call: Instant,
    deadline: Instant,
}

impl Halt {
    pub fn new(ending: Ending, reason: impl Into<String>, grace: Duration) -> Self {
        let deadline = Instant::now() + grace;
        let last_call = deadline - (grace / 4).min(Duration::from_millis(500));
        Self { ending, reason: reason.into(), last_call, deadline }
    }
}

impl Attempt {
    pub fn new(assignment: Assignment, resources: Arc<Resources>, events: mpsc::UnboundedSender<Event>) -> Self {
        Self { assignment, resources, halt: watch::Sender::new(None), log: Mutex::default(), events }
    }

    /// The first order gives the cause. A later one can only bring the end nearer.
    pub fn halt(&self, order: &Halt) {
        self.halt.send_modify(|halt| {
            let halt = halt.get_or_insert_with(|| order.clone());
            halt.last_call = halt.last_call.min(order.last_call);
            halt.deadline = halt.deadline.min(order.deadline);
        });
    }

    pub fn is_halted(&self) -> bool {
        self.halt.borrow().is_some()
    }

    pub async fn halted(&self) {
        let _ = self.halt.subscribe().wait_for(Option::is_some).await;
    }

    /// Waits for an order to stop, and then for that instant of it.
    pub async fn reaches(&self, instant: fn(&Halt) -> Instant) {
        let mut orders = self.halt.subscribe();
        loop {
            let due = orders.borrow_and_update().as_ref().map(instant);
            tokio::select! {
                () = until(due) => return,
                _ = orders.changed() => {}
            }
        }
    }

    pub fn log(&self) -> MutexGuard<'_, Log> {
        self.log.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn write_log(&self, text: &str) {
        if self.log().write(text) {
            let _ = self.events.send(Event::Logged(self.assignment.attempt_id.clone()));
        }
    }

    /// Runs the handler, and reports once its future is gone.
    pub async fn run(self: Arc<Self>, handler: Handler) {
        let work = async {
            tokio::select! {
                biased;
                () = self.reaches(|halt| halt.deadline) => Err(Failure::new("")),
                returned = handler(Context(self.clone())) => returned,
            }
        };
        let returned = AssertUnwindSafe(work).catch_unwind().await.unwrap_or_else(|panic| Err(panicked(&*panic)));
        let mut result = to_result(returned);
        if let Some(Halt { ending, reason, .. }) = self.halt.borrow().clone() {
            let message = result.message;
            result = AttemptResult { ending: ending.into(), error: reason, message, ..AttemptResult::default() };
        }
        self.end(result);
    }

    pub fn end(&self, result: AttemptResult) {
        self.log().close();
        let _ =
            self.events.send(Event::Ended(AttemptResult { attempt_id: self.assignment.attempt_id.clone(), ..result }));
    }
}

fn panicked(payload: &(dyn Any + Send)) -> Failure {
    let text = payload.downcast_ref::<&str>().copied().or_else(|| payload.downcast_ref::<String>().map(String::as_str));
    Failure::new(format_args!("the handler panicked: {}", text.unwrap_or("no message")))
}

/// Waits for ever if there is no instant.
pub(super) async fn until(instant: Option<Instant>) {
    match instant {
        // A timer is only ready once its runtime has turned, and a handler must not get that turn.
        Some(instant) if instant <= Instant::now() => {}
        Some(instant) => sleep_until(instant).await,
        None => std::future::pending().await,
    }
}
