//! Data that nests deeply, at each door of the API.

use serde_json::{Value, json};
use tonic::Code;

use super::raw::{Raw, job};
use crate::harness::Site;

on_every_database!(the_deepest_data_runs_and_one_level_more_is_refused);

fn nested(levels: usize) -> String {
    format!("{{\"a\":{}{}}}", "[".repeat(levels - 1), "]".repeat(levels - 1))
}

fn due_at_once(data: &str) -> Value {
    json!({"triggers": [{"at": "2020-01-01T00:00:00Z", "overrides": {"data_json": data}}]})
}

async fn the_deepest_data_runs_and_one_level_more_is_refused(site: Site) {
    site.start_node().await;
    let admin = Raw::on(&site, 0);
    let mut worker = admin.work("worker", 1).await;
    admin.ok("UpsertJob", json!({"job": job("g", "plain", json!({}))})).await;

    let of_job = |data: &str| json!({"data_json": data, "triggers": [{"at": "2020-01-01T00:00:00Z"}]});
    type Door<'a> = (usize, &'a str, &'a dyn Fn(&str) -> Value);
    let doors: [Door<'_>; 3] = [
        (125, "RunJob", &|data| json!({"job": "g/plain", "overrides": {"data_json": data}})),
        (125, "UpsertJob", &|data| json!({"job": job("g", "own", of_job(data))})),
        (124, "UpsertJob", &|data| json!({"job": job("g", "triggered", due_at_once(data))})),
    ];
    for (limit, method, request) in doors {
        let cause = format!("data_json: it nests {} levels deep, over the limit of {limit}", limit + 1);
        admin.refused(method, request(&nested(limit + 1)), Code::InvalidArgument, &cause).await;
        admin.refused(method, request(&nested(20_000)), Code::InvalidArgument, "20000 levels deep").await;
        admin.ok(method, request(&nested(limit))).await;
        let assignment = worker.assignment().await;
        assert_eq!(assignment["data_json"], nested(limit));
        worker.succeed(&assignment, &nested(127)).await;
    }
    let state = json!({"job": "g/plain", "state_json": nested(128)});
    admin.refused("SetJobState", state, Code::InvalidArgument, "128 levels deep, over the limit of 127").await;
}
