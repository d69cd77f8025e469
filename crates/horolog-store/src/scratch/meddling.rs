//! What a benchmark does to its tables behind the nodes' backs.

use sqlx::{AssertSqlSafe, Connection, Executor, Row, SqliteConnection};

use super::{Place, Scratch, connect_to_mysql};
use crate::{Error, Result};

/// The tables and columns that hold a job's data.
const DATA_COLUMNS: [(&str, &str); 4] = [
    ("executions", "record"),
    ("job_definitions", "definition"),
    ("trigger_definitions", "definition"),
    ("declarations", "declaration"),
];

impl Scratch {
    /// Of the tables that every firing rewrites, with their indexes. `None` but on PostgreSQL.
    pub async fn hot_bytes(&self) -> Result<Option<i64>> {
        if !self.is_postgres() {
            return Ok(None);
        }
        let size = "SELECT pg_total_relation_size('jobs') + pg_total_relation_size('triggers') + pg_total_relation_size('executions')";
        Ok(Some(sqlx::query(size).fetch_one(&mut self.connect().await?).await?.try_get(0)?))
    }

    /// Gives every job a past of this many successes, a minute apart.
    pub async fn invent_history(&self, group: &str, each: u32) -> Result<()> {
        let invention = "WITH past AS ( \
                INSERT INTO history (due_at, id, job_id, grp, scheduled, finished_at, status, record) \
                SELECT at, -j.id, j.id, $1, 1, at, 'succeeded', $3 \
                FROM generate_series($2, 1, -1) n, jobs j, \
                LATERAL (SELECT (floor(date_part('epoch', now()))::bigint - n * 60) * 1000000 AS at) t ORDER BY n DESC) \
            UPDATE jobs SET kept = kept + $2";
        let record = r#"{"trigger":"bench/0000000","attempts":[{"worker":"worker-0-0","node":"node-0","fence":1000000000000000,"from":1000000000000000,"to":1000000000000000}]}"#;
        let mut connection = self.connect().await?;
        let invention =
            sqlx::query(invention).bind(crate::keys::group_digest(group)).bind(i64::from(each)).bind(record);
        invention.execute(&mut connection).await?;
        // A real past has long been vacuumed.
        sqlx::raw_sql("VACUUM ANALYZE history").execute(&mut connection).await?;
        Ok(connection.close().await?)
    }

    /// Swaps one text for another in the data of executions, jobs, triggers and declarations, behind the node's back.
    /// That stores what the API would refuse. It fails unless each kind of row had the text.
    pub async fn replace_in_data(&self, old: &str, new: &str) -> Result<()> {
        for (table, column) in DATA_COLUMNS {
            let changed = self.replace_in(table, column, old, new).await?;
            if changed == 0 {
                return Err(Error::Unexpected(format!("no row of {table} holds {old}")));
            }
        }
        Ok(())
    }

    /// Returns how many rows had the text.
    async fn replace_in(&self, table: &str, column: &str, old: &str, new: &str) -> Result<u64> {
        let update = |replaced: String| {
            AssertSqlSafe(format!("UPDATE {table} SET {column} = {replaced} WHERE {column} <> {replaced}"))
        };
        let numbered = update(format!("replace({column}, $1, $2)"));
        Ok(match self.place {
            Place::MySqlDatabase(_) => {
                let update = sqlx::query(update(format!("replace({column}, ?, ?)")));
                let mut connection = connect_to_mysql(&self.url).await?.1;
                update.bind(old).bind(new).bind(old).bind(new).execute(&mut connection).await?.rows_affected()
            }
            Place::Folder(_) => {
                let mut connection = SqliteConnection::connect(&self.url).await?;
                let changed = sqlx::query(numbered).bind(old).bind(new).execute(&mut connection).await?;
                connection.close().await?;
                changed.rows_affected()
            }
            _ => sqlx::query(numbered).bind(old).bind(new).execute(&mut self.connect().await?).await?.rows_affected(),
        })
    }

    /// As a long report or a backup would. The transaction ends when the result is dropped.
    pub async fn leave_a_transaction_open(&self) -> Result<Box<dyn Send>> {
        if self.is_postgres() {
            let mut connection = self.connect().await?;
            connection.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1").await?;
            return Ok(Box::new(connection));
        }
        let mut connection = connect_to_mysql(&self.url).await?.1;
        let begin = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; START TRANSACTION WITH CONSISTENT SNAPSHOT";
        connection.execute(begin).await?;
        Ok(Box::new(connection))
    }

    /// Holds a job's row lock until `wait` is over, as somebody's open transaction would.
    pub async fn lock_job_during<T>(&self, key: &str, wait: impl Future<Output = T>) -> Result<T> {
        let lock = |key| {
            format!("SELECT id FROM jobs WHERE id = (SELECT id FROM job_definitions d WHERE d.key = {key}) FOR UPDATE")
        };
        if self.is_postgres() {
            let mut connection = self.connect().await?;
            let mut tx = connection.begin().await?;
            sqlx::query(AssertSqlSafe(lock("$1"))).bind(key).fetch_one(&mut *tx).await?;
            let result = wait.await;
            return Ok(tx.rollback().await.map(|()| result)?);
        }
        let mut connection = connect_to_mysql(&self.url).await?.1;
        let mut tx = connection.begin().await?;
        sqlx::query(AssertSqlSafe(lock("?"))).bind(key).fetch_one(&mut *tx).await?;
        let result = wait.await;
        Ok(tx.rollback().await.map(|()| result)?)
    }
}
