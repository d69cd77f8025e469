//! Sending statements to MySQL, and reading their rows.

use futures_util::TryStreamExt;
use sqlx::{AssertSqlSafe, Column, ColumnIndex, Either, Executor, MySqlConnection, Row as _, Type, mysql::MySqlRow};

use crate::{
    Result,
    db::{
        Row, Statement,
        driver::{Cells, Fetched, Take},
    },
};

pub(super) async fn fetch(connection: &mut MySqlConnection, statement: Statement, take: Take<'_>) -> Result<()> {
    let mut ends_answer = statement.ends_answer.into_iter();
    let mut answers = connection.fetch_many(sqlx::raw_sql(AssertSqlSafe(statement.text)));
    let mut text_places = None;
    while let Some(answer) = answers.try_next().await? {
        let Either::Right(row) = answer else {
            text_places = None;
            if ends_answer.next() == Some(true) {
                take(Fetched::End)?;
            }
            continue;
        };
        let size = |&place: &usize| Some(row.try_get_unchecked::<Option<&[u8]>, _>(place).ok()??.len());
        let text_bytes = text_places.get_or_insert_with(|| text_places_of(&row)).iter().filter_map(size).sum();
        take(Fetched::Row(Row::new(row, text_bytes)))?;
    }
    Ok(())
}

fn text_places_of(row: &MySqlRow) -> Vec<usize> {
    let texts = row.columns().iter().filter(|column| !<i64 as Type<sqlx::MySql>>::compatible(column.type_info()));
    texts.map(Column::ordinal).collect()
}

impl Cells for MySqlRow {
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
