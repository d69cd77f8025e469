//! Groups take turns for what is due.
//!
//! That is taken oldest first. While more is due than a batch holds, up to half of each batch is shared among the groups
//! that have any, so that no group waits for another's burst.

use jiff::Timestamp;

use crate::{
    Result,
    db::{Sql, Tx},
};

/// How many groups one batch looks at. The next goes on from there.
const GROUPS_LOOKED_AT: usize = 512;
const GROUPS_SERVED: usize = 64;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct GroupTurns {
    /// The latest batch was full.
    pub is_behind: bool,
    /// The digest from which groups are next served. `None` is the lowest.
    from: Option<i64>,
}

/// A table whose rows fall due, and its index by group.
#[derive(Clone, Copy)]
pub(crate) struct DueRows {
    pub table: &'static str,
    pub index: &'static str,
}

impl DueRows {
    pub const TRIGGERS: Self = Self { table: "triggers", index: "triggers_due_by_group" };
    pub const AGENDA: Self = Self { table: "agenda", index: "agenda_by_group" };
}

pub(crate) struct GroupHeads {
    /// Each group, with when its first row is due.
    pub heads: Vec<(i64, Option<Timestamp>)>,
    /// More groups may follow.
    pub is_cut: bool,
}

/// Steps from each group to the next, so that its cost does not grow with their rows. `due_at + 0` names the index by
/// group, and keeps the planner off the one that all groups share.
fn first_of_each_group(table: &str, from: i64) -> Sql {
    let template = format!(
        "WITH RECURSIVE head (grp, step) AS ( \
            SELECT (SELECT grp FROM {table} WHERE due_at IS NOT NULL AND grp >= ? ORDER BY grp LIMIT 1), 1 \
            UNION ALL \
            SELECT (SELECT grp FROM {table} WHERE due_at IS NOT NULL AND grp > head.grp ORDER BY grp LIMIT 1), step + 1 \
            FROM head WHERE grp IS NOT NULL AND step < ?) \
        SELECT grp, (SELECT due_at FROM {table} t WHERE t.grp = head.grp AND due_at IS NOT NULL ORDER BY due_at + 0 LIMIT 1) \
            AS due_at \
        FROM head WHERE grp IS NOT NULL"
    );
    sql!(template, from, GROUPS_LOOKED_AT)
}

impl Tx {
    /// Up to `limit` of the groups that have something due in the table, and whose turn it is. None if only one has.
    pub(crate) async fn groups_to_serve(
        &mut self,
        rows: DueRows,
        limit: usize,
        turns: &mut GroupTurns,
    ) -> Result<Vec<i64>> {
        self.begin().await?;
        let from = turns.from.take();
        let GroupHeads { heads, is_cut } = self.group_heads(rows, from.unwrap_or(i64::MIN)).await?;
        let due = heads.iter().filter(|(_, due_at)| due_at.is_some_and(|due_at| due_at <= self.cx.now));
        let mut due: Vec<_> = due.map(|&(group, _)| group).collect();
        due.sort_unstable();
        let served = due.len().min(limit).min(GROUPS_SERVED);
        turns.from = match due.get(served) {
            Some(&left_out) => Some(left_out),
            None if is_cut => heads.iter().map(|&(group, _)| group).max(),
            None => None,
        };
        let is_alone = due.len() == 1 && from.is_none() && turns.from.is_none();
        due.truncate(if is_alone { 0 } else { served });
        Ok(due)
    }

    async fn group_heads(&mut self, rows: DueRows, from: i64) -> Result<GroupHeads> {
        if !self.dialect().walks_indexes() {
            return self.step_through_groups(rows, from, GROUPS_LOOKED_AT).await;
        }
        let mut heads = Vec::new();
        for row in self.rows(first_of_each_group(rows.table, from)).await? {
            heads.push((row.get("grp")?, row.get("due_at")?));
        }
        Ok(GroupHeads { is_cut: heads.len() == GROUPS_LOOKED_AT, heads })
    }
}
