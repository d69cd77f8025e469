//! Pools: defining, reading and deleting them, and locking them to start attempts.

use std::collections::{BTreeSet, HashMap, HashSet};

use horolog_core::{
    access::Scope,
    definition::{Effect, Kind, PoolInput},
    job::Registered,
    pool::{PoolUse, StoredPool, pool_id},
    refusal::Refusal,
    register::{JobEntry, RefusedJob},
    violation::Violation,
};
use jiff::{SignedDuration, Timestamp};

use super::links::shown;
use crate::{
    Listed, Result, Signal, Store,
    audit::AuditEvent,
    db::{BatchSize, Lock, Mode, Piece, Row, Sharing, Sql, TableRow, Tx, among, json, parse},
    keys::read_key,
    tables::PoolRow,
};

/// Whoever gives a job a pool shares this lock, so that the pool is not deleted meanwhile.
const LOCK: &str = "pools";
const WAITING_COUNTED: usize = 100_000;
const HOLDERS_NAMED: usize = 5;
/// The holders are those of so many attempts.
const ATTEMPTS_SAMPLED: usize = 200;

#[derive(Clone, Debug)]
pub struct PoolView {
    pub used: PoolUse,
    pub waiting: u32,
    pub recent_starts: u32,
}

/// How a pool stood when it was looked at.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PoolRoom {
    pub room: u32,
    /// Until its rate allows the next start, if it allows none.
    pub reopens_in: Option<SignedDuration>,
}

/// The pools in which a transaction may start attempts.
#[derive(Debug, Default)]
pub(crate) struct LockedPools {
    by_name: HashMap<String, PoolUse>,
    started_in: HashSet<String>,
}

impl LockedPools {
    /// Whether an attempt may start that has this pool, or none.
    pub fn admit(&self, pool: Option<&str>, now: Timestamp) -> bool {
        pool.is_none_or(|name| self.by_name.get(name).is_some_and(|used| used.room(now) > 0))
    }

    pub fn note_start(&mut self, pool: Option<&str>, now: Timestamp) {
        if let Some(used) = pool.and_then(|name| self.by_name.get_mut(name)) {
            used.note_start(now);
            self.started_in.insert(used.pool.name.clone());
        }
    }
}

fn stored(row: &Row) -> Result<StoredPool> {
    let PoolRow { name, definition, .. } = PoolRow::read(row)?;
    let read = parse::<StoredPool>(&definition)
        .and_then(|pool| if pool.version > 0 { Ok(pool) } else { Err("it is no pool's".to_owned()) });
    let pool = read.unwrap_or_else(|cause| StoredPool {
        problem: Some(format!("its stored definition cannot be read ({cause}); define it again")),
        ..StoredPool::default()
    });
    Ok(StoredPool { name, ..pool })
}

fn pool_use(row: &Row) -> Result<PoolUse> {
    let pool = stored(row)?;
    let starts = row.json("starts")?.unwrap_or_else(|problem| {
        tracing::warn!(pool = pool.name, problem, "a pool's recent starts cannot be read, and count as none");
        Vec::new()
    });
    Ok(PoolUse { pool, running: row.get("running")?, starts, holders: Vec::new() })
}

/// For [`pool_use`]. `rest` follows the `WHERE`.
fn select_use(rest: Sql) -> Sql {
    let running = "(SELECT count(*) FROM executions e WHERE e.pool = t.id AND e.ready_at IS NULL)";
    sql!("SELECT ?, t.starts, ? AS running FROM pools t WHERE ?", PoolRow::columns("t"), sql!(running), rest)
}

fn named<'a>(names: impl IntoIterator<Item = &'a str>) -> Sql {
    among("t.id", names.into_iter().map(pool_id))
}

impl Store {
    pub async fn pool(&self, name: &str) -> Result<PoolView> {
        let mut found = transact!(self, Mode::Read, |tx| tx.pool_views(sql!("t.name = ?", name)))?;
        Ok(found.pop().ok_or_else(|| Refusal::missing(Kind::Pool, name))?)
    }

    pub async fn pools(&self, after: &str, limit: usize) -> Result<Listed<Vec<PoolView>>> {
        transact!(self, Mode::Read, &BatchSize::of_call(limit), |tx| async {
            let found = tx.pool_views(sql!("t.name > ? ORDER BY t.name LIMIT ?", after, tx.limit())).await?;
            Ok(Listed { is_cut: tx.cuts(found.len(), limit), found })
        })
    }

