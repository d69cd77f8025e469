//! Queries that lock. A [`Dialect`](super::Dialect) is given their parts, since databases differ in which rows a plain
//! `FOR UPDATE` would lock on its way.

use super::{Sql, Table};

/// How a query locks the rows that it reads, until its transaction ends.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Lock {
    Wait,
    /// It leaves out the rows that somebody else has locked.
    Skip,
    /// Others may update the rows, but not delete them or change a unique column.
    KeepKeys,
    KeepKeysOrSkip,
}

/// A query of one table, which locks the rows that it gives and no others.
#[derive(Clone, Debug)]
pub(crate) struct Locking {
    pub table: Table,
    pub alias: &'static str,
    pub columns: Sql,
    pub condition: Sql,
    /// An `ORDER BY` clause, or nothing.
    pub order: Sql,
    /// With the index that gives that order.
    pub limit: Option<(usize, &'static str)>,
    pub lock: Lock,
}

impl Lock {
    /// The table has the alias `t`.
    pub fn rows(self, table: Table, columns: Sql, condition: Sql) -> Locking {
        Locking { table, alias: "t", columns, condition, order: Sql::default(), limit: None, lock: self }
    }
}

impl Locking {
    #[must_use]
    pub fn in_order(self, order: Sql) -> Self {
        Self { order: sql!("ORDER BY ?", order), ..self }
    }

    /// Only the first so many that it can lock, in an order that the index has.
    #[must_use]
    pub fn first(self, limit: usize, order: Sql, index: &'static str) -> Self {
        Self { limit: Some((limit, index)), ..self.in_order(order) }
    }

    /// As a plain query, without its lock.
    pub(super) fn into_select(self) -> Sql {
        let Self { table, alias, columns, condition, order, limit, .. } = self;
        let limit = limit.map(|(limit, _)| sql!("LIMIT ?", limit)).unwrap_or_default();
        sql!("SELECT ? FROM ? ? WHERE ? ? ?", columns, sql!(table.name), sql!(alias), condition, order, limit)
    }
}

/// A query that finds triggers or executions, locks only their jobs' rows, and skips those whose job is locked.
#[derive(Clone, Debug)]
pub(crate) struct JobScan {
    /// It has the alias `p`, for part. The job's row has `j`.
    pub table: &'static str,
    /// It serves the condition and gives the order.
    pub index: &'static str,
    /// Of the part, only `id` and `job_id`.
    pub columns: Sql,
    pub condition: Sql,
    /// An `ORDER BY` clause, or nothing.
    pub order: Sql,
    pub limit: Sql,
}

impl JobScan {
    /// As a plain join, without its lock.
    pub(super) fn into_join(self) -> Sql {
        let Self { table, columns, condition, order, limit, .. } = self;
        let template = "SELECT ? FROM ? p JOIN jobs j ON j.id = p.job_id WHERE ? ? LIMIT ?";
        sql!(template, columns, sql!(table), condition, order, limit)
    }
}
