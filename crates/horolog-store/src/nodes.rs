//! The record of when each node was in touch with the database. It serves `status` and `why`, the feature gate, and the
//! time that a worker is given to renew its lease.

use horolog_core::{
    feature::{Features, LiveNode},
    ids::{Id, UptimeId},
    instant::minus,
    why::{Uptime, Uptimes},
};
use horolog_schedule::{Length, tzdb};
use jiff::Timestamp;

use crate::{
    Result, Store,
    db::{Mode, Piece, Row, Sql, TableRow, Tx, json, least, parse},
    tables::NodeRow,
};

/// A node beats every second. A longer silence than this is a break.
pub(crate) const LONGEST_SILENCE: Length = Length::from_secs(3);

/// Older stretches are pruned, and nothing is said of outages before then.
pub(crate) const UPTIMES_KEPT: Length = Length::from_secs(90 * 86_400);
const STRETCHES_READ: usize = 10_000;
const SELECT_UPTIME: &str = "SELECT up_since, seen_at, standby, stopped FROM nodes";

const CHORES_DUE: &str = "(SELECT min(expires_at) FROM workers) AS next_expiry, \
    (SELECT min(prune_at) FROM jobs) AS next_prune, \
    coalesce((SELECT min(id) FROM sweeps), (SELECT min(id) FROM later_sweeps)) AS first_sweep, \
    ? AS next_retry, \
    (SELECT min(id) FROM alerts) AS first_alert, \
    (SELECT min(due_at) FROM mailboxes) AS next_mailbox, \
    (SELECT min(due_at) FROM executions WHERE watched = 1) AS first_watched, \
    ? AS next_alarm, \
    (SELECT min(due_at) FROM deadlines) AS next_deadline, \
    (SELECT min(due_at) FROM (SELECT ? AS due_at UNION ALL SELECT ? UNION ALL SELECT ?) ends) AS next_pause_end";
const SOUND_PEERS: &str = "(SELECT count(*) FROM nodes peer \
    WHERE peer.id <> ? AND peer.stalled + peer.standby + peer.stopped = 0 AND peer.seen_at > ?)";

#[derive(Clone, Debug)]
pub struct NodeInfo {
    pub name: String,
    pub version: String,
    pub standby: bool,
    pub features: Features,
}

/// What a beat learns of the housekeeping that is due.
#[derive(Clone, Copy, Debug)]
pub struct ChoresDue {
    pub now: Timestamp,
    pub up_since: Timestamp,
    pub next_expiry: Option<Timestamp>,
    pub next_prune: Option<Timestamp>,
    pub has_sweeps: bool,
    /// When a sweep that was set aside is next tried.
    pub next_retry: Option<Timestamp>,
    pub has_alerts: bool,
    pub next_mailbox: Option<Timestamp>,
    /// The earliest slot that is to be reported if it stays unstarted.
    pub first_watched: Option<Timestamp>,
    pub next_alarm: Option<Timestamp>,
    pub next_deadline: Option<Timestamp>,
    pub next_pause_end: Option<Timestamp>,
    /// This node has stalled, and another that fires has not.
    pub has_sound_peer: bool,
}

impl Store {
    /// Begins a stretch of uptime.
    pub async fn node_up(&self, node: &NodeInfo) -> Result<UptimeId> {
        transact!(self, Mode::Engine, |tx| async {
            let id = tx.cx.ids.take();
            let row = NodeRow {
                id,
                up_since: tx.cx.now,
                seen_at: tx.cx.now,
                skew: 0,
                standby: node.standby,
                stopped: false,
                stalled: false,
                name: node.name.clone(),
                version: node.version.clone(),
                features: Some(json(&node.features)),
                tz_release: Some(tzdb::release()),
            };
            tx.insert(NodeRow::TABLE, vec![row.cells()]).await?;
            Ok(id)
        })
    }

