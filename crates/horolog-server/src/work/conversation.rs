//! One worker's stream, from its Hello to its end.

use std::{sync::Arc, time::Duration};

use horolog_core::{refusal::Refusal, violation::Violation};
use horolog_proto::v1::{self, work_request::Message, work_response};
use horolog_store::{Error, Report};
use tokio::sync::{Semaphore, watch};
use tonic::{Status, Streaming};

use super::{
    Session,
    messages::{Declarations, hello_from_proto, offer_from_proto, reports_from_proto},
    outbox::Outbox,
};
use crate::{
    access::Pass,
    engine::{Heartbeat, Pending},
    node::Node,
    status::Failure,
};

const HELLO_WITHIN: Duration = Duration::from_secs(10);
const BETWEEN_CHECKS: Duration = Duration::from_secs(1);
/// With this much waiting to be stored, the stream is not read.
const BUDGET_BYTES: usize = 8 * 1024 * 1024;
/// What the smallest report costs in memory.
const OVERHEAD_BYTES: usize = 256;

type Inbound = Streaming<v1::WorkRequest>;

fn status(failure: impl Into<Failure>) -> Status {
    failure.into().into_status()
}

async fn next(inbound: &mut Inbound, within: Duration) -> Result<Option<Message>, Status> {
    let message = tokio::time::timeout(within, inbound.message()).await;
    let message = message.map_err(|_| Status::unavailable("the worker has been silent for too long"))??;
    Ok(message.ok_or_else(|| Status::unavailable("the worker ended its stream without a Goodbye"))?.message)
}

pub async fn converse(node: &Node, pass: &Pass, mut inbound: Inbound, outbox: &Outbox) -> Result<(), Status> {
    let Some(Message::Hello(hello)) = next(&mut inbound, HELLO_WITHIN).await? else {
        return Err(status(Violation::new("hello", "every stream begins with a Hello; send one first")));
    };
    let (hello, declarations) = hello_from_proto(hello, &pass.caller, &node.info.name).map_err(status)?;
    if !node.is_ready() {
        return Err(Status::unavailable("this node is stopping, or out of touch with the database"));
    }
    let resumed = node.store.greet(&hello).await.map_err(status)?;
    let (silence, has_attempts) =
        (Duration::from_millis(hello.lease.as_millis().unsigned_abs()), !hello.held.is_empty());
    let session = Arc::new(Session::new(resumed.lease, hello, outbox.clone(), node.roster.freed.clone()));
    let welcome = v1::Welcome { worker_id: format!("{:x}", session.lease.worker), node: node.info.name.clone() };
    outbox.send(work_response::Message::Welcome(welcome));
    session.assign(resumed.missing);
    node.roster.join(&session);
    if has_attempts {
        node.inbox.doubts.notify_one();
    }
    tracing::info!(worker = session.name, token = pass.caller.name, "a worker has connected");

    let conversation = Conversation { node, pass, session: &session, declarations: watch::Sender::new(declarations) };
    let ending = tokio::select! {
        ending = conversation.listen(&mut inbound, silence) => ending,
        refusal = conversation.watch_token() => Err(status(refusal)),
        never = conversation.declare() => match never {},
        () = session.over.cancelled() => Err(Status::unavailable("the node has ended the stream")),
        () = outbox.closed() => Err(Status::unavailable("the connection has closed")),
    };
    session.over.cancel();
    node.roster.leave(&session);
    match &ending {
        Ok(()) => {
            node.store.release(session.lease).await.map_err(status)?;
            tracing::info!(worker = session.name, "a worker has left");
        }
        Err(cause) => tracing::info!(worker = session.name, cause = cause.message(), "a worker's stream has ended"),
    }
    ending
}

struct Conversation<'a> {
    node: &'a Node,
    pass: &'a Pass,
    session: &'a Arc<Session>,
    declarations: watch::Sender<Declarations>,
}

impl Conversation<'_> {
    /// Returns `Ok` on a Goodbye.
    async fn listen(&self, inbound: &mut Inbound, silence: Duration) -> Result<(), Status> {
        let budget = Arc::new(Semaphore::new(BUDGET_BYTES));
        loop {
            match next(inbound, silence).await? {
                Some(Message::Report(report)) => self.report(report, &budget).await?,
                // Confirmations would pile up for a worker that sends and never reads.
                Some(Message::Heartbeat(_)) if self.session.outbox.is_clogged() => {}
                Some(Message::Heartbeat(v1::Heartbeat { sequence })) => {
                    let _ =
                        self.node.inbox.heartbeats.send(Heartbeat { session: self.session.clone(), sequence }).await;
                }
                Some(Message::Offer(offer)) => {
                    let (offer, declarations) = offer_from_proto(offer, &self.pass.caller).map_err(status)?;
                    self.session.change_offer(offer.clone());
                    self.node.roster.offered.notify_one();
                    self.node.store.change_offer(self.session.lease, &offer).await.map_err(status)?;
                    self.declarations.send_if_modified(|old| std::mem::replace(old, declarations) != *old);
                }
                Some(Message::Goodbye(_)) => return Ok(()),
                Some(Message::Hello(_)) => {
                    return Err(status(Violation::new("hello", "a stream has only one; open another")));
                }
                None => {}
            }
        }
    }

    async fn report(&self, report: v1::Report, budget: &Arc<Semaphore>) -> Result<(), Status> {
        let mut batch = Vec::new();
        for report in reports_from_proto(report).map_err(status)? {
            let size = match &report {
                Report::Log(chunk) => chunk.text.len(),
                Report::Result(attempt, outcome) => {
                    self.session.note_ended(*attempt);
                    outcome.state.as_ref().map_or(0, String::len) + outcome.message.len() + outcome.error.len()
                }
            };
            let size = (size + OVERHEAD_BYTES).min(BUDGET_BYTES);
            if budget.available_permits() < size {
                let _ = self.node.inbox.reports.send(std::mem::take(&mut batch));
            }
            let weight =
                budget.clone().acquire_many_owned(size as u32).await.map_err(|_| Status::internal("no budget"))?;
            batch.push(Pending { session: self.session.clone(), report, weight });
        }
        let _ = self.node.inbox.reports.send(batch);
        Ok(())
    }

    /// Returns once the token has been revoked or has expired.
    async fn watch_token(&self) -> Refusal {
        loop {
            tokio::time::sleep(BETWEEN_CHECKS).await;
            if let Err(Failure(Error::Refused(refusal))) = self.node.tokens.recheck(self.pass).await {
                return refusal;
            }
        }
    }

    /// Apart from `listen`, since registering many jobs must not delay a heartbeat.
    async fn declare(&self) -> std::convert::Infallible {
        let mut changes = self.declarations.subscribe();
        let is_blank = self.session.epoch == 1 && *changes.borrow() == Declarations::default();
        if !is_blank {
            changes.mark_changed();
        }
        loop {
            let _ = changes.changed().await;
            let Declarations { accepted, notices } = changes.borrow_and_update().clone();
            match self.node.store.declare(self.session.lease, &accepted).await {
                Ok(refused) => {
                    for text in notices.into_iter().chain(refused) {
                        tracing::warn!(worker = self.session.name, "{text}");
                        self.session.outbox.send(work_response::Message::Notice(v1::Notice { text }));
                    }
                }
                Err(error) => {
                    self.node.report("registering declared jobs", &error);
                    tokio::time::sleep(BETWEEN_CHECKS).await;
                    changes.mark_changed();
                }
            }
        }
    }
}
