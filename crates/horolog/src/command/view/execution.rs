use anyhow::Result;
use horolog_client::proto::{Attempt, Execution, Origin, Status};
use serde_json::{Value, json};

use crate::output::{Format, Table, words};

pub const HEADINGS: [&str; 6] = ["ID", "JOB", "SCHEDULED", "STATUS", "TOOK", "NOTE"];
const NOTE_CHARS: usize = 100;

pub fn row(execution: &Execution) -> [String; 6] {
    let last = execution.attempts.last();
    let said = match (execution.status(), last) {
        (Status::Succeeded | Status::Running, Some(attempt)) => &attempt.message,
        (Status::Failed, Some(attempt)) if !attempt.error.is_empty() => &attempt.error,
        _ => &execution.summary,
    };
    let said = said.lines().next().unwrap_or_default();
    let more = if said.chars().count() > NOTE_CHARS { "…" } else { "" };
    let note = [
        (execution.origin() != Origin::Schedule).then(|| origin(execution)),
        (execution.attempts.len() > 1).then(|| words::counted(execution.attempts.len(), "attempt")),
        words::given(said).map(|said| format!("{said:.NOTE_CHARS$}{more}")),
    ];
    [
        execution.id.clone(),
        execution.job.clone(),
        words::clock(execution.schedule_time),
        status(execution.status()),
        words::between(execution.start_time, execution.finish_time),
        words::joined(note.into_iter().flatten()),
    ]
}

pub fn status(status: Status) -> String {
    words::variant(status.as_str_name(), "STATUS_")
}

fn origin(execution: &Execution) -> String {
    words::variant(execution.origin().as_str_name(), "ORIGIN_")
}

pub fn object(execution: &Execution) -> Value {
    let last = execution.attempts.last();
    let waits = execution.status() == Status::Waiting;
    json!({
        "id": execution.id,
        "job": execution.job,
        "trigger": words::given(&execution.trigger),
        "origin": origin(execution),
        "status": status(execution.status()),
        "scheduled_at": words::instant(execution.schedule_time),
        "started_at": words::instant(execution.start_time),
        "finished_at": words::instant(execution.finish_time),
        "attempts": execution.attempts.len(),
        "summary": execution.summary,
        "waits_for": waits.then(|| words::variant(execution.wait_reason().as_str_name(), "WAIT_REASON_")),
        "message": last.and_then(|attempt| words::given(&attempt.message)),
        "error": last.and_then(|attempt| words::given(&attempt.error)),
        "idempotency_key": execution.idempotency_key,
        "attempt_list": execution.attempts.iter().map(attempt_object).collect::<Value>(),
    })
}

fn attempt_object(attempt: &Attempt) -> Value {
    json!({
        "number": attempt.number,
        "status": status(attempt.status()),
        "worker": attempt.worker,
        "node": attempt.node,
        "fence": attempt.fence,
        "started_at": words::instant(attempt.start_time),
        "finished_at": words::instant(attempt.finish_time),
        "message": words::given(&attempt.message),
        "error": words::given(&attempt.error),
    })
}

pub fn print(execution: &Execution, format: Format) -> Result<()> {
    let overrides = execution.overrides.clone().unwrap_or_default();
    let scheduled = execution.origin() == Origin::Schedule;
    let fields = vec![
        ("Execution", execution.id.clone()),
        ("Job", execution.job.clone()),
        ("Trigger", execution.trigger.clone()),
        ("Origin", origin(execution)),
        ("Status", status(execution.status())),
        ("Summary", execution.summary.clone()),
        ("Scheduled", words::when(execution.schedule_time)),
        ("Late by", words::between(execution.schedule_time.filter(|_| scheduled), execution.start_time)),
        ("Finished", words::clock(execution.finish_time)),
        ("Class", overrides.class_name),
        ("Method", overrides.method),
        ("Arguments", words::maybe(overrides.args.map(|args| super::args(&args.values)))),
        ("Data", overrides.data_json),
        ("Idempotency key", execution.idempotency_key.clone()),
    ];
    format.details(fields, object(execution))?;
    if format == Format::Json {
        return Ok(());
    }
    let rows = execution.attempts.iter().map(|attempt| {
        [
            attempt.number.to_string(),
            status(attempt.status()),
            attempt.worker.clone(),
            words::clock(attempt.start_time),
            words::between(attempt.start_time, attempt.finish_time),
            words::joined([&attempt.error, &attempt.message].into_iter().filter(|text| !text.is_empty())),
        ]
    });
    Table::new(["ATTEMPT", "STATUS", "WORKER", "STARTED", "TOOK", "MESSAGE"], rows).print_below()
}
