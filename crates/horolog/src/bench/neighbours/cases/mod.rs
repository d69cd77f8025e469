//! The kinds of bad input. Each case starts the node, does its harm, and says what became of it.

mod alerts;
mod backlogs;
mod bystander;
mod connections;
mod depth;
mod encoding;
mod followers;
mod later;
mod manifests;
mod payloads;
mod pools;
mod queues;
mod runs;
mod schedules;
mod shards;

use std::fmt;

use anyhow::Result;
use clap::ValueEnum;
use horolog_client::{JobSpec, TriggerSpec};
use jiff::Timestamp;

use super::Scene;

/// The bad neighbour's group, and the class of its handlers.
const NEIGHBOUR: &str = "neighbour";
const RUN: &str = "run";
/// Of a worker that takes all that the node can give.
const CONCURRENCY: u32 = 2_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Case {
    /// Data nested 126 deep, in a run, a job and a trigger
    DeepData,
    /// A worker declares a job with data 124 deep
    DeepDeclaration,
    /// Such data is already stored, as version 0.1 would store it
    DeepRows,
    /// 100 cron jobs with fire_all are 100,000 slots behind
    CatchUp,
    /// A worker dies with 3,000 attempts of 64 KiB args, data and state
    DeadWorker,
    /// A calendar edit leaves 500 nightly triggers no slot
    BarrenCalendar,
    /// 10,000 handlers that no worker offers
    Unoffered,
    /// 2,000 of them, with a 50 ms round trip to the database, and a restart
    DistantDatabase,
    /// A worker is limited to one group, and 100,000 executions of another wait for its handler
    LimitedWorker,
    /// Four callers list 1,000 jobs whose data is a 64 KiB list of numbers
    HeavyList,
    /// 15 cron triggers with a count of 1,000,000
    LargeCount,
    /// Eight calls wait for one locked job, and a new queue appears
    LockedJob,
    /// 600 alerts for a webhook that hangs, and one for another team's pager
    HangingWebhook,
    /// A handler prints a check mark, and the database is in LATIN1; it takes the right to create one
    Latin1,
    /// 1,000 idle clients, and a node that may open 1,024 files
    IdleClients,
    /// A manifest with 60 KB of default args for 40,000 jobs
    ManifestDefaults,
    /// A manifest with 16 MiB of plain jobs
    LargeManifest,
    /// 100,000 triggers of one group are due in one second
    Burst,
    /// 50 executions of 1,024 shards are due at once
    Shards,
    /// 50 jobs each follow the same 100 upstreams, whose outputs are 64 KiB
    FanIn,
    /// 10,000 jobs follow one
    FanOut,
    /// 1,000 jobs each follow the one before
    Chain,
    /// A million runs for later wait on one job, and 100,000 of them are due at once
    Later,
    /// 100,000 executions wait behind a full pool
    FullPool,
}

impl Case {
    pub fn needs_a_server(self) -> bool {
        matches!(self, Self::DistantDatabase | Self::LockedJob | Self::Latin1)
    }

    /// Says what became of the bad input. It is an error if that is not its right end.
    pub async fn play(self, scene: &Scene<'_>) -> Result<String> {
        match self {
            Self::DeepData => depth::through_the_api(scene).await,
            Self::DeepDeclaration => depth::declared(scene).await,
            Self::DeepRows => depth::already_stored(scene).await,
            Self::CatchUp => backlogs::catch_up(scene).await,
            Self::DeadWorker => payloads::dead_worker(scene).await,
            Self::BarrenCalendar => schedules::barren_calendar(scene).await,
            Self::Unoffered => queues::unoffered(scene).await,
            Self::DistantDatabase => queues::distant_database(scene).await,
            Self::LimitedWorker => queues::limited_worker(scene).await,
            Self::HeavyList => payloads::heavy_list(scene).await,
            Self::LargeCount => schedules::large_count(scene).await,
            Self::LockedJob => connections::locked_job(scene).await,
            Self::HangingWebhook => alerts::hanging_webhook(scene).await,
            Self::Latin1 => encoding::latin1(scene).await,
            Self::IdleClients => connections::idle_clients(scene).await,
            Self::ManifestDefaults => manifests::large_defaults(scene).await,
            Self::LargeManifest => manifests::many_jobs(scene).await,
            Self::Burst => backlogs::burst(scene).await,
            Self::Shards => shards::at_their_limit(scene).await,
            Self::FanIn => followers::fan_in(scene).await,
            Self::FanOut => followers::fan_out(scene).await,
            Self::Chain => followers::chain(scene).await,
            Self::Later => later::a_million(scene).await,
            Self::FullPool => pools::full(scene).await,
        }
    }
}

impl fmt::Display for Case {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.to_possible_value().ok_or(fmt::Error)?.get_name())
    }
}

fn key(name: impl fmt::Display) -> String {
    format!("{NEIGHBOUR}/{name}")
}

/// One of the neighbour's, with no trigger.
fn job(name: impl fmt::Display) -> JobSpec {
    JobSpec::new(key(name), NEIGHBOUR, RUN)
}

fn at_once() -> TriggerSpec {
    TriggerSpec::at(format!("{:.3}", Timestamp::now()))
}
