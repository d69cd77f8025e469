//! Registering definitions. A job commits together with its triggers.

mod jobs;

use std::collections::{BTreeMap, BTreeSet};

use horolog_core::{
    definition::{Definitions, JobInput, Kind, Owner, TriggerInput, TriggerPlace},
    job::Registered,
    key::Key,
    pause::Switch,
    refusal::Refusal,
    route::Need,
};

use crate::{
    Result, Store,
    audit::Deed,
    calendars::CALENDARS_LOCK,
    db::{Mode, Tx},
};

const DEFINITIONS_AT_ONCE: usize = 1_000;

#[derive(Clone, Debug, Default)]
pub struct Writing {
    pub owner: Owner,
    pub actor: String,
    pub validate_only: bool,
}

/// What is to be registered of one job.
#[derive(Debug)]
pub(crate) struct Unit<'a> {
    pub key: &'a Key,
    /// With its place among the definitions. Without it, the job must exist.
    pub job: Option<(usize, &'a JobInput)>,
    pub triggers: Vec<(TriggerPlace, &'a TriggerInput)>,
}

/// In the order of their keys, so that two writers meet on the same one first and cannot deadlock.
pub(crate) fn units(definitions: &Definitions) -> Vec<Unit<'_>> {
    let mut units = BTreeMap::new();
    for (index, input) in definitions.jobs.iter().enumerate() {
        units.insert(&input.key, Unit { key: &input.key, job: Some((index, input)), triggers: Vec::new() });
    }
    for (place, input) in definitions.all_triggers() {
        let alone = || Unit { key: &input.job, job: None, triggers: Vec::new() };
        units.entry(&input.job).or_insert_with(alone).triggers.push((place, input));
    }
    units.into_values().collect()
}

/// There is always at least one.
fn chunks<'a, 'b>(mut units: &'a [Unit<'b>]) -> Vec<&'a [Unit<'b>]> {
    let mut chunks = Vec::new();
    while chunks.is_empty() || !units.is_empty() {
        let mut size = 0;
        let fitting = units.iter().take_while(|unit| {
            let before = size;
            size += 1 + unit.triggers.len();
            before < DEFINITIONS_AT_ONCE
        });
        let (chunk, rest) = units.split_at(fitting.count());
        chunks.push(chunk);
        units = rest;
    }
    chunks
}

/// All faults together, or else the first other refusal.
fn joined(refusals: Vec<(&Key, Refusal)>) -> Result<(), Refusal> {
    let mut faults = Vec::new();
    for (_, refusal) in refusals {
        match refusal {
            Refusal::Invalid(more) => faults.extend(more),
            other => return Err(other),
        }
    }
    if faults.is_empty() { Ok(()) } else { Err(Refusal::Invalid(faults)) }
}

impl Store {
    /// The definitions must have been admitted.
    pub async fn define(&self, definitions: &Definitions, writing: &Writing) -> Result<Registered> {
        let units = units(definitions);
        let chunks = chunks(&units);
        if writing.validate_only || chunks.len() > 1 {
            let trial = transact!(self, Mode::Read, |tx| tx.define(Some(definitions), &units, writing))?;
            if writing.validate_only {
                return Ok(trial);
            }
        }
        let mut all = Registered::default();
        for (number, chunk) in chunks.into_iter().enumerate() {
            let shared = (number == 0).then_some(definitions);
            let mut done = transact!(self, Mode::Change, |tx| tx.define(shared, chunk, writing))?;
            all.changes.append(&mut done.changes);
            all.warnings.append(&mut done.warnings);
        }
        Ok(all)
    }
}

impl Tx {
    /// `shared` brings the calendars and groups.
    async fn define(
        &mut self,
        shared: Option<&Definitions>,
        units: &[Unit<'_>],
        writing: &Writing,
    ) -> Result<Registered> {
        let mut by = Registered { owner: writing.owner.clone(), actor: writing.actor.clone(), ..Registered::default() };
        self.define_calendars(shared.map_or(&[], |shared| &shared.calendars), &mut by).await?;
        self.hold_calendars(units).await?;
        let groups = shared.iter().flat_map(|shared| &shared.groups);
        let switches: Vec<_> = groups.filter_map(|group| Some((&*group.name, Switch::stated(group.paused?)))).collect();
        for (name, switch) in self.switch_groups(&switches, &writing.actor).await? {
            by.note(Kind::Group, name, switch.effect());
        }
        self.audit(&writing.actor, by.changes.iter().map(Deed::of_change).collect()).await?;
        joined(self.define_jobs(units, &[], &mut by).await?)?;
        if writing.validate_only {
            by.warnings.extend(self.unoffered(units).await?);
        }
        Ok(by)
    }

    /// Keeps the calendars as they are until the transaction ends, if any of the triggers has one.
    pub(crate) async fn hold_calendars(&mut self, units: &[Unit<'_>]) -> Result<()> {
        if units.iter().flat_map(|unit| &unit.triggers).any(|(_, input)| input.spec.timing.calendar.is_some()) {
            self.lock_name(CALENDARS_LOCK, true).await?;
            self.load_calendars().await?;
        }
        Ok(())
    }

    async fn unoffered(&mut self, units: &[Unit<'_>]) -> Result<BTreeSet<String>> {
        let offers = self.offers().await?;
        let mut warnings = BTreeSet::new();
        for (unit, (_, input)) in units.iter().filter_map(|unit| Some((unit, unit.job?))) {
            let of_triggers = unit.triggers.iter().map(|(_, trigger)| trigger.spec.overrides.handler(&input.spec));
            for handler in of_triggers.chain(unit.triggers.is_empty().then(|| input.spec.handler.clone())) {
                let need = Need { handler, labels: input.spec.labels.clone() };
                if !offers.iter().any(|offer| offer.serves(&need, &unit.key.group)) {
                    warnings.insert(format!("no live worker offers {need}; its executions would wait for one"));
                }
            }
        }
        Ok(warnings)
    }
}
