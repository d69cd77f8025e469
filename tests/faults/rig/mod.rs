//! A cluster whose every part can be made to fail.

pub mod clock;
mod cluster;
mod database;
mod inquest;
mod job;
mod journal;
mod link;
mod mysql;
mod postgres;
mod wire;
mod worker;

use std::env;
use std::net::SocketAddr;
use std::time::Duration;

pub use cluster::{Cluster, Member};
pub use database::Database;
use jiff::Timestamp;
pub use job::{GROUP, Job};
pub use link::{Caught, Link, Moment, sprung};
pub use mysql::{Flavour, MySql};
pub use postgres::Postgres;
use reqwest::Url;
use tokio::time::{sleep, timeout};
pub use wire::Transaction;
pub use worker::{SHORT_LEASE, Worker};

use crate::harness::PATIENCE;
pub use crate::harness::Pooler;

/// A number from the environment, which makes a test larger or repeats it.
pub fn setting(name: &str) -> Option<u64> {
    env::var(name).ok().map(|text| text.parse().unwrap_or_else(|_| panic!("{name} must be a whole number")))
}

pub fn millis(count: u64) -> Duration {
    Duration::from_millis(count)
}

/// Waits until an instant has passed.
pub async fn pass(instant: Timestamp) {
    sleep(Timestamp::now().duration_until(instant).try_into().unwrap_or_default()).await;
}

/// Waits for a condition, but gives up quietly, so that the checker gets to say what is wrong.
pub async fn hope(mut condition: impl AsyncFnMut() -> bool) -> bool {
    let waiting = async {
        while !condition().await {
            sleep(millis(100)).await;
        }
    };
    timeout(PATIENCE, waiting).await.is_ok()
}

/// The same database, reached through something else.
pub fn readdress(url: &str, address: SocketAddr) -> String {
    let mut url = Url::parse(url).unwrap();
    url.set_ip_host(address.ip()).and(url.set_port(Some(address.port()))).unwrap();
    url.into()
}
