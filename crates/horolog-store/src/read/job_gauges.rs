//! How single jobs stand, for their metrics.

use horolog_core::key::{Key, KeyPattern};
use jiff::Timestamp;

use crate::{
    Listed, Result, Store,
    db::{Mode, Piece, Sql, Tx},
    jobs::rows,
    keys::{key_begins_with, read_key},
};

/// Only a definition that may have a pause is worth sending.
const COLUMNS: &str = "j.id, d.key, j.failing, j.started, j.in_line, j.succeeded_at, \
    CASE WHEN d.definition LIKE '%\"current\":%' THEN d.definition END AS definition";
/// The first release does not record a job's latest success, so that is looked for among its latest executions.
const LATEST_SUCCESS: &str = "SELECT ? AS place, max(finished_at) AS succeeded_at FROM ( \
        SELECT status, finished_at FROM history WHERE job_id = ? ORDER BY due_at DESC, id DESC LIMIT 100 \
    ) latest WHERE status = 'succeeded'";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JobGauges {
    pub key: Key,
    pub succeeded_at: Option<Timestamp>,
    pub is_failing: bool,
    /// By its own pause, or by its group's.
    pub is_paused: bool,
    /// Its executions that have started and not ended.
    pub started: u32,
    pub in_line: u32,
}

impl Store {
    /// For each pattern, its first `limit` jobs by key.
    pub async fn job_gauges(&self, patterns: &[KeyPattern], limit: usize) -> Result<Vec<Listed<Vec<JobGauges>>>> {
        transact!(self, Mode::Read, |tx| async {
            let mut all = Vec::new();
            for pattern in patterns {
                let mut found = tx.job_gauges(pattern, limit + 1).await?;
                let is_cut = found.len() > limit;
                found.truncate(limit);
                all.push(Listed { found, is_cut });
            }
            Ok(all)
        })
    }
}

fn matching(pattern: &KeyPattern) -> Sql {
    match pattern {
        KeyPattern::Exactly(key) => sql!("d.key = ?", key.to_string()),
        KeyPattern::Beginning(text) if text.is_empty() => sql!("true"),
        KeyPattern::Beginning(text) => key_begins_with(text),
    }
}

impl Tx {
    async fn job_gauges(&mut self, pattern: &KeyPattern, limit: usize) -> Result<Vec<JobGauges>> {
        let query = "SELECT ? FROM job_definitions d ? JOIN jobs j ON j.id = d.id \
                     WHERE d.deleted_at IS NULL AND ? ORDER BY d.key LIMIT ?";
        let now = self.cx.now;
        let mut found = Vec::new();
        let mut unrecorded = Vec::new();
        self.each_row(sql!(query, sql!(COLUMNS), Piece::UseIndex("jobs_by_key"), matching(pattern), limit), |row| {
            let definition = row.text("definition")?;
            let succeeded_at: Option<Timestamp> = row.get("succeeded_at")?;
            if succeeded_at.is_none() {
                unrecorded.push([found.len() as i64, row.get("id")?]);
            }
            found.push(JobGauges {
                key: read_key(row.text("key")?),
                succeeded_at,
                is_failing: row.get("failing")?,
                is_paused: !definition.is_empty()
                    && rows::job_definition(definition, None).pauses.holding(now).is_some(),
                started: row.get("started")?,
                in_line: row.get("in_line")?,
            });
            Ok(())
        })
        .await?;
        let successes = self.for_each(&unrecorded, |[place, job]| sql!(LATEST_SUCCESS, place, job));
        for row in self.rows(successes).await? {
            found[row.get::<usize>("place")?].succeeded_at = row.get("succeeded_at")?;
        }
        self.load_group_pauses(found.iter().map(|job| &*job.key.group).collect()).await?;
        for job in &mut found {
            job.is_paused |= self.cx.groups.get(&job.key.group).is_some_and(|pauses| pauses.holding(now).is_some());
        }
        Ok(found)
    }
}
