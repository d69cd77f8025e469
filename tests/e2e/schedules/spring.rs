//! `rules: spring` on its way through a cluster, and past the first release.

use horolog_client::{TriggerSpec, proto::Rules};
use jiff::{SignedDuration, Timestamp, civil::Weekday, tz::TimeZone};
use serde_json::json;

use crate::{
    harness::{Site, eventually},
    scripted::{Scripted, assert_mentions, instant, manifest, slots, text},
    workers::support::{client_of, job},
};

on_every_database!(a_job_needs_the_feature_for_as_long_as_a_trigger_has_the_rules);

/// Sunday in Quartz.
const MONDAYS: &str = "0 0 0 ? * 1";

fn weekday(time: Timestamp) -> Weekday {
    time.to_zoned_datetime(TimeZone::UTC).weekday()
}

/// A trigger that owes the last two Mondays.
fn owing() -> String {
    let through = Timestamp::now() - SignedDuration::from_hours(14 * 24);
    format!(
        "[{{name: a, triggers: [{{cron: '{MONDAYS}', rules: spring, misfire: fire_all, fired_through: {through}}}]}}]"
    )
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_manifest_with_the_rules_fires_on_springs_days_and_survives_an_export() {
    let site = Scripted::start(Site::sqlite()).await;
    site.define(&owing()).await;

    assert!(slots(&site.starts("a", 2).await).into_iter().all(|slot| weekday(slot) == Weekday::Monday));
    assert_eq!(site.one("trigger get a").await["rules"], "spring");
    assert_mentions(&site.says("trigger get a").await, &["Rules spring", "on Monday"]);

    let exported = site.call("export").await.succeeds().stdout;
    assert_mentions(&exported, &["rules: spring"]);
    site.apply(&exported).await;
    site.define(&owing()).await;
    for kind in ["job", "trigger"] {
        assert_eq!(site.one(&format!("{kind} get a")).await["version"], 1);
    }
}

async fn a_job_needs_the_feature_for_as_long_as_a_trigger_has_the_rules(site: Site) {
    let site = Scripted::serve(site).await;
    let client = client_of(&site);
    let needs = async || client.get_job("a").await.unwrap().needs;
    let trigger = || TriggerSpec::cron(MONDAYS).named("weekly").job("a");
    client.upsert_job(job("a")).await.unwrap();
    let waiting = site.run("a").await;

    let stored = client.upsert_trigger(trigger().rules(Rules::Spring)).await.unwrap().trigger.unwrap();
    assert_eq!(stored.rules(), Rules::Spring);
    assert_eq!(needs().await, ["spring"]);
    assert_eq!(client.upsert_job(job("a")).await.unwrap().changes, []);
    assert_eq!(needs().await, ["spring"]);
    site.worker("plain", "").await;
    site.reaches(&waiting, "succeeded").await;

    client.upsert_trigger(trigger()).await.unwrap();
    client.upsert_job(job("a")).await.unwrap();
    assert_eq!(needs().await, [""; 0]);

    client.upsert_trigger(TriggerSpec::cron("0 0 0 ? 1 ?").job("a")).await.unwrap();
    assert_eq!(needs().await, ["spring"], "the first release cannot read `?` in both day fields");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL and the released binary; run tests/run release"]
async fn the_rules_are_refused_while_a_released_node_lives() {
    let site = Scripted::new(Site::postgres().await);
    site.start_released_node().await;
    site.write("jobs.yaml", manifest(&owing()));
    site.refuses("apply -f jobs.yaml", "the node is too old for RULES_SPRING").await;

    let current = site.start_node().await;

    // A node that a busy machine keeps from its beat counts as gone.
    eventually("the released node is named", async || {
        let output = site.call("apply -f jobs.yaml --dry-run").await;
        let is_named = output.stderr.contains("needs spring; first upgrade the nodes that lack it: node-1");
        if is_named { Ok(()) } else { Err(output) }
    })
    .await;
    site.call("status").env("HOROLOG_SERVER", current.url()).await.succeeds().complains_of("node-1 has an unknown one");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs the released binary; run tests/run release"]
async fn a_released_node_sets_the_trigger_aside_and_still_reads_its_skips() {
    let site = Scripted::new(Site::sqlite());
    let node = site.start_released_node().await;
    site.upgrade(&node).await;
    site.define(&owing()).await;
    site.define(&owing().replace("name: a", "name: b").replace("fire_all", "fire_once")).await;
    let latest = site.history("b", &["waiting"]).await.remove(0);
    let why = format!("why b --at {}", instant(&latest["scheduled_at"]) - SignedDuration::from_hours(1));
    site.history("a", &["waiting"]).await;

    site.roll_back(&node).await;
    site.worker("plain", "").await;
    site.define("[{name: tick, triggers: [{every: 200ms}]}]").await;
    site.starts("tick", 3).await;

    assert!(site.journal("a").is_empty() && site.journal("b").is_empty());
    assert_mentions(&text(&site.one("trigger get a").await["problem"]), &["a node that has spring"]);
    let skipped = site.one(&why).await;
    assert_eq!((&skipped["outcome"], weekday(instant(&skipped["slot"]))), (&json!("skipped"), Weekday::Monday));

    site.upgrade(&node).await;
    assert_eq!(site.one(&why).await["slot"], skipped["slot"]);
    assert!(slots(&site.starts("a", 2).await).into_iter().all(|slot| weekday(slot) == Weekday::Monday));
}
