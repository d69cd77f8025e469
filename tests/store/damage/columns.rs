//! The columns that hold JSON, and the ways in which they are damaged.

use std::{collections::BTreeSet, fmt};

use fastrand::Rng;

use crate::rig::Rig;

pub struct Column {
    pub table: &'static str,
    name: &'static str,
    /// Picks the rows of the bad neighbour.
    rows: &'static str,
    /// It says what may run, so only a person may replace it.
    pub lasts: bool,
}

const fn passing(table: &'static str, name: &'static str, rows: &'static str) -> Column {
    Column { table, name, rows, lasts: false }
}

const fn lasting(table: &'static str, name: &'static str, rows: &'static str) -> Column {
    Column { lasts: true, ..passing(table, name, rows) }
}

const OF_BAD_JOBS: &str = "job_id IN (SELECT id FROM job_definitions WHERE job_definitions.key LIKE 'bad/%')";

pub const JSON_COLUMNS: [Column; 29] = [
    passing("jobs", "state", "id IN (SELECT id FROM job_definitions WHERE job_definitions.key LIKE 'bad/%')"),
    lasting("job_definitions", "definition", "job_definitions.key LIKE 'bad/%'"),
    lasting("triggers", "notes", OF_BAD_JOBS),
    lasting("trigger_definitions", "definition", OF_BAD_JOBS),
    passing("executions", "record", OF_BAD_JOBS),
    passing("executions", "start", OF_BAD_JOBS),
    passing("history", "record", OF_BAD_JOBS),
    passing("skips", "detail", OF_BAD_JOBS),
    lasting("group_pauses", "pauses", "prefix LIKE 'bad%'"),
    lasting("calendars", "definition", "name = 'bad'"),
    passing("sweeps", "subject", "subject LIKE '%bad%'"),
    passing("sweeps", "after_key", "after_key LIKE '%bad%'"),
    passing("later_sweeps", "subject", "id = -1"),
    passing("later_sweeps", "after_key", "id = -1"),
    passing("workers", "offer", "true"),
    passing("past_offers", "offer", "true"),
    lasting("declarations", "declaration", "application = 'bad'"),
    lasting("declarations", "scope", "application = 'bad'"),
    passing("nodes", "features", "true"),
    passing("requests", "executions", OF_BAD_JOBS),
    lasting("tokens", "token", "name = 'bad'"),
    passing("sign_ons", "token", "name = 'bad'"),
    passing("audit", "entry", "entry LIKE '%bad%'"),
    passing("alerts", "alert", "alert LIKE '%bad%'"),
    passing("mailboxes", "address", "address LIKE '%bad/failing%'"),
    passing("mailboxes", "mailbox", "address LIKE '%bad%'"),
    passing("set_aside", "original", "true"),
    passing("revisions", "summary", OF_BAD_JOBS),
    passing("revisions", "replaced", OF_BAD_JOBS),
];

/// These have a world of their own.
pub const JSON_COLUMNS_OF_FLOWS: [Column; 6] = [
    passing("agenda", "item", OF_BAD_JOBS),
    lasting("pools", "definition", "name = 'bad'"),
    passing("pools", "starts", "name = 'bad'"),
    passing("shards", "record", "true"),
    passing("shard_states", "state", OF_BAD_JOBS),
    passing("later_runs", "record", OF_BAD_JOBS),
];

/// `pause_terms.rs` damages these.
pub const JSON_COLUMNS_OF_PAUSES: [&str; 2] = ["job_definitions.pause_copy", "trigger_definitions.pause_copy"];

pub const OTHER_TEXT_COLUMNS: [&str; 34] = [
    "agenda.problem",
    "calendars.name",
    "declarations.application",
    "executions.problem",
    "executions.run_key",
    "former_secrets.hash",
    "former_secrets.token_hash",
    "group_pauses.prefix",
    "history.run_key",
    "history.status",
    "job_definitions.application",
    "job_definitions.key",
    "later_runs.run_key",
    "logs.chunk",
    "nodes.name",
    "nodes.tz_release",
    "nodes.version",
    "pools.name",
    "requests.request",
    "set_aside.kind",
    "set_aside.reason",
    "set_aside.subject",
    "shards.status",
    "sign_ons.hash",
    "sign_ons.name",
    "tokens.hash",
    "tokens.name",
    "trigger_definitions.calendar",
    "trigger_definitions.job_group",
    "trigger_definitions.key",
    "triggers.problem",
    "workers.lease_hash",
    "workers.name",
    "workers.node",
];

impl fmt::Display for Column {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}.{}", self.table, self.name)
    }
}

impl Column {
    pub async fn texts(&self, rig: &Rig) -> BTreeSet<String> {
        let Self { table, name, rows, .. } = self;
        rig.texts(&format!("SELECT {name} FROM {table} WHERE {name} IS NOT NULL AND {rows}"))
            .await
            .into_iter()
            .collect()
    }

    /// Returns the damaged texts.
    pub async fn damage(&self, rig: &Rig, damage: Damage, random: &mut Rng) -> BTreeSet<String> {
        let Self { table, name, rows, .. } = self;
        let mut updates = String::new();
        for text in self.texts(rig).await {
            let [new, old] = [damage.done_to(&text, random), text].map(|text| text.replace('\'', "''"));
            updates += &format!("UPDATE {table} SET {name} = '{new}' WHERE {name} = '{old}' AND {rows};");
        }
        assert!(!updates.is_empty(), "the world has no row with {self}");
        rig.execute(&updates).await;
        self.texts(rig).await
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Damage {
    Truncated,
    WrongType,
    /// A lenient reader takes it for a record in which every field has its default.
    EmptyList,
    UnknownVariant,
    TooDeep,
    Empty,
}

/// Of the enums that are stored.
const VARIANTS: [&str; 10] =
    ["manifest", "manual", "running", "failed", "group", "overtaken", "webhook", "viewer", "application", "line"];

impl Damage {
    pub const ALL: [Self; 6] =
        [Self::Truncated, Self::WrongType, Self::EmptyList, Self::UnknownVariant, Self::TooDeep, Self::Empty];

    fn done_to(self, text: &str, random: &mut Rng) -> String {
        match self {
            Self::Truncated => text[..text.floor_char_boundary(random.usize(1..text.len()))].to_owned(),
            Self::WrongType => random.choice(["7", "true", "null", "\"text\""]).unwrap().to_owned(),
            Self::EmptyList => "[]".to_owned(),
            Self::UnknownVariant => {
                let unknown = "\"unheard_of\"";
                let known = VARIANTS.iter().map(|word| format!("\"{word}\"")).find(|word| text.contains(word));
                known.map_or(unknown.to_owned(), |word| text.replace(&word, unknown))
            }
            Self::TooDeep => {
                let deep = "[".repeat(200) + &"]".repeat(200);
                if text.contains("\"datum\"") { text.replace("\"datum\"", &deep) } else { deep }
            }
            Self::Empty => String::new(),
        }
    }
}
