//! `horolog import`: another scheduler's jobs as a manifest.

mod summary;
mod worker_file;

use std::{fs::File, path::PathBuf};

use anyhow::{Context, Result};
use clap::error::ErrorKind;
use horolog_core::manifest;
use horolog_import::{Format, Import, ReadError, quartz::db};
use horolog_schedule::Zone;

use crate::output;

const EXAMPLES: &str = "\
Examples:
  horolog import quartz-db postgres://quartz@db/app --jvm-zone Asia/Shanghai > jobs.yaml
  horolog import quartz-xml quartz_jobs.xml --zone Europe/Oslo > jobs.yaml
  crontab -l | horolog import crontab - --zone UTC --worker-file ~/worker.yaml > jobs.yaml

The manifest goes to standard output. Warnings and a summary go to standard error.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, subcommand_value_name = "SOURCE", subcommand_help_heading = "Sources")]
pub struct Args {
    #[command(subcommand)]
    source: Source,
}

#[derive(clap::Subcommand)]
enum Source {
    /// A live Quartz JDBC store on PostgreSQL, MySQL or MariaDB, which is only read
    QuartzDb(StoreArgs),
    /// quartz_jobs.xml or quartz_data.xml, of Quartz or Quartz.NET
    QuartzXml(FileArgs),
    /// AutoTask.xml, of a .NET Windows service
    Autotask(FileArgs),
    /// A Jobs file, of a .NET Windows service
    JobSetting(FileArgs),
    /// A user's crontab
    Crontab {
        #[command(flatten)]
        file: FileArgs,
        /// Where to write the worker file that holds the commands
        #[arg(long, value_name = "PATH")]
        worker_file: Option<PathBuf>,
    },
    /// A table with job_group, job_name, job_class, job_method, job_arguments and cron_expression
    Csv(FileArgs),
}

#[derive(clap::Args)]
struct StoreArgs {
    /// postgres://USER:PASSWORD@HOST:PORT/DATABASE, or the same with mysql:// or mariadb://
    url: String,
    /// The time zone of the JVM that runs Quartz, which its tables do not record
    #[arg(long, value_name = "ZONE")]
    jvm_zone: Zone,
    /// Quartz's instanceName, where several schedulers share the tables
    #[arg(long, value_name = "NAME")]
    scheduler: Option<String>,
    /// Quartz's tablePrefix, which may start with a schema
    #[arg(long, value_name = "PREFIX", default_value = "QRTZ_")]
    table_prefix: String,
    /// Only the jobs of this group; may be repeated
    #[arg(long = "group", value_name = "GROUP")]
    groups: Vec<String>,
}

#[derive(clap::Args)]
struct FileArgs {
    /// The file, or - for standard input
    file: PathBuf,
    /// The old scheduler's time zone; required wherever the file names none
    #[arg(long)]
    zone: Option<Zone>,
}

pub async fn run(args: Args) -> Result<()> {
    let import = match &args.source {
        Source::QuartzDb(store) => store.read().await?,
        Source::QuartzXml(file) => file.read(Format::QuartzXml)?,
        Source::Autotask(file) => file.read(Format::AutoTask)?,
        Source::JobSetting(file) => file.read(Format::JobSetting)?,
        Source::Crontab { file, .. } => file.read(Format::Crontab)?,
        Source::Csv(file) => file.read(Format::Csv)?,
    };
    let manifest = manifest::to_yaml(&import.definitions)?;
    let worker_path = match &args.source {
        Source::Crontab { worker_file, .. } => worker_file.as_deref(),
        _ => None,
    };
    if let Some((path, text)) = worker_path.zip(import.worker_file.as_deref()) {
        worker_file::write(path, text)?;
    }
    output::raw(manifest)?;
    summary::print(&import, worker_path);
    Ok(())
}

impl StoreArgs {
    async fn read(&self) -> Result<Import> {
        let options = db::Options {
            jvm_zone: self.jvm_zone.clone(),
            scheduler: self.scheduler.clone(),
            table_prefix: self.table_prefix.clone(),
            groups: self.groups.clone(),
        };
        Ok(db::read(&self.url, &options).await?)
    }
}

impl FileArgs {
    fn read(&self, format: Format) -> Result<Import> {
        let (name, zone) = (self.file.display().to_string(), self.zone.as_ref());
        let outcome = if name == "-" {
            horolog_import::read(format, "standard input", std::io::stdin().lock(), zone)
        } else {
            let file = File::open(&self.file).with_context(|| format!("{name}: cannot open it"))?;
            horolog_import::read(format, &name, file, zone)
        };
        match outcome {
            // A missing option is a wrong call, though only the file can show that it is needed.
            Err(error @ ReadError::ZoneRequired { .. }) => {
                clap::Error::raw(ErrorKind::MissingRequiredArgument, format!("{error}\n")).exit()
            }
            outcome => Ok(outcome?),
        }
    }
}
