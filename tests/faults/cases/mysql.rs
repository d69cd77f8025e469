//! What can go wrong on MySQL and MariaDB alone.

use futures_util::future::join_all;
use jiff::Timestamp;
use sqlx::{AssertSqlSafe, Connection, Executor, MySqlConnection};

use crate::harness::{PATIENCE, Site, authority, eventually, eventually_within, execute, issue, rows};
use crate::rig::{Cluster, Flavour, Job, Moment, MySql, Transaction, millis, sprung};

/// Makes two tests of each `async fn scenario(flavour: Flavour)`.
macro_rules! on_both_flavours {
    ($($scenario:ident),+ $(,)?) => {$(
        mod $scenario {
            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            #[ignore = "needs MySQL; run tests/run mysql"]
            async fn mysql() {
                super::$scenario(super::Flavour::MySql).await;
            }

            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            #[ignore = "needs MariaDB; run tests/run mysql"]
            async fn mariadb() {
                super::$scenario(super::Flavour::MariaDb).await;
            }
        }
    )+};
}

on_both_flavours!(
    settings_that_could_lose_a_commit_are_refused_by_name_before_any_table_is_made,
    a_running_node_tells_of_a_harmful_setting_and_of_its_cure,
    tls_verifies_the_server_and_shows_the_node_s_certificate,
    another_program_s_table_is_not_taken_for_horolog_s,
    a_row_too_large_for_the_server_s_packets_is_refused_with_the_cure,
    nodes_that_start_at_once_finish_a_migration_that_was_cut_short,
    locked_rows_of_one_job_delay_no_other,
    a_node_that_freezes_before_its_commit_loses_its_locks,
    a_node_finds_the_host_that_takes_writes_and_follows_a_failover,
    commits_that_wait_for_a_missing_replica_use_up_only_the_node_s_own_connections,
    old_id_blocks_are_deleted_and_a_rebuilt_table_counts_on,
);

async fn site_on(flavour: Flavour) -> Site {
    if flavour == Flavour::MySql { Site::mysql().await } else { Site::mariadb().await }
}

/// The log of a node that does not start.
async fn refusal(site: &Site, url: &str) -> String {
    let node = site.add_node();
    node.env("HOROLOG_DATABASE_URL", url).spawn();
    assert_eq!(node.exited().await.code(), Some(1));
    node.log()
}

async fn number(url: &str, query: &str) -> i64 {
    rows(url, query).await.unwrap()[0][0]
}

async fn settings_that_could_lose_a_commit_are_refused_by_name_before_any_table_is_made(flavour: Flavour) {
    let server = MySql::alone(flavour).await;
    let (site, url) = (Site::on(&server.url()), server.url());
    server
        .run("SET GLOBAL innodb_flush_log_at_trx_commit = 2, GLOBAL sync_binlog = 0, GLOBAL binlog_format = STATEMENT")
        .await;

    let log = refusal(&site, &url).await;

    for named in ["innodb_flush_log_at_trx_commit is 2", "sync_binlog is 0", "binlog_format is STATEMENT"] {
        assert!(log.contains(named), "{log}");
    }
    assert_eq!(rows::<String>(&url, "SHOW TABLES").await.unwrap().len(), 0);
    let log = refusal(&site, &url.replace('@', "wrong@")).await;
    assert!(log.contains("Access denied") && !log.contains("wrong@"), "{log}");
}

async fn a_running_node_tells_of_a_harmful_setting_and_of_its_cure(flavour: Flavour) {
    let server = MySql::alone(flavour).await;
    let site = Site::on(&server.url());
    let node = site.start_node().await;
    let logs = async |words: &str| eventually(words, async || node.log().contains(words)).await;

    server.run("SET GLOBAL innodb_flush_log_at_trx_commit = 0").await;
    logs("no node will start on it: innodb_flush_log_at_trx_commit is 0").await;
    site.apply("jobs: [{name: still-served, class: a, method: b}]").await;

    server.run("SET GLOBAL innodb_flush_log_at_trx_commit = 1").await;
    logs("can keep Horolog's promises again").await;
}

