use horolog_schedule::{Calendar, Exclusions, Zone};
use serde_json::{Value, json};

use crate::support::{assert_begins, assert_only, at, calendar, schedule};

fn reason(definition: &Value, instant: &str) -> Option<String> {
    calendar(definition).excludes(at(instant)).map(|exclusion| exclusion.to_string())
}

#[test]
fn each_kind_of_exclusion_explains_itself() {
    for (exclude, words) in [
        (json!({"weekdays": ["SAT"]}), "Saturdays"),
        (json!({"dates": ["2028-01-01", "2027-12-25", "2027-01-01"]}), "2027-12-25"),
        (json!({"annual": ["12-25"]}), "25 December of every year"),
        (json!({"month_days": [25]}), "the 25th of every month"),
        (json!({"between": ["02:00", "04:00"]}), "times from 02:00 to 04:00"),
        (json!({"outside": ["09:00", "17:00"]}), "times outside 09:00 to 17:00"),
        (json!({"cron": "* * 0-5 ? * *"}), "times that match `* * 0-5 ? * *`"),
    ] {
        let definition = json!({"zone": "Asia/Shanghai", "exclude": exclude});
        assert_eq!(reason(&definition, "2027-12-25T03:00+08:00"), Some(format!("calendar workdays excludes {words}")));
        assert_eq!(reason(&definition, "2027-12-24T12:00+08:00"), None);
    }
}

#[test]
fn both_ends_belong_to_a_range_which_may_cross_midnight() {
    let night = ["22:00", "01:00"];
    let between = schedule! {"every": "1h", "end": "2027-01-01T02:00Z", "calendar": {"exclude": {"between": night}}};
    assert_only(&between, &["2027-01-01T02:00Z"]);
    let outside = schedule! {"every": "1h", "calendar": {"exclude": {"outside": night}}};
    assert_begins(&outside, &["2027-01-01T00:00Z", "2027-01-01T01:00Z", "2027-01-01T22:00Z"]);
}

#[test]
fn a_make_up_day_overrides_whole_days_of_the_base_but_not_its_hours() {
    for whole_days in [json!({"weekdays": ["SAT", "SUN"]}), json!({"cron": "* * * ? * SAT,SUN"})] {
        let base =
            json!({"name": "office", "exclude": {"outside": ["09:00", "17:00"]}, "base": {"exclude": whole_days}});
        let workdays = json!({"include_dates": ["2027-10-10"], "base": base});
        let schedule = schedule! {"every": "12h", "start": "2027-10-09", "calendar": workdays};
        assert_begins(&schedule, &["2027-10-10T12:00Z", "2027-10-11T12:00Z"]);
        assert_eq!(calendar(&workdays).excludes(at("2027-10-10T00:00Z")).unwrap().calendar, "office");
    }
}

#[test]
fn a_calendar_that_excludes_everything_is_noticed() {
    for calendar in [
        json!({"exclude": {"cron": "* * * * * ?"}}),
        json!({"exclude": {"between": ["00:00", "23:59:59.999"]}}),
        json!({"exclude": {"cron": "* 0/2 * * * ?"}, "base": {"exclude": {"cron": "* 1/2 * * * ?"}}}),
    ] {
        assert_only(&schedule! {"every": "101ms", "calendar": calendar}, &[]);
    }
}

#[test]
fn a_calendar_that_excludes_just_the_slots_is_noticed() {
    let cron = "0 * * * * ?";
    assert_only(&schedule! {"cron": cron, "zone": "Europe/Oslo", "calendar": {"exclude": {"cron": cron}}}, &[]);
}

#[test]
fn a_slot_is_found_behind_years_of_alike_days() {
    let schedule = schedule! {"every": "1m", "calendar": {"exclude": {"cron": "0 * * * * ? 2027-2059"}}};
    assert_begins(&schedule, &["2060-01-01T00:00Z"]);
}

#[test]
fn a_calendar_postpones_a_delay() {
    let schedule = schedule! {"delay": "1h", "start": "2027-01-02", "calendar": {"exclude": {"weekdays": ["SAT"]}}};
    assert_only(&schedule, &["2027-01-03T00:00Z"]);
    assert_eq!(schedule.rearm(at("2027-01-08T23:30Z"), None), Some(at("2027-01-10T00:00Z")));
}

#[test]
fn a_missing_slot_is_traced_to_the_calendar() {
    let schedule = schedule! {"daily": {"at": "09:00"}, "calendar": {"exclude": {"weekdays": ["SAT"]}}};
    let (time, exclusion) = schedule.excluded_at_or_before(at("2027-01-03T08:00Z")).unwrap();
    assert_eq!(time, at("2027-01-02T09:00Z"));
    assert_eq!(exclusion.to_string(), "calendar workdays excludes Saturdays");
    assert_eq!(schedule.excluded_at_or_before(at("2027-01-03T09:00Z")), None);
}

#[test]
fn a_day_that_no_month_has_is_refused() {
    let exclude = Exclusions { month_days: vec![1, 32], ..Exclusions::default() };
    let error = Calendar::new("billing", Zone::default(), &exclude, &[], None).unwrap_err();
    assert!(error.to_string().starts_with("no month has a day 32"));
}
