//! Stepping from each group or queue to the next, for a database whose queries cannot
//! [walk an index](crate::db::Dialect::walks_indexes).
//!
//! A step reads a short run of the index and then jumps past the last group or queue in it. So small ones share a round
//! trip, and a large one costs one however long it is.

use jiff::Timestamp;

use crate::{
    QueueHead, QueueId, Result, Store,
    db::{Indexed, Piece, Tx, compare_in_order},
    turns::{DueRows, GroupHeads},
};

const ROWS_OF_A_STEP: usize = 100;
/// It is part of a transaction that others may be waiting for.
const STEPS_THROUGH_GROUPS: usize = 32;

/// How far a walk through the queues goes.
#[derive(Clone, Copy)]
pub(crate) struct Reach {
    pub queues: usize,
    pub of_a_group: usize,
    /// To the next group.
    pub goes_on: bool,
}

impl Tx {
    pub(crate) async fn step_through_groups(&mut self, due: DueRows, mut from: i64, most: usize) -> Result<GroupHeads> {
        let mut heads = Vec::<(i64, Option<Timestamp>)>::new();
        let group = Indexed::GroupOfDue;
        for _ in 0..STEPS_THROUGH_GROUPS {
            let step = "SELECT ? AS grp, due_at FROM ? t ? WHERE ? >= ? ORDER BY ?, due_at LIMIT ?";
            let (table, index) = (sql!(due.table), Piece::UseIndex(due.index));
            let rows = self.rows(sql!(step, group, table, index, group, from, group, ROWS_OF_A_STEP)).await?;
            for row in &rows {
                heads.push((row.get("grp")?, row.get("due_at")?));
            }
            heads.dedup_by_key(|(group, _)| *group);
            match heads.last().and_then(|(group, _)| group.checked_add(1)) {
                _ if heads.len() >= most => break,
                Some(next) if rows.len() == ROWS_OF_A_STEP => from = next,
                _ => return Ok(GroupHeads { heads, is_cut: false }),
            }
        }
        heads.truncate(most);
        Ok(GroupHeads { heads, is_cut: true })
    }
}

impl Store {
    pub(crate) async fn step_through_queues(&self, start: QueueId, reach: Reach) -> Result<Vec<QueueHead>> {
        let group = self.dialect().indexed(Indexed::GroupOfReady);
        let mut rest = compare_in_order(&[group, "queue"], ">=", vec![start.group.into(), start.queue.into()]);
        let mut heads = Vec::<QueueHead>::new();
        let mut of_last_group = 0;
        loop {
            let step = format!(
                "SELECT {group} AS grp, queue, ready_at FROM executions e ? WHERE ? ORDER BY {group}, queue, ready_at LIMIT ?"
            );
            let index = Piece::UseIndex("executions_ready_by_group");
            let rows = self.lone_read(sql!(step, index, rest, ROWS_OF_A_STEP)).await?;
            for row in &rows {
                let id = QueueId { group: row.get("grp")?, queue: row.get("queue")? };
                if heads.len() == reach.queues || (id.group != start.group && !reach.goes_on) {
                    return Ok(heads);
                }
                let last = heads.last().map(|head| head.id);
                if last.is_none_or(|last| last.group != id.group) {
                    of_last_group = 0;
                }
                if last != Some(id) && of_last_group < reach.of_a_group {
                    heads.push(QueueHead { id, ready_at: row.get("ready_at")? });
                    of_last_group += 1;
                }
            }
            let Some(last) = heads.last().filter(|_| rows.len() == ROWS_OF_A_STEP) else { return Ok(heads) };
            let passed = if of_last_group == reach.of_a_group { i64::MAX } else { last.id.queue };
            rest = compare_in_order(&[group, "queue"], ">", vec![last.id.group.into(), passed.into()]);
        }
    }
}
