//! Copying an SQLite database while a node writes to it.

use std::path::{Path, PathBuf};

use sqlx::{ConnectOptions, Connection, SqliteConnection, sqlite::SqliteConnectOptions};

use crate::{Error, Location, Result};

/// The file of an installation on SQLite. It is only ever read, so it needs no lock and is never migrated.
pub struct SqliteFile {
    path: PathBuf,
}

impl SqliteFile {
    /// No error repeats the URL, which may hold a password.
    pub fn find(url: &str) -> Result<Self> {
        let (Location::Sqlite(path), _) = Location::parse(url)? else {
            return Err(Error::Setup(
                "this command copies SQLite only; back up PostgreSQL with pg_dump, and MySQL with mysqldump".to_owned(),
            ));
        };
        let missing = |cause| {
            Error::Setup(format!("cannot open {}: {cause}; give the node's database as --database", path.display()))
        };
        Ok(Self { path: path.canonicalize().map_err(missing)? })
    }

    /// Absolute, and through no link.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Fills an empty file with the database as it was at one moment, and checks it. Returns how many jobs it has.
    pub async fn copy_into(&self, copy: &Path) -> Result<i64> {
        let copied = copy_and_check(&self.path, copy).await;
        copied.map_err(|cause| Error::Setup(format!("cannot copy {}: {cause}", self.path.display())))
    }
}

#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error(transparent)]
    Database(#[from] sqlx::Error),
    #[error(transparent)]
    File(#[from] std::io::Error),
    #[error("it is not a database of Horolog's; give the node's as --database")]
    Foreign,
    #[error("the path of the copy is not UTF-8; choose another")]
    Name,
    #[error("the copy is damaged ({0}); check the disks, and the database with PRAGMA integrity_check")]
    Damaged(String),
}

async fn copy_and_check(source: &Path, copy: &Path) -> Result<i64, Failure> {
    // Absolute, so that SQLite takes no name for a URI.
    let copy = copy.canonicalize()?;
    let mut reader = read_only(source).await?;
    let has_tables = "SELECT EXISTS (SELECT 1 FROM sqlite_schema WHERE name = 'horolog_migrations')";
    if !sqlx::query_scalar::<_, bool>(has_tables).fetch_one(&mut reader).await? {
        return Err(Failure::Foreign);
    }
    // This reads in one transaction. SQLite's own `.backup` starts over at each write, and so may never end.
    sqlx::query("VACUUM INTO ?").bind(copy.to_str().ok_or(Failure::Name)?).execute(&mut reader).await?;
    reader.close().await?;

    let mut checker = read_only(&copy).await?;
    let finding: String = sqlx::query_scalar("PRAGMA quick_check(1)").fetch_one(&mut checker).await?;
    if finding != "ok" {
        return Err(Failure::Damaged(finding));
    }
    let count_jobs = "SELECT count(*) FROM job_definitions WHERE deleted_at IS NULL";
    let jobs = sqlx::query_scalar(count_jobs).fetch_one(&mut checker).await?;
    checker.close().await?;
    Ok(jobs)
}

async fn read_only(path: &Path) -> sqlx::Result<SqliteConnection> {
    SqliteConnectOptions::new().filename(path).read_only(true).disable_statement_logging().connect().await
}
