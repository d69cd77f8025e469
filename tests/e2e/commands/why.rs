//! `horolog why`: each kind of answer, with the facts that its sentence must name.

use jiff::{SignedDuration, Timestamp, tz::TimeZone};
use serde_json::Value;

use crate::{
    harness::{Site, eventually},
    scripted::{Hours, Scripted, assert_mentions, instant, text},
};

on_every_database!(
    a_slot_with_an_execution_is_explained_by_it,
    a_waiting_slot_says_what_it_waits_for,
    a_skipped_slot_names_the_policy_or_the_execution_in_its_way,
    a_paused_slot_names_the_pause_and_who_made_it,
    a_slot_during_an_outage_says_that_no_node_was_up,
    a_time_that_is_no_slot_says_why_not,
    a_slot_before_the_kept_history_has_expired,
);

/// Waits for the outcome and for a reason that names the facts.
async fn answer(site: &Scripted, key: &str, at: Timestamp, outcome: &str, facts: &[&str]) -> Value {
    eventually(&format!("{key} at {at} is {outcome}, naming {facts:?}"), async || {
        let answer = site.one(&format!("why {key} --at {at}")).await;
        let named = facts.iter().all(|fact| text(&answer["reason"]).contains(fact));
        if answer["outcome"] == outcome && named { Ok(answer) } else { Err(answer) }
    })
    .await
}

async fn a_slot_with_an_execution_is_explained_by_it(site: Site) {
    let site = Scripted::serve(site).await;
    let worker = site.worker("mortal", "lease: 3s").await;
    let hours = Hours::around_now();
    let (slot, owed) = (hours.at(0), hours.owed_from(0));
    let jobs = format!(
        "
  - {{name: good, triggers: [{{name: hourly, {owed}}}]}}
  - {{name: bad, method: answer, data: {{error: the disk is full}}, triggers: [{{{owed}}}]}}
  - {{name: slow, method: hold, triggers: [{{{owed}}}]}}
  - {{name: fragile, method: hold, recover: false, triggers: [{{{owed}}}]}}"
    );
    site.define(&jobs).await;

    let good = answer(&site, "good", slot + SignedDuration::from_mins(5), "succeeded", &[]).await;
    assert_eq!((instant(&good["slot"]), &good["execution"]), (slot, &site.journal("good")[0]["execution"]));
    assert_eq!(site.one("why hourly").await["execution"], good["execution"]);
    assert_eq!(site.says("why good").await, text(&good["reason"]) + "\n");
    answer(&site, "bad", slot, "failed", &["the disk is full"]).await;

    let slow = answer(&site, "slow", slot, "running", &[]).await;
    site.says(&format!("execution cancel {}", text(&slow["execution"]))).await;
    answer(&site, "slow", slot, "cancelled", &["admin cancelled it"]).await;

    site.starts("fragile", 1).await;
    worker.kill();
    answer(&site, "fragile", slot, "lost", &["worker"]).await;
}

async fn a_waiting_slot_says_what_it_waits_for(site: Site) {
    let site = Scripted::serve(site).await;
    site.worker("small", "concurrency: 1").await;
    let hours = Hours::around_now();
    let (slot, owed) = (hours.at(0), hours.owed_from(0));
    let jobs = format!(
        "
  - {{name: unoffered, class: billing, method: close, triggers: [{{{owed}}}]}}
  - {{name: picky, labels: {{gpu: large}}, triggers: [{{{owed}}}]}}
  - {{name: retrying, method: fail, retry: {{attempts: 2, backoff: 1h}}, triggers: [{{{owed}}}]}}
  - {{name: held, method: hold}}"
    );
    site.define(&jobs).await;
    answer(&site, "unoffered", slot, "waiting", &["worker", "billing.close"]).await;
    answer(&site, "picky", slot, "waiting", &["worker", "gpu=large"]).await;
    answer(&site, "retrying", slot, "waiting", &["failed", "attempt"]).await;

    let holder = site.run("held").await;
    site.starts("held", 1).await;
    site.define(&format!("[{{name: held, triggers: [{{{owed}}}]}}, {{name: crowded, triggers: [{{{owed}}}]}}]")).await;
    answer(&site, "held", slot, "waiting", &[&holder]).await;
    answer(&site, "crowded", slot, "waiting", &["test.count to have room"]).await;
}

