//! That the benchmark works and cleans up. Its figures are not judged here.

use serde_json::Value;
use tokio::process::Command;

use crate::harness::{Site, connect, eventually, rows};

on_every_database!(
    each_workload_runs_every_slot_once_and_leaves_nothing_behind,
    flows_are_measured_beside_plain_firing_and_leave_nothing_behind,
    every_bad_neighbour_comes_to_its_right_end_and_leaves_nothing_behind,
);

async fn each_workload_runs_every_slot_once_and_leaves_nothing_behind(site: Site) {
    let bench = async |line: &str| {
        site.rows(["bench"].into_iter().chain(line.split(' ')).chain(["--database", site.database_url()]))
            .await
            .remove(0)
    };
    let hindrances = if is_sqlite(&site) { "" } else { " --round-trip 1 --open-transaction" };
    let steady = format!("steady --triggers 20 --rate 2 --seconds 2 --unoffered 5 --workers 2{hindrances}");
    for line in ["burst --triggers 20 --stored 30 --bursts 2", &steady] {
        let figures = bench(line).await;
        assert!(figures["duplicates"] == 0 && figures["missing"] == 0 && figures["late_p99_ms"].is_f64(), "{figures}");
    }
    let figures = bench("register --triggers 20").await;
    let storing = ["in_batches", "singly", "from_64_callers"];
    let running = ["runs_singly", "runs_from_64_callers", "later_singly", "later_from_64_callers"];
    for way in storing.into_iter().chain(running) {
        assert!(figures[format!("{way}_per_s")].as_f64().unwrap() > 0.0, "{figures}");
    }
    assert_nothing_is_left(&site).await;
}

async fn flows_are_measured_beside_plain_firing_and_leave_nothing_behind(site: Site) {
    let line = "bench flows --triggers 20 --bursts 1 --lone-slots 3 --database";
    let figures = site.rows(line.split(' ').chain([site.database_url()])).await.remove(0);

    let number = |name: &str| figures[name].as_f64().unwrap_or_else(|| panic!("no {name} in {figures}"));
    for kind in ["plain", "followers", "shards", "later"] {
        assert!(number(&format!("{kind}_per_s")) > 0.0, "{figures}");
        assert!(figures[format!("{kind}_duplicates")] == 0 && figures[format!("{kind}_missing")] == 0, "{figures}");
    }
    for name in ["followers_ratio", "shards_ratio", "later_ratio", "lone_slot_late_ms", "lone_follower_late_ms"] {
        assert!(number(name) > 0.0, "{figures}");
    }
    assert!(figures["duplicates"] == 0 && figures["missing"] == 0, "{figures}");
    assert_nothing_is_left(&site).await;
}

async fn every_bad_neighbour_comes_to_its_right_end_and_leaves_nothing_behind(site: Site) {
    let databases_before = scratch_databases(&site).await;
    let mut bench = Command::from(site.horolog("bench neighbours --scale 1 --untimed -o json --database".split(' ')));
    // It may take longer than the harness allows a command, and has deadlines of its own.
    let output = bench.arg(site.database_url()).env("TMPDIR", site.folder()).kill_on_drop(true).output().await.unwrap();

    let (stdout, stderr) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success(), "{stdout}\n{stderr}");
    let verdicts: Vec<Value> = stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(verdicts.len(), 24, "{stdout}");
    let mut skipped = Vec::new();
    for verdict in &verdicts {
        if verdict["result"] == "skipped" {
            skipped.push(verdict["case"].as_str().unwrap());
        } else {
            let is_measured = verdict["slots_run"].as_u64() > Some(0) && verdict["worst_wait_ms"].is_u64();
            assert!(is_measured && verdict["ended_right"] == true, "{verdict}");
        }
    }
    let needing_a_server = ["distant-database", "locked-job"].into_iter().filter(|_| is_sqlite(&site));
    let needing_postgres = (!is_postgres(&site)).then_some("latin1");
    assert_eq!(skipped, Vec::from_iter(needing_a_server.chain(needing_postgres)));
    assert_nothing_is_left(&site).await;
    assert_eq!(scratch_databases(&site).await, databases_before);
}

fn is_sqlite(site: &Site) -> bool {
    site.database_url().starts_with("sqlite")
}

fn is_postgres(site: &Site) -> bool {
    site.database_url().starts_with("postgres")
}

async fn scratch_databases(site: &Site) -> Vec<String> {
    if !is_postgres(site) {
        return Vec::new();
    }
    let names =
        sqlx::query_scalar("SELECT datname::text FROM pg_database WHERE datname LIKE 'horolog_bench%' ORDER BY 1");
    names.fetch_all(&mut connect(site.database_url()).await).await.unwrap()
}

async fn assert_nothing_is_left(site: &Site) {
    let files: Vec<_> = std::fs::read_dir(site.folder()).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    assert!(files.iter().all(|name| !name.to_string_lossy().starts_with("horolog")), "{files:?}");
    if is_postgres(site) {
        let tables = sqlx::query_scalar("SELECT count(*) FROM pg_stat_user_tables");
        assert_eq!(tables.fetch_one(&mut connect(site.database_url()).await).await.ok(), Some(0_i64));
    } else if !is_sqlite(site) {
        // Those of other tests go when their workloads end.
        let databases =
            async || rows::<String>(site.database_url(), "SHOW DATABASES LIKE 'horolog_bench%'").await.unwrap();
        let left = databases().await;
        eventually("its databases are gone", async || databases().await.iter().all(|name| !left.contains(name))).await;
    }
}
