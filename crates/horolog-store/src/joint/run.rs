//! Running jobs by hand in a joint transaction.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, Mutex},
};

use horolog_core::{
    definition::Overrides, execution::ExecutionId, flow::Spread, ids::JobId, instant::minus, job::JobSet, key::Key,
    why::ExecutionView,
};

use super::{JointCall, JointQueues, LARGEST_JOINT_CALL, Queue};
use crate::{
    Request, Result, RunScope, Store,
    db::{Lock, Tx, among},
    jobs::{Besides, Wanted, locking_jobs},
    runs::{REQUESTS_KEPT, RUN, run_event},
};

pub(super) struct RunCall {
    key: Key,
    overrides: Overrides,
    spread: Spread,
    actor: String,
    /// The request's id as it is stored, if it has one.
    request: Option<String>,
    claims: Vec<String>,
}

impl Store {
    /// As [`Self::run`], and in a joint transaction if the request, which took `bytes`, is small.
    pub async fn run_jointly(
        &self,
        key: Key,
        overrides: Overrides,
        scope: RunScope,
        request: Request<'_>,
        bytes: usize,
    ) -> Result<ExecutionView> {
        request.caller.reach(&key.group)?;
        let actor = request.caller.name.clone();
        let name = request.of_call(RUN).name;
        let claims = Vec::from_iter(name.as_ref().map(|name| format!("{key}\n{name}")));
        let call = Arc::new(RunCall { key, overrides, spread: scope.spread(), actor, request: name, claims });
        if bytes <= LARGEST_JOINT_CALL
            && scope != RunScope::WithUpstream
            && let Some(view) = self.jointly(call.clone()).await?
        {
            return Ok(view);
        }
        let id = self.run(&call.key, &call.overrides, scope, request).await?;
        self.execution(id, request.caller).await
    }
}

impl JointCall for RunCall {
    type Answer = ExecutionView;

    fn queue(queues: &JointQueues) -> &Mutex<Queue<Self>> {
        &queues.running
    }

    fn claims(&self) -> &[String] {
        &self.claims
    }

    async fn carry_out(tx: &mut Tx, calls: &[&Self]) -> Result<Vec<Option<ExecutionView>>> {
        let mut jobs = tx.try_lock_keys(calls.iter().map(|call| &call.key).collect()).await?;
        tx.load(&mut jobs, Wanted::default()).await?;
        let ids = jobs.existing_by_key();
        let asked = |call: &&Self| Some((*ids.get(&call.key)?, call.request.clone()?));
        let answered = tx.answered_requests(&Vec::from_iter(calls.iter().filter_map(asked))).await?;

        let mut besides = Besides::default();
        let mut made = Vec::new();
        for call in calls {
            let job = ids.get(&call.key).copied();
            let is_new = |&job: &JobId| call.request.clone().is_none_or(|request| !answered.contains(&(job, request)));
            made.push(job.filter(is_new).and_then(|job| Some((job, tx.run_one(call, job, &mut jobs, &mut besides)?))));
        }

        let cluster = tx.cluster_state(jobs.jobs(), None).await?;
        let saved = tx.settle_and_save_with(jobs, besides).await?;
        let saved: HashMap<_, _> = saved.jobs.iter().map(|job| (job.id, job)).collect();
        let view = |(job, id): (JobId, ExecutionId)| {
            let execution = saved[&job].execution(id.number).expect("settling ends no manual run");
            ExecutionView::of_live(saved[&job], execution, &cluster, &tx.cx)
        };
        Ok(made.into_iter().map(|made| made.map(view)).collect())
    }
}

impl Tx {
    /// Leaves out the jobs that somebody else has locked.
    pub(super) async fn try_lock_keys(&mut self, keys: Vec<&Key>) -> Result<JobSet> {
        let keys = among("d.key", keys.into_iter().map(Key::to_string));
        let named = sql!("id IN (SELECT id FROM job_definitions d WHERE ?)", keys);
        let locked = self.rows(locking_jobs(Lock::Skip, named).into()).await?;
        self.jobs_from(locked).await
    }

    /// It is read after the jobs are locked, so that it shows what another node has just answered.
    pub(super) async fn answered_requests(&mut self, asked: &[(JobId, String)]) -> Result<HashSet<(JobId, String)>> {
        let since = minus(self.cx.now, REQUESTS_KEPT);
        let query = self.for_each_named(asked, |job, is_given| {
            // `+ 0` keeps the planner off the index by age.
            let answered = "SELECT job_id, request FROM requests WHERE job_id = ? AND request ? AND made_at + 0 > ?";
            sql!(answered, job, is_given, since)
        });
        self.rows(query).await?.iter().map(|row| Ok((row.get("job_id")?, row.get("request")?))).collect()
    }

    /// A refusal changes nothing.
    fn run_one(&mut self, call: &RunCall, job: JobId, jobs: &mut JobSet, besides: &mut Besides) -> Option<ExecutionId> {
        let id = jobs.get_mut(job)?.run(call.overrides.clone(), call.spread, &mut self.cx).ok()?;
        besides.audit.push(self.audit_cells(&call.actor, run_event(&call.key, id).in_job(&call.key)));
        besides.requests.extend(call.request.as_deref().map(|request| self.request_cells(job, request, &[id])));
        Some(id)
    }
}
