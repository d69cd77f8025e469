//! Everything in which the databases' SQL differs.
//!
//! The rest of the store keeps to standard SQL. It always puts a table's alias before the columns `key` and `rank`,
//! which some databases reserve as words.

use std::fmt::Debug;

use sqlx::error::DatabaseError;

use super::{JobScan, Locking, Mode, Param, Sql, Statement, Table};
use crate::Error;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Sharing {
    Shared,
    Exclusive,
}

/// A column, as a query must spell it to use one of the indexes that have it.
///
/// PostgreSQL and SQLite would otherwise pick an index that all groups or all of a job's rows share, so theirs are on an
/// expression. MySQL has no partial index, so it has columns that are NULL in the rows which are to stay out of the way.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Indexed {
    /// Of history by occasion, and of runs for later by key.
    Job,
    /// Within a group.
    DueAt,
    DueAtOfReminder,
    /// Within a group.
    Queue,
    /// Of a trigger or an item of the agenda that has a time.
    GroupOfDue,
    /// Of an execution that is in a queue.
    GroupOfReady,
}

/// Builds a query from one piece of SQL for each of its values.
pub(crate) type QueryOf<'a> = &'a dyn Fn(Vec<Sql>) -> Sql;

/// A method has a default where PostgreSQL and SQLite agree.
pub(crate) trait Dialect: Debug + Send + Sync {
    // Values and time.

    /// For the parameter with this number, counted from 1.
    fn placeholder(&self, _number: usize) -> String {
        "?".to_owned()
    }

    /// The time in microseconds, as it is at that point of the transaction.
    fn clock(&self, manual_time: Option<i64>) -> Sql;

    /// The time as an index can be searched for it, which may be that of the statement's start.
    fn time_of_scan(&self, manual_time: Option<i64>) -> Sql {
        sql!("(SELECT ?)", self.clock(manual_time))
    }

    fn constant(&self, number: i64) -> Sql {
        // A plain literal would not do for the lowest number, since a minus is an operator in SQL.
        sql!(format!("CAST('{number}' AS bigint)"))
    }

    /// Whether several statements without parameters can be one message, in which each sees what was committed before it.
    fn takes_statements_at_once(&self) -> bool {
        false
    }

    /// A list for such a statement, in the place of a parameter.
    fn constants(&self, numbers: Vec<i64>) -> Sql {
        Sql::join(numbers.into_iter().map(|number| self.constant(number)), ", ")
    }

    /// Whether it has no parameters, since every value is [written](Self::write_value) into the text. Any statements
    /// can then share a message.
    fn writes_values(&self) -> bool {
        false
    }

    /// Adds a value to the statement.
    fn write_value(&self, value: Param, statement: &mut Statement) {
        statement.params.push(value);
        statement.text.push_str(&self.placeholder(statement.params.len()));
    }

    /// Whether `lower` takes a key's letters A to Z to lower case.
    fn lowers_keys(&self) -> bool {
        true
    }

    fn byte_length(&self, column: &'static str) -> Sql {
        sql!("CAST(octet_length(?) AS bigint)", sql!(column))
    }

    // Indexes.

