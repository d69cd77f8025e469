//! What the pages say, on both databases.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use reqwest::{Response, header};
use ring::digest::{SHA256, digest};
use serde_json::json;

use crate::harness::{Node, Site, eventually, http};

on_every_database!(the_overview_the_search_and_the_timeline_tell_what_is_so);

/// The console without a browser.
pub struct Session {
    pub base: String,
    pub cookie: String,
}

impl Session {
    pub async fn sign_in(node: &Node, token: &str) -> Self {
        let mut session = Self { base: node.url(), cookie: String::new() };
        let reply = session.post("sign-in", &[("token", token.trim())]).send().await.unwrap();
        session.cookie = reply.headers()[header::SET_COOKIE].to_str().unwrap().to_owned();
        session
    }

    fn pair(&self) -> &str {
        self.cookie.split(';').next().unwrap()
    }

    pub async fn get(&self, page: &str) -> Response {
        http().get(format!("{}/console{page}", self.base)).header(header::COOKIE, self.pair()).send().await.unwrap()
    }

    pub async fn text(&self, page: &str) -> String {
        self.get(page).await.error_for_status().unwrap().text().await.unwrap()
    }

    pub async fn csrf(&self) -> String {
        // A viewer's pages have no form, so it is worked out as the console does.
        let secret = self.pair().split_once('=').unwrap().1;
        URL_SAFE_NO_PAD.encode(digest(&SHA256, format!("form {secret}").as_bytes()))
    }

    /// Sends a form as a browser without the script would, and gives the page that comes of it.
    pub async fn submit(&self, page: &str, fields: &[(&str, &str)]) -> String {
        let csrf = self.csrf().await;
        let reply = self.post(page, &[fields, &[("csrf", &csrf)]].concat()).send().await.unwrap();
        match reply.headers().get(header::LOCATION) {
            Some(next) => self.text(next.to_str().unwrap().strip_prefix("/console").unwrap()).await,
            None => reply.text().await.unwrap(),
        }
    }

    pub fn post(&self, page: &str, fields: &[(&str, &str)]) -> reqwest::RequestBuilder {
        let body = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
        http().post(format!("{}/console/{page}", self.base)).header(header::COOKIE, self.pair()).body(body)
    }
}

async fn the_overview_the_search_and_the_timeline_tell_what_is_so(site: Site) {
    let node = site.start_node().await;
    site.start_worker("handlers: [{class: test, method: fail, command: ['false']}]");
    let job = |name: &str, method: &str, trigger| json!({"name": name, "class": "test", "method": method, "triggers": [trigger]});
    let noon = (jiff::Timestamp::now() + jiff::SignedDuration::from_hours(12)).strftime("%H:00").to_string();
    let mut jobs: Vec<_> =
        (0..1_030).map(|number| job(&format!("many-{number:04}"), "absent", json!({"daily": {"at": noon}}))).collect();
    jobs.push(job("Broken_100%", "fail", json!({"every": "1000 days"})));
    jobs.push(job("orphan", "absent", json!({"at": "2020-01-01T00:00:00Z"})));
    site.apply(&json!({"jobs": jobs}).to_string()).await;
    let token =
        site.cli(["token", "create", "guest", "--role", "viewer", "--group", "DEFAULT"]).await.succeeds().stdout;

    for token in [site.token(), &token] {
        let session = Session::sign_in(&node, token).await;
        eventually("the failure shows", async || session.text("").await.contains(">Failing<")).await;
        let overview = session.text("").await;
        for part in
            ["Broken_100%", ">No worker<", "orphan", &format!("1030 triggers pile up at {noon}"), "Failed or lost: 1"]
        {
            assert!(overview.contains(part), "{part} is not in {overview}");
        }
    }

    let session = Session::sign_in(&node, &token).await;
    for (search, count) in [("broken", 1), ("%25", 1), ("y_0", 0), ("MANY-102", 10), ("DEFAULT/many-000", 10), ("", 25)]
    {
        let page = session.text(&format!("/jobs?search={search}")).await;
        assert_eq!(
            (page.matches(r#"class="key""#).count(), page.contains("Next page")),
            (count, count == 25),
            "{search}"
        );
    }
    assert!(session.text("/job?key=orphan").await.contains("waits for a worker"));

    let admin = Session::sign_in(&node, site.token()).await;
    for (zone, remark) in [("UTC", ""), ("Europe/Oslo", " (UTC)")] {
        let form = http().get(format!("{}/console/job/edit?key=many-0000", admin.base));
        let form = form.header(header::COOKIE, format!("{}; horolog-zone={zone}", admin.pair())).send().await.unwrap();
        let form = form.text().await.unwrap();
        assert!(form.contains(&format!(r#"many-0000</a>: At {noon} every day{remark}</p>"#)), "{form}");
    }
}
