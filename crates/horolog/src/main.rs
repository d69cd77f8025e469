//! The `horolog` binary: server, worker and client.

mod apply;
mod bench;
mod command;
mod connect;
mod import;
mod logging;
mod output;
mod pages;
mod serve;
mod shutdown;
mod spool;
mod token_file;
mod watch;
mod worker;

use std::{process::ExitCode, time::Duration};

use anyhow::{Context, Result};
use clap::{
    CommandFactory, Parser,
    error::{ContextKind, ContextValue},
};

/// A firing is mostly small allocations, for which this is faster than the system's.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A clustered scheduler with Quartz's model
#[derive(Parser)]
#[command(version, max_term_width = 120, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// How to print results; json is one object a line
    #[arg(short, long, global = true, value_name = "FORMAT", default_value = "table", help_heading = "Output")]
    output: output::Format,
    /// How to write logs, on standard error; HOROLOG_LOG sets their level
    #[arg(long, global = true, env = "HOROLOG_LOG_FORMAT", hide_env_values = true, value_name = "FORMAT")]
    #[arg(default_value = "text", help_heading = "Output")]
    log_format: logging::Format,
}

const EXAMPLES: &str = "\
Examples:
  horolog serve --apply jobs.yaml --worker worker.yaml    a server and a worker in one process
  horolog next '0 30 2 LW * ?' --zone Asia/Shanghai       when would this fire?
  horolog job list
  horolog why orders/sync --at 2h                         why didn't it run two hours ago?

The exit status is 1 for a failure or a refusal, and 2 for a wrong call.";

#[derive(clap::Subcommand)]
enum Command {
    /// Run a node
    Serve(serve::Args),
    /// Run the commands and web applications that a worker file offers
    Worker(worker::Args),
    /// Create and change the jobs, triggers, calendars and pools that a manifest lists
    Apply(command::apply::Args),
    /// Print every job, trigger, calendar and pool as a manifest
    Export(command::export::Args),
    /// Print another scheduler's jobs as a manifest; needs no server
    Import(import::Args),
    /// Say when a cron expression or a manifest's triggers would fire; needs no server
    Next(command::next::Args),
    /// List, run, pause and delete jobs
    #[command(alias = "jobs")]
    Job(command::job::Args),
    /// List, pause and delete triggers
    #[command(alias = "triggers")]
    Trigger(command::trigger::Args),
    /// List and pause groups
    #[command(alias = "groups")]
    Group(command::group::Args),
    /// List and delete calendars
    #[command(alias = "calendars")]
    Calendar(command::calendar::Args),
    /// List pools with their use, and delete them
    #[command(alias = "pools")]
    Pool(command::pool::Args),
    /// Read history and logs; cancel and retry executions
    #[command(alias = "executions")]
    Execution(command::execution::Args),
    /// Say what became of a slot, and why
    Why(command::why::Args),
    /// List nodes, workers, and what is overdue, waiting or set aside
    Status(command::status::Args),
    /// Drop something that `status` lists as set aside
    Dismiss(command::dismiss::Args),
    /// Create, list and revoke tokens
    #[command(alias = "tokens")]
    Token(command::token::Args),
    /// List who changed, paused, ran or cancelled what, newest first
    Audit(command::audit::Args),
    /// Copy an SQLite database, even while its node runs
    Backup(command::backup::Args),
    /// Move a stopped installation to another database, such as from SQLite to PostgreSQL
    Copy(command::copy::Args),
    /// Measure what a database can fire, with nodes and workers of its own
    Bench(bench::Args),
    /// Print the JSON Schema of a manifest or a worker file, for an editor
    Schema(command::schema::Args),
    /// Print a script that completes commands in a shell
    #[command(after_help = "Example:\n  source <(horolog completions bash)")]
    Completions {
        /// The shell that will read it
        shell: clap_complete::Shell,
    },
}

async fn run(command: Command, format: output::Format) -> Result<()> {
    match command {
        Command::Serve(args) => serve::run(args, shutdown::on_signal()?).await,
        Command::Worker(args) => worker::main(args, format).await,
        Command::Apply(args) => command::apply::run(args, format).await,
        Command::Export(args) => command::export::run(args, format).await,
        Command::Import(args) => import::run(args).await,
        Command::Next(args) => command::next::run(args, format),
        Command::Job(args) => command::job::run(args, format).await,
        Command::Trigger(args) => command::trigger::run(args, format).await,
        Command::Group(args) => command::group::run(args, format).await,
        Command::Calendar(args) => command::calendar::run(args, format).await,
        Command::Pool(args) => command::pool::run(args, format).await,
        Command::Execution(args) => command::execution::run(args, format).await,
        Command::Why(args) => command::why::run(args, format).await,
        Command::Status(args) => command::status::run(args, format).await,
        Command::Dismiss(args) => command::dismiss::run(args, format).await,
        Command::Token(args) => command::token::run(args, format).await,
        Command::Audit(args) => command::audit::run(args, format).await,
        Command::Backup(args) => command::backup::run(args, format).await,
        Command::Copy(args) => command::copy::run(args, format).await,
        Command::Bench(args) => bench::run(args, format).await,
        Command::Schema(args) => command::schema::run(args),
        Command::Completions { shell } => completions(shell),
    }
}

fn completions(shell: clap_complete::Shell) -> Result<()> {
    // Into memory first: the generator panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "horolog", &mut script);
    output::raw(script)
}

/// A database's URL that has lost its flag would be repeated with its password, into a container's log for one.
fn without_urls(mut wrong_call: clap::Error) -> clap::Error {
    for kind in [ContextKind::InvalidArg, ContextKind::InvalidSubcommand] {
        if let Some(ContextValue::String(word)) = wrong_call.get(kind)
            && let Some((scheme, _)) = word.split_once("://")
        {
            wrong_call.insert(kind, ContextValue::String(format!("{scheme}://…")));
        }
    }
    wrong_call
}

fn main() -> ExitCode {
    if let Some(outcome) = worker::serve_as_supervisor() {
        return if outcome.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE };
    }
    let cli = Cli::try_parse().unwrap_or_else(|wrong_call| without_urls(wrong_call).exit());
    let log_format = cli.log_format;
    let Err(error) = start(cli) else { return ExitCode::SUCCESS };
    if error.is::<output::ClosedPipe>() {
        return ExitCode::SUCCESS;
    }
    if log_format == logging::Format::Json && tracing::enabled!(tracing::Level::ERROR) {
        tracing::error!("{error:#}");
    } else {
        for line in format!("{error:#}").lines() {
            output::note(format_args!("error: {line}"));
        }
    }
    ExitCode::FAILURE
}

fn start(cli: Cli) -> Result<()> {
    logging::start(cli.log_format)?;
    #[allow(deprecated, reason = "its successor needs more than a C compiler to build")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let runtime = tokio::runtime::Runtime::new().context("cannot start threads")?;
    let outcome = runtime.block_on(Box::pin(run(cli.command, cli.output)));
    // Dropping it would wait without end for a blocked read or name lookup.
    runtime.shutdown_timeout(Duration::from_secs(1));
    outcome
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_arguments_clash() {
        Cli::command().debug_assert();
    }

    #[test]
    fn every_command_and_argument_has_help() {
        let mut commands = vec![Cli::command()];
        while let Some(command) = commands.pop() {
            assert!(command.get_about().is_some(), "{command}");
            for arg in command.get_arguments() {
                assert!(arg.get_help().is_some(), "{command}: {}", arg.get_id());
            }
            commands.extend(command.get_subcommands().cloned());
        }
    }
}
