//! Every RPC in the descriptor is tried with no token, with each role, and on another group.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use tonic::Code;

use super::raw::{Raw, job, methods};
use crate::harness::{Site, eventually};

on_every_database!(
    no_call_passes_without_a_valid_token,
    each_call_takes_its_role,
    no_call_reaches_into_another_group,
    a_flow_tells_a_limited_token_nothing_of_another_group,
    a_token_is_bound_to_its_networks_and_its_expiry,
    the_audit_trail_says_who_did_what,
);

#[derive(Clone, Copy, PartialEq)]
enum Takes {
    Viewer,
    Operator,
    Admin,
    Worker,
}

/// What a token that is limited to another group gets.
#[derive(Clone, Copy, PartialEq)]
enum Outsider {
    Refused,
    /// An answer that says nothing of the group.
    Answered,
}

/// For each RPC, requests about the group `theirs`. A new RPC fails the tests until it has an entry.
fn cases(method: &str, execution: &Value) -> (Takes, Vec<(Value, Outsider)>) {
    use self::{Outsider::*, Takes::*};
    let refused = |request| vec![(request, Refused)];
    let by_group = || vec![(json!({"group": "theirs"}), Refused), (json!({}), Answered)];
    let by_group_or_job = || [by_group(), refused(json!({"job": "theirs/a"}))].concat();
    // A trigger is out of reach through its own group, and through its job's.
    let trigger_keys =
        || [refused(json!({"trigger": "theirs/a"})), refused(json!({"trigger": "mine/on-theirs"}))].concat();
    let trigger = |group, job| json!({"group": group, "name": "new", "job": job, "every": "1h"});
    let follower = json!({"group": "mine", "name": "new", "job": "mine/a", "after": [{"job": "theirs/a"}]});
    let planted = [trigger("theirs", "mine/a"), trigger("mine", "theirs/a"), follower];
    let later = |job| json!({"job": job, "delay": "60s"});
    match method {
        "GetJob" | "GetJobGraph" | "ListJobRevisions" => (Viewer, refused(json!({"job": "theirs/a"}))),
        "ListJobs" => (Viewer, by_group()),
        "ListTriggers" | "ListAuditEntries" => (Viewer, by_group_or_job()),
        "ListExecutions" => {
            (Viewer, [by_group_or_job(), vec![(json!({"trigger": "mine/on-theirs"}), Answered)]].concat())
        }
        "GetTrigger" => (Viewer, trigger_keys()),
        "GetGroup" => (Viewer, refused(json!({"group": "theirs"}))),
        "GetExecution" | "ReadLog" | "ListShards" => (Viewer, refused(json!({"id": execution}))),
        "Why" => (Viewer, [refused(json!({"key": "theirs/a"})), refused(json!({"key": "mine/on-theirs"}))].concat()),
        "ListGroups" | "ListCalendars" | "ListPools" | "GetOverview" | "ListHandlers" | "GetIdentity" => {
            (Viewer, vec![(json!({}), Answered)])
        }
        "GetCalendar" => (Viewer, vec![(json!({"calendar": "shared"}), Answered)]),
        "GetPool" => (Viewer, vec![(json!({"pool": "shared"}), Answered)]),
        "PreviewTrigger" => (Viewer, vec![(json!({"trigger": {"every": "1h"}}), Answered)]),
        "GetClusterStatus" => (Viewer, vec![(json!({}), Answered)]),
        "UpsertJob" => {
            let jobs = [job("theirs", "a", json!({})), job("mine", "a", json!({"triggers": [planted[2]]}))];
            (Operator, jobs.map(|job| (json!({"job": job}), Refused)).into())
        }
        "UpsertTrigger" => (Operator, planted.map(|trigger| (json!({"trigger": trigger}), Refused)).into()),
        "BatchUpsert" => {
            let batches = [
                json!({"jobs": [job("theirs", "a", json!({}))]}),
                json!({"jobs": [job("mine", "a", json!({"triggers": [planted[0]]}))]}),
                json!({"triggers": [planted[1]]}),
                json!({"groups": [{"name": "theirs", "paused": true}]}),
                json!({"calendars": [{"name": "shared"}]}),
                json!({"pools": [{"name": "shared"}]}),
                json!({"triggers": [planted[2]], "validate_only": true, "assumed_jobs": ["theirs/a"]}),
            ];
            (Operator, batches.map(|batch| (batch, Refused)).into())
        }
        "DeleteJob" | "PauseJob" | "ResumeJob" | "RunJob" | "BackfillJob" | "SetJobState" | "RollbackJob" => {
            (Operator, refused(json!({"job": "theirs/a"})))
        }
        "DeleteTrigger" | "PauseTrigger" | "ResumeTrigger" => (Operator, trigger_keys()),
        "PauseGroup" | "ResumeGroup" => (Operator, refused(json!({"group": "theirs"}))),
        "DismissSetAside" => (Operator, refused(json!({}))),
        "DeleteGroup" => (Operator, [refused(json!({"group": "theirs"})), refused(json!({"group": "mine"}))].concat()),
        "CancelExecution" => {
            (Operator, [refused(json!({"id": execution})), refused(json!({"job": "theirs/a", "key": "k"}))].concat())
        }
        "RetryExecution" => (Operator, refused(json!({"id": execution}))),
        "RetryFailedExecutions" => {
            let since = json!({"since_time": "2020-01-01T00:00:00Z"});
            (
                Operator,
                [refused(json!({"job": "theirs/a"})), refused(json!({"group": "theirs"})), vec![(since, Answered)]]
                    .concat(),
            )
        }
        "RunJobLater" => (Operator, refused(json!({"run": later("theirs/a")}))),
        "BatchRunJobsLater" => (Operator, refused(json!({"runs": [later("mine/a"), later("theirs/a")]}))),
        "UpsertPool" => (Operator, refused(json!({"pool": {"name": "shared"}}))),
        "DeletePool" => (Operator, refused(json!({"pool": "shared"}))),
        "UpsertCalendar" => (Operator, refused(json!({"calendar": {"name": "shared"}}))),
        "DeleteCalendar" => (Operator, refused(json!({"calendar": "shared"}))),
        "CreateToken" | "ListTokens" | "RotateToken" | "RevokeToken" => (Admin, refused(json!({}))),
        "Work" => (Worker, refused(json!({}))),
        _ => panic!("say here who may call {method}"),
    }
}

