//! What a user sees of rows that were damaged behind the node's back, and how they get rid of them.

use serde_json::{Value, json};

use crate::{
    console::pages::Session,
    harness::{Node, Site, eventually, execute},
    scripted::{Scripted, assert_mentions, column, text},
};

on_every_database!(
    what_is_damaged_is_shown_and_can_be_removed_while_another_job_runs,
    what_never_comes_due_is_marked_and_not_exported,
    an_entry_is_shown_until_it_is_dismissed,
);

const UNREADABLE: &str = "cannot be read";

async fn change_one_row(site: &Site, statement: &str) {
    let changed = execute(site.database_url(), statement).await.unwrap();
    assert_eq!(changed, 1);
}

async fn damage_definition(site: &Site, kind: &str, key: &str) {
    change_one_row(site, &format!("UPDATE {kind}_definitions SET definition = 'not JSON' WHERE \"key\" = '{key}'"))
        .await;
}

async fn set_aside_metric(site: &Site, node: &Node) -> f64 {
    let page = node.metrics(site.token()).await;
    let line = page.lines().find(|line| line.starts_with("horolog_set_aside")).expect("the metric");
    line.rsplit(' ').next().unwrap().parse().unwrap()
}

/// The keys in the rows that have a problem.
async fn marked(site: &Scripted, line: &str, key_field: &str) -> Vec<Value> {
    let mut rows = site.all(line).await;
    rows.retain(|row| !row["problem"].is_null());
    column(&rows, key_field)
}

async fn press(console: &Session, action: &str, target: &str) {
    let csrf = console.csrf().await;
    let reply = console.post("act", &[("csrf", &csrf), ("do", action), ("target", target)]).send().await.unwrap();
    assert!(reply.status().is_redirection(), "{action}: {}", reply.text().await.unwrap());
}

async fn the_bystander_goes_on(site: &Scripted) {
    site.starts("sound/bystander", site.journal("sound/bystander").len() + 2).await;
}

async fn what_is_damaged_is_shown_and_can_be_removed_while_another_job_runs(site: Site) {
    let site = Scripted::start(site).await;
    let node = site.nodes().remove(0);
    site.define(
        "[{group: sound, name: bystander, triggers: [{every: 300ms}]},
          {group: bad, name: record, labels: {site: remote}},
          {group: bad, name: record-too, labels: {site: remote}},
          {group: bad, name: job, labels: {site: remote}, triggers: [{at: '2199-01-01T00:00:00Z'}]},
          {group: bad, name: trigger, triggers: [{every: 1s}]}]",
    )
    .await;
    let executions = [site.run("bad/record").await, site.run("bad/record-too").await, site.run("bad/job").await];

    for key in ["bad/record", "bad/record-too"] {
        let job = format!("SELECT id FROM job_definitions WHERE \"key\" = '{key}'");
        change_one_row(&site, &format!("UPDATE executions SET record = 'not JSON' WHERE job_id = ({job})")).await;
    }
    damage_definition(&site, "job", "bad/job").await;
    damage_definition(&site, "trigger", "bad/trigger").await;
    // A node comes upon a waiting execution only when there is a worker for it.
    site.worker("remote", "labels: {site: remote}").await;

    site.until("status", "set_aside_total", 4).await;
    let status = site.one("status").await;
    assert_eq!(column(status["set_aside"].as_array().unwrap(), "id"), executions);
    let said = site.says("status").await;
    assert_mentions(&said, &["; 4 set aside.", &format!("{} execution job bad/record its stored", executions[0])]);
    assert_mentions(
        &said,
        &["job bad/job its job's", "\nbad/trigger ", "horolog execution cancel", "horolog trigger delete"],
    );
    for (group, shown) in [("bad", [4, 3, 1]), ("sound", [0, 0, 0])] {
        site.write("team.txt", site.says(&format!("token create {group} --role viewer --group {group}")).await);
        let own = site.one("status --token-file team.txt").await;
        let listed = |field: &str| own[field].as_array().unwrap().len() as u64;
        assert_eq!([own["set_aside_total"].as_u64().unwrap(), listed("set_aside"), listed("problems")], shown);
    }
    eventually("the metric counts them", async || set_aside_metric(&site, &node).await >= 4.0).await;
    the_bystander_goes_on(&site).await;

    assert_eq!(marked(&site, "job list", "job").await, ["bad/job"]);
    assert_eq!(marked(&site, "trigger list", "trigger").await, ["bad/job", "bad/trigger"]);
    for line in ["job list", "job get bad/job", "trigger get bad/trigger", "execution list --job bad/record"] {
        assert_mentions(&site.says(line).await, &["set aside", UNREADABLE]);
    }
    assert_eq!(site.execution(&executions[0]).await["waits_for"], "set_aside");

    let export = site.call("export").await.exits_with(1);
    assert_eq!(export.stdout, "");
    assert_mentions(&export.stderr, &["job bad/job: ", "trigger bad/trigger: "]);
    assert!(!export.stderr.contains("trigger bad/job"), "that trigger cannot fire, but can be read");
    assert_mentions(&site.says("export --group sound").await, &["bystander"]);

    let console = Session::sign_in(&node, site.token()).await;
    let overview = console.text("").await;
    assert_mentions(&overview, &[">Set aside<", ">Cannot fire<", "bad/job", "bad/trigger"]);
    assert_eq!(overview.matches(&format!("id={}\"", executions[0])).count(), 1, "{overview}");
    assert_eq!(console.text("/jobs").await.matches(">Set aside<").count(), 2);
    for page in ["/job?key=bad/job", "/job?key=bad/trigger", &format!("/execution?id={}", executions[1])] {
        assert_mentions(&console.text(page).await, &[UNREADABLE]);
    }
    for page in ["/job/edit?key=bad/job", "/trigger/edit?key=bad/trigger"] {
        assert_mentions(&console.text(page).await, &["Saving would replace all of it."]);
    }

    site.refuses(&format!("dismiss {}", executions[0]), "horolog execution cancel").await;
    site.says(&format!("execution cancel {}", executions[0])).await;
    press(&console, "cancel", &executions[1]).await;
    site.says("trigger delete bad/trigger").await;
    press(&console, "delete-job", "bad/job").await;

    site.until("status", "set_aside_total", 0).await;
    eventually("the metric is back at 0", async || set_aside_metric(&site, &node).await < 1.0).await;
    assert!(!console.text("").await.contains(">Set aside<"));
    for execution in &executions {
        site.reaches(execution, "cancelled").await;
    }
    site.says("job run bad/record --wait").await;
    site.says("export").await;
    the_bystander_goes_on(&site).await;
}

