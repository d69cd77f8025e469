//! Groups. One exists while it has a job, a trigger or a pause.

use std::collections::{BTreeSet, HashMap};

use horolog_core::{
    access::Scope,
    definition::Kind,
    pause::{Pause, PauseAction, Pauses},
    refusal::Refusal,
};

use crate::{
    Listed, Result, ResumeLosses, Store,
    audit::AuditEvent,
    db::{Mode, Piece, Row, Sharing, Sql, TableRow, Tx, among, json, parse_filled},
    keys::GroupRange,
    sweep::Subject,
    tables::{GroupPauseLookup, GroupPauseRow},
};

/// Rows whose keys show that a group exists.
struct Sign {
    key: &'static str,
    table: &'static str,
    index: &'static str,
    condition: &'static str,
}

const SIGNS: [Sign; 3] = [
    Sign { key: "d.key", table: "job_definitions", index: "jobs_by_key", condition: "deleted_at IS NULL" },
    Sign { key: "d.key", table: "trigger_definitions", index: "triggers_by_key", condition: "deleted_at IS NULL" },
    Sign { key: "prefix", table: "group_pauses", index: "PRIMARY", condition: "paused = 1" },
];

impl Sign {
    /// It gives the column `found`.
    fn first_keys(&self, from: &str, end: Option<&str>, limit: usize) -> Sql {
        let Self { key, table, index, condition } = self;
        let first = format!("SELECT {key} AS found FROM {table} d ? WHERE {condition} AND {key} >= ?");
        let mut query = sql!(first, Piece::UseIndex(index), from);
        if let Some(end) = end {
            query = query.then(sql!(format!("AND {key} < ?"), end));
        }
        query.then(sql!(format!("ORDER BY {key} LIMIT {limit}")))
    }
}

/// Counting takes time, so a page ends with the group that brings it to this many jobs.
const JOBS_COUNTED: u64 = 100_000;
/// Small groups are found several at a time, and a large one is jumped over.
const KEYS_AT_ONCE: usize = 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GroupView {
    pub name: String,
    pub pause: Option<Pause>,
    pub jobs: u64,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct GroupAction<'a> {
    pub group: &'a str,
    pub action: PauseAction<'a>,
}

/// Up to this many groups that were ever paused, it is cheaper to read all their rows than to ask for some.
const FEW_PAUSED_GROUPS: usize = 64;

/// The stored pauses of every group that has any.
#[derive(Debug)]
pub(crate) struct AllPauses {
    by_prefix: HashMap<String, String>,
}

impl AllPauses {
    /// It names no group, so it can travel with the reads that tell which groups matter. It leaves out the text of a row
    /// that damage has made large, which must not weigh on other groups' batches.
    pub fn query() -> Sql {
        let query = "SELECT prefix AS name, CASE WHEN ? < 8192 THEN pauses END AS pauses FROM group_pauses ORDER BY prefix LIMIT ?";
        sql!(query, Piece::ByteLength("pauses"), FEW_PAUSED_GROUPS + 1)
    }
}

fn prefix(group: &str) -> String {
    GroupRange::of(group).prefix
}

fn read_pauses(group: &str, text: &str) -> Pauses {
    parse_filled(text).unwrap_or_else(|cause| Pauses::unreadable(group, &cause))
}

impl Store {
    pub async fn group(&self, name: &str) -> Result<GroupView> {
        transact!(self, Mode::Read, |tx| async {
            tx.require_group(name).await?;
            tx.group_view(name.to_owned()).await
        })
    }

    pub async fn groups(&self, scope: &Scope, after: Option<&str>, limit: usize) -> Result<Listed<Vec<GroupView>>> {
        transact!(self, Mode::Read, |tx| async {
            let mut names = tx.group_names(scope, after, limit + 1).await?.into_iter().peekable();
            let mut found = Vec::new();
            let mut counted = 0;
            while let Some(name) = names.next_if(|_| found.len() < limit && counted < JOBS_COUNTED) {
                let view = tx.group_view(name).await?;
                counted += view.jobs;
                found.push(view);
            }
            Ok(Listed { found, is_cut: names.peek().is_some() })
        })
    }

