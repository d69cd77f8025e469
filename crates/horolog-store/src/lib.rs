//! Horolog's transactions, written once for PostgreSQL, MySQL and SQLite.
//!
//! A transaction locks jobs, loads what concerns it, has `horolog-core` decide, and writes what changed.
//! This crate serves Horolog's own server, and is not a stable interface.

#[macro_use]
mod db;

mod alerts;
mod audit;

mod attempt_checks;
mod batch_sizes;
mod calendars;
mod complete;
mod control;
mod copy;
mod decide;
mod declarations;
mod define;
mod delete;
mod dispatch;
mod error;
mod fire;
mod flows;
mod groups;
mod jobs;
mod joint;
mod keys;
mod nodes;
mod past_offers;
mod pause_ends;
mod prune;
mod queues;
mod read;
mod reap;
mod resumes;
mod retry_failed;
mod revisions;
mod runs;
mod scratch;
mod set_aside;
mod sign_ons;
mod slow_searches;
mod start;
mod stepping;
mod sweep;
mod tables;
mod telemetry;
mod tokens;
mod turns;
mod workers;

pub use self::{
    alerts::{Address, Delivery},
    attempt_checks::{AttemptCheck, CheckedRecords, HeldAttempt},
    audit::{AuditEntry, AuditFilter, AuditPage, AuditPlace},
    batch_sizes::{LARGEST_BATCH, MOST_REPORTS},
    complete::{Completed, Obstacle, Report, WorkerReport},
    copy::{Copied, CopyProgress},
    db::{Location, ManualClock, MySqlUrl, PostgresUrl, Signal, SqliteFile, Store},
    define::{RollbackRequest, RolledBack, Writing},
    delete::Deleted,
    dispatch::{Claim, Claimed, Dispatched, Queue},
    error::{Error, Result},
    fire::Fired,
    flows::{JobGraph, PoolRoom, PoolView, ShardView, Step},
    groups::GroupView,
    joint::{Defining, LARGEST_JOINT_CALL},
    nodes::{ChoresDue, NodeInfo},
    queues::{QueueHead, QueueId, QueueSearch, WorkAhead},
    read::{
        Backlog, ClusterStatus, ExecutionFilter, Gauges, JobFilter, JobGauges, JobsView, Listed, LogPage, LogPlace,
        NodeStatus, RecentRun, SkippedSlots, TRIGGERS_OF_A_JOB, TriggerFilter, TriggerProblem, Troubles, WorkerStatus,
    },
    reap::{Reaped, Reaping},
    resumes::ResumeLosses,
    retry_failed::{FailureSearch, RetriedPage, RetryOutcome, RetryPlace, RetryResult},
    revisions::RevisionView,
    runs::{Request, RunScope},
    scratch::Scratch,
    set_aside::SetAside,
    start::{Started, WorkerRoom},
    tokens::StoredToken,
    workers::{Hello, LeaseHolder, Resumed},
};
