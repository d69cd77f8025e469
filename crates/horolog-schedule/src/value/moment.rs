use std::fmt;
use std::str::FromStr;

use jiff::civil::{Date, DateTime, Time};
use jiff::tz::AmbiguousOffset;
use jiff::{SignedDuration, Timestamp};

use super::{ValueError, Zone};
use crate::clock::{floor_millis, timestamp};
use crate::text::{excerpt, serde_as_text};

/// A point in time as a manifest gives it: an instant, or a local time or date that still needs a zone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Moment {
    Instant(Timestamp),
    Local(DateTime),
    Date(Date),
}

impl Moment {
    /// The first instant that this can mean. A local time that a clock change skips means the end of the gap.
    pub fn earliest(&self, zone: &Zone) -> Result<Timestamp, ValueError> {
        let instant = match *self {
            Self::Instant(instant) => Some(instant),
            Self::Local(time) => passes(time, zone).map(|(first, _)| first),
            Self::Date(date) => start_of_day(date, zone),
        };
        instant.ok_or_else(|| ValueError::OutOfRange(self.to_string()))
    }

    /// The last instant that this can mean: for a date, the day's last millisecond.
    pub fn latest(&self, zone: &Zone) -> Result<Timestamp, ValueError> {
        let (instant, year) = match *self {
            Self::Instant(instant) => return Ok(instant),
            Self::Local(time) => (passes(time, zone).map(|(_, second)| second), time.year()),
            Self::Date(date) => (end_of_day(date, zone), date.year()),
        };
        // 9999-12-31 is the customary "never", and lies just past the last `Timestamp`.
        let never = (year > 0).then(|| timestamp(floor_millis(Timestamp::MAX)));
        instant.or(never).ok_or_else(|| ValueError::OutOfRange(self.to_string()))
    }
}

fn start_of_day(date: Date, zone: &Zone) -> Option<Timestamp> {
    passes(date.to_datetime(Time::MIN), zone).map(|(first, _)| first)
}

fn end_of_day(date: Date, zone: &Zone) -> Option<Timestamp> {
    start_of_day(date.tomorrow().ok()?, zone)?.checked_sub(SignedDuration::from_millis(1)).ok()
}

/// The first and the last time that the zone's clocks show `time`.
fn passes(time: DateTime, zone: &Zone) -> Option<(Timestamp, Timestamp)> {
    let ambiguous = zone.time_zone().to_ambiguous_timestamp(time);
    let earlier = ambiguous.earlier().ok()?;
    if let AmbiguousOffset::Gap { .. } = ambiguous.offset() {
        let gap_end = zone.time_zone().following(earlier).next()?.timestamp();
        return Some((gap_end, gap_end));
    }
    Some((earlier, ambiguous.later().ok()?))
}

impl From<Timestamp> for Moment {
    fn from(instant: Timestamp) -> Self {
        Self::Instant(instant)
    }
}

impl FromStr for Moment {
    type Err = ValueError;

    fn from_str(text: &str) -> Result<Self, ValueError> {
        let text = text.trim();
        // jiff's parsers for civil values ignore a time, an offset or a zone that they have no use for.
        let time = text.split_once(['T', 't', ' ']).map(|(_, time)| time);
        let moment = match time {
            Some(time) if time.contains(['Z', 'z', '+', '-']) => text.parse().ok().map(Self::Instant),
            _ if text.contains('[') => None,
            Some(_) => text.parse().ok().map(Self::Local),
            None => text.parse().ok().map(Self::Date),
        };
        moment.ok_or_else(|| ValueError::Moment(excerpt(text)))
    }
}

impl fmt::Display for Moment {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Instant(instant) => instant.fmt(formatter),
            Self::Local(time) => time.fmt(formatter),
            Self::Date(date) => date.fmt(formatter),
        }
    }
}

serde_as_text!(Moment, "a date, a local time or an instant, such as \"2027-01-31T08:30:00Z\"");
