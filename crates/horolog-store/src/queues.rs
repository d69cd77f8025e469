//! Finding the queues in which executions wait, at a cost that does not grow with their number or their length.
//!
//! A look steps from each queue to the next, and only so far. It takes the first few queues of each group, and a longer
//! run of one *crowded* group's. The next look goes on from there. So a group with thousands of queues delays only
//! itself.

use std::collections::BTreeMap;

use jiff::Timestamp;

use crate::{
    Result, Store,
    db::{Piece, Sql, least},
    stepping::Reach,
};

/// In each of a look's two parts.
const QUEUES_LOOKED_AT: usize = 256;
/// A group with this many is crowded.
const QUEUES_OF_A_GROUP: usize = 32;
const CROWDED_GROUPS_REMEMBERED: usize = 10_000;
const OVER_GROUPS: Reach = Reach { queues: QUEUES_LOOKED_AT, of_a_group: QUEUES_OF_A_GROUP, goes_on: true };
const WITHIN_A_GROUP: Reach = Reach { queues: QUEUES_LOOKED_AT, of_a_group: QUEUES_LOOKED_AT, goes_on: false };

/// A group has a queue for each handler, set of labels and priority. Both parts are digests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct QueueId {
    pub group: i64,
    pub queue: i64,
}

/// A queue that is not empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct QueueHead {
    pub id: QueueId,
    /// When its first execution is ready.
    pub ready_at: Timestamp,
}

/// What there is to do, and from when.
#[derive(Debug, Default)]
pub struct WorkAhead {
    pub now: Timestamp,
    pub next_due: Option<Timestamp>,
    pub next_on_agenda: Option<Timestamp>,
    pub queues: Vec<QueueHead>,
    /// There are more queues, which later looks will show.
    pub is_partial: bool,
}

/// How far the looks have come.
#[derive(Debug, Default)]
pub struct QueueSearch {
    /// `None` is the lowest.
    from_group: Option<i64>,
    /// Each with the queue from which it is next looked at.
    crowded: BTreeMap<i64, i64>,
    last_crowded: Option<i64>,
}

/// A look's rows are of several parts, which the column `part` tells apart. These two have the time, the next due trigger
/// and the next item of the agenda.
const CLOCK_AND_NEXT_DUE: &str = "SELECT 0 AS part, 0 AS grp, 0 AS queue, ? AS instant, ? AS next_due \
    UNION ALL SELECT 3, 0, 0, 0, (SELECT min(due_at) FROM agenda)";
const BY_GROUP: i64 = 1;
const OF_ONE_GROUP: i64 = 2;
const AGENDA: i64 = 3;

/// The first execution of the first queue that meets the condition.
fn first_where(condition: Sql) -> Sql {
    sql!(
        "(SELECT id FROM executions WHERE ready_at IS NOT NULL AND ? ORDER BY grp, queue + 0, ready_at LIMIT 1)",
        condition
    )
}

fn walk(name: &str, start: Sql, Reach { queues, of_a_group, goes_on }: Reach) -> Sql {
    // Against a bare column, SQLite would not search the index by the expression, and would scan the group instead.
    let in_same_group = first_where(sql!("grp = w.grp AND queue + 0 > w.queue + 0"));
    let in_next_group = if goes_on { first_where(sql!("grp > w.grp")) } else { sql!("NULL") };
    let template = format!(
        "{name} (grp, queue, ready_at, nth, step) AS ( \
            SELECT grp, queue, ready_at, 1, 1 FROM executions WHERE id = ? \
            UNION ALL \
            SELECT e.grp, e.queue, e.ready_at, CASE WHEN e.grp = w.grp THEN w.nth + 1 ELSE 1 END, w.step + 1 \
            FROM {name} w JOIN executions e ON e.id = coalesce(CASE WHEN w.nth < {of_a_group} THEN ? END, ?) \
            WHERE w.step < {queues})"
    );
    sql!(template, first_where(start), in_same_group, in_next_group)
}

fn clock_and_next_due() -> Sql {
    sql!(CLOCK_AND_NEXT_DUE, Piece::Clock, least("triggers", "due_at"))
}

impl QueueSearch {
    /// The crowded group whose turn it is, and from where.
    fn next_crowded(&self) -> Option<QueueId> {
        let later = self.crowded.iter().find(|&(&group, _)| Some(group) > self.last_crowded);
        later.or(self.crowded.iter().next()).map(|(&group, &queue)| QueueId { group, queue })
    }

