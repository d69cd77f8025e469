//! Running a transaction to its end: starting over, shrinking its batch, and setting aside what fails alone.

use std::{
    panic::AssertUnwindSafe,
    time::{Duration, Instant},
};

use futures_util::FutureExt;
use horolog_core::{refusal::Refusal, stored::problem_text};
use horolog_schedule::Question;
use jiff::Timestamp;

use super::{BatchSize, Mode, Store, Tx, batch_size::Allowance};
use crate::{Error, Result, set_aside::BatchItem};

/// Runs a future on a transaction and commits. It may be run several times, so it must change nothing else.
///
/// With a [`BatchSize`], it is a batch: it takes on at most `tx.limit()` items, and says which with `tx.take_on`.
///
/// A future that is marked `unbegun` begins the transaction itself, so that its first reads need no round trip of their own.
macro_rules! transact {
    ($store:expr, $mode:expr, |$tx:ident| $body:expr) => {
        transact!($store, $mode, &$crate::db::BatchSize::undivided(), |$tx| $body)
    };
    ($store:expr, $mode:expr, $batch_size:expr, |$tx:ident| $body:expr) => {
        transact!(@run $store, $mode, $batch_size, $tx, $tx.begin().await?, $body)
    };
    ($store:expr, $mode:expr, $batch_size:expr, unbegun |$tx:ident| $body:expr) => {
        transact!(@run $store, $mode, $batch_size, $tx, {}, $body)
    };
    (@run $store:expr, $mode:expr, $batch_size:expr, $tx:ident, $begin:expr, $body:expr) => {{
        let batch_size = $batch_size;
        let mut run = $crate::db::Run::new($store, $mode, batch_size);
        loop {
            let mut $tx = run.next_try();
            $begin;
            let result = $crate::db::caught($body).await;
            if let Some(result) = run.end($tx, result).await {
                break result;
            }
        }
    }};
}

pub(super) const RACES: u32 = 8;
const SHORTEST_REST: Duration = Duration::from_millis(50);
const LONGEST_REST: Duration = Duration::from_secs(1);
/// How long a call may spend on having its schedules worked out.
const WORKING_OUT: Duration = Duration::from_secs(60);
/// After this long, it does without those that it can.
const HURRIED_AFTER: Duration = Duration::from_secs(1);

/// A panic over one job must not end the task that serves them all.
pub(crate) async fn caught<T>(body: impl Future<Output = Result<T>>) -> Result<T> {
    let outcome = AssertUnwindSafe(body).catch_unwind().await;
    outcome.unwrap_or_else(|_| Err(Error::Unexpected("the node panicked; its log has the place".to_owned())))
}

pub(crate) struct Run<'a> {
    store: &'a Store,
    mode: Mode,
    batch_size: &'a BatchSize,
    began: Instant,
    races: u32,
    escapes: bool,
    is_hurried: bool,
    asked_at: Option<Timestamp>,
}

/// What a failed transaction had taken on.
struct Failed {
    allowance: Allowance,
    taken: usize,
    first_item: Option<BatchItem>,
    questions: Vec<Question>,
    now: Timestamp,
}

impl<'a> Run<'a> {
    pub fn new(store: &'a Store, mode: Mode, batch_size: &'a BatchSize) -> Self {
        Self {
            store,
            mode,
            batch_size,
            began: Instant::now(),
            races: 0,
            escapes: false,
            is_hurried: false,
            asked_at: None,
        }
    }

    pub fn next_try(&self) -> Tx {
        let mut tx = self.store.transaction(self.mode, self.batch_size.allowance());
        tx.escapes = self.escapes;
        tx.cx.asked_at = self.asked_at;
        tx.cx.is_hurried = self.is_hurried;
        tx
    }

    /// Ends a transaction that is not run again, whatever its failure.
    pub async fn end_for_good<T>(self, tx: Tx, result: Result<T>) -> Result<T> {
        Ok(tx.end(result).await?.0)
    }