    /// It locks nothing, so it only tells where dispatching is worth a try. One that does not exist is left out.
    pub async fn pool_rooms(&self, names: &BTreeSet<String>) -> Result<HashMap<String, PoolRoom>> {
        transact!(
            self,
            Mode::Look,
            &BatchSize::undivided(),
            unbegun
                | tx
                | async {
                    let [rows] = tx.rows_at_once([select_use(named(names.iter().map(String::as_str)))]).await?;
                    let now = tx.cx.now;
                    let mut rooms = HashMap::new();
                    for row in rows {
                        let used = pool_use(&row)?;
                        let reopens_in = used.reopens_at(now).map(|at| at.duration_since(now));
                        let room = PoolRoom { room: used.room(now), reopens_in };
                        rooms.insert(used.pool.name, room);
                    }
                    Ok(rooms)
                }
        )
    }

    pub async fn delete_pool(&self, name: &str, actor: &str, scope: &Scope) -> Result<()> {
        transact!(self, Mode::Change, |tx| async {
            tx.lock_name(LOCK, Sharing::Exclusive).await?;
            let found = tx.value::<i64>("id", sql!("SELECT id FROM pools WHERE name = ?", name)).await?;
            let id = found.ok_or_else(|| Refusal::missing(Kind::Pool, name))?;
            let users = [
                ("pool = ?", "uses", "give it another pool, or none"),
                ("id = (SELECT job_id FROM executions WHERE pool = ? LIMIT 1)", "has an execution in", "let that end"),
            ];
            for (condition, verb, fix) in users {
                let user = sql!("SELECT d.key FROM job_definitions d WHERE ? LIMIT 1", sql!(condition, id));
                if let Some(key) = tx.value::<String>("key", user).await? {
                    let job = shown(&read_key(&key), scope);
                    return Err(Refusal::Precondition(format!("{job} {verb} pool {name}; {fix}")).into());
                }
            }
            tx.delete(PoolRow::TABLE, [id]).await?;
            tx.audit(actor, vec![AuditEvent::of(Kind::Pool, Effect::Deleted, name)]).await
        })
    }
}

impl Tx {
    /// Leaves out those that somebody else has locked. What runs is counted after the lock is taken.
    pub(crate) async fn lock_pools(&mut self, names: BTreeSet<&str>) -> Result<LockedPools> {
        let mut pools = LockedPools::default();
        if names.is_empty() {
            return Ok(pools);
        }
        let which = named(names.iter().copied());
        let lock = Lock::Skip.rows(PoolRow::TABLE, sql!("t.name"), which.clone()).into();
        let [locked, found, clock] =
            self.rows_at_once([lock, select_use(which), sql!("SELECT ? AS now", Piece::Clock)]).await?;
        for row in clock {
            // The lock's last holder must not seem to come later.
            self.cx.now = self.cx.now.max(row.get("now")?);
        }
        let locked: HashSet<_> = locked.iter().map(|row| row.text("name")).collect::<Result<_>>()?;
        for row in found {
            let used = pool_use(&row)?;
            if locked.contains(&*used.pool.name) {
                pools.by_name.insert(used.pool.name.clone(), used);
            }
        }
        Ok(pools)
    }

    pub(crate) async fn save_starts(&mut self, pools: LockedPools) -> Result<()> {
        for (name, used) in &pools.by_name {
            if used.pool.spec.rate.is_some() && pools.started_in.contains(name) {
                self.run(sql!("UPDATE pools SET starts = ? WHERE id = ?", json(&used.starts), pool_id(name))).await?;
            }
        }
        Ok(())
    }

    pub(crate) async fn define_pools(&mut self, inputs: &[PoolInput], by: &mut Registered) -> Result<()> {
        if inputs.is_empty() {
            return Ok(());
        }
        self.lock_name(LOCK, Sharing::Exclusive).await?;
        let mut pools = HashMap::new();
        for row in
            self.rows(sql!("? WHERE ?", PoolRow::select(), named(inputs.iter().map(|input| &*input.name)))).await?
        {
            pools.insert(row.get::<i64>("id")?, stored(&row)?);
        }
        let mut rows = Vec::new();
        for input in inputs {
            let id = pool_id(&input.name);
            if let Some(pool) = StoredPool::defined(pools.get(&id), input, by, self.cx.now)? {
                rows.push(PoolRow { id, name: pool.name.clone(), definition: json(&pool) }.cells());
                pools.insert(id, pool);
            }
        }
        if self.writes() && !rows.is_empty() {
            self.put(PoolRow::TABLE, rows).await?;
            self.wakeups.everywhere(Signal::Pool);
        }
        Ok(())
    }

