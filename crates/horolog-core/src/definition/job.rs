//! A job's definition: what to run, and under which policies.

use std::collections::BTreeMap;

use horolog_schedule::Length;
use serde::{Deserialize, Serialize};

use super::{Args, Data, Shards};
use crate::{
    alert::{Event, Target},
    feature::{FLOWS, Features},
    is_default,
    key::Handler,
    limits,
    violation::{Violation, check_args, check_description, check_labels, check_limit, check_name, require},
};

pub type Labels = BTreeMap<String, String>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct JobSpec {
    pub handler: Handler,
    #[serde(skip_serializing_if = "is_default")]
    pub description: String,
    #[serde(skip_serializing_if = "is_default")]
    pub args: Args,
    #[serde(skip_serializing_if = "is_default")]
    pub data: Data,
    #[serde(skip_serializing_if = "is_default")]
    pub overlap: Overlap,
    #[serde(skip_serializing_if = "is_default")]
    pub max_concurrent: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    pub timeout: Option<Length>,
    #[serde(skip_serializing_if = "is_default")]
    pub retry: Retry,
    #[serde(skip_serializing_if = "is_default")]
    pub recover: Option<bool>,
    #[serde(skip_serializing_if = "is_default")]
    pub keep_running: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub history: Retention,
    #[serde(skip_serializing_if = "is_default")]
    pub delete_when_finished: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub labels: Labels,
    #[serde(skip_serializing_if = "is_default")]
    pub notify: Notify,
    #[serde(skip_serializing_if = "is_default")]
    pub needs: Features,
    #[serde(skip_serializing_if = "is_default")]
    pub shards: Option<Shards>,
    #[serde(skip_serializing_if = "is_default")]
    pub pool: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub warn_after: Option<Length>,
}

impl JobSpec {
    pub fn is_stateful(&self) -> bool {
        self.overlap != Overlap::Allow
    }

    /// How many executions may hold the job at once.
    pub fn concurrency(&self) -> u32 {
        if self.is_stateful() { 1 } else { self.max_concurrent.unwrap_or(u32::MAX) }
    }

    /// Whether its handlers must stop with their worker's lease, whose end gives their turn or their place in a pool away.
    pub fn needs_lease(&self) -> bool {
        (self.is_stateful() || self.pool.is_some()) && !self.keep_running
    }

    /// What it lists, and what its settings imply.
    pub fn all_needs(&self) -> Features {
        let has_flows = self.shards.is_some() || self.pool.is_some() || self.warn_after.is_some();
        if has_flows { self.needs.clone().with(FLOWS) } else { self.needs.clone() }
    }

    pub fn recovers(&self) -> bool {
        self.recover.unwrap_or(!self.keep_running)
    }

    pub fn check(&self) -> Result<(), Violation> {
        self.handler.check()?;
        check_description(&self.description)?;
        check_args(&self.args)?;
        self.data.check(limits::DATA_DEPTH)?;
        check_labels(&self.labels)?;
        self.needs.check("needs")?;
        require(
            self.max_concurrent != Some(0),
            "max_concurrent",
            "0 would never run; use 1 or more, or pause the job",
        )?;
        require(
            self.max_concurrent.is_none() || !self.is_stateful(),
            "max_concurrent",
            "a stateful job runs one at a time; add `overlap: allow`, or remove this",
        )?;
        require(self.timeout != Some(Length::ZERO), "timeout", "it is zero; leave it out to set no limit")?;
        require(self.warn_after != Some(Length::ZERO), "warn_after", "it is zero; leave it out to get no alert")?;
        self.shards.map_or(Ok(()), Shards::check)?;
        self.pool.iter().try_for_each(|name| check_name("pool", name))?;
        self.retry.check().map_err(|violation| violation.within("retry"))?;
        self.history.check().map_err(|violation| violation.within("history"))?;
        self.notify.check().map_err(|violation| violation.within("notify"))
    }
}

/// What happens to a slot that comes due while its job is held.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Overlap {
    #[default]
    Queue,
    Skip,
    Replace,
    Allow,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Retry {
    /// In all.
    #[serde(skip_serializing_if = "is_default")]
    pub attempts: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    pub backoff: Option<Length>,
    #[serde(skip_serializing_if = "is_default")]
    pub max_backoff: Option<Length>,
}

impl Retry {
    pub fn attempts(&self) -> u32 {
        self.attempts.unwrap_or(1)
    }

    /// The wait after so many failures, if an attempt is left. `seed` spreads executions that failed together.
    pub fn wait_after(&self, failures: u32, seed: u64) -> Option<Length> {
        let first = self.backoff.unwrap_or(Length::from_secs(10));
        let longest = self.max_backoff.unwrap_or(first.max(Length::from_secs(3600))).as_millis();
        let doubled = first.as_millis().saturating_mul(1 << failures.saturating_sub(1).min(40)).min(longest);
        let thousandths = ((seed.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) % 251) as i64;
        let wait = (doubled + doubled * thousandths / 1000).min(longest);
        (failures < self.attempts()).then_some(Length::from_millis(wait))
    }

