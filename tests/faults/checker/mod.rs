//! Judges the handlers' journal and Horolog's history against the promises.

mod evidence;
mod runs;
mod slots;
mod tests;

use std::collections::BTreeMap;
use std::fmt::Write;

pub use evidence::{Attempt, Evidence, Execution, Freeze, Run, Series, Terms};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rule {
    OneExecutionPerSlot,
    NoneEarly,
    NoneUnaccountedFor,
    NothingSticks,
    NothingStartsWhileHeld,
    AcknowledgedIsDurable,
    HistoryIsTrue,
    NoNeedlessRestart,
    NoOverlap,
    StateUnbroken,
    FencesRise,
}

#[derive(Default)]
pub struct Verdict {
    objections: BTreeMap<Rule, Vec<String>>,
    /// Overlaps that fall under a stated exception.
    pub excused_overlaps: usize,
}

pub fn judge(evidence: &Evidence) -> Verdict {
    let mut verdict = Verdict::default();
    slots::judge(evidence, &mut verdict);
    runs::judge(evidence, &mut verdict);
    verdict
}

impl Verdict {
    #[track_caller]
    pub fn assert_clean(&self) {
        let mut report = String::new();
        for (rule, objections) in &self.objections {
            writeln!(report, "{rule:?}, broken {} times:", objections.len()).unwrap();
            objections.iter().take(5).for_each(|objection| writeln!(report, "  {objection}").unwrap());
        }
        assert!(report.is_empty(), "the checker objects\n{report}");
    }

    fn object(&mut self, rule: Rule, objection: String) {
        self.objections.entry(rule).or_default().push(objection);
    }
}
