//! A job's pipeline, with what became of each step on one occasion.

use std::collections::{HashMap, VecDeque};

use horolog_core::{
    access::Caller,
    definition::Upstream,
    execution::ExecutionId,
    flow::{Graph, Link, Occasion, Standings},
    ids::{ExecutionNumber, Id, JobId, TriggerRef},
    instant::just_before,
    key::Key,
    why::{Answer, ExecutionView},
};
use jiff::Timestamp;

use super::{links::link, standings::Sought};
use crate::{
    Result, Store,
    db::{Indexed, Mode, TableRow, Tx},
    jobs::rows,
    keys::read_key,
    read::Subject,
    tables::LinkRow,
};

const MOST_STEPS: usize = 200;

#[derive(Debug)]
pub struct JobGraph {
    /// Each comes after its upstreams.
    pub steps: Vec<Step>,
    pub is_incomplete: bool,
}

#[derive(Debug)]
pub struct Step {
    pub after: Vec<Upstream>,
    pub answer: Answer,
}

/// A job that the walk has reached.
struct Reached {
    id: JobId,
    key: Key,
    /// The link that led to it. The first has none.
    by: Option<Link>,
    after: Vec<Upstream>,
}

struct Walk {
    /// Nearest first.
    reached: Vec<Reached>,
    graph: Graph,
    is_incomplete: bool,
}

impl Store {
    /// For the job's latest slot at or before `at`, or for its latest manual run in a pipeline if that is later.
    pub async fn job_graph(&self, key: &Key, at: Option<Timestamp>, caller: &Caller) -> Result<JobGraph> {
        caller.reach(&key.group)?;
        let (walk, at) =
            transact!(self, Mode::Read, |tx| async { Ok((tx.walk(key, caller).await?, at.unwrap_or(tx.cx.now))) })?;
        let own = self.why(key, false, Some(at), caller).await?;
        let run = transact!(self, Mode::Read, |tx| tx.latest_run(walk.reached[0].id, at))?;
        let mut answers = match run.filter(|(id, _)| Some(id.due_at) > own.slot) {
            Some((_, run)) => self.answers_for_run(&walk, run, caller).await?,
            None => self.answers_for_slot(&walk, own, at, caller).await?,
        };
        let ids: Vec<_> = walk.reached.iter().map(|one| one.id).collect();
        let mut after: HashMap<_, _> = walk.reached.into_iter().map(|one| (one.id, one.after)).collect();
        let step = |id| Some(Step { after: after.remove(&id)?, answer: answers.remove(&id)? });
        let order = walk.graph.in_order(&ids).unwrap_or(ids);
        Ok(JobGraph { steps: order.into_iter().filter_map(step).collect(), is_incomplete: walk.is_incomplete })
    }

    /// Each step has a transaction of its own, since together they could read more than one may.
    async fn answers_for_slot(
        &self,
        walk: &Walk,
        own: Answer,
        at: Timestamp,
        caller: &Caller,
    ) -> Result<HashMap<JobId, Answer>> {
        let mut times = HashMap::from([(walk.reached[0].id, own.slot.unwrap_or(at))]);
        let mut answers = HashMap::from([(walk.reached[0].id, own)]);
        for Reached { id, by, .. } in &walk.reached {
            let Some(link) = *by else { continue };
            let is_downstream = link.job == *id;
            let time = times[if is_downstream { &link.upstream } else { &link.job }];
            let (time, answer) = transact!(self, Mode::Read, |tx| async {
                let time = if is_downstream { tx.slot_following(link, time).await? } else { time };
                Ok((time, tx.answer_for(Subject { job: *id, only: None }, time, Some(caller)).await?))
            })?;
            times.insert(*id, answer.slot.unwrap_or(time));
            answers.insert(*id, answer);
        }
        Ok(answers)
    }

