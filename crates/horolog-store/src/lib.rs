//! Horolog's transactions, written once for PostgreSQL and SQLite.
//!
//! A transaction locks jobs, loads what concerns it, has `horolog-core` decide, and writes what changed.
//! This crate serves Horolog's own server, and is not a stable interface.

#[macro_use]
mod db;

mod alerts;
mod audit;
mod batch;
mod calendars;
mod complete;
mod control;
mod declarations;
mod define;
mod delete;
mod error;
mod groups;
mod nodes;
mod prune;
mod read;
mod runs;
mod scratch;
mod start;
mod sweep;
mod telemetry;
mod tokens;
mod workers;

pub use self::{
    alerts::Delivery,
    audit::{AuditEntry, AuditFilter, AuditPlace},
    calendars::StoredCalendar,
    complete::Report,
    db::{ManualClock, Signal, Store},
    define::Writing,
    error::{Error, Result},
    groups::GroupView,
    nodes::{NodeInfo, Pulse},
    read::{
        Backlog, ClusterStatus, ExecutionFilter, Gauges, JobsView, LogPage, LogPlace, NodeStatus, Outcome,
        TriggerFilter, Troubles, WorkerStatus,
    },
    runs::Request,
    scratch::Scratch,
    start::{Claim, Crew, Outlook, Queue, QueueId, Started},
    workers::{Hello, Lease, Resumed, Standing},
};