    /// Extends the stretch, unless it has been broken. `own_time` is the node's clock. A node that is `stalled` cannot
    /// fire.
    pub async fn beat(&self, stretch: UptimeId, own_time: Timestamp, stalled: bool) -> Result<Option<ChoresDue>> {
        // Without parameters it is planned afresh, and so never by the sizes that the tables once had.
        let own_time = own_time.as_microsecond();
        let tz_release = tzdb::release();
        let assignments = sql!(
            format!("seen_at = ?, skew = {own_time} - ?, stalled = {}, tz_release = '{tz_release}'", u8::from(stalled)),
            Piece::Clock,
            Piece::Clock
        );
        let live_since = sql!("? - ?", Piece::Clock, Piece::Constant(LONGEST_SILENCE.as_millis() * 1000));
        let is_unbroken = sql!(format!("id = {stretch} AND seen_at > ?"), live_since.clone());
        let sound_peers =
            if stalled { sql!(SOUND_PEERS, Piece::Constant(stretch.number()), live_since) } else { sql!("0") };
        let columns = sql!("seen_at, up_since, ?, ? AS sound_peers", chores_due(), sound_peers);
        let beat = self.dialect().update_returning(NodeRow::TABLE, assignments, is_unbroken, columns);
        let Some(row) = self.once(Mode::Engine, beat).await?.pop() else { return Ok(None) };
        Ok(Some(ChoresDue {
            now: row.get("seen_at")?,
            up_since: row.get("up_since")?,
            next_expiry: row.get("next_expiry")?,
            next_prune: row.get("next_prune")?,
            has_sweeps: row.get::<Option<i64>>("first_sweep")?.is_some(),
            next_retry: row.get("next_retry")?,
            has_alerts: row.get::<Option<i64>>("first_alert")?.is_some(),
            next_mailbox: row.get("next_mailbox")?,
            first_watched: row.get("first_watched")?,
            next_alarm: row.get("next_alarm")?,
            next_deadline: row.get("next_deadline")?,
            next_pause_end: row.get("next_pause_end")?,
            has_sound_peer: row.get("sound_peers")?,
        }))
    }

    pub async fn node_down(&self, stretch: UptimeId) -> Result<()> {
        let stop = sql!("UPDATE nodes SET stopped = 1, seen_at = ? WHERE id = ?", Piece::Clock, stretch);
        self.once(Mode::Engine, stop).await?;
        Ok(())
    }
}

impl Tx {
    pub(crate) fn live_since(&self) -> Timestamp {
        minus(self.cx.now, LONGEST_SILENCE)
    }

    pub(crate) async fn all_on_standby(&mut self) -> Result<bool> {
        let live =
            sql!("SELECT min(standby) AS standby FROM nodes WHERE stopped = 0 AND seen_at > ?", self.live_since());
        Ok(self.only_row(live).await?.get::<Option<bool>>("standby")?.unwrap_or(false))
    }

    /// By name.
    pub(crate) async fn live_nodes(&mut self) -> Result<Vec<NodeRow>> {
        let live = sql!("? WHERE stopped = 0 AND seen_at > ? ORDER BY name, id", NodeRow::select(), self.live_since());
        self.rows(live).await?.iter().map(NodeRow::read).collect()
    }

    /// Lets core judge what needs features.
    pub(crate) async fn load_live_nodes(&mut self) -> Result<()> {
        let live = self.live_nodes().await?.into_iter();
        self.cx.nodes = Some(live.map(|row| LiveNode { features: row.features(), name: row.name }).collect());
        Ok(())
    }

    pub(crate) async fn uptimes_since(&mut self, instant: Timestamp) -> Result<Vec<Uptime>> {
        let query =
            sql!(format!("{SELECT_UPTIME} WHERE seen_at >= ? ORDER BY up_since LIMIT ?"), instant, STRETCHES_READ);
        self.rows(query).await?.iter().map(uptime).collect()
    }

    /// The stretches that cover an instant, and their neighbours.
    pub(crate) async fn uptimes_around(&mut self, instant: Timestamp) -> Result<Uptimes> {
        if instant < minus(self.cx.now, UPTIMES_KEPT) {
            return Ok(Uptimes::default());
        }
        let from = minus(instant, LONGEST_SILENCE);
        let mut rows =
            self.rows(sql!(format!("{SELECT_UPTIME} WHERE seen_at >= ? ORDER BY up_since LIMIT 200"), from)).await?;
        let before = format!("{SELECT_UPTIME} WHERE seen_at < ? AND standby = 0 ORDER BY seen_at DESC LIMIT 1");
        rows.extend(self.rows(sql!(before, from)).await?);
        let mut uptimes = Vec::new();
        for row in rows {
            let mut stretch = uptime(&row)?;
            let is_live = !row.get::<bool>("stopped")? && stretch.until > self.live_since();
            if is_live {
                stretch.until = self.cx.now;
            }
            uptimes.push(stretch);
        }
        Ok(Uptimes(uptimes))
    }
}

fn chores_due() -> Sql {
    let [groups, jobs, triggers] =
        ["group_pauses", "job_definitions", "trigger_definitions"].map(|table| least(table, "pause_ends_at"));
    sql!(CHORES_DUE, least("set_aside", "retry_at"), least("executions", "alarm_at"), groups, jobs, triggers)
}

fn uptime(row: &Row) -> Result<Uptime> {
    Ok(Uptime { since: row.get("up_since")?, until: row.get("seen_at")?, standby: row.get("standby")? })
}

impl NodeRow {
    /// A node of the first release records none.
    pub fn features(&self) -> Features {
        self.features.as_deref().and_then(|text| parse(text).ok()).unwrap_or_default()
    }
}
