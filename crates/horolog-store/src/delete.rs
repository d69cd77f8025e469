//! Deleting triggers, jobs and groups. What is too much for one transaction goes in several.

use horolog_core::{
    access::Caller,
    definition::{Effect, Kind},
    key::Key,
    pause::Switch,
    stored::Id,
};

use crate::{
    Result, Store,
    audit::Deed,
    batch::{Batch, Wanted, rows::group_range},
    db::{Mode, Sql, Tx, values},
};

const AT_ONCE: usize = 500;
const SELECT_TRIGGERS: &str = "SELECT id, job_id FROM trigger_definitions WHERE deleted_at IS NULL";

impl Store {
    pub async fn delete_trigger(&self, key: &Key, version: Option<i64>, caller: &Caller) -> Result<()> {
        caller.reach(&key.group)?;
        transact!(self, Mode::Change, |tx| async {
            let (mut batch, id) = tx.open_trigger(key).await?;
            let job = batch.only();
            caller.reach(&job.key.group)?;
            job.trigger(id)
                .iter()
                .try_for_each(|trigger| trigger.definition.check_version(Kind::Trigger, key, version))?;
            job.delete_trigger(id, &caller.name, &tx.cx);
            let deed = Deed::of(Kind::Trigger, Effect::Deleted, key).in_job(&job.key);
            tx.save(batch).await?;
            tx.audit(&caller.name, vec![deed]).await
        })
    }

    pub async fn delete_job(&self, key: &Key, version: Option<i64>, caller: &Caller) -> Result<()> {
        caller.reach(&key.group)?;
        let mut deleted = 0;
        while deleted == 0 {
            deleted = transact!(self, Mode::Change, |tx| async {
                let mut batch = tx.open_job(key).await?;
                batch.only().definition.check_version(Kind::Job, key, version)?;
                tx.delete_jobs(batch, &caller.name).await
            })?;
        }
        Ok(())
    }

    /// Returns how many jobs it had.
    pub async fn delete_group(&self, name: &str, caller: &Caller) -> Result<u64> {
        caller.reach(name)?;
        transact!(self, Mode::Read, |tx| tx.require_group(name))?;
        let (from, to) = group_range(name);
        let within =
            |rows: &str| sql!(format!("{rows} AND key > ? AND key < ? ORDER BY key LIMIT ?"), &*from, &*to, AT_ONCE);
        let strays = format!("{SELECT_TRIGGERS} AND job_group IS NOT NULL");
        while transact!(self, Mode::Change, |tx| tx.delete_strays(within(&strays), caller))? {}
        let mut total = 0;
        while let Some(deleted) = transact!(self, Mode::Change, |tx| async {
            let ids: Vec<Id> =
                values(tx.rows(within("SELECT id FROM job_definitions WHERE deleted_at IS NULL")).await?)?;
            if ids.is_empty() {
                tx.switch_groups(&[(name, Switch::stated(false))], &caller.name).await?;
                return tx.audit(&caller.name, vec![Deed::of(Kind::Group, Effect::Deleted, name)]).await.map(|()| None);
            }
            let batch = tx.lock_jobs(&ids).await?;
            tx.delete_jobs(batch, &caller.name).await.map(Some)
        })? {
            total += deleted;
        }
        Ok(total)
    }
}

impl Tx {
    /// Returns how many it deleted. Of jobs with too many triggers it deletes only some triggers.
    async fn delete_jobs(&mut self, mut batch: Batch, actor: &str) -> Result<u64> {
        let triggers = sql!(format!("{SELECT_TRIGGERS} AND job_id = ANY(?) LIMIT ?"), batch.ids(), 2 * AT_ONCE);
        let mut triggers: Vec<Id> = values(self.rows(triggers).await?)?;
        if triggers.len() == 2 * AT_ONCE {
            triggers.truncate(AT_ONCE);
            return self.delete_triggers(batch, triggers, actor).await.map(|()| 0);
        }
        let executions_of_jobs = batch.ids();
        self.load(&mut batch, Wanted { triggers, executions_of_jobs, ..Wanted::default() }).await?;
        let mut deeds = Vec::new();
        for job in batch.jobs.iter_mut().filter(|job| job.definition.exists()) {
            job.delete(actor, &self.cx);
            deeds.push(Deed::of(Kind::Job, Effect::Deleted, &job.key).in_job(&job.key));
        }
        let deleted = deeds.len() as u64;
        self.save(batch).await?;
        self.audit(actor, deeds).await.map(|()| deleted)
    }

    /// Deletes some triggers that a group has on other groups' jobs. Returns whether there were any.
    async fn delete_strays(&mut self, query: Sql, caller: &Caller) -> Result<bool> {
        let mut rows = self.rows(query).await?;
        let triggers = rows.iter_mut().map(|row| row.take()).collect::<Result<Vec<Id>>>()?;
        let batch = self.lock_jobs(&values(rows)?).await?;
        batch.jobs.iter().try_for_each(|job| caller.reach(&job.key.group))?;
        let any = !triggers.is_empty();
        self.delete_triggers(batch, triggers, &caller.name).await.map(|()| any)
    }

    async fn delete_triggers(&mut self, mut batch: Batch, ids: Vec<Id>, actor: &str) -> Result<()> {
        self.load(&mut batch, Wanted { triggers: ids.clone(), executions_of_triggers: true, ..Wanted::default() })
            .await?;
        let mut deeds = Vec::new();
        for job in &mut batch.jobs {
            let doomed = job.triggers.iter().filter(|trigger| trigger.definition.exists() && ids.contains(&trigger.id));
            for (id, key) in doomed.map(|trigger| (trigger.id, trigger.key.clone())).collect::<Vec<_>>() {
                job.delete_trigger(id, actor, &self.cx);
                deeds.push(Deed::of(Kind::Trigger, Effect::Deleted, key).in_job(&job.key));
            }
        }
        self.save(batch).await?;
        self.audit(actor, deeds).await
    }
}
