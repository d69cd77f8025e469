//! A schema or a file for a benchmark, apart from whatever else the database holds.

use std::path::Path;

use sqlx::{AssertSqlSafe, Connection, PgConnection, Row};
use tempfile::TempDir;
use url::Url;
use uuid::Uuid;

use crate::{Error, Result, db::connect_to_postgres};

pub struct Scratch {
    url: String,
    place: Place,
}

enum Place {
    Schema(String),
    Folder(TempDir),
}

impl Scratch {
    /// For SQLite, it is made beside the file that the URL names.
    pub async fn create(url: &str) -> Result<Self> {
        if let Some(path) = url.trim().strip_prefix("sqlite:") {
            let beside = Path::new(path.strip_prefix("//").unwrap_or(path)).parent().unwrap_or(Path::new(""));
            let folder = TempDir::with_prefix_in("horolog-bench-", Path::new(".").join(beside));
            let folder =
                folder.map_err(|cause| Error::Setup(format!("cannot make a folder beside {path}: {cause}")))?;
            return Ok(Self {
                url: format!("sqlite:{}/bench.db", folder.path().display()),
                place: Place::Folder(folder),
            });
        }
        let mut connection = connect_to_postgres(url).await?;
        let schema = format!("horolog_bench_{:.12}", Uuid::new_v4().simple().to_string());
        let created = sqlx::raw_sql(AssertSqlSafe(format!("CREATE SCHEMA {schema}"))).execute(&mut connection).await;
        created.map_err(|cause| Error::Setup(format!("cannot create a schema for the benchmark: {cause}")))?;
        let mut url =
            Url::parse(url.trim()).map_err(|cause| Error::Setup(format!("the database URL is wrong: {cause}")))?;
        url.query_pairs_mut().append_pair("options[search_path]", &schema);
        let scratch = Self { url: url.into(), place: Place::Schema(schema.clone()) };
        // A pooler may drop the option, and the benchmark would then write among the real jobs.
        let used: Option<String> =
            sqlx::query_scalar("SELECT current_schema()::text").fetch_one(&mut scratch.connect().await?).await?;
        if used != Some(schema) {
            scratch.remove().await?;
            return Err(Error::Setup("the connection ignores `search_path`; connect without a pooler".to_owned()));
        }
        Ok(scratch)
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    async fn connect(&self) -> Result<PgConnection> {
        match self.place {
            Place::Schema(_) => connect_to_postgres(&self.url).await,
            Place::Folder(_) => Err(Error::Setup("this part of the benchmark takes PostgreSQL".to_owned())),
        }
    }

    /// Of the tables that every firing rewrites, with their indexes. `None` on SQLite.
    pub async fn hot_bytes(&self) -> Result<Option<i64>> {
        let Place::Schema(_) = self.place else { return Ok(None) };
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
            sqlx::query(invention).bind(crate::batch::rows::group_digest(group)).bind(i64::from(each)).bind(record);
        invention.execute(&mut connection).await?;
        // A real past has long been vacuumed.
        sqlx::raw_sql("VACUUM ANALYZE history").execute(&mut connection).await?;
        Ok(connection.close().await?)
    }

    pub async fn remove(self) -> Result<()> {
        match self.place {
            Place::Schema(ref schema) => {
                let removal = sqlx::raw_sql(AssertSqlSafe(format!(
                    "SET client_min_messages = warning; DROP SCHEMA {schema} CASCADE"
                )));
                Ok(removal.execute(&mut self.connect().await?).await.map(drop)?)
            }
            Place::Folder(folder) => {
                folder.close().map_err(|cause| Error::Setup(format!("cannot remove the benchmark's folder: {cause}")))
            }
        }
    }
}
