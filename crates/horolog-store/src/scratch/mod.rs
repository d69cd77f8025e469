//! A schema, a database or a file for a benchmark, apart from whatever else the database holds.

mod meddling;

use std::path::Path;

use sqlx::{AssertSqlSafe, Connection, MySqlConnection, PgConnection};
use tempfile::TempDir;
use url::Url;
use uuid::Uuid;

use crate::{
    Error, Location, Result,
    db::{MySql, Postgres, find_writable},
};

pub struct Scratch {
    url: String,
    place: Place,
}

enum Place {
    Schema(String),
    /// It is dropped through the URL that it was made through.
    Database {
        name: String,
        made_through: String,
    },
    MySqlDatabase(String),
    Folder(TempDir),
}

fn fresh_name() -> String {
    format!("horolog_bench_{:.12}", Uuid::new_v4().simple().to_string())
}

/// With the URL of the host that it is to.
async fn connect_to_writable(url: &str) -> Result<(Url, PgConnection)> {
    let (Location::Postgres(url), _) = Location::parse(url)? else {
        return Err(Error::Setup("this part of the benchmark takes PostgreSQL".to_owned()));
    };
    let (host, connection) = find_writable::<Postgres>(&url.hosts, 0).await?;
    Ok((url.hosts[host].clone(), connection))
}

async fn connect_to_postgres(url: &str) -> Result<PgConnection> {
    Ok(connect_to_writable(url).await?.1)
}

/// With the URL of the host that it is to.
async fn connect_to_mysql(url: &str) -> Result<(Url, MySqlConnection)> {
    let (Location::MySql(url), _) = Location::parse(url)? else {
        return Err(Error::Setup("this part of the benchmark takes MySQL".to_owned()));
    };
    let (host, connection) = find_writable::<MySql>(&url.hosts, 0).await?;
    Ok((url.hosts[host].clone(), connection))
}

impl Scratch {
    /// For SQLite, it is made beside the file that the URL names.
    pub async fn create(url: &str) -> Result<Self> {
        match Location::parse(url)?.0 {
            Location::Postgres(_) => Self::create_schema(url).await,
            Location::MySql(_) => Self::create_on_mysql(url).await,
            Location::Sqlite(path) => Self::create_beside(&path),
        }
    }

    fn create_beside(path: &Path) -> Result<Self> {
        let beside = path.parent().unwrap_or(Path::new(""));
        let path = path.display();
        let folder = TempDir::with_prefix_in("horolog-bench-", Path::new(".").join(beside));
        let folder = folder.map_err(|cause| Error::Setup(format!("cannot make a folder beside {path}: {cause}")))?;
        Ok(Self { url: format!("sqlite:{}/bench.db", folder.path().display()), place: Place::Folder(folder) })
    }

    async fn create_on_mysql(url: &str) -> Result<Self> {
        let (mut url, mut connection) = connect_to_mysql(url).await?;
        let name = fresh_name();
        let created = sqlx::raw_sql(AssertSqlSafe(format!("CREATE DATABASE {name}"))).execute(&mut connection).await;
        let fix = r"GRANT ALL ON `horolog\_bench\_%`.* to the user";
        created.map_err(|cause| Error::Setup(format!("cannot create a database for the benchmark: {cause}; {fix}")))?;
        url.set_path(&name);
        Ok(Self { url: url.into(), place: Place::MySqlDatabase(name) })
    }

    async fn create_schema(url: &str) -> Result<Self> {
        let (mut url, mut connection) = connect_to_writable(url).await?;
        let schema = fresh_name();
        let created = sqlx::raw_sql(AssertSqlSafe(format!("CREATE SCHEMA {schema}"))).execute(&mut connection).await;
        created.map_err(|cause| Error::Setup(format!("cannot create a schema for the benchmark: {cause}")))?;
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

    /// A new LATIN1 database on the same server, with the tables of the first release, which did not refuse one.
    pub async fn create_in_latin1(url: &str) -> Result<Self> {
        let name = fresh_name();
        let (mut own_url, mut connection) = connect_to_writable(url).await?;
        own_url.set_path(&name);
        let creation =
            format!("CREATE DATABASE {name} TEMPLATE template0 ENCODING 'LATIN1' LC_COLLATE 'C' LC_CTYPE 'C'");
        let created = sqlx::raw_sql(AssertSqlSafe(creation)).execute(&mut connection).await;
        created.map_err(|cause| Error::Setup(format!("cannot create a LATIN1 database: {cause}")))?;
        let place = Place::Database { name: name.clone(), made_through: url.to_owned() };
        let scratch = Self { url: own_url.into(), place };
        if let Err(error) = scratch.apply_first_migration(&name).await {
            scratch.remove().await?;
            return Err(error);
        }
        Ok(scratch)
    }

    async fn apply_first_migration(&self, database: &str) -> Result<()> {
        let mut connection = self.connect().await?;
        // A `dbname` parameter outranks the path, and the benchmark would then write among the real jobs.
        let used: String = sqlx::query_scalar("SELECT current_database()::text").fetch_one(&mut connection).await?;
        if used != database {
            return Err(Error::Setup("the URL leads to one database whatever its path; leave out `dbname`".to_owned()));
        }
        let mut migrator = sqlx::migrate!("migrations/postgres");
        migrator.dangerous_set_table_name("horolog_migrations");
        let applied = migrator.run_direct(Some(1), &mut connection, false).await;
        applied.map_err(|cause| Error::Setup(format!("cannot set up the tables: {cause}")))?;
        Ok(connection.close().await?)
    }

    pub fn is_postgres(&self) -> bool {
        matches!(self.place, Place::Schema(_) | Place::Database { .. })
    }

    pub fn is_on_a_server(&self) -> bool {
        !matches!(self.place, Place::Folder(_))
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    async fn connect(&self) -> Result<PgConnection> {
        connect_to_postgres(&self.url).await
    }

    pub async fn remove(self) -> Result<()> {
        match self.place {
            Place::Schema(ref schema) => {
                let removal = sqlx::raw_sql(AssertSqlSafe(format!(
                    "SET client_min_messages = warning; DROP SCHEMA {schema} CASCADE"
                )));
                Ok(removal.execute(&mut self.connect().await?).await.map(drop)?)
            }
            Place::Database { name, made_through } => {
                // The sessions of a node that was killed may still be in their last statement.
                let removal = sqlx::raw_sql(AssertSqlSafe(format!("DROP DATABASE {name} WITH (FORCE)")));
                Ok(removal.execute(&mut connect_to_postgres(&made_through).await?).await.map(drop)?)
            }
            Place::MySqlDatabase(name) => {
                let removal = sqlx::raw_sql(AssertSqlSafe(format!("DROP DATABASE {name}")));
                Ok(removal.execute(&mut connect_to_mysql(&self.url).await?.1).await.map(drop)?)
            }
            Place::Folder(folder) => {
                folder.close().map_err(|cause| Error::Setup(format!("cannot remove the benchmark's folder: {cause}")))
            }
        }
    }
}
