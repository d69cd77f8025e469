//! Deleting the rows that meet a condition, without waiting for any others.

use super::{Lock, Locking, Piece, Row, Sql, Table, Tx, among, values};
use crate::Result;

/// The condition knows the table by its name, as in a `DELETE`.
fn lock_with_keys(table: Table, columns: Sql, condition: Sql) -> Locking {
    let key = Piece::Columns { alias: table.name, names: table.key };
    Locking { alias: table.name, ..Lock::Wait.rows(table, sql!("?, ?", key, columns), condition) }
}

impl Tx {
    pub async fn delete_where(&mut self, table: Table, condition: Sql) -> Result<()> {
        if self.dialect().deletes_in_one_step() {
            return self.run(sql!("DELETE FROM ? WHERE ?", sql!(table.name), condition)).await;
        }
        self.delete_each(table, condition, "1", |_| Ok(())).await
    }

    /// Gives `columns` for each row that it has deleted.
    pub async fn delete_returning(&mut self, table: Table, condition: Sql, columns: &'static str) -> Result<Vec<Row>> {
        let mut rows = Vec::new();
        let keep = |row| {
            rows.push(row);
            Ok(())
        };
        self.delete_each(table, condition, columns, keep).await?;
        Ok(rows)
    }

    /// The same, for rows of which little is kept.
    pub async fn delete_each(
        &mut self,
        table: Table,
        condition: Sql,
        columns: &'static str,
        mut take: impl FnMut(Row) -> Result<()> + Send,
    ) -> Result<()> {
        if self.dialect().deletes_in_one_step() {
            let deletion = sql!("DELETE FROM ? WHERE ? RETURNING ?", sql!(table.name), condition, sql!(columns));
            return self.each_row(deletion, take).await;
        }
        let mut keys = Vec::new();
        self.each_row(lock_with_keys(table, sql!(columns), condition).into(), |row| {
            keys.push(row.key_of(table)?);
            take(row)
        })
        .await?;
        self.run(self.dialect().delete_rows(table, keys)).await
    }

    /// Deletes as many of the rows that meet the condition as the batch may have. Returns their keys.
    pub async fn delete_some(&mut self, table: Table, condition: Sql) -> Result<Vec<Row>> {
        let (name, key) = (table.name, table.key.join(", "));
        let some = sql!(format!("SELECT {key} FROM {name} WHERE ? LIMIT ?"), condition, self.limit());
        if self.dialect().deletes_in_one_step() {
            return self.rows(sql!(format!("DELETE FROM {name} WHERE ({key}) IN (?) RETURNING {key}"), some)).await;
        }
        let found = self.rows(some).await?;
        let keys = found.iter().map(|row| row.key_of(table)).collect::<Result<_>>()?;
        self.run(self.dialect().delete_rows(table, keys)).await?;
        Ok(found)
    }

    /// Deletes the rows whose `id` a query gives, and gives their `columns`. The query runs once, and may lock. If the
    /// transaction has not begun, it does so in the same round trip.
    pub async fn take(&mut self, table: Table, ids: Sql, columns: &'static [&'static str]) -> Result<Vec<Row>> {
        if self.dialect().deletes_in_one_step() {
            let [taken] = self.rows_at_once([self.dialect().take(table, ids, columns)]).await?;
            return Ok(taken);
        }
        let [found] = self.rows_at_once([ids]).await?;
        if found.is_empty() {
            return Ok(found);
        }
        let ids: Vec<i64> = values(&found, "id")?;
        let columns = sql!("?", Piece::Columns { alias: "t", names: columns });
        let locking = Lock::Wait.rows(table, columns, among("id", ids.iter().copied()));
        self.rows(Sql::in_turn([locking.into(), self.deletion(table, ids)])).await
    }
}
