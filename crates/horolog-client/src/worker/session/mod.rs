//! A worker's side of the protocol: one loop that owns the lease, the stream and the ledger, and never waits on any.

mod greeting;
mod lease;
mod ledger;
mod link;
mod rounds;
mod running;

use std::future::pending;
use std::time::Duration;

use greeting::Greeting;
use lease::Lease;
use link::{Activity, Link};
use rounds::Rounds;
use running::Attempts;
use tokio::runtime::Handle;
use tokio::sync::{mpsc, watch};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use tonic::Code;

use super::attempt::{Event, Halt, until};
use super::{Settings, Setup};
use crate::Error;
use crate::connection::Path;
use crate::error::one_line;
use crate::proto::work_request::Message as Request;
use crate::proto::work_response::Message as Response;
use crate::proto::{self, Ending, Goodbye, Heartbeat, Hello, WorkRequest};
use crate::spec::duration;

/// With the default drain, these two end a worker within the 30 s that Kubernetes allows.
const GRACE_AFTER_DRAIN: Duration = Duration::from_secs(2);
const TIME_FOR_LAST_REPORTS: Duration = Duration::from_secs(2);
const EVENTS_AT_ONCE: usize = 4096;

pub(super) struct Session {
    name: String,
    capabilities: Vec<String>,
    lease_key: String,
    lease_ticket: String,
    epoch: u64,
    lease: Lease,
    rounds: Rounds,
    stream: Option<Stream>,
    attempts: Attempts,
    events: mpsc::UnboundedReceiver<Event>,
    settings: Settings,
    changes: watch::Sender<Settings>,
    phase: Phase,
}

struct Stream {
    link: Link,
    path: Path,
    stage: Stage,
    offered: proto::Offer,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    /// With the number that the lease gave the Hello.
    Greeting(u64),
    Open,
    Parting,
}

/// An instant is when that phase has lasted long enough.
#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Working,
    Draining(Instant),
    Leaving(Instant),
    Done,
}

impl Session {
    pub fn new(setup: Setup, changes: watch::Sender<Settings>, handlers: Handle) -> Self {
        let now = Instant::now();
        let (sender, events) = mpsc::unbounded_channel();
        let settings = changes.borrow().clone();
        Self {
            name: setup.name,
            capabilities: setup.capabilities,
            lease_key: uuid::Uuid::new_v4().to_string(),
            lease_ticket: String::new(),
            epoch: 0,
            lease: Lease::new(setup.lease, now),
            rounds: Rounds::new(setup.connection, now),
            stream: None,
            attempts: Attempts::new(handlers, setup.resources, sender),
            events,
            settings,
            changes,
            phase: Phase::Working,
        }
    }

    pub async fn run(mut self, shutdown: CancellationToken) -> Result<(), Error> {
        let result = self.work(shutdown).await;
        if result.is_err() {
            self.stop_everything().await;
        } else if !self.attempts.ledger.is_empty() {
            tracing::warn!(
                attempts = self.attempts.ledger.len(),
                "leaving attempts unreported; they will count as lost"
            );
        }
        result
    }

    async fn work(&mut self, shutdown: CancellationToken) -> Result<(), Error> {
        let mut changes = self.changes.subscribe();
        let mut events = Vec::new();
        changes.mark_changed();
        while self.phase != Phase::Done {
            let has_news = self.stage() == Some(Stage::Open) && self.attempts.ledger.has_news();
            let wake_at = self.wake_at();
            let activity = async {
                match &mut self.stream {
                    Some(stream) => stream.link.activity(has_news).await,
                    None => pending().await,
                }
            };
            let mut heard = None;
            tokio::select! {
                activity = activity => heard = Some(activity),
                _ = self.events.recv_many(&mut events, EVENTS_AT_ONCE) => {}
                () = until(wake_at) => {}
                Ok(()) = changes.changed() => {
                    self.settings = changes.borrow_and_update().clone();
                    self.send_offer();
                }
                () = shutdown.cancelled(), if self.phase == Phase::Working => self.begin_draining(),
            }
            let now = Instant::now();
            for event in events.drain(..) {
                self.attempts.note(event);
            }
            // First, because what was heard may have lain unread while the process was frozen.
            self.guard_lease(now)?;
            if let Some(activity) = heard.filter(|_| self.stream.is_some()) {
                self.hear(activity, now)?;
            }
            self.attempts.enforce_timeouts(now, self.settings.grace);
            self.keep_stream(now)?;
            self.wind_down(now);
            self.settings.connected.store(self.stage() == Some(Stage::Open), std::sync::atomic::Ordering::Relaxed);
        }
        Ok(())
    }

