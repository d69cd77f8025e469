//! The store's conformance suite: the same scenarios on SQLite and on PostgreSQL, with no waiting.

// Public, so that what only the other suites use does not count as dead code here.
#[macro_use]
#[path = "../harness/mod.rs"]
pub mod harness;

mod accounting;
mod alerts;
mod arguments;
mod batches;
mod damage;
mod declarations;
mod declines;
mod definitions;
mod flows;
mod job_gauges;
mod joint;
mod leases;
mod line;
mod logs;
mod one_shots;
mod overview;
mod pause_terms;
mod reasons;
mod retention;
mod retry_failed;
mod revisions;
mod rig;
mod round_trips;
mod secrets;
mod zone_updates;
