//! Finding the first time that a calendar allows, without visiting every time that it excludes.
//!
//! The search jumps over each excluded span. That alone is slow where spans are short and catch every slot, as when
//! a trigger fires on the even seconds that its calendar excludes. So a long search goes on in *stretches*, which
//! end at any midnight or clock change, and remembers what each barren one looked like. A later stretch that looks
//! the same is barren too, and costs one step.

use std::collections::HashSet;

use super::Calendar;
use crate::Zone;
use crate::clock::{DAY, HOUR};

/// Nearly every search ends within this many spans, and so allocates nothing.
const PLAIN_STEPS: usize = 16;

/// Longer than any shift of a clock for daylight saving.
const REACH_OF_A_CHANGE: i64 = 3 * HOUR;

/// All that decides which times a stretch has after its first, and which of them are excluded.
#[derive(PartialEq, Eq, Hash)]
struct Likeness {
    length: i64,
    time_of_day: i64,
    /// The distance to a clock change that may drop or repeat times, and its size.
    nearby_change: Option<(i64, i64)>,
    /// For each calendar: its time of day, and whether its cron applies that day.
    calendars: Vec<(i64, bool)>,
}

impl Calendar {
    /// The first instant in `from..=through` that is not excluded.
    pub(crate) fn first_allowed_instant(&self, from: i64, through: i64) -> Option<i64> {
        self.search_by_stretches(from, &self.zone, |from| (from <= through).then_some(from))
    }

    /// The first time of a pattern in `zone` that is not excluded. `next` gives its first time at or after an instant,
    /// up to `through`.
    pub(crate) fn first_allowed(
        &self,
        mut from: i64,
        through: i64,
        zone: &Zone,
        next: impl Fn(i64) -> Option<i64>,
    ) -> Option<i64> {
        for _ in 0..PLAIN_STEPS {
            let time = next(from)?;
            match self.excluded_for(time) {
                Some(span) => from = (time + span).min(self.steady_until(time)),
                None => return Some(time),
            }
        }
        // An interval that drifts against the day makes few stretches alike, so first rule out that nothing is allowed.
        self.search_by_stretches(self.first_allowed_instant(from, through)?, zone, next)
    }

    fn search_by_stretches(&self, from: i64, zone: &Zone, next: impl Fn(i64) -> Option<i64>) -> Option<i64> {
        let mut barren = HashSet::new();
        let mut time = next(from)?;
        while let Some(span) = self.excluded_for(time) {
            let steady_until = self.steady_until(time);
            if time + span >= steady_until {
                time = next(steady_until)?;
                continue;
            }
            let end = steady_until.min(zone.steady_until(time));
            let following = next(time + span)?;
            if following < end && !barren.insert(self.likeness(time, end, zone)) {
                time = next(end)?;
                continue;
            }
            time = following;
            while time < end {
                let Some(span) = self.excluded_for(time) else { return Some(time) };
                time = next((time + span).min(end))?;
            }
        }
        Some(time)
    }

    /// If `instant` is excluded, for how long that is sure to last, unless a midnight or clock change comes first.
    fn excluded_for(&self, instant: i64) -> Option<i64> {
        self.views(instant).filter_map(|view| Some(view.exclusion()?.1 - view.time)).max()
    }

    fn steady_until(&self, instant: i64) -> i64 {
        self.chain().map(|calendar| calendar.zone.steady_until(instant)).fold(i64::MAX, i64::min)
    }

    fn likeness(&self, start: i64, end: i64, zone: &Zone) -> Likeness {
        let earlier = start - REACH_OF_A_CHANGE;
        let change = zone.change_after(earlier).filter(|change| change.at < end + REACH_OF_A_CHANGE);
        Likeness {
            length: end - start,
            time_of_day: zone.wall_at(start).rem_euclid(DAY),
            nearby_change: change.map(|change| (change.at - start, change.new_offset - zone.offset_at(earlier))),
            calendars: self.views(start).map(|view| (view.time, view.cron_excludes_part_of_day())).collect(),
        }
    }
}
