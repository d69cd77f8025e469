//! Limits, and text that is out of the ordinary.

use serde_json::{Value, json};
use tonic::Code;

use super::raw::{Raw, job, methods};
use crate::harness::Site;

on_every_database!(
    what_is_at_a_limit_passes_and_what_is_past_it_is_refused,
    a_page_ends_at_its_rows_or_its_bytes,
    odd_text_in_any_field_gets_a_result_or_a_clear_error,
    the_longest_names_in_any_script_work_from_start_to_end,
);

async fn serve(site: &Site) -> Raw {
    site.start_node().await;
    Raw::on(site, 0)
}

async fn what_is_at_a_limit_passes_and_what_is_past_it_is_refused(site: Site) {
    let admin = serve(&site).await;
    let text = |length: usize| "x".repeat(length);
    let upsert = |more: Value| ("UpsertJob", json!({"job": job("g", "a", more)}));
    let batch = |jobs: Vec<Value>| ("BatchUpsert", json!({"jobs": jobs, "validate_only": true}));
    type Case<'a> = (usize, &'a str, &'a dyn Fn(usize) -> (&'static str, Value));
    let cases: [Case<'_>; 17] = [
        (200, "job.name", &|n| upsert(json!({"name": "名".repeat(n)}))),
        (200, "job.group", &|n| upsert(json!({"group": text(n)}))),
        (200, "job.handler.class_name", &|n| upsert(json!({"handler": {"class_name": text(n), "method": "b"}}))),
        (200, "job.handler.method", &|n| upsert(json!({"handler": {"class_name": "a", "method": text(n)}}))),
        (2_000, "job.description", &|n| upsert(json!({"description": text(n)}))),
        (65_536, "job.args", &|n| upsert(json!({"args": [text(n)]}))),
        (65_536, "job.data_json", &|n| upsert(json!({"data_json": format!("{{\"k\":\"{}\"}}", text(n - 8))}))),
        (65_536, "state_json", &|n| {
            ("SetJobState", json!({"job": "g/a", "state_json": format!("\"{}\"", text(n - 2))}))
        }),
        (32, "job.labels", &|n| upsert(json!({"labels": Value::from_iter((0..n).map(|n| (format!("l{n}"), "v")))}))),
        (100, "job.retry.attempts", &|n| upsert(json!({"retry": {"attempts": n}}))),
        (200, "request_id", &|n| ("RunJob", json!({"job": "g/a", "request_id": text(n)}))),
        (1_024, "job.shards", &|n| upsert(json!({"name": "sharded", "shards": n}))),
        (10_000, "pool.max_concurrent", &|n| ("UpsertPool", json!({"pool": {"name": "p", "max_concurrent": n}}))),
        (200, "run.key", &|n| ("RunJobLater", json!({"run": {"job": "g/a", "delay": "60s", "key": text(n)}}))),
        (100, "jobs[0].triggers[0].after", &|n| {
            let after = Value::from_iter((0..n).map(|n| json!({"job": format!("g/{n}")})));
            let follower = job("g", "follower", json!({"triggers": [{"after": after}]}));
            batch([follower].into_iter().chain((0..n).map(|n| job("g", &n.to_string(), json!({})))).collect())
        }),
        (1_000, "count", &|n| ("PreviewTrigger", json!({"trigger": {"every": "1s"}, "count": n}))),
        (10_000, "jobs", &|n| batch((0..n).map(|n| job("g", &n.to_string(), json!({}))).collect())),
    ];
    for (limit, field, request) in cases {
        let (method, at_limit) = request(limit);
        admin.ok(method, at_limit).await;
        let refusal = admin.call(method, request(limit + 1).1).await.unwrap_err();
        let message = refusal.message().replace(',', "");
        let is_clear = message.starts_with(&format!("{field}: ")) && message.contains(&limit.to_string());
        assert!(refusal.code() == Code::InvalidArgument && is_clear, "{field}: {refusal}");
    }
    let (method, large) = batch((0..55).map(|n| job("g", &n.to_string(), json!({"args": [text(60_000)]}))).collect());
    admin.refused(method, large, Code::InvalidArgument, "bytes in one batch").await;
    let (method, huge) = upsert(json!({"description": text(5 << 20)}));
    admin.refused(method, huge, Code::OutOfRange, "limit").await;
    let (method, faulty) =
        batch((0..5_000).map(|n| job("g", &n.to_string(), json!({"triggers": [{"cron": "没"}]}))).collect());
    admin.refused(method, faulty, Code::InvalidArgument, "(and 4999 more)").await;
}

async fn a_page_ends_at_its_rows_or_its_bytes(site: Site) {
    let admin = serve(&site).await;
    for (group, count, size) in [("many", 1_050, 1), ("heavy", 70, 60_000)] {
        let jobs: Vec<_> =
            (0..count).map(|n| job(group, &format!("{n:04}"), json!({"args": ["x".repeat(size)]}))).collect();
        for half in jobs.chunks(count / 2) {
            admin.ok("BatchUpsert", json!({"jobs": half})).await;
        }
        let first = admin.ok("ListJobs", json!({"group": group, "page_size": 5_000})).await;
        let rest = admin
            .ok("ListJobs", json!({"group": group, "page_size": 5_000, "page_token": first["next_page_token"]}))
            .await;
        let [first_jobs, rest_jobs] = [&first, &rest].map(|page| page["jobs"].as_array().unwrap());
        assert_eq!((first_jobs.len(), &rest["next_page_token"]), (if size == 1 { 1_000 } else { 52 }, &Value::Null));
        assert!(first_jobs.iter().chain(rest_jobs).map(|job| &job["name"]).eq(jobs.iter().map(|job| &job["name"])));
    }
    admin.refused("ListJobs", json!({"page_token": "junk"}), Code::InvalidArgument, "page_token").await;
    admin.refused("ListJobs", json!({"page_size": -1}), Code::InvalidArgument, "page_size").await;
}

