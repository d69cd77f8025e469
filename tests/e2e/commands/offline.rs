//! What needs no server, and what happens without one.

use std::process::Stdio;

use serde_json::json;

use crate::{
    harness::{Port, Site},
    scripted::{Scripted, assert_mentions, column, manifest},
};

fn site() -> Scripted {
    Scripted::new(Site::sqlite())
}

#[tokio::test]
async fn next_gives_an_expressions_times_in_its_zone_for_people_and_in_utc_for_scripts() {
    let site = site();
    let call = ["next", "0 30 2 LW * ?", "--zone", "Asia/Shanghai", "--after", "2021-01-01", "--count", "2"];

    assert_eq!(site.rows(call).await[0]["next"], json!(["2021-01-28T18:30:00Z", "2021-02-25T18:30:00Z"]));
    let table = site.cli(call).await.succeeds().stdout;
    assert_mentions(&table, &["last weekday", "Fri 2021-01-29 02:30:00", "Fri 2021-02-26 02:30:00", "years ago"]);
}

#[tokio::test]
async fn next_follows_the_rules_for_clock_changes_and_ends_with_the_schedule() {
    let site = site();
    let gap = ["next", "0 30 2 * * ?", "--zone=America/New_York", "--after=2027-03-14", "--count=1"];
    assert_eq!(site.rows(gap).await[0]["next"], json!(["2027-03-14T07:00:00Z"]));
    assert_eq!(site.rows([&gap[..], &["--rules=quartz"]].concat()).await[0]["next"], json!(["2027-03-15T06:30:00Z"]));

    assert_eq!(site.rows(["next", "0 0 0 1 1 ? 2020"]).await[0]["next"], json!([]));
}

#[tokio::test]
async fn next_warns_and_refuses_on_standard_error_alone() {
    let site = site();
    assert_eq!(site.cli(["next", "0 0 8-5 * * ?"]).json().await.succeeds().complains_of("22 hours").rows().len(), 1);
    assert_eq!(site.cli(["next", "0 0 25 * * ?"]).await.exits_with(1).complains_of("hour").stdout, "");
    site.cli(["next", "0 0 0 30 2 ?"]).await.exits_with(1).complains_of("never fire");
    site.refuses("next @daily --zone Mars", "unknown time zone").await;
}

#[tokio::test]
async fn next_previews_a_manifest_with_its_calendars_and_pauses() {
    let site = site();
    let jobs = "
  - {name: report, triggers: [{daily: {at: '08:30'}, calendar: workdays}]}
  - {name: old, group: legacy, triggers: [{name: noon, cron: 0 12 * * *}]}
groups: [{name: legacy, paused: true}]
calendars: [{name: workdays, exclude: {weekdays: [SAT, SUN]}, include_dates: [2027-01-03]}]";

    let previews = site.call("next -f - --after 2027-01-01T09:00:00Z --count 2").stdin(manifest(jobs)).json().await;

    let previews = previews.succeeds().rows();
    assert_eq!(column(&previews, "trigger"), ["DEFAULT/report", "legacy/noon"]);
    assert_eq!(column(&previews, "paused"), [false, true]);
    assert_eq!(previews[0]["next"], json!(["2027-01-03T08:30:00Z", "2027-01-04T08:30:00Z"]));
    assert_eq!(previews[1]["next"], json!(["2027-01-01T12:00:00Z", "2027-01-02T12:00:00Z"]));
}

#[tokio::test]
async fn the_manifests_in_the_manual_are_valid() {
    let site = site();
    let blocks = include_str!("../../../docs/manifest.md").split("```yaml\n").skip(1);
    let manifests: Vec<_> = blocks.filter_map(|block| Some(block.split_once("```")?.0)).collect();
    assert!(!manifests.is_empty());
    for manifest in manifests {
        site.call("next -f - --after 2026-12-01").stdin(manifest).await.succeeds();
    }
}

