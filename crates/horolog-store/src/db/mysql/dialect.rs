//! MySQL's and MariaDB's SQL. Every value is written into the text, so any statements can share a round trip.

use sqlx::error::DatabaseError;

use super::{errors, id_blocks, literals, locks, migrate::MIGRATIONS, session, writes};
use crate::{
    Error,
    db::{Dialect, Indexed, JobScan, Locking, Mode, Param, Piece, Sharing, Sql, Statement, Table, dialect::QueryOf},
};

pub(crate) static MYSQL: MySqlDialect = MySqlDialect { is_mariadb: false };
pub(super) static MARIADB: MySqlDialect = MySqlDialect { is_mariadb: true };

/// From 200 on, a plan goes by statistics, which may be stale, and no longer looks into the index.
const NAMES_IN_A_STATEMENT: usize = 100;

#[derive(Debug)]
pub(crate) struct MySqlDialect {
    pub(super) is_mariadb: bool,
}

/// The session's zone is UTC, which repeats no hour.
fn in_micros(time: &'static str, manual_time: Option<i64>) -> Sql {
    match manual_time {
        Some(micros) => sql!("?", micros),
        None => sql!("TIMESTAMPDIFF(MICROSECOND, '1970-01-01', ?)", sql!(time)),
    }
}

impl Dialect for MySqlDialect {
    /// The other clocks stand still during a statement, and so while it waits for a lock.
    fn clock(&self, manual_time: Option<i64>) -> Sql {
        in_micros("SYSDATE(6)", manual_time)
    }

    fn time_of_scan(&self, manual_time: Option<i64>) -> Sql {
        in_micros("UTC_TIMESTAMP(6)", manual_time)
    }

    fn constant(&self, number: i64) -> Sql {
        sql!("?", number)
    }

    fn takes_statements_at_once(&self) -> bool {
        true
    }

    fn writes_values(&self) -> bool {
        true
    }

    fn write_value(&self, value: Param, statement: &mut Statement) {
        literals::write(&value, &mut statement.text);
    }

    /// Keys are bytes, since every collation that both servers have ignores trailing spaces.
    fn lowers_keys(&self) -> bool {
        false
    }

    fn byte_length(&self, column: &'static str) -> Sql {
        sql!("octet_length(?)", sql!(column))
    }

