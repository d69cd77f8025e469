//! `horolog copy`

use std::{collections::BTreeMap, fs};

use serde_json::Value;
use sqlx::{AssertSqlSafe, Connection, Executor, SqliteConnection};

use super::backup::run_sql;
use crate::{
    harness::{Site, connect},
    scripted::{Scripted, text},
};

const JOBS: &str = "
  - {group: 账务, name: counter, data: {note: \"it's \\0 ✓\"}, pool: erp}
  - {name: steps, shards: 2, triggers: [{after: [账务/counter]}]}
  - {name: nightly, triggers: [{cron: '0 0 2 1 1 ?', calendar: office}]}
pools: [{name: erp, rate: 100/1h}]
calendars: [{name: office, exclude: {weekdays: [SUN]}}]";

fn copy(from: &Site, to: &Site) -> String {
    format!("copy --from {} --to {}", from.database_url(), to.database_url())
}

async fn stop(site: &Site) {
    assert!(site.nodes()[0].terminate().await.success());
}

/// Every row of every table that SQLite's own catalog has, but for what belongs to the database itself.
async fn contents(site: &Site) -> BTreeMap<String, Vec<String>> {
    let mut connection = SqliteConnection::connect(site.database_url()).await.unwrap();
    let tables = "SELECT t.name, group_concat('quote(\"' || c.name || '\")', ' || '','' || ') \
                  FROM sqlite_schema t, pragma_table_info(t.name) c \
                  WHERE t.type = 'table' AND t.name NOT IN ('id_blocks', 'horolog_migrations') GROUP BY t.name";
    let tables: Vec<(String, String)> = sqlx::query_as(tables).fetch_all(&mut connection).await.unwrap();
    let mut contents = BTreeMap::new();
    for (table, row) in tables {
        let rows = sqlx::query_scalar(AssertSqlSafe(format!("SELECT {row} FROM {table} ORDER BY 1")));
        contents.insert(table, rows.fetch_all(&mut connection).await.unwrap());
    }
    connection.close().await.unwrap();
    contents
}

/// Adds a row to each table, with a different value in each column, as no node would write it.
async fn fill_every_column(site: &Site) {
    let mut connection = SqliteConnection::connect(site.database_url()).await.unwrap();
    let inserts = "SELECT 'INSERT INTO ' || t.name || ' VALUES (' || group_concat( \
                       iif(c.type = 'TEXT', quote('{\"needs\":é ' || c.name), -9223372036854775807 + c.cid)) || ')' \
                   FROM sqlite_schema t, pragma_table_info(t.name) c \
                   WHERE t.type = 'table' AND t.name NOT IN ('id_blocks', 'horolog_migrations') GROUP BY t.name";
    let inserts: Vec<String> = sqlx::query_scalar(inserts).fetch_all(&mut connection).await.unwrap();
    for insert in inserts {
        connection.execute(AssertSqlSafe(insert)).await.unwrap();
    }
    connection.close().await.unwrap();
}

on_every_database!(
    an_installation_goes_on_from_where_it_stopped,
    every_cell_comes_back_from_a_round_trip_and_the_source_is_not_changed
);

async fn an_installation_goes_on_from_where_it_stopped(target: Site) {
    let old = Scripted::start(Site::sqlite()).await;
    old.define(JOBS).await;
    old.run("账务/counter").await;
    old.history("steps", &["succeeded"]).await;
    old.says("job run nightly --in 1h --key k").await;
    old.says("job pause nightly --reason moving").await;
    let token = old.says("token create app --role operator").await;
    let views = ["export --with-state", "execution list -o json", "audit -o json"];
    let mut before = Vec::new();
    for view in views {
        before.push(old.says(view).await);
    }
    let new = Scripted::new(target);
    old.refuses(&copy(&old, &new), "another server is using it").await;
    stop(&old).await;

    let said = old.call(&copy(&old, &new)).await.succeeds();
    assert!(said.stdout.contains("Copied and verified 3 jobs") && said.stderr.contains("Verifying"));

    new.start_node().await;
    for (view, before) in views.into_iter().zip(before) {
        assert_eq!(new.says(view).await, before, "{view}");
    }
    new.worker("plain", "").await;
    new.call("job run 账务/counter").env("HOROLOG_TOKEN", token.trim()).await.succeeds();
    new.history("steps", &["succeeded", "succeeded"]).await;
    let number = |site: &Scripted| {
        let id = text(&site.journal("账务/counter")[0]["execution"]);
        u64::from_str_radix(id.split_once('-').unwrap().1, 16).unwrap()
    };
    assert!(number(&new) > number(&old));
    assert_eq!(new.one("job get 账务/counter").await["state"], 2);
    let is_a_file = new.database_url().starts_with("sqlite:");
    let cause = if is_a_file { "another server is using it" } else { "node node-1 is running on it" };
    new.refuses(&copy(&new, &Site::sqlite()), cause).await;
}

async fn every_cell_comes_back_from_a_round_trip_and_the_source_is_not_changed(between: Site) {
    let first = Scripted::serve(Site::sqlite()).await;
    first.define(JOBS).await;
    stop(&first).await;
    fill_every_column(&first).await;
    // More than a page by their number, and then by their size.
    let logs = "INSERT INTO logs WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 4100) \
                SELECT i / 100, i % 100 / 10, i % 10, iif(i > 4080, hex(zeroblob(300000)), i) FROM n";
    run_sql(&first, "horolog.db", logs).await;
    let file = fs::read(first.path("horolog.db")).unwrap();
    let last = Site::sqlite();

    let there = first.one(&copy(&first, &between)).await;
    let back = first.one(&copy(&between, &last)).await;

    assert!(fs::read(first.path("horolog.db")).unwrap() == file);
    let original = contents(&first).await;
    assert!(original == contents(&last).await);
    let rows = Value::from(original.values().map(Vec::len).sum::<usize>());
    assert_eq!([&there["rows"], &back["rows"]], [&rows, &rows]);
    first.refuses(&copy(&first, &between), "the target: it is not empty").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL; run tests/run quick"]
async fn a_target_that_changes_what_is_written_keeps_nothing() {
    let source = Scripted::serve(Site::sqlite()).await;
    source.define(JOBS).await;
    stop(&source).await;
    let target = Site::postgres().await;
    target.start_node().await;
    stop(&target).await;
    let meddling = "TRUNCATE nodes, tokens, audit; \
        CREATE FUNCTION meddle() RETURNS trigger AS 'BEGIN NEW.changed_at = 0; RETURN NEW; END' LANGUAGE plpgsql; \
        CREATE TRIGGER meddle BEFORE INSERT ON calendars FOR EACH ROW EXECUTE FUNCTION meddle()";
    let mut database = connect(target.database_url()).await;
    database.execute(meddling).await.unwrap();

    source.refuses(&copy(&source, &target), "table calendars does not hold what was written").await;

    database.execute("DROP TRIGGER meddle ON calendars").await.unwrap();
    assert_eq!(source.one(&copy(&source, &target)).await["jobs"], 3);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_source_that_is_absent_foreign_or_of_another_version_is_refused_as_it_is() {
    let (source, target) = (Scripted::new(Site::sqlite()), Site::sqlite());
    let line = copy(&source, &target);
    source.refuses(&line, "the source: cannot open").await;
    assert!(!source.path("horolog.db").exists());
    source.write("horolog.db", "");
    source.refuses(&line, "it has no tables of Horolog's").await;
    assert!(!source.path("horolog.db.lock").exists());
    let mistyped = source.call("copy --from sqlite:horolog.db --to sqlite:postgres://ada:sesame@db/horolog").await;
    assert!(!mistyped.exits_with(1).stderr.contains("sesame"));

    source.start_node().await;
    stop(&source).await;
    run_sql(&source, "horolog.db", "UPDATE horolog_migrations SET version = version + 100").await;
    source.refuses(&line, "of a later version").await;
    run_sql(&source, "horolog.db", "UPDATE horolog_migrations SET version = version - 101").await;
    source.refuses(&line, "of an earlier version").await;
    assert!(!target.path("horolog.db").exists());
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_target_that_is_in_use_is_refused_before_it_is_migrated() {
    let (source, target) = (Scripted::serve(Site::sqlite()).await, Scripted::new(Site::sqlite()));
    stop(&source).await;
    target.write("horolog.db", "");
    run_sql(&target, "horolog.db", "CREATE TABLE jobs (id); INSERT INTO jobs VALUES (1)").await;
    let before = fs::read(target.path("horolog.db")).unwrap();

    source.refuses(&copy(&source, &target), "the target: it is not empty").await;
    source.refuses(&copy(&source, &source), "the target: it is not empty").await;

    assert!(fs::read(target.path("horolog.db")).unwrap() == before);
}
