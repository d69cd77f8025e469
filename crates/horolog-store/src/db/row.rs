//! Reading a result row, column after column.

use jiff::Timestamp;
use serde::{Serialize, de::DeserializeOwned};
use sqlx::{Row as _, postgres::PgRow, sqlite::SqliteRow};

use crate::{Error, Result};

pub(crate) struct Row {
    columns: Columns,
    next: usize,
}

enum Columns {
    Postgres(PgRow),
    Sqlite(SqliteRow),
}

impl From<PgRow> for Row {
    fn from(row: PgRow) -> Self {
        Self { columns: Columns::Postgres(row), next: 0 }
    }
}

impl From<SqliteRow> for Row {
    fn from(row: SqliteRow) -> Self {
        Self { columns: Columns::Sqlite(row), next: 0 }
    }
}

impl Row {
    /// The next column.
    pub fn take<T: Column>(&mut self) -> Result<T> {
        T::take(self)?.ok_or_else(|| Error::Unexpected(format!("column {} is null", self.next)))
    }

    pub fn json<T: DeserializeOwned>(&mut self) -> Result<T> {
        Ok(serde_json::from_str(self.text()?.unwrap_or_default())?)
    }

    pub fn optional_json<T: DeserializeOwned>(&mut self) -> Result<Option<T>> {
        Ok(self.text()?.map(serde_json::from_str).transpose()?)
    }

    pub fn text(&mut self) -> Result<Option<&str>> {
        self.next += 1;
        Ok(match &self.columns {
            Columns::Postgres(row) => row.try_get_unchecked(self.next - 1)?,
            Columns::Sqlite(row) => row.try_get_unchecked(self.next - 1)?,
        })
    }

    fn int(&mut self) -> Result<Option<i64>> {
        self.next += 1;
        Ok(match &self.columns {
            Columns::Postgres(row) => row.try_get_unchecked(self.next - 1)?,
            Columns::Sqlite(row) => row.try_get_unchecked(self.next - 1)?,
        })
    }
}

pub(crate) trait Column: Sized {
    /// `None` for NULL.
    fn take(row: &mut Row) -> Result<Option<Self>>;
}

macro_rules! columns {
    ($($kind:ty => |$row:ident| $value:expr;)+) => {$(
        impl Column for $kind {
            fn take($row: &mut Row) -> Result<Option<Self>> {
                Ok($value)
            }
        }
    )+};
}

columns! {
    i64 => |row| row.int()?;
    u32 => |row| row.int()?.and_then(|number| number.try_into().ok());
    u64 => |row| row.int()?.and_then(|number| number.try_into().ok());
    bool => |row| row.int()?.map(|number| number != 0);
    Timestamp => |row| row.int()?.and_then(|micros| Timestamp::from_microsecond(micros).ok());
    String => |row| row.text()?.map(str::to_owned);
}

impl<T: Column> Column for Option<T> {
    fn take(row: &mut Row) -> Result<Option<Self>> {
        T::take(row).map(Some)
    }
}

/// The first column of each row.
pub(crate) fn values<T: Column>(rows: Vec<Row>) -> Result<Vec<T>> {
    rows.into_iter().map(|mut row| row.take()).collect()
}

/// The stored form of a record.
pub(crate) fn json(record: &impl Serialize) -> String {
    serde_json::to_string(record).expect("stored records have only text as map keys")
}
