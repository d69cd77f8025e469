//! Delivers alerts. It holds no lock and no connection to the database while it waits for a server.

use std::sync::Arc;

use horolog_store::Delivery;
use tokio::task::JoinSet;

use super::chores::{Pulses, next_where};
use crate::node::Node;

/// A dead server ties up at most this many, each for as long as a delivery may take.
const AT_ONCE: usize = 32;

pub async fn run(node: Arc<Node>, mut pulses: Pulses) {
    let mut sending = JoinSet::new();
    loop {
        next_where(&mut pulses, |pulse| pulse.next_mailbox.is_some_and(|due_at| due_at <= pulse.now)).await;
        loop {
            if sending.len() == AT_ONCE {
                sending.join_next().await;
            }
            while sending.try_join_next().is_some() {}
            let claimed = node.store.claim_deliveries(AT_ONCE - sending.len()).await;
            let Ok(Some(deliveries)) = claimed.inspect_err(|error| node.report("claiming alerts", error)) else {
                break;
            };
            deliveries.into_iter().for_each(|delivery| drop(sending.spawn(deliver(node.clone(), delivery))));
        }
    }
}

async fn deliver(node: Arc<Node>, delivery: Delivery) {
    let outcome = node.alerts.send(&delivery).await;
    node.metrics.count_delivery(outcome.is_ok());
    let (job, target) = (&delivery.job, &delivery.target);
    match (node.store.settle_delivery(&delivery, outcome.is_ok().then_some(node.alerts.digest_every)).await, outcome) {
        (Err(error), _) => node.report("recording an alert's delivery", &error),
        (_, Ok(())) => tracing::info!(job, %target, "an alert has been sent"),
        (Ok(false), Err(cause)) => {
            tracing::warn!(job, %target, cause, "an alert was not sent, and will be tried again")
        }
        (Ok(true), Err(cause)) => {
            tracing::error!(job, %target, cause, "an alert was not sent within a day, and is given up")
        }
    }
}
