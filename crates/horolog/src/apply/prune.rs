//! Deletes what a manifest once defined and this one no longer lists, within the groups that this one names.

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;
use horolog_client::{
    Client, Code, Error,
    proto::{Change, DeleteJobRequest, DeleteTriggerRequest, Effect, Kind, Owner, OwnerKind, Trigger},
};
use horolog_core::{definition::Definitions, key::Key};

use super::Report;
use crate::pages;

pub async fn prune(client: &Client, listed: &Definitions, dry_run: bool, report: &mut Report) -> Result<()> {
    let jobs: HashSet<&Key> = listed.jobs.iter().map(|job| &job.key).collect();
    let triggers: HashSet<&Key> = listed.all_triggers().map(|(_, trigger)| &trigger.key).collect();
    let groups = listed.groups.iter().map(|group| &group.name);
    let groups: BTreeSet<&String> = jobs.iter().map(|job| &job.group).chain(groups).collect();

    for group in groups {
        for job in pages::jobs(client, group).await? {
            let key = Key::new(&job.group, &job.name);
            if jobs.contains(&key) {
                continue;
            }
            let mut attached = pages::triggers_of(client, &job).await?;
            // In a dry run, a trigger that the manifest moves to another job is still here.
            attached.retain(|trigger| !triggers.contains(&trigger_key(trigger)));
            let (own, foreign): (Vec<_>, Vec<_>) = attached.into_iter().partition(|trigger| is_own(&trigger.owner));
            let whole_job = is_own(&job.owner) && foreign.is_empty();

            if whole_job {
                if !dry_run {
                    let request = DeleteJobRequest { job: key.to_string(), version: job.version };
                    unless_gone(client.delete_job(request).await)?;
                }
                report.changes.push(deleted(Kind::Job, &key));
            } else if let (true, Some(other)) = (is_own(&job.owner), foreign.first()) {
                let other = trigger_key(other);
                report.warnings.push(format!(
                    "job {key} stays, since its trigger {other} is not a manifest's; `horolog job delete` removes both"
                ));
            }
            for trigger in own {
                let key = trigger_key(&trigger);
                if !dry_run && !whole_job {
                    let request = DeleteTriggerRequest { trigger: key.to_string(), version: trigger.version };
                    unless_gone(client.delete_trigger(request).await)?;
                }
                report.changes.push(deleted(Kind::Trigger, &key));
            }
        }
    }
    Ok(())
}

fn is_own(owner: &Option<Owner>) -> bool {
    owner.as_ref().is_some_and(|owner| owner.kind() == OwnerKind::Manifest)
}

fn trigger_key(trigger: &Trigger) -> Key {
    Key::new(&trigger.group, &trigger.name)
}

fn deleted(kind: Kind, key: &Key) -> Change {
    Change { kind: kind.into(), target: key.to_string(), effect: Effect::Deleted.into() }
}

/// Several nodes may prune by the same manifest at once.
fn unless_gone<T>(outcome: Result<T, Error>) -> Result<(), Error> {
    outcome.map(drop).or_else(|error| if error.code() == Code::NotFound { Ok(()) } else { Err(error) })
}
