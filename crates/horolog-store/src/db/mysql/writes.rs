//! Writing and deleting many rows, together with the rows that guard them.

use super::literals;
use crate::db::{Param, Sql, Table, json};

/// A statement takes no further row once it has this many bytes.
const STATEMENT_BYTES: usize = 1 << 20;

/// A table that is only a primary key, with a row for each row of another that has those columns set.
pub(super) struct Guard {
    name: &'static str,
    pub of: &'static str,
    columns: &'static [&'static str],
}

/// A unique index on `executions` would lock the gaps between jobs, and so have one job wait for another.
const SEATS: Guard = Guard { name: "seats", of: "executions", columns: &["job_id", "seat"] };
pub(super) const STREAMS: Guard = Guard { name: "streams", of: "workers", columns: &["stream"] };

fn guard_of(table: Table) -> Option<Guard> {
    [SEATS, STREAMS].into_iter().find(|guard| guard.of == table.name)
}

impl Guard {
    fn insert(&self, table: Table, rows: &[Vec<Param>]) -> Sql {
        let mut own = only(self.columns, table, rows);
        own.retain(|row| !row.contains(&Param::Int(None)));
        insert_rows(&insert_into(self.name, self.columns), &own, "")
    }

    /// Joins it, as `g`, to the guarded table's `t`.
    fn join(&self) -> String {
        let same: Vec<_> = self.columns.iter().map(|column| format!("g.{column} = t.{column}")).collect();
        format!("JOIN {} g FORCE INDEX (PRIMARY) ON {}", self.name, same.join(" AND "))
    }
}

fn only(columns: &[&str], table: Table, rows: &[Vec<Param>]) -> Vec<Vec<Param>> {
    let places: Vec<_> = columns.iter().map(|column| table.place_of(column)).collect();
    rows.iter().map(|row| places.iter().map(|&place| row[place].clone()).collect()).collect()
}

pub(super) fn insert_into(table: &str, columns: &[&str]) -> String {
    format!("INSERT INTO {table} (`{}`)", columns.join("`, `"))
}

fn insert_rows(beginning: &str, rows: &[Vec<Param>], ending: &str) -> Sql {
    let mut statements = Vec::new();
    let mut rows = rows.iter().peekable();
    while rows.peek().is_some() {
        let mut text = format!("{beginning} VALUES ");
        while let Some(row) = rows.next_if(|_| text.len() < STATEMENT_BYTES) {
            text.push('(');
            literals::write_list(row, literals::write, &mut text);
            text.push_str("),");
        }
        text.pop();
        statements.push(Sql::verbatim(text + ending));
    }
    Sql::in_turn(statements)
}

pub(super) fn insert(table: Table, rows: &[Vec<Param>]) -> Sql {
    let guards = guard_of(table).map(|guard| guard.insert(table, rows));
    Sql::in_turn([insert_rows(&insert_into(table.name, table.columns), rows, "")].into_iter().chain(guards))
}

pub(super) fn upsert(table: Table, rows: &[Vec<Param>]) -> Sql {
    let others = table.columns.iter().filter(|column| !table.key.contains(column));
    let updates: Vec<_> = others.map(|column| format!("`{column}` = VALUES(`{column}`)")).collect();
    let ending = format!(" ON DUPLICATE KEY UPDATE {}", updates.join(", "));
    let upsert = insert_rows(&insert_into(table.name, table.columns), rows, &ending);
    let Some(guard) = guard_of(table) else { return upsert };
    let unguard = sql!("DELETE g FROM ? ?", with_keys(table, &only(table.key, table, rows)), sql!(guard.join()));
    Sql::in_turn([unguard, upsert, guard.insert(table, rows)])
}

pub(super) fn delete(table: Table, keys: &[Vec<Param>]) -> Sql {
    let deletion = |keys| match guard_of(table) {
        Some(guard) => sql!("DELETE t, g FROM ? LEFT ?", with_keys(table, keys), sql!(guard.join())),
        None => sql!("DELETE t FROM ?", with_keys(table, keys)),
    };
    // No key has more than 3,072 bytes.
    Sql::in_turn(keys.chunks(1_000).map(deletion))
}

/// The table, as `t`, with only these rows. With `IN`, a small table would be scanned, and each of its rows waited for.
fn with_keys(table: Table, keys: &[Vec<Param>]) -> Sql {
    let mut columns = Vec::new();
    let mut same = Vec::new();
    for (place, key) in table.key.iter().enumerate() {
        let (kind, value) = if table.is_text(key) {
            ("longtext CHARACTER SET utf8mb4", format!("CAST(given.c{place} AS binary)"))
        } else {
            ("bigint", format!("given.c{place}"))
        };
        columns.push(format!("c{place} {kind} PATH '$[{place}]'"));
        same.push(format!("t.{key} = {value}"));
    }
    let (name, columns, same) = (table.name, columns.join(", "), same.join(" AND "));
    let given = format!("JSON_TABLE(?, '$[*]' COLUMNS ({columns})) given");
    sql!(format!("{given} STRAIGHT_JOIN {name} t FORCE INDEX (PRIMARY) ON {same}"), json(&keys))
}
