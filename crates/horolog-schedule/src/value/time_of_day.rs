use std::fmt;
use std::str::FromStr;

use super::{ValueError, digits};
use crate::clock::{DAY, HOUR, MINUTE, SECOND};
use crate::text::{excerpt, serde_as_text};

/// A wall-clock time, to the millisecond.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TimeOfDay(i64);

impl TimeOfDay {
    /// Takes milliseconds since any midnight.
    pub(crate) const fn from_millis(millis: i64) -> Self {
        Self(millis.rem_euclid(DAY))
    }

    /// Milliseconds since midnight.
    pub const fn as_millis(self) -> i64 {
        self.0
    }
}

impl From<jiff::civil::Time> for TimeOfDay {
    fn from(time: jiff::civil::Time) -> Self {
        let seconds = (i64::from(time.hour()) * 60 + i64::from(time.minute())) * 60 + i64::from(time.second());
        Self(seconds * SECOND + i64::from(time.millisecond()))
    }
}

fn millis_since_midnight(text: &str) -> Option<i64> {
    let (clock, fraction) = text.split_once('.').map_or((text, None), |(clock, fraction)| (clock, Some(fraction)));
    let (hour, minute, second) = match (&clock.split(':').collect::<Vec<_>>()[..], fraction) {
        (&[hour, minute], None) => (hour, minute, "00"),
        (&[hour, minute, second], _) => (hour, minute, second),
        _ => return None,
    };
    let sixtieths = |part: &str| digits::<i64>(part).filter(|&value| part.len() == 2 && value < 60);
    let millis = match fraction {
        None => 0,
        Some(fraction) if (1..=3).contains(&fraction.len()) => digits::<i64>(&format!("{fraction:0<3}"))?,
        Some(_) => return None,
    };
    let hour = digits::<i64>(hour).filter(|&hour| hour < 24)?;
    Some(hour * HOUR + sixtieths(minute)? * MINUTE + sixtieths(second)? * SECOND + millis)
}

impl FromStr for TimeOfDay {
    type Err = ValueError;

    fn from_str(text: &str) -> Result<Self, ValueError> {
        millis_since_midnight(text.trim()).map(Self).ok_or_else(|| ValueError::TimeOfDay(excerpt(text)))
    }
}

impl fmt::Display for TimeOfDay {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let clock = format!("{:02}:{:02}", self.0 / HOUR, self.0 % HOUR / MINUTE);
        formatter.pad(&match (self.0 % MINUTE / SECOND, self.0 % SECOND) {
            (0, 0) => clock,
            (second, 0) => format!("{clock}:{second:02}"),
            (second, millis) => format!("{clock}:{second:02}.{millis:03}"),
        })
    }
}

serde_as_text!(TimeOfDay, "a time of day such as \"08:30\"");