#[tokio::test]
async fn a_faulty_manifest_is_refused_by_line_before_any_server_is_asked() {
    let site = site();
    site.write("jobs.yaml", manifest("\n  - {name: a, timeout: 0s}\n  - {name: b, triggers: [{cron: 61 * * * *}]}"));

    let refusal = site.call("apply -f jobs.yaml").await.exits_with(1).stderr;

    let lines: Vec<_> = refusal.lines().collect();
    assert_eq!(lines.len(), 2, "{refusal}");
    assert_mentions(lines[0], &["error: jobs.yaml:3: jobs[0].timeout"]);
    assert_mentions(lines[1], &["error: jobs.yaml:4: jobs[1].triggers[0].cron", "minute"]);
    site.refuses("apply -f missing.yaml", "missing.yaml: cannot open it").await;
}

#[tokio::test]
async fn a_wrong_call_exits_with_2_and_names_the_fix() {
    let site = site();
    for (line, fix) in [
        ("job lsit", "'list'"),
        ("job run", "<KEY>"),
        ("job set-state a {cursor:1}", "single quotes"),
        ("execution list --status done", "succeeded"),
        ("execution list --group=", "it is empty"),
        ("why a --at 31/01/2027", "2027-01-31T08:30:00Z"),
        ("next 0 30 2", "in quotes"),
        ("group delete billing", "--yes"),
        ("token create ci", "--role"),
    ] {
        assert_eq!(site.call(line).await.exits_with(2).complains_of(fix).stdout, "");
    }
}

#[tokio::test]
async fn a_url_without_its_flag_is_not_repeated_with_its_password() {
    let site = site();
    for command in ["serve", "copy --from sqlite:a.db", "bench", "bench burst", "backup a.db"] {
        let output = site.call(&format!("{command} mysql://horolog:sesame@127.0.0.1/jobs")).await.exits_with(2);
        assert!(output.stderr.contains("mysql://") && !output.stderr.contains("sesame"), "{}", output.stderr);
    }
}

#[tokio::test]
async fn an_unreachable_server_gets_one_plain_line_with_every_address() {
    let site = site();
    site.write("jobs.yaml", manifest("[]"));
    let ports = [Port::reserve(), Port::reserve()];
    let [first, second] = ports.each_ref().map(|port| port.address().to_string());

    for line in ["status", "job list", "job run a", "apply -f jobs.yaml", "export", "why a", "execution logs 1-1 -f"] {
        let output = site.call(&format!("{line} --server {first},{second}")).await.exits_with(1);
        assert_eq!((output.stdout.as_str(), output.stderr.lines().count()), ("", 1), "{}", output.stderr);
        assert_mentions(&output.stderr, &["error: cannot reach", &first, &second]);
    }
}

#[tokio::test]
async fn wrong_settings_are_named() {
    let site = site();
    let secure = site.servers().replace("http:", "https:");
    site.write("ca.der", [0x30, 0x82]);

    site.refuses("status --tls-ca ca.der", "https://").await;
    site.refuses(&format!("status --server {secure} --tls-ca ca.der"), "ca.der is not a PEM file").await;
    site.refuses(&format!("status --server {secure} --tls-cert client.pem"), "--tls-key").await;
    site.refuses("status --token-file missing.txt", "cannot read the token in missing.txt").await;
    site.call("next @daily").env("HOROLOG_LOG", "verbose").await.exits_with(1).complains_of("HOROLOG_LOG");
}

#[tokio::test]
async fn with_json_logs_an_error_is_a_json_line_too() {
    let output = site().call("next @never --log-format json").await.exits_with(1);
    let event: serde_json::Value = serde_json::from_str(&output.stderr).unwrap();
    assert_eq!(event["level"], "ERROR");
    assert_mentions(event["message"].as_str().unwrap(), &["@daily"]);
}

#[test]
fn a_reader_that_has_had_enough_is_no_failure() {
    let site = site();
    let mut command = site.horolog(["next", "* * * * *", "--count", "5000"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[tokio::test]
async fn bash_completes_a_subcommand() {
    let site = site();
    site.write("horolog.bash", site.call("completions bash").await.succeeds().stdout);
    let script = "source horolog.bash; COMP_WORDS=(horolog job back) COMP_CWORD=2; _horolog horolog back job; \
                  echo \"${COMPREPLY[@]}\"";
    assert_eq!(site.command("bash").args(["-c", script]).output().unwrap().stdout, b"backfill\n");
}
