use std::fmt;
use std::str::FromStr;

use super::length::{terms, unit_millis};
use super::{Length, ValueError, digits};
use crate::clock::DAY;
use crate::text::{excerpt, serde_as_text};

/// The distance between the slots of `every`. Days and longer units keep the wall-clock time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Interval {
    Elapsed(Length),
    Days(u32),
    Weeks(u32),
    Months(u32),
    Years(u32),
}

impl Interval {
    /// The length if every month and year were of average length.
    pub(crate) fn typical_millis(self) -> i64 {
        const YEAR: i64 = Length::MAX.as_millis() / 100;
        match self {
            Self::Elapsed(length) => length.as_millis(),
            Self::Days(count) => i64::from(count).saturating_mul(DAY),
            Self::Weeks(count) => i64::from(count).saturating_mul(7 * DAY),
            Self::Months(count) => i64::from(count).saturating_mul(YEAR / 12),
            Self::Years(count) => i64::from(count).saturating_mul(YEAR),
        }
    }
}

fn calendar_unit(unit: &str) -> Option<fn(u32) -> Interval> {
    match (unit_millis(unit), unit.to_ascii_lowercase().as_str()) {
        (Some(DAY), _) => Some(Interval::Days),
        (Some(millis), _) if millis == 7 * DAY => Some(Interval::Weeks),
        (_, "mo" | "month" | "months") => Some(Interval::Months),
        (_, "y" | "yr" | "yrs" | "year" | "years") => Some(Interval::Years),
        _ => None,
    }
}

impl FromStr for Interval {
    type Err = ValueError;

    fn from_str(text: &str) -> Result<Self, ValueError> {
        let malformed = || ValueError::Interval(excerpt(text));
        let interval = match terms(text).find_map(|(number, unit)| Some((number, calendar_unit(unit)?))) {
            // `1d12h` and `1.5 days` are neither elapsed time nor a step that keeps the time of day.
            Some(_) if terms(text).count() > 1 => return Err(malformed()),
            Some((number, unit)) => unit(digits(number).ok_or_else(malformed)?),
            None => match text.parse() {
                Ok(length) => Self::Elapsed(length),
                Err(ValueError::Length(_)) => return Err(malformed()),
                Err(error) => return Err(error),
            },
        };
        match interval.typical_millis() {
            0 => Err(ValueError::ZeroInterval(excerpt(text))),
            millis if millis > Length::MAX.as_millis() => Err(ValueError::TooLong(excerpt(text))),
            _ => Ok(interval),
        }
    }
}

impl fmt::Display for Interval {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (count, unit) = match *self {
            // Written as `2d`, 48 hours would be read back as calendar days.
            Self::Elapsed(length) => return formatter.pad(&length.symbols_without_days()),
            Self::Days(count) => (count, "day"),
            Self::Weeks(count) => (count, "week"),
            Self::Months(count) => (count, "month"),
            Self::Years(count) => (count, "year"),
        };
        formatter.pad(&format!("{count} {unit}{}", if count == 1 { "" } else { "s" }))
    }
}

serde_as_text!(Interval, "an interval with its unit, such as \"90s\", \"10m\" or \"2 weeks\"");