    /// Without the cost of counting their jobs.
    pub async fn group_names(&self, scope: &Scope, after: Option<&str>, limit: usize) -> Result<Vec<String>> {
        transact!(self, Mode::Read, |tx| tx.group_names(scope, after, limit))
    }

    /// A group may be paused before it has anything.
    pub async fn set_group_pause(
        &self,
        name: &str,
        action: PauseAction<'_>,
        actor: &str,
    ) -> Result<(GroupView, ResumeLosses)> {
        let drops = action == PauseAction::Resume { catch_up: false };
        let losses = if drops { self.foresee_losses(name, actor).await? } else { ResumeLosses::default() };
        transact!(self, Mode::Change, |tx| async {
            // The terms are judged by the time at which the pause begins.
            tx.lock_groups().await?;
            tx.check_terms(action).await?;
            if tx.set_group_pauses(&[GroupAction { group: name, action }], actor).await?.is_empty() {
                let once_paused = tx.cx.groups.get(name).is_some();
                return if once_paused { Ok(()) } else { tx.require_group(name).await };
            }
            let pauses = tx.cx.groups.get(name).expect("they have just been set");
            let event = AuditEvent::of_pausing(Kind::Group, name, action, pauses);
            tx.audit(actor, vec![event]).await
        })?;
        let group = transact!(self, Mode::Read, |tx| tx.group_view(name.to_owned()))?;
        Ok((group, losses))
    }
}

impl Tx {
    /// Takes in what [`AllPauses::query`] has given, which spares [`Self::load_group_pauses`] its round trip.
    pub(crate) fn note_all_pauses(&mut self, rows: &[Row]) -> Result<()> {
        let mut by_prefix = HashMap::new();
        for row in rows.iter().take(FEW_PAUSED_GROUPS) {
            if let Some(pauses) = row.get::<Option<String>>("pauses")? {
                by_prefix.insert(row.get("name")?, pauses);
            }
        }
        self.all_pauses = (by_prefix.len() == rows.len()).then_some(AllPauses { by_prefix });
        Ok(())
    }

    pub(crate) async fn load_group_pauses(&mut self, groups: BTreeSet<&str>) -> Result<()> {
        if groups.is_empty() {
            return Ok(());
        }
        let mut found = HashMap::new();
        if self.all_pauses.is_none() {
            let prefixes = among("prefix", groups.iter().map(|group| prefix(group)));
            for row in self.rows(sql!("? WHERE ?", GroupPauseRow::select(), prefixes)).await? {
                let row = GroupPauseRow::read(&row)?;
                found.insert(row.prefix, row.pauses);
            }
        }
        let by_prefix = self.all_pauses.as_ref().map_or(&found, |all| &all.by_prefix);
        for group in groups {
            match by_prefix.get(&prefix(group)) {
                Some(pauses) => self.cx.groups.set(group.to_owned(), read_pauses(group, pauses)),
                None => self.cx.groups.note_looked_up(group),
            }
        }
        Ok(())
    }

    /// Whoever writes any group's pauses has this lock.
    pub(crate) async fn lock_groups(&mut self) -> Result<()> {
        self.lock_name("groups", Sharing::Exclusive).await?;
        self.all_pauses = None;
        // The lock's last holder must not seem to come later.
        self.cx.now = self.cx.now.max(self.only_row(sql!("SELECT ? AS now", Piece::Clock)).await?.get("now")?);
        Ok(())
    }

