//! `--reason` and `--until` of the three commands that pause.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::{
    harness::{Site, eventually},
    scripted::{Hours, Scripted, assert_mentions, instant, manifest, slots, text},
};

on_every_database!(the_terms_are_shown_wherever_the_pause_is, a_pause_ends_by_itself_on_a_node_that_starts_later);

const TARGETS: [(&str, &str); 3] = [("group", "g"), ("job", "j/a"), ("trigger", "t/a")];

fn jobs(trigger: &str) -> String {
    format!(
        "[{}]",
        ["g", "j", "t"].map(|group| format!("{{group: {group}, name: a, triggers: [{{{trigger}}}]}}")).join(", ")
    )
}

async fn the_terms_are_shown_wherever_the_pause_is(site: Site) {
    let site = Scripted::serve(site).await;
    let hours = Hours::around_now();
    site.define(&jobs(&format!("every: 1h, start: {}", hours.at(1)))).await;
    let (reason, end) = ("换盘 <b>\"INC-7\"</b>", hours.at(3).to_string());

    for (kind, target) in TARGETS {
        let pause = site.cli([kind, "pause", target, "--reason", reason, "--until", &end, "--catch-up"]);
        assert_mentions(&pause.await.succeeds().stdout, &["Paused", "until", "(in 3 h)"]);
        assert_mentions(&site.says(&format!("{kind} list")).await, &[reason, "(in 3 h), then to catch up"]);
    }

    for trigger in site.all("trigger list").await {
        let (key, pause) = (text(&trigger["trigger"]), &trigger["pauses"][0]);
        assert_eq!(
            [&pause["reason"], &pause["until"], &pause["catch_up"]],
            [&json!(reason), &json!(end), &json!(true)]
        );
        assert_mentions(&site.says(&format!("trigger get {key}")).await, &[reason]);
        assert_mentions(&text(&site.one(&format!("why {key} --at {}", hours.at(2))).await["reason"]), &[reason, &end]);
    }
    assert_mentions(&site.says("audit --limit 1").await, &[reason, &end]);
    site.call("export")
        .await
        .succeeds()
        .complains_of("job j/a is paused until")
        .complains_of("group g is paused until");

    let soon = instant(&site.one("job pause j/a --until 30m").await["pauses"][0]["until"]);
    assert!(Timestamp::now() < soon && soon < hours.at(1));
    let lasting = &site.one("job pause j/a").await["pauses"][0];
    assert_eq!((&lasting["reason"], &lasting["until"]), (&json!(reason), &Value::Null));
    site.refuses("job pause j/a --until 2020-01-01", "has passed").await;
    site.call("job pause j/a --until tomorrow").await.exits_with(2).complains_of("such as 2h");
    site.call("job pause j/a --catch-up").await.exits_with(2).complains_of("--until");
}

/// Returns the earliest of the ends. A busy machine may take longer over a call than the pause is to last.
async fn pause_briefly(site: &Scripted) -> Timestamp {
    let mut ends = Vec::new();
    for (kind, target) in TARGETS {
        let end = eventually("the pause is taken", async || {
            let output = site.call(&format!("{kind} pause {target} --reason upkeep --until 3s")).json().await;
            let end =
                output.rows().first().and_then(|paused| paused["pauses"].get(0)).map(|own| instant(&own["until"]));
            end.ok_or(output)
        })
        .await;
        ends.push(end);
    }
    ends[0]
}

async fn assert_all_have_ended(site: &Scripted, first_end: Timestamp) {
    for job in ["g/a", "j/a", "t/a"] {
        assert!(slots(&site.starts(job, 1).await)[0] >= first_end);
    }
    eventually("the audit trail has each end", async || {
        let entries = site.all("audit").await;
        let ends = entries.iter().filter(|entry| entry["actor"] == "the scheduler");
        ends.filter(|entry| text(&entry["detail"]).contains("(\"upkeep\") and resumed as planned")).count() >= 3
    })
    .await;
}

async fn a_pause_ends_by_itself_on_a_node_that_starts_later(site: Site) {
    let site = Scripted::serve(site).await;
    site.define(&jobs("every: 200ms")).await;
    let first_end = pause_briefly(&site).await;

    site.nodes()[0].kill();
    site.start_node().await;
    site.worker("plain", "").await;

    assert_all_have_ended(&site, first_end).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs the released binary; run tests/run release"]
async fn a_released_node_neither_takes_the_terms_nor_erases_them() {
    let site = Scripted::new(Site::sqlite());
    let node = site.start_released_node().await;
    site.define(&jobs("every: 1h, start: 2099-01-01")).await;
    for (kind, target) in TARGETS {
        site.refuses(&format!("{kind} pause {target} --reason upkeep"), "reason").await;
    }
    assert_eq!(site.column("trigger list", "paused").await, [false; 3]);
    site.upgrade(&node).await;
    let end = Timestamp::now() + SignedDuration::from_hours(1);
    for (kind, target) in TARGETS {
        site.says(&format!("{kind} pause {target} --reason upkeep --until {end}")).await;
    }
    let before = site.column("trigger list", "pauses").await;

    site.roll_back(&node).await;
    site.write("edited.yaml", manifest(&jobs("every: 200ms").replace("name: a", "name: a, description: edited")));
    assert_eq!(site.column("apply -f edited.yaml", "effect").await, ["updated"; 6]);
    site.upgrade(&node).await;

    assert_eq!(site.column("trigger list", "pauses").await, before);
}