    /// `None` if it is to be run again.
    pub async fn end<T>(&mut self, mut tx: Tx, result: Result<T>) -> Option<Result<T>> {
        // A search that was cut short gave a wrong answer, so whatever followed from it is void, a refusal too.
        let questions = tx.cx.calendars.effort.take_unanswered();
        let result = if questions.is_empty() { result } else { Err(Error::TooCostly) };

        let first_item = tx.first_item.take();
        let failed = Failed { allowance: tx.allowance, taken: tx.taken, first_item, questions, now: tx.cx.now };
        match tx.end(result).await {
            Ok((value, usage)) => {
                self.batch_size.succeeded(usage);
                Some(Ok(value))
            }
            Err(error) => self.recover(error, failed).await.err().map(Err),
        }
    }

    /// `Ok` if another try may succeed.
    async fn recover(&mut self, error: Error, failed: Failed) -> Result<()> {
        let waited = self.began.elapsed();
        match error {
            Error::Contended(_) if self.races < RACES => self.races += 1,
            Error::Locked(_) if waited < self.mode.patience() => {
                tokio::time::sleep((waited / 4).clamp(SHORTEST_REST, LONGEST_REST)).await;
            }
            Error::Untranslatable(_) if !self.escapes => self.escapes = true,
            Error::Untranslatable(cause) if self.mode.is_call() || failed.first_item.is_none() => {
                let message = format!("the database's encoding cannot hold this text ({cause}); move to one in UTF8");
                return Err(Refusal::Precondition(message).into());
            }
            Error::TooCostly if self.mode.is_call() && waited < WORKING_OUT => {
                self.asked_at.get_or_insert(failed.now);
                let patience = if self.is_hurried { WORKING_OUT } else { HURRIED_AFTER };
                let working = self.store.0.slow_searches.work_out(failed.questions);
                let is_late = tokio::time::timeout_at((self.began + patience).into(), working).await.is_err();
                self.is_hurried |= is_late;
            }
            Error::TooLarge(_)
            | Error::TooCostly
            | Error::TimedOut(_)
            | Error::Untranslatable(_)
            | Error::Unexpected(_) => return self.narrow_down(error, failed).await,
            // A chore's refusal reaches nobody, and would come back at every try.
            Error::Refused(_) if !self.mode.is_call() && failed.first_item.is_some() => {
                return self.narrow_down(error, failed).await;
            }
            _ => return Err(error),
        }
        Ok(())
    }

    async fn narrow_down(&self, error: Error, failed: Failed) -> Result<()> {
        let Failed { allowance, taken, first_item, questions, .. } = failed;
        self.store.0.slow_searches.work_out_later(questions);
        let is_slow = matches!(error, Error::TimedOut(_));
        if allowance.rows > 1 {
            // One item can count for more than the batch may have, as a job with its triggers does.
            let tried = if taken > 0 { taken.min(allowance.rows) } else { allowance.rows };
            self.batch_size.shrink_to(match error {
                Error::TooLarge(fitted) => tried.min(fitted) / 2,
                _ => tried / 4,
            });
            tracing::debug!(%error, tried, "a batch failed, and the next is smaller");
            // After so long a wait, the caller has other things to see to first.
            return if is_slow { Err(error) } else { Ok(()) };
        }
        let Some(first_item) = first_item.filter(|first_item| !is_slow || self.batch_size.timed_out_again(first_item))
        else {
            return Err(error);
        };
        let reason = problem_text(format_args!("{} failed: {error}", first_item.step()));
        let mut tx = self.store.transaction(self.mode, BatchSize::undivided().allowance());
        tx.begin().await?;
        tx.escapes = self.escapes;
        let subject = tx.set_aside(&first_item, &reason).await;
        let (subject, _) = tx.end(subject).await?;
        Err(Error::SetAside { subject, reason })
    }
}
