//! Rounds of overlapping faults that a seed chooses, with a calm after each and a bad neighbour throughout. The
//! checker judges the whole.

mod clients;
mod neighbour;
mod plan;
mod stage;
mod workload;

use std::collections::BTreeMap;
use std::thread;

use clients::Clients;
use fastrand::Rng;
use futures_util::future::join_all;
use horolog_client::proto::Status;
use jiff::Timestamp;
use neighbour::Neighbour;
use stage::Stage;
use tokio::{sync::Mutex, time::sleep};

use crate::checker::{self, Evidence, Verdict};
use crate::rig::{Database, Flavour, setting};

/// PgBouncer would otherwise refuse everybody for 15 s after each restart of the database.
const POOLER: &str = "server_login_retry = 1\ndefault_pool_size = 100\nmax_client_conn = 400";

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL and faketime; run tests/run quick"]
async fn the_promises_hold_on_postgres() {
    run(Database::postgres(), None).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs MySQL; run tests/run mysql"]
async fn the_promises_hold_on_mysql() {
    run(Database::mysql(Flavour::MySql), None).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs MariaDB; run tests/run mysql"]
async fn the_promises_hold_on_mariadb() {
    run(Database::mysql(Flavour::MariaDb), None).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PgBouncer; run tests/run services"]
async fn the_promises_hold_through_pgbouncer_in_session_mode() {
    run(Database::postgres(), Some(&format!("{POOLER}\npool_mode = session"))).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PgBouncer 1.21 or later; run tests/run services"]
async fn the_promises_hold_through_pgbouncer_in_transaction_mode() {
    run(Database::postgres(), Some(&format!("{POOLER}\npool_mode = transaction\nmax_prepared_statements = 200"))).await;
}

/// Puts the seed last in the output of a failure.
struct Seed(u64);

impl Drop for Seed {
    fn drop(&mut self) {
        if thread::panicking() {
            eprintln!("for the same faults again, set HOROLOG_TEST_SEED={}", self.0);
        }
    }
}

async fn run(database: impl Future<Output = Database>, pooler_settings: Option<&str>) {
    // Three of these clusters at once need more than two cores to catch up on the slots that they owe.
    static ALONE: Mutex<()> = Mutex::const_new(());
    let _alone = ALONE.lock().await;
    let seed = Seed(setting("HOROLOG_TEST_SEED").unwrap_or_else(|| fastrand::u64(..1_000_000)));
    let (mut rng, wanted) = (Rng::with_seed(seed.0), setting("HOROLOG_TEST_FAULTS").unwrap_or(1));
    let stage = Stage::build(database.await, pooler_settings).await;
    let cluster = &stage.cluster;
    cluster.define_all(&workload::steady(setting("HOROLOG_TEST_JOBS").unwrap_or(5))).await;
    cluster.define_all(&workload::varied()).await;
    cluster.define_pool(workload::POOL, workload::POOL_BOUNDS).await;
    cluster.define_all(&[workload::pipelines(), workload::sharded(), workload::pooled()].concat()).await;
    let clients = Clients::new(&stage).await;
    let neighbour = Neighbour::move_in(&stage).await;

    let mut struck: BTreeMap<String, u64> = BTreeMap::new();
    let mut moving = cluster.calm(async || {}).await;
    while moving && struck.values().sum::<u64>() < wanted {
        let steps = plan::round(&mut rng);
        let length = steps.last().unwrap().at;
        let meddling = clients.meddle(length, rng.fork());
        let mischief = neighbour.misbehave(length, rng.fork());
        let faults = join_all(steps.into_iter().map(async |step| {
            sleep(step.at).await;
            eprintln!("{:.3} {:?} on {} for {:.1?}", Timestamp::now(), step.fault, step.target + 1, step.length);
            stage.suffer(step).await.then_some(step.fault)
        }));
        for fault in tokio::join!(faults, meddling, mischief).0.into_iter().flatten() {
            *struck.entry(format!("{fault:?}")).or_default() += 1;
        }
        moving = cluster.calm(async || clients.tidy_up().await).await;
        stage.assert_all_running();
    }

    let evidence = cluster.gather().await;
    let verdict = checker::judge(&evidence);
    eprintln!("seed {}: {} faults, {struck:#?}", seed.0, struck.values().sum::<u64>());
    eprintln!("{} calls by clients, {} excused overlaps", clients.calls.get(), verdict.excused_overlaps);
    summarise(&evidence);
    summarise_flows(&evidence, &verdict);
    verdict.assert_clean();
    assert!(verdict.pool_fillings > 0 && verdict.rate_fillings > 0, "the load did not reach both of the pool's bounds");
    neighbour.move_out().await;
}

fn summarise(evidence: &Evidence) {
    let ran = evidence.history.iter().filter(|execution| !execution.attempts.is_empty()).count();
    let attempts = evidence.history.iter().flat_map(|execution| execution.worked_attempts());
    let lost = attempts.filter(|attempt| attempt.status == Status::Lost).count();
    eprintln!("{} executions, of which {ran} started; {lost} attempts lost", evidence.history.len());
    eprintln!("{} handler runs; {} slots skipped or paused", evidence.runs.len(), evidence.explained.len());
    let longest = evidence.calms.iter().map(|calm| calm.start.duration_until(calm.end)).max().unwrap();
    eprintln!("the longest wait for each trigger to run a new slot after a round: {:.1} s", longest.as_secs_f64());
}

fn summarise_flows(evidence: &Evidence, verdict: &Verdict) {
    let followers = evidence.runs.iter().filter(|run| !run.upstreams.is_empty()).count();
    let shards = evidence.runs.iter().filter(|run| run.shard.is_some()).count();
    eprintln!("{followers} handler runs were of followers, and {shards} of shards");
    let later = &evidence.acknowledged.later_runs;
    let withdrawn = later.iter().filter(|later| later.withdrawn.is_some_and(|at| at < later.due)).count();
    eprintln!("{} runs for later, of which {withdrawn} were replaced or cancelled before their time", later.len());
    eprintln!(
        "the pool was filled {} times, and its rate used up {} times; {} starts beyond its bound are excused",
        verdict.pool_fillings, verdict.rate_fillings, verdict.excused_in_pools
    );
}
