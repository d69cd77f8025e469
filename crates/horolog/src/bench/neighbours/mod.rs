//! `horolog bench neighbours`: how long a quiet job waits beside each kind of bad input from another group.

mod cases;
mod node;
mod quiet;

mod scene;
mod verdict;

use std::{fmt, time::Duration};

use anyhow::{Context, Result, anyhow, ensure};
use clap::{ValueEnum, value_parser};
use horolog_store::Scratch;

use self::{cases::Case, scene::Scene, verdict::Verdict};
use crate::{
    output::{self, Format},
    shutdown,
};

/// For all that a case does, so that it ends whatever the node does.
const LONGEST_CASE: Duration = Duration::from_secs(180);
const LOG_LINES_SHOWN: usize = 3;

const EXAMPLES: &str = "\
Examples:
  horolog bench neighbours --database postgres://horolog@db/horolog
  horolog bench neighbours --database sqlite:horolog.db --case burst --case catch-up --scale 10

Each case gets a new schema and a new node, beside a job that is due twice a second. It fails if that job waits over 2 s,
if the node takes over 512 MiB, or if the bad input does not come to its right end. The exit status is then 1.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// postgres://USER@HOST/DATABASE, mysql://USER@HOST/DATABASE or sqlite:PATH
    #[arg(long, env = "HOROLOG_DATABASE_URL", hide_env_values = true, value_name = "URL")]
    database: String,
    /// Run only this case; it may be repeated
    #[arg(long = "case", value_name = "NAME")]
    cases: Vec<Case>,
    /// Shrink the cases to this part of their sizes
    #[arg(long, default_value_t = 100, value_name = "PERCENT", value_parser = value_parser!(u32).range(1..=100))]
    scale: u32,
    /// Report waits without judging them, and allow a minute for whatever should happen sooner
    #[arg(long)]
    untimed: bool,
}

/// The error of a case that cannot be set up here, with the reason.
#[derive(Debug)]
struct Skipped(String);

impl fmt::Display for Skipped {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for Skipped {}

pub async fn run(args: &Args, format: Format) -> Result<()> {
    let interrupted = shutdown::on_signal()?;
    let cases = if args.cases.is_empty() { Case::value_variants() } else { &args.cases };
    let mut verdicts = Vec::new();
    for &case in cases {
        output::note(format_args!("{case}"));
        let verdict = match create_scratch(case, &args.database).await {
            Ok(scratch) => {
                let measured = interrupted.run_until_cancelled(Box::pin(measure(case, &scratch, args))).await;
                super::clean_up(scratch).await;
                measured.context("interrupted")?
            }
            Err(error) => Err(error),
        };
        verdicts.push(match verdict {
            Ok(verdict) => verdict,
            Err(error) => Verdict::skipped(case, error.downcast::<Skipped>()?.0),
        });
    }
    format.list(&verdicts, "no case was run", Verdict::HEADINGS, Verdict::row, Verdict::object)?;
    let failed = verdicts.iter().filter(|verdict| verdict.has_failed()).count();
    ensure!(failed == 0, "{failed} of {} cases failed", verdicts.len());
    Ok(())
}

async fn create_scratch(case: Case, database: &str) -> Result<Scratch> {
    if case.needs_a_server() && database.trim().starts_with("sqlite:") {
        return Err(Skipped("it takes PostgreSQL".to_owned()).into());
    }
    if case == Case::Latin1 {
        return Ok(Scratch::create_in_latin1(database).await.map_err(|error| Skipped(error.to_string()))?);
    }
    Ok(Scratch::create(database).await?)
}

async fn measure(case: Case, scratch: &Scratch, args: &Args) -> Result<Verdict> {
    let scene = Scene::new(scratch, args)?;
    let playing = async {
        let ending = tokio::time::timeout(LONGEST_CASE, case.play(&scene)).await;
        let ending = ending.unwrap_or_else(|_| Err(anyhow!("it did not end within {LONGEST_CASE:?}")));
        // What a case leaves behind may do its harm only afterwards.
        let aftermath = scene.watch_aftermath().await;
        ending.and_then(|ending| aftermath.map(|()| ending))
    };
    let ending = tokio::select! {
        ending = playing => ending,
        mishap = scene.node.watch() => Err(mishap),
    };
    let waits = scene.quiet.waits();
    let peak_mib = scene.node.peak_mib();
    scene.close().await?;
    let ending = match ending {
        Err(error) if error.is::<Skipped>() => return Err(error),
        ending => ending,
    };
    let verdict = Verdict::judge(case, ending, waits, peak_mib, args.untimed);
    if verdict.has_failed() {
        let log = scene.node.log();
        let lines: Vec<_> = log.lines().collect();
        for line in &lines[lines.len().saturating_sub(LOG_LINES_SHOWN)..] {
            output::note(format_args!("  the node said: {line:.300}"));
        }
    }
    Ok(verdict)
}
