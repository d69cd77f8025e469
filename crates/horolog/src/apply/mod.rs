//! Makes the server hold what a manifest says.

mod prune;
mod split;

use std::{collections::HashSet, io, path::Path};

use anyhow::{Context, Result};
use horolog_client::{
    Client,
    proto::{BatchUpsertRequest, BatchUpsertResponse, Change, Effect},
};
use horolog_core::{
    manifest::{Manifest, yaml::Source},
    violation::Violation,
};
use split::Part;

use crate::output::words;

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub dry_run: bool,
    pub prune: bool,
}

/// What an apply did or, in a dry run, would do.
#[derive(Debug, Default)]
pub struct Report {
    pub changes: Vec<Change>,
    pub warnings: Vec<String>,
}

impl Report {
    /// Such as "2 created, 1 updated".
    pub fn summary(&self) -> String {
        let effects = [Effect::Created, Effect::Updated, Effect::Paused, Effect::Resumed, Effect::Deleted];
        let counts = effects.into_iter().filter_map(|effect| {
            let count = self.changes.iter().filter(|change| change.effect() == effect).count();
            (count > 0).then(|| format!("{count} {}", words::variant(effect.as_str_name(), "EFFECT_")))
        });
        if self.changes.is_empty() { "no changes".to_owned() } else { words::joined(counts) }
    }

    fn add(&mut self, reply: BatchUpsertResponse) {
        self.changes.extend(reply.changes);
        self.warnings.extend(reply.warnings);
    }

    /// Parts share calendars and handlers, and so what is said of them.
    fn drop_repeats(&mut self) {
        let (mut changes, mut warnings) = (HashSet::new(), HashSet::new());
        self.changes.retain(|change| changes.insert(change.clone()));
        self.warnings.retain(|warning| warnings.insert(warning.clone()));
    }
}

/// Reads a manifest, from standard input if the path is `-`, with every check that needs no server.
pub fn check_file(path: &Path) -> Result<Manifest> {
    if path == Path::new("-") {
        return Ok(Manifest::parse(Source::read("stdin", io::stdin())?)?);
    }
    Ok(Manifest::read_file(path)?)
}

/// A manifest that is refused changes nothing. The error then has a line for each fault.
pub async fn apply_file(client: &Client, path: &Path, options: Options) -> Result<Report> {
    let path = path.to_owned();
    // A large file takes long enough to read that a server's other tasks must not wait for it.
    let (manifest, parts) = tokio::task::spawn_blocking(move || {
        let manifest = check_file(&path)?;
        let parts = split::split(&manifest.definitions, split::BATCH).map_err(|fault| manifest.locate(vec![fault]))?;
        anyhow::Ok((manifest, parts))
    })
    .await??;

    let mut report = Report::default();
    // The server checks a batch before it writes any of it, so a single one needs no rehearsal.
    if options.dry_run || parts.len() > 1 {
        report = rehearse(client, &manifest, &parts).await?;
    }
    if !options.dry_run {
        report = Report::default();
        for (done, part) in parts.iter().enumerate() {
            let reply = send(client, part, false).await;
            let reply = reply.and_then(|reply| reply.map_err(|faults| manifest.locate(faults).into()));
            report.add(match done {
                0 => reply?,
                _ => {
                    reply.with_context(|| format!("only {done} of {} parts were applied; apply again", parts.len()))?
                }
            });
        }
    }
    if options.prune {
        let pruned = prune::prune(client, &manifest.definitions, options.dry_run, &mut report).await;
        pruned.context(if options.dry_run { "cannot tell what to prune" } else { "applied, but pruning stopped" })?;
    }
    report.drop_repeats();
    Ok(report)
}

async fn rehearse(client: &Client, manifest: &Manifest, parts: &[Part]) -> Result<Report> {
    let (mut report, mut faults) = (Report::default(), Vec::new());
    for part in parts {
        match send(client, part, true).await? {
            Ok(reply) => report.add(reply),
            Err(found) => faults.extend(found),
        }
    }
    if faults.is_empty() { Ok(report) } else { Err(manifest.locate(faults).into()) }
}

/// The inner error holds the faults that the server found, by their paths in the manifest.
async fn send(
    client: &Client,
    part: &Part,
    validate_only: bool,
) -> Result<Result<BatchUpsertResponse, Vec<Violation>>> {
    let request = BatchUpsertRequest { from_manifest: true, validate_only, ..part.request.clone() };
    match client.batch_upsert(request).await {
        Ok(reply) => Ok(Ok(reply)),
        Err(error) if error.violations().is_empty() => Err(error.into()),
        Err(error) => {
            let faults = error.violations().iter();
            Ok(Err(faults.map(|fault| Violation::new(part.manifest_path(&fault.field), &fault.description)).collect()))
        }
    }
}