async fn serve(site: &Site) -> Raw {
    site.start_node().await;
    Raw::on(site, 0)
}

async fn no_call_passes_without_a_valid_token(site: Site) {
    let admin = serve(&site).await;
    let revoked = admin.new_secret(json!({"name": "gone", "role": "ROLE_ADMIN"})).await;
    admin.with_secret(&revoked).ok("ListJobs", json!({})).await;
    admin.ok("RevokeToken", json!({"name": "gone"})).await;
    let headers = ["", "Bearer", "Bearer ", "Bearer admin", "Bearer hrl_guess", site.token()].map(str::to_owned);
    let headers = headers.into_iter().chain([format!("Bearer {revoked}"), format!("Bearer {}x", site.token())]);
    for header in headers.map(Some).chain([None]) {
        for method in methods() {
            let code = admin.with_header(header.as_deref()).code(method.name(), json!({})).await;
            assert_eq!(code, Code::Unauthenticated, "{} with {header:?}", method.name());
        }
    }
    let node = &site.nodes()[0];
    assert_eq!((node.http_status("/healthz").await, node.http_status("/readyz").await), (Some(200), Some(200)));
    assert!(!node.log().contains(site.token()) && !node.log().contains(&revoked));
}

async fn each_call_takes_its_role(site: Site) {
    let admin = serve(&site).await;
    let roles = [
        ("ROLE_ADMIN", &[Takes::Viewer, Takes::Operator, Takes::Admin, Takes::Worker][..]),
        ("ROLE_OPERATOR", &[Takes::Viewer, Takes::Operator]),
        ("ROLE_VIEWER", &[Takes::Viewer]),
        ("ROLE_WORKER", &[Takes::Worker]),
    ];
    for (role, allowed) in roles {
        let caller = admin.acting_as(json!({"name": role, "role": role})).await;
        for method in methods() {
            let code = caller.code(method.name(), json!({})).await;
            let expected: &[Code] = match allowed.contains(&cases(method.name(), &Value::Null).0) {
                true => &[Code::Ok, Code::InvalidArgument],
                false => &[Code::PermissionDenied],
            };
            assert!(expected.contains(&code), "{} as {role}: {code:?}", method.name());
        }
    }
}

async fn no_call_reaches_into_another_group(site: Site) {
    let admin = serve(&site).await;
    let triggers = json!({"triggers": [{"every": "1h"}, {"group": "mine", "name": "on-theirs", "every": "1h"}]});
    let jobs = [job("theirs", "a", triggers), job("mine", "a", json!({}))];
    admin
        .ok("BatchUpsert", json!({"jobs": jobs, "calendars": [{"name": "shared"}], "pools": [{"name": "shared"}]}))
        .await;
    let execution = admin.ok("RunJob", json!({"job": "theirs/a"})).await["id"].clone();
    let outsider = admin.acting_as(json!({"name": "outsider", "role": "ROLE_OPERATOR", "groups": ["mine"]})).await;
    let trail = admin.ok("ListAuditEntries", json!({})).await;

    for method in methods() {
        for (request, expected) in cases(method.name(), &execution).1 {
            let outcome = outsider.call(method.name(), request.clone()).await;
            let said = outcome.as_ref().map_or_else(|status| status.message().to_owned(), Value::to_string);
            let code = if expected == Outsider::Refused { Code::PermissionDenied } else { Code::Ok };
            assert_eq!(
                outcome.map_or_else(|status| status.code(), |_| Code::Ok),
                code,
                "{} {request}: {said}",
                method.name()
            );
            assert!(!said.contains("theirs"), "{} {request}: {said}", method.name());
        }
    }
    assert_eq!(admin.ok("ListAuditEntries", json!({})).await, trail);
    assert_eq!(outsider.ok("ListJobs", json!({})).await["jobs"][0]["group"], "mine");
    outsider.ok("RunJob", json!({"job": "mine/a"})).await;
}

