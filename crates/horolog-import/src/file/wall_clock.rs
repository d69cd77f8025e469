//! Times as the XML formats write them, and the schedules that they make.

use horolog_core::definition::{Timing, When};
use horolog_schedule::{Daily, Moment, TimeOfDay, Weekday, Zone};
use jiff::{Timestamp, civil::DateTime};

use super::{
    reading::{Reading, Refusal},
    xml::Element,
};

pub(super) const TIME_OF_DAY: &str = "a time of day such as 6:30, 06:30:00 or a bare hour";

/// Reads `6:30`, `06:30:00` or `6`, with Chinese colons too.
pub(super) fn time_of_day(text: &str) -> Option<TimeOfDay> {
    let parts = text.split([':', '：']).map(|part| part.trim().parse::<u8>().ok()).collect::<Option<Vec<_>>>()?;
    let part = |index: usize| i8::try_from(parts.get(index).copied().unwrap_or(0)).ok();
    jiff::civil::Time::new(part(0)?, part(1)?, part(2)?, 0).ok().filter(|_| parts.len() <= 3).map(TimeOfDay::from)
}

/// An XML Schema time, which may lack its offset, or Quartz 1's `2005-01-31 06:30:00 PM`.
pub(super) fn instant(element: &Element, reading: &Reading<'_>) -> Result<Timestamp, Refusal> {
    let twelve_hour = DateTime::strptime("%Y-%m-%d %I:%M:%S %p", element.text()).map(Moment::Local);
    match twelve_hour.or_else(|_| element.parse("a time such as 2027-01-31T08:30:00+08:00"))? {
        Moment::Instant(instant) => Ok(instant),
        local => local.earliest(reading.zone(element.line)?).map_err(|error| element.refuse(error)),
    }
}

/// Every day if `days` is empty.
pub(super) fn daily(at: TimeOfDay, days: Vec<Weekday>) -> When {
    When::Daily(Daily { at: Some(at), days, ..Daily::default() })
}

pub(super) fn monthly(at: TimeOfDay, days: &[u8]) -> When {
    let seconds = at.as_millis() / 1000;
    let days: Vec<_> = days.iter().map(u8::to_string).collect();
    When::Cron(format!("{} {} {} {} * ?", seconds % 60, seconds / 60 % 60, seconds / 3600, days.join(",")))
}

pub(super) fn day_of_month(text: &str) -> Option<u8> {
    text.parse().ok().filter(|day| (1..=31).contains(day))
}

pub(super) fn timing(when: When, zone: &Zone) -> Timing {
    Timing { when, zone: crate::draft::zone_name(zone), ..Timing::default() }
}
