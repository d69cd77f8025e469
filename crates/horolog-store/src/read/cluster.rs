//! The state of the whole cluster.

use std::collections::HashMap;

use horolog_core::{
    instant::minus,
    route::{Need, Offer},
    stored::Id,
};
use horolog_schedule::Length;
use jiff::{SignedDuration, Timestamp};

use crate::{
    NodeInfo, QueueId, Result, Store,
    db::{Mode, Row, Tx},
};

pub(super) const OVERDUE_AFTER: Length = Length::from_secs(5);
const WORKERS_SHOWN: usize = 1_000;
const TROUBLES_SHOWN: usize = 100;

#[derive(Clone, Debug, Default)]
pub struct ClusterStatus {
    pub now: Timestamp,
    pub nodes: Vec<NodeStatus>,
    pub workers: Vec<WorkerStatus>,
    pub worker_count: u64,
    pub overdue: u64,
    pub oldest_overdue: Option<Timestamp>,
    pub running: u64,
    pub waiting: u64,
    pub backlogs: Vec<Backlog>,
    /// Triggers' keys, each with what is wrong.
    pub problems: Vec<(String, String)>,
}

#[derive(Clone, Debug)]
pub struct NodeStatus {
    pub id: Id,
    pub info: NodeInfo,
    pub up_since: Timestamp,
    pub skew: SignedDuration,
}

#[derive(Clone, Debug)]
pub struct WorkerStatus {
    pub id: Id,
    pub name: String,
    pub node: String,
    pub offer: Offer,
    pub expires_at: Timestamp,
    pub running: u32,
}

/// The executions that wait only for a worker, and need the same.
#[derive(Clone, Debug)]
pub struct Backlog {
    pub need: Need,
    pub count: u64,
    pub oldest: Timestamp,
    pub offered: bool,
}

impl Store {
    pub async fn status(&self) -> Result<ClusterStatus> {
        transact!(self, Mode::Read, |tx| tx.status())
    }
}

fn node(mut row: Row) -> Result<NodeStatus> {
    let (id, up_since, skew) = (row.take()?, row.take()?, SignedDuration::from_micros(row.take()?));
    Ok(NodeStatus {
        id,
        up_since,
        skew,
        info: NodeInfo { name: row.take()?, version: row.take()?, standby: row.take()? },
    })
}

fn worker(mut row: Row) -> Result<WorkerStatus> {
    let (id, name, node) = (row.take()?, row.take()?, row.take()?);
    Ok(WorkerStatus { id, name, node, offer: row.json()?, expires_at: row.take()?, running: row.take()? })
}

impl Tx {
    async fn status(&mut self) -> Result<ClusterStatus> {
        let now = self.cx.now;
        let nodes = "SELECT id, up_since, skew, name, version, standby FROM nodes WHERE stopped = 0 AND seen_at > ? ORDER BY name, id";
        let nodes = self.rows(sql!(nodes, self.live_since())).await?.into_iter().map(node).collect::<Result<_>>()?;
        let workers = "SELECT id, name, node, offer, expires_at, (SELECT count(*) FROM executions WHERE worker_id = w.id) \
                       FROM workers w WHERE expires_at > ? ORDER BY name, id LIMIT ?";
        let workers =
            self.rows(sql!(workers, now, WORKERS_SHOWN)).await?.into_iter().map(worker).collect::<Result<_>>()?;
        let problems = "SELECT d.key, t.problem FROM triggers t JOIN trigger_definitions d ON d.id = t.id \
                        WHERE t.problem IS NOT NULL ORDER BY t.id LIMIT ?";
        let problems = self.rows(sql!(problems, TROUBLES_SHOWN)).await?.into_iter();
        let problems = problems.map(|mut row| Ok((row.take()?, row.take()?))).collect::<Result<_>>()?;
        let overdue = "SELECT count(*), min(due_at), (SELECT count(*) FROM workers WHERE expires_at > ?) \
                       FROM triggers WHERE due_at < ?";
        let mut overdue = self.only_row(sql!(overdue, now, minus(now, OVERDUE_AFTER))).await?;
        let mut live =
            self.only_row(sql!("SELECT count(worker_id), count(*) - count(worker_id) FROM executions")).await?;
        Ok(ClusterStatus {
            now,
            nodes,
            workers,
            overdue: overdue.take()?,
            oldest_overdue: overdue.take()?,
            worker_count: overdue.take()?,
            running: live.take()?,
            waiting: live.take()?,
            backlogs: self.backlogs().await?,
            problems,
        })
    }

    /// Oldest first.
    async fn backlogs(&mut self) -> Result<Vec<Backlog>> {
        let queues = "SELECT queue, count(*), min(ready_at) FROM executions WHERE ready_at <= ? GROUP BY queue ORDER BY 3 LIMIT ?";
        let mut rows = self.rows(sql!(queues, self.cx.now, TROUBLES_SHOWN)).await?;
        let ids = rows.iter_mut().map(Row::take).collect::<Result<Vec<QueueId>>>()?;
        let mut queues: HashMap<_, _> = self.describe_queues(&ids).await?;
        let (offers, mut backlogs) = (self.offers().await?, Vec::<Backlog>::new());
        for (id, mut row) in ids.iter().zip(rows) {
            let (Some(queue), count, oldest) = (queues.remove(id), row.take()?, row.take()?) else { continue };
            let offered = offers.iter().any(|offer| offer.meets(&queue.need));
            match backlogs.iter_mut().find(|backlog| backlog.need == queue.need) {
                Some(backlog) => backlog.count += count,
                None => backlogs.push(Backlog { need: queue.need, count, oldest, offered }),
            }
        }
        Ok(backlogs)
    }
}
