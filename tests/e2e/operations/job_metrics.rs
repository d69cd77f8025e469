//! `serve --job-metrics`

use crate::{
    harness::{Site, eventually},
    scripted::{Scripted, instant},
};

on_every_database!(the_named_jobs_have_metrics_up_to_the_limit_of_each_pattern);

/// The value of the series that has all these labels.
fn value(page: &str, metric: &str, labels: &[&str]) -> Option<f64> {
    let mut series = page.lines().filter(|line| line.starts_with(&format!("horolog_{metric}{{")));
    series.find(|line| labels.iter().all(|label| line.contains(label)))?.rsplit(' ').next()?.parse().ok()
}

async fn page_where(site: &Scripted, what: &str, holds: impl Fn(&str) -> bool) -> String {
    let node = &site.nodes()[0];
    eventually(what, async || Some(node.metrics(site.token()).await).filter(|page| holds(page))).await
}

async fn the_named_jobs_have_metrics_up_to_the_limit_of_each_pattern(site: Site) {
    let site = Scripted::new(site);
    let node =
        site.start_node_with(&["--job-metrics", "many/*, shop/*,shop/ok,typo/*", "--job-metrics-limit", "2100"]).await;
    site.worker("plain", "").await;
    let many: String = (0..2_101).map(|number| format!("{{group: many, name: n{number:04}}}, ")).collect();
    let shop = r#"{group: shop, name: ok}, {group: shop, name: 'b"ad', method: fail}, {group: shop, name: held, method: hold}"#;
    site.define(&format!("[{many}{shop}, {{name: unnamed}}]")).await;
    let succeeded = instant(&site.one("job run shop/ok --wait").await["finished_at"]);
    site.call("job run shop/b\"ad --wait").await.exits_with(1);
    site.run("shop/held").await;
    site.run("shop/held").await;
    site.starts("shop/held", 1).await;
    site.says("job pause shop/held").await;
    site.says("group pause many").await;

    let page =
        page_where(&site, "the group is paused", |page| value(page, "job_paused", &["n0000"]) == Some(1.0)).await;

    let of = |name: &str, metric| value(&page, metric, &["job_group=\"shop\"", &format!("job_name={name:?}")]).unwrap();
    let last_success = "job_last_success_timestamp_seconds";
    assert_eq!((of("ok", last_success) * 1e3).round() as i64, succeeded.as_millisecond());
    assert_eq!([of("b\"ad", last_success), of("b\"ad", "job_failing"), of("ok", "job_failing")], [0.0, 1.0, 0.0]);
    assert_eq!(["job_running", "job_waiting", "job_paused"].map(|metric| of("held", metric)), [1.0; 3]);
    assert_eq!(["job_running", "job_waiting", "job_paused"].map(|metric| of("ok", metric)), [0.0; 3]);
    for (pattern, jobs, truncated) in [("many/*", 2_100.0, 1.0), ("shop/*", 3.0, 0.0), ("typo/*", 0.0, 0.0)] {
        let found = ["job_metrics_jobs", "job_metrics_truncated"].map(|metric| value(&page, metric, &[pattern]));
        assert_eq!(found, [Some(jobs), Some(truncated)], "{pattern}");
    }
    assert_eq!(page.lines().filter(|line| line.starts_with("horolog_job_failing{")).count(), 2_103);
    assert!(!page.contains("unnamed") && !page.contains("overflow"));
    assert!(node.log().contains("more jobs match than --job-metrics-limit"));

    site.says("job delete shop/ok").await;
    page_where(&site, "the deleted job has no series", |page| !page.contains("job_name=\"ok\"")).await;
}

#[tokio::test]
async fn a_wrong_pattern_or_too_high_a_limit_stops_the_start() {
    let site = Site::sqlite();
    for (patterns, limit, cause) in
        [("billing", "5", "GROUP/* for a group"), ("*/nightly", "5", "no pattern"), ("a/*,b/*", "5001", "10002 jobs")]
    {
        let serve =
            site.cli(["serve", "--listen", "127.0.0.1:0", "--job-metrics", patterns, "--job-metrics-limit", limit]);
        serve.await.exits_with(1).complains_of(cause);
    }
}
