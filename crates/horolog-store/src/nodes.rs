//! The record of when each node was in touch with the database. No rule depends on it: it serves `status` and `why`.

use horolog_core::{
    instant::minus,
    stored::Id,
    why::{Uptime, Uptimes},
};
use horolog_schedule::Length;
use jiff::Timestamp;

use crate::{
    Result, Store,
    batch::rows::cells,
    db::{Mode, Table, Tx},
};

const NODES: Table =
    Table { name: "nodes", columns: "id, up_since, seen_at, skew, standby, stopped, name, version", key: 1 };

/// A node beats every second. A longer silence than this is a break.
pub(crate) const LONGEST_SILENCE: Length = Length::from_secs(3);

#[derive(Clone, Debug)]
pub struct NodeInfo {
    pub name: String,
    pub version: String,
    pub standby: bool,
}

/// What a beat learns of the housekeeping that is due.
#[derive(Clone, Copy, Debug)]
pub struct Pulse {
    pub now: Timestamp,
    pub up_since: Timestamp,
    pub next_expiry: Option<Timestamp>,
    pub next_prune: Option<Timestamp>,
    pub has_sweeps: bool,
    pub has_alerts: bool,
    pub next_mailbox: Option<Timestamp>,
    /// The earliest slot that is to be reported if it stays unstarted.
    pub first_watched: Option<Timestamp>,
}

impl Store {
    /// Begins a stretch of uptime.
    pub async fn node_up(&self, node: &NodeInfo) -> Result<Id> {
        transact!(self, Mode::Engine, |tx| async {
            let (id, now) = (tx.cx.ids.take(), tx.cx.now);
            let row = cells![id, now, now, 0_i64, node.standby, false, &*node.name, &*node.version];
            tx.insert(NODES, vec![row]).await.map(|()| id)
        })
    }

    /// Extends the stretch, unless it has been broken. `own_time` is the node's clock.
    pub async fn beat(&self, stretch: Id, own_time: Timestamp) -> Result<Option<Pulse>> {
        // Without parameters it is planned afresh, and so never by the sizes that the tables once had.
        let beat = format!(
            "UPDATE nodes SET seen_at = CLOCK(), skew = {} - CLOCK() WHERE id = {stretch} AND seen_at > CLOCK() - {} \
             RETURNING seen_at, up_since, (SELECT min(expires_at) FROM workers), (SELECT min(prune_at) FROM jobs), \
             (SELECT count(*) FROM sweeps), (SELECT min(id) FROM alerts), (SELECT min(due_at) FROM mailboxes), \
             (SELECT min(due_at) FROM executions WHERE watched = 1)",
            own_time.as_microsecond(),
            LONGEST_SILENCE.as_millis() * 1000,
        );
        let Some(mut row) = self.once(Mode::Engine, || sql!(&*beat)).await?.pop() else { return Ok(None) };
        let (now, up_since, next_expiry, next_prune) = (row.take()?, row.take()?, row.take()?, row.take()?);
        Ok(Some(Pulse {
            now,
            up_since,
            next_expiry,
            next_prune,
            has_sweeps: row.take()?,
            has_alerts: row.take::<Option<Id>>()?.is_some(),
            next_mailbox: row.take()?,
            first_watched: row.take()?,
        }))
    }

    pub async fn node_down(&self, stretch: Id) -> Result<()> {
        let stop = || sql!("UPDATE nodes SET stopped = 1, seen_at = CLOCK() WHERE id = ?", stretch);
        self.once(Mode::Engine, stop).await.map(drop)
    }
}

impl Tx {
    pub(crate) fn live_since(&self) -> Timestamp {
        minus(self.cx.now, LONGEST_SILENCE)
    }

    pub(crate) async fn all_on_standby(&mut self) -> Result<bool> {
        let live = sql!("SELECT min(standby) FROM nodes WHERE stopped = 0 AND seen_at > ?", self.live_since());
        Ok(self.only_row(live).await?.take::<Option<bool>>()?.unwrap_or(false))
    }

    /// The stretches that cover an instant, and their neighbours.
    pub(crate) async fn uptimes_around(&mut self, instant: Timestamp) -> Result<Uptimes> {
        let select = "SELECT up_since, seen_at, standby, stopped FROM nodes";
        let from = minus(instant, LONGEST_SILENCE);
        let mut rows =
            self.rows(sql!(format!("{select} WHERE seen_at >= ? ORDER BY up_since LIMIT 200"), from)).await?;
        let before = format!("{select} WHERE seen_at < ? AND standby = 0 ORDER BY seen_at DESC LIMIT 1");
        rows.extend(self.rows(sql!(before, from)).await?);
        let uptime = |mut row: crate::db::Row| {
            let (since, seen_at, standby, stopped): (_, Timestamp, _, bool) =
                (row.take()?, row.take()?, row.take()?, row.take()?);
            let live = !stopped && seen_at > self.live_since();
            Ok(Uptime { since, until: if live { self.cx.now } else { seen_at }, standby })
        };
        rows.into_iter().map(uptime).collect::<Result<_>>().map(Uptimes)
    }
}
