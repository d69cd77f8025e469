//! How keys and groups are stored, so that a query can find a group's rows.

use horolog_core::{access::Scope, execution::ExecutionId, key::Key, route::digest};

use crate::db::{Sql, among, compare_in_order};

/// From its stored form, `GROUP/NAME`.
pub(crate) fn read_key(text: &str) -> Key {
    let (group, name) = text.split_once('/').unwrap_or_default();
    Key::new(group, name)
}

/// What the column `grp` holds.
pub(crate) fn group_digest(group: &str) -> i64 {
    digest([group])
}

/// Narrows a query of a table that has `grp`.
pub(crate) fn within_scope(query: Sql, scope: &Scope) -> Sql {
    let digests: Vec<_> = scope.0.iter().map(|group| group_digest(group)).collect();
    match digests[..] {
        [] => query,
        // Only an equality lets the index give the order too.
        [only] => query.then(sql!("AND grp = ?", only)),
        _ => query.then(sql!("AND ?", among("grp", digests))),
    }
}

/// A condition on a table that has `due_at` and `id`, in the order of executions.
pub(crate) fn compare_to_execution(operator: &'static str, id: ExecutionId) -> Sql {
    compare_in_order(&["due_at", "id"], operator, vec![id.due_at.into(), id.number.into()])
}

/// A condition on a table of definitions that has the alias `d`.
pub(crate) fn key_begins_with(text: &str) -> Sql {
    sql!("d.key >= ? AND d.key < ?", text, format!("{text}{}", char::MAX))
}

/// The keys of a group lie strictly between these two.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct GroupRange {
    pub prefix: String,
    pub end: String,
}

impl GroupRange {
    pub fn of(group: &str) -> Self {
        // `0` is the character after `/`.
        Self { prefix: format!("{group}/"), end: format!("{group}0") }
    }

    /// A condition on a table of definitions that has the alias `d`.
    pub fn contains_key(&self) -> Sql {
        sql!("d.key > ? AND d.key < ?", &*self.prefix, &*self.end)
    }
}
