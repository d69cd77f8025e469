use horolog_core::key::Key;
use horolog_schedule::Length;

use super::*;
use crate::v1::{self, trigger::Schedule};

fn trigger(schedule: Schedule) -> v1::Trigger {
    v1::Trigger { schedule: Some(schedule), ..Default::default() }
}

#[test]
fn a_trigger_takes_its_key_from_its_job() {
    let every = trigger(Schedule::Every("1h".into()));
    let job = Key::new("orders", "sync");
    assert_eq!(trigger_from_proto(every.clone(), Some(&job)).unwrap().key, job);
    assert_eq!(trigger_from_proto(every.clone(), None).unwrap_err().field, "job");

    let alone = v1::Trigger { job: "orders/sync".into(), name: "night".into(), ..every };
    assert_eq!(trigger_from_proto(alone, None).unwrap().key, Key::new("orders", "night"));
}

#[test]
fn each_faulty_definition_of_a_batch_is_reported_with_its_path() {
    let daily = v1::Daily { from_time: "25:00".into(), ..Default::default() };
    let jobs = vec![
        v1::Job::default(),
        v1::Job { overlap: 99, ..Default::default() },
        v1::Job { data_json: "[1]".into(), ..Default::default() },
        v1::Job { triggers: vec![trigger(Schedule::Daily(daily))], ..Default::default() },
        v1::Job { triggers: vec![v1::Trigger::default()], ..Default::default() },
    ];
    let calendars = vec![v1::Calendar { include_dates: vec!["2027-10-01T08:00".into()], ..Default::default() }];

    let violations = definitions_from_proto(v1::BatchUpsertRequest { jobs, calendars, ..Default::default() });

    let fields: Vec<_> = violations.unwrap_err().into_iter().map(|violation| violation.field).collect();
    let expected = [
        "jobs[1].overlap",
        "jobs[2].data",
        "jobs[3].triggers[0].daily.from",
        "jobs[4].triggers[0].schedule",
        "calendars[0].include_dates",
    ];
    assert_eq!(fields, expected);
}

#[test]
fn lengths_keep_their_milliseconds_and_stay_in_range() {
    let read = |seconds, nanos| length_from_proto("timeout", prost_types::Duration { seconds, nanos });
    assert_eq!(read(1, 500_999_999), Ok(Length::from_millis(1500)));
    assert_eq!(length_from_proto("timeout", length_to_proto(Length::MAX)), Ok(Length::MAX));
    assert!(read(-1, 0).is_err() && read(0, -1).is_err() && read(i64::MAX, 0).is_err());
}
