//! Fires what is due and dispatches what waits. It is the only task that uses up workers' room.

use std::{
    cmp::Reverse,
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use horolog_store::{Claim, Outlook, Queue, QueueId, Result, Signal};
use jiff::Timestamp;

use super::{AFTER_FAILURE, batch_size::BatchSize, crew::Crew, time_until};
use crate::node::Node;

const BATCH: usize = 500;
const QUEUES_AT_ONCE: usize = 32;
const QUEUES_REMEMBERED: usize = 10_000;
/// Signals between nodes are only hints. Without them, new work is found this late.
const LONGEST_REST: Duration = Duration::from_millis(500);
const SHORTEST_REST: Duration = Duration::from_millis(2);
/// Between tries at due triggers that another node has locked.
const LONGEST_RETRY: Duration = Duration::from_millis(100);
/// A node without room leaves a due trigger this long to one that can start it in the same transaction.
const COURTESY: Duration = Duration::from_millis(15);
/// A node whose workers are all busy waits this long for room before it fires another batch into the queues.
const WAIT_FOR_ROOM: Duration = Duration::from_millis(50);

/// Grows while tries find nothing.
#[derive(Clone, Copy, Default)]
struct Backoff {
    length: Duration,
    until: Option<Instant>,
}

impl Backoff {
    fn grow(&mut self, longest: Duration) {
        self.length = (self.length * 2).clamp(SHORTEST_REST, longest);
        self.until = Some(Instant::now() + self.length);
    }

    fn left(&self) -> Duration {
        self.until.map_or(Duration::ZERO, |until| until.saturating_duration_since(Instant::now()))
    }
}

/// How long to wait before the next round, unless something happens.
#[derive(Clone, Copy)]
struct Rest {
    length: Duration,
    wants_room: bool,
    /// The slot that is due when it ends.
    ends_at_slot: Option<Timestamp>,
}

impl Rest {
    fn at_most(&mut self, length: Duration) {
        self.length = self.length.min(length);
    }
}

struct Fired {
    found: usize,
    is_full: bool,
    left_waiting: bool,
}

struct Starter {
    node: Arc<Node>,
    turn: usize,
    fire_size: BatchSize,
    dispatch_size: BatchSize,
    queues: HashMap<QueueId, Queue>,
    queue_backoffs: HashMap<QueueId, Backoff>,
    fire_backoff: Backoff,
    /// When the latest batch was fired, if it was a full one.
    full_batch_at: Option<Instant>,
    /// The latest batch had executions that no worker here could take.
    left_waiting: bool,
    /// The next due time, if nothing else was in sight.
    awaited: Option<Timestamp>,
}

pub async fn run(node: Arc<Node>) {
    let mut starter = Starter {
        node: node.clone(),
        turn: 0,
        fire_size: BatchSize::up_to(BATCH),
        dispatch_size: BatchSize::up_to(BATCH),
        queues: HashMap::new(),
        queue_backoffs: HashMap::new(),
        fire_backoff: Backoff::default(),
        full_batch_at: None,
        left_waiting: false,
        awaited: None,
    };
    while !node.stopping.is_cancelled() {
        let rest = match starter.round().await {
            Ok(rest) if rest.length.is_zero() => continue,
            Ok(rest) => rest,
            Err(error) => {
                node.report("starting executions", &error);
                tokio::time::sleep(AFTER_FAILURE).await;
                continue;
            }
        };
        tokio::select! {
            () = tokio::time::sleep(rest.length) => starter.awaited = rest.ends_at_slot,
            () = node.store.signalled(Signal::Work) => {}
            () = node.roster.offered.notified() => starter.queue_backoffs.clear(),
            () = node.roster.freed.notified(), if rest.wants_room => {}
            () = node.stopping.cancelled() => {}
        }
    }
}

impl Starter {
    async fn round(&mut self) -> Result<Rest> {
        let mut rest = Rest { length: LONGEST_REST, wants_room: false, ends_at_slot: None };
        // Looking first would only make it later. The transaction goes by the database's clock in any case.
        if let Some(due_at) = self.awaited.take() {
            self.fire(&Outlook { now: due_at, next_due: Some(due_at), queues: Vec::new() }, &mut rest).await?;
        }
        let outlook = self.node.store.outlook().await?;
        rest.length = LONGEST_REST;
        // What already waits goes before what is fired now.
        self.dispatch(&outlook, &mut rest).await?;
        self.fire(&outlook, &mut rest).await?;
        Ok(rest)
    }

    fn muster(&mut self) -> Crew {
        self.turn += 1;
        Crew::muster(&self.node, self.turn)
    }

    async fn learn_queues(&mut self, outlook: &Outlook) -> Result<()> {
        if self.queues.len() > QUEUES_REMEMBERED + outlook.queues.len() {
            self.queues.clear();
        }
        let new: Vec<_> = outlook.queues.iter().map(|&(id, _)| id).filter(|id| !self.queues.contains_key(id)).collect();
        if !new.is_empty() {
            self.queues.extend(self.node.store.describe_queues(&new).await?);
        }
        Ok(())
    }

    async fn dispatch(&mut self, outlook: &Outlook, rest: &mut Rest) -> Result<()> {
        self.queue_backoffs.retain(|id, _| outlook.queues.iter().any(|(present, _)| present == id));
        let Some(mut crew) = (!outlook.queues.is_empty()).then(|| self.muster()).filter(|crew| !crew.is_empty()) else {
            return Ok(());
        };
        self.learn_queues(outlook).await?;
        let mut claims = Vec::new();
        for &(id, ready_at) in &outlook.queues {
            let Some(queue) = self.queues.get(&id) else { continue };
            let Some((limit, scope)) = crew.room_for(&queue.need) else { continue };
            let backoff = self.queue_backoffs.get(&id).map_or(Duration::ZERO, Backoff::left);
            match time_until(ready_at, outlook.now).max(backoff) {
                wait if !wait.is_zero() => rest.at_most(wait),
                _ if limit == 0 => {}
                _ => claims.push((Reverse(queue.priority), ready_at, Claim { queue: id, limit, scope })),
            }
            rest.wants_room |= ready_at <= outlook.now;
        }
        if claims.is_empty() {
            return Ok(());
        }
        claims.sort_by_key(|&(priority, ready_at, _)| (priority, ready_at));
        let claims: Vec<_> = claims.into_iter().take(QUEUES_AT_ONCE).map(|(.., claim)| claim).collect();
        let (began, limit) = (Instant::now(), crew.room().min(self.dispatch_size.get()));
        let started = self.node.store.dispatch(&claims, limit, &mut crew).await;
        self.dispatch_size.note(began, started.as_ref().ok().map(|started| started.found.iter().sum()));
        let (found, started) = crew.deliver(started)?;
        for (claim, found) in claims.iter().zip(found) {
            match found {
                0 => self.queue_backoffs.entry(claim.queue).or_default().grow(LONGEST_REST),
                _ => drop(self.queue_backoffs.remove(&claim.queue)),
            }
        }
        rest.at_most(if started > 0 { Duration::ZERO } else { SHORTEST_REST });
        Ok(())
    }

    async fn fire(&mut self, outlook: &Outlook, rest: &mut Rest) -> Result<()> {
        let Some(due_at) = outlook.next_due.filter(|&due_at| due_at <= outlook.now) else {
            (self.fire_backoff, self.full_batch_at) = (Backoff::default(), None);
            if let Some(due_at) = outlook.next_due.filter(|&due_at| time_until(due_at, outlook.now) < rest.length) {
                (rest.length, rest.ends_at_slot) =
                    (time_until(due_at, outlook.now), (!rest.wants_room).then_some(due_at));
            }
            return Ok(());
        };
        let mut crew = self.muster();
        let room = crew.room();
        let mut wait = self.fire_backoff.left();
        if room == 0 && self.node.store.is_clustered() {
            wait = wait.max(COURTESY.saturating_sub(time_until(outlook.now, due_at)));
        }
        if let Some(fired_at) = self.full_batch_at.filter(|_| room == 0 && !crew.is_empty()) {
            wait = wait.max(WAIT_FOR_ROOM.saturating_sub(fired_at.elapsed()));
        }
        if !wait.is_zero() {
            rest.at_most(wait);
            rest.wants_room |= room == 0;
            return Ok(());
        }
        // In a burst, the database works on one batch while this node works on the other.
        let is_burst = self.full_batch_at.is_some() && !self.left_waiting && self.node.store.is_clustered();
        let began = Instant::now();
        let fired = if is_burst && room >= BATCH {
            let half = crew.split_off();
            let (one, other) = tokio::join!(self.fire_batch(crew), self.fire_batch(half));
            vec![one, other]
        } else {
            vec![self.fire_batch(crew).await]
        };
        let fired: Result<Vec<_>> = fired.into_iter().collect();
        self.fire_size.note(began, fired.as_ref().ok().and_then(|fired| fired.iter().map(|batch| batch.found).max()));
        let fired = fired?;
        self.full_batch_at = fired.iter().all(|batch| batch.is_full).then(Instant::now);
        self.left_waiting = fired.iter().any(|batch| batch.left_waiting);
        let found: usize = fired.iter().map(|batch| batch.found).sum();
        if found == 0 {
            self.fire_backoff.grow(LONGEST_RETRY);
        } else {
            self.fire_backoff = Backoff::default();
        }
        rest.at_most(self.fire_backoff.left());
        Ok(())
    }

    async fn fire_batch(&self, mut crew: Crew) -> Result<Fired> {
        // Firing no more than can start saves each execution a stay in its queue.
        let (room, size) = (crew.room(), self.fire_size.get());
        let limit = if room == 0 || self.left_waiting { size } else { room.min(size) };
        let started = self.node.store.fire(limit, &mut crew).await;
        let (found, started) = crew.deliver(started)?;
        let found: usize = found.iter().sum();
        Ok(Fired { found, is_full: found == limit, left_waiting: started < found.min(room) })
    }
}
