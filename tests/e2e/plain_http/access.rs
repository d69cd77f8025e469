//! The same tokens, roles, groups and audit trail as over gRPC.

use serde_json::json;

use super::{Answer, Plain, path_of, unary_methods};
use crate::{
    api::raw::{Raw, job},
    harness::{Site, http},
};

on_every_database!(every_method_answers_each_token_as_over_grpc, a_token_keeps_to_its_groups_and_is_audited);

async fn every_method_answers_each_token_as_over_grpc(site: Site) {
    let (plain, grpc) = (Plain::serve(&site).await, Raw::on(&site, 0));
    let mut secrets = vec![site.token().to_owned(), "hrl_unknown".to_owned()];
    for token in [
        json!({"name": "operator", "role": "ROLE_OPERATOR"}),
        json!({"name": "limited", "role": "ROLE_OPERATOR", "groups": ["g"]}),
        json!({"name": "viewer", "role": "ROLE_VIEWER"}),
        json!({"name": "worker", "role": "ROLE_WORKER"}),
        json!({"name": "near", "role": "ROLE_VIEWER", "networks": ["127.0.0.0/8"]}),
        json!({"name": "far", "role": "ROLE_VIEWER", "networks": ["192.0.2.0/24"]}),
    ] {
        secrets.push(grpc.new_secret(token).await);
    }

    for secret in &secrets {
        for method in unary_methods() {
            let answer = plain.with_secret(secret).call(method.name(), json!({})).await;
            match grpc.with_secret(secret).call(method.name(), json!({})).await {
                Ok(_) => assert_eq!(answer.status, 200, "{}: {answer:?}", method.name()),
                Err(status) => {
                    let code = answer.body["code"].as_str().unwrap_or_default().replace('_', "");
                    assert_eq!(code, format!("{:?}", status.code()).to_lowercase(), "{}", method.name());
                    assert_eq!(answer.body["message"], status.message());
                }
            }
        }
    }
    assert!(secrets.iter().all(|secret| !site.nodes()[0].log().contains(secret)));
}

async fn a_token_keeps_to_its_groups_and_is_audited(site: Site) {
    let admin = Plain::serve(&site).await;
    admin.ok("BatchUpsert", json!({"jobs": [job("mine", "a", json!({})), job("theirs", "a", json!({}))]})).await;
    let token = json!({"name": "shop", "role": "ROLE_OPERATOR", "groups": ["mine"]});
    let shop = admin.with_secret(admin.ok("CreateToken", json!({"token": token})).await["secret"].as_str().unwrap());

    shop.call("PauseJob", json!({"job": "theirs/a"})).await.refused(403, "permission_denied", "shop");
    assert_eq!(shop.ok("PauseJob", json!({"job": "mine/a"})).await["paused"], true);

    assert_eq!(shop.ok("ListJobs", json!({})).await["jobs"].as_array().unwrap().len(), 1);
    let entry = &admin.ok("ListAuditEntries", json!({})).await["entries"][0];
    assert_eq!([&entry["actor"], &entry["action"], &entry["target"]], ["shop", "job.pause", "mine/a"]);
    admin.ok("RevokeToken", json!({"name": "shop"})).await;
    let answer = shop.call("ListJobs", json!({})).await.refused(401, "unauthenticated", "token");
    assert_eq!(answer.headers["www-authenticate"], "Bearer");
}

#[tokio::test]
async fn the_consoles_cookie_is_no_token_and_no_other_site_is_allowed_to_call() {
    let site = Site::sqlite();
    let admin = Plain::serve(&site).await;
    admin.ok("UpsertJob", json!({"job": job("g", "a", json!({}))})).await;
    let sign_in = http().post(format!("{}/console/sign-in", admin.url)).body(format!("token={}", site.token()));
    let signed_in = sign_in.send().await.unwrap();
    let cookie = signed_in.headers()["set-cookie"].to_str().unwrap().split(';').next().unwrap();
    let page = http().get(format!("{}/console/jobs", admin.url)).header("cookie", cookie);
    assert_eq!(page.send().await.unwrap().status(), 200);

    let url = format!("{}{}", admin.url, path_of("DeleteJob"));
    for (content_type, status) in [
        ("application/json", 401),
        ("text/plain", 415),
        ("text/plain; application/json", 415),
        ("application/x-www-form-urlencoded", 415),
        ("multipart/form-data; boundary=x", 415),
    ] {
        for origin in [admin.url.as_str(), "https://elsewhere.example"] {
            let post = http().post(&url).header("cookie", cookie).header("origin", origin);
            let answer = Answer::to(post.header("content-type", content_type).body(r#"{"job": "g/a"}"#)).await;
            assert_eq!(answer.status, status, "{content_type}");
            assert!(!answer.headers.contains_key("access-control-allow-origin"));
        }
    }
    let asking = http().request(reqwest::Method::OPTIONS, &url).header("origin", "https://elsewhere.example");
    let answer = Answer::to(asking.header("access-control-request-method", "POST")).await;
    assert!(answer.status == 405 && !answer.headers.contains_key("access-control-allow-origin"));
    admin.ok("GetJob", json!({"job": "g/a"})).await;
}
