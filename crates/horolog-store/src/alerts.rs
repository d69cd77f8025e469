//! Alerts. The engine only appends them, so that nothing here can hold up firing.

use std::collections::BTreeMap;

use horolog_core::{
    alert::{Alert, Digest, Mailbox, Target},
    instant::minus,
    job::Job,
    stored::Id,
};
use horolog_schedule::Length;
use serde::{Deserialize, Serialize};

use crate::{
    Result, Store,
    batch::{Wanted, rows::cells},
    db::{Mode, Param, Table, Tx, json, values},
};

pub(crate) const ALERTS: Table = Table { name: "alerts", columns: "id, alert", key: 1 };
const MAILBOXES: Table = Table { name: "mailboxes", columns: "address, due_at, mailbox", key: 1 };
const AT_ONCE: usize = 500;
const LOCK: &str = "mailboxes";

#[derive(Serialize, Deserialize)]
struct Raised {
    job: String,
    targets: Vec<Target>,
    alert: Alert,
}

/// A digest that this node alone is to deliver, for a time.
#[derive(Clone, Debug)]
pub struct Delivery {
    pub job: String,
    pub target: Target,
    pub digest: Digest,
    claim: u64,
}

pub(crate) fn alert_cells(id: Id, job: &Job, alert: &Alert) -> Vec<Param> {
    cells![id, json(&Raised { job: job.key.to_string(), targets: job.spec().notify.targets(), alert: alert.clone() })]
}

fn address(job: &str, target: &Target) -> String {
    json(&(job, target))
}

impl Store {
    /// Reports some watched executions that have not started so long after their slot. Returns whether more may be left.
    pub async fn report_overdue(&self, after: Length) -> Result<bool> {
        transact!(self, Mode::Change, |tx| async {
            let overdue = "SELECT id, job_id FROM executions WHERE watched = 1 AND due_at <= ? ORDER BY due_at LIMIT ?";
            let mut rows = tx.rows(sql!(overdue, minus(tx.cx.now, after), AT_ONCE)).await?;
            let numbers = rows.iter_mut().map(|row| row.take()).collect::<Result<Vec<Id>>>()?;
            let jobs: Vec<Id> = values(rows)?;
            let mut batch = tx.lock_jobs(&jobs).await?;
            tx.load(&mut batch, Wanted::executions(numbers.clone())).await?;
            let around = tx.surroundings(true, None).await?;
            for (&job, &number) in jobs.iter().zip(&numbers) {
                batch.get_mut(job).into_iter().for_each(|job| job.report_overdue(number, &around, &tx.cx));
            }
            tx.save(batch).await.map(|()| numbers.len() == AT_ONCE)
        })
    }

    /// Sorts some alerts into their mailboxes. Returns whether more may be left.
    pub async fn sort_alerts(&self) -> Result<bool> {
        transact!(self, Mode::Change, |tx| tx.sort_alerts())
    }

    /// `None` if no mailbox is due.
    pub async fn claim_deliveries(&self, limit: usize) -> Result<Option<Vec<Delivery>>> {
        transact!(self, Mode::Change, |tx| async {
            tx.lock_name(LOCK, false).await?;
            let due = sql!(
                "SELECT address, mailbox FROM mailboxes WHERE due_at <= ? ORDER BY due_at LIMIT ?",
                tx.cx.now,
                limit
            );
            let (mut claimed, mut emptied, mut deliveries) = (BTreeMap::new(), Vec::new(), Vec::new());
            for mut row in tx.rows(due).await? {
                let (address, mut mailbox): (String, Mailbox) = (row.take()?, row.json()?);
                let Some(digest) = mailbox.claim(tx.cx.now).cloned() else {
                    emptied.push(address);
                    continue;
                };
                let (job, target) = serde_json::from_str(&address)?;
                deliveries.push(Delivery { job, target, digest, claim: mailbox.claim });
                claimed.insert(address, mailbox);
            }
            let any = !claimed.is_empty() || !emptied.is_empty();
            tx.run(sql!("DELETE FROM mailboxes WHERE address = ANY(?)", emptied)).await?;
            tx.save_mailboxes(claimed).await.map(|()| any.then_some(deliveries))
        })
    }

    /// `quiet` is set if it was delivered. Returns whether a failed delivery has been given up.
    pub async fn settle_delivery(&self, delivery: &Delivery, quiet: Option<Length>) -> Result<bool> {
        transact!(self, Mode::Change, |tx| async {
            tx.lock_name(LOCK, false).await?;
            let mut mailboxes = tx.mailboxes(vec![address(&delivery.job, &delivery.target)]).await?;
            let mut given_up = false;
            for mailbox in mailboxes.values_mut().filter(|mailbox| mailbox.claim == delivery.claim) {
                match quiet {
                    Some(quiet) => mailbox.delivered(quiet, tx.cx.now),
                    None => given_up = !mailbox.failed(tx.cx.now),
                }
            }
            tx.save_mailboxes(mailboxes).await.map(|()| given_up)
        })
    }
}

impl Tx {
    async fn sort_alerts(&mut self) -> Result<bool> {
        self.lock_name(LOCK, false).await?;
        let rows = self.rows(sql!("SELECT id, alert FROM alerts ORDER BY id LIMIT ?", AT_ONCE)).await?.into_iter();
        let raised = rows.map(|mut row| Ok((row.take()?, row.json()?))).collect::<Result<Vec<(Id, Raised)>>>()?;
        let addressed = || {
            raised.iter().flat_map(|(id, one)| {
                one.targets.iter().map(move |target| (address(&one.job, target), *id, &one.alert))
            })
        };
        let mut mailboxes = self.mailboxes(addressed().map(|(address, ..)| address).collect()).await?;
        for (address, id, alert) in addressed() {
            mailboxes.entry(address).or_default().add(id, alert.clone(), self.cx.now);
        }
        self.save_mailboxes(mailboxes).await?;
        self.run(sql!("DELETE FROM alerts WHERE id = ANY(?)", Vec::from_iter(raised.iter().map(|&(id, _)| id))))
            .await?;
        Ok(raised.len() == AT_ONCE)
    }

    async fn mailboxes(&mut self, addresses: Vec<String>) -> Result<BTreeMap<String, Mailbox>> {
        let rows = self.rows(sql!("SELECT address, mailbox FROM mailboxes WHERE address = ANY(?)", addresses)).await?;
        rows.into_iter().map(|mut row| Ok((row.take()?, row.json()?))).collect()
    }

    async fn save_mailboxes(&mut self, mailboxes: BTreeMap<String, Mailbox>) -> Result<()> {
        let rows = mailboxes.into_iter().map(|(address, mailbox)| cells![address, mailbox.due_at, json(&mailbox)]);
        self.put(MAILBOXES, rows.collect()).await
    }
}
