//! A job's `notify`, against real SMTP and HTTP servers.

use std::sync::{
    Arc, Mutex,
    atomic::{AtomicUsize, Ordering},
};

use axum::{
    Router,
    http::{HeaderMap, StatusCode},
    routing::post,
};
use horolog_server::Secret;
use serde_json::{Value, json};
use tokio::net::TcpListener;

use crate::{
    harness::{MailServer, Node, Site, eventually},
    scripted::{Scripted, assert_mentions, text},
};

on_every_database!(
    a_failure_is_told_after_its_last_retry_and_so_is_the_recovery,
    a_slot_that_waits_for_a_worker_is_told_once,
    a_delivery_that_fails_is_repeated_under_the_same_id,
    a_late_slot_and_a_long_attempt_are_told_and_go_on,
);

const SECRET: &str = "whsec_YWJjZGVmZ2hpamtsbW5vcHFyc3R1dnd4";
/// It fails, with markup in its error, for as long as the file `broken` exists.
const WORKER: &str = r#"handlers: [{class: test, method: count, command: [sh, -c, 'if [ -e broken ]; then echo "<!channel> \"no\"" >&2; exit 1; fi']}]"#;

#[derive(Clone, Default)]
struct Receiver {
    url: String,
    /// Each with its `webhook-id`.
    posts: Arc<Mutex<Vec<(String, Value)>>>,
    refusals: Arc<AtomicUsize>,
}

impl Receiver {
    /// It drops what is not signed with the secret.
    async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let receiver = Self { url: format!("http://{}/hook", listener.local_addr().unwrap()), ..Self::default() };
        let Self { posts, refusals, .. } = receiver.clone();
        let take = async move |headers: HeaderMap, body: String| {
            let [id, time, signature] =
                ["id", "timestamp", "signature"].map(|name| headers[format!("webhook-{name}")].to_str().unwrap());
            assert!(Secret::parse(SECRET).unwrap().verifies(signature, id, time.parse().unwrap(), body.as_bytes()));
            posts.lock().unwrap().push((id.to_owned(), serde_json::from_str(&body).unwrap()));
            let refused = refusals.fetch_update(Ordering::SeqCst, Ordering::SeqCst, |left| left.checked_sub(1)).is_ok();
            if refused { StatusCode::BAD_GATEWAY } else { StatusCode::OK }
        };
        tokio::spawn(axum::serve(listener, Router::new().route("/hook", post(take))).into_future());
        receiver
    }

    fn settings(&self, more: &str) -> String {
        format!("webhooks: {{ops: {{url: '{}', secret_env: HOROLOG_OPS_SECRET, {more}}}}}\n", self.url)
    }

    async fn bodies(&self, count: usize) -> Vec<Value> {
        let bodies = async || {
            Some(Vec::from_iter(self.posts.lock().unwrap().iter().map(|(_, body)| body.clone())))
                .filter(|all| all.len() >= count)
        };
        eventually(&format!("{count} alerts have come"), bodies).await
    }
}

async fn start_node(site: &Site, settings: &str) -> Node {
    site.write("alerts.yaml", settings);
    let node = site.add_node();
    node.args(["--alerts", "alerts.yaml"])
        .env("HOROLOG_OPS_SECRET", SECRET)
        .env("HOROLOG_SMTP_PASSWORD", MailServer::PASSWORD);
    node.env("HOROLOG_CONSOLE_URL", node.url());
    node.start().await;
    node
}

async fn failing(site: Site, settings: &str, job: &str) -> Scripted {
    start_node(&site, settings).await;
    site.write("broken", "");
    site.start_worker(WORKER);
    let site = Scripted::new(site);
    site.define(&format!("[{job}]")).await;
    site
}

