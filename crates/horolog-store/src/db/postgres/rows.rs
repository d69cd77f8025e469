//! Sending a statement to PostgreSQL, and reading its rows.

use futures_util::TryStreamExt;
use sqlx::{
    AssertSqlSafe, Column, ColumnIndex, Either, Executor, PgConnection, Postgres, Row as _, Type, postgres::PgRow,
};

use crate::{
    Result,
    db::{
        Param, Row, Statement,
        driver::{Cells, Fetched, Take},
    },
};

/// A statement without parameters is planned afresh.
pub(super) async fn fetch(connection: &mut PgConnection, statement: Statement, take: Take<'_>) -> Result<()> {
    let text = AssertSqlSafe(statement.text);
    let mut answers = if statement.params.is_empty() {
        connection.fetch_many(sqlx::raw_sql(text))
    } else {
        let mut query = sqlx::query(text);
        for param in statement.params {
            query = match param {
                Param::Int(value) => query.bind(value),
                Param::Text(value) => query.bind(value),
                Param::Ints(values) => query.bind(values),
                Param::Texts(values) => query.bind(values),
            };
        }
        connection.fetch_many(query)
    };
    let mut text_places = None;
    while let Some(answer) = answers.try_next().await? {
        match answer {
            Either::Right(row) => {
                let places = text_places.get_or_insert_with(|| text_places_of(&row));
                let text_bytes = places.iter().map(|&place| bytes_at(&row, place)).sum();
                take(Fetched::Row(Row::new(row, text_bytes)))?;
            }
            Either::Left(_) => {
                text_places = None;
                take(Fetched::End)?;
            }
        }
    }
    Ok(())
}

fn text_places_of(row: &PgRow) -> Vec<usize> {
    let texts = row.columns().iter().filter(|column| !<i64 as Type<Postgres>>::compatible(column.type_info()));
    texts.map(Column::ordinal).collect()
}

fn bytes_at(row: &PgRow, place: usize) -> usize {
    row.try_get_raw(place).ok().and_then(|raw| raw.as_bytes().ok()).map_or(0, <[u8]>::len)
}

impl Cells for PgRow {
    fn place_of(&self, column: &str) -> sqlx::Result<usize> {
        column.index(self)
    }

    fn number(&self, place: usize) -> sqlx::Result<Option<i64>> {
        self.try_get_unchecked(place)
    }

    fn text(&self, place: usize) -> sqlx::Result<Option<&str>> {
        self.try_get_unchecked(place)
    }
}
