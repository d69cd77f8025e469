//! Passing news to followers, and having them act on it.

use std::collections::{BTreeMap, HashMap};

use horolog_core::{
    execution::{ExecutionId, Origin},
    flow::{AgendaItem, NO_SLOT_YET, News, Occasion, Spread},
    ids::{ExecutionRef, Id, JobId, TriggerId, TriggerRef},
    job::{Case, Job, JobSet},
    limits,
};
use jiff::Timestamp;

use super::{
    Asked, agenda_row,
    attend::{Attending, Task},
};
use crate::{
    Result,
    db::{Indexed, Sql, TableRow, Tx, among, json},
    jobs::rows::AWAITING,
    tables::ExecutionRow,
};

/// The triggers' executions that await upstreams, and their slots that have not started. `seat + 0` keeps the planner
/// off the jobs' lines, which may be long.
pub(super) fn unstarted_followers(triggers: &[TriggerRef]) -> Sql {
    if triggers.is_empty() {
        return Sql::default();
    }
    sql!(
        "? WHERE ? AND occasion IS NOT NULL AND seat + 0 IS NULL AND ? AND (stage = ? OR occasion = due_at)",
        ExecutionRow::select(),
        among("job_id", triggers.iter().map(|trigger| trigger.job)),
        among("trigger_id", triggers.iter().map(|trigger| trigger.id)),
        AWAITING
    )
}

/// Each trigger's cases, by occasion.
type Cases = BTreeMap<(JobId, TriggerId), HashMap<Occasion, Case>>;

impl Tx {
    /// Puts in the place of each arrival a look for each of its share of followers.
    pub(super) async fn pass_on_arrivals(&mut self, tasks: Vec<Task>, batch: &mut Attending) -> Result<Vec<Task>> {
        let mut passed = Vec::new();
        let mut arrivals = Vec::new();
        let mut pages = Vec::new();
        for task in tasks {
            if let AgendaItem::Arrival { news, after } = task.item {
                pages.push([arrivals.len() as i64, task.row.job_id.number(), after.map_or(i64::MIN, Id::number)]);
                arrivals.push((task.row, news, Vec::new()));
            } else {
                passed.push(task);
            }
        }
        let followers = self.for_each(&pages, |[arrival, upstream, after]| {
            let page = "SELECT ? AS arrival, job_id, trigger_id FROM links WHERE upstream_id = ? AND trigger_id > ? \
                        ORDER BY trigger_id LIMIT ?";
            sql!(page, arrival, upstream, after, batch.share + 1)
        });
        for row in self.rows(followers).await? {
            let follower = TriggerRef { job: row.get("job_id")?, id: row.get("trigger_id")? };
            arrivals[row.get::<usize>("arrival")?].2.push(follower);
        }
        for (row, news, mut followers) in arrivals {
            followers.sort_by_key(|follower| follower.id);
            if followers.len() > batch.share {
                followers.pop();
                let rest = AgendaItem::Arrival { news, after: followers.last().map(|last| last.id) };
                batch.left.push(agenda_row(row.job_id, row.grp, &rest, &mut self.cx));
            }
            for follower in followers {
                let item = AgendaItem::Look { trigger: follower.id, news: Some(news) };
                let row = agenda_row(follower.job, row.grp, &item, &mut self.cx);
                // While a failure is narrowed down, each look gets a row, so that only the one at fault is set aside.
                if self.limit() == 1 { batch.left.push(row) } else { passed.push(Task { row, item }) }
            }
        }
        Ok(passed)
    }

    /// The triggers, and their [unstarted executions](unstarted_followers), must be loaded.
    pub(super) async fn look_at_followers(
        &mut self,
        jobs: &mut JobSet,
        looks: Vec<Task>,
        batch: &mut Attending,
    ) -> Result<()> {
        let cases = self.gather_cases(jobs, looks, batch).await?;
        let mut asked = Vec::new();
        for (&(job, trigger), cases) in &cases {
            let Some(trigger) = jobs.get(job).and_then(|job| job.trigger(trigger)) else { continue };
            let upstreams = &trigger.definition.ties.upstreams;
            asked.extend(cases.values().map(|case| Asked { job, upstreams, question: case.question, news: case.news }));
        }
        let standings = self.standings(&asked).await?;

        for ((id, trigger), cases) in cases {
            let Some(job) = jobs.get_mut(id) else { continue };
            let mut cases: Vec<_> = cases.into_values().collect();
            cases.sort_by_key(|case| case.question);
            let mut joined: Vec<_> =
                cases.into_iter().filter_map(|case| job.follow(case, &standings, &mut self.cx)).collect();
            joined.extend(job.tidy_followers(trigger, &mut self.cx));
            let cleared = joined.into_iter().filter_map(|number| job.recheck(number, &mut self.cx));
            batch.candidates.extend(cleared.map(|number| ExecutionRef { job: id, number }));
        }
        Ok(())
    }