async fn a_failure_is_told_after_its_last_retry_and_so_is_the_recovery(site: Site) {
    let receiver = Receiver::start().await;
    let job = "{name: a, retry: {attempts: 2, backoff: 100ms}, notify: {webhooks: [ops]}}";
    let site = failing(site, &(receiver.settings("") + "digest_every: 1s"), job).await;
    let failed = site.run("a").await;
    let alert = receiver.bodies(1).await.remove(0);
    assert_eq!(
        [&alert["job"], &alert["execution"], &alert["counts"]],
        [&json!("DEFAULT/a"), &json!(failed), &json!({"failed": 1})]
    );
    assert_mentions(&text(&alert["reason"]), &["at attempt 2", "<!channel>"]);
    assert_eq!(alert["link"], format!("{}/console/execution?id={failed}", site.nodes()[0].url()));

    std::fs::remove_file(site.path("broken")).unwrap();
    site.says("job run a --wait").await;
    site.says("job run a --wait").await;
    site.write("broken", "");
    site.run("a").await;
    let all = eventually("the second failure is told", async || {
        Some(receiver.bodies(2).await).filter(|all| all.last().unwrap()["event"] == "failed")
    })
    .await;
    let total = |event| all.iter().filter_map(|alert| alert["counts"][event].as_u64()).sum::<u64>();
    assert_eq!((total("failed"), total("recovered"), total("missed")), (2, 1, 0));
}

async fn a_slot_that_waits_for_a_worker_is_told_once(site: Site) {
    let receiver = Receiver::start().await;
    start_node(&site, &(receiver.settings("") + "overdue_after: 1s\ndigest_every: 1s")).await;
    let site = Scripted::new(site);
    // Under `fire_once`, a node that reached the first slot late would skip it, and tell of that as well.
    let trigger = "{every: 200ms, misfire: fire_all}";
    let job =
        |name| format!("[{{name: {name}, notify: {{webhooks: [ops], events: [missed]}}, triggers: [{trigger}]}}]");
    site.define(&job("first")).await;
    let alert = receiver.bodies(1).await.remove(0);
    assert_mentions(&text(&alert["text"]), &["Job DEFAULT/first missed a slot", "worker offering test.count"]);

    // By the time that two more jobs have been told of in turn, a repeat would have come.
    for (name, count) in [("second", 2), ("third", 3)] {
        site.define(&job(name)).await;
        assert_eq!(receiver.bodies(count).await[count - 1]["job"], format!("DEFAULT/{name}"));
    }
}

async fn a_late_slot_and_a_long_attempt_are_told_and_go_on(site: Site) {
    let receiver = Receiver::start().await;
    let node = start_node(&site, &receiver.settings("")).await;
    let site = Scripted::new(site);
    site.worker("plain", "").await;
    let notify = "notify: {webhooks: [ops], events: [late]}";
    site.define(&format!(
        "[{{name: slow, method: hold, warn_after: 1s, {notify}, triggers: [{{every: 1h, count: 1}}]}},
          {{name: follower, {notify}, triggers: [{{after: [slow], finish_within: 1s}}]}}]"
    ))
    .await;

    let mut alerts = receiver.bodies(2).await;

    alerts.sort_by_key(|alert| text(&alert["job"]));
    for (alert, job) in alerts.iter().zip(["DEFAULT/follower", "DEFAULT/slow"]) {
        assert_eq!((&alert["event"], &alert["counts"]), (&json!("late"), &json!({"late": 1})));
        assert_mentions(&text(&alert["text"]), &[&format!("Job {job} is late")]);
    }
    site.release("all");
    site.history("follower", &["succeeded"]).await;
    let counted = ["horolog_late_total{cause=\"finish_within\"} 1\n", "horolog_late_total{cause=\"warn_after\"} 1\n"];
    assert_mentions(&node.metrics(site.token()).await, &counted);
}