    fn stage(&self) -> Option<Stage> {
        self.stream.as_ref().map(|stream| stream.stage)
    }

    fn wake_at(&self) -> Option<Instant> {
        let stream = match self.stage() {
            None => Some(self.rounds.dial_at),
            Some(Stage::Open) => Some(self.lease.heartbeat_at()),
            Some(Stage::Greeting(_) | Stage::Parting) => None,
        };
        let phase = match self.phase {
            Phase::Draining(end) | Phase::Leaving(end) => Some(end),
            Phase::Working | Phase::Done => None,
        };
        [stream, phase, self.lease.silent_at(), self.lease.lapses_at(), self.attempts.next_timeout()]
            .into_iter()
            .flatten()
            .min()
    }

    fn guard_lease(&mut self, now: Instant) -> Result<(), Error> {
        let Some(left) = self.lease.lapse(now) else { return Ok(()) };
        let reason = "the worker could not renew its lease";
        let handlers =
            self.attempts.give_up(reason, left.min(self.settings.grace), |assignment| assignment.needs_lease);
        if handlers > 0 {
            tracing::warn!(handlers, "{reason}; stopping the handlers of stateful and pooled jobs");
        }
        self.drop_stream(Error::new(Code::Unavailable, "the lease ran out"), now)
    }

    fn hear(&mut self, activity: Activity, now: Instant) -> Result<(), Error> {
        let Some(stream) = &mut self.stream else { return Ok(()) };
        let response = match activity {
            Activity::Received(response) => response,
            Activity::Ended(cause) => return self.drop_stream(cause, now),
            Activity::RoomForReport => {
                if let Some(report) = self.attempts.ledger.next_report() {
                    stream.link.report(report);
                }
                return Ok(());
            }
        };
        match (response, stream.stage) {
            (Response::Welcome(welcome), Stage::Greeting(hello)) => {
                tracing::info!(node = one_line(&welcome.node), "worker {} is connected", self.name);
                stream.stage = Stage::Open;
                self.lease.confirm(hello);
                self.lease_ticket = welcome.lease_ticket;
                self.rounds.welcomed(now);
                self.attempts.ledger.rewind();
                self.send_offer();
            }
            (Response::Renewed(renewed), _) => {
                self.lease.confirm(renewed.sequence);
                self.rounds.renewed();
            }
            (Response::Start(start), Stage::Open) => {
                // A Welcome that was read too late confirms a lease that has already lapsed.
                let leased = self.lease.lapses_at().is_some_and(|due| now < due);
                let offer = (leased && self.phase == Phase::Working).then_some(&self.settings.offer);
                for assignment in start.assignments {
                    self.attempts.start(assignment, offer, now);
                }
            }
            (Response::Stop(stop), _) => {
                if let Some(attempt) = self.attempts.ledger.get(&stop.attempt_id) {
                    attempt.halt(&Halt::new(Ending::Stopped, stop.reason, self.settings.grace));
                }
            }
            (Response::Acknowledged(acknowledged), _) => self.attempts.ledger.acknowledge(acknowledged),
            (Response::Notice(notice), _) => tracing::warn!("{}", one_line(&notice.text)),
            (Response::Welcome(_) | Response::Start(_), _) => {}
        }
        Ok(())
    }

    fn keep_stream(&mut self, now: Instant) -> Result<(), Error> {
        if self.lease.silent_at().is_some_and(|due| due <= now) {
            self.drop_stream(Error::new(Code::Unavailable, "no answer within a third of the lease"), now)?;
        }
        match &self.stream {
            None if self.phase != Phase::Done && now >= self.rounds.dial_at => self.open_stream(now),
            Some(Stream { link, stage: Stage::Open, .. }) if now >= self.lease.heartbeat_at() => {
                link.send(Request::Heartbeat(Heartbeat { sequence: self.lease.ask(now) }));
            }
            _ => {}
        }
        Ok(())
    }

