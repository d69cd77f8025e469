//! `horolog export`

use serde_json::json;

use crate::{harness::Site, scripted::Scripted};

on_every_database!(an_export_changes_nothing_here_and_makes_the_same_elsewhere, an_export_can_take_state_and_one_group);

const EVERY_KEY: &str = include_str!("../../../crates/horolog-core/src/manifest/every_key.yaml");

async fn an_export_changes_nothing_here_and_makes_the_same_elsewhere(site: Site) {
    let (site, elsewhere) = tokio::join!(Scripted::serve(site), Scripted::serve(Site::sqlite()));
    site.define("[{group: orders, name: fetch}, {group: orders, name: check}]").await;
    site.apply(EVERY_KEY).await;
    // More than come with their job.
    let triggers: Vec<_> = (0..25).map(|number| format!("{{name: t{number}, cron: '@yearly'}}")).collect();
    site.define(&format!("[{{name: 'many: #1', triggers: [{}]}}]", triggers.join(", "))).await;

    let yaml = site.call("export").await.succeeds().stdout;
    let json = site.call("export").json().await.succeeds().stdout;

    for manifest in [&yaml, &json] {
        assert_eq!(site.call("apply -f -").stdin(manifest).await.succeeds().stdout, "Applied: no changes.\n");
    }
    elsewhere.apply(&yaml).await;
    assert_eq!(elsewhere.call("export").await.succeeds().stdout, yaml);
    assert_eq!(elsewhere.all("trigger list").await.len(), 31);
    assert_eq!(elsewhere.one("trigger get orders/sync").await["paused"], true);
    assert_eq!(elsewhere.call("apply -f -").stdin(EVERY_KEY).await.succeeds().stdout, "Applied: no changes.\n");
}

async fn an_export_can_take_state_and_one_group(site: Site) {
    let site = Scripted::serve(site).await;
    site.define("[{group: shop, name: sync}, {group: other, name: sync}]").await;
    site.says("job set-state shop/sync {\"cursor\":42}").await;

    let mut job = json!({"group": "shop", "name": "sync", "class": "test", "method": "count"});
    assert_eq!(site.one("export --group shop").await, json!({"jobs": [job]}));
    job["initial_state"] = json!({"cursor": 42});
    assert_eq!(site.one("export --group shop --with-state").await, json!({"jobs": [job]}));
}