    fn indexed(&self, column: Indexed) -> &'static str {
        match column {
            Indexed::Job => "job_id",
            Indexed::DueAt | Indexed::DueAtOfReminder => "due_at",
            Indexed::Queue => "queue",
            Indexed::GroupOfDue => "due_grp",
            Indexed::GroupOfReady => "ready_grp",
        }
    }

    fn use_index(&self, index: &str) -> Sql {
        sql!(format!("FORCE INDEX ({index})"))
    }

    /// With `IS NOT NULL`, it would read them all.
    fn least(&self, table: &str, column: &str) -> Sql {
        sql!(format!("(SELECT min({column}) FROM {table})"))
    }

    /// No index is searched for a comparison of rows.
    fn compare_in_order(&self, columns: Vec<String>, operator: &'static str, values: Vec<Param>) -> Sql {
        let strictly = operator.trim_end_matches('=');
        let mut pairs = columns.into_iter().zip(values).rev();
        let last = pairs.next().map(|(column, value)| sql!(format!("{column} {operator} ?"), value));
        pairs.fold(last.unwrap_or_default(), |rest, (column, value)| {
            sql!(format!("({column} {strictly} ? OR ({column} = ? AND ?))"), value.clone(), value, rest)
        })
    }

    fn walks_indexes(&self) -> bool {
        false
    }

    fn begin(&self, mode: Mode) -> Sql {
        let (statements, block) = if mode.writes() {
            (["START TRANSACTION", id_blocks::TAKE], id_blocks::TAKEN)
        } else {
            let snapshot = "START TRANSACTION READ ONLY, WITH CONSISTENT SNAPSHOT";
            (["SET TRANSACTION ISOLATION LEVEL REPEATABLE READ", snapshot], "0")
        };
        let [first, second] = statements.map(|statement| sql!(statement));
        let now = sql!("SELECT ? AS now, ? AS id_block", Piece::Clock, sql!(block));
        Sql::in_turn([sql!(session::for_transaction(self, mode)), first, second, now])
    }

    fn end(&self, ending: &'static str) -> Sql {
        Sql::in_turn([sql!(ending), sql!(session::between_transactions(self))])
    }

    fn lone_read(&self, query: Sql) -> Sql {
        query
    }

    fn select_and_lock(&self, query: Locking) -> Sql {
        locks::select_and_lock(self, query)
    }

    fn scan_and_lock_jobs(&self, scan: JobScan) -> Sql {
        locks::scan_and_lock_jobs(scan)
    }

    fn lock_name(&self, name: &str, sharing: Sharing) -> Sql {
        locks::lock_name(name, sharing)
    }

    fn notify(&self, _: &str) -> Sql {
        Sql::default()
    }

    fn among(&self, column: &'static str, list: Param) -> Sql {
        if list.is_an_empty_list() { sql!("false") } else { sql!("? IN (?)", sql!(column), list) }
    }

    /// Planning a statement takes far longer than finding a row, so the names of one number share a statement.
    fn for_each_named(&self, mut pairs: Vec<(i64, &str)>, query: &dyn Fn(Sql, Sql) -> Sql) -> Sql {
        pairs.sort_unstable();
        let parts = pairs.chunk_by(|one, next| one.0 == next.0).flat_map(|same| same.chunks(NAMES_IN_A_STATEMENT));
        Sql::in_turn(parts.map(|part| {
            let names = Sql::values(part.iter().map(|&(_, name)| name.into()).collect());
            query(sql!("?", part[0].0), sql!("IN (?)", names))
        }))
    }

    fn insert(&self, table: Table, rows: Vec<Vec<Param>>) -> Sql {
        writes::insert(table, &rows)
    }

    fn upsert(&self, table: Table, rows: Vec<Vec<Param>>) -> Sql {
        writes::upsert(table, &rows)
    }

    fn insert_new(&self, table: Table, query: Sql) -> Sql {
        let (name, key) = (table.name, table.key[0]);
        let insertion = writes::insert_into(name, table.columns);
        sql!(format!("{insertion} ? ON DUPLICATE KEY UPDATE {name}.{key} = {name}.{key}"), query)
    }

    fn insert_for_each(&self, table: Table, lists: Vec<Vec<Param>>, query: QueryOf<'_>) -> Sql {
        self.for_each(lists, &|values| sql!(writes::insert_into(table.name, table.columns)).then(query(values)))
    }

    fn update_returning(&self, table: Table, assignments: Sql, condition: Sql, columns: Sql) -> Sql {
        Sql::in_turn([
            sql!("UPDATE ? SET ? WHERE ?", sql!(table.name), assignments, condition.clone()),
            sql!("SELECT ? FROM ? WHERE ?", columns, sql!(table.name), condition),
        ])
    }

    fn delete_by_key(&self, table: Table, keys: Param) -> Sql {
        writes::delete(table, &Vec::from_iter(keys.into_elements().into_iter().map(|key| vec![key])))
    }

    fn deletes_in_one_step(&self) -> bool {
        false
    }

    fn delete_rows(&self, table: Table, keys: Vec<Vec<Param>>) -> Sql {
        writes::delete(table, &keys)
    }

    fn latest_migration(&self) -> i64 {
        MIGRATIONS.iter().last().map_or(0, |migration| migration.version)
    }

    fn latest_id_block(&self) -> Sql {
        sql!("SELECT id AS latest FROM id_blocks ORDER BY id DESC LIMIT 1")
    }

    fn pass_id_blocks(&self, latest: i64) -> Sql {
        sql!("INSERT INTO id_blocks VALUES (?) ON DUPLICATE KEY UPDATE id = id", latest)
    }

    fn classify(&self, error: &(dyn DatabaseError + 'static)) -> Option<Error> {
        errors::classify(error)
    }
}
