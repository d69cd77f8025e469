//! Numbering the blocks of ids.
//!
//! A counter in a row would stay locked until its transaction commits. So each transaction inserts a row, and takes its
//! number. The latest rows stay, so that a table which is rebuilt or restored still counts on from them.

use sqlx::MySqlConnection;

use super::{number, run};

const DELETED_AT_ONCE: usize = 100_000;

pub(super) const TAKE: &str = "INSERT INTO id_blocks () VALUES ()";
pub(super) const TAKEN: &str = "LAST_INSERT_ID()";

/// Returns the latest block, unless it is the only one.
pub(super) async fn delete_before(connection: &mut MySqlConnection, block: Option<i64>) -> sqlx::Result<Option<i64>> {
    if let Some(block) = block {
        // After a restore, the latest block may be an earlier one than was seen.
        let block = number(connection, "SELECT max(id) FROM id_blocks").await?.unwrap_or(0).min(block);
        run(connection, &format!("DELETE FROM id_blocks WHERE id < {block} ORDER BY id LIMIT {DELETED_AT_ONCE}"))
            .await?;
    }
    number(connection, "SELECT nullif(max(id), min(id)) FROM id_blocks").await
}
