//! Writing many rows with one statement.

use super::{Param, Sql, Tx, json};
use crate::Result;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Table {
    pub name: &'static str,
    /// Separated by a comma and a space, with the primary key first.
    pub columns: &'static str,
    /// How many columns the primary key has.
    pub key: usize,
}

impl Tx {
    pub async fn insert<R: Into<Vec<Param>>>(&mut self, table: Table, rows: Vec<R>) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        let insertion = self.insertion(table, rows);
        self.run(insertion).await
    }

    /// Inserts or overwrites. An upsert goes straight to the primary key, so no plan can go wrong.
    pub async fn put<R: Into<Vec<Param>>>(&mut self, table: Table, rows: Vec<R>) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        let columns: Vec<_> = table.columns.split(", ").collect();
        let (key, rest) = columns.split_at(table.key);
        let updates: Vec<_> = rest.iter().map(|column| format!("{column} = excluded.{column}")).collect();
        let on_conflict = format!("ON CONFLICT ({}) DO UPDATE SET {}", key.join(", "), updates.join(", "));
        let upsert = self.insertion(table, rows).then(sql!(on_conflict));
        self.run(upsert).await
    }

    fn insertion<R: Into<Vec<Param>>>(&self, table: Table, rows: Vec<R>) -> Sql {
        let rows: Vec<Vec<Param>> = rows.into_iter().map(Into::into).collect();
        let head = format!("INSERT INTO {} ({}) SELECT", table.name, table.columns);
        let list = |item: fn(usize) -> String| (0..rows[0].len()).map(item).collect::<Vec<_>>().join(", ");
        if self.store.is_clustered() {
            Sql { text: format!("{head} {}", list(|_| "unnest(?)".to_owned())), params: by_column(rows) }
        } else {
            sql!(format!("{head} {} FROM json_each(?) WHERE true", list(|at| format!("value ->> {at}"))), json(&rows))
        }
    }
}

fn by_column(rows: Vec<Vec<Param>>) -> Vec<Param> {
    let empty = |cell: &Param| match cell {
        Param::Int(_) => Param::Ints(Vec::with_capacity(rows.len())),
        _ => Param::Texts(Vec::with_capacity(rows.len())),
    };
    let mut columns: Vec<_> = rows[0].iter().map(empty).collect();
    for row in rows {
        for pair in columns.iter_mut().zip(row) {
            match pair {
                (Param::Ints(column), Param::Int(cell)) => column.push(cell),
                (Param::Texts(column), Param::Text(cell)) => column.push(cell),
                _ => unreachable!("the cells of a column have one type"),
            }
        }
    }
    columns
}
