//! The agenda's rows. A step adds one without touching any other, so it never waits for whoever attends to them.

use horolog_core::{
    flow::AgendaItem,
    ids::{AgendaId, Id, JobId},
    job::Context,
};
use horolog_schedule::Length;
use jiff::Timestamp;

use crate::{
    Result, Signal,
    db::{Indexed, Lock, Param, Piece, Sql, TableRow, Tx, among, json},
    keys::group_digest,
    tables::AgendaRow,
    turns::{DueRows, GroupTurns},
};

/// Makes sure that a job's runs for later are looked at by some time. It takes the job's lock to add or to use up one.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reminder {
    pub job: JobId,
    pub group: i64,
    pub due_at: Timestamp,
    /// Above 0 if runs are due and cannot join the line. A resume of the group brings only those forward.
    pub tries: u32,
}

/// It is due at once.
pub(crate) fn agenda_row(job: JobId, group: i64, item: &AgendaItem, cx: &mut Context) -> AgendaRow {
    AgendaRow {
        id: cx.ids.take(),
        job_id: job,
        grp: group,
        due_at: cx.now,
        of_later_runs: *item == AgendaItem::LaterRuns,
        tries: 0,
        item: json(item),
        problem: None,
    }
}

pub(super) fn doubled(first: Length, times: u32, longest: Length) -> Length {
    Length::from_millis(first.as_millis() << times.min(20)).min(longest)
}

pub(crate) fn wait_after_failures(tries: u32) -> Length {
    doubled(Length::from_secs(1), tries, Length::from_secs(60))
}

impl Tx {
    /// Takes up to `limit` due rows off the agenda, oldest first. The groups take turns.
    pub(super) async fn take_agenda(&mut self, limit: usize, turns: &mut GroupTurns) -> Result<Vec<AgendaRow>> {
        let mut taken = Vec::new();
        if turns.is_behind {
            let shares = self.lock_shares_of_agenda(limit.div_ceil(2), turns).await?;
            if !shares.is_empty() {
                let shares = sql!("SELECT id FROM agenda WHERE ?", among("id", shares));
                taken = self.take(AgendaRow::TABLE, shares, AgendaRow::FIELDS).await?;
            }
        }
        if taken.len() < limit {
            let due = Lock::Skip.rows(AgendaRow::TABLE, sql!("id"), sql!("due_at <= ?", Piece::TimeOfScan));
            let oldest = due.first(limit - taken.len(), sql!("due_at"), "agenda_due");
            taken.extend(self.take(AgendaRow::TABLE, oldest.into(), AgendaRow::FIELDS).await?);
        }
        turns.is_behind = taken.len() == limit;
        let mut taken = taken.iter().map(AgendaRow::read).collect::<Result<Vec<_>>>()?;
        taken.sort_by_key(|row| (row.due_at, row.id));
        Ok(taken)
    }

    async fn lock_shares_of_agenda(&mut self, limit: usize, turns: &mut GroupTurns) -> Result<Vec<AgendaId>> {
        let groups = self.groups_to_serve(DueRows::AGENDA, limit, turns).await?;
        let now = self.cx.now;
        let shares = self.for_each(&Vec::from_iter(groups.iter().map(|&group| [group])), |[group]| {
            let due = sql!("? = ? AND ? <= ?", Indexed::GroupOfDue, group, Indexed::DueAt, now);
            let due = Lock::Skip.rows(AgendaRow::TABLE, sql!("id"), due);
            due.first(limit / groups.len(), sql!("?", Indexed::DueAt), DueRows::AGENDA.index).into()
        });
        self.column("id", shares).await
    }

    /// The statement that adds those of the reminders which no earlier one makes needless.
    pub(crate) fn reminding(&mut self, reminders: &[Reminder]) -> Option<Sql> {
        let mut lists = Vec::new();
        for &Reminder { job, group, due_at, tries } in reminders {
            let id: AgendaId = self.cx.ids.take();
            let numbers =
                [id.number(), job.number(), group, due_at.as_microsecond(), tries.into(), tries.min(1).into()];
            lists.push(numbers.map(Param::from).into());
        }
        let item = json(&AgendaItem::LaterRuns);
        let row = |values: Vec<Sql>| {
            let [id, job, group, due_at, tries, least_tries] = values.try_into().expect("each list has six numbers");
            let earlier =
                "SELECT 1 FROM agenda a WHERE a.of_later_runs = 1 AND a.job_id = ? AND ? <= ? AND a.tries >= ?";
            let earlier = sql!(earlier, job.clone(), Indexed::DueAtOfReminder, due_at.clone(), least_tries);
            sql!(
                "SELECT ?, ?, ?, ?, 1, ?, ?, NULL FROM (SELECT 1) one_row WHERE NOT EXISTS (?)",
                id,
                job,
                group,
                due_at,
                tries,
                &*item,
                earlier
            )
        };
        (!lists.is_empty()).then(|| self.dialect().insert_for_each(AgendaRow::TABLE, lists, &row))
    }

    /// For groups whose resume has just been written.
    pub(crate) async fn wake_later_runs_of(&mut self, groups: &[&str]) -> Result<()> {
        if groups.is_empty() {
            return Ok(());
        }
        let groups = among(self.dialect().indexed(Indexed::GroupOfDue), groups.iter().map(|group| group_digest(group)));
        let held = "UPDATE agenda SET due_at = ?, tries = 0 WHERE ? AND of_later_runs + 0 = 1 AND tries > 0";
        self.wakeups.everywhere(Signal::Work);
        self.run(sql!(held, self.cx.now, groups)).await
    }
}