async fn tls_verifies_the_server_and_shows_the_node_s_certificate(flavour: Flavour) {
    let (server, own) = (MySql::alone(flavour).await, authority());
    server.run("ALTER USER horolog REQUIRE X509").await;
    server.stop().await;
    let (certificate, key) = issue(&own, "127.0.0.1");
    server.write("server.crt", &certificate);
    server.write("server.key", &key);
    server.write("ca.crt", &own.pem());
    server.configure("ssl_cert = server.crt\nssl_key = server.key\nssl_ca = ca.crt");
    server.start().await;
    let url = format!("{}?sslmode=VERIFY_IDENTITY&ssl-ca=ca.crt&ssl-cert=node.crt&ssl-key=node.key", server.url());
    let site_that_trusts = |trusted: String| {
        let (site, (certificate, key)) = (Site::on(&url), issue(&own, "horolog"));
        site.write("ca.crt", trusted);
        site.write("node.crt", certificate);
        site.write("node.key", key);
        site
    };

    assert!(refusal(&site_that_trusts(authority().pem()), &url).await.contains("certificate"));
    let by_another_name = url.replace("127.0.0.1", "localhost");
    assert!(refusal(&site_that_trusts(own.pem()), &by_another_name).await.contains("not valid for name"));
    let cluster = Cluster::on(site_that_trusts(own.pem()), 2).await;
    cluster.start_worker().await;
    cluster.new_runs(&cluster.define(Job::every("tick", millis(100)).owed()).await, 5).await;
    cluster.judge_undisturbed().await;
}

async fn another_program_s_table_is_not_taken_for_horolog_s(flavour: Flavour) {
    let site = site_on(flavour).await;
    execute(site.database_url(), "CREATE TABLE jobs (id bigint PRIMARY KEY)").await.unwrap();

    assert!(refusal(&site, site.database_url()).await.contains("it has a table jobs already"));

    assert_eq!(rows::<String>(site.database_url(), "SHOW TABLES").await.unwrap(), [["jobs"]]);
}

async fn a_row_too_large_for_the_server_s_packets_is_refused_with_the_cure(flavour: Flavour) {
    let (source, target) = (Site::sqlite(), MySql::alone(flavour).await);
    let node = source.start_node().await;
    source.apply("jobs: [{name: wide, class: a, method: b}]").await;
    source.apply("jobs: [{name: wide, class: a, method: c}]").await;
    node.terminate().await;
    // An unoptimised node would take too long over an edit that replaces so much.
    execute(source.database_url(), "UPDATE revisions SET replaced = hex(zeroblob(8400000))").await.unwrap();
    let copy = || source.cli(["copy", "--from", source.database_url(), "--to", &target.url()]);
    target.run("SET GLOBAL max_allowed_packet = 16777216").await;

    let refusal = copy().await.exits_with(1).stderr;

    assert!(refusal.contains("max_allowed_packet is 16777216; raise that"), "{refusal}");
    target.run("SET GLOBAL max_allowed_packet = 67108864").await;
    copy().await.succeeds();
    assert_eq!(number(&target.url(), "SELECT length(replaced) FROM revisions").await, 16_800_000);
}

async fn nodes_that_start_at_once_finish_a_migration_that_was_cut_short(flavour: Flavour) {
    let site = site_on(flavour).await;
    let first = site.start_node().await;
    first.terminate().await;
    execute(site.database_url(), "DELETE FROM horolog_migrations; DROP TABLE revisions, later_runs").await.unwrap();

    let cluster = Cluster::on(site, 3).await;

    let applied = cluster.members.iter().map(|member| member.node.log().matches("applied migration").count());
    assert_eq!(applied.sum::<usize>(), 2, "by the first node, and by one of those that started at once");
    assert_eq!(number(cluster.site.database_url(), "SELECT count(*) FROM revisions, later_runs").await, 0);
}

/// InnoDB locks what it passes, and in tables this small it would pass every row.
async fn locked_rows_of_one_job_delay_no_other(flavour: Flavour) {
    let cluster = Cluster::on(site_on(flavour).await, 2).await;
    cluster.start_worker().await;
    let locked = cluster.define(Job::every("locked", millis(200)).owed()).await;
    let free = cluster.define(Job::every("free", millis(200)).owed()).await;
    cluster.run_number(&locked, 2).await;
    let url = cluster.site.database_url();
    let id = number(url, "SELECT id FROM job_definitions d WHERE d.key LIKE '%/locked'").await;
    let trigger = number(url, &format!("SELECT id FROM triggers WHERE job_id = {id}")).await;

    let mut holder = MySqlConnection::connect(url).await.unwrap();
    let locks = [("jobs", id), ("job_definitions", id), ("triggers", trigger), ("trigger_definitions", trigger)]
        .map(|(table, id)| format!("SELECT id FROM {table} WHERE id = {id} FOR UPDATE"));
    holder.execute(AssertSqlSafe(format!("BEGIN; {}", locks.join("; ")))).await.unwrap();
    let since = Timestamp::now();
    cluster.new_runs(&free, 10).await;
    let passing = cluster.define(Job::once("passing", since)).await;
    cluster.run_number(&passing, 1).await;
    cluster.client.pause_job(&passing.key).await.unwrap();
    assert!(cluster.runs(&locked).iter().all(|run| run.slot <= since));
    holder.execute("ROLLBACK").await.unwrap();

    cluster.new_runs(&locked, 1).await;
    cluster.judge_undisturbed().await;
}

