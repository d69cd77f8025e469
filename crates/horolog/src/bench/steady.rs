//! An even rate, held for a time, with other work in the way if asked for.

use std::time::Duration;

use anyhow::{Result, ensure};
use clap::value_parser;
use horolog_client::{
    JobSpec, TriggerSpec,
    proto::{BackfillJobRequest, Retention},
    time::to_proto,
};
use horolog_store::Scratch;
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::{Figures, Setup, cluster::Cluster, jobs, processor, rounded, tally};
use crate::output;

const PERIODS: u32 = 10;
/// For the last slots to run.
const AFTERMATH: Duration = Duration::from_secs(2);
const BEHIND_EACH_JOB: u32 = 1_000;

#[derive(clap::Args)]
pub struct Load {
    /// Firings a second
    #[arg(long, default_value_t = 1_000, value_name = "N", value_parser = value_parser!(u32).range(1..=1_000_000))]
    rate: u32,
    /// For how long
    #[arg(long, default_value_t = 20, value_name = "N", value_parser = value_parser!(u32).range(1..=86_400))]
    seconds: u32,
    /// Begin with this many executions in history, and prune to keep it at that
    #[arg(long, default_value_t = 0, value_name = "N")]
    history: u32,
    /// Have this many executions wait for a handler that no worker offers
    #[arg(long, default_value_t = 0, value_name = "N")]
    unoffered: u32,
    /// Have this many executions wait behind jobs that are held, a thousand behind each
    #[arg(long, default_value_t = 0, value_name = "N")]
    held: u32,
    /// Leave a transaction open on the database server throughout, which keeps dead rows from being removed
    #[arg(long)]
    open_transaction: bool,
}

/// The triggers take turns: firing number `n` is trigger `n % triggers`'s.
struct Rota {
    triggers: i64,
    every_ms: i64,
}

impl Rota {
    fn offset_ms(&self, job: u32) -> i64 {
        i64::from(job) * self.every_ms / self.triggers
    }

    fn slots(&self, from_ms: i64, to_ms: i64) -> impl Iterator<Item = (u32, i64)> {
        let of_job = move |job| {
            (from_ms + self.offset_ms(job)..to_ms).step_by(self.every_ms as usize).map(move |slot| (job, slot))
        };
        (0..self.triggers as u32).flat_map(of_job)
    }
}

pub(super) async fn run(
    cluster: &mut Cluster,
    scratch: &Scratch,
    setup: &Setup,
    load: &Load,
    figures: &mut Figures,
) -> Result<()> {
    ensure!(scratch.is_on_a_server() || !load.open_transaction, "--open-transaction takes PostgreSQL or MySQL");
    ensure!(scratch.is_postgres() || load.history == 0, "--history takes PostgreSQL");
    let rota =
        Rota { triggers: setup.triggers.into(), every_ms: i64::from(setup.triggers) * 1_000 / i64::from(load.rate) };
    ensure!(rota.every_ms >= 100, "each trigger would fire more than ten times a second; raise --triggers");
    let kept = load.history.div_ceil(setup.triggers);
    let job = |number| jobs::job(number).with(|job| job.history = Some(Retention { count: kept, days: 0 }));
    let took = jobs::register(&cluster.client, "jobs", 0..setup.triggers, job).await?;
    if kept > 0 {
        output::note(format_args!("writing {} executions into history", kept * setup.triggers));
        scratch.invent_history(jobs::GROUP, kept).await?;
    }
    let workers = cluster.start_workers(setup).await?;
    obstruct(cluster, load).await?;
    let trigger = |job, start| {
        TriggerSpec::every(format!("{}ms", rota.every_ms))
            .start(start + SignedDuration::from_millis(rota.offset_ms(job)))
    };
    let start = jobs::arm(&cluster.client, setup.triggers, took, trigger).await?;

    let _open = if load.open_transaction { Some(scratch.leave_a_transaction_open().await?) } else { None };
    let period = Duration::from_secs(load.seconds.into()) / PERIODS;
    let mut samples = Vec::new();
    tokio::time::sleep(Timestamp::now().duration_until(start).try_into().unwrap_or_default()).await;
    let before = cluster.processor_time();
    for number in 1..=PERIODS {
        tokio::time::sleep(Timestamp::now().duration_until(start + period * number).try_into().unwrap_or_default())
            .await;
        cluster.check_alive()?;
        output::note(format_args!("  {:.0?}: {} have run", period * number, cluster.handled()));
        let hot_mib = scratch.hot_bytes().await?.map(|bytes| rounded(bytes as f64 / f64::from(1 << 20)));
        samples.push((cluster.memory_mib("VmRSS"), hot_mib));
    }
    let after = cluster.processor_time();
    let handled = cluster.handled();
    tokio::time::sleep(AFTERMATH).await;
    let status = cluster.client.get_cluster_status(()).await?;
    let from_ms = start.as_millisecond();
    let to_ms = (start + period * PERIODS).as_millisecond();
    let mut runs = cluster.collect_runs().await?;
    runs.retain(|run| run.slot_ms < to_ms);

    figures.add_rounded("firings_per_s", runs.len() as f64 / f64::from(load.seconds));
    processor::add(figures, before, after, handled);
    tally::add(figures, &runs, rota.slots(from_ms, to_ms));
    figures
        .add("leases_lost", workers.iter().filter(|id| status.workers.iter().all(|worker| worker.id != **id)).count());
    figures.add("rss_mib_per_node", cluster.memory_mib("VmHWM"));
    let periods = samples.into_iter().zip(0..).map(|((rss_mib, hot_mib), number)| {
        let within = runs.iter().filter(|run| (run.slot_ms - from_ms) / period.as_millis() as i64 == number);
        json!({"late_p99_ms": tally::lateness(within, [0.99])[0], "rss_mib": rss_mib, "hot_tables_mib": hot_mib})
    });
    figures.add("periods", periods.collect::<Vec<_>>());
    Ok(())
}

async fn obstruct(cluster: &mut Cluster, load: &Load) -> Result<()> {
    let past = Timestamp::from_second(Timestamp::now().as_second() / 60 * 60 - 60)?;
    let unoffered =
        |number| JobSpec::new(format!("unoffered/{number}"), jobs::CLASS, "absent").trigger(TriggerSpec::at(past));
    jobs::register(&cluster.client, "jobs that no worker can run", 0..load.unoffered, unoffered).await?;
    let held = load.held.div_ceil(BEHIND_EACH_JOB);
    let minutely = || TriggerSpec::cron("0 * * * * ?").with(|trigger| trigger.paused = Some(true));
    let job = |number| JobSpec::new(format!("held/{number}"), jobs::CLASS, jobs::HOLD).trigger(minutely());
    jobs::register(&cluster.client, "jobs that never end", 0..held, job).await?;
    for number in 0..held {
        let from_time = Some(to_proto(past - SignedDuration::from_mins(i64::from(BEHIND_EACH_JOB) - 1)));
        let to_time = Some(to_proto(past));
        cluster
            .client
            .backfill_job(BackfillJobRequest {
                job: format!("held/{number}"),
                from_time,
                to_time,
                ..Default::default()
            })
            .await?;
    }
    let all = u64::from(load.unoffered + held * BEHIND_EACH_JOB);
    cluster.wait_until("they all wait", |status| status.waiting_count + status.running_count == all).await.map(drop)
}
