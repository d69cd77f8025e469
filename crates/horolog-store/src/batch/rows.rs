//! The rows of jobs, triggers and executions. Each reader stands next to its writer.

use horolog_core::{
    access::Scope,
    definition::Owner,
    execution::{Ended, Execution, ExecutionId, Origin, Phase},
    job::{Job, JobProgress, Tally},
    key::Key,
    route::digest,
    skip::{Hold, Skip},
    stored::{Defined, Id, Tracked},
    trigger::{Notes, Trigger, TriggerProgress},
};
use jiff::Timestamp;
use serde::de::DeserializeOwned;

use crate::{
    Result,
    db::{Param, Row, Sql, Table, json},
};

macro_rules! cells {
    ($($cell:expr),+ $(,)?) => {
        vec![$($crate::db::Param::from($cell)),+]
    };
}
pub(crate) use cells;

pub fn key(row: &mut Row) -> Result<Key> {
    let (group, name) = row.text()?.and_then(|text| text.split_once('/')).unwrap_or_default();
    Ok(Key::new(group, name))
}

pub fn group_digest(group: &str) -> i64 {
    digest([group])
}

/// Narrows a query of a table that has `grp`.
pub fn within_scope(query: Sql, scope: &Scope) -> Sql {
    let digests: Vec<_> = scope.0.iter().map(|group| group_digest(group)).collect();
    match digests[..] {
        [] => query,
        // Only an equality lets the index give the order too.
        [only] => query.and("grp = ?", Some(only)),
        _ => query.and("grp = ANY(?)", Some(digests)),
    }
}

/// The keys of a group lie strictly between these.
pub fn group_range(group: &str) -> (String, String) {
    (format!("{group}/"), format!("{group}0"))
}

/// Reads `deleted_at, definition`. One that cannot be read troubles only its own job.
pub fn definition<S: Default + DeserializeOwned>(row: &mut Row) -> Result<Defined<S>> {
    let deleted_at = row.take()?;
    let read = serde_json::from_str(row.text()?.unwrap_or_default());
    Ok(read.unwrap_or_else(|cause| Defined { deleted_at, unreadable: Some(cause.to_string()), ..Defined::default() }))
}

pub const SELECT_JOB: &str = "SELECT CLOCK(), j.id, j.started, j.orphaned, j.in_line, j.queued, j.triggers, j.spent, j.failing, \
    j.fence, j.hold_due_at, j.hold_id, j.hold_since, j.hold_until, j.kept, j.prune_at, j.pruned_through, j.state";

pub const JOBS: Table = Table {
    name: "jobs",
    columns: "id, started, orphaned, in_line, queued, triggers, spent, failing, fence, hold_due_at, hold_id, hold_since, \
              hold_until, kept, prune_at, pruned_through, state",
    key: 1,
};

/// Writing a large state again would copy it.
pub const JOBS_BUT_STATE: Table =
    Table { columns: JOBS.columns.split_at(JOBS.columns.len() - ", state".len()).0, ..JOBS };

pub fn job_progress(row: &mut Row) -> Result<JobProgress> {
    Ok(JobProgress {
        tally: Tally { started: row.take()?, orphaned: row.take()?, in_line: row.take()?, queued: row.take()? },
        triggers: row.take()?,
        spent: row.take()?,
        failing: row.take()?,
        fence: row.take()?,
        hold: match (row.take()?, row.take()?, row.take()?, row.take()?) {
            (Some(due_at), Some(number), Some(since), until) => {
                Some(Hold { execution: ExecutionId { due_at, number }, since, until })
            }
            _ => None,
        },
        kept: row.take()?,
        prune_at: row.take()?,
        pruned_through: row.take()?,
    })
}

pub fn job_cells(job: &Job, with_state: bool) -> Vec<Param> {
    let JobProgress { tally, triggers, spent, failing, fence, hold, kept, prune_at, pruned_through } = *job.progress;
    let mut cells = cells![
        job.id,
        tally.started,
        tally.orphaned,
        tally.in_line,
        tally.queued,
        triggers,
        spent,
        failing,
        fence,
        hold.map(|hold| hold.execution.due_at),
        hold.map(|hold| hold.execution.number),
        hold.map(|hold| hold.since),
        hold.and_then(|hold| hold.until),
        kept,
        prune_at,
        pruned_through,
    ];
    cells.extend(with_state.then(|| job.state.as_str().into()));
    cells
}

pub const JOB_DEFINITIONS: Table =
    Table { name: "job_definitions", columns: "id, deleted_at, key, application, definition", key: 1 };

pub fn job_definition_cells(job: &Job) -> Vec<Param> {
    let application = match &job.definition.owner {
        Owner::Code(application) if job.definition.exists() => Some(application.clone()),
        _ => None,
    };
    cells![job.id, job.definition.deleted_at, job.key.to_string(), application, json(&*job.definition)]
}

pub const SELECT_TRIGGER: &str = "SELECT t.job_id, t.id, d.key, d.deleted_at, d.definition, t.due_at, t.cursor_at, \
    t.next_slot, t.last_slot, t.awaits, t.notes FROM triggers t JOIN trigger_definitions d ON d.id = t.id";

pub const TRIGGERS: Table = Table {
    name: "triggers",
    columns: "id, job_id, due_at, rank, cursor_at, next_slot, last_slot, awaits, notes, problem",
    key: 1,
};