async fn a_delivery_that_fails_is_repeated_under_the_same_id(site: Site) {
    let receiver = Receiver::start().await;
    receiver.refusals.store(1, Ordering::SeqCst);
    let settings = receiver.settings("body: {msgtype: text, text: {content: 'Horolog: {{ text }}'}}");
    let site = failing(site, &settings, "{name: a, notify: {webhooks: [ops]}}").await;
    site.run("a").await;
    let body = receiver.bodies(2).await.remove(0);
    let posts = receiver.posts.lock().unwrap().clone();
    assert_eq!((&posts[0], &body["msgtype"]), (&posts[1], &json!("text")));
    assert_mentions(&text(&body["text"]["content"]), &["Horolog: Job DEFAULT/a failed\n", "‹!channel› \"no\""]);
    assert!(!site.nodes()[0].log().contains("/hook"));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL; run tests/run quick"]
async fn three_nodes_tell_each_failure_once_and_in_digests() {
    let (site, receiver) = (Site::postgres().await, Receiver::start().await);
    let settings = receiver.settings("") + "digest_every: 2s";
    start_node(&site, &settings).await;
    start_node(&site, &settings).await;
    let job = "{name: a, notify: {webhooks: [ops], events: [failed]}, triggers: [{every: 100ms, count: 40, misfire: fire_all}]}";
    let _site = failing(site, &settings, job).await;
    let told = |all: &[Value]| all.iter().map(|alert| alert["counts"]["failed"].as_u64().unwrap()).sum::<u64>();
    let all = eventually("all are told", async || Some(receiver.bodies(1).await).filter(|all| told(all) >= 40)).await;
    assert!(told(&all) == 40 && all.len() < 20, "{all:?}");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs aiosmtpd; run tests/run services"]
async fn mail_goes_over_either_kind_of_tls_with_a_login() {
    for kind in ["starttls", "implicit"] {
        let site = Site::sqlite();
        let server = MailServer::start(&site, kind);
        let site = failing(site, &server.settings, "{name: 账单, notify: {email: [ops@example.com]}}").await;
        site.run("账单").await;

        let mail = server.first_mail().await;
        assert_eq!((&mail["to"], &mail["subject"]), (&json!(["ops@example.com"]), &json!("Job DEFAULT/账单 failed")));
        let link = format!("{}/console/execution?id=", site.nodes()[0].url());
        assert_mentions(&text(&mail["body"]), &["<!channel>", &link]);
        assert!(!site.nodes()[0].log().contains(MailServer::PASSWORD));
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn firing_and_other_alerts_go_on_while_a_mail_server_is_silent() {
    let (silent, receiver) = (TcpListener::bind("127.0.0.1:0").await.unwrap(), Receiver::start().await);
    let smtp = format!(
        "digest_every: 1s\nsmtp: {{host: 127.0.0.1, port: {}, from: h@example.com}}",
        silent.local_addr().unwrap().port()
    );
    let job = "{name: a, notify: {email: [ops@example.com], webhooks: [ops]}, triggers: [{every: 100ms}]}";
    let site = failing(Site::sqlite(), &(receiver.settings("") + &smtp), job).await;
    let _held = silent.accept().await.unwrap();
    receiver.bodies(3).await;
    assert!(!site.nodes()[0].log().contains("an alert was not sent"), "the mail had already been given up");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_mistake_in_the_settings_is_named_with_its_line() {
    let site = Site::sqlite();
    for (settings, cause) in [
        ("\nsmtp: {host: 'mail:25', from: h@example.com}", "alerts.yaml:2: smtp.host"),
        ("smtp: {host: mail, from: h@example.com, user: u}", "HOROLOG_SMTP_PASSWORD is not set"),
        ("smtp: {host: mail, from: h@example.com, user: u, tls: none}", "unencrypted"),
        ("webhooks: {ops: {url: 'http://127.0.0.1/'}}", "webhooks.ops.secret_env"),
        ("webhooks: {ops: {url_env: 'https://hush', body: {}}}", "and not its value"),
        ("webhooks: {ops: {url: 'http://127.0.0.1/', body: {text: '{{txt}}'}}}", "{{txt}} is unknown"),
        ("webhooks: {ops: {url: 'http://127.0.0.1/hush', kind: wechat}}", "dingtalk, wecom, feishu"),
        ("webhooks: {ops: {url: 'http://127.0.0.1/', kind: slack, secret_env: HOROLOG_A}}", "checks no signature"),
        ("webhooks: {ops: {url: 'http://127.0.0.1/', kind: feishu, secret_env: HOROLOG_A}}", "HOROLOG_A is not set"),
        ("webhooks: {ops: {url: 'http://127.0.0.1/', kind: feishu, body: []}}", "write it as a mapping"),
        ("digest: 5m", "digest"),
    ] {
        site.write("alerts.yaml", settings);
        let refusal = site
            .cli(["serve", "--listen", "127.0.0.1:0", "--alerts", "alerts.yaml"])
            .await
            .exits_with(1)
            .complains_of(cause);
        assert!(!refusal.stderr.contains("hush"));
    }
    site.start_node().await;
    site.write(
        "jobs.yaml",
        "jobs: [{name: a, class: c, method: m, notify: {email: [a@example.com], webhooks: [ops]}}]",
    );
    site.cli(["apply", "-f", "jobs.yaml"])
        .await
        .succeeds()
        .complains_of("no mail can be sent")
        .complains_of("no webhook ops");
}
