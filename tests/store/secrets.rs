//! When the secrets of tokens and of sessions stop working.

use horolog_core::{
    access::{Caller, Rotation, Token},
    feature::Features,
};
use horolog_schedule::Length;
use horolog_store::{NodeInfo, Result};
use jiff::{SignedDuration, Timestamp};

use crate::{
    harness::Site,
    rig::{Rig, assert_refused, node},
};

on_every_database!(
    each_former_secret_works_to_the_end_of_its_overlap,
    a_former_secret_ends_with_its_token,
    an_overlap_is_refused_while_a_node_would_not_honour_it,
    the_gauges_tell_the_nearest_expiry_and_those_that_have_passed,
    a_session_is_no_token_and_is_tidied_away_once_it_has_expired,
);

const WEEK: i64 = 7 * 86_400;

async fn create(rig: &Rig, name: &str, hash: &str, seconds: Option<i64>) {
    let expires_at = seconds.map(|seconds| rig.now + SignedDuration::from_secs(seconds));
    let caller = Caller::admin(name);
    let token = Token { caller, networks: Vec::new(), expires_at, created_at: rig.now, rotated_at: None };
    rig.store.create_token(&token, hash, "ada").await.unwrap();
}

async fn rotate(rig: &Rig, hash: &str, overlap: u32) -> Result<(Token, Timestamp)> {
    let rotation = Rotation { overlap: Length::from_secs(overlap.into()), expires_at: None };
    rig.store.rotate_token("deploy", hash, rotation, "ada").await
}

/// Those of the secrets a to d that let their holder in.
async fn working(rig: &Rig) -> String {
    let mut working = String::new();
    for hash in ["a", "b", "c", "d"] {
        if matches!(rig.store.token_by_hash(hash).await, Ok(Some((token, now))) if token.admit(None, now).is_ok()) {
            working += hash;
        }
    }
    working
}

async fn each_former_secret_works_to_the_end_of_its_overlap(site: Site) {
    let mut rig = Rig::new(site).await;
    create(&rig, "deploy", "a", None).await;
    rotate(&rig, "b", 60).await.unwrap();
    rig.pass(30).await;
    let (_, end) = rotate(&rig, "c", 60).await.unwrap();

    assert_eq!(working(&rig).await, "abc");
    assert_eq!(rig.store.tokens("", 10).await.unwrap().found[0].overlap_ends_at, Some(end));
    rig.pass(30).await;
    assert_eq!(working(&rig).await, "bc");
    assert_refused(rig.store.token_by_hash("a").await, "was rotated");

    rotate(&rig, "d", 0).await.unwrap();
    assert_eq!(working(&rig).await, "d");
    assert_eq!(rig.store.tokens("", 10).await.unwrap().found[0].overlap_ends_at, None);
    rig.pass(WEEK + 1).await;
    rig.store.tidy().await.unwrap();
    assert_eq!((rig.count("former_secrets").await, &*working(&rig).await), (0, "d"));
}

async fn a_former_secret_ends_with_its_token(site: Site) {
    let rig = Rig::new(site).await;
    create(&rig, "deploy", "a", None).await;
    rotate(&rig, "b", 60).await.unwrap();

    rig.store.revoke_token("deploy", "ada").await.unwrap();

    assert_refused(rotate(&rig, "c", 60).await, "there is no token deploy");
    create(&rig, "deploy", "d", None).await;
    assert_eq!(working(&rig).await, "d");
}

async fn an_overlap_is_refused_while_a_node_would_not_honour_it(site: Site) {
    let rig = Rig::new(site).await;
    create(&rig, "deploy", "a", None).await;
    rig.store.node_up(&NodeInfo { features: Features::default(), ..node("old") }).await.unwrap();

    assert_refused(rotate(&rig, "b", 60).await, "first upgrade them: old");
    assert_eq!(working(&rig).await, "a");
    rotate(&rig, "c", 0).await.unwrap();
    assert_eq!(working(&rig).await, "c");
}

async fn the_gauges_tell_the_nearest_expiry_and_those_that_have_passed(site: Site) {
    let mut rig = Rig::new(site).await;
    let read = async |rig: &Rig| {
        let gauges = rig.store.gauges().await.unwrap();
        (gauges.token_expiry_seconds, gauges.expired_tokens)
    };
    create(&rig, "lasting", "a", None).await;
    assert_eq!(read(&rig).await, (None, 0));

    create(&rig, "deploy", "b", Some(100)).await;
    create(&rig, "reports", "c", Some(500)).await;
    assert_eq!(read(&rig).await, (Some(100.0), 0));
    rig.pass(100).await;
    assert_eq!(read(&rig).await, (Some(400.0), 1));
    rotate(&rig, "d", 60).await.unwrap();
    assert_eq!((read(&rig).await, &*working(&rig).await), ((Some(100.0), 0), "acd"));
}

async fn a_session_is_no_token_and_is_tidied_away_once_it_has_expired(site: Site) {
    let mut rig = Rig::new(site).await;
    rig.store.start_session(&Caller::admin("sso:ada"), "u1", "a", Length::from_secs(60)).await.unwrap();
    let is_valid = async |rig: &Rig| {
        let (session, now) = rig.store.session_by_hash("a").await.unwrap().unwrap();
        session.admit(None, now).is_ok()
    };

    assert_eq!((rig.count("tokens").await, &*working(&rig).await), (0, ""));
    rig.pass(59).await;
    rig.store.tidy().await.unwrap();
    assert!(is_valid(&rig).await);
    rig.pass(1).await;
    assert!(!is_valid(&rig).await);
    rig.pass(WEEK + 1).await;
    rig.store.tidy().await.unwrap();
    assert_eq!(rig.count("sign_ons").await, 0);
}
