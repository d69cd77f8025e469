use serde_json::json;

use crate::support::{build, schedule};

#[track_caller]
fn assert_crons_read(cases: &[(&str, &str)]) {
    for (cron, words) in cases {
        assert_eq!(schedule! {"cron": cron}.describe(), *words, "{cron}");
    }
}

#[test]
fn times_read_by_what_they_match() {
    assert_crons_read(&[
        ("* * * * * ?", "every second"),
        ("0 0,15,30,45 * * * ?", "every 15 minutes"),
        ("30 * * * * ?", "every minute at 30 seconds past"),
        ("0 5/10 * * * ?", "every 10 minutes from 5 minutes past the hour"),
        ("0 15 * * * ?", "every hour at 15 minutes past"),
        ("0 0/45 * * * ?", "at minutes 0 and 45 of every hour"),
        ("0 0 */2 * * ?", "every 2 hours"),
        ("0 15 1/6 * * ?", "every 6 hours from 01:15"),
        ("0 0 9,12,17 * * ?", "at 09:00, 12:00 and 17:00 every day"),
        ("0 0/30 9-17 * * ?", "every 30 minutes from 09:00 to 17:30"),
        ("0 0/5 14,18 * * ?", "every 5 minutes from 14:00 to 14:55 and from 18:00 to 18:55"),
        ("0 0 22-2 * * ?", "every hour from 22:00 to 02:00"),
        ("0 0 8-5 ? * MON-FRI", "every hour from 00:00 to 05:00 and from 08:00 to 23:00 on Monday to Friday"),
        ("* 0/5 * * * ?", "every second during every 5th minute of every hour"),
    ]);
}

#[test]
fn days_read_as_a_person_would_say_them() {
    assert_crons_read(&[
        ("0 0 9 1,15,L * ?", "at 09:00 on the 1st, 15th and the last day of the month"),
        ("0 0 9 15W JAN,JUL ?", "at 09:00 on the weekday nearest the 15th of January and July"),
        ("0 0 9 L-3 * ?", "at 09:00 on the 3rd day before the last day of the month"),
        ("0 0 9 1/5 * ?", "at 09:00 on every 5th day from the 1st to the 31st of the month"),
        ("0 0 9 ? * SUN-THU", "at 09:00 on Sunday to Thursday"),
        ("0 0 9 ? NOV THU#4", "at 09:00 on the fourth Thursday of November"),
        ("0 0 9 ? NOV-FEB 6L", "at 09:00 on the last Friday of November to February"),
        ("0 0 9 25 12 ? 2027", "at 09:00 on 25 December 2027"),
        ("0 0 9 * * ? 2027-2029", "at 09:00 on every day of 2027 to 2029"),
        ("0 9 13 * FRI", "at 09:00 on the 13th of the month and on Friday"),
    ]);
}

#[test]
fn the_zone_is_named_only_where_it_matters() {
    for (cron, zone, words) in [
        ("0 0/10 * * * ?", "Asia/Shanghai", "every 10 minutes"),
        ("0 0 * * * ?", "Asia/Kolkata", "every hour (Asia/Kolkata)"),
        ("0 30 2 LW * ?", "Asia/Shanghai", "at 02:30 on the last weekday of the month (Asia/Shanghai)"),
        ("@daily", "GMT+8", "at 00:00 every day (UTC+08:00)"),
    ] {
        assert_eq!(schedule! {"cron": cron, "zone": zone}.describe(), words);
    }
}

#[test]
fn every_other_pattern_has_words_too() {
    for (trigger, words) in [
        (json!({"every": "90s", "zone": "Europe/Oslo"}), "every 90 seconds"),
        (json!({"every": "24h"}), "every 24 hours"),
        (json!({"every": "1 day", "start": "2027-01-01T08:30"}), "every day at 08:30"),
        (json!({"every": "2 weeks"}), "every 2 weeks on Friday at 00:00"),
        (
            json!({"every": "1 month", "start": "2027-01-31"}),
            "every month on the 31st, or a shorter month's last day, at 00:00",
        ),
        (json!({"every": "1 year"}), "every year on 1 January at 00:00"),
        (json!({"daily": {"at": "08:30"}}), "at 08:30 every day"),
        (
            json!({"daily": {"from": "09:00", "to": "12:00", "every": "90m", "days": ["FRI", "MON"]}}),
            "every 90 minutes from 09:00 to 12:00 on Monday and Friday",
        ),
        (json!({"at": "2027-01-01T08:00Z"}), "once, at 2027-01-01 08:00 UTC"),
        (json!({"delay": "500ms"}), "500 ms after each run ends"),
        (json!({"every": "1h", "calendar": {}}), "every hour, subject to calendar workdays"),
    ] {
        assert_eq!(build(&trigger).describe(), words);
    }
}
