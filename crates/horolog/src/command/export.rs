//! `horolog export`

use anyhow::{Context, Result};
use horolog_client::Client;
use horolog_core::{
    definition::{Definitions, GroupInput, JobInput},
    manifest,
};
use horolog_proto::convert;

use crate::{
    connect,
    output::{self, Format},
    pages,
};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  horolog export > jobs.yaml
  horolog export --with-state | horolog apply -f - --server https://new.example.com:7460")]
pub struct Args {
    /// Only this group's jobs, with every calendar
    #[arg(long, value_parser = super::name)]
    group: Option<String>,
    /// Write each job's present state as its `initial_state`
    #[arg(long)]
    with_state: bool,
    #[command(flatten)]
    connection: connect::Args,
}

pub async fn run(args: Args, format: Format) -> Result<()> {
    let definitions = fetch(&args.connection.client()?, &args).await?;
    match format {
        // The writer escapes control characters itself.
        Format::Table => output::raw(manifest::to_yaml(&definitions)?),
        Format::Json => output::json(&manifest::to_json(&definitions)?),
    }
}

/// Sorted here, since databases differ in how they order names.
async fn fetch(client: &Client, args: &Args) -> Result<Definitions> {
    let mut definitions = Definitions::default();
    for mut job in pages::jobs(client, args.group.as_deref().unwrap_or_default()).await? {
        let key = format!("{}/{}", job.group, job.name);
        job.triggers = pages::triggers_of(client, &job).await?;
        if args.with_state {
            job.initial_state_json = client.get_job(&key).await?.state_json;
        }
        let job = convert::job_from_proto(job).with_context(|| format!("cannot export job {key}"))?;
        definitions.jobs.push(tidy(job));
    }
    for calendar in pages::calendars(client).await? {
        let failure = format!("cannot export calendar {}", calendar.name);
        definitions.calendars.push(convert::calendar_from_proto(calendar).context(failure)?);
    }
    for group in pages::groups(client).await? {
        if group.paused() && args.group.as_ref().is_none_or(|only| *only == group.name) {
            definitions.groups.push(GroupInput { name: group.name, paused: Some(true) });
        }
    }
    definitions.jobs.sort_by(|a, b| a.key.cmp(&b.key));
    definitions.calendars.sort_by(|a, b| a.name.cmp(&b.name));
    definitions.groups.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(definitions)
}

/// Drops `paused: false`, with which every later apply would undo an operator's pause.
fn tidy(mut job: JobInput) -> JobInput {
    job.paused.take_if(|paused| !*paused);
    job.initial_state.take_if(|state| state == "null");
    for trigger in &mut job.triggers {
        trigger.paused.take_if(|paused| !*paused);
    }
    job.triggers.sort_by(|a, b| a.key.cmp(&b.key));
    job
}
