//! Which of a trigger's times run.

use jiff::{SignedDuration, tz::TimeZone};

use crate::{
    harness::{Site, eventually},
    scripted::{Hours, Scripted, column, instant, slots},
};

on_every_database!(
    the_misfire_policy_chooses_among_overdue_slots,
    a_resume_catches_up_only_when_asked_to,
    a_delay_counts_from_each_end_and_next_in_replaces_it,
    a_calendar_drops_slots_and_a_change_to_it_takes_effect_at_once,
    a_changed_schedule_takes_effect_at_once_and_repeats_no_slot,
    a_finished_trigger_can_take_its_job_with_it,
);

/// Waits until a job owes nothing, and asserts the hours that it ran for.
async fn assert_ran(site: &Scripted, job: &str, hours: Hours, expected: &[i64]) {
    site.until(&format!("trigger get {job}"), "next_at", hours.at(1).to_string()).await;
    site.history(job, &vec!["succeeded"; expected.len()]).await;
    assert_eq!(slots(&site.journal(job)), Vec::from_iter(expected.iter().map(|&hour| hours.at(hour))), "{job}");
}

async fn the_misfire_policy_chooses_among_overdue_slots(site: Site) {
    let site = Scripted::start(site).await;
    let hours = Hours::around_now();
    let cases: [(&str, &str, &[i64]); 6] = [
        ("once", "misfire: fire_once", &[0]),
        ("all", "misfire: fire_all", &[-3, -2, -1, 0]),
        ("latest", "misfire: fire_all, max_catch_up: 2", &[-1, 0]),
        ("recent", "misfire: fire_all, start_within: 150m", &[-2, -1, 0]),
        ("none", "misfire: skip", &[]),
        ("lenient", "misfire: skip, start_within: 30m", &[0]),
    ];
    let owed = hours.owed_from(-3);
    let jobs = cases.map(|(job, keys, _)| format!("\n  - {{name: {job}, triggers: [{{{owed}, {keys}}}]}}")).concat();

    // Without `fired_through`, times before the registration are not slots.
    let fresh = format!("{{name: fresh, triggers: [{{every: 1h, start: {}, misfire: fire_all}}]}}", hours.at(-3));
    site.define(&format!("{jobs}\n  - {fresh}")).await;

    for (job, _, expected) in cases {
        assert_ran(&site, job, hours, expected).await;
    }
    assert_ran(&site, "fresh", hours, &[]).await;
}

async fn a_resume_catches_up_only_when_asked_to(site: Site) {
    let site = Scripted::start(site).await;
    let hours = Hours::around_now();
    let triggers = format!("triggers: [{{{}, misfire: fire_all}}]", hours.owed_from(-1));
    let jobs = format!(
        "
  - {{name: dropped, paused: true, {triggers}}}
  - {{name: caught, paused: true, {triggers}}}
  - {{name: caught, group: shop, {triggers}}}
groups: [{{name: shop, paused: true}}]"
    );
    site.define(&jobs).await;

    site.says("job resume dropped").await;
    site.says("job resume caught --catch-up").await;
    assert_ran(&site, "dropped", hours, &[]).await;
    assert_ran(&site, "caught", hours, &[-1, 0]).await;

    site.history("shop/caught", &[]).await;
    site.says("group resume shop --catch-up").await;
    assert_ran(&site, "shop/caught", hours, &[-1, 0]).await;
}

async fn a_delay_counts_from_each_end_and_next_in_replaces_it(site: Site) {
    let site = Scripted::start(site).await;
    let jobs = "
  - {name: failing, method: fail, triggers: [{delay: 200ms, count: 3}]}
  - {name: eager, method: answer, data: {next_in: 300ms}, triggers: [{delay: 1h, count: 3}]}";
    site.define(jobs).await;

    for (job, status, millis) in [("failing", "failed", 200), ("eager", "succeeded", 300)] {
        for pair in site.history(job, &[status; 3]).await.windows(2) {
            let wait = instant(&pair[1]["scheduled_at"]).duration_since(instant(&pair[0]["finished_at"]));
            // Slots are whole milliseconds, and ends are not.
            assert!((wait - SignedDuration::from_millis(millis)).abs().as_micros() <= 1_000, "{pair:#?}");
        }
        assert_eq!(site.one(&format!("trigger get {job}")).await["finished"], true);
    }
}

async fn a_calendar_drops_slots_and_a_change_to_it_takes_effect_at_once(site: Site) {
    let site = Scripted::start(site).await;
    let hours = Hours::around_now();
    let day = |days: i64| hours.at(24 * days).to_zoned_datetime(TimeZone::UTC).date();
    let daily = format!("every: 24h, start: {}, fired_through: {}", hours.at(-72), hours.at(-73));
    let jobs = format!(
        "[{{name: a, triggers: [{{{daily}, misfire: fire_all, calendar: workdays}}]}}]
calendars:
  - {{name: workdays, base: holidays, include_dates: [{}]}}
  - {{name: holidays, exclude: {{dates: [{}, {}, {}]}}}}",
        day(-1),
        day(-2),
        day(-1),
        day(1)
    );
    site.define(&jobs).await;

    assert_eq!(slots(&site.starts("a", 3).await), [-72, -24, 0].map(|hour| hours.at(hour)));
    site.until("trigger get a", "next_at", hours.at(48).to_string()).await;

    site.apply("calendars: [{name: holidays}]").await;
    assert_eq!(instant(&site.one("trigger get a").await["next_at"]), hours.at(24));
    site.history("a", &["succeeded"; 3]).await;

    site.write("all.yaml", "calendars: [{name: holidays, exclude: {cron: '* * * * * ?'}}]");
    site.call("apply -f all.yaml").await.succeeds().complains_of("calendar holidays excludes every time");
    eventually("the trigger is reported", async || site.says("status").await.contains("calendar workdays excludes"))
        .await;
}

async fn a_changed_schedule_takes_effect_at_once_and_repeats_no_slot(site: Site) {
    let site = Scripted::start(site).await;
    let hours = Hours::around_now();
    let hourly = format!("[{{name: a, triggers: [{{{}, misfire: fire_all}}]}}]", hours.owed_from(0));
    site.define(&hourly).await;
    assert_ran(&site, "a", hours, &[0]).await;

    site.define(&hourly.replace("every: 1h", "every: 2h")).await;
    assert_eq!(instant(&site.one("trigger get a").await["next_at"]), hours.at(2));
    site.define(&hourly).await;

    assert_ran(&site, "a", hours, &[0]).await;
}

async fn a_finished_trigger_can_take_its_job_with_it(site: Site) {
    let site = Scripted::start(site).await;
    let twice = "every: 100ms, count: 2, misfire: fire_all";
    let jobs = format!(
        "
  - {{name: both-go, delete_when_finished: true, triggers: [{{{twice}, delete_when_finished: true}}]}}
  - {{name: both-stay, triggers: [{{{twice}}}]}}
  - {{name: job-stays, triggers: [{{{twice}, delete_when_finished: true}}]}}"
    );
    site.define(&jobs).await;

    for job in ["both-go", "both-stay", "job-stays"] {
        site.history(job, &["succeeded"; 2]).await;
    }

    let left = ["DEFAULT/both-stay", "DEFAULT/job-stays"];
    eventually("the first job is gone", async || site.column("job list", "job").await == left).await;
    let triggers = site.all("trigger list").await;
    assert_eq!((column(&triggers, "trigger"), &triggers[0]["finished"]), (vec![left[0].into()], &true.into()));
}