/// A sound request, if the method needs more than its top-level texts.
fn sound(method: &str) -> Value {
    let trigger = json!({"group": "g", "name": "t", "job": "g/a", "every": "1h", "description": "d", "calendar": "c", "zone": "UTC"});
    let job =
        job("g", "a", json!({"description": "d", "args": ["x"], "labels": {"k": "v"}, "triggers": [{"every": "1h"}]}));
    let later = json!({"job": "g/a", "key": "k", "delay": "60s", "overrides": {"class_name": "c"}});
    match method {
        "UpsertJob" => json!({"job": job}),
        "UpsertTrigger" | "PreviewTrigger" => json!({"trigger": trigger}),
        "UpsertCalendar" => json!({"calendar": {"name": "d", "description": "d", "base": "c"}}),
        "BatchUpsert" => {
            json!({"jobs": [job], "groups": [{"name": "h", "paused": true}], "calendars": [{"name": "c"}]})
        }
        "CreateToken" => json!({"token": {"name": "t", "role": "ROLE_VIEWER", "groups": ["g"], "networks": ["::1"]}}),
        "RunJob" => json!({"job": "g/a", "overrides": {"class_name": "c", "method": "m", "args": {"values": ["x"]}}}),
        "SetJobState" => json!({"job": "g/a", "state_json": "1"}),
        "UpsertPool" => json!({"pool": {"name": "p", "description": "d", "rate": "1/1s"}}),
        "RunJobLater" => json!({"run": later}),
        "BatchRunJobsLater" => json!({"runs": [later]}),
        "ListExecutions" => json!({"job": "g/a"}),
        "CancelExecution" => json!({"job": "g/a", "key": "k"}),
        _ => json!({}),
    }
}

/// Every way to replace one text within a value.
fn spoilt(value: &Value, odd: &str) -> Vec<Value> {
    let within = |index: &dyn serde_json::value::Index, part: &Value| {
        let with = |part| {
            let mut whole = value.clone();
            whole[index] = part;
            whole
        };
        spoilt(part, odd).into_iter().map(with).collect::<Vec<_>>()
    };
    match value {
        // An enum and a duration are texts only in JSON.
        Value::String(text) if !text.starts_with("ROLE_") && text != "60s" => {
            vec![json!(odd), json!(format!("g/{odd}"))]
        }
        Value::Array(items) => items.iter().enumerate().flat_map(|(index, item)| within(&index, item)).collect(),
        Value::Object(fields) => fields.iter().flat_map(|(name, field)| within(name, field)).collect(),
        _ => Vec::new(),
    }
}

async fn odd_text_in_any_field_gets_a_result_or_a_clear_error(site: Site) {
    let admin = serve(&site).await;
    admin.ok("BatchUpsert", sound("BatchUpsert")).await;
    for odd in ["a\0b".to_owned(), "🙂'\"; --%_\\?".to_owned(), "长".repeat(30_000)] {
        for method in methods().into_iter().filter(|method| method.name() != "Work") {
            let base = sound(method.name());
            let mut requests = spoilt(&base, &odd);
            for field in method.input().fields().filter(|field| field.kind() == prost_reflect::Kind::String) {
                requests.extend([odd.clone(), format!("g/{odd}")].map(|text| {
                    let mut request = base.clone();
                    request[field.name()] = if field.is_list() { json!([text]) } else { json!(text) };
                    request
                }));
            }
            for request in requests {
                let Err(status) = admin.call(method.name(), request.clone()).await else { continue };
                let is_clear = matches!(status.code(), Code::InvalidArgument | Code::NotFound | Code::AlreadyExists);
                assert!(is_clear, "{} {:.300}: {status}", method.name(), request.to_string());
            }
        }
    }
}

async fn the_longest_names_in_any_script_work_from_start_to_end(site: Site) {
    let admin = serve(&site).await;
    // Four bytes each, and no two alike, so that an index cannot compress them.
    let name = |from: u32| (0..200).filter_map(|n| char::from_u32(0x2_0000 + (from + n) * 97)).collect::<String>();
    let (group, key) = (name(0), format!("{}/{}", name(0), name(200)));
    let trigger = json!({"group": name(1), "name": name(2), "at": "2020-01-01T00:00:00Z", "calendar": name(3)});
    let jobs = [job(&group, &name(200), json!({"args": ["a\nb", "🙂"], "triggers": [trigger]}))];
    admin.ok("BatchUpsert", json!({"jobs": jobs, "calendars": [{"name": name(3)}]})).await;
    let mut line = admin.work("worker", 1).await;
    let assignment = line.assignment().await;
    assert_eq!((&assignment["job"], &assignment["args"]), (&json!(key), &json!(["a\nb", "🙂"])));
    line.succeed(&assignment, "\"\\u0000\"").await;
    admin.ok("RunJob", json!({"job": key, "request_id": name(4)})).await;
    assert_eq!(line.assignment().await["state_json"], "\"\\u0000\"");
    assert_eq!(admin.ok("PauseGroup", json!({"group": group})).await["job_count"], "1");
    assert_eq!(admin.ok("Why", json!({"key": key})).await["outcome"], "OUTCOME_SUCCEEDED");
}
