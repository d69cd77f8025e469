use jiff::Timestamp;

use crate::clock::{DAWN, HORIZON, SECOND, ceil_millis, date_of, floor_millis, timestamp};
use crate::grid::Grid;
use crate::words::ordinal;
use crate::{Daily, Exclusion, Interval, Length, Pattern, Plan, Rules, ScheduleError, describe};

/// The slots of one trigger: a fixed set of instants, each a whole millisecond.
///
/// Repeating patterns have slots from 1900 through 2199. A `delay` has only its first slot here, since the later
/// ones depend on when executions end: see [`rearm`](Self::rearm).
#[derive(Clone, Debug)]
pub struct Schedule {
    plan: Plan,
    grid: Grid,
    /// No slot lies outside `earliest..=latest`.
    earliest: i64,
    latest: i64,
}

impl Schedule {
    /// Checks the plan without searching it. [`first`](Self::first) tells whether it can ever fire.
    pub fn new(plan: Plan) -> Result<Self, ScheduleError> {
        let grid = Grid::new(&plan)?;
        let start = ceil_millis(plan.start);
        let (earliest, horizon) = match (&plan.pattern, plan.end) {
            (Pattern::At(_), _) => (grid.opening(start, &plan), floor_millis(Timestamp::MAX)),
            (_, Some(end)) if end < plan.start => return Err(ScheduleError::EndBeforeStart { start: plan.start, end }),
            _ => (grid.opening(start, &plan).max(DAWN), HORIZON),
        };
        let latest = match (plan.end, &plan.pattern, plan.rules) {
            (None, ..) => horizon,
            // Quartz stops short of the end, yet fires at the start even if that is the end.
            (Some(end), Pattern::Every(_), Rules::Quartz) => (ceil_millis(end) - 1).max(start),
            (Some(end), ..) => floor_millis(end),
        };
        Ok(Self { plan, grid, earliest, latest: latest.min(horizon) })
    }

    /// Drops the slots after `last`.
    #[must_use]
    pub fn until(mut self, last: Timestamp) -> Self {
        self.latest = self.latest.min(floor_millis(last));
        self
    }

    /// `None` if the schedule can never fire.
    pub fn first(&self) -> Option<Timestamp> {
        self.first_in(self.earliest, self.latest).map(timestamp)
    }

    /// The first slot that is strictly later than `time`.
    pub fn next_after(&self, time: Timestamp) -> Option<Timestamp> {
        self.first_in(floor_millis(time) + 1, self.latest).map(timestamp)
    }

    /// The next slot of a `delay` whose execution `ended`, with `next_in` replacing the wait. `None` for other patterns.
    pub fn rearm(&self, ended: Timestamp, next_in: Option<Length>) -> Option<Timestamp> {
        let Pattern::Delay(wait) = self.plan.pattern else { return None };
        let due = ceil_millis(ended) + next_in.unwrap_or(wait).as_millis();
        self.postponed(due.max(self.earliest)).map(timestamp)
    }

    pub fn latest_at_or_before(&self, time: Timestamp) -> Option<Timestamp> {
        self.nth_latest(Timestamp::MIN, time, 1)
    }

    /// The earliest of the latest `n` slots in `from..=through`. The cost follows `n`, not the length of the range.
    pub fn nth_latest(&self, from: Timestamp, through: Timestamp, n: u64) -> Option<Timestamp> {
        if n == 0 {
            return None;
        }
        let through = floor_millis(through).min(self.latest);
        let first = self.first_in(ceil_millis(from), through)?;
        if let Some(step) = self.plain_step() {
            let dropped = (((through - first) / step).cast_unsigned() + 1).saturating_sub(n);
            return Some(timestamp(first + dropped.cast_signed() * step));
        }
        // A trigger that is on time has one slot due, and should not pay for the search.
        if self.first_in(first + 1, through).is_none() {
            return Some(timestamp(first));
        }
        self.count_back(first, through, n).map(timestamp)
    }

    /// How many slots lie in `from..=through`, counting no further than `limit`.
    pub fn count_between(&self, from: Timestamp, through: Timestamp, limit: u64) -> u64 {
        self.count_in(ceil_millis(from), floor_millis(through).min(self.latest), limit)
    }

