//! Stores what workers report. Whatever arrives during one transaction makes up the next.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::{Duration, Instant},
};

use horolog_core::stored::Id;
use horolog_store::{Error, Report};
use tokio::sync::{OwnedSemaphorePermit, mpsc};

use super::{AFTER_FAILURE, batch_size::BatchSize};
use crate::{node::Node, work::Session};

const BATCH_REPORTS: usize = 1_000;
const BATCH_BYTES: usize = 4 * 1024 * 1024;
const WHEN_LOCKED: Duration = Duration::from_millis(5);
const WHEN_BROKEN: Duration = Duration::from_secs(5);

pub struct Pending {
    pub session: Arc<Session>,
    pub report: Report,
    /// Its share of the stream's budget, in bytes.
    pub weight: OwnedSemaphorePermit,
}

impl Pending {
    fn job(&self) -> Id {
        self.report.attempt().job
    }
}

struct Completer {
    node: Arc<Node>,
    size: BatchSize,
    /// The reports of each job stay in the order of their arrival.
    waiting: Vec<Pending>,
    /// Jobs whose reports are not to be tried before then.
    resting: HashMap<Id, Instant>,
}

pub async fn run(node: Arc<Node>, mut arrivals: mpsc::UnboundedReceiver<Vec<Pending>>) {
    let mut completer = Completer {
        node: node.clone(),
        size: BatchSize::up_to(BATCH_REPORTS),
        waiting: Vec::new(),
        resting: HashMap::new(),
    };
    loop {
        completer.waiting.extend(std::iter::from_fn(|| arrivals.try_recv().ok()).flatten());
        let batch = completer.next_batch();
        if !batch.is_empty() {
            completer.store(batch).await;
            continue;
        }
        tokio::select! {
            Some(reports) = arrivals.recv() => completer.waiting.extend(reports),
            () = tokio::time::sleep(WHEN_LOCKED), if !completer.waiting.is_empty() => {}
            // Workers send again whatever was not acknowledged.
            () = node.stopping.cancelled() => return,
        }
    }
}

impl Completer {
    fn next_batch(&mut self) -> Vec<Pending> {
        let now = Instant::now();
        self.resting.retain(|_, until| *until > now);
        let mut bytes = 0;
        let awake = self.waiting.extract_if(.., |pending| {
            let taken = bytes < BATCH_BYTES && !self.resting.contains_key(&pending.job());
            bytes += if taken { pending.weight.num_permits() } else { 0 };
            taken
        });
        awake.take(self.size.get()).collect()
    }

    async fn store(&mut self, batch: Vec<Pending>) {
        let jobs: HashSet<Id> = batch.iter().map(Pending::job).collect();
        let mut postponed = HashMap::new();
        let began = Instant::now();
        let completed = self.complete(batch.iter()).await;
        self.size.note(began, completed.is_ok().then_some(batch.len()));
        match completed {
            Ok(locked) => postponed.extend(locked.into_iter().map(|job| (job, WHEN_LOCKED))),
            // One job that cannot be completed must not hold up the others.
            Err(Error::Unexpected(_)) => {
                for &job in &jobs {
                    let alone = self.complete(batch.iter().filter(|pending| pending.job() == job)).await;
                    let rest = alone.map_or(Some(WHEN_BROKEN), |locked| (!locked.is_empty()).then_some(WHEN_LOCKED));
                    postponed.extend(rest.map(|rest| (job, rest)));
                }
            }
            // The rest waits too, or an outage would cost a failed transaction for each small batch.
            Err(_) => {
                let all = jobs.into_iter().chain(self.waiting.iter().map(Pending::job));
                postponed.extend(all.map(|job| (job, AFTER_FAILURE)));
            }
        }
        let (mut again, stored): (Vec<_>, Vec<_>) =
            batch.into_iter().partition(|pending| postponed.contains_key(&pending.job()));
        again.retain(|pending| postponed[&pending.job()] == WHEN_LOCKED || !pending.session.is_over());
        self.waiting.splice(..0, again);
        self.resting.extend(postponed.into_iter().map(|(job, rest)| (job, Instant::now() + rest)));
        let mut by_stream = HashMap::<Id, Vec<&Pending>>::new();
        stored.iter().for_each(|pending| by_stream.entry(pending.session.lease.stream).or_default().push(pending));
        for share in by_stream.values() {
            share[0].session.acknowledge(share.iter().map(|pending| &pending.report));
        }
    }

    async fn complete(&self, batch: impl Iterator<Item = &Pending>) -> Result<HashSet<Id>, Error> {
        let reports: Vec<_> = batch.map(|pending| (pending.session.lease.worker, &pending.report)).collect();
        self.node.store.complete(&reports).await.inspect_err(|error| self.node.report("storing results", error))
    }
}
