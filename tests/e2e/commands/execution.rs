//! `horolog execution`. Cancelling is among the policies.

use crate::{
    harness::Site,
    scripted::{Hours, Scripted, assert_mentions, column, instant, text},
};

on_every_database!(
    history_is_listed_newest_first_and_each_filter_narrows_it,
    a_log_can_be_followed_while_it_is_written,
    a_retry_runs_the_slot_again_under_the_present_definition,
);

async fn history_is_listed_newest_first_and_each_filter_narrows_it(site: Site) {
    let site = Scripted::start(site).await;
    let hours = Hours::around_now();
    let hourly = format!("{{name: hourly, {}, misfire: fire_all}}", hours.owed_from(-2));
    site.define(&format!("[{{group: shop, name: a, triggers: [{hourly}]}}, {{name: b, method: fail}}]")).await;
    site.history("shop/a", &["succeeded"; 3]).await;
    site.says("job run shop/a --wait").await;
    site.call("job run b --wait").await.exits_with(1);

    let all = site.all("execution list").await;
    assert_eq!(column(&all, "job"), ["DEFAULT/b", "shop/a", "shop/a", "shop/a", "shop/a"]);
    assert_eq!(instant(&all[4]["scheduled_at"]), hours.at(-2));
    for (filter, range) in [
        ("--job b", 0..1),
        ("--group shop", 1..5),
        ("--trigger shop/hourly", 2..5),
        ("--status FAILED", 0..1),
        ("--status succeeded --since 90m", 1..4),
        ("--status running", 0..0),
        ("--limit 2", 0..2),
    ] {
        assert_eq!(site.all(&format!("execution list {filter}")).await, all[range], "{filter}");
    }
    site.call("execution list --limit 2").await.succeeds().complains_of("--limit lists more");

    let table = site.call("execution list").env("TZ", "Asia/Kolkata").await.succeeds().stdout;
    let local = hours.at(-2).in_tz("Asia/Kolkata").unwrap().strftime("%F %T IST").to_string();
    assert_mentions(&table, &[&local, "manual, run 4"]);
    assert_mentions(
        &site.says(&format!("execution get {}", text(&all[4]["id"]))).await,
        &["Late by 2 h", "1 succeeded"],
    );
    site.refuses("execution get 12345", "no execution 12345").await;
}

async fn a_log_can_be_followed_while_it_is_written(site: Site) {
    let site = Scripted::start(site).await;
    site.define("[{name: a, method: hold}, {name: b, method: fail, args: [2], retry: {attempts: 2, backoff: 100ms}}]")
        .await;
    let id = site.run("a").await;

    let follower = site.add_process("follower", site.horolog(["execution", "logs", &id, "--follow"]));
    follower.spawn();
    follower.wait_for_log("before\n").await;
    assert_eq!(site.says(&format!("execution logs {id}")).await, "before\n");
    assert!(follower.is_running());
    site.release(&id);
    assert!(follower.exited().await.success());
    assert_eq!(follower.log(), "before\nafter\n");

    let retried = text(&site.one("job run b --wait").await["id"]);
    let log = site.call(&format!("execution logs {retried}")).await.succeeds().complains_of("--- attempt 2 ---");
    assert_eq!(log.stdout, "attempt 1\nattempt 2\n");
}

async fn a_retry_runs_the_slot_again_under_the_present_definition(site: Site) {
    let site = Scripted::start(site).await;
    let trigger = Hours::around_now().owed_from(0);
    site.define(&format!("[{{name: a, method: fail, triggers: [{{{trigger}}}]}}]")).await;
    let failed = site.history("a", &["failed"]).await.remove(0);
    site.define(&format!("[{{name: a, method: hold, triggers: [{{{trigger}}}]}}]")).await;

    // One id that is wrong does not keep the others from being retried.
    let output = site.call(&format!("execution retry 1-1 {}", text(&failed["id"]))).json().await;

    let retry = output.exits_with(1).complains_of("1 of 2 executions were not retried").rows().remove(0);
    site.refuses(&format!("execution retry {}", text(&retry["id"])), &text(&retry["id"])).await;
    site.release("all");
    let history = site.history("a", &["failed", "succeeded"]).await;
    assert_eq!(column(&history, "origin"), ["schedule", "retry"]);
    let journal = site.journal("a");
    assert_eq!((&journal[0]["slot"], &journal[0]["key"]), (&journal[1]["slot"], &journal[1]["key"]));
}
