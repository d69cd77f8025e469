//! Retrying the failed executions that a filter finds.
//!
//! Each has a transaction of its own, which looks under the job's lock for an execution that already repeats it. So two
//! callers at once, or one who asks twice, retry a failure once.

use std::time::{Duration, Instant};

use horolog_core::{
    execution::{Ended, ExecutionId, Status},
    flow::Spread,
    ids::JobId,
    key::Key,
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    Error, ExecutionFilter, Request, Result, Store,
    db::{Mode, Sql, TableRow, Tx, json},
    jobs::rows,
    keys::{compare_to_execution, read_key, within_scope},
    read::history_condition,
    runs::retry_event,
    tables::{ExecutionRow, HistoryRow},
};

/// A page ends after this long, so that its caller hears what was done well before it gives up.
const LONGEST_PAGE: Duration = Duration::from_secs(5);

#[derive(Clone, Debug, Default)]
pub struct FailureSearch {
    pub filter: ExecutionFilter,
    pub after: Option<RetryPlace>,
    pub is_dry_run: bool,
}

/// Where a page has ended.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct RetryPlace {
    last: ExecutionId,
    /// When the first page was asked for. Without it, a retry that fails at once would be found by a later page.
    began: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RetryOutcome {
    Retried(ExecutionId),
    WouldRetry,
    RepeatedBy(ExecutionId),
    /// With the reason.
    Refused(String),
}

#[derive(Clone, Debug)]
pub struct RetryResult {
    pub id: ExecutionId,
    pub job: Key,
    pub scheduled_at: Timestamp,
    pub outcome: RetryOutcome,
}

#[derive(Debug, Default)]
pub struct RetriedPage {
    pub results: Vec<RetryResult>,
    pub next: Option<RetryPlace>,
}

struct Candidate {
    id: ExecutionId,
    job: Key,
}

/// The failures that a search with an end cannot find. A retry is among them if it was asked for after that end, even
/// though its slot lies before it.
#[derive(Clone, Copy)]
struct Beyond {
    before: Timestamp,
    began: Timestamp,
}

impl Beyond {
    fn has(self, ended: &Ended) -> bool {
        let has_failed = matches!(ended.status, Status::Failed | Status::Lost);
        has_failed && ended.id.due_at >= self.before && ended.finished_at <= self.began
    }
}

impl Store {
    /// Looks at up to `limit` executions, oldest first.
    pub async fn retry_failed(
        &self,
        search: &FailureSearch,
        limit: usize,
        request: Request<'_>,
    ) -> Result<RetriedPage> {
        let started = Instant::now();
        let (began, candidates) = transact!(self, Mode::Read, |tx| tx.failures(search, limit + 1))?;
        let mode = if search.is_dry_run { Mode::Read } else { Mode::Change };
        let beyond = search.filter.before.map(|before| Beyond { before, began });
        let mut page = RetriedPage::default();
        for (place, Candidate { id, job }) in candidates.into_iter().enumerate() {
            if place == limit || (place > 0 && started.elapsed() > LONGEST_PAGE) {
                return Ok(page);
            }
            // Groups were matched by their digests.
            if search.filter.groups.reaches(&job.group) {
                let mut scheduled_at = id.due_at;
                let outcome = match transact!(self, mode, |tx| tx.retry_once(id, beyond, request, &mut scheduled_at)) {
                    Ok(outcome) => outcome,
                    Err(Error::Refused(refusal)) => Some(RetryOutcome::Refused(refusal.to_string())),
                    // The caller is to hear of those that were retried. The next page begins with this one.
                    Err(_) if place > 0 => return Ok(page),
                    Err(error) => return Err(error),
                };
                page.results.extend(outcome.map(|outcome| RetryResult { id, job, scheduled_at, outcome }));
            }
            page.next = Some(RetryPlace { last: id, began });
        }
        Ok(RetriedPage { next: None, ..page })
    }
}

impl Tx {
    /// With the time by which they had to have ended.
    async fn failures(&mut self, search: &FailureSearch, limit: usize) -> Result<(Timestamp, Vec<Candidate>)> {
        let began = search.after.map_or(self.cx.now, |place| place.began);
        let Some(status) = history_condition(search.filter.status) else { return Ok((began, Vec::new())) };
        let (_, narrowing) = self.narrowing(&search.filter).await?;
        let found = "SELECT due_at, id, (SELECT d.key FROM job_definitions d WHERE d.id = h.job_id) AS job \
                     FROM history h WHERE ? AND finished_at <= ? ?";
        let found = within_scope(sql!(found, status, began, narrowing), &search.filter.groups)
            .and("?", search.after.map(|place| compare_to_execution(">", place.last)))
            .then(sql!("ORDER BY due_at, id LIMIT ?", limit));
        let mut candidates = Vec::new();
        for row in self.rows(found).await? {
            candidates.push(Candidate { id: rows::execution_id(&row)?, job: read_key(row.text("job")?) });
        }
        Ok((began, candidates))
    }

