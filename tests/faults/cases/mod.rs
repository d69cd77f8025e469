//! One known way of failing at a time.

mod clocks;
mod contention;
mod deploys;
mod duplicates;
mod leases;
mod outage;
mod recovery;
mod stuck;
mod tls;
