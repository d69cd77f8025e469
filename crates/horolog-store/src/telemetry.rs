//! Metrics and spans of what transactions do. They count only once the transaction has committed.
//!
//! No metric has a label that users choose, so their number is the same for ten jobs and for a million.

use std::{
    sync::LazyLock,
    time::{Duration, Instant, SystemTime},
};

use horolog_core::{
    execution::{Ended, Record, Status},
    job::Job,
    report::Assignment,
    skip::Cause,
};
use jiff::Timestamp;
use opentelemetry::{
    Context, KeyValue,
    global::{self, BoxedSpan, BoxedTracer},
    metrics::{Counter, Histogram},
    trace::{self, Span, SpanContext, SpanId, SpanKind, TraceContextExt, TraceFlags, TraceId, TraceState, Tracer},
};

use crate::db::Mode;

const SECONDS: [f64; 16] =
    [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0, 60.0, 300.0, 1_800.0, 21_600.0];

struct Instruments {
    tracer: BoxedTracer,
    lateness: Histogram<f64>,
    duration: Histogram<f64>,
    executions: Counter<u64>,
    skips: Counter<u64>,
    transactions: Histogram<f64>,
}

static INSTRUMENTS: LazyLock<Instruments> = LazyLock::new(|| {
    let meter = global::meter("horolog");
    let seconds = |name, text| {
        meter.f64_histogram(name).with_description(text).with_unit("s").with_boundaries(SECONDS.into()).build()
    };
    let counter = |name, text| meter.u64_counter(name).with_description(text).build();
    let instruments = Instruments {
        tracer: global::tracer("horolog"),
        lateness: seconds("horolog.execution.lateness", "From an execution's slot to its first dispatch"),
        duration: seconds("horolog.execution.duration", "From an execution's first dispatch to its end"),
        executions: counter("horolog.executions", "Executions that have ended"),
        skips: counter("horolog.skips", "Decisions not to run a slot, or a run of consecutive slots"),
        transactions: seconds("horolog.database.transaction.duration", "From asking for a connection to the commit"),
    };
    // A series that began at 1 would show no increase.
    for status in [Status::Succeeded, Status::Failed, Status::Cancelled, Status::Lost, Status::Skipped] {
        instruments.executions.add(0, &[KeyValue::new("status", status.word())]);
    }
    Cause::WORDS.iter().for_each(|&reason| instruments.skips.add(0, &[KeyValue::new("reason", reason)]));
    instruments
});

pub(crate) struct Facts {
    began: Instant,
    lateness: Vec<f64>,
    endings: Vec<(Status, Option<f64>)>,
    skips: Vec<&'static str>,
    /// Each with its end, if that is not the commit.
    spans: Vec<(BoxedSpan, Option<SystemTime>)>,
}

fn traceparent(span: &SpanContext) -> Option<String> {
    span.is_sampled().then(|| format!("00-{}-{}-01", span.trace_id(), span.span_id()))
}

fn parent(traceparent: &str) -> Option<Context> {
    let mut parts = traceparent.split('-').skip(1);
    let (trace, span) = (TraceId::from_hex(parts.next()?).ok()?, SpanId::from_hex(parts.next()?).ok()?);
    Some(Context::new().with_remote_span_context(SpanContext::new(
        trace,
        span,
        TraceFlags::SAMPLED,
        true,
        TraceState::NONE,
    )))
}

fn system_time(instant: Timestamp) -> SystemTime {
    SystemTime::UNIX_EPOCH + instant.as_duration().unsigned_abs()
}

fn attributes(job: String, execution: impl ToString) -> [KeyValue; 2] {
    [KeyValue::new("horolog.job", job), KeyValue::new("horolog.execution", execution.to_string())]
}

impl Facts {
    pub fn new() -> Self {
        Self { began: Instant::now(), lateness: Vec::new(), endings: Vec::new(), skips: Vec::new(), spans: Vec::new() }
    }