    /// `None` for an execution that this very request has made. It sets `scheduled_at` once that is known.
    async fn retry_once(
        &mut self,
        id: ExecutionId,
        beyond: Option<Beyond>,
        request: Request<'_>,
        scheduled_at: &mut Timestamp,
    ) -> Result<Option<RetryOutcome>> {
        let mut jobs = self.lock_job_of(id, request.caller).await?;
        let job = jobs.only().id;
        let mut ended = self.ended(id).await?;
        *scheduled_at = ended.record.scheduled_at(id);
        // It is named for the work and not for the execution, so that it also covers the retry, should that fail.
        let request = request.of_call(&format!("retry failed {}", ended.record.idempotency_key(id)));
        if let Some([retried, new]) = self.earlier_answer(job, &request).await?.as_deref() {
            let outcome = if *retried == id { RetryOutcome::Retried(*new) } else { RetryOutcome::RepeatedBy(*new) };
            return Ok((*new != id).then_some(outcome));
        }
        if let Some(repeat) = self.repeat_of(job, &ended).await? {
            match self.ended(repeat).await {
                Ok(again) if beyond.is_some_and(|beyond| beyond.has(&again)) => ended = again,
                Ok(_) | Err(Error::Refused(_)) => return Ok(Some(RetryOutcome::RepeatedBy(repeat))),
                Err(error) => return Err(error),
            }
        }
        let new = self.add_retry(&mut jobs, &ended, Spread::Once).await?;
        if !self.writes() {
            return Ok(Some(RetryOutcome::WouldRetry));
        }
        self.answer(jobs, job, &request, retry_event(id, new), vec![id, new]).await?;
        Ok(Some(RetryOutcome::Retried(new)))
    }

    /// The latest execution that does its work again. Records name what they repeat, and core checks what the pattern
    /// lets through.
    async fn repeat_of(&mut self, job: JobId, ended: &Ended) -> Result<Option<ExecutionId>> {
        let slot = ended.record.scheduled_at(ended.id);
        let naming = |pattern: String| sql!("due_at >= ? AND record LIKE ?", slot, pattern);
        let mut in_history = Vec::new();
        let live = match ended.trigger {
            Some(trigger) => {
                let repeats = sql!("trigger_id = ? AND ?", trigger, naming(format!("%\"slot\":{}%", json(&slot))));
                // A backfill may have come before the slot's own execution.
                let original = sql!("trigger_id = ? AND due_at = ?", trigger, slot);
                in_history.extend([
                    sql!("scheduled = 0 AND trigger_id IS NOT NULL AND ?", repeats.clone()),
                    original.clone(),
                ]);
                sql!("(? OR ?)", repeats, original)
            }
            None => {
                let repeats =
                    naming(format!("%\"repeats\":{}%", json(&ended.record.repeats.unwrap_or(ended.id.number))));
                in_history.push(repeats.clone());
                repeats
            }
        };
        let mut latest = None;
        let halves = ["seat IS NULL", "seat IS NOT NULL AND parent_id IS NULL"]
            .map(|half| sql!("? WHERE job_id = ? AND ? AND ?", ExecutionRow::select(), job, sql!(half), live.clone()));
        self.each_row(Sql::in_turn(halves), |row| {
            let other = rows::execution(ExecutionRow::read(&row)?);
            latest = latest.max(ended.is_repeated_by(other.id, &other.record, None).then_some(other.id));
            Ok(())
        })
        .await?;
        let queries =
            in_history.into_iter().map(|which| sql!("? WHERE job_id = ? AND ?", HistoryRow::select(), job, which));
        self.each_row(Sql::in_turn(queries), |row| {
            let Ended { id, record, status, finished_at, .. } = rows::ended(&HistoryRow::read(&row)?)?;
            latest = latest.max(ended.is_repeated_by(id, &record, Some((status, finished_at))).then_some(id));
            Ok(())
        })
        .await?;
        Ok(latest)
    }
}