async fn a_skipped_slot_names_the_policy_or_the_execution_in_its_way(site: Site) {
    let site = Scripted::start(site).await;
    let hours = Hours::around_now();
    let owed = hours.owed_from(-2);
    let jobs = format!(
        "
  - {{name: overtaken, triggers: [{{{owed}}}]}}
  - {{name: late, triggers: [{{{owed}, start_within: 5m}}]}}
  - {{name: busy, method: hold, overlap: skip, triggers: [{{every: 200ms}}]}}
  - {{name: unoffered, class: billing, method: close, triggers: [{{every: 200ms}}]}}"
    );
    site.define(&jobs).await;

    let overtaken = answer(&site, "overtaken", hours.at(-1), "skipped", &["no node was up", "a later slot"]).await;
    assert_eq!((instant(&overtaken["slot"]), &overtaken["execution"]), (hours.at(-1), &Value::Null));
    answer(&site, "late", hours.at(0), "skipped", &["5 minutes"]).await;

    let holder = text(&site.starts("busy", 1).await[0]["execution"]);
    let meanwhile = Timestamp::now() + SignedDuration::from_millis(200);
    // A slot that a loaded node comes to late is overtaken before the overlap policy sees it, so any slot will do.
    eventually("a slot of busy names its holder and the policy", async || {
        let answer = site.one(&format!("why busy --at {}", Timestamp::now() - SignedDuration::from_secs(1))).await;
        let named = [&holder, "overlap: skip"].iter().all(|fact| text(&answer["reason"]).contains(fact));
        if answer["outcome"] == "skipped" && named { Ok(()) } else { Err(answer) }
    })
    .await;

    eventually("later slots are due", async || Timestamp::now() > meanwhile + SignedDuration::from_millis(400)).await;
    site.start_worker("handlers: [{class: billing, method: close, command: ['true']}]");
    answer(&site, "unoffered", meanwhile, "skipped", &["worker", "billing.close"]).await;
}

async fn a_paused_slot_names_the_pause_and_who_made_it(site: Site) {
    let site = Scripted::start(site).await;
    site.write("token.txt", site.says("token create alice --role operator").await);
    site.define("[{group: shop, name: a, triggers: [{name: often, every: 200ms}]}]").await;

    for (kind, target) in [("group", "shop"), ("job", "shop/a"), ("trigger", "shop/often")] {
        site.says(&format!("{kind} pause {target} --token-file token.txt")).await;
        let (meanwhile, pause) = (Timestamp::now() + SignedDuration::from_millis(200), format!("{kind} {target}"));
        answer(&site, "shop/a", meanwhile, "paused", &[&pause, "paused by alice"]).await;
        eventually("the slot has passed", async || Timestamp::now() > meanwhile).await;

        site.says(&format!("{kind} resume {target}")).await;
        site.starts("shop/a", site.journal("shop/a").len() + 1).await;
        answer(&site, "shop/a", meanwhile, "paused", &[&pause, "paused by alice", "resumed"]).await;
    }
}

async fn a_slot_during_an_outage_says_that_no_node_was_up(site: Site) {
    let site = Scripted::start(site).await;
    site.define("[{name: a, triggers: [{every: 200ms}]}]").await;
    site.starts("a", 1).await;
    let node = &site.nodes()[0];

    node.terminate().await;
    let meanwhile = Timestamp::now() + SignedDuration::from_millis(500);
    eventually("later slots are due", async || Timestamp::now() > meanwhile + SignedDuration::from_millis(500)).await;
    node.start().await;

    answer(&site, "a", meanwhile, "skipped", &["no node"]).await;
}

async fn a_time_that_is_no_slot_says_why_not(site: Site) {
    let site = Scripted::serve(site).await;
    let hours = Hours::around_now();
    let holiday = hours.at(-24).to_zoned_datetime(TimeZone::UTC).date();
    let jobs = format!(
        "
  - {{name: manual}}
  - {{name: future, triggers: [{{at: {}}}]}}
  - {{name: resting, triggers: [{{{}, calendar: workdays}}]}}
calendars: [{{name: workdays, exclude: {{dates: [{holiday}]}}}}]",
        hours.at(5),
        hours.owed_from(-72)
    );
    site.define(&jobs).await;

    for (key, fact) in [("manual", "no trigger"), ("future", &hours.at(5).to_string())] {
        let answer = site.one(&format!("why {key}")).await;
        assert_eq!((&answer["slot"], &answer["outcome"]), (&Value::Null, &Value::Null));
        assert_mentions(&text(&answer["reason"]), &[fact]);
    }
    let excluded = answer(&site, "resting", hours.at(-24), "skipped", &["calendar workdays"]).await;
    assert_eq!(instant(&excluded["slot"]), hours.at(-24));
}

async fn a_slot_before_the_kept_history_has_expired(site: Site) {
    let site = Scripted::start(site).await;
    let hours = Hours::around_now();
    let trigger = format!("{{{}, misfire: fire_all}}", hours.owed_from(-3));
    site.define(&format!("[{{name: a, history: {{count: 2}}, triggers: [{trigger}]}}]")).await;
    site.starts("a", 4).await;

    site.history("a", &["succeeded"; 2]).await;

    answer(&site, "a", hours.at(-2), "expired", &["history"]).await;
    answer(&site, "a", hours.at(-1), "succeeded", &[]).await;
}