    fn open_stream(&mut self, now: Instant) {
        self.epoch += 1;
        let offered = self.offer();
        let hello = Request::Hello(Hello {
            lease_key: self.lease_key.clone(),
            epoch: self.epoch,
            name: self.name.clone(),
            lease: Some(duration(self.lease.length())),
            offer: Some(offered.clone()),
            held_attempt_ids: self.attempts.ledger.ids(),
            capabilities: self.capabilities.clone(),
        });
        let path = path_of(hello.clone());
        let link = Link::open(Greeting {
            connection: self.rounds.connection.clone(),
            node: self.rounds.node,
            path: path.clone(),
            hello: WorkRequest { message: Some(hello) },
            lease_ticket: self.lease_ticket.clone(),
            redial_every: self.lease.redial_every(),
        });
        self.stream = Some(Stream { link, path, stage: Stage::Greeting(self.lease.ask(now)), offered });
    }

    fn drop_stream(&mut self, cause: Error, now: Instant) -> Result<(), Error> {
        let Some(Stream { stage, .. }) = self.stream.take() else { return Ok(()) };
        self.lease.forget_stream();
        match stage {
            Stage::Greeting(_) => self.rounds.turned_away(cause, self.lease.lapses_at().is_some(), now)?,
            Stage::Open => tracing::info!("left {}: {cause}", self.rounds.address()),
            Stage::Parting => self.phase = Phase::Done,
        }
        self.rounds.advance(now);
        Ok(())
    }

    /// A draining worker still declares its jobs, or they would be retired while it runs them.
    fn offer(&self) -> proto::Offer {
        let offer = self.settings.offer.to_proto();
        if self.phase == Phase::Working { offer } else { proto::Offer { capacity: 0, ..offer } }
    }

    fn send_offer(&mut self) {
        let offer = self.offer();
        let Some(stream) = &mut self.stream else { return };
        if stream.stage != Stage::Open || stream.offered == offer {
            return;
        }
        if stream.path == Path::Plain && path_of(Request::Offer(offer.clone())) != Path::Plain {
            // This node may be one that would drop a field. The next stream goes to it too, under the strict path.
            self.stream = None;
            self.lease.forget_stream();
        } else {
            stream.link.send(Request::Offer(offer.clone()));
            stream.offered = offer;
        }
    }

    fn begin_draining(&mut self) {
        let running = self.attempts.ledger.running().count();
        let drain = self.settings.drain;
        if running > 0 {
            tracing::info!(running, "taking no more work, and waiting up to {drain:?} for the handlers");
        }
        self.phase = Phase::Draining(Instant::now() + drain);
        self.send_offer();
    }

    fn wind_down(&mut self, now: Instant) {
        match self.phase {
            Phase::Working | Phase::Done => return,
            Phase::Draining(end) if end <= now => {
                let grace = self.settings.grace.min(GRACE_AFTER_DRAIN);
                self.attempts.give_up("the worker shut down before the handler had finished", grace, |_| true);
                self.phase = Phase::Leaving(now + grace + TIME_FOR_LAST_REPORTS);
            }
            Phase::Leaving(end) if end <= now => return self.phase = Phase::Done,
            Phase::Draining(_) | Phase::Leaving(_) => {}
        }
        if !self.attempts.ledger.is_empty() {
            return;
        }
        match &mut self.stream {
            Some(stream) if stream.stage == Stage::Open => {
                stream.link.send(Request::Goodbye(Goodbye {}));
                stream.stage = Stage::Parting;
                // Only so that a silent node is given up on.
                self.lease.ask(now);
            }
            _ if self.rounds.all_failed() => self.phase = Phase::Done,
            _ => {}
        }
    }

    /// For a worker that the cluster refuses: nothing can be reported, but handlers still get to clean up.
    async fn stop_everything(&mut self) {
        let left = self.lease.lapses_at().map(|due| due.saturating_duration_since(Instant::now()));
        let grace = self.settings.grace.min(left.unwrap_or(GRACE_AFTER_DRAIN));
        self.attempts.give_up("the cluster refused the worker", grace, |_| true);
        let ended = async {
            while self.attempts.ledger.running().next().is_some()
                && let Some(event) = self.events.recv().await
            {
                self.attempts.note(event);
            }
        };
        let _ = tokio::time::timeout(grace + TIME_FOR_LAST_REPORTS, ended).await;
    }
}

fn path_of(message: Request) -> Path {
    Path::of(&WorkRequest { message: Some(message) })
}