async fn what_never_comes_due_is_marked_and_not_exported(site: Site) {
    let site = Scripted::serve(site).await;
    let jobs = "[{name: idle}, {name: rare, triggers: [{at: '2199-01-01T00:00:00Z'}]}]\n\
                calendars: [{name: holidays, exclude: {annual: ['12-25']}}]";
    site.define(jobs).await;
    site.says("token create reader --role viewer").await;
    let before = site.says("export").await;

    damage_definition(&site, "job", "DEFAULT/idle").await;
    damage_definition(&site, "trigger", "DEFAULT/rare").await;
    change_one_row(&site, "UPDATE calendars SET definition = 'not JSON'").await;
    change_one_row(&site, "UPDATE tokens SET token = 'not JSON' WHERE name = 'reader'").await;

    assert_eq!(marked(&site, "job list", "job").await, ["DEFAULT/idle"]);
    assert_eq!(marked(&site, "trigger list", "trigger").await, ["DEFAULT/rare"]);
    assert_eq!(marked(&site, "calendar list", "calendar").await, ["holidays"]);
    assert_eq!(marked(&site, "token list", "name").await, ["reader"]);
    for line in ["calendar list", "calendar get holidays", "token list"] {
        assert_mentions(&site.says(line).await, &[UNREADABLE]);
    }
    let console = Session::sign_in(&site.nodes()[0], site.token()).await;
    assert_mentions(&console.text("/calendars").await, &[UNREADABLE]);
    let export = site.call("export").json().await.exits_with(1);
    assert_eq!(export.stdout, "");
    assert_mentions(&export.stderr, &["job DEFAULT/idle: ", "trigger DEFAULT/rare: ", "calendar holidays: "]);

    site.define(jobs).await;
    assert_eq!(site.says("export").await, before);
    site.says("token revoke reader").await;
}

async fn an_entry_is_shown_until_it_is_dismissed(site: Site) {
    let site = Scripted::serve(site).await;
    change_one_row(&site, "INSERT INTO alerts (id, alert) VALUES (-1, 'not JSON')").await;

    site.until("status", "set_aside_total", 1).await;
    let entry = site.one("status").await["set_aside"][0].clone();
    let id = text(&entry["id"]);
    assert_mentions(&site.says("status").await, &[&format!("{id} alert"), "horolog dismiss ID"]);
    let console = Session::sign_in(&site.nodes()[0], site.token()).await;
    assert_mentions(&console.text("").await, &[&format!("horolog dismiss {id}")]);
    site.write("viewer.txt", site.says("token create reader --role viewer").await);
    site.refuses(&format!("dismiss {id} --token-file viewer.txt"), "operator").await;

    assert_eq!(site.one(&format!("dismiss {id}")).await, json!({"id": id, "dismissed": true}));

    assert_eq!(site.one("status").await["set_aside"], json!([]));
    assert_eq!(site.column("audit --limit 1", "action").await, ["set_aside.dismiss"]);
    site.refuses(&format!("dismiss {id}"), "nothing is set aside").await;
}
