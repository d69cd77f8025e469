//! That the benchmark works and cleans up. Its figures are not judged here.

use crate::harness::{Site, connect};

on_both_databases!(each_workload_runs_every_slot_once_and_leaves_nothing_behind);

async fn each_workload_runs_every_slot_once_and_leaves_nothing_behind(site: Site) {
    let bench = async |line: &str| {
        site.rows(["bench"].into_iter().chain(line.split(' ')).chain(["--database", site.database_url()]))
            .await
            .remove(0)
    };
    for line in
        ["burst --triggers 20 --stored 30", "steady --triggers 20 --rate 2 --seconds 2 --unoffered 5 --workers 2"]
    {
        let figures = bench(line).await;
        assert!(figures["duplicates"] == 0 && figures["missing"] == 0 && figures["late_p99_ms"].is_f64(), "{figures}");
    }
    assert!(bench("register --triggers 20").await["in_batches_per_s"].is_f64());

    let files: Vec<_> = std::fs::read_dir(site.folder()).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    assert!(files.iter().all(|name| !name.to_string_lossy().starts_with("horolog")), "{files:?}");
    if site.database_url().starts_with("postgres") {
        let tables = sqlx::query_scalar("SELECT count(*) FROM pg_stat_user_tables");
        assert_eq!(tables.fetch_one(&mut connect(site.database_url()).await).await.ok(), Some(0_i64));
    }
}