    async fn answers_for_run(
        &self,
        walk: &Walk,
        run: ExecutionNumber,
        caller: &Caller,
    ) -> Result<HashMap<JobId, Answer>> {
        let sought: Sought = walk.reached.iter().map(|one| ((one.id, Occasion::Run(run)), false)).collect();
        let standings = transact!(self, Mode::Read, |tx| async {
            let mut standings = Standings::default();
            tx.find_traces(&mut standings, &sought).await.map(|()| standings)
        })?;
        let mut answers = HashMap::new();
        for Reached { id, key, .. } in &walk.reached {
            let mut view: Option<ExecutionView> = None;
            if let Some(latest) = standings.traces_of(*id, Occasion::Run(run)).iter().map(|trace| trace.id).max() {
                view = Some(self.execution(latest, caller).await?);
            }
            answers.insert(*id, Answer::for_run(key, view));
        }
        Ok(answers)
    }
}

impl Tx {
    async fn walk(&mut self, key: &Key, caller: &Caller) -> Result<Walk> {
        let id = self.open_job_or_finished(key).await?.only().id;
        let mut reached = vec![Reached { id, key: key.clone(), by: None, after: Vec::new() }];
        let mut links = Vec::new();
        let mut is_incomplete = false;
        let mut unseen = VecDeque::from([id]);
        while let Some(id) = unseen.pop_front() {
            for (link, other, key) in self.neighbours(id).await? {
                if !caller.scope.reaches(&key.group) {
                    continue;
                }
                links.extend((link.job == id).then_some(link));
                if reached.iter().any(|one| one.id == other) {
                    continue;
                }
                is_incomplete = reached.len() == MOST_STEPS;
                if !is_incomplete {
                    reached.push(Reached { id: other, key, by: Some(link), after: Vec::new() });
                    unseen.push_back(other);
                }
            }
        }
        let jobs = self.peek(links.iter().map(|link| TriggerRef { job: link.job, id: link.trigger }).collect()).await?;
        for one in &mut reached {
            let upstreams =
                jobs.get(one.id).into_iter().flat_map(|job| &job.triggers).flat_map(|trigger| &trigger.spec().after);
            one.after = upstreams.filter(|upstream| caller.scope.reaches(&upstream.job.group)).cloned().collect();
        }
        Ok(Walk { reached, graph: links.into_iter().collect(), is_incomplete })
    }

    /// The first of a job's links in each direction, each with the job at its other end.
    async fn neighbours(&mut self, job: JobId) -> Result<Vec<(Link, JobId, Key)>> {
        let mut neighbours = Vec::new();
        for (own, other) in [("job_id", "upstream_id"), ("upstream_id", "job_id")] {
            let query = format!(
                "SELECT ?, d.key FROM links l JOIN job_definitions d ON d.id = l.{other} WHERE l.{own} = ? \
                 ORDER BY l.trigger_id LIMIT {}",
                MOST_STEPS + 1
            );
            for row in self.rows(sql!(query, LinkRow::columns("l"), job)).await? {
                neighbours.push((link(&row)?, row.get(other)?, read_key(row.text("key")?)));
            }
        }
        Ok(neighbours)
    }

    /// The job's latest execution by then that belongs to a manual run of a pipeline, and that run.
    async fn latest_run(&mut self, job: JobId, at: Timestamp) -> Result<Option<(ExecutionId, ExecutionNumber)>> {
        let mut latest = None;
        for table in [sql!("executions WHERE job_id"), sql!("history WHERE ?", Indexed::Job)] {
            let query = "SELECT due_at, id, occasion FROM ? = ? AND occasion < ? AND due_at + 0 <= ? ORDER BY occasion DESC LIMIT 1";
            if let Some(row) = self.row(sql!(query, table, job, Occasion::BEFORE_ALL_SLOTS, at)).await? {
                let run = ExecutionNumber::from_number(row.get::<i64>("occasion")? - i64::MIN);
                latest = latest.max(Some((rows::execution_id(&row)?, run)));
            }
        }
        Ok(latest)
    }

    /// The follower's slot that goes by its upstream's slot at this time.
    async fn slot_following(&mut self, link: Link, time: Timestamp) -> Result<Timestamp> {
        if link.takes_slots {
            return Ok(time);
        }
        let jobs = self.peek(vec![TriggerRef { job: link.job, id: link.trigger }]).await?;
        let slots = jobs.get(link.job).and_then(|job| job.trigger(link.trigger)?.slots(&self.cx.calendars).ok());
        Ok(slots.and_then(|slots| slots.after(just_before(time))).unwrap_or(time))
    }
}
