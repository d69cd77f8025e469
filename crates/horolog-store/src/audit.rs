//! The audit trail. An entry commits with the change that it tells of.

use horolog_core::{
    access::Scope,
    definition::{Change, ChangedFields, Effect, Kind},
    ids::AuditId,
    job::Job,
    key::Key,
    pause::{PauseAction, Pauses},
    route::digest,
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    Result, Store,
    db::{Mode, Param, Row, Sql, TableRow, Tx, compare_in_order, json, parse},
    keys::{group_digest, within_scope},
    tables::{AuditLookup, AuditRow},
};
/// The actor of what nobody asked for at the time.
pub(crate) const SCHEDULER: &str = "the scheduler";
/// An index of actors would cost every call that writes. So a page looks through this many entries, and no more.
const SEARCHED_FOR_AN_ACTOR: usize = 100_000;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct AuditEntry {
    /// It must stay first, as it is in every release: the search for an actor compares the beginning of the text.
    pub actor: String,
    pub action: String,
    pub target: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub detail: String,
    #[serde(skip_serializing_if = "ChangedFields::is_empty")]
    pub fields: ChangedFields,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AuditPlace {
    pub time: Timestamp,
    id: AuditId,
}

#[derive(Clone, Debug, Default)]
pub struct AuditFilter {
    pub scope: Scope,
    pub job: Option<Key>,
    pub actor: Option<String>,
    /// Inclusive.
    pub since: Option<Timestamp>,
    pub before: Option<AuditPlace>,
}

#[derive(Debug)]
pub struct AuditPage {
    pub entries: Vec<(AuditPlace, AuditEntry)>,
    /// Set if the search stopped here before it had found as many as were asked for.
    pub searched_to: Option<AuditPlace>,
}

/// Something done, and where it is filed.
#[derive(Debug)]
pub(crate) struct AuditEvent {
    entry: AuditEntry,
    group: Option<i64>,
    job: Option<i64>,
}

fn job_digest(job: &Key) -> i64 {
    digest([&*job.group, &*job.name])
}

impl AuditEvent {
    pub fn new(action: impl Into<String>, target: impl ToString) -> Self {
        let entry = AuditEntry { action: action.into(), target: target.to_string(), ..AuditEntry::default() };
        Self { entry, group: None, job: None }
    }

    pub fn of(kind: Kind, effect: Effect, target: impl ToString) -> Self {
        let event = Self::new(format!("{}.{}", kind.word(), effect.word()), target);
        Self { group: (kind == Kind::Group).then(|| group_digest(&event.entry.target)), ..event }
    }

    /// `pauses` are as the action has left them.
    pub fn of_pausing(kind: Kind, target: impl ToString, action: PauseAction<'_>, pauses: &Pauses) -> Self {
        let terms = pauses.current.as_ref().map(|pause| pause.terms.to_string());
        Self::of(kind, action.effect(), target).detail(terms.unwrap_or_default())
    }

    pub fn of_change(change: &Change) -> Self {
        let mut event = Self::of(change.kind, change.effect, &change.target);
        event.entry.fields = change.fields.clone().without_values_of_data();
        event
    }

    /// What has deleted itself in a step. The deletion of a job stands for that of its triggers.
    pub fn of_finishing(job: &Job) -> Vec<Self> {
        let event = |kind, key| Self::of(kind, Effect::Deleted, key).in_job(&job.key).detail("delete_when_finished");
        if job.effects.has_finished {
            return vec![event(Kind::Job, &job.key)];
        }
        job.effects.finished_triggers.iter().map(|key| event(Kind::Trigger, key)).collect()
    }

    pub fn in_job(self, job: &Key) -> Self {
        Self { group: Some(group_digest(&job.group)), job: Some(job_digest(job)), ..self }
    }

    pub fn detail(mut self, detail: impl Into<String>) -> Self {
        self.entry.detail = detail.into();
        self
    }
}

impl Tx {
    pub(crate) async fn audit(&mut self, actor: &str, events: Vec<AuditEvent>) -> Result<()> {
        if !self.writes() {
            return Ok(());
        }
        let rows = events.into_iter().map(|event| self.audit_cells(actor, event)).collect();
        self.insert(AuditRow::TABLE, rows).await
    }

    pub(crate) fn audit_cells(&mut self, actor: &str, AuditEvent { entry, group, job }: AuditEvent) -> Vec<Param> {
        let entry = json(&AuditEntry { actor: actor.to_owned(), ..entry });
        AuditRow { made_at: self.cx.now, id: self.cx.ids.take(), entry }.cells(AuditLookup { grp: group, job })
    }

    /// Who created the job at that time, while the trail still says.
    pub(crate) async fn creator_of(&mut self, job: &Key, created_at: Timestamp) -> Result<Option<String>> {
        const LOOKED_AT: usize = 10;
        let first = "SELECT entry FROM audit WHERE job = ? AND made_at >= ? ORDER BY made_at, id LIMIT ?";
        let texts: Vec<String> = self.column("entry", sql!(first, job_digest(job), created_at, LOOKED_AT)).await?;
        let mut entries = texts.iter().filter_map(|text| parse::<AuditEntry>(text).ok());
        Ok(entries.find(|entry| entry.action == "job.create").map(|entry| entry.actor))
    }
}

impl AuditFilter {
    /// All of it that an index serves, which leaves the actor.
    fn query(&self, columns: Sql) -> Sql {
        let query = within_scope(sql!("SELECT ? FROM audit t WHERE true", columns), &self.scope)
            .and("job = ?", self.job.as_ref().map(job_digest))
            .and("made_at >= ?", self.since);
        query.and("?", self.before.map(|place| place.compared("<")))
    }
}

impl AuditPlace {
    fn read(row: &Row) -> Result<Self> {
        Ok(Self { time: row.get("made_at")?, id: row.get("id")? })
    }

    /// The condition that an entry stands so to this place.
    fn compared(self, operator: &'static str) -> Sql {
        compare_in_order(&["made_at", "id"], operator, vec![self.time.into(), self.id.into()])
    }
}

impl Store {
    /// Newest first.
    pub async fn audit_entries(&self, filter: &AuditFilter, limit: usize) -> Result<AuditPage> {
        transact!(self, Mode::Read, |tx| async {
            let mut query = filter.query(sql!("?", AuditRow::columns("t")));
            let mut searched_to = None;
            if let Some(actor) = &filter.actor {
                let last = sql!("ORDER BY made_at DESC, id DESC LIMIT 1 OFFSET ?", SEARCHED_FOR_AN_ACTOR - 1);
                let last = tx.row(filter.query(sql!("made_at, id")).then(last)).await?;
                searched_to = last.as_ref().map(AuditPlace::read).transpose()?;
                let beginning = format!("{{\"actor\":{},", json(actor));
                query = query.and("?", searched_to.map(|place| place.compared(">="))).then(sql!(
                    "AND substr(entry, 1, length(?)) = ?",
                    &*beginning,
                    &*beginning
                ));
            }
            let rows = tx.rows(query.then(sql!("ORDER BY made_at DESC, id DESC LIMIT ?", limit))).await?;
            let unreadable = |detail| AuditEntry { action: "unreadable".to_owned(), detail, ..AuditEntry::default() };
            let entry = |row: &Row| {
                let AuditRow { made_at, id, entry } = AuditRow::read(row)?;
                Ok((AuditPlace { time: made_at, id }, parse(&entry).unwrap_or_else(unreadable)))
            };
            let entries = rows.iter().map(entry).collect::<Result<_>>()?;
            Ok(AuditPage { entries, searched_to: searched_to.filter(|_| rows.len() < limit) })
        })
    }
}
