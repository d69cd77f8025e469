//! One trigger's slots, and when each of them is due.

use horolog_schedule::{Length, Schedule, jitter_offset};
use jiff::Timestamp;

use super::Trigger;
use crate::{
    instant::{just_before, plus},
    route::digest,
};

#[derive(Debug)]
pub struct Slots {
    pub schedule: Schedule,
    /// The longest offset, and the seed of each.
    jitter: Option<(Length, u64)>,
    /// A `delay` has one slot at a time, which only its trigger knows.
    is_delay: bool,
}

impl Slots {
    pub(super) fn new(schedule: Schedule, trigger: &Trigger) -> Self {
        let seed = || digest([trigger.key.group.as_str(), &trigger.key.name]).cast_unsigned();
        let jitter = trigger.spec().jitter.map(|jitter| (jitter, seed()));
        Self { schedule, jitter, is_delay: trigger.spec().timing.is_delay() }
    }

    pub fn after(&self, time: Timestamp) -> Option<Timestamp> {
        self.schedule.next_after(time)
    }

    /// The slot's time with its jitter.
    pub fn due_at(&self, slot: Timestamp) -> Timestamp {
        let Some((jitter, seed)) = self.jitter else { return slot };
        plus(slot, jitter_offset(seed, slot, jitter, if self.is_delay { None } else { self.after(slot) }))
    }

    /// The bound up to which the slots from `next` on are due at `time`.
    pub(crate) fn due_through(&self, next: Timestamp, time: Timestamp) -> Timestamp {
        if self.jitter.is_none() || time < next {
            return time;
        }
        let latest = self.earliest_of_latest(next, time, 1);
        if self.due_at(latest) <= time { time } else { just_before(latest) }
    }

    /// The earliest of the latest `n` slots in `next..=through`, where `next` is a slot.
    pub(crate) fn earliest_of_latest(&self, next: Timestamp, through: Timestamp, n: u32) -> Timestamp {
        if self.is_delay { next } else { self.schedule.nth_latest(next, through, n.into()).unwrap_or(next) }
    }

    /// Whether `n` slots from `next` on are due at `time`.
    pub(crate) fn has_due(&self, next: Timestamp, time: Timestamp, n: u32) -> bool {
        next <= time && self.schedule.count_between(next, self.due_through(next, time), n.into()) >= n.into()
    }

    /// A `delay`'s slot after a wait, which is later than `last` even if the clock has been set back.
    pub(super) fn delayed(&self, from: Timestamp, wait: Option<Length>, last: Option<Timestamp>) -> Option<Timestamp> {
        let slot = self.schedule.rearm(from, wait)?;
        match last {
            Some(last) if slot <= last => self.schedule.rearm(last, Some(Length::from_millis(1))),
            _ => Some(slot),
        }
    }
}