    /// The bound to give [`until`](Self::until) so that `count` slots remain. `None` if the schedule ends sooner.
    ///
    /// Except for plain elapsed intervals this visits each slot, so bound `count` and keep the answer.
    pub fn last_of(&self, count: u64) -> Option<Timestamp> {
        let skipped = count.checked_sub(1)?;
        let last = match (&self.plan.pattern, &self.grid) {
            (Pattern::Delay(_), _) => None,
            // Quartz counts the times that a calendar excludes, so its last may be one of those.
            (_, &Grid::Elapsed { step, .. }) if self.plan.calendar.is_none() || self.plan.rules == Rules::Quartz => {
                let first = self.grid.first_in(self.earliest, self.latest, &self.plan.zone)?;
                first.checked_add(step.checked_mul(skipped.try_into().ok()?)?).filter(|&last| last <= self.latest)
            }
            _ => self.slots_in(self.earliest, self.latest).nth(skipped.try_into().ok()?),
        };
        last.map(timestamp)
    }

    /// The pattern's latest time at or before `time`, if the calendar excludes it, with the reason.
    pub fn excluded_at_or_before(&self, time: Timestamp) -> Option<(Timestamp, Exclusion)> {
        let mut unfiltered = self.clone();
        let calendar = unfiltered.plan.calendar.take()?;
        if let Pattern::Delay(_) = self.plan.pattern {
            return None;
        }
        let latest = unfiltered.latest_at_or_before(time)?;
        Some((latest, calendar.excludes(latest)?))
    }

    /// What is valid in the plan, yet often not what its author meant.
    pub fn warnings(&self) -> Vec<String> {
        let start_day = || date_of(self.plan.zone.wall_at(self.earliest)).day();
        match &self.plan.pattern {
            Pattern::Cron(cron) => cron.warnings(),
            Pattern::Daily(daily @ Daily { every: Some(every), .. })
                if daily.opens().as_millis() + every.as_millis() > daily.closes().as_millis() =>
            {
                vec![format!("`every: {every}` is longer than the window, so this fires only at {}", daily.opens())]
            }
            Pattern::Every(Interval::Months(_)) if self.plan.rules == Rules::Quartz && start_day() > 28 => {
                vec![format!(
                    "with `rules: quartz`, a month without a {} moves all later slots to an earlier day; \
                     remove `rules` to return to that day",
                    ordinal(start_day().into()),
                )]
            }
            _ => Vec::new(),
        }
    }

    /// The schedule in plain English, such as "at 02:30 on the last weekday of the month (Asia/Shanghai)".
    /// The start and the end are left out.
    pub fn describe(&self) -> String {
        describe::plan(&self.plan)
    }

    fn first_in(&self, from: i64, through: i64) -> Option<i64> {
        let (from, through) = (from.max(self.earliest), through.min(self.latest));
        let next = |from| self.grid.first_in(from, through, &self.plan.zone);
        match (&self.plan.pattern, &self.plan.calendar) {
            (Pattern::Delay(_), _) => self.postponed(self.earliest).filter(|slot| (from..=through).contains(slot)),
            (_, Some(calendar)) => calendar.first_allowed(from, through, &self.plan.zone, next),
            (_, None) => next(from),
        }
    }

    /// A calendar postpones a `delay`: dropping its slot would leave nothing to rearm it.
    fn postponed(&self, due: i64) -> Option<i64> {
        match &self.plan.calendar {
            Some(calendar) => calendar.first_allowed_instant(due, self.latest),
            None => (due <= self.latest).then_some(due),
        }
    }

    fn slots_in(&self, mut from: i64, through: i64) -> impl Iterator<Item = i64> {
        std::iter::from_fn(move || self.first_in(from, through).inspect(|slot| from = slot + 1))
    }

    /// The distance between slots, where it never varies.
    fn plain_step(&self) -> Option<i64> {
        match (&self.grid, &self.plan.calendar) {
            (&Grid::Elapsed { step, .. }, None) => Some(step),
            _ => None,
        }
    }

    fn count_in(&self, from: i64, through: i64, limit: u64) -> u64 {
        let mut slots = self.slots_in(from, through).take(limit.try_into().unwrap_or(usize::MAX));
        match self.plain_step() {
            Some(step) => slots.next().map_or(0, |first| ((through - first) / step + 1).cast_unsigned().min(limit)),
            None => slots.count() as u64,
        }
    }

    /// Patterns are only searched forwards, so this goes back from `through` in ranges, which widen while they hold
    /// too few slots and narrow when they hold far too many. `first` is a slot.
    fn count_back(&self, first: i64, mut through: i64, mut wanted: u64) -> Option<i64> {
        let mut width = SECOND;
        loop {
            let from = (through - width + 1).max(first);
            let too_many = wanted.saturating_mul(2).saturating_add(8);
            let found = self.count_in(from, through, too_many);
            if found == too_many {
                width = (through - from) / 4 + 1;
            } else if found >= wanted {
                return self.slots_in(from, through).nth((found - wanted).try_into().ok()?);
            } else if from == first {
                return Some(first);
            } else {
                (through, wanted, width) = (from - 1, wanted - found, width * 2);
            }
        }
    }
}
