//! Stored JSON of the neighbour's own, made unreadable behind the nodes' backs.

use std::time::Duration;

use fastrand::Rng;
use horolog_client::TriggerSpec;
use tokio::time::timeout;

use super::Round;
use crate::harness::{eventually, execute, rows};

/// A commit hangs while the database has no standby.
const TRY_FOR: Duration = Duration::from_secs(5);
const GARBAGE: [&str; 5] = ["", "7", "{\"cut\":{\"sho", "not JSON", "\"a variant from the future\""];

#[derive(Clone, Copy, Debug)]
pub enum Column {
    ExecutionRecord,
    ExecutionStart,
    JobDefinition,
    TriggerDefinition,
    TriggerNotes,
    SweepSubject,
    Alert,
}

impl Column {
    pub const ALL: [Self; 7] = [
        Self::ExecutionRecord,
        Self::ExecutionStart,
        Self::JobDefinition,
        Self::TriggerDefinition,
        Self::TriggerNotes,
        Self::SweepSubject,
        Self::Alert,
    ];

    fn place(self) -> (&'static str, &'static str) {
        match self {
            Self::ExecutionRecord => ("executions", "record"),
            Self::ExecutionStart => ("executions", "start"),
            Self::JobDefinition => ("job_definitions", "definition"),
            Self::TriggerDefinition => ("trigger_definitions", "definition"),
            Self::TriggerNotes => ("triggers", "notes"),
            Self::SweepSubject => ("sweeps", "subject"),
            Self::Alert => ("alerts", "alert"),
        }
    }

    /// A query of the ids of the rows that belong to a job, or to its trigger of the same key.
    fn rows_of(self, key: &str) -> String {
        match self.place() {
            ("executions", column) => format!(
                "SELECT e.id FROM executions e JOIN job_definitions d ON d.id = e.job_id \
                 WHERE d.key = '{key}' AND e.{column} IS NOT NULL ORDER BY e.id"
            ),
            ("job_definitions", _) => format!("SELECT id FROM job_definitions d WHERE d.key = '{key}'"),
            _ => format!("SELECT id FROM trigger_definitions d WHERE d.key = '{key}'"),
        }
    }
}

pub(super) async fn inflict(round: &Round<'_>, column: Column, mut rng: Rng) {
    let victim = format!("victim-{column:?}");
    if !matches!(column, Column::SweepSubject | Column::Alert) {
        // Its handler takes longer than this, so one execution runs while a newer one waits.
        round.register([round.job(&victim).trigger(TriggerSpec::every("700ms"))]).await;
    }
    let (is_newest, garbage) = (rng.bool(), rng.choice(GARBAGE).unwrap());
    // Each statement writes one row, so it cannot deadlock with a node. Sweeps and alerts are gone too soon to be caught,
    // so those rows are planted, ahead of all others.
    let write = async || {
        let url = round.stage.primary_url().await;
        let ((table, name), planted) = (column.place(), -i64::from(round.number));
        let statement = match column {
            Column::SweepSubject => {
                format!("INSERT INTO sweeps (id, subject, after_key) VALUES ({planted}, '{garbage}', '')")
            }
            Column::Alert => format!("INSERT INTO alerts (id, alert) VALUES ({planted}, '{garbage}')"),
            _ => {
                let ids = rows::<i64>(&url, &column.rows_of(&round.key(&victim))).await?.concat();
                let Some(id) = (if is_newest { ids.last() } else { ids.first() }) else { return Ok(0) };
                format!("UPDATE {table} SET {name} = '{garbage}' WHERE id = {id}")
            }
        };
        match execute(&url, &statement).await {
            // An earlier try has planted it, and was not told.
            Err(sqlx::Error::Database(error)) if error.is_unique_violation() => Ok(1),
            outcome => outcome,
        }
    };
    eventually(&format!("{column:?} is damaged"), async || {
        anyhow::ensure!(timeout(TRY_FOR, write()).await?? == 1, "there is no such row yet");
        Ok(())
    })
    .await;
}