/// With its job's id.
pub fn trigger(row: &mut Row) -> Result<(Id, Trigger)> {
    let (job, id, key, definition) = (row.take()?, row.take()?, key(row)?, Tracked::loaded(definition(row)?));
    let progress = TriggerProgress {
        due_at: row.take()?,
        cursor: row.take()?,
        next_slot: row.take()?,
        last_slot: row.take()?,
        awaits: row.take()?,
        notes: row.optional_json()?.unwrap_or_default(),
    };
    Ok((job, Trigger { id, key, definition, progress: Tracked::loaded(progress) }))
}

/// The highest priority sorts first.
fn rank(priority: i32) -> i64 {
    -i64::from(priority)
}

pub fn trigger_cells(job: &Job, trigger: &Trigger) -> Vec<Param> {
    let TriggerProgress { due_at, cursor, next_slot, last_slot, awaits, ref notes } = *trigger.progress;
    let (rank, problem) = (rank(trigger.spec().priority()), notes.problem.clone());
    let notes = (*notes != Notes::default()).then(|| json(notes));
    cells![trigger.id, job.id, due_at, rank, cursor, next_slot, last_slot, awaits, notes, problem]
}

pub const TRIGGER_DEFINITIONS: Table = Table {
    name: "trigger_definitions",
    columns: "id, job_id, deleted_at, owned, key, job_group, calendar, definition",
    key: 1,
};

pub fn trigger_definition_cells(job: &Job, trigger: &Trigger) -> Vec<Param> {
    let definition = &*trigger.definition;
    cells![
        trigger.id,
        job.id,
        definition.deleted_at,
        definition.owner != Owner::Api,
        trigger.key.to_string(),
        (definition.exists() && job.key.group != trigger.key.group).then(|| job.key.group.clone()),
        definition.spec.timing.calendar.clone().filter(|_| definition.exists()),
        json(definition),
    ]
}

pub const SELECT_EXECUTION: &str =
    "SELECT job_id, due_at, id, trigger_id, queue, rank, ready_at, worker_id, suspended, record, start FROM executions";

pub const EXECUTIONS: Table = Table {
    name: "executions",
    columns: "id, due_at, job_id, trigger_id, grp, queue, rank, ready_at, worker_id, suspended, watched, seat, record, start",
    key: 1,
};

pub fn execution_id(row: &mut Row) -> Result<ExecutionId> {
    Ok(ExecutionId { due_at: row.take()?, number: row.take()? })
}

/// With its job's id.
pub fn execution(row: &mut Row) -> Result<(Id, Execution)> {
    let (job, id, trigger) = (row.take()?, execution_id(row)?, row.take()?);
    let (queue, rank): (i64, i64) = (row.take()?, row.take()?);
    let phase = match (row.take::<Option<Timestamp>>()?, row.take()?, row.take()?) {
        (Some(from), ..) => Phase::Ready(from),
        (_, Some(worker), _) => Phase::Running(worker),
        (.., true) => Phase::Suspended,
        _ => Phase::Queued,
    };
    let (route, priority) = (queue.wrapping_sub(rank), -rank as i32);
    Ok((job, Execution { id, trigger, phase, route, priority, record: row.json()?, start: row.optional_json()? }))
}

pub fn execution_cells(job: &Job, execution: &Execution) -> Vec<Param> {
    let (id, rank) = (execution.id, rank(execution.priority));
    cells![
        id.number,
        id.due_at,
        job.id,
        execution.trigger,
        group_digest(&job.key.group),
        execution.route.wrapping_add(rank),
        rank,
        if let Phase::Ready(from) = execution.phase { Some(from) } else { None },
        if let Phase::Running(worker) = execution.phase { Some(worker) } else { None },
        execution.phase == Phase::Suspended,
        job.watches(execution),
        execution.start.as_ref().map(|start| if start.spec.is_stateful() { 0 } else { id.number }),
        json(&execution.record),
        execution.start.as_ref().map(json),
    ]
}

pub const SELECT_ENDED: &str = "SELECT job_id, due_at, id, trigger_id, finished_at, status, record FROM history";

pub const HISTORY: Table = Table {
    name: "history",
    columns: "due_at, id, job_id, trigger_id, grp, scheduled, finished_at, status, record",
    key: 2,
};

/// With its job's id.
pub fn ended(row: &mut Row) -> Result<(Id, Ended)> {
    let (job, id, trigger, finished_at) = (row.take()?, execution_id(row)?, row.take()?, row.take()?);
    let status = serde_json::from_value(row.take::<String>()?.into())?;
    Ok((job, Ended { id, trigger, finished_at, status, record: row.json()? }))
}

pub fn ended_cells(job: &Job, ended: &Ended) -> Vec<Param> {
    cells![
        ended.id.due_at,
        ended.id.number,
        job.id,
        ended.trigger,
        group_digest(&job.key.group),
        ended.record.origin == Origin::Schedule,
        ended.finished_at,
        ended.status.word(),
        json(&ended.record),
    ]
}

pub const SELECT_SKIP: &str = "SELECT trigger_id, first_slot, last_slot, detail FROM skips";

pub const SKIPS: Table = Table { name: "skips", columns: "trigger_id, first_slot, last_slot, job_id, detail", key: 2 };

pub fn skip(row: &mut Row) -> Result<Skip> {
    Ok(Skip { trigger: row.take()?, first: row.take()?, last: row.take()?, detail: row.json()? })
}

pub fn skip_cells(job: &Job, skip: &Skip) -> Vec<Param> {
    cells![skip.trigger, skip.first, skip.last, job.id, json(&skip.detail)]
}

pub const LOGS: Table = Table { name: "logs", columns: "execution_id, fence, place, chunk", key: 3 };
