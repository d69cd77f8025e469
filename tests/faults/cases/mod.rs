//! One known way of failing at a time.

mod clocks;
mod contention;
mod deploys;
mod duplicates;
mod hosts;
mod idle;
mod leases;
mod logs;
mod mysql;
mod outage;
mod recovery;
mod stalls;
mod stuck;
mod tls;
