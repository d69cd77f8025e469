//! The calls behind the console's overview and suggestions, as any client can make them.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use tonic::Code;

use super::raw::Raw;
use crate::harness::{Site, eventually};

on_every_database!(the_overview_counts_the_callers_groups, handlers_and_group_names_come_in_pages);

fn total(periods: &Value, count: &str) -> u64 {
    let counts = periods.as_array().unwrap().iter().filter_map(|period| period[count].as_str());
    counts.map(|count| count.parse::<u64>().unwrap()).sum()
}

async fn the_overview_counts_the_callers_groups(site: Site) {
    site.start_node().await;
    site.start_worker("handlers: [{class: test, method: fail, command: ['false']}]");
    let at = |minutes| json!([{"at": (Timestamp::now() + SignedDuration::from_mins(minutes)).strftime("%FT%TZ").to_string()}]);
    let job = |group, name, method, minutes| json!({"group": group, "name": name, "class": "test", "method": method, "triggers": at(minutes)});
    let jobs = [
        job("ours", "failing", "fail", -10),
        job("ours", "overdue", "unoffered", -10),
        job("ours", "paused", "unoffered-too", -10),
        job("ours", "later", "fail", 60),
        job("theirs", "failing", "fail", -10),
    ];
    site.apply(&json!({"jobs": jobs}).to_string()).await;
    let admin = Raw::on(&site, 0);
    eventually("two fail and two wait", async || {
        let all = admin.ok("GetOverview", json!({})).await;
        total(&all["past"], "failed_count") == 2 && all["overdue_executions"][1].is_object()
    })
    .await;
    admin.ok("PauseJob", json!({"job": "ours/paused"})).await;

    let viewer = admin.acting_as(json!({"name": "team", "role": "ROLE_VIEWER", "groups": ["ours"]})).await;
    let overview = viewer.ok("GetOverview", json!({})).await;
    assert_eq!(overview["failing_jobs"], json!(["ours/failing"]));
    let overdue = overview["overdue_executions"].as_array().unwrap();
    assert_eq!(Vec::from_iter(overdue.iter().map(|execution| &execution["job"])), ["ours/overdue"]);
    assert_eq!(total(&overview["past"], "failed_count"), 1);
    assert_eq!(total(&overview["coming"], "trigger_count"), 1);
    assert_eq!(total(&viewer.ok("GetOverview", json!({"lookback": "60s"})).await["past"], "failed_count"), 0);
    viewer.refused("GetOverview", json!({"lookback": "90000s"}), Code::InvalidArgument, "lookback").await;
    assert_eq!(
        viewer.ok("GetIdentity", json!({})).await,
        json!({"name": "team", "role": "ROLE_VIEWER", "groups": ["ours"]})
    );
}

/// One field of every item, read two at a time.
async fn paged(client: &Raw, method: &str, mut request: Value, list: &str, field: &str) -> Vec<Value> {
    let mut found = Vec::new();
    request["page_size"] = json!(2);
    loop {
        let page = client.ok(method, request.clone()).await;
        found.extend(page[list].as_array().into_iter().flatten().map(|item| item[field].clone()));
        if page["next_page_token"].is_null() {
            return found;
        }
        request["page_token"] = page["next_page_token"].clone();
    }
}

async fn handlers_and_group_names_come_in_pages(site: Site) {
    site.start_node().await;
    for methods in [["e", "a", "c"], ["b", "c", "d"]] {
        let handlers = methods.map(|method| json!({"class": "test", "method": method, "command": ["true"]}));
        site.start_worker(&json!({"handlers": handlers}).to_string());
    }
    let jobs = ["z", "x", "y"].map(|group| json!({"group": group, "name": "a", "class": "test", "method": "a"}));
    site.apply(&json!({"jobs": jobs}).to_string()).await;
    let admin = Raw::on(&site, 0);
    eventually("both workers connect", async || admin.ok("GetClusterStatus", json!({})).await["worker_count"] == "2")
        .await;

    assert_eq!(paged(&admin, "ListHandlers", json!({}), "handlers", "method").await, ["a", "b", "c", "d", "e"]);
    assert_eq!(paged(&admin, "ListGroups", json!({"names_only": true}), "groups", "name").await, ["x", "y", "z"]);
}
