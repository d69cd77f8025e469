//! The schema that `currentSchema` asks for. The first release ignored that, and so has its tables elsewhere.

use sqlx::{Connection, PgConnection, Row};

use super::{Postgres, PostgresUrl, Server, server};
use crate::{Error, Result};

const OWN_TABLES: &str = "SELECT current_schema()::text, \
    EXISTS (SELECT 1 FROM pg_tables WHERE schemaname = current_schema() AND tablename = 'horolog_migrations')";
/// Only the first release records how long a migration took.
const BY_FIRST_RELEASE: &str =
    "SELECT EXISTS (SELECT 1 FROM horolog_migrations WHERE version = 1 AND execution_time >= 0)";

struct Schema {
    /// `None` if none on the search path exists.
    name: Option<String>,
    has_tables: bool,
}

async fn current(connection: &mut PgConnection) -> Result<Schema> {
    let row = sqlx::raw_sql(OWN_TABLES).fetch_one(connection).await?;
    Ok(Schema { name: row.try_get(0)?, has_tables: row.try_get(1)? })
}

/// The URL that leads to this installation's tables. `connection` is to `host`, without the schema.
pub(super) async fn settle(url: PostgresUrl, host: usize, connection: &mut PgConnection) -> Result<PostgresUrl> {
    let Some(path) = &url.schema else { return Ok(url) };
    let usual = current(connection).await?;
    let mut trial = connection.begin().await?;
    sqlx::query("SELECT set_config('search_path', $1, true)").bind(path).persistent(false).execute(&mut *trial).await?;
    let asked = current(&mut trial).await?;
    trial.rollback().await?;
    if asked.name.is_some() && asked.name == usual.name {
        return Ok(url);
    }
    if usual.has_tables
        && !asked.has_tables
        && sqlx::raw_sql(BY_FIRST_RELEASE).fetch_one(connection).await?.try_get(0)?
    {
        tracing::warn!(
            "the URL asks for the schema {path}, but version 0.1 ignored that and its tables are in {}, so this node \
             uses those; remove the parameter, or write options=-csearch_path={path} for a separate installation",
            usual.name.unwrap_or_default()
        );
        return Ok(url);
    }
    if asked.name.is_none() {
        return Err(Error::Setup(format!("the schema {path} does not exist, or this user may not use it; create it")));
    }
    let url = url.in_its_schema();
    let mut within = server::connect::<Postgres>(&Postgres::options(&url.hosts[host])?).await?;
    if current(&mut within).await?.name != asked.name {
        let advice = "set it for the user instead, with ALTER ROLE … SET search_path";
        return Err(Error::Setup(format!("a pooler drops the schema that the URL asks for; {advice}")));
    }
    within.close().await?;
    Ok(url)
}
