//! Calendars. Each node keeps them built, and checks with one small query that they are current.

use std::{collections::BTreeMap, sync::Arc};

use horolog_core::{
    definition::{CalendarInput, CalendarSpec, Calendars, Effect, Kind, Owner},
    job::Registered,
    refusal::Refusal,
};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::{
    Result, Store,
    audit::Deed,
    batch::rows::cells,
    db::{Mode, Row, Table, Tx, json},
    sweep::Subject,
};

const CALENDARS: Table = Table { name: "calendars", columns: "name, changed_at, definition", key: 1 };
const SELECT: &str = "SELECT name, changed_at, definition FROM calendars";

/// Whoever defines a trigger with a calendar shares this lock, so that the sweep after a change cannot miss it.
pub(crate) const CALENDARS_LOCK: &str = "calendars";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct StoredCalendar {
    #[serde(skip)]
    pub name: String,
    #[serde(skip)]
    pub changed_at: Timestamp,
    pub spec: CalendarSpec,
    pub version: i64,
    pub owner: Owner,
}

/// How many calendars there are, and the latest change. Every change is later than the one before.
type Revision = (i64, Option<Timestamp>);

#[derive(Debug, Default)]
pub(crate) struct CalendarCache {
    revision: Revision,
    calendars: Arc<Calendars>,
}

type ByName = BTreeMap<String, StoredCalendar>;

fn stored(mut row: Row) -> Result<StoredCalendar> {
    let (name, changed_at) = (row.take()?, row.take()?);
    Ok(StoredCalendar { name, changed_at, ..row.json()? })
}

fn build(all: &ByName) -> Calendars {
    Calendars::new(all.values().map(|calendar| (&*calendar.name, &calendar.spec, calendar.changed_at)))
}

impl Store {
    pub async fn calendar(&self, name: &str) -> Result<StoredCalendar> {
        let row = transact!(self, Mode::Read, |tx| tx.row(sql!(format!("{SELECT} WHERE name = ?"), name)))?;
        stored(row.ok_or_else(|| Refusal::missing(Kind::Calendar, name))?)
    }

    pub async fn calendars(&self, after: &str, limit: usize) -> Result<Vec<StoredCalendar>> {
        let query = || sql!(format!("{SELECT} WHERE name > ? ORDER BY name LIMIT ?"), after, limit);
        transact!(self, Mode::Read, |tx| tx.rows(query()))?.into_iter().map(stored).collect()
    }

    /// With the database's time.
    pub async fn built_calendars(&self) -> Result<(Arc<Calendars>, Timestamp)> {
        transact!(self, Mode::Read, |tx| async {
            tx.load_calendars().await.map(|()| (tx.cx.calendars.clone(), tx.cx.now))
        })
    }

    pub async fn delete_calendar(&self, name: &str, actor: &str) -> Result<()> {
        transact!(self, Mode::Change, |tx| tx.delete_calendar(name, actor))
    }
}

impl Tx {
    pub(crate) async fn load_calendars(&mut self) -> Result<()> {
        if self.has_calendars {
            return Ok(());
        }
        let mut row = self.only_row(sql!("SELECT count(*), max(changed_at) FROM calendars")).await?;
        let revision: Revision = (row.take()?, row.take()?);
        let store = self.store.clone();
        let cache = || store.0.calendars.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        let cached = Some(cache()).filter(|cache| cache.revision == revision).map(|cache| cache.calendars.clone());
        self.cx.calendars = match cached {
            Some(calendars) => calendars,
            None => {
                let calendars = Arc::new(build(&self.all_calendars().await?));
                *cache() = CalendarCache { revision, calendars: calendars.clone() };
                calendars
            }
        };
        self.has_calendars = true;
        Ok(())
    }

    /// One that cannot be read is left out, so that it troubles only its own triggers.
    async fn all_calendars(&mut self) -> Result<ByName> {
        let readable = self.rows(sql!(SELECT)).await?.into_iter().filter_map(|row| stored(row).ok());
        Ok(readable.map(|calendar| (calendar.name.clone(), calendar)).collect())
    }

    pub(crate) async fn define_calendars(&mut self, inputs: &[CalendarInput], by: &mut Registered) -> Result<()> {
        if inputs.is_empty() {
            return Ok(());
        }
        self.lock_name(CALENDARS_LOCK, false).await?;
        let mut all = self.all_calendars().await?;
        let before = build(&all);
        let latest = all.values().map(|calendar| calendar.changed_at + SignedDuration::from_micros(1)).max();
        let changed_at = self.cx.now.max(latest.unwrap_or(Timestamp::MIN));
        let mut rows = Vec::new();
        for CalendarInput { name, spec, version } in inputs {
            let old = all.get(name);
            Refusal::check_version(Kind::Calendar, name, *version, old.map(|old| old.version))?;
            if old.is_none_or(|old| old.spec != *spec) {
                by.note(Kind::Calendar, name, if old.is_some() { Effect::Updated } else { Effect::Created });
                let version = old.map_or(1, |old| old.version + 1);
                let owner = old.map_or(&by.owner, |old| &old.owner).after_edit_by(&by.owner);
                let new = StoredCalendar { name: name.clone(), changed_at, spec: spec.clone(), version, owner };
                rows.push(cells![&**name, changed_at, json(&new)]);
                all.insert(name.clone(), new);
            }
        }
        let after = build(&all);
        let faults = inputs.iter().enumerate().filter_map(|(index, input)| {
            Some(after.fault(&input.name)?.clone().within(format_args!("calendars[{index}]")))
        });
        let faults: Vec<_> = faults.collect();
        if !faults.is_empty() {
            return Err(Refusal::Invalid(faults).into());
        }
        if let Some((name, fault)) =
            all.keys().filter(|name| before.fault(name).is_none()).find_map(|name| Some((name, after.fault(name)?)))
        {
            return Err(Refusal::Precondition(format!("this would break calendar {name}: {fault}")).into());
        }
        let altered =
            all.keys().filter(|name| before.changed_at(name).is_some_and(|at| Some(at) != after.changed_at(name)));
        let changed = all.keys().filter(|name| before.changed_at(name) != after.changed_at(name));
        let barren = changed.filter(|name| after.excludes_all_from(name, self.cx.now));
        by.warnings.extend(
            barren.map(|name| format!("calendar {name} excludes every time to come; its triggers will not fire")),
        );
        if self.writes() {
            self.put(CALENDARS, rows).await?;
            self.enqueue(altered.cloned().map(Subject::Calendar).collect()).await?;
        }
        (self.cx.calendars, self.has_calendars) = (Arc::new(after), true);
        Ok(())
    }

    async fn delete_calendar(&mut self, name: &str, actor: &str) -> Result<()> {
        self.lock_name(CALENDARS_LOCK, false).await?;
        let all = self.all_calendars().await?;
        let derived = all.values().find(|calendar| calendar.spec.base.as_deref() == Some(name));
        let user = match self.row(sql!("SELECT key FROM trigger_definitions WHERE calendar = ? LIMIT 1", name)).await? {
            Some(mut row) => Some(format!("trigger {}", row.take::<String>()?)),
            None => derived.map(|calendar| format!("calendar {}", calendar.name)),
        };
        if let Some(user) = user {
            return Err(Refusal::Precondition(format!("{user} uses calendar {name}; change or delete it first")).into());
        }
        let deleted = self.row(sql!("DELETE FROM calendars WHERE name = ? RETURNING name", name)).await?;
        deleted.ok_or_else(|| Refusal::missing(Kind::Calendar, name))?;
        self.audit(actor, vec![Deed::of(Kind::Calendar, Effect::Deleted, name)]).await
    }
}
