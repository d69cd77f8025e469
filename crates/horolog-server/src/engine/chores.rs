//! Housekeeping that any node may do. Each chore has a task of its own, so that a long one delays no other.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use horolog_core::instant::plus;
use horolog_store::{Pulse, Result, Signal};
use tokio::sync::watch;

use crate::node::Node;

const BETWEEN_TIDYINGS: Duration = Duration::from_secs(3_600);

pub type Pulses = watch::Receiver<Option<Pulse>>;

pub async fn next_where(pulses: &mut Pulses, wanted: impl Fn(&Pulse) -> bool) -> Pulse {
    while pulses.changed().await.is_ok() {
        if let Some(pulse) = pulses.borrow_and_update().filter(&wanted) {
            return pulse;
        }
    }
    std::future::pending().await
}

/// Repeats a step for as long as it says that there may be more.
async fn exhaust<F: Future<Output = Result<bool>>>(node: &Node, chore: &str, step: impl Fn() -> F) {
    while step().await.inspect_err(|error| node.report(chore, error)).unwrap_or(false) {}
}

pub async fn reap(node: Arc<Node>, mut pulses: Pulses) {
    loop {
        let pulse = next_where(&mut pulses, |pulse| pulse.next_expiry.is_some_and(|expiry| expiry <= pulse.now)).await;
        let step = || async {
            let workers = node.store.reap(pulse.now, pulse.up_since).await?;
            workers.iter().for_each(|worker| tracing::warn!(worker, "a worker's lease has expired"));
            Ok(!workers.is_empty())
        };
        exhaust(&node, "ending expired leases", step).await;
    }
}

pub async fn sweep(node: Arc<Node>, mut pulses: Pulses) {
    loop {
        tokio::select! {
            _ = next_where(&mut pulses, |pulse| pulse.has_sweeps) => {}
            () = node.store.signalled(Signal::Sweep) => {}
        }
        exhaust(&node, "taking in a change", || node.store.sweep()).await;
    }
}

pub async fn prune(node: Arc<Node>, mut pulses: Pulses) {
    let mut tidied: Option<Instant> = None;
    loop {
        let pulse = next_where(&mut pulses, |_| true).await;
        if pulse.next_prune.is_some_and(|due_at| due_at <= pulse.now) {
            exhaust(&node, "pruning history", || node.store.prune()).await;
        }
        if tidied.is_none_or(|tidied| tidied.elapsed() > BETWEEN_TIDYINGS) {
            exhaust(&node, "pruning the audit trail", || node.store.tidy()).await;
            tidied = Some(Instant::now());
        }
    }
}

pub async fn gather_alerts(node: Arc<Node>, mut pulses: Pulses) {
    let after = node.alerts.overdue_after;
    loop {
        let pulse = next_where(&mut pulses, |_| true).await;
        let has_overdue = pulse.first_watched.is_some_and(|slot| plus(slot, after) <= pulse.now);
        if has_overdue {
            exhaust(&node, "reporting overdue slots", || node.store.report_overdue(after)).await;
        }
        if has_overdue || pulse.has_alerts {
            exhaust(&node, "sorting alerts", || node.store.sort_alerts()).await;
        }
    }
}
