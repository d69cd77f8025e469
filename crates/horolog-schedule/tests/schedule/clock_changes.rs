use jiff::SignedDuration;

use crate::support::{assert_begins, assert_only, at, schedule, slots};

const NEW_YORK: &str = "America/New_York";

#[test]
fn a_skipped_time_fires_once_as_the_gap_ends() {
    for cron in ["0 30 2 * * ?", "0 0/10 2 * * ?", "0 0 2,3 * * ?"] {
        let schedule = schedule! {"cron": cron, "zone": NEW_YORK, "start": "2027-03-14", "end": "2027-03-14"};
        assert_only(&schedule, &["2027-03-14T07:00Z"]);
    }
    let daily = schedule! {"daily": {"at": "02:30"}, "zone": NEW_YORK, "start": "2027-03-14T07:00Z"};
    assert_begins(&daily, &["2027-03-14T07:00Z", "2027-03-15T06:30Z"]);
}

#[test]
fn an_hourly_schedule_gets_no_extra_slot_for_a_gap() {
    let wanted = ["2027-03-14T06:30Z", "2027-03-14T07:30Z"];
    assert_begins(&schedule! {"cron": "0 30 * * * ?", "zone": NEW_YORK, "start": wanted[0]}, &wanted);
    let daily = schedule! {"daily": {"from": "00:30", "every": "1h"}, "zone": NEW_YORK, "start": wanted[0]};
    assert_begins(&daily, &wanted);
}

#[test]
fn a_frequent_schedule_carries_on_through_both_passes() {
    let schedule = schedule! {"cron": "*/15 * * * * ?", "zone": NEW_YORK, "start": "2026-11-01T05:00Z"};
    let found: Vec<_> = slots(&schedule).take_while(|&slot| slot < at("2026-11-01T07:00Z")).collect();
    assert_eq!(found.len(), 480);
    assert!(found.windows(2).all(|pair| pair[0].duration_until(pair[1]) == SignedDuration::from_secs(15)));
}

#[test]
fn a_daily_job_fires_on_the_first_pass_only() {
    let schedule = schedule! {"cron": "0 5 2 * * ?", "zone": "Europe/Berlin", "start": "2024-10-27"};
    assert_begins(&schedule, &["2024-10-27T00:05Z", "2024-10-28T01:05Z"]);
    assert_eq!(schedule.next_after(at("2024-10-27T01:02Z")), Some(at("2024-10-28T01:05Z")));
}

#[test]
fn the_second_pass_comes_even_when_the_first_held_the_last_match() {
    let schedule = schedule! {"cron": "0 0,30 1 7 11 ? 2027", "zone": NEW_YORK};
    assert_only(&schedule, &["2027-11-07T05:00Z", "2027-11-07T05:30Z", "2027-11-07T06:00Z", "2027-11-07T06:30Z"]);
}

#[test]
fn a_gap_at_midnight_does_not_lose_the_day() {
    for (rules, first, count) in [("default", "2025-04-25T01:00+03:00", 12), ("quartz", "2025-04-25T02:00+03:00", 11)] {
        let day = "2025-04-25";
        let schedule =
            schedule! {"cron": "0 0 */2 * * ?", "zone": "Africa/Cairo", "start": day, "end": day, "rules": rules};
        assert_eq!((schedule.first(), slots(&schedule).count()), (Some(at(first)), count));
    }
}

#[test]
fn quartz_rules_drop_a_skipped_time_and_take_the_second_pass() {
    let spring = schedule! {"cron": "0 30 2 * * ?", "zone": NEW_YORK, "start": "2027-03-14", "rules": "quartz"};
    assert_begins(&spring, &["2027-03-15T06:30Z"]);
    let autumn = schedule! {"cron": "0 0/30 * * * ?", "zone": NEW_YORK, "start": "2027-11-07T00:30", "rules": "quartz"};
    assert_begins(&autumn, &["2027-11-07T04:30Z", "2027-11-07T06:00Z", "2027-11-07T06:30Z"]);
}

#[test]
fn quartz_rules_take_up_at_the_same_wall_time_when_started_in_the_first_pass() {
    let start = "2027-11-07T01:20-04:00";
    let schedule = schedule! {"cron": "0 0/15 * * * ?", "zone": NEW_YORK, "start": start, "rules": "quartz"};
    assert_begins(&schedule, &["2027-11-07T01:30-05:00"]);
}

#[test]
fn quartz_rules_keep_the_times_just_after_an_odd_gap() {
    let schedule =
        schedule! {"cron": "0 0/5 3 ? * SUN", "zone": "Pacific/Chatham", "start": "2016-09-25", "rules": "quartz"};
    assert_begins(&schedule, &["2016-09-25T03:45+13:45", "2016-09-25T03:50+13:45"]);
}

#[test]
fn an_interval_of_days_returns_to_its_time_after_a_gap() {
    for (rules, in_the_gap) in [("default", "2027-03-14T03:00-04:00"), ("quartz", "2027-03-14T03:30-04:00")] {
        let schedule = schedule! {"every": "1 day", "zone": NEW_YORK, "start": "2027-03-13T02:30", "rules": rules};
        assert_begins(&schedule, &["2027-03-13T02:30-05:00", in_the_gap, "2027-03-15T02:30-04:00"]);
    }
}

#[test]
fn an_interval_of_hours_ignores_the_wall_clock() {
    let schedule = schedule! {"every": "24h", "zone": NEW_YORK, "start": "2027-03-13T12:00"};
    assert_begins(&schedule, &["2027-03-13T12:00-05:00", "2027-03-14T13:00-04:00"]);
}

#[test]
fn a_daily_window_follows_the_wall_clock_unless_it_has_quartz_rules() {
    for (rules, second) in [("default", "2027-03-14T03:00-04:00"), ("quartz", "2027-03-14T04:00-04:00")] {
        let schedule = schedule! {"daily": {"every": "3h"}, "zone": NEW_YORK, "start": "2027-03-14", "rules": rules};
        assert_begins(&schedule, &["2027-03-14T00:00-05:00", second]);
    }
}

#[test]
fn a_day_that_a_zone_left_out_fires_as_the_next_begins() {
    let schedule = schedule! {"every": "1 day", "zone": "Pacific/Apia", "start": "2011-12-29T12:00"};
    assert_begins(&schedule, &["2011-12-29T12:00-10:00", "2011-12-31T00:00+14:00", "2011-12-31T12:00+14:00"]);
}