    fn query(&self) -> Sql {
        let heads = |part: i64, walk: &str| sql!(format!("SELECT {part}, grp, queue, ready_at, NULL FROM {walk}"));
        let start = sql!("grp >= ?", Piece::Constant(self.from_group.unwrap_or(i64::MIN)));
        let mut walks = vec![walk("by_group", start, OVER_GROUPS)];
        let mut selects = vec![clock_and_next_due(), heads(BY_GROUP, "by_group")];
        if let Some(QueueId { group, queue }) = self.next_crowded() {
            let start = sql!("grp = ? AND queue + 0 >= ?", Piece::Constant(group), Piece::Constant(queue));
            walks.push(walk("of_one_group", start, WITHIN_A_GROUP));
            selects.push(heads(OF_ONE_GROUP, "of_one_group"));
        }
        sql!("WITH RECURSIVE ? ?", Sql::join(walks, ", "), Sql::join(selects, " UNION ALL "))
    }

    /// Moves on past what a look has found. Returns whether that was every queue.
    fn advance(&mut self, by_group: &[QueueHead], of_one_group: &[QueueHead]) -> bool {
        let last_if_cut = |walk: &[QueueHead]| {
            if walk.len() == QUEUES_LOOKED_AT { walk.iter().map(|head| head.id).max() } else { None }
        };
        let mut seen_whole = None;
        if let Some(from) = self.next_crowded() {
            self.last_crowded = Some(from.group);
            match last_if_cut(of_one_group) {
                Some(last) => self.crowded.insert(from.group, last.queue),
                // If it is still crowded, the walk over the groups finds that again.
                None => self.crowded.remove(&from.group),
            };
            if from.queue == i64::MIN && !self.crowded.contains_key(&from.group) {
                seen_whole = Some(from.group);
            }
        }
        let mut counts = BTreeMap::<i64, usize>::new();
        for head in by_group {
            *counts.entry(head.id.group).or_default() += 1;
        }
        for (group, _) in counts.into_iter().filter(|&(_, count)| count == QUEUES_OF_A_GROUP) {
            if self.crowded.len() < CROWDED_GROUPS_REMEMBERED {
                self.crowded.entry(group).or_insert(i64::MIN);
            }
        }
        let began_at_lowest = self.from_group.is_none();
        self.from_group = last_if_cut(by_group).map(|last| last.group);
        began_at_lowest && self.from_group.is_none() && self.crowded.keys().all(|&group| Some(group) == seen_whole)
    }
}

impl Store {
    /// Without a search it looks at no queue.
    pub async fn work_ahead(&self, search: Option<&mut QueueSearch>) -> Result<WorkAhead> {
        let is_walked = self.dialect().walks_indexes();
        let query = search.as_ref().filter(|_| is_walked).map_or_else(clock_and_next_due, |search| search.query());
        let mut work_ahead = WorkAhead::default();
        let mut by_group = Vec::new();
        let mut of_one_group = Vec::new();
        for row in self.lone_read(query).await? {
            let id = QueueId { group: row.get("grp")?, queue: row.get("queue")? };
            let instant = row.get("instant")?;
            match row.get("part")? {
                BY_GROUP => by_group.push(QueueHead { id, ready_at: instant }),
                OF_ONE_GROUP => of_one_group.push(QueueHead { id, ready_at: instant }),
                AGENDA => work_ahead.next_on_agenda = row.get("next_due")?,
                _ => {
                    work_ahead.now = instant;
                    work_ahead.next_due = row.get("next_due")?;
                }
            }
        }
        if let Some(search) = search {
            if !is_walked {
                let start = QueueId { group: search.from_group.unwrap_or(i64::MIN), queue: i64::MIN };
                by_group = self.step_through_queues(start, OVER_GROUPS).await?;
                if let Some(start) = search.next_crowded() {
                    of_one_group = self.step_through_queues(start, WITHIN_A_GROUP).await?;
                }
            }
            work_ahead.is_partial = !search.advance(&by_group, &of_one_group);
        }
        work_ahead.queues = [by_group, of_one_group].concat();
        work_ahead.queues.sort_by_key(|head| head.id);
        work_ahead.queues.dedup_by_key(|head| head.id);
        Ok(work_ahead)
    }
}
