//! The small values that a manifest writes as one string.

mod day;
mod error;
mod interval;
mod length;
mod moment;
mod rules;
mod time_of_day;
mod zone;

pub use day::{MonthDay, Weekday};
pub use error::ValueError;
pub use interval::Interval;
pub use length::Length;
pub use moment::Moment;
pub use rules::Rules;
pub use time_of_day::TimeOfDay;
pub use zone::Zone;

/// Reads plain digits. `str::parse` alone would also take a sign.
pub(crate) fn digits<T: std::str::FromStr>(text: &str) -> Option<T> {
    text.bytes().all(|byte| byte.is_ascii_digit()).then(|| text.parse().ok())?
}
