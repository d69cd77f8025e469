//! The times that a pattern gives, before any calendar or bound.

mod stride;
mod wall;
mod window;

use stride::Stride;
use wall::{ClockChanges, WallTimes};
use window::Window;

use crate::clock::{SECOND, Showing, ceil_millis, round_up};
use crate::{Cron, Interval, Length, Pattern, Plan, Rules, ScheduleError, Zone};

/// Each slot is a database transaction, so a typo such as `1ms` for `1m` must not get through.
const SHORTEST_INTERVAL: Length = Length::from_millis(100);

#[derive(Clone, Debug)]
pub(crate) enum Grid {
    Once(i64),
    Elapsed {
        anchor: i64,
        step: i64,
    },
    Stride(Stride),
    Cron(Cron, ClockChanges),
    Window(Window, ClockChanges),
    /// Quartz's daily window, whose slots count elapsed time from each day's opening.
    ElapsedWindow(Window),
}

impl Grid {
    pub(crate) fn new(plan: &Plan) -> Result<Self, ScheduleError> {
        let start = ceil_millis(plan.start);
        Ok(match &plan.pattern {
            Pattern::At(time) => Self::Once(ceil_millis(*time)),
            Pattern::Delay(wait) => check_length("delay", *wait).map(|_| Self::Once(start))?,
            Pattern::Every(interval) => Self::every(*interval, start, plan)?,
            Pattern::Cron(cron) => Self::Cron(cron.clone(), ClockChanges::new(plan.rules, cron)),
            Pattern::Daily(daily) => match Window::new(daily)? {
                window if plan.rules == Rules::Quartz && daily.every.is_some() => Self::ElapsedWindow(window),
                window => Self::Window(window, ClockChanges::new(plan.rules, &window)),
            },
        })
    }

    fn every(interval: Interval, start: i64, plan: &Plan) -> Result<Self, ScheduleError> {
        if interval.typical_millis() > Length::MAX.as_millis() {
            return Err(ScheduleError::TooRare { interval });
        }
        let step = check_length("every", Length::from_millis(interval.typical_millis()))?;
        Ok(match Stride::new(interval, start, &plan.zone, plan.rules) {
            Some(stride) => Self::Stride(stride),
            None => Self::Elapsed { anchor: start, step },
        })
    }

    /// The first instant in `from..=through`.
    pub(crate) fn first_in(&self, from: i64, through: i64, zone: &Zone) -> Option<i64> {
        if from > through {
            return None;
        }
        let instant = match self {
            Self::Once(instant) => Some(*instant).filter(|&instant| instant >= from),
            Self::Elapsed { anchor, step } => Some(anchor + round_up((from - anchor).max(0), *step)),
            Self::Stride(stride) => stride.at_or_after(from, zone),
            Self::Cron(cron, changes) => changes.first_instant(cron, from, through, zone),
            Self::Window(window, changes) => changes.first_instant(window, from, through, zone),
            Self::ElapsedWindow(window) => window.first_elapsed(from, zone),
        };
        instant.filter(|&instant| instant <= through)
    }

    /// The earliest instant that can be a slot of a trigger that starts at `start`.
    pub(crate) fn opening(&self, start: i64, plan: &Plan) -> i64 {
        match self {
            Self::Once(instant) => *instant,
            // Quartz goes by the wall clock: started during the first pass of a repeated hour, it takes up at the
            // same point of the second. Moving the start, not each search, keeps the slots one fixed set.
            Self::Cron(..) if plan.rules == Rules::Quartz => {
                let next_second = round_up(start + 1, SECOND);
                match plan.zone.showing(plan.zone.wall_at(next_second)) {
                    Showing::Twice { first, second } if first == next_second => second,
                    _ => start,
                }
            }
            _ => start,
        }
    }
}

fn check_length(field: &'static str, length: Length) -> Result<i64, ScheduleError> {
    if length < SHORTEST_INTERVAL { Err(ScheduleError::TooFrequent { field, length }) } else { Ok(length.as_millis()) }
}

impl WallTimes for Cron {
    fn next_wall(&self, from: i64, limit: i64) -> Option<i64> {
        Cron::next_wall(self, from, limit)
    }

    fn in_every_hour(&self) -> bool {
        self.times().in_every_hour()
    }

    fn more_than_hourly(&self) -> bool {
        self.times().per_hour() > 1
    }
}
