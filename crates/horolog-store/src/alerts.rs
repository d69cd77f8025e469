//! Alerts. The engine only appends them, so that nothing here can hold up firing.

use std::collections::BTreeMap;

use horolog_core::{
    alert::{Alert, Digest, Mailbox, Target},
    ids::AlertId,
    instant::minus,
    job::Job,
};
use horolog_schedule::Length;
use serde::{Deserialize, Serialize};

use crate::{
    Result, Store,
    db::{Mode, Param, Sharing, TableRow, Tx, among, json, parse, parse_filled, values},
    jobs::{Wanted, executions_in, scan_executions},
    set_aside::{BatchItem, Entry, entry_id},
    tables::{AlertRow, MailboxRow},
};

const LOCK: &str = "mailboxes";
const UNKNOWN_JOB: &str = "an unknown job";

#[derive(Serialize, Deserialize)]
struct Raised {
    job: String,
    targets: Vec<Target>,
    alert: Alert,
}

/// Names a mailbox.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    pub job: String,
    pub target: Target,
}

impl Address {
    fn stored(&self) -> String {
        json(&(&self.job, &self.target))
    }

    fn read(text: &str) -> Result<Self, String> {
        parse(text).map(|(job, target)| Self { job, target })
    }
}

/// A digest that this node alone is to deliver, for a time.
#[derive(Clone, Debug)]
pub struct Delivery {
    pub job: String,
    pub target: Target,
    pub digest: Digest,
    claim: u64,
}

pub(crate) fn alert_cells(id: AlertId, job: &Job, alert: &Alert) -> Vec<Param> {
    let raised = Raised { job: job.key.to_string(), targets: job.spec().notify.targets(), alert: alert.clone() };
    AlertRow { id, alert: json(&raised) }.cells()
}

impl Store {
    /// Reports some watched executions that have not started so long after their slot. Returns whether more may be left.
    pub async fn report_overdue(&self, after: Length) -> Result<bool> {
        transact!(self, Mode::Chore, &self.0.batch_sizes.report_overdue, |tx| tx.report_overdue(after))
    }

    /// Sorts some alerts into their mailboxes. Returns whether more may be left.
    pub async fn sort_alerts(&self) -> Result<bool> {
        transact!(self, Mode::Chore, &self.0.batch_sizes.sort_alerts, |tx| tx.sort_alerts())
    }

    /// Shows each mailbox that is due, the longest due first, and keeps none of them.
    pub async fn each_due_mailbox(&self, mut take: impl FnMut(Address) + Send) -> Result<()> {
        let unreadable = transact!(self, Mode::Survey, |tx| async {
            let mut unreadable = Vec::new();
            let due = sql!("SELECT address FROM mailboxes WHERE due_at <= ? ORDER BY due_at", tx.cx.now);
            tx.each_row(due, |row| {
                let stored: String = row.get("address")?;
                match Address::read(&stored) {
                    Ok(address) if address.stored() == stored => take(address),
                    _ => unreadable.push(stored),
                }
                Ok(())
            })
            .await?;
            Ok(unreadable)
        })?;
        for stored in unreadable {
            transact!(self, Mode::Chore, |tx| tx.set_mailbox_aside(&stored, "its address is of no known form"))?;
        }
        Ok(())
    }

    /// Those that another node has claimed meanwhile, or that have nothing left, give no delivery.
    pub async fn claim_deliveries(&self, addresses: &[Address]) -> Result<Vec<Delivery>> {
        transact!(self, Mode::Chore, |tx| async {
            tx.lock_name(LOCK, Sharing::Exclusive).await?;
            let mut mailboxes = tx.mailboxes(addresses.iter().map(Address::stored).collect()).await?;
            mailboxes.retain(|_, mailbox| mailbox.due_at <= tx.cx.now);
            let mut emptied = Vec::new();
            let mut deliveries = Vec::new();
            for address in addresses {
                let stored = address.stored();
                let Some(mailbox) = mailboxes.get_mut(&stored) else { continue };
                if let Some(digest) = mailbox.claim(tx.cx.now).cloned() {
                    let Address { job, target } = address.clone();
                    deliveries.push(Delivery { job, target, digest, claim: mailbox.claim });
                } else {
                    mailboxes.remove(&stored);
                    emptied.push(stored);
                }
            }
            tx.delete(MailboxRow::TABLE, emptied).await?;
            tx.save_mailboxes(mailboxes).await?;
            Ok(deliveries)
        })
    }

    /// `quiet` is set if it was delivered. Returns whether a failed delivery has been given up.
    pub async fn settle_delivery(&self, delivery: &Delivery, quiet: Option<Length>) -> Result<bool> {
        let address = Address { job: delivery.job.clone(), target: delivery.target.clone() };
        transact!(self, Mode::Chore, |tx| async {
            tx.lock_name(LOCK, Sharing::Exclusive).await?;
            let mut mailboxes = tx.mailboxes(vec![address.stored()]).await?;
            let mut given_up = false;
            for mailbox in mailboxes.values_mut().filter(|mailbox| mailbox.claim == delivery.claim) {
                match quiet {
                    Some(quiet) => mailbox.delivered(quiet, tx.cx.now),
                    None => given_up = !mailbox.failed(tx.cx.now),
                }
            }
            tx.save_mailboxes(mailboxes).await?;
            Ok(given_up)
        })
    }
}