    /// Returns the switches that changed something. No group may come twice.
    pub(crate) async fn set_group_pauses<'a>(
        &mut self,
        actions: &[GroupAction<'a>],
        actor: &str,
    ) -> Result<Vec<GroupAction<'a>>> {
        if actions.is_empty() {
            return Ok(Vec::new());
        }
        self.lock_groups().await?;
        self.load_group_pauses(actions.iter().map(|one| one.group).collect()).await?;
        let mut made = Vec::new();
        let mut rows = Vec::new();
        let mut sweeps = Vec::new();
        for &GroupAction { group, action } in actions {
            let pauses = self.cx.groups.get(group).cloned().unwrap_or_default();
            let Some(pauses) = pauses.after(action, Kind::Group, group, actor, self.cx.now) else { continue };
            let row = GroupPauseRow { prefix: prefix(group), paused: pauses.current.is_some(), pauses: json(&pauses) };
            rows.push(row.cells(GroupPauseLookup { pause_ends_at: pauses.planned_end() }));
            sweeps.extend([Subject::Group(group.to_owned()), Subject::JobGroup(group.to_owned())]);
            made.push(GroupAction { group, action });
            self.cx.groups.set(group.to_owned(), pauses);
        }
        if self.writes() {
            self.put(GroupPauseRow::TABLE, rows).await?;
            self.enqueue(sweeps).await?;
            let resumed = made.iter().filter(|one| one.action.resumes());
            self.wake_later_runs_of(&Vec::from_iter(resumed.map(|one| one.group))).await?;
        }
        Ok(made)
    }

    pub(crate) async fn require_group(&mut self, name: &str) -> Result<()> {
        if self.has_group(name).await? { Ok(()) } else { Err(Refusal::missing(Kind::Group, name).into()) }
    }

    async fn has_group(&mut self, name: &str) -> Result<bool> {
        let range = GroupRange::of(name);
        for sign in SIGNS {
            if self.row(sign.first_keys(&range.prefix, Some(&range.end), 1)).await?.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// In the order of their keys.
    async fn group_names(&mut self, scope: &Scope, after: Option<&str>, limit: usize) -> Result<Vec<String>> {
        let from = after.map(|group| GroupRange::of(group).end).unwrap_or_default();
        let mut prefixes = BTreeSet::new();
        if scope.is_everything() {
            for sign in SIGNS {
                prefixes.append(&mut self.prefixes_shown_by(&sign, from.clone(), limit).await?);
            }
        }
        for group in scope.0.iter().filter(|group| prefix(group) >= from) {
            if self.has_group(group).await? {
                prefixes.insert(prefix(group));
            }
        }
        Ok(prefixes.into_iter().take(limit).map(|prefix| prefix.trim_end_matches('/').to_owned()).collect())
    }

    /// At least `limit`, if there are so many.
    async fn prefixes_shown_by(&mut self, sign: &Sign, mut from: String, limit: usize) -> Result<BTreeSet<String>> {
        let mut found = BTreeSet::new();
        while found.len() < limit {
            let keys: Vec<String> = self.column("found", sign.first_keys(&from, None, KEYS_AT_ONCE)).await?;
            let groups: Vec<_> = keys.iter().filter_map(|key| Some(key.split_once('/')?.0)).collect();
            let Some(last) = groups.last() else { break };
            from = GroupRange::of(last).end;
            found.extend(groups.into_iter().map(prefix));
        }
        Ok(found)
    }

    async fn group_view(&mut self, name: String) -> Result<GroupView> {
        let range = GroupRange::of(&name);
        let view = "SELECT count(*) AS jobs, (SELECT pauses FROM group_pauses WHERE prefix = ?) AS pauses \
                    FROM job_definitions d WHERE deleted_at IS NULL AND ?";
        let row = self.only_row(sql!(view, &*range.prefix, range.contains_key())).await?;
        let pauses = row.get::<Option<String>>("pauses")?.map(|text| read_pauses(&name, &text));
        let pause = pauses.and_then(|pauses| pauses.holding(self.cx.now).cloned());
        Ok(GroupView { name, jobs: row.get("jobs")?, pause })
    }
}
