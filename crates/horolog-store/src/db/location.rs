//! The kinds of database, and which of them a URL names. No message repeats a value of it, which may be a password.

use std::path::PathBuf;

use super::{
    Dialect, Driver,
    mysql::{self, MYSQL, MySqlUrl},
    postgres::{self, PostgresDialect, PostgresUrl},
    server::open_when_up,
    sqlite::{self, SqliteDialect},
};
use crate::{Error, Result};

pub(crate) const DIALECTS: [&dyn Dialect; 3] = [&PostgresDialect, &MYSQL, &SqliteDialect];
pub(super) const URL_FORMS: &str =
    "write it as postgres://USER:PASSWORD@HOST/DATABASE, mysql://USER:PASSWORD@HOST/DATABASE or sqlite:PATH";

#[derive(Debug)]
pub enum Location {
    Postgres(PostgresUrl),
    /// Or MariaDB.
    MySql(MySqlUrl),
    Sqlite(PathBuf),
}

/// What a database is opened for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// Only this waits for a database that is down.
    Node,
    /// It is neither created nor migrated.
    Reading,
    Filling,
}

impl Location {
    /// With warnings about the parts that have no effect, or not the one that they seem to have.
    pub fn parse(url: &str) -> Result<(Self, Vec<String>)> {
        let mut warnings = Vec::new();
        let url = url.trim();
        let location = match url.strip_prefix("jdbc:").unwrap_or(url).split_once(':') {
            Some(("postgres" | "postgresql", rest)) => Self::Postgres(PostgresUrl::parse(rest, &mut warnings)?),
            Some(("mysql" | "mariadb", rest)) => Self::MySql(MySqlUrl::parse(rest, &mut warnings)?),
            Some(("sqlite", rest)) if rest.contains("://") && rest.contains('@') => {
                return Err(wrong("another URL follows its sqlite:"));
            }
            Some(("sqlite", rest)) => Self::Sqlite(sqlite::file(rest, &mut warnings)?),
            _ => return Err(Error::Setup(format!("the database URL is of no known kind; {URL_FORMS}"))),
        };
        Ok((location, warnings))
    }

    pub(super) async fn open(self, purpose: Purpose) -> Result<Box<dyn Driver>> {
        Ok(match self {
            Self::Postgres(url) => Box::new(open_when_up(purpose, || postgres::open(url.clone(), purpose)).await?),
            Self::MySql(url) => Box::new(open_when_up(purpose, || mysql::open(url.clone(), purpose)).await?),
            Self::Sqlite(path) => Box::new(sqlite::open(&path, purpose).await?),
        })
    }
}

pub(super) fn wrong(cause: impl std::fmt::Display) -> Error {
    Error::Setup(format!("the database URL is wrong ({cause}); {URL_FORMS}"))
}

/// A password with an unescaped `&` makes a parameter of its rest, so only what looks like one's name is shown.
pub(super) fn shown(name: &str, value: &str) -> String {
    let is_plain =
        name.len() <= 40 && name.chars().all(|letter| letter.is_ascii_alphabetic() || "_-.".contains(letter));
    if is_plain && !value.is_empty() { format!("the parameter {name}") } else { "a parameter".to_owned() }
}

pub(super) fn ignored(name: &str, value: &str) -> String {
    format!("{} of the database URL has no effect; remove it", shown(name, value))
}
