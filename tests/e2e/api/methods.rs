//! Field masks, versions and request ids.

use serde_json::{Value, json};
use tonic::Code;

use super::raw::{Raw, job};
use crate::harness::Site;

on_every_database!(
    a_mask_changes_only_its_fields,
    changes_of_different_fields_at_once_all_hold,
    a_stale_version_is_a_conflict,
    a_repeated_request_starts_nothing_more,
    revisions_come_in_pages_and_a_stale_rollback_is_a_conflict,
);

async fn serve(site: &Site) -> Raw {
    site.start_node().await;
    let admin = Raw::on(site, 0);
    let fields = json!({"args": ["kept"], "paused": true, "triggers": [{"cron": "0 0 * * * ?", "zone": "Asia/Tokyo"}]});
    admin.ok("UpsertJob", json!({"job": job("g", "a", fields)})).await;
    admin
}

fn masked(field: &str, value: Value) -> Value {
    json!({"job": {"group": "g", "name": "a", field: value}, "update_mask": field})
}

async fn a_mask_changes_only_its_fields(site: Site) {
    let admin = serve(&site).await;
    let job = admin.ok("UpsertJob", masked("description", json!("new"))).await["job"].clone();
    assert_eq!([&job["description"], &job["args"], &job["paused"]], [&json!("new"), &json!(["kept"]), &json!(true)]);

    let request = json!({"trigger": {"group": "g", "name": "a", "every": "5m"}, "update_mask": "every"});
    let trigger = admin.ok("UpsertTrigger", request).await["trigger"].clone();
    assert_eq!(
        [&trigger["every"], &trigger["cron"], &trigger["zone"]],
        [&json!("5m"), &Value::Null, &json!("Asia/Tokyo")]
    );

    admin.refused("UpsertJob", masked("version", json!(1)), Code::InvalidArgument, "update_mask").await;
    let absent = json!({"job": {"group": "g", "name": "absent"}, "update_mask": "description"});
    admin.refused("UpsertJob", absent, Code::NotFound, "no job g/absent").await;
}

async fn changes_of_different_fields_at_once_all_hold(site: Site) {
    let admin = serve(&site).await;
    let changes = [
        ("description", json!("new")),
        ("timeout", json!("5s")),
        ("labels", json!({"k": "v"})),
        ("args", json!(["x"])),
    ];
    futures_util::future::join_all(
        changes.iter().map(|(field, value)| admin.ok("UpsertJob", masked(field, value.clone()))),
    )
    .await;
    let job = admin.ok("GetJob", json!({"job": "g/a"})).await;
    changes.iter().for_each(|(field, value)| assert_eq!(&job[field], value));
}

async fn a_stale_version_is_a_conflict(site: Site) {
    let admin = serve(&site).await;
    let edit = |text| json!({"job": job("g", "a", json!({"description": text, "version": 1}))});
    assert_eq!(admin.ok("UpsertJob", edit("first")).await["job"]["version"], "2");
    admin.refused("UpsertJob", edit("second"), Code::Aborted, "is at version 2").await;
    admin.refused("DeleteJob", json!({"job": "g/a", "version": 1}), Code::Aborted, "is at version 2").await;
    assert_eq!(admin.ok("GetJob", json!({"job": "g/a"})).await["description"], "first");
}

async fn a_repeated_request_starts_nothing_more(site: Site) {
    let admin = serve(&site).await;
    let runs =
        futures_util::future::join_all((0..4).map(|_| admin.ok("RunJob", json!({"job": "g/a", "request_id": "r"}))))
            .await;
    assert!(runs.iter().all(|run| run["id"] == runs[0]["id"]));
    admin.ok("CancelExecution", json!({"id": runs[0]["id"]})).await;
    let range = json!({"job": "g/a", "from_time": "2020-01-01T00:00:00Z", "to_time": "2020-01-01T02:00:00Z", "request_id": "r"});
    for _ in 0..2 {
        admin.ok("RetryExecution", json!({"id": runs[0]["id"], "request_id": "r"})).await;
        admin.ok("BackfillJob", range.clone()).await;
    }
    assert_eq!(admin.ok("ListExecutions", json!({})).await["executions"].as_array().unwrap().len(), 1 + 1 + 3);
}

async fn revisions_come_in_pages_and_a_stale_rollback_is_a_conflict(site: Site) {
    let admin = serve(&site).await;
    let changes = admin.ok("UpsertJob", masked("args", json!(["new"]))).await["changes"].clone();
    assert_eq!(changes[0]["fields"], json!([{"field": "args", "before": r#"["kept"]"#, "after": r#"["new"]"#}]));

    let first = admin.ok("ListJobRevisions", json!({"job": "g/a", "page_size": 1})).await;
    let last = admin.ok("ListJobRevisions", json!({"job": "g/a", "page_token": first["next_page_token"]})).await;
    assert_eq!(first["revisions"][0]["changes"], changes);
    assert_eq!([&last["revisions"][0]["number"], &last["next_page_token"]], [&json!("1"), &Value::Null]);

    let request = json!({"job": "g/a", "latest_revision": 2});
    assert_eq!(admin.ok("RollbackJob", request.clone()).await["latest_revision"], "3");
    admin.refused("RollbackJob", request, Code::Aborted, "is at revision 3").await;
    admin.refused("RollbackJob", json!({"job": "g/a", "revision": -1}), Code::InvalidArgument, "negative").await;
    assert_eq!(admin.ok("GetJob", json!({"job": "g/a"})).await["args"], json!(["kept"]));
}
