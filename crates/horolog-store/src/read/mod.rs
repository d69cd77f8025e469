//! Reads. Each sees one snapshot, and takes no lock.

mod cluster;
mod definitions;
mod executions;
mod gauges;
mod logs;
mod overview;
mod why;

pub use self::{
    cluster::{Backlog, ClusterStatus, NodeStatus, WorkerStatus},
    definitions::{JobsView, TriggerFilter},
    executions::ExecutionFilter,
    gauges::Gauges,
    logs::{LogPage, LogPlace},
    overview::{Outcome, Troubles},
};
