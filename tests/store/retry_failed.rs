//! Retrying by filter: each failure once, whoever asks and however often.

use horolog_core::{
    access::Scope,
    execution::{ExecutionId, Status},
};
use horolog_store::{ExecutionFilter, FailureSearch, Request, RetryOutcome, RetryResult};

use crate::{
    harness::Site,
    rig::{EPOCH, Rig, admin, key, second, single},
};

on_every_database!(
    a_failure_is_retried_once_and_a_dry_run_writes_nothing,
    what_has_been_run_again_is_passed_over_unless_that_was_cancelled,
    neither_a_later_page_nor_a_repeated_request_retries_a_retry,
    callers_at_once_retry_each_failure_once,
    a_window_is_retried_again_once_its_retries_have_failed,
    the_filter_narrows_and_a_refusal_stops_nothing,
);

fn failed() -> FailureSearch {
    let filter = ExecutionFilter { status: Some(Status::Failed), ..ExecutionFilter::default() };
    FailureSearch { filter, ..FailureSearch::default() }
}

/// The job `g/a` has failed for its slots at 60, 120 and 180, and then in a manual run.
async fn with_four_failures(site: Site) -> (Rig, Vec<ExecutionId>) {
    let mut rig = Rig::new(site).await;
    rig.apply(&format!("jobs: [{{group: g, name: a, triggers: [{{every: 1m, start: {EPOCH}}}]}}]")).await;
    for _ in 0..3 {
        rig.pass(60).await;
        fail_all(&rig).await;
    }
    rig.run("g/a").await;
    fail_all(&rig).await;
    rig.pass(1).await;
    let ids = rig.executions("g/a").await.iter().map(|execution| execution.id).collect();
    (rig, ids)
}

async fn fail_all(rig: &Rig) {
    while let Some(assignment) = rig.start().await.pop() {
        rig.fail(&assignment).await;
    }
}

async fn retry(rig: &Rig, search: &FailureSearch, request_id: &str) -> Vec<RetryResult> {
    let page = rig.store.retry_failed(search, 100, Request { caller: &admin(), id: request_id }).await.unwrap();
    assert!(page.next.is_none());
    page.results
}

fn retried(results: &[RetryResult]) -> Vec<ExecutionId> {
    results.iter().filter(|one| matches!(one.outcome, RetryOutcome::Retried(_))).map(|one| one.id).collect()
}

async fn a_failure_is_retried_once_and_a_dry_run_writes_nothing(site: Site) {
    let (mut rig, failures) = with_four_failures(site).await;
    let entries = rig.count("audit").await;
    let foreseen = retry(&rig, &FailureSearch { is_dry_run: true, ..failed() }, "r").await;
    assert_eq!(Vec::from_iter(foreseen.into_iter().map(|one| one.outcome)), vec![RetryOutcome::WouldRetry; 4]);
    assert_eq!((rig.count("executions").await, rig.count("audit").await), (0, entries));

    assert_eq!(retried(&retry(&rig, &failed(), "r").await), failures);
    assert_eq!(rig.count("audit").await, entries + 4);
    let first = single(rig.start().await);
    assert_eq!(first.scheduled_at, second(60));
    assert_eq!(retried(&retry(&rig, &failed(), "").await), [], "while one runs and the others wait");

    rig.fail(&first).await;
    while let Some(assignment) = rig.start().await.pop() {
        rig.succeed(&assignment, "0").await;
    }
    rig.pass(1).await;
    let again = retry(&rig, &failed(), "").await;
    assert_eq!(retried(&again), [first.execution], "the retry that failed stands for its slot");
    assert_eq!(again[0].outcome, RetryOutcome::RepeatedBy(first.execution));
}

async fn what_has_been_run_again_is_passed_over_unless_that_was_cancelled(site: Site) {
    let (rig, failures) = with_four_failures(site).await;
    let backfill = rig.backfill("g/a", 60, 60).await.unwrap()[0];
    rig.succeed(&single(rig.start().await), "0").await;
    let cancelled = rig.retry(failures[1]).await.unwrap();
    rig.store.cancel(cancelled, false, &admin()).await.unwrap();
    let by_hand = rig.retry(failures[3]).await.unwrap();

    let results = retry(&rig, &failed(), "").await;

    assert_eq!(retried(&results), failures[1..3]);
    assert_eq!(results[0].outcome, RetryOutcome::RepeatedBy(backfill));
    assert_eq!(results[3].outcome, RetryOutcome::RepeatedBy(by_hand));
}

async fn neither_a_later_page_nor_a_repeated_request_retries_a_retry(site: Site) {
    let (mut rig, failures) = with_four_failures(site).await;
    let mut search = failed();
    let mut results = Vec::new();
    loop {
        let page = rig.store.retry_failed(&search, 1, Request { caller: &admin(), id: "r" }).await.unwrap();
        results.extend(page.results);
        rig.pass(1).await;
        fail_all(&rig).await;
        search.after = page.next;
        if search.after.is_none() {
            break;
        }
    }
    assert_eq!(Vec::from_iter(results.iter().map(|one| one.id)), failures);

    let repeated = retry(&rig, &failed(), "r").await;

    assert!(repeated.iter().map(|one| &one.outcome).eq(results.iter().map(|one| &one.outcome)), "{repeated:?}");
    assert_eq!(rig.statuses("g/a").await, [Status::Failed; 8]);
}

async fn a_window_is_retried_again_once_its_retries_have_failed(site: Site) {
    let (mut rig, failures) = with_four_failures(site).await;
    let window = FailureSearch { filter: ExecutionFilter { before: Some(second(150)), ..failed().filter }, ..failed() };

    for _ in 0..3 {
        assert_eq!(retried(&retry(&rig, &window, "").await), failures[..2]);
        assert_eq!(retried(&retry(&rig, &window, "").await), []);
        fail_all(&rig).await;
        rig.pass(1).await;
    }
}

async fn callers_at_once_retry_each_failure_once(site: Site) {
    let (rig, failures) = with_four_failures(site).await;
    let search = failed();

    let all = futures_util::future::join_all((0..4).map(|_| retry(&rig, &search, ""))).await;

    let mut once = retried(&all.concat());
    once.sort();
    assert_eq!((once, rig.count("executions").await), (failures, 4));
}

async fn the_filter_narrows_and_a_refusal_stops_nothing(site: Site) {
    let (mut rig, failures) = with_four_failures(site).await;
    rig.apply("jobs: [{group: h, name: gone}, {group: h, name: b}]").await;
    let mut others = Vec::new();
    for job in ["h/gone", "h/b"] {
        others.push(rig.run(job).await);
        fail_all(&rig).await;
        rig.pass(1).await;
    }
    rig.store.delete_job(&key("h/gone"), None, &admin()).await.unwrap();
    let narrowed =
        |filter| FailureSearch { filter: ExecutionFilter { status: Some(Status::Failed), ..filter }, ..failed() };

    let since = narrowed(ExecutionFilter { since: Some(second(120)), ..ExecutionFilter::default() });
    let window = FailureSearch { filter: ExecutionFilter { before: Some(second(180)), ..since.filter }, ..since };
    assert_eq!(retried(&retry(&rig, &window, "").await), failures[1..2]);

    let of_group = narrowed(ExecutionFilter { groups: Scope(["h".to_owned()].into()), ..ExecutionFilter::default() });
    let results = retry(&rig, &of_group, "").await;
    assert!(matches!(&results[0].outcome, RetryOutcome::Refused(reason) if reason.contains("has been deleted")));
    assert_eq!((results.len(), retried(&results)), (2, vec![others[1]]));
}
