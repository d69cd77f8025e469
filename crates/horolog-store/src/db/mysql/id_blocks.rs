//! Numbering the blocks of ids.
//!
//! A counter in a row would stay locked until its transaction commits. So each transaction inserts a row, and takes its
//! number. The latest rows stay, so that a table which is rebuilt or restored still counts on from them.

use std::time::Duration;

use sqlx::MySqlPool;

use super::{number, run};

const BETWEEN_ROUNDS: Duration = Duration::from_secs(10);
const DELETED_AT_ONCE: usize = 100_000;

pub(super) const TAKE: &str = "INSERT INTO id_blocks () VALUES ()";
pub(super) const TAKEN: &str = "LAST_INSERT_ID()";

/// Each round deletes what was old in the round before, so that it waits for no open transaction. It goes on until it is
/// dropped.
pub(super) async fn keep_tidy(pool: &MySqlPool) {
    let mut latest = None;
    loop {
        tokio::time::sleep(BETWEEN_ROUNDS).await;
        match delete_before(pool, latest).await {
            Ok(found) => latest = found,
            Err(error) => tracing::debug!(%error, "old id blocks were not deleted"),
        }
    }
}

/// Returns the latest block, unless it is the only one.
async fn delete_before(pool: &MySqlPool, block: Option<i64>) -> sqlx::Result<Option<i64>> {
    let mut connection = pool.acquire().await?;
    // After a failure it may be in the middle of an answer.
    connection.close_on_drop();
    if let Some(block) = block {
        // After a restore, the latest block may be an earlier one than was seen.
        let block = number(&mut connection, "SELECT max(id) FROM id_blocks").await?.unwrap_or(0).min(block);
        run(&mut connection, &format!("DELETE FROM id_blocks WHERE id < {block} ORDER BY id LIMIT {DELETED_AT_ONCE}"))
            .await?;
    }
    number(&mut connection, "SELECT nullif(max(id), min(id)) FROM id_blocks").await
}
