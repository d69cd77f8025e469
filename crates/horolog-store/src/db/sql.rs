//! SQL that belongs to no one database.
//!
//! It is a list of pieces: text that every database reads alike, values, and the things on which databases differ. A
//! [`Dialect`] spells out the last kind when a statement is sent. Nothing ever edits text that has been written.

use std::borrow::Cow;

use super::{Dialect, Element, Indexed, JobScan, Locking, Param};

/// Fills each `?` with a value, another [`Sql`] or any other [`Piece`]:
/// `sql!("SELECT id FROM workers WHERE ? AND expires_at > ?", among("id", ids), now)`.
macro_rules! sql {
    ($template:expr $(, $piece:expr)* $(,)?) => {
        $crate::db::Sql::fill($template.into(), vec![$($crate::db::Piece::from($piece)),*])
    };
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Sql(Vec<Piece>);

#[derive(Clone, Debug)]
pub(crate) enum Piece {
    Text(Cow<'static, str>),
    Value(Param),
    Nested(Sql),
    /// What follows is another statement.
    NextStatement,
    /// See [`Sql::at_once`].
    AtOnce(Vec<Sql>),
    /// The database's time, in microseconds.
    Clock,
    /// A number that is written into the text. A statement without parameters is planned afresh each time.
    Constant(i64),
    /// The size of a column's text.
    ByteLength(&'static str),
    Among {
        column: &'static str,
        list: Param,
    },
    Columns {
        alias: &'static str,
        names: &'static [&'static str],
    },
    /// The clock, as an index can be searched for it.
    TimeOfScan,
    Indexed(Indexed),
    /// It follows a table's alias.
    UseIndex(&'static str),
    Least {
        table: &'static str,
        column: &'static str,
    },
    InOrder {
        columns: Vec<String>,
        operator: &'static str,
        values: Vec<Param>,
    },
    Locking(Box<Locking>),
    JobScan(Box<JobScan>),
}

/// What is sent in one round trip, as one database takes it.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Statement {
    pub text: String,
    pub params: Vec<Param>,
    /// Where [values are written](Dialect::writes_values): for each statement of the text, whether it ends an answer.
    pub ends_answer: Vec<bool>,
}

/// Statements share a message up to about this size.
const MESSAGE_BYTES: usize = 1 << 20;

/// The least value of an indexed column, or NULL.
pub(crate) fn least(table: &'static str, column: &'static str) -> Piece {
    Piece::Least { table, column }
}

/// Compares columns with values as an index orders them, by the first pair that differs. The operator is `<`, `<=`, `>`
/// or `>=`.
pub(crate) fn compare_in_order(columns: &[impl ToString], operator: &'static str, values: Vec<Param>) -> Sql {
    sql!("?", Piece::InOrder { columns: columns.iter().map(ToString::to_string).collect(), operator, values })
}

/// The condition that a column has one of the values.
pub(crate) fn among<T: Element>(column: &'static str, values: impl IntoIterator<Item = T>) -> Sql {
    sql!("?", Piece::Among { column, list: T::list(values.into_iter()) })
}

impl Sql {
    pub fn fill(template: Cow<'static, str>, fillings: Vec<Piece>) -> Self {
        let texts: Vec<Cow<'static, str>> = match template {
            Cow::Borrowed(template) => template.split('?').map(Cow::Borrowed).collect(),
            Cow::Owned(template) => template.split('?').map(|text| text.to_owned().into()).collect(),
        };
        assert_eq!(texts.len(), fillings.len() + 1, "each `?` takes one filling: {texts:?}");
        let mut pieces = Vec::with_capacity(2 * texts.len());
        let mut fillings = fillings.into_iter();
        for text in texts {
            pieces.push(Piece::Text(text));
            pieces.extend(fillings.next());
        }
        Self(pieces)
    }

    /// Text in which a `?` is no place for a filling.
    pub(super) fn verbatim(text: String) -> Self {
        Self(vec![Piece::Text(text.into())])
    }

    /// With a separator between each two.
    pub fn join(parts: impl IntoIterator<Item = Self>, separator: &'static str) -> Self {
        Self::separated(parts, &Piece::Text(separator.into()))
    }

    /// With a comma between each two.
    pub fn values(values: Vec<Param>) -> Self {
        let pieces = values.into_iter().flat_map(|value| [Piece::Text(", ".into()), Piece::Value(value)]);
        Self(pieces.skip(1).collect())
    }

    /// Statements that run one after another. Their rows come as one answer.
    pub fn in_turn(statements: impl IntoIterator<Item = Self>) -> Self {
        Self::separated(statements, &Piece::NextStatement)
    }

    /// Statements that run one after another and travel in one round trip, for a database that
    /// [takes that](Dialect::takes_statements_at_once). They can have no parameters, so their values are written into the
    /// text, and must all be numbers.
    pub fn at_once(statements: Vec<Self>) -> Self {
        Self(vec![Piece::AtOnce(statements)])
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn separated(parts: impl IntoIterator<Item = Self>, separator: &Piece) -> Self {
        let mut pieces = Vec::new();
        for part in parts {
            if !pieces.is_empty() {
                pieces.push(separator.clone());
            }
            pieces.push(Piece::Nested(part));
        }
        Self(pieces)
    }

    #[must_use]
    pub fn then(mut self, more: Self) -> Self {
        self.0.push(Piece::Text(" ".into()));
        self.0.extend(more.0);
        self
    }

    /// Adds a condition with one `?`, if there is something to fill it with.
    #[must_use]
    pub fn and(self, condition: &'static str, filling: Option<impl Into<Piece>>) -> Self {
        match filling {
            Some(filling) => self.then(sql!("AND ?", sql!(condition, filling.into()))),
            None => self,
        }
    }

    /// `manual_time` stands in for the database's clock.
    pub fn into_statements(self, dialect: &dyn Dialect, manual_time: Option<i64>) -> Vec<Statement> {
        let mut writer =
            Writer { dialect, manual_time, writes_numbers: false, finished: Vec::new(), current: Statement::default() };
        writer.write(self);
        writer.end_answer();
        writer.finished
    }
}

struct Writer<'a> {
    dialect: &'a dyn Dialect,
    manual_time: Option<i64>,
    /// Into the text, in place of parameters.
    writes_numbers: bool,
    finished: Vec<Statement>,
    current: Statement,
}

impl Writer<'_> {
    fn write(&mut self, sql: Sql) {
        for piece in sql.0 {
            match piece {
                Piece::Text(text) => self.current.text.push_str(&text),
                Piece::Value(param) if self.writes_numbers => self.write_numbers(param),
                Piece::Value(param) => self.dialect.write_value(param, &mut self.current),
                Piece::Nested(sql) => self.write(sql),
                Piece::NextStatement => {
                    assert!(!self.writes_numbers, "each of the statements that travel at once gives one answer");
                    self.end_statement();
                }
                Piece::AtOnce(statements) if self.dialect.writes_values() => {
                    for statement in statements {
                        self.write(statement);
                        self.end_answer();
                    }
                }
                Piece::AtOnce(statements) => {
                    self.writes_numbers = true;
                    self.write(Sql::join(statements, "; "));
                    self.writes_numbers = false;
                }

                Piece::Clock => self.write(self.dialect.clock(self.manual_time)),
                Piece::Constant(number) => self.write(self.dialect.constant(number)),
                Piece::ByteLength(column) => self.write(self.dialect.byte_length(column)),
                Piece::Among { column, list } => self.write(self.dialect.among(column, list)),
                Piece::Columns { alias, names } => {
                    for (index, name) in names.iter().enumerate() {
                        self.current.text.extend([if index == 0 { "" } else { ", " }, alias, ".", name]);
                    }
                }
                Piece::TimeOfScan => self.write(self.dialect.time_of_scan(self.manual_time)),
                Piece::Indexed(column) => self.current.text.push_str(self.dialect.indexed(column)),
                Piece::UseIndex(index) => self.write(self.dialect.use_index(index)),
                Piece::Least { table, column } => self.write(self.dialect.least(table, column)),
                Piece::InOrder { columns, operator, values } => {
                    self.write(self.dialect.compare_in_order(columns, operator, values));
                }
                Piece::Locking(query) => self.write(self.dialect.select_and_lock(*query)),
                Piece::JobScan(scan) => self.write(self.dialect.scan_and_lock_jobs(*scan)),
            }
        }
    }

    fn write_numbers(&mut self, param: Param) {
        match param {
            Param::Int(Some(number)) => self.write(self.dialect.constant(number)),
            Param::Ints(numbers) => self.write(self.dialect.constants(numbers.into_iter().flatten().collect())),
            _ => panic!("only numbers may be written into a statement: {}", self.current.text),
        }
    }

    fn end_statement(&mut self) {
        if self.current.text.is_empty() {
            return;
        }
        let mut statement = std::mem::take(&mut self.current);
        if self.dialect.writes_values() {
            if let Some(message) = self.finished.last_mut()
                && message.text.len() + statement.text.len() < MESSAGE_BYTES
            {
                message.text.extend(["; ", &statement.text]);
                return message.ends_answer.push(false);
            }
            statement.ends_answer.push(false);
        }
        self.finished.push(statement);
    }

    fn end_answer(&mut self) {
        self.end_statement();
        if let Some(ends_answer) = self.finished.last_mut().and_then(|message| message.ends_answer.last_mut()) {
            *ends_answer = true;
        }
    }
}

