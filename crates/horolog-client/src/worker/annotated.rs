//! What `#[handler]` leaves for a worker to find.

use std::collections::BTreeMap;

use super::Context;
pub use super::offer::{Work, boxed};
use crate::{JobSpec, proto};

#[doc(hidden)]
pub struct Annotated {
    pub class: &'static str,
    pub method: &'static str,
    pub run: fn(Context) -> Work,
    pub job: Option<fn() -> JobSpec>,
    /// For each label, the values under which the job applies.
    pub labels: &'static [(&'static str, &'static [&'static str])],
}

inventory::collect!(Annotated);

impl Annotated {
    /// The jobs that a worker with these labels declares, in an order that does not depend on the linker.
    pub(super) fn jobs_under(labels: &BTreeMap<String, String>) -> Vec<proto::Job> {
        let mut jobs: Vec<_> = inventory::iter::<Self>().filter_map(|function| function.job_under(labels)).collect();
        jobs.sort_by(|one, other| (&one.group, &one.name).cmp(&(&other.group, &other.name)));
        jobs
    }

    fn job_under(&self, labels: &BTreeMap<String, String>) -> Option<proto::Job> {
        let job = self.labels.iter().try_fold(self.job?(), |job, &(name, values)| {
            let value = labels.get(name).filter(|value| values.contains(&value.as_str()))?;
            Some(job.label(name, value))
        });
        job.map(Into::into)
    }
}