async fn a_flow_tells_a_limited_token_nothing_of_another_group(site: Site) {
    let admin = serve(&site).await;
    let after = |upstream| json!({"triggers": [{"after": [{"job": upstream}]}]});
    let jobs = [
        job("mine", "root", json!({"pool": "shared"})),
        job("theirs", "follower", after("mine/root")),
        job("theirs", "holder", json!({"pool": "shared"})),
        job("mine", "follower", after("theirs/holder")),
    ];
    admin.ok("BatchUpsert", json!({"jobs": jobs, "pools": [{"name": "shared", "max_concurrent": 1}]})).await;
    let mut line = admin.work("worker", 2).await;
    admin.ok("RunJob", json!({"job": "theirs/holder"})).await;
    line.assignment().await;
    let outsider = admin.acting_as(json!({"name": "outsider", "role": "ROLE_OPERATOR", "groups": ["mine"]})).await;
    let waiting = outsider.ok("RunJob", json!({"job": "mine/root"})).await;

    assert_eq!(admin.ok("GetPool", json!({"pool": "shared"})).await["holders"], json!(["theirs/holder"]));
    for (method, request) in [
        ("GetPool", json!({"pool": "shared"})),
        ("ListPools", json!({})),
        ("GetExecution", json!({"id": waiting["id"]})),
        ("GetJobGraph", json!({"job": "mine/root"})),
    ] {
        let said = outsider.ok(method, request).await.to_string();
        assert!(!said.contains("theirs"), "{method}: {said}");
    }
    let refusal = outsider.call("DeleteJob", json!({"job": "mine/root"})).await.unwrap_err();
    assert!(refusal.code() == Code::FailedPrecondition && !refusal.message().contains("theirs"), "{refusal}");
    let pipeline = json!({"job": "mine/follower", "with_upstream": true});
    assert_eq!(outsider.code("RunJob", pipeline).await, Code::PermissionDenied);
}

async fn a_token_is_bound_to_its_networks_and_its_expiry(site: Site) {
    let admin = serve(&site).await;
    let near = admin.acting_as(json!({"name": "near", "role": "ROLE_VIEWER", "networks": ["127.0.0.0/8"]})).await;
    near.ok("ListJobs", json!({})).await;
    let far = admin.acting_as(json!({"name": "far", "role": "ROLE_VIEWER", "networks": ["192.0.2.0/24"]})).await;
    far.refused("ListJobs", json!({}), Code::PermissionDenied, "from 127.0.0.1").await;

    let expiry = Timestamp::now() + SignedDuration::from_secs(3);
    let brief =
        admin.acting_as(json!({"name": "brief", "role": "ROLE_VIEWER", "expire_time": expiry.to_string()})).await;
    eventually("it expires", async || brief.code("ListJobs", json!({})).await != Code::Ok).await;
    assert!(Timestamp::now() >= expiry - SignedDuration::from_millis(500));
    brief.refused("ListJobs", json!({}), Code::Unauthenticated, "expired").await;
    let again = json!({"token": {"name": "near", "role": "ROLE_VIEWER"}});
    admin.refused("CreateToken", again, Code::AlreadyExists, "revoke it").await;
}

async fn the_audit_trail_says_who_did_what(site: Site) {
    let admin = serve(&site).await;
    let ops = admin.acting_as(json!({"name": "ops", "role": "ROLE_OPERATOR"})).await;
    admin.ok("UpsertJob", json!({"job": job("g", "a", json!({"triggers": [{"every": "1h"}]}))})).await;
    let id = ops.ok("RunJob", json!({"job": "g/a"})).await["id"].clone();
    for (method, request) in [
        ("CancelExecution", json!({"id": id})),
        ("PauseTrigger", json!({"trigger": "g/a"})),
        ("PauseTrigger", json!({"trigger": "g/a"})),
        ("SetJobState", json!({"job": "g/a", "state_json": "1"})),
        ("DeleteJob", json!({"job": "g/a"})),
    ] {
        ops.ok(method, request).await;
    }
    let entries = admin.ok("ListAuditEntries", json!({"job": "g/a"})).await["entries"].clone();
    let told = entries.as_array().unwrap().iter().rev().map(|entry| format!("{} {}", entry["actor"], entry["action"]));
    let expected = [
        "admin job.create",
        "ops job.run",
        "ops execution.cancel",
        "ops trigger.pause",
        "ops job.set_state",
        "ops job.delete",
    ];
    assert_eq!(told.map(|line| line.replace('"', "")).collect::<Vec<_>>(), expected);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_secret_is_stored_only_as_its_hash() {
    let site = Site::sqlite();
    let secret = serve(&site).await.new_secret(json!({"name": "a-findable-name", "role": "ROLE_VIEWER"})).await;
    assert!(site.nodes()[0].terminate().await.success());
    let stored = String::from_utf8_lossy(&std::fs::read(site.path("horolog.db")).unwrap()).into_owned();
    assert!(stored.contains("a-findable-name") && !stored.contains(&secret) && !stored.contains(site.token()));
}