    fn check(&self) -> Result<(), Violation> {
        require(self.attempts != Some(0), "attempts", "it counts the first attempt too; use 1 or more")?;
        check_limit("attempts", self.attempts(), limits::ATTEMPTS, "attempts")?;
        let ordered = self.backoff.zip(self.max_backoff).is_none_or(|(first, longest)| first <= longest);
        require(ordered, "max_backoff", "it is shorter than `backoff`; raise it")
    }
}

/// How much history a job keeps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Retention {
    #[serde(skip_serializing_if = "is_default")]
    pub days: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    pub count: Option<u32>,
}

impl Retention {
    pub fn days(&self) -> u32 {
        self.days.unwrap_or(30)
    }

    pub fn age(&self) -> Length {
        Length::from_secs(i64::from(self.days()) * 86_400)
    }

    pub fn count(&self) -> u32 {
        self.count.unwrap_or(10_000)
    }

    fn check(&self) -> Result<(), Violation> {
        require(self.days != Some(0), "days", "use 1 or more")?;
        check_limit("days", self.days(), limits::HISTORY_DAYS, "days")?;
        require(self.count != Some(0), "count", "the latest execution always stays; use 1 or more")
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Notify {
    #[serde(skip_serializing_if = "is_default")]
    pub email: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub webhooks: Vec<String>,
    /// None means all.
    #[serde(skip_serializing_if = "is_default")]
    pub events: Vec<String>,
}

impl Notify {
    pub fn wants(&self, event: Event) -> bool {
        let has_targets = !self.email.is_empty() || !self.webhooks.is_empty();
        has_targets && (self.events.is_empty() || self.events.iter().any(|wanted| wanted == event.word()))
    }

    pub fn targets(&self) -> Vec<Target> {
        let all =
            self.email.iter().cloned().map(Target::Email).chain(self.webhooks.iter().cloned().map(Target::Webhook));
        all.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
    }

    fn check(&self) -> Result<(), Violation> {
        check_limit("email", self.email.len(), limits::NOTIFY_ADDRESSES, "addresses")?;
        for address in &self.email {
            check_name("email", address)?;
            require(address.contains('@'), "email", format_args!("{address:?} has no @; give an e-mail address"))?;
        }
        check_limit("webhooks", self.webhooks.len(), limits::NOTIFY_ADDRESSES, "webhooks")?;
        for name in &self.webhooks {
            check_name("webhooks", name)?;
            require(!name.contains("://"), "webhooks", "give a name from the nodes' --alerts file, not a URL")?;
        }
        check_limit("events", self.events.len(), Event::ALL.len(), "events")?;
        self.events.iter().try_for_each(|event| {
            let known = Event::ALL.iter().any(|known| known.word() == event);
            require(known, "events", format_args!("{event:?} is unknown; use failed, recovered, missed or late"))
        })
    }
}

/// What one trigger or one manual run gives instead of the job's own.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Overrides {
    #[serde(skip_serializing_if = "is_default")]
    pub class: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub method: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub args: Option<Args>,
    /// Merged over the job's.
    #[serde(skip_serializing_if = "is_default")]
    pub data: Data,
}

impl Overrides {
    pub fn handler(&self, job: &JobSpec) -> Handler {
        let class = self.class.as_ref();
        let method = self.method.as_ref();
        Handler::new(class.unwrap_or(&job.handler.class), method.unwrap_or(&job.handler.method))
    }

    pub fn data(&self, job: &JobSpec) -> Data {
        job.data.merged(&self.data)
    }

    pub fn check(&self) -> Result<(), Violation> {
        self.class.iter().try_for_each(|class| check_name("class", class))?;
        self.method.iter().try_for_each(|method| check_name("method", method))?;
        self.args.iter().try_for_each(|args| check_args(args))?;
        self.data.check(limits::DATA_DEPTH)
    }

    /// The limit on data holds for what the handler receives, too.
    pub fn check_merged(&self, job: &JobSpec) -> Result<(), Violation> {
        if self.data.is_empty() { Ok(()) } else { self.data(job).check(limits::DATA_DEPTH) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn backoff_doubles_with_jitter_up_to_its_ceiling_and_ends_with_the_attempts() {
        let retry =
            Retry { attempts: Some(5), backoff: Some(Length::from_secs(10)), max_backoff: Some(Length::from_secs(60)) };
        for seed in 0..200 {
            let waits: Vec<_> =
                (1..=5).map(|failures| retry.wait_after(failures, seed).map(Length::as_millis)).collect();
            assert!(matches!(
                waits[..],
                [Some(10_000..=12_500), Some(20_000..=25_000), Some(40_000..=50_000), Some(60_000), None]
            ));
        }
        assert_ne!(retry.wait_after(1, 1), retry.wait_after(1, 2));
    }

    #[test]
    fn a_job_that_keeps_running_does_not_recover_unless_told_to() {
        let keeps_running = JobSpec { keep_running: true, ..JobSpec::default() };
        assert!(JobSpec::default().recovers() && !keeps_running.recovers());
        assert!(JobSpec { recover: Some(true), ..keeps_running }.recovers());
    }
}
