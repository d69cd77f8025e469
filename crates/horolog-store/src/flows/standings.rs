//! Finding out how upstreams stand. It locks none of them: whatever changes after it has looked brings news.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use horolog_core::{
    flow::{Graph, News, Occasion, Question, Source, Sources, Spread, Standings, Trace},
    ids::{Id, JobId, TriggerId},
    job::JobSet,
};
use jiff::Timestamp;

use super::links::Along;
use crate::{
    Result,
    db::{Indexed, Row, Sql, TableRow, Tx, among},
    jobs::rows::{self, AWAITING, SPLIT},
    tables::SkipRow,
};

/// Several triggers of a job may have skipped one slot.
const SKIPS_OF_A_SLOT: usize = 20;

/// One question of a follower.
pub(crate) struct Asked<'a> {
    pub job: JobId,
    pub upstreams: &'a [JobId],
    pub question: Question,
    /// With it, what the follower has already done for the occasion matters too.
    pub news: Option<News>,
}

/// For each job and occasion, whether even the records of successes are needed.
pub(super) type Sought = BTreeMap<(JobId, Occasion), bool>;

/// One statement for both tables, so that an execution which ends meanwhile is seen in one of them.
fn select_traces(index: Sql, of_live: Sql, of_ended: Sql, with_records: Sql) -> Sql {
    let template = format!(
        "SELECT ? AS sought, due_at, id, trigger_id, \
            CASE WHEN worker_id IS NOT NULL OR stage = {SPLIT} THEN 'running' ELSE 'waiting' END AS status, \
            CASE WHEN stage = {AWAITING} THEN 0 ELSE suspended END AS suspended, \
            CASE WHEN ? = 1 THEN record END AS record FROM executions WHERE ? \
         UNION ALL SELECT ?, due_at, id, trigger_id, status, 0, \
            CASE WHEN ? = 1 OR status <> 'succeeded' THEN record END FROM history WHERE ?"
    );
    sql!(template, index.clone(), with_records.clone(), of_live, index, with_records, of_ended)
}

fn trace(row: &Row) -> Result<Trace> {
    Ok(Trace {
        id: rows::execution_id(row)?,
        trigger: row.get("trigger_id")?,
        status: rows::status(row.text("status")?)?,
        is_suspended: row.get("suspended")?,
        record: if row.text("record")?.is_empty() { None } else { row.json("record")?.ok() },
    })
}

fn numbered(sought: &Sought) -> Vec<[i64; 4]> {
    let numbers = |(index, (&(job, occasion), &with_records)): (usize, (&(JobId, Occasion), &bool))| {
        [index as i64, job.number(), occasion.number(), with_records.into()]
    };
    sought.iter().enumerate().map(numbers).collect()
}

fn add_traces(standings: &mut Standings, sought: &Sought, found: Vec<Row>) -> Result<()> {
    let keys: Vec<_> = sought.keys().copied().collect();
    for row in found {
        standings.traces.entry(keys[row.get::<usize>("sought")?]).or_default().push(trace(&row)?);
    }
    Ok(())
}

