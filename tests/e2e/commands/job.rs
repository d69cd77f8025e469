//! `horolog job`, `trigger`, `group` and `calendar`

use serde_json::json;

use crate::{
    harness::Site,
    scripted::{Hours, Scripted, assert_mentions, assert_one_at_a_time, column, instant, slots, text},
};

on_every_database!(
    definitions_are_shown_in_words_and_as_json,
    a_manual_run_takes_overrides_and_its_exit_status_is_the_executions,
    each_pause_is_ended_by_itself,
    state_can_be_set_while_no_execution_holds_the_job,
    a_backfill_runs_past_times_in_order,
    deleting_cancels_work_and_keeps_history,
);

async fn definitions_are_shown_in_words_and_as_json(site: Site) {
    let site = Scripted::serve(site).await;
    let hours = Hours::around_now();
    let jobs = format!(
        "
  - group: 订单
    name: sync
    args: [east, '500']
    retry: {{attempts: 3}}
    triggers: [{{every: 10m, start: {}, calendar: open}}]
  - {{name: manual, description: \"two\\nlines\\e[2J\"}}
calendars: [{{name: open, exclude: {{dates: [2020-01-01]}}}}]",
        hours.at(3)
    );
    site.define(&jobs).await;

    let table = site.says("job list").await;
    assert_mentions(
        &table,
        &["DEFAULT/manual test.count on request", "订单/sync test.count every 10 minutes", "in 3 h"],
    );
    assert_mentions(
        &site.says("job get 订单/sync").await,
        &["Arguments [\"east\",\"500\"]", "Attempts 3", "State null"],
    );
    assert_mentions(&site.says("job get manual").await, &[r"Description two\nlines\u{1b}[2J"]);
    assert_mentions(
        &site.says("trigger get 订单/sync").await,
        &["every: \"10m\"", "Calendar open", "Misfire fire_once"],
    );
    assert_eq!(site.says("group list").await, "GROUP JOBS STATUS\nDEFAULT 1 active\n订单 1 active\n");
    assert_eq!(site.says("calendar list").await, "CALENDAR ZONE BASE EXCLUDES\nopen UTC - 1 date\n");

    let job = site.one("job list --group 订单").await;
    let promised = ["job", "class", "method", "args", "paused"].map(|field| &job[field]);
    assert_eq!(json!(promised), json!(["订单/sync", "test", "count", ["east", "500"], false]));
    assert_eq!(instant(&site.one("trigger list --job 订单/sync").await["next_at"]), hours.at(3));
    assert_eq!(site.one("calendar get open").await["exclude"]["dates"], json!(["2020-01-01"]));

    for line in
        ["job get typo", "job run typo", "job pause typo", "trigger delete typo", "calendar get typo", "why typo"]
    {
        site.refuses(line, "typo").await;
    }
}

async fn a_manual_run_takes_overrides_and_its_exit_status_is_the_executions(site: Site) {
    let site = Scripted::start(site).await;
    site.define("[{name: good, args: [east], data: {a: 1, b: 1}}, {name: bad, method: fail}]").await;

    assert_eq!(site.one("job run good --wait").await["origin"], "manual");
    let overridden = site.one("job run good --wait --arg west --arg -v --data {\"b\":2} --request-id once").await;
    assert_eq!(site.one("job run good --request-id once").await["id"], overridden["id"]);
    let journal = site.journal("good");
    assert_eq!(column(&journal, "args"), ["east", "west -v"]);
    assert_eq!(column(&journal, "data"), [json!({"a": 1, "b": 1}), json!({"a": 1, "b": 2})]);

    assert_eq!(site.call("job run bad --follow").await.exits_with(1).complains_of("failed").stdout, "attempt 1\n");
    assert_eq!(site.call("job run bad --wait").json().await.exits_with(1).rows()[0]["status"], "failed");
    site.refuses("job run good --data [1]", "object").await;
}

async fn each_pause_is_ended_by_itself(site: Site) {
    let site = Scripted::start(site).await;
    site.call("group pause shop").await.succeeds().complains_of("group shop has no jobs");
    site.define("[{group: shop, name: a, triggers: [{every: 200ms}]}]").await;
    assert_mentions(&site.says("job list").await, &["group paused"]);
    site.says("job pause shop/a").await;
    site.says("trigger pause shop/a").await;

    assert_mentions(&site.says("trigger resume shop/a").await, &["still held", "job shop/a was", "group shop was"]);
    assert_eq!(site.says("group resume shop").await, "Resumed group shop.\n");
    let manual = site.one("job run shop/a --wait").await;
    assert_eq!(column(&site.journal("shop/a"), "execution"), [manual["id"].clone()]);

    assert_eq!(site.says("job resume shop/a").await, "Resumed job shop/a.\n");
    assert!(slots(&site.starts("shop/a", 2).await)[1] > instant(&manual["finished_at"]));
}

async fn state_can_be_set_while_no_execution_holds_the_job(site: Site) {
    let site = Scripted::start(site).await;
    site.define("[{name: a, method: hold, initial_state: 10}]").await;
    let id = site.run("a").await;
    assert_eq!(site.starts("a", 1).await[0]["state"], 10);
    site.refuses("job set-state a 0", &format!("execution {id} holds")).await;
    site.release("all");
    site.reaches(&id, "succeeded").await;

    site.says("job set-state a -5").await;
    site.says("job run a --wait").await;
    assert_eq!(site.one("job get a").await["state"], -4);

    let huge = "{\"id\":123456789012345678901234567890}";
    site.says(&format!("job set-state a {huge}")).await;
    assert_mentions(&site.says("job get a -o json").await, &[huge]);
    site.refuses(&format!("job set-state a \"{}\"", "x".repeat(65_536)), "65536").await;
}

async fn a_backfill_runs_past_times_in_order(site: Site) {
    let site = Scripted::start(site).await;
    let jobs = "[{name: a, paused: true, triggers: [{daily: {at: '08:30'}, calendar: workdays, args: [daily]}]}]
calendars: [{name: workdays, exclude: {weekdays: [SAT, SUN]}}]";
    site.define(jobs).await;

    let backfill = site.call("job backfill a --from 2021-01-01 --to 2021-01-05").env("TZ", "UTC").json().await;

    let history = site.history("a", &["succeeded"; 3]).await;
    assert_eq!(backfill.succeeds().rows()[0]["executions"], json!(column(&history, "id")));
    assert_eq!(column(&history, "origin"), ["backfill"; 3]);
    assert_one_at_a_time(&history);
    let journal = site.journal("a");
    assert_eq!(slots(&journal), [1, 4, 5].map(|day| format!("2021-01-0{day}T08:30:00Z").parse().unwrap()));
    assert_eq!(column(&journal, "args"), ["daily"; 3]);
    assert_eq!(site.one("job get a").await["state"], 3);

    site.refuses("job backfill a --from 2010-01-01 --to 2021-01-01", "limit of 1000").await;
    site.refuses("job backfill a --from 2021-01-05 --to 2021-01-01", "swap").await;
    site.refuses("job backfill a --from 2021-01-01 --to 2190-01-01", "future").await;
}

async fn deleting_cancels_work_and_keeps_history(site: Site) {
    let site = Scripted::start(site).await;
    let lingering = "[{name: a, method: linger}]";
    site.define(lingering).await;
    let (running, waiting) = (site.run("a").await, site.run("a").await);
    site.is("lingering", &running).await;

    site.says("job delete a").await;
    site.is("told", &running).await;
    site.reaches(&waiting, "cancelled").await;
    site.refuses("job get a", "no job DEFAULT/a").await;

    site.define(lingering).await;
    let successor = site.run("a").await;
    assert_eq!(site.execution(&successor).await["waits_for"], "job_held");
    site.release("all");
    let history = site.history("a", &["cancelled", "cancelled", "succeeded"]).await;
    assert_one_at_a_time(&[history[0].clone(), history[2].clone()]);
    assert_mentions(&text(&history[0]["summary"]), &["deleted job DEFAULT/a"]);

    let jobs = "[{group: shop, name: b, triggers: [{cron: '@yearly', calendar: open}]}, {group: shop, name: c}]";
    site.define(&format!("{jobs}\ncalendars: [{{name: open}}]")).await;
    site.refuses("calendar delete open", "shop/b").await;
    site.says("trigger delete shop/b").await;
    site.says("calendar delete open").await;
    assert_eq!(site.says("group delete shop --yes").await, "Deleted group shop, with 2 jobs.\n");
    assert_eq!(site.column("job list", "job").await, ["DEFAULT/a"]);
}
