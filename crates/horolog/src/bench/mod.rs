//! `horolog bench`: real nodes and workers, as processes of their own, on a schema of their own.

mod burst;
mod cluster;
mod flows;
mod jobs;
mod neighbours;
mod process;
mod processor;
mod reads;
mod register;
mod relay;
mod steady;
mod tally;
mod worker;

use std::time::Duration;

use anyhow::{Result, bail, ensure};
use clap::value_parser;
use horolog_store::Scratch;
use serde_json::{Map, Value};
use tokio::task::JoinSet;

use self::{cluster::Cluster, relay::Relay};
use crate::{
    output::{self, Format},
    shutdown,
};

const EXAMPLES: &str = "\
Examples:
  horolog bench burst --database postgres://horolog@db/horolog --nodes 3
  horolog bench steady --database sqlite:horolog.db --rate 500
  horolog bench flows --database postgres://horolog@db/horolog
  horolog bench neighbours --database postgres://horolog@db/horolog --case dead-worker

It works in a new schema, or beside the SQLite file, and removes that afterwards. It loads the database fully.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(subcommand)]
    workload: Workload,
}

#[derive(clap::Subcommand)]
enum Workload {
    /// Fire triggers that are all due in the same second
    Burst {
        #[command(flatten)]
        setup: Setup,
        #[command(flatten)]
        load: burst::Load,
    },
    /// Fire at an even rate
    Steady {
        #[command(flatten)]
        setup: Setup,
        #[command(flatten)]
        load: steady::Load,
    },
    /// Fire bursts of followers, shards and runs for later, in turn with plain ones
    Flows {
        #[command(flatten)]
        setup: Setup,
        #[command(flatten)]
        load: flows::Load,
    },
    /// Store jobs and ask for runs: singly, from 64 callers at once, and in batches
    Register(Setup),
    /// Time a quiet job beside each kind of bad input from another group
    Neighbours(neighbours::Args),
    /// One of the benchmark's own worker processes
    #[command(hide = true)]
    Worker(worker::Args),
}

#[derive(Clone, clap::Args)]
struct Setup {
    /// postgres://USER@HOST/DATABASE, mysql://USER@HOST/DATABASE or sqlite:PATH
    #[arg(long, env = "HOROLOG_DATABASE_URL", hide_env_values = true, value_name = "URL")]
    database: String,
    /// How many triggers to fire, each with a job of its own
    #[arg(long, default_value_t = 10_000, value_name = "N", value_parser = value_parser!(u32).range(1..=10_000_000))]
    triggers: u32,
    /// How many nodes to start
    #[arg(long, default_value_t = 1, value_name = "N", value_parser = value_parser!(u32).range(1..=32))]
    nodes: u32,
    /// How many workers to connect to each node
    #[arg(long, default_value_t = 1, value_name = "N", value_parser = value_parser!(u32).range(1..=2_000))]
    workers: u32,
    /// How many attempts each worker takes at once
    #[arg(long, default_value_t = 2_000, value_name = "N", value_parser = value_parser!(u32).range(1..=10_000))]
    concurrency: u32,
    /// Add this much to each round trip between the nodes and the database
    #[arg(long, value_name = "MS", value_parser = value_parser!(u64).range(1..=1_000))]
    round_trip: Option<u64>,
}

/// Named results, in the order in which they are printed.
#[derive(Default)]
struct Figures(Vec<(String, Value)>);

impl Figures {
    fn add(&mut self, name: &str, value: impl Into<Value>) {
        self.0.push((name.to_owned(), value.into()));
    }

    fn add_rounded(&mut self, name: &str, value: f64) {
        self.add(name, rounded(value));
    }

    fn print(self, format: Format) -> Result<()> {
        let fields = self
            .0
            .iter()
            .filter(|(_, value)| value.is_number())
            .map(|(name, value)| (name.as_str(), value.to_string()));
        let object: Map<_, _> = self.0.iter().map(|(name, value)| (name.clone(), value.clone())).collect();
        format.details(fields.collect(), &object)?;
        let broken = ["duplicates", "missing"].iter().any(|name| object.get(*name).is_some_and(|count| count != 0));
        ensure!(!broken, "not every slot ran exactly once; slots are skipped when the rate is more than can be held");
        Ok(())
    }
}

fn rounded(value: f64) -> f64 {
    (value * 10.0).round() / 10.0
}

async fn clean_up(scratch: Scratch) {
    if let Err(error) = scratch.remove().await {
        output::warning(format_args!("the benchmark's tables are left; drop `horolog_bench_…` by hand: {error}"));
    }
}

pub async fn run(args: Args, format: Format) -> Result<()> {
    let setup = match &args.workload {
        Workload::Worker(args) => return worker::run(args).await,
        Workload::Neighbours(args) => return neighbours::run(args, format).await,
        Workload::Burst { setup, .. }
        | Workload::Steady { setup, .. }
        | Workload::Flows { setup, .. }
        | Workload::Register(setup) => setup,
    };
    ensure!(
        setup.nodes == 1 || !setup.database.trim().starts_with("sqlite:"),
        "SQLite takes one node; leave out --nodes"
    );
    let interrupted = shutdown::on_signal()?;
    let scratch = Scratch::create(&setup.database).await?;
    let measured = interrupted.run_until_cancelled(async {
        let mut relaying = JoinSet::new();
        let mut database = scratch.url().to_owned();
        if let Some(millis) = setup.round_trip {
            ensure!(scratch.is_on_a_server(), "--round-trip takes PostgreSQL or MySQL");
            let relay = Relay::to(&database, Duration::from_millis(millis)).await?;
            database.clone_from(&relay.url);
            relaying.spawn(relay.run());
        }
        let mut cluster = Cluster::start(&database, setup.nodes).await?;
        let mut figures = Figures::default();
        figures.add("nodes", setup.nodes);
        figures.add("triggers", setup.triggers);
        match &args.workload {
            Workload::Burst { load, .. } => burst::run(&mut cluster, setup, load, &mut figures).await?,
            Workload::Steady { load, .. } => steady::run(&mut cluster, &scratch, setup, load, &mut figures).await?,
            Workload::Flows { load, .. } => flows::run(&mut cluster, setup, load, &mut figures).await?,
            _ => register::run(&cluster.client, setup.triggers, &mut figures).await?,
        }
        anyhow::Ok(figures)
    });
    let measured = measured.await;
    clean_up(scratch).await;
    let Some(figures) = measured else { bail!("interrupted") };
    figures?.print(format)
}
