use horolog_schedule::{Length, Schedule};
use serde_json::json;

use crate::support::{assert_begins, assert_only, at, plan, schedule};

#[test]
fn monthly_from_the_31st_returns_to_it_unless_it_has_quartz_rules() {
    let default = schedule! {"every": "1 month", "start": "2027-01-31"};
    assert_begins(&default, &["2027-01-31T00:00Z", "2027-02-28T00:00Z", "2027-03-31T00:00Z"]);
    assert!(default.warnings().is_empty());

    let quartz = schedule! {"every": "1 month", "start": "2027-01-31", "rules": "quartz"};
    assert_begins(&quartz, &["2027-01-31T00:00Z", "2027-02-28T00:00Z", "2027-03-28T00:00Z"]);
    assert!(quartz.warnings()[0].contains("a month without a 31st"));
}

#[test]
fn the_end_is_inclusive_except_for_every_under_quartz_rules() {
    let end = "2027-01-01T01:00Z";
    assert_only(&schedule! {"every": "1h", "end": end}, &["2027-01-01T00:00Z", end]);
    assert_only(&schedule! {"every": "1h", "end": end, "rules": "quartz"}, &["2027-01-01T00:00Z"]);
    assert_only(&schedule! {"every": "1h", "start": end, "end": end, "rules": "quartz"}, &[end]);
    assert_only(&schedule! {"cron": "@hourly", "end": end, "rules": "quartz"}, &["2027-01-01T00:00Z", end]);
}

#[test]
fn a_start_between_milliseconds_is_rounded_up() {
    let schedule = schedule! {"every": "1s", "start": "2027-01-01T00:00:00.000400Z"};
    assert_begins(&schedule, &["2027-01-01T00:00:00.001Z", "2027-01-01T00:00:01.001Z"]);
}

#[test]
fn a_daily_window_includes_both_ends_on_its_days() {
    let schedule = schedule! {"daily": {"from": "09:00", "to": "12:00", "every": "90m", "days": ["MON", "FRI"]}};
    assert_begins(&schedule, &["2027-01-01T09:00Z", "2027-01-01T10:30Z", "2027-01-01T12:00Z", "2027-01-04T09:00Z"]);
}

#[test]
fn a_window_shorter_than_its_step_draws_a_warning() {
    let schedule = schedule! {"daily": {"from": "09:00", "to": "10:00", "every": "2h"}};
    assert!(schedule.warnings()[0].contains("fires only at 09:00"));
}

#[test]
fn at_fires_once_even_before_the_start() {
    assert_only(&schedule! {"at": "2020-01-01T08:00", "zone": "+08:00"}, &["2020-01-01T00:00Z"]);
}

#[test]
fn a_delay_fires_at_the_start_and_then_waits_for_each_ending() {
    let schedule = schedule! {"delay": "500ms", "end": "2027-01-01T00:01Z"};
    assert_only(&schedule, &["2027-01-01T00:00Z"]);

    let ended = at("2027-01-01T00:00:10.000001Z");
    assert_eq!(schedule.rearm(ended, None), Some(at("2027-01-01T00:00:10.501Z")));
    assert_eq!(schedule.rearm(ended, Some(Length::from_secs(5))), Some(at("2027-01-01T00:00:15.001Z")));
    assert_eq!(schedule.rearm(ended, Some(Length::from_secs(60))), None);
    assert_eq!(schedule.rearm(at("2026-01-01T00:00Z"), None), schedule.first());
    assert_eq!(schedule! {"every": "1s"}.rearm(ended, None), None);
}

#[test]
fn an_impossible_plan_is_refused_with_its_key() {
    for (trigger, field, advice) in [
        (json!({"every": "1h", "end": "2026-12-31"}), "end", "before the start"),
        (json!({"every": "99ms"}), "every", "100ms or more"),
        (json!({"delay": "0s"}), "delay", "100ms or more"),
        (json!({"daily": {"every": "1ms"}}), "daily", "100ms or more"),
        (json!({"daily": {"from": "09:00"}}), "daily", "needs either"),
        (json!({"daily": {"at": "09:00", "every": "1h"}}), "daily", "has both"),
        (json!({"daily": {"from": "22:00", "to": "02:00", "every": "1h"}}), "daily", "runs backwards"),
        (json!({"daily": {"every": "25h"}}), "daily", "more than a day"),
    ] {
        let error = Schedule::new(plan(&trigger)).unwrap_err();
        assert_eq!(error.field(), field);
        assert!(error.to_string().contains(advice), "{trigger}: {error}");
    }
}