impl Tx {
    pub(crate) async fn standings(&mut self, asked: &[Asked<'_>]) -> Result<Standings> {
        let mut standings = Standings::default();
        let mut instants = BTreeSet::new();
        for one in asked.iter().filter(|one| one.question.takes_latest) {
            instants.extend(one.upstreams.iter().map(|&upstream| (upstream, one.question.slot)));
        }
        self.find_latest_slots(&mut standings, &instants).await?;

        let mut sought = Sought::new();
        let mut slots = BTreeSet::new();
        for Asked { job, upstreams, question, news } in asked {
            for &upstream in *upstreams {
                let Some(occasion) = standings.occasion_of(upstream, *question) else { continue };
                sought.entry((upstream, occasion)).or_default();
                if let Occasion::Slot(slot) = occasion {
                    slots.insert((upstream, slot));
                }
            }
            if let Some(news) = news {
                *sought.entry((*job, question.occasion)).or_default() |= news.spread == Spread::Downstream;
            }
        }
        self.find_traces(&mut standings, &sought).await?;
        slots.retain(|&(job, slot)| standings.traces_of(job, Occasion::Slot(slot)).is_empty());
        self.explain_missing(&mut standings, &slots).await?;
        self.trace_waves(&mut standings, asked).await?;
        Ok(standings)
    }

    async fn trace_waves(&mut self, standings: &mut Standings, asked: &[Asked<'_>]) -> Result<()> {
        let mut roots = BTreeSet::new();
        let mut upstreams = BTreeSet::new();
        for one in asked.iter().filter(|one| one.upstreams.len() > 1) {
            if let Some(wave) = one.news.and_then(|news| news.wave) {
                roots.insert(wave.root);
                upstreams.extend(one.upstreams);
            }
        }
        if !roots.is_empty() {
            let graph = Graph::from_iter(self.links_leading_to(&Vec::from_iter(upstreams), Along::All).await?);
            standings.reached_from = roots.into_iter().map(|root| (root, graph.with_descendants(root))).collect();
        }
        Ok(())
    }

    pub(super) async fn find_traces(&mut self, standings: &mut Standings, sought: &Sought) -> Result<()> {
        let query = self.for_each(&numbered(sought), |[index, job, occasion, with_records]| {
            let of_live = sql!("job_id = ? AND occasion = ?", job.clone(), occasion.clone());
            select_traces(index, of_live, sql!("? = ? AND occasion = ?", Indexed::Job, job, occasion), with_records)
        });
        add_traces(standings, sought, self.rows(query).await?)
    }

    /// Of each job, at or before an instant.
    pub(crate) async fn find_latest_slots(
        &mut self,
        standings: &mut Standings,
        instants: &BTreeSet<(JobId, Timestamp)>,
    ) -> Result<()> {
        if instants.is_empty() {
            return Ok(());
        }
        let sources = self.sources_of(&Vec::from_iter(instants.iter().map(|&(job, _)| job))).await?;
        let lists: Vec<_> = instants.iter().map(|(job, instant)| [job.number(), instant.as_microsecond()]).collect();
        let recorded = self.for_each(&lists, |[job, instant]| {
            let latest = |rows: Sql| {
                let latest =
                    "(SELECT occasion FROM ? = ? AND occasion > ? AND occasion <= ? ORDER BY occasion DESC LIMIT 1)";
                sql!(latest, rows, job.clone(), Occasion::BEFORE_ALL_SLOTS, instant.clone())
            };
            let (live, ended) =
                (latest(sql!("executions WHERE job_id")), latest(sql!("history WHERE ?", Indexed::Job)));
            sql!("SELECT ? AS job_id, ? AS instant, ? AS live, ? AS ended", job, instant, live, ended)
        });
        for row in self.rows(recorded).await? {
            let (job, instant) = (row.get("job_id")?, row.get("instant")?);
            let latest = [sources.latest(job, instant), row.get("live")?, row.get("ended")?];
            standings.latest_slots.extend(latest.into_iter().flatten().max().map(|slot| ((job, instant), slot)));
        }
        Ok(())
    }

    /// For upstreams that have no execution of a slot: whether it is still to come, or was skipped.
    async fn explain_missing(&mut self, standings: &mut Standings, slots: &BTreeSet<(JobId, Timestamp)>) -> Result<()> {
        if slots.is_empty() {
            return Ok(());
        }
        standings.sources = self.sources_of(&Vec::from_iter(slots.iter().map(|&(job, _)| job))).await?;
        let mut past = BTreeSet::new();
        let mut sought = Sought::new();
        for &(job, slot) in slots {
            for behind in standings.sources.jobs_past(job, slot) {
                past.insert([behind.number(), slot.as_microsecond()]);
                sought.insert((job, Occasion::Slot(slot)), false);
            }
        }
        if sought.is_empty() {
            return Ok(());
        }
        // It may have been fired since the first look, or before the job had followers, and then has no occasion.
        let fired = self.for_each(&numbered(&sought), |[index, job, slot, with_records]| {
            let is_it = sql!("job_id = ? AND due_at = ?", job, slot);
            let halves = ["seat IS NULL", "seat IS NOT NULL"]
                .map(|half| sql!("SELECT id FROM executions WHERE ? AND ?", sql!(half), is_it.clone()));
            let of_live = sql!(
                "id IN (SELECT id FROM (?) halves) AND record NOT LIKE '{\"origin\"%'",
                Sql::join(halves, " UNION ALL ")
            );
            select_traces(index, of_live, sql!("? AND scheduled = 1", is_it), with_records)
        });
        let skips = self.for_each(&Vec::from_iter(past), |[job, slot]| {
            let spanning = "? WHERE job_id = ? AND last_slot >= ? AND first_slot + 0 <= ? ORDER BY last_slot LIMIT ?";
            sql!(spanning, SkipRow::select(), job, slot.clone(), slot, SKIPS_OF_A_SLOT)
        });
        let [fired, skips] = self.rows_at_once([fired, skips]).await?;
        add_traces(standings, &sought, fired)?;
        for row in skips {
            let row = SkipRow::read(&row)?;
            standings.sources.skips.entry(row.job_id).or_default().extend(rows::skip(&row).ok());
        }
        Ok(())
    }

    async fn sources_of(&mut self, jobs: &[JobId]) -> Result<Sources> {
        let graph = self.links_leading_to(jobs, Along::Slots).await?.into_iter().collect();
        self.sources_in(graph, jobs, &JobSet::default()).await
    }

    /// The schedules behind some jobs. The triggers that `edited` has loaded count as they are there.
    pub(super) async fn sources_in(&mut self, graph: Graph, jobs: &[JobId], edited: &JobSet) -> Result<Sources> {
        let behind = graph.with_ancestors(jobs, |link| link.takes_slots);
        let links = behind.iter().flat_map(|&job| graph.links_of(job));
        let unscheduled: HashSet<TriggerId> = links.filter(|link| link.takes_slots).map(|link| link.trigger).collect();
        let mut stored = self.find_triggers(sql!("deleted_at IS NULL AND ?", among("job_id", &behind))).await?;
        stored.retain(|&trigger| !unscheduled.contains(&trigger.id) && !edited.knows_trigger(trigger));
        let stored = self.peek(stored).await?;

        let mut sources = Sources { graph, ..Sources::default() };
        for job in stored.jobs().iter().chain(behind.iter().filter_map(|&job| edited.get(job))) {
            let scheduled =
                job.triggers.iter().filter(|trigger| trigger.definition.exists() && !trigger.spec().timing.is_after());
            sources
                .by_job
                .entry(job.id)
                .or_default()
                .extend(scheduled.map(|trigger| Source::of(job, trigger, &self.cx)));
        }
        Ok(sources)
    }
}
