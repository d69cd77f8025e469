//! What lists and summaries say when there is much, or when part of it is another group's.

use reqwest::header;
use serde_json::json;

use super::pages::Session;
use crate::{
    harness::{Site, eventually, http},
    scripted::{Hours, Scripted, assert_mentions},
};

on_every_database!(
    a_search_ignores_case_and_slashes_and_a_group_is_found_by_a_part_of_its_name,
    the_overview_counts_every_failing_job_and_the_skipped_slots,
    next_takes_in_every_trigger_and_the_timeline_every_outcome,
);

fn rows(page: &str) -> usize {
    page.matches(r#"class="key""#).count()
}

/// The address, within the console, of the link that has this `rel`.
fn linked(page: &str, rel: &str) -> String {
    let rest = page.split_once(&format!(r#"rel="{rel}" href="/console"#)).unwrap().1;
    rest.split('"').next().unwrap().replace("&amp;", "&")
}

async fn a_search_ignores_case_and_slashes_and_a_group_is_found_by_a_part_of_its_name(site: Site) {
    let site = Scripted::serve(site).await;
    let mut jobs = Vec::from_iter((0..60).map(|number| json!({"group": format!("team-{number:02}"), "name": "a"})));
    jobs.extend(["Übersicht", "ОТЧЁТ", "eu/West"].map(|name| json!({"group": "Zürich", "name": name})));
    site.define(&json!(jobs).to_string()).await;
    let session = Session::sign_in(&site.nodes()[0], site.token()).await;
    let many_letters = String::from_iter(('\u{100}'..).take(200));

    for (search, count) in
        [("übersicht", 1), ("ÜBERS", 1), ("отчёт", 1), ("EU/west", 1), ("zürich/", 3), (&many_letters, 0)]
    {
        assert_eq!(rows(&session.text(&format!("/jobs?search={search}")).await), count, "{search}");
    }
    for (group, count, note) in
        [("ZÜR", 3, ""), ("m-59", 1, ""), ("team-5", 0, "Several groups"), ("no/such", 0, "No group has")]
    {
        let page = session.text(&format!("/jobs?group={group}")).await;
        assert!(
            rows(&page) == count && page.contains(note) && page.contains(r#"<option value="team-59">"#),
            "{group}: {page}"
        );
    }
    assert_mentions(&session.text("/executions?job=übers").await, &[r#"value="Zürich/Übersicht""#]);
    assert_mentions(&session.text("/executions?job=absent").await, &["is not the name of one job"]);

    let second = linked(&session.text("/jobs?search=team").await, "next");
    let third = session.text(&linked(&session.text(&second).await, "next")).await;
    assert_eq!((rows(&third), linked(&third, "prev")), (10, second.clone()));
    assert_eq!(linked(&session.text(&second).await, "prev"), "/jobs?search=team");
}

async fn the_overview_counts_every_failing_job_and_the_skipped_slots(site: Site) {
    let site = Scripted::start(site).await;
    let hours = Hours::around_now();
    let once = json!([{"at": hours.at(-1)}]);
    let mut jobs =
        Vec::from_iter((0..16).map(|number| json!({"name": format!("f{number}"), "method": "fail", "triggers": once})));
    let hourly = json!([{"every": "1h", "start": hours.at(-6), "fired_through": hours.at(-7), "count": 4}]);
    jobs.push(json!({"name": "behind", "triggers": hourly}));
    site.define(&json!(jobs).to_string()).await;
    let session = Session::sign_in(&site.nodes()[0], site.token()).await;

    for (status, count) in [("failed", 16), ("succeeded", 1)] {
        let line = format!("execution list --status {status}");
        eventually(&format!("{count} have {status}"), async || site.all(&line).await.len() == count).await;
    }

    let counts = ["All 16 failing jobs", "Succeeded <b>1</b>", "Skipped <b>3</b>", "Failed or lost <b>16</b>"];
    assert_mentions(&session.text("?hours=24").await, &counts);
    assert_eq!(rows(&session.text("/jobs?failing=on").await), 16);
}

async fn next_takes_in_every_trigger_and_the_timeline_every_outcome(site: Site) {
    let site = Scripted::start(site).await;
    let year = |name: String, year| json!({"name": name, "at": format!("{year}-01-01T00:00:00Z")});
    let many = Vec::from_iter((0..25).map(|number| year(format!("t{number:02}"), 2099 - number)));
    let jobs = json!([
        {"name": "many", "triggers": many},
        {"name": "lent", "triggers": [{"group": "other", "at": "2098-02-02T00:00:00Z"}]},
        {"name": "stuck", "class": "absent", "triggers": [{"every": "1h", "start": "2020-01-01", "fired_through": "2020-01-01T00:00:00Z", "misfire": "fire_all"}]},
        {"name": "mixed", "triggers": [{"name": "good", "at": "2020-01-01T00:00:00Z"}, {"name": "bad", "at": "2020-01-01T00:00:00Z", "method": "fail"}]},
    ]);
    site.define(&jobs.to_string()).await;
    let failed = site.until("execution list --status failed", "job", "DEFAULT/mixed").await;
    let token = site.says("token create own --role operator --group DEFAULT").await;
    let session = Session::sign_in(&site.nodes()[0], &token).await;

    assert_mentions(&session.text("/jobs?search=many").await, &["2075-01-01 00:00:00"]);
    assert_mentions(&session.text("/jobs?search=stuck").await, &[">Overdue<"]);
    for page in ["/jobs?search=lent", "/job?key=lent"] {
        let page = session.text(page).await;
        assert_mentions(&page, &["Triggers in other groups: 1", "2098-02-02 00:00:00"]);
        assert!(!page.contains("Only by hand"), "{page}");
    }

    let id = failed["id"].as_str().unwrap();
    site.says("trigger delete good").await;
    site.define("[{name: mixed, triggers: [{name: bad, at: '2020-01-01T00:00:00Z'}]}]").await;
    let retry = site.one(&format!("execution retry {id}")).await;
    let retry = retry["id"].as_str().unwrap();
    eventually("the retry ends", async || !site.execution(retry).await["finished_at"].is_null()).await;
    let link = |id| format!("/console/execution?id={id}");
    assert_mentions(
        &session.text("/job?key=mixed").await,
        &["at first: Failed", "A retry, execution <a", &link(retry)],
    );
    assert_mentions(
        &session.text(&format!("/execution?id={id}")).await,
        &["Other runs of the same work", &link(retry)],
    );
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn the_timeline_has_backfills_from_before_the_first_slot_and_the_overview_a_failure_among_many_runs() {
    let site = Scripted::start(Site::sqlite()).await;
    site.define("[{name: a, method: fail, triggers: [{cron: '0 0 0 1 1 ?'}]}]").await;
    site.says("job backfill a --from 2020-06-01 --to 2022-06-01").await;
    site.history("a", &["failed", "failed"]).await;
    let session = Session::sign_in(&site.nodes()[0], site.token()).await;

    let page = session.text("/job?key=a").await;
    assert_mentions(&page, &[r#"data-key="2021-01-01T00:00:00Z"#, r#"data-key="2022-01-01T00:00:00Z"#]);

    let seldom = "every: 90 years, start: 2020-01-01, fired_through: '2019-01-01T00:00:00Z'";
    let often = "every: 1h, start: 2021-01-01, count: 11, fired_through: '2020-01-01T00:00:00Z', misfire: fire_all";
    site.define(&format!("[{{name: b, triggers: [{{name: bad, {seldom}, method: fail}}, {{name: good, {often}}}]}}]"))
        .await;
    eventually("all have run", async || site.all("execution list --job b --status succeeded").await.len() == 11).await;
    let failed = site.one("execution list --job b --status failed").await;
    assert_mentions(&session.text("").await, &[failed["id"].as_str().unwrap()]);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_calendar_shows_the_days_of_its_bases_too_and_who_uses_it() {
    let site = Scripted::serve(Site::sqlite()).await;
    site.define(
        "[{name: a, triggers: [{name: t, cron: '0 0 9 * * ?', calendar: office}]}]
calendars:
  - {name: base, exclude: {weekdays: [SAT, SUN]}}
  - {name: office, base: base, include_dates: [2099-10-10], exclude: {dates: [2099-10-01], between: ['11:00', '13:00']}}",
    )
    .await;
    let session = Session::sign_in(&site.nodes()[0], site.token()).await;

    let office = session.text("/calendar?key=office&year=2099").await;

    // 104 days of weekends, less the make-up day, and one date.
    assert_eq!(office.matches("<s title=").count(), 104);
    assert_mentions(&office, &["calendar office excludes 2099-10-01", "DEFAULT/t</a>"]);
    assert_mentions(&session.text("/calendar?key=base").await, &[">office</a>"]);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn an_older_tab_signs_out_and_a_revoked_cookie_is_taken_away() {
    let site = Scripted::serve(Site::sqlite()).await;
    let node = &site.nodes()[0];
    let session = Session::sign_in(node, &site.says("token create ops --role viewer").await).await;
    let removes_cookie =
        |reply: reqwest::Response| reply.headers()[header::SET_COOKIE].to_str().unwrap().contains("Max-Age=0");

    assert!(removes_cookie(session.post("sign-out", &[("csrf", "of an earlier session")]).send().await.unwrap()));
    site.says("token revoke ops").await;
    assert!(removes_cookie(session.get("/jobs").await));
    assert!(removes_cookie(session.post("sign-out", &[]).send().await.unwrap()));
    let forged = http().post(format!("{}/console/sign-out", node.url())).header("sec-fetch-site", "cross-site");
    assert_eq!(forged.send().await.unwrap().status(), 403);
}