impl<T: Into<Param>> From<T> for Piece {
    fn from(value: T) -> Self {
        Self::Value(value.into())
    }
}

impl From<Sql> for Piece {
    fn from(sql: Sql) -> Self {
        Self::Nested(sql)
    }
}

impl From<Indexed> for Piece {
    fn from(column: Indexed) -> Self {
        Self::Indexed(column)
    }
}

impl From<Locking> for Sql {
    fn from(query: Locking) -> Self {
        Self(vec![Piece::Locking(Box::new(query))])
    }
}

impl From<JobScan> for Sql {
    fn from(scan: JobScan) -> Self {
        Self(vec![Piece::JobScan(Box::new(scan))])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        db::{Lock, TableRow, mysql::MYSQL, postgres::PostgresDialect, sqlite::SqliteDialect},
        tables::AlertRow,
    };

    fn texts(sql: Sql, dialect: &dyn Dialect) -> Vec<String> {
        sql.into_statements(dialect, Some(7)).into_iter().map(|statement| statement.text).collect()
    }

    #[test]
    fn each_dialect_spells_lists_locks_and_parameters_its_own_way() {
        let condition = sql!("? AND b > ?", among("id", [1_i64, 2]), "x");
        let query = Sql::from(Lock::Wait.rows(AlertRow::TABLE, sql!("a"), condition));

        assert_eq!(
            texts(query.clone(), &PostgresDialect),
            ["SELECT a FROM alerts t WHERE id = ANY($1) AND b > $2   FOR UPDATE"]
        );
        assert_eq!(
            texts(query, &SqliteDialect),
            ["SELECT a FROM alerts t WHERE id IN (SELECT value FROM json_each(?)) AND b > ?  "]
        );
    }

