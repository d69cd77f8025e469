//! The jobs of one transaction, on their way from rows to `horolog-core` and back.
//!
//! A step goes through these files in order: `lock`, `load`, core's decision, `settle` and `save`.

pub(crate) mod gated;
mod load;
mod lock;
pub(crate) mod rows;
mod save;
mod save_flows;
mod settle;

pub(crate) use self::{
    load::Wanted,
    lock::{executions_in, locked_columns, locking_jobs, scan_executions, scan_triggers, triggers_in},
    save::Besides,
};
