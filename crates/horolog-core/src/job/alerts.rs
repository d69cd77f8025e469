//! Which of a step's news somebody is to be told of.

use super::{Context, Job};
use crate::{
    alert::{Alert, Event},
    execution::{Execution, Origin, Phase, Status},
    skip::Cause,
    stored::Id,
    why::{Account, Surroundings, explain_skip},
};

impl Job {
    pub(super) fn raise_alerts(&mut self) {
        let (notify, around) = (&self.definition.spec.notify, Surroundings::default());
        for ended in &self.news.ended {
            let event = match ended.status {
                Status::Failed | Status::Lost => Event::Failed,
                Status::Succeeded if self.progress.failing => Event::Recovered,
                // One that was reported as overdue is not reported again.
                Status::Skipped
                    if !ended.record.overdue && ended.record.skipped.as_deref().is_some_and(Cause::is_a_miss) =>
                {
                    Event::Missed
                }
                _ => continue,
            };
            if event != Event::Missed && self.progress.failing != (event == Event::Failed) {
                self.progress.failing = event == Event::Failed;
            }
            if notify.wants(event) {
                let reason = Account::of_ended(self.key.clone(), ended.clone(), &around).summary;
                self.news.alerts.push(Alert {
                    event,
                    slot: ended.record.scheduled_at(ended.id),
                    execution: Some(ended.id),
                    reason,
                });
            }
        }
        for skip in self.news.skips.iter().filter(|skip| skip.detail.cause.is_a_miss() && notify.wants(Event::Missed)) {
            let reason = explain_skip(&skip.detail.cause, skip.last, &around.uptimes);
            self.news.alerts.push(Alert { event: Event::Missed, slot: skip.last, execution: None, reason });
        }
    }

    /// Whether somebody is to be told if this execution stays unstarted for long.
    pub fn watches(&self, execution: &Execution) -> bool {
        let is_owed = execution.record.origin == Origin::Schedule && execution.start.is_none();
        is_owed
            && execution.phase != Phase::Suspended
            && !execution.record.overdue
            && self.spec().notify.wants(Event::Missed)
    }

    /// Reports an execution as long overdue, once. One that a pause has overtaken is not overdue.
    pub fn report_overdue(&mut self, number: Id, around: &Surroundings, cx: &Context) {
        let Some(at) = self.execution_index(number) else { return };
        let execution = &self.executions[at];
        let is_paused = |index: usize| self.pausing(&self.triggers[index], cx).holding().is_some();
        if self.watches(execution) && !self.awaiting_trigger(execution).is_some_and(is_paused) {
            let reason = Account::of_live(self, execution, around, cx).summary;
            self.news.alerts.push(Alert {
                event: Event::Missed,
                slot: execution.id.due_at,
                execution: Some(execution.id),
                reason,
            });
        }
        self.executions[at].record.overdue = true;
    }
}