    #[test]
    fn written_values_share_messages_of_a_limited_size_and_keep_their_answers_apart() {
        let large = "x".repeat(MESSAGE_BYTES);
        let first = Sql::in_turn([sql!("DO ?", 1_i64), Sql::default(), sql!("SELECT ?", r"it's \ ?")]);
        let second = Sql::in_turn([sql!("SELECT 2"), sql!("SELECT ?", &*large)]);

        let messages = Sql::at_once(vec![first, second]).into_statements(&MYSQL, None);

        assert_eq!(messages[0].text, r"DO 1; SELECT 'it''s \\ ?'; SELECT 2");
        let ends: Vec<_> = messages.iter().map(|message| &message.ends_answer[..]).collect();
        assert_eq!(ends, [&[false, true, false][..], &[true]]);
    }

    #[test]
    fn a_value_never_reaches_the_text_and_each_statement_has_its_own() {
        let statements = Sql::in_turn([sql!("SELECT ?", "? FOR UPDATE"), sql!("SELECT ?", 2_i64)]);

        assert_eq!(
            statements.into_statements(&PostgresDialect, None),
            [
                Statement { text: "SELECT $1".into(), params: vec!["? FOR UPDATE".into()], ends_answer: Vec::new() },
                Statement { text: "SELECT $1".into(), params: vec![2_i64.into()], ends_answer: Vec::new() },
            ]
        );
    }

    #[test]
    fn statements_that_travel_at_once_have_their_numbers_in_the_text() {
        let both =
            Sql::at_once(vec![sql!("SELECT ?", -2_i64), sql!("SELECT a FROM t WHERE ?", among("id", [1_i64, 2]))]);

        assert_eq!(
            texts(both, &PostgresDialect),
            ["SELECT CAST('-2' AS bigint); SELECT a FROM t WHERE id = ANY((SELECT '{1,2}'::bigint[])::bigint[])"]
        );
    }

    #[test]
    #[should_panic(expected = "only numbers may be written into a statement")]
    fn text_never_travels_that_way() {
        texts(Sql::at_once(vec![sql!("SELECT ?", "'; DROP TABLE jobs; --")]), &PostgresDialect);
    }

    #[test]
    #[should_panic(expected = "each `?` takes one filling")]
    fn a_missing_filling_is_loud() {
        sql!("SELECT ?, ?", 1_i64);
    }
}