    fn span(&self, name: &'static str, kind: SpanKind, parent: &Context, start: Option<Timestamp>) -> BoxedSpan {
        let start = start.map_or_else(|| SystemTime::now() - self.began.elapsed(), system_time);
        INSTRUMENTS
            .tracer
            .span_builder(name)
            .with_kind(kind)
            .with_start_time(start)
            .start_with_context(&INSTRUMENTS.tracer, parent)
    }

    /// Begins the trace of each new execution, and keeps it in its record for whichever node goes on with it.
    pub fn note_fired(&mut self, job: &mut Job) {
        for execution in job.executions.iter_mut().filter(|execution| !execution.is_stored()) {
            let mut span = self.span("fire", SpanKind::Internal, &Context::new(), None);
            execution.record.trace = traceparent(span.span_context());
            if span.is_recording() {
                span.set_attributes(attributes(job.key.to_string(), execution.id));
                span.set_attribute(KeyValue::new("horolog.trigger", execution.record.trigger.clone()));
                self.spans.push((span, None));
            }
        }
    }

    /// Makes the handler's spans the children of this one.
    pub fn note_dispatched(&mut self, assignment: &mut Assignment, now: Timestamp) {
        if assignment.number == 1 {
            self.lateness.push(now.duration_since(assignment.execution.due_at).as_secs_f64().max(0.0));
        }
        let Some(parent) = assignment.trace.as_deref().and_then(parent) else { return };
        let mut span = self.span("dispatch", SpanKind::Producer, &parent, None);
        span.set_attributes(attributes(assignment.job.clone(), assignment.execution));
        span.set_attribute(KeyValue::new("horolog.attempt", i64::from(assignment.number)));
        assignment.trace = traceparent(span.span_context()).or(assignment.trace.take());
        self.spans.push((span, None));
    }

    pub fn note_news(&mut self, job: &Job) {
        for ended in &job.news.ended {
            let started = ended.record.attempts.first().map(|attempt| attempt.started_at);
            self.endings
                .push((ended.status, started.map(|started| ended.finished_at.duration_since(started).as_secs_f64())));
            self.skips.extend(ended.record.skipped.as_deref().map(Cause::word));
            self.trace_attempts(job, ended);
        }
        self.skips.extend(job.news.skips.iter().map(|skip| skip.detail.cause.word()));
    }

    fn trace_attempts(&mut self, job: &Job, ended: &Ended) {
        let Record { trace, attempts, .. } = &ended.record;
        let Some(parent) = trace.as_deref().and_then(parent) else { return };
        for (attempt, number) in attempts.iter().zip(1..) {
            let mut span = self.span("attempt", SpanKind::Internal, &parent, Some(attempt.started_at));
            span.set_attributes(attributes(job.key.to_string(), ended.id));
            span.set_attributes([
                KeyValue::new("horolog.attempt", number),
                KeyValue::new("horolog.worker", attempt.worker.clone()),
            ]);
            span.set_attribute(KeyValue::new("horolog.status", attempt.status.word()));
            if matches!(attempt.status, Status::Failed | Status::Lost) {
                span.set_status(trace::Status::error(attempt.error.clone()));
            }
            self.spans.push((span, attempt.finished_at.map(system_time)));
        }
    }

    pub fn committed(&mut self, mode: Mode) {
        let Instruments { lateness, duration, executions, skips, transactions, .. } = &*INSTRUMENTS;
        transactions.record(Duration::as_secs_f64(&self.began.elapsed()), &[KeyValue::new("kind", mode.word())]);
        self.lateness.iter().for_each(|&seconds| lateness.record(seconds, &[]));
        for &(status, seconds) in &self.endings {
            executions.add(1, &[KeyValue::new("status", status.word())]);
            seconds.into_iter().for_each(|seconds| duration.record(seconds, &[]));
        }
        self.skips.iter().for_each(|&reason| skips.add(1, &[KeyValue::new("reason", reason)]));
        self.spans.drain(..).for_each(|(mut span, end)| span.end_with_timestamp(end.unwrap_or_else(SystemTime::now)));
    }
}

impl Drop for Facts {
    /// A span that has begun cannot be taken back.
    fn drop(&mut self) {
        self.spans.iter_mut().for_each(|(span, _)| span.set_attribute(KeyValue::new("horolog.rolled_back", true)));
    }
}