async fn a_node_that_freezes_before_its_commit_loses_its_locks(flavour: Flavour) {
    let site = site_on(flavour).await;
    (0..2).for_each(|_| _ = site.add_node());
    let cluster = Cluster::of(site);
    let [frozen, other] = &cluster.members[..] else { unreachable!() };
    frozen.node.start().await;
    let trap = frozen.database.catch(Transaction::Firing, Moment::BeforeCommit);
    let jobs: Vec<_> = (0..5).map(|index| Job::every(&format!("job-{index}"), millis(200)).owed()).collect();
    cluster.define_all(&jobs).await;

    let held = sprung(trap).await;
    frozen.node.freeze();
    other.node.start().await;
    let worker = cluster.add_worker(horolog_client::Worker::DEFAULT_LEASE);
    worker.links.iter().for_each(|link| link.redirect(other.node.address()));
    worker.start().await;

    join_all(jobs.iter().map(|job| cluster.new_runs(job, 2))).await;
    frozen.node.thaw();
    held.release();
    frozen.node.ready().await;
    cluster.judge_undisturbed().await;
}

async fn a_node_finds_the_host_that_takes_writes_and_follows_a_failover(flavour: Flavour) {
    let mut server = MySql::with_synchronous_standby(flavour).await;
    let site = Site::on(&server.url().replace('@', &format!("@{},", server.standby_address())));
    let node = site.start_node().await;
    site.apply("jobs: [{name: tick, class: a, method: b}]").await;
    site.start_worker("{lease: 60s, handlers: [{class: a, method: b, command: ['true']}]}");
    site.cli(["job", "run", "tick", "--wait"]).await.succeeds();

    server.fail_over(|_| ()).await;
    server.add_standby().await;

    node.wait_for_log(&format!("{}, which now takes writes", server.address())).await;
    node.ready().await;
    site.cli(["job", "run", "tick", "--wait"]).await.succeeds();
    assert_eq!(site.rows(["execution", "list"]).await.len(), 2);
}

async fn commits_that_wait_for_a_missing_replica_use_up_only_the_node_s_own_connections(flavour: Flavour) {
    /// The engine's pool, the API's, one that looks whether commits still wait, and the test's own.
    const MOST_SESSIONS: i64 = 10 + 6 + 1 + 1;
    let server = MySql::with_synchronous_standby(flavour).await;
    let cluster = Cluster::talkative(Site::on(&server.url())).await;
    cluster.start_worker().await;
    let job =
        |index: u64| Job::every(&format!("job-{index}"), millis(4000)).starting(Timestamp::now() + millis(index * 400));
    let jobs: Vec<_> = (0..10).map(job).collect();
    cluster.define_all(&jobs).await;
    cluster.run_number(&jobs[0], 1).await;
    let node = &cluster.members[0].node;

    server.run_on_standby("STOP REPLICA IO_THREAD").await;

    node.wait_for_log("commits wait for a semi-synchronous replica").await;
    eventually_within(PATIENCE * 2, "the node has found no free connection", async || {
        let sessions = number(&server.url(), "SELECT count(*) FROM information_schema.processlist").await;
        assert!(sessions <= MOST_SESSIONS, "the user has {sessions} sessions");
        node.log().contains("no connection could be made in time")
    })
    .await;
    server.run_on_standby("START REPLICA IO_THREAD").await;
    node.ready().await;
    assert!(cluster.calm(async || {}).await);
    cluster.judge().await;
}

async fn old_id_blocks_are_deleted_and_a_rebuilt_table_counts_on(flavour: Flavour) {
    let site = site_on(flavour).await;
    let (node, url) = (site.start_node().await, site.database_url());
    site.apply("jobs: [{name: early, class: a, method: b}]").await;
    let latest = number(url, "SELECT max(id) FROM id_blocks").await;

    eventually("the old blocks are gone", async || number(url, "SELECT min(id) FROM id_blocks").await >= latest).await;

    node.terminate().await;
    execute(url, "ALTER TABLE id_blocks AUTO_INCREMENT = 1, FORCE").await.unwrap();
    node.start().await;
    site.apply("jobs: [{name: late, class: a, method: b}]").await;
    let keys = rows::<String>(url, "SELECT d.key FROM job_definitions d ORDER BY id").await.unwrap().concat();
    assert!(keys[0].ends_with("early") && keys[1].ends_with("late"), "{keys:?}");
}
