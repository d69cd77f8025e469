//! A node beside a newer one.

use sqlx::Executor;

use crate::{
    harness::{Site, connect},
    scripted::Scripted,
};

/// What a later release may do: add columns with defaults, tables, and fields within stored records.
const NEWER: &str = "
    ALTER TABLE jobs ADD COLUMN shard bigint NOT NULL DEFAULT 0;
    ALTER TABLE executions ADD COLUMN shard bigint;
    ALTER TABLE history ADD COLUMN shard bigint;
    CREATE TABLE shards (id bigint PRIMARY KEY);
    UPDATE job_definitions SET definition = jsonb_set(definition::jsonb, '{spec,shards}', '4')::text;
    INSERT INTO horolog_migrations (version, description, success, checksum, execution_time)
    VALUES (9999, 'shards', true, '\\x00', 0)";

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL; run tests/run"]
async fn a_node_goes_on_and_starts_again_after_a_newer_one_has_migrated() {
    let site = Scripted::start(Site::postgres().await).await;
    site.define("[{name: a, triggers: [{every: 100ms}]}]").await;
    site.starts("a", 3).await;

    // One statement at a time, as a migration that must not deadlock with firing would take its locks.
    let mut database = connect(site.database_url()).await;
    for statement in NEWER.split(';') {
        database.execute(statement).await.unwrap();
    }
    site.starts("a", site.journal("a").len() + 3).await;

    let node = &site.nodes()[0];
    assert!(node.terminate().await.success());
    node.start().await;
    site.starts("a", site.journal("a").len() + 3).await;
    assert!(!node.log().contains("ERROR"), "{}", node.log());
}