    async fn gather_cases(&mut self, jobs: &JobSet, looks: Vec<Task>, batch: &mut Attending) -> Result<Cases> {
        let mut cases = Cases::new();
        for Task { row, item } in looks {
            let (AgendaItem::Look { trigger, news }, Some(job)) = (item, jobs.get(row.job_id)) else { continue };
            if let Err(refusal) = job.check_can_follow(trigger) {
                batch.set_aside(row, refusal, self.cx.now);
                continue;
            }
            let scheduled = job.trigger(trigger).map(|trigger| trigger.spec()).filter(|spec| !spec.timing.is_after());
            let earlier = match (scheduled, news) {
                (Some(spec), Some(news)) if news.origin != Origin::Schedule => {
                    self.slots_that_followed(TriggerRef { job: job.id, id: trigger }, news, spec.catch_up()).await?
                }
                _ => Vec::new(),
            };
            let own = cases.entry((job.id, trigger)).or_default();
            for case in job.cases(trigger, news, &earlier) {
                own.entry(case.question.occasion).and_modify(|own| own.merge(case)).or_insert(case);
            }
        }
        Ok(cases)
    }

    /// The slots of a trigger with a schedule that went by the slot of the news, and may have to run again for it.
    /// As after any delay, only the latest `catch_up` do.
    async fn slots_that_followed(&mut self, trigger: TriggerRef, news: News, catch_up: u32) -> Result<Vec<Timestamp>> {
        let Occasion::Slot(slot) = news.occasion else { return Ok(Vec::new()) };
        let followed = sql!(
            "SELECT due_at FROM history WHERE ? = ? AND occasion >= ? AND scheduled = 1 AND trigger_id = ? \
             AND (status = 'skipped' OR ? = 1) AND (record LIKE ? OR record LIKE ?) ORDER BY occasion DESC LIMIT ?",
            Indexed::Job,
            trigger.job,
            slot,
            trigger.id,
            news.spread == Spread::Downstream,
            format!("%\"slot\":{}%", json(&slot)),
            format!("%\"clause\":{}%", json(&NO_SLOT_YET)),
            catch_up.min(limits::FOLLOWED_SLOTS)
        );
        self.column("due_at", followed).await
    }

    /// For the new executions of a retry or a backfill.
    pub(crate) async fn show_upstreams(&mut self, job: &mut Job, ids: &[ExecutionId]) -> Result<()> {
        let cases: Vec<_> = ids.iter().filter_map(|id| Some((id.number, job.case_of_rerun(id.number)?))).collect();
        let ask = |(_, case): &(_, Case)| {
            let upstreams = &job.trigger(case.trigger)?.definition.ties.upstreams;
            Some(Asked { job: job.id, upstreams, question: case.question, news: None })
        };
        let standings = self.standings(&Vec::from_iter(cases.iter().filter_map(ask))).await?;
        for (number, case) in cases {
            job.show_upstreams(number, case, &standings);
        }
        Ok(())
    }

    pub(super) async fn count_followers(&mut self, jobs: &mut JobSet, tasks: &[Task]) -> Result<()> {
        let counted = tasks.iter().filter(|task| task.item == AgendaItem::CountFollowers);
        let counted: Vec<_> = counted.map(|task| task.row.job_id).collect();
        let any = self.for_each(&Vec::from_iter(counted.iter().map(|job| [job.number()])), |[job]| {
            sql!("SELECT upstream_id FROM links WHERE upstream_id = ? LIMIT 1", job)
        });
        let followed: Vec<JobId> = self.column("upstream_id", any).await?;
        for id in counted {
            // One that cannot be read is counted again when it is repaired.
            if let Some(job) = jobs.get_mut(id).filter(|job| job.definition.problem().is_none()) {
                job.note_followers(followed.contains(&id))?;
            }
        }
        Ok(())
    }
}