impl Tx {
    async fn report_overdue(&mut self, after: Length) -> Result<bool> {
        let cutoff = minus(self.cx.now, after);
        let overdue = sql!("p.watched = 1 AND p.due_at <= ? AND coalesce(p.owed_at, p.due_at) <= ?", cutoff, cutoff);
        let scan = scan_executions("executions_watched", overdue, sql!("ORDER BY p.due_at"), sql!("?", self.limit()));
        let locked = self.rows(scan.into()).await?;
        let overdue = executions_in(&locked)?;
        self.take_on(overdue.len(), overdue.first().copied().map(BatchItem::Overdue));
        let mut jobs = self.jobs_from(locked).await?;
        self.load(&mut jobs, Wanted::executions(overdue.clone())).await?;
        let cluster = self.cluster_state(jobs.jobs(), None).await?;
        for execution in &overdue {
            if let Some(job) = jobs.get_mut(execution.job) {
                job.report_overdue(execution.number, after, &cluster, &self.cx);
            }
        }
        self.settle_and_save(jobs).await?;
        Ok(overdue.len() == self.limit())
    }

    async fn sort_alerts(&mut self) -> Result<bool> {
        self.lock_name(LOCK, Sharing::Exclusive).await?;
        let rows = self.rows(sql!("? ORDER BY id LIMIT ?", AlertRow::select(), self.limit())).await?;
        let found = rows.len();
        let mut ids = Vec::new();
        let mut raised = Vec::new();
        let mut addresses = Vec::new();
        // One alert may go to a hundred mailboxes, which are the batch's true size.
        for row in rows {
            if addresses.len() >= self.limit() {
                break;
            }
            let AlertRow { id, alert } = AlertRow::read(&row)?;
            ids.push(id);
            self.take_on(ids.len().max(addresses.len()), Some(BatchItem::Alert(ids[0])));
            match parse::<Raised>(&alert) {
                Ok(Raised { job, targets, alert }) => {
                    let own: Vec<_> =
                        targets.into_iter().map(|target| Address { job: job.clone(), target }.stored()).collect();
                    addresses.extend(own.iter().cloned());
                    raised.push((id, alert, own));
                }
                Err(cause) => {
                    self.set_alert_aside(id, &format!("it cannot be read ({cause})")).await?;
                }
            }
        }
        let mut mailboxes = self.mailboxes(addresses).await?;
        for (id, alert, addresses) in raised {
            for address in addresses {
                mailboxes.entry(address).or_default().add(id, alert.clone(), self.cx.now);
            }
        }
        self.save_mailboxes(mailboxes).await?;
        let is_more = ids.len() < found || found == self.limit();
        self.delete(AlertRow::TABLE, ids).await?;
        Ok(is_more)
    }

    /// Returns what it is, in words.
    pub(crate) async fn set_alert_aside(&mut self, id: AlertId, reason: &str) -> Result<String> {
        let removed = self.delete_returning(AlertRow::TABLE, sql!("id = ?", id), "alert").await?;
        let original: Option<String> = values(&removed, "alert")?.pop();
        let raised = original.as_deref().and_then(|text| parse::<Raised>(text).ok());
        let subject = raised.map_or(UNKNOWN_JOB.to_owned(), |raised| format!("job {}", raised.job));
        let words = format!("an alert of {subject}");
        let id = entry_id("alert", &id.to_string());
        let reason = reason.to_owned();
        self.add_entry(Entry { id, kind: "alert", subject, reason, original, ..Entry::default() }).await?;
        Ok(words)
    }

    async fn set_mailbox_aside(&mut self, address: &str, cause: &str) -> Result<()> {
        let removed = self.delete_returning(MailboxRow::TABLE, sql!("address = ?", address), "mailbox").await?;
        let Some(removed) = values(&removed, "mailbox")?.pop() else { return Ok(()) };
        let subject =
            Address::read(address).map_or(UNKNOWN_JOB.to_owned(), |to| format!("job {}, for {}", to.job, to.target));
        let id = entry_id("alert", address);
        let reason = format!("what was gathered cannot be read ({cause})");
        self.add_entry(Entry { id, kind: "alert", subject, reason, original: Some(removed), ..Entry::default() }).await
    }

    /// One that cannot be read is set aside, and later alerts begin a new one.
    async fn mailboxes(&mut self, addresses: Vec<String>) -> Result<BTreeMap<String, Mailbox>> {
        let mut mailboxes = BTreeMap::new();
        for row in self.rows(sql!("? WHERE ?", MailboxRow::select(), among("address", addresses))).await? {
            let MailboxRow { address, mailbox, .. } = MailboxRow::read(&row)?;
            match parse_filled(&mailbox) {
                Ok(mailbox) => {
                    mailboxes.insert(address, mailbox);
                }
                Err(cause) => self.set_mailbox_aside(&address, &cause).await?,
            }
        }
        Ok(mailboxes)
    }

    async fn save_mailboxes(&mut self, mailboxes: BTreeMap<String, Mailbox>) -> Result<()> {
        let mut rows = Vec::new();
        for (address, mailbox) in mailboxes {
            rows.push(MailboxRow { address, due_at: mailbox.due_at, mailbox: json(&mailbox) }.cells());
        }
        self.put(MailboxRow::TABLE, rows).await
    }
}