    fn indexed(&self, column: Indexed) -> &'static str {
        match column {
            Indexed::Job => "job_id + 0",
            Indexed::DueAt => "due_at + 0",
            Indexed::DueAtOfReminder => "due_at - 0",
            Indexed::Queue => "queue + 0",
            Indexed::GroupOfDue | Indexed::GroupOfReady => "grp",
        }
    }

    /// What follows a table's alias, if the database must be told which index to use.
    fn use_index(&self, _index: &str) -> Sql {
        Sql::default()
    }

    /// The least value of an indexed column, as a subquery that reads one row.
    fn least(&self, table: &str, column: &str) -> Sql {
        sql!(format!("(SELECT min({column}) FROM {table} WHERE {column} IS NOT NULL)"))
    }

    /// See [`compare_in_order`](super::compare_in_order).
    fn compare_in_order(&self, columns: Vec<String>, operator: &'static str, values: Vec<Param>) -> Sql {
        sql!(format!("({}) {operator} (?)", columns.join(", ")), Sql::values(values))
    }

    /// Whether a recursive query can search an index for what follows its latest row. If not, the node takes the steps.
    fn walks_indexes(&self) -> bool {
        true
    }

    // Transactions and locks.

    /// Begins a transaction, and gives the columns `now` and `id_block`. One that writes gets a block number that
    /// nobody has had. One that only reads sees one snapshot, and gets block 0, which is never stored.
    fn begin(&self, mode: Mode) -> Sql;

    /// `ending` is `COMMIT` or `ROLLBACK`.
    fn end(&self, ending: &'static str) -> Sql {
        sql!(ending)
    }

    /// Runs one read without parameters outside a transaction, with the settings of one.
    fn lone_read(&self, query: Sql) -> Sql;

    fn select_and_lock(&self, query: Locking) -> Sql;

    fn scan_and_lock_jobs(&self, scan: JobScan) -> Sql;

    /// Locks something that has no row, until the transaction ends.
    fn lock_name(&self, name: &str, sharing: Sharing) -> Sql;

    /// Sends a hint to the other nodes, if the database has a way.
    fn notify(&self, payload: &str) -> Sql;

    // Lists.

    /// The condition that the column has one of the list's values.
    fn among(&self, column: &'static str, list: Param) -> Sql;

    /// Runs a query once for each list of values.
    fn for_each(&self, lists: Vec<Vec<Param>>, query: QueryOf<'_>) -> Sql {
        Sql::in_turn(lists.into_iter().map(|list| query(list.into_iter().map(|value| sql!("?", value)).collect())))
    }

    /// Runs a query for pairs of a number and a name. It is given a number, and a comparison that follows a column of
    /// names.
    fn for_each_named(&self, pairs: Vec<(i64, &str)>, query: &dyn Fn(Sql, Sql) -> Sql) -> Sql {
        let lists = pairs.into_iter().map(|(number, name)| vec![number.into(), name.into()]).collect();
        self.for_each(lists, &|values| query(values[0].clone(), sql!("= ?", values[1].clone())))
    }

    // Writes.

    /// There is at least one row, with a cell for each of the table's columns.
    fn insert(&self, table: Table, rows: Vec<Vec<Param>>) -> Sql;

    /// Inserts the rows, or overwrites those that have their primary keys. None may have another row's unique value.
    fn upsert(&self, table: Table, rows: Vec<Vec<Param>>) -> Sql {
        let others = table.columns.iter().filter(|column| !table.key.contains(column));
        let updates: Vec<_> = others.map(|column| format!("{column} = excluded.{column}")).collect();
        let conflict = format!("ON CONFLICT ({}) DO UPDATE SET {}", table.key.join(", "), updates.join(", "));
        self.insert(table, rows).then(sql!(conflict))
    }

    /// Overwrites rows that are all there. An upsert goes straight to the primary key, so no plan can go wrong.
    fn update(&self, table: Table, rows: Vec<Vec<Param>>) -> Sql {
        self.upsert(table, rows)
    }

    /// Inserts the rows of a query, but for those whose primary key is taken.
    fn insert_new(&self, table: Table, query: Sql) -> Sql {
        sql!("? ? ON CONFLICT DO NOTHING", insert_into(table), query)
    }

    /// Inserts the rows that a query gives for each list of values.
    fn insert_for_each(&self, table: Table, lists: Vec<Vec<Param>>, query: QueryOf<'_>) -> Sql {
        self.for_each(lists, &|values| insert_into(table).then(query(values)))
    }

    /// Runs statements that do not depend on each other, in as few round trips as it can. The first goes first, and may be
    /// a query. The others are writes.
    fn together(&self, statements: Vec<Sql>) -> Sql {
        Sql::in_turn(statements)
    }

    /// Gives `columns` for each row that it has updated. The condition must still hold for those, and for no others.
    fn update_returning(&self, table: Table, assignments: Sql, condition: Sql, columns: Sql) -> Sql {
        sql!("UPDATE ? SET ? WHERE ? RETURNING ?", sql!(table.name), assignments, condition, columns)
    }

    /// For a table whose primary key is one column. It must not wait for any other row.
    fn delete_by_key(&self, table: Table, keys: Param) -> Sql {
        sql!("DELETE FROM ? WHERE ?", sql!(table.name), self.among(table.key[0], keys))
    }

    /// Whether a `DELETE` can give its rows, and locks only those. If not, rows are locked, and then deleted by their keys.
    fn deletes_in_one_step(&self) -> bool {
        true
    }

    /// Each list is a primary key. It must not wait for any other row.
    fn delete_rows(&self, table: Table, keys: Vec<Vec<Param>>) -> Sql {
        let key = table.key.join(", ");
        self.for_each(keys, &|values| {
            sql!(format!("DELETE FROM {} WHERE ({key}) = (?)", table.name), Sql::join(values, ", "))
        })
    }

    /// For a database that deletes in one step. Deletes the rows whose keys a query gives, and gives all their `columns`. The query runs once, and may lock.
    fn take(&self, table: Table, keys: Sql, columns: &'static [&'static str]) -> Sql {
        let Table { name, key, .. } = table;
        sql!(format!("DELETE FROM {name} WHERE {} IN (?) RETURNING {}", key[0], columns.join(", ")), keys)
    }

    // Copying an installation.

    fn latest_migration(&self) -> i64;

    /// Gives the column `latest`, unless no block has been taken.
    fn latest_id_block(&self) -> Sql;

    /// Sees that the blocks which follow have higher numbers than this.
    fn pass_id_blocks(&self, latest: i64) -> Sql;

    // Errors.

    /// `None` if the error is of another database.
    fn classify(&self, error: &(dyn DatabaseError + 'static)) -> Option<Error>;
}

pub(super) fn insert_into(table: Table) -> Sql {
    sql!(format!("INSERT INTO {} ({})", table.name, table.columns.join(", ")))
}
