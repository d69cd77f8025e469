//! The two formats of .NET Windows services.

use horolog_import::Format::{AutoTask, JobSetting};

use crate::support::{assert_defines, assert_refused, assert_warns, import};

const TASKS: &str = include_str!("samples/AutoTask.xml");
const JOBS: &str = include_str!("samples/Jobs.xml");

#[test]
fn each_cycle_of_a_task_has_its_schedule() {
    let found = import(AutoTask, TASKS);
    assert_warns(&found, &[]);
    assert_defines(
        &found,
        "jobs:
  - {name: 日结, class: Mill.Books, method: Close, data: {AssemblyName: Mill}, paused: true, triggers: [
      {daily: {at: '06:30', days: [SUN]}, zone: Asia/Shanghai, start_within: 90m, fired_through: '2026-11-28T22:30:02.123Z'}]}
  - {name: Gauges, class: Mill.Gauges, method: Read, args: [north, 8], triggers: [
      {every: 15m, start: '2026-11-30T01:07:00Z', fired_through: '2026-11-30T01:07:31Z'}]}
  - {name: Wages, class: Mill.Books, method: Pay, triggers: [{cron: '0 0 0 30 * ?', zone: Asia/Shanghai, start_within: 24h}]}
  - {name: Outbox, class: Mill.Mail, method: Flush, triggers: [{delay: 1s}]}",
    );
}

#[test]
fn a_range_that_runs_backwards_or_does_not_apply_is_reported() {
    let backwards = import(AutoTask, TASKS.replace("<RangedEnd>8", "<RangedEnd>6"));
    assert_warns(&backwards, &["job DEFAULT/日结: <RangedEnd> is not after <RangeStart>"]);
    let unused = import(AutoTask, TASKS.replace("<Cycle>5</Cycle>", "<Cycle>5</Cycle><RangeStart>3</RangeStart>"));
    assert_warns(&unused, &["job DEFAULT/Outbox: <RangeStart> on line 35 is not imported"]);
}

#[test]
fn every_faulty_task_is_refused_at_its_line_in_one_run() {
    let faulty = TASKS.replace("<Exec_Date>0", "<Exec_Date>7").replace("<Frequency>4", "<Frequency>0");
    assert_refused(
        AutoTask,
        faulty.replace("Outbox", "Wages"),
        r#"file:7: <Exec_Date>: "7" is not a weekday from 0, which is Sunday, to 6
file:17: <Frequency>: "0" is not a number of runs an hour above 0, such as 0.5
file:33: job DEFAULT/Wages is already on line 26; rename one"#,
    );
}

#[test]
fn a_job_has_a_trigger_for_each_of_its_times() {
    let found = import(JobSetting, JOBS);
    assert_warns(&found, &[]);
    assert_defines(
        &found,
        "jobs:
  - {name: 周报, class: Desk.Reports, method: Send, args: [short], data: {FileName: Desk.dll, Id: '7'},
     notify: {email: [a@example.com, b@example.com], events: [failed]}, triggers: [
      {daily: {at: '08:30', days: [MON, FRI]}, zone: Asia/Shanghai},
      {name: '周报#2', daily: {at: '17:00', days: [MON, FRI]}, zone: Asia/Shanghai}]}
  - {name: Invoices, class: Desk.Invoices, method: Issue, data: {Id: '8'}, triggers: [
      {cron: '0 0 23 1,15 * ?', zone: Asia/Shanghai}]}",
    );
}

#[test]
fn all_days_of_any_type_are_every_day() {
    let [daily, monthly] = ["Daily", "Monthly"].map(|kind| JOBS.replace("Monthly", kind).replace("1,15", "all"));
    assert_eq!(import(JobSetting, daily), import(JobSetting, monthly));
}

#[test]
fn ambiguous_days_are_refused() {
    assert_refused(JobSetting, JOBS.replace("Friday", "1"), "file:5: <Day>:");
    assert_refused(JobSetting, JOBS.replace("Monthly", "Daily"), "file:10: <Day>: a Daily job runs on every day");
    assert_refused(JobSetting, JOBS.replace("Monthly", "Yearly"), "file:10: <ExecutionTime>: the Type");
}
