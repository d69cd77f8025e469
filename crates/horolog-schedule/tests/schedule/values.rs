use std::fmt::{Debug, Display};
use std::str::FromStr;

use horolog_schedule::{Daily, Exclusions, Interval, Length, Moment, MonthDay, Rules, TimeOfDay, Weekday, Zone};
use serde_json::json;

use crate::support::at;

#[track_caller]
fn assert_tidied<T: FromStr<Err: Debug> + Display + Debug + PartialEq>(cases: &[(&str, &str)]) {
    for (typed, tidy) in cases {
        let value: T = typed.parse().unwrap();
        assert_eq!(value.to_string(), *tidy);
        assert_eq!(tidy.parse::<T>().unwrap(), value);
    }
}

#[track_caller]
fn assert_refused<T: FromStr<Err: Display> + Debug>(advice: &str, cases: &[&str]) {
    for typed in cases {
        let message = typed.parse::<T>().expect_err(typed).to_string();
        assert!(message.contains(advice), "{typed}: {message}");
    }
}

#[test]
fn lengths_are_read_in_any_usual_spelling() {
    assert_tidied::<Length>(&[
        ("500ms", "500ms"),
        ("90s", "1m30s"),
        ("1h 30m", "1h30m"),
        ("1.5s", "1s500ms"),
        ("10 Minutes", "10m"),
        ("2 days", "2d"),
        ("0s", "0s"),
    ]);
    assert_refused::<Length>("has no unit", &["30", "0", "1.5"]);
    assert_refused::<Length>("such as 90s", &["", "-5s", "s", "1h30", "1 month", "1.2.3s", "５s"]);
    assert_refused::<Length>("minutes or months", &["5M"]);
    assert_refused::<Length>("whole milliseconds", &["0.5ms"]);
    assert_refused::<Length>("100 years", &["36526d", "18000000000000000000w"]);
}

#[test]
fn lengths_from_numbers_stay_in_range() {
    assert_eq!(Length::from_millis(-1), Length::ZERO);
    assert_eq!(Length::from_secs(i64::MAX), Length::MAX);
    assert_eq!(Length::from_secs(2).as_micros(), 2_000_000);
}

#[test]
fn lengths_are_spoken_in_their_easiest_unit() {
    for (length, words) in [
        ("500ms", "500 ms"),
        ("1500ms", "1.5 seconds"),
        ("90m", "90 minutes"),
        ("255m", "4 hours 15 minutes"),
        ("24h", "1 day"),
    ] {
        assert_eq!(length.parse::<Length>().unwrap().words(), words);
    }
}

#[test]
fn an_interval_keeps_elapsed_hours_apart_from_calendar_days() {
    assert_tidied::<Interval>(&[("48h", "48h"), ("2d", "2 days"), ("1 months", "1 month"), ("2w", "2 weeks")]);
    assert_refused::<Interval>("whole days", &["1d12h", "1.5 days", "month", "soon"]);
    assert_refused::<Interval>("longer than zero", &["0s", "0 weeks"]);
    assert_refused::<Interval>("100 years", &["101 years", "4000000000 years"]);
}

#[test]
fn zones_are_names_or_offsets_east_of_greenwich() {
    assert_tidied::<Zone>(&[
        ("asia/shanghai", "Asia/Shanghai"),
        ("z", "UTC"),
        ("+00:00", "UTC"),
        ("GMT+8", "+08:00"),
        ("GMT+08:00", "+08:00"),
        ("utc-0330", "-03:30"),
        ("Etc/GMT+8", "Etc/GMT+8"),
    ]);
    assert_refused::<Zone>("IANA", &["", "Mars/Olympus", "+19:00", "+8:5", "GMT+", "localtime", "Etc/Unknown"]);
    assert!(Zone::default().is_utc());
    assert!(!"+08:00".parse::<Zone>().unwrap().is_utc());
}

#[test]
fn times_days_and_rules_have_one_tidy_form() {
    assert_tidied::<TimeOfDay>(&[("8:30", "08:30"), ("08:30:00", "08:30"), ("23:59:59.5", "23:59:59.500")]);
    assert_refused::<TimeOfDay>("08:30", &["24:00", "8", "8:5", "08:60", "08:30.5", "-1:00", "08:30:00.0001"]);
    assert_tidied::<Weekday>(&[("monday", "MON"), ("Tues", "TUE")]);
    assert_refused::<Weekday>("ambiguous", &["1"]);
    assert_refused::<Weekday>("not a weekday", &["MONKEY", "S"]);
    assert_tidied::<MonthDay>(&[("2-29", "02-29")]);
    assert_refused::<MonthDay>("month and then the day", &["25-12", "02-30"]);
    assert_tidied::<Rules>(&[("Quartz", "quartz")]);
    assert_refused::<Rules>("quartz", &["unix"]);
}

#[test]
fn a_moment_without_an_offset_is_read_in_the_zone() {
    let zone: Zone = "America/New_York".parse().unwrap();
    for (typed, earliest, latest) in [
        ("2027-06-30", "2027-06-30T04:00Z", "2027-07-01T03:59:59.999Z"),
        ("2027-06-30 08:30", "2027-06-30T12:30Z", "2027-06-30T12:30Z"),
        ("2027-06-30T08:30:00+08:00", "2027-06-30T00:30Z", "2027-06-30T00:30Z"),
        ("2027-03-14T02:30", "2027-03-14T07:00Z", "2027-03-14T07:00Z"),
        ("2027-11-07T01:30", "2027-11-07T05:30Z", "2027-11-07T06:30Z"),
    ] {
        let moment: Moment = typed.parse().unwrap();
        assert_eq!((moment.earliest(&zone), moment.latest(&zone)), (Ok(at(earliest)), Ok(at(latest))), "{typed}");
        assert_eq!(moment.to_string().parse(), Ok(moment));
    }
    assert_refused::<Moment>("2027-01-31", &["tomorrow", "2027-02-30", "2027-01-01T08:00[Asia/Tokyo]"]);
}

#[test]
fn the_customary_date_for_never_is_a_valid_end() {
    let never: Moment = "9999-12-31".parse().unwrap();
    assert!(never.latest(&Zone::default()).unwrap() > at("9999-01-01T00:00Z"));
    assert!(never.earliest(&Zone::default()).is_err());
}

#[test]
fn definitions_keep_only_the_keys_that_were_given_and_refuse_others() {
    let daily = json!({"at": "08:30", "days": ["MON"]});
    assert_eq!(json!(serde_json::from_value::<Daily>(daily.clone()).unwrap()), daily);
    let exclude = json!({"dates": ["2027-10-01"], "between": ["02:00", "04:00"], "cron": "* * 0-5 ? * *"});
    assert_eq!(json!(serde_json::from_value::<Exclusions>(exclude.clone()).unwrap()), exclude);

    assert!(serde_json::from_value::<Daily>(json!({"time": "08:30"})).is_err());
    assert!(serde_json::from_value::<Exclusions>(json!({"weekday": ["SAT"]})).is_err());
}