    /// Keeps the entries' pools until the transaction ends, and refuses the jobs whose pools neither exist nor are
    /// `assumed` to. It comes before any job's lock.
    pub(crate) async fn hold_pools(
        &mut self,
        entries: &[JobEntry<'_>],
        assumed: &HashSet<String>,
    ) -> Result<Vec<RefusedJob>> {
        let users = entries.iter().filter_map(|entry| Some((entry.job?, entry.job_input()?.spec.pool.as_deref()?)));
        let users: Vec<_> = users.filter(|(_, name)| !assumed.contains(*name)).collect();
        if users.is_empty() {
            return Ok(Vec::new());
        }
        self.lock_name(LOCK, Sharing::Shared).await?;
        let existing = sql!("SELECT t.name FROM pools t WHERE ?", named(users.iter().map(|(_, name)| *name)));
        let existing: HashSet<String> = self.column("name", existing).await?.into_iter().collect();
        let mut refused = Vec::new();
        for (job, name) in users.into_iter().filter(|(_, name)| !existing.contains(*name)) {
            let fault = Violation::new("pool", format_args!("there is no pool {name}; define it under `pools` first"));
            let refusal = fault.within(format_args!("jobs[{}]", job.index)).into();
            refused.push(RefusedJob { key: job.input.key.clone(), refusal });
        }
        Ok(refused)
    }

    /// By name, and each with a few of its holders.
    pub(crate) async fn pool_uses(&mut self, names: BTreeSet<&str>) -> Result<HashMap<String, PoolUse>> {
        if names.is_empty() {
            return Ok(HashMap::new());
        }
        let uses = self.uses_with_holders(named(names)).await?;
        Ok(uses.into_iter().map(|used| (used.pool.name.clone(), used)).collect())
    }

    pub(crate) async fn count_full_pools(&mut self) -> Result<u64> {
        let now = self.cx.now;
        let mut full = 0;
        self.each_row(select_use(sql!("true")), |row| {
            full += u64::from(pool_use(&row)?.room(now) == 0);
            Ok(())
        })
        .await?;
        Ok(full)
    }

    async fn uses_with_holders(&mut self, which: Sql) -> Result<Vec<PoolUse>> {
        let mut uses = self.rows(select_use(which)).await?.iter().map(pool_use).collect::<Result<Vec<_>>>()?;
        let busy = uses.iter().zip(0..).filter(|(used, _)| used.running > 0);
        let busy: Vec<_> = busy.map(|(used, place)| [place, pool_id(&used.pool.name)]).collect();
        let holders = self.for_each(&busy, |[place, pool]| {
            let holders = "SELECT ? AS place, d.key FROM (SELECT DISTINCT job_id FROM \
                (SELECT job_id FROM executions WHERE pool = ? AND ready_at IS NULL LIMIT ?) sample LIMIT ?) holders \
                JOIN job_definitions d ON d.id = holders.job_id";
            sql!(holders, place, pool, ATTEMPTS_SAMPLED, HOLDERS_NAMED)
        });
        for row in self.rows(holders).await? {
            uses[row.get::<usize>("place")?].holders.push(read_key(row.text("key")?));
        }
        for used in &mut uses {
            used.holders.sort();
        }
        Ok(uses)
    }

    async fn pool_views(&mut self, which: Sql) -> Result<Vec<PoolView>> {
        let now = self.cx.now;
        let view = |used: PoolUse| PoolView { waiting: 0, recent_starts: used.recent_starts(now), used };
        let mut views: Vec<_> = self.uses_with_holders(which).await?.into_iter().map(view).collect();
        let lists: Vec<_> = views.iter().zip(0..).map(|(view, place)| [place, pool_id(&view.used.pool.name)]).collect();
        let waiting = self.for_each(&lists, |[place, pool]| {
            let waiting = "SELECT ? AS place, count(*) AS waiting \
                           FROM (SELECT 1 FROM executions WHERE pool = ? AND ready_at <= ? LIMIT ?) counted";
            sql!(waiting, place, pool, now, WAITING_COUNTED)
        });
        for row in self.rows(waiting).await? {
            views[row.get::<usize>("place")?].waiting = row.get("waiting")?;
        }
        Ok(views)
    }
}
