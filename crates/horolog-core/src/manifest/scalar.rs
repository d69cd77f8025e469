//! Single values, read from what was typed rather than from the type that YAML guesses for it.

use horolog_schedule::Moment;
use jiff::{Timestamp, civil::Date};
use serde::{Deserialize, Deserializer, Serialize, de::Error};

/// A value that means the same with quotes as without.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(transparent)]
pub(super) struct Typed<T>(pub T);

pub(super) trait Scalar: Sized {
    /// Completes "… is not".
    const EXPECTED: &'static str;

    fn read(text: &str) -> Option<Self>;
}

impl<'de, T: Scalar> Deserialize<'de> for Typed<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        let refusal = || D::Error::custom(format_args!("\"{text:.80}\" is not {}", T::EXPECTED));
        T::read(text.trim()).map(Self).ok_or_else(refusal)
    }
}

impl Scalar for bool {
    const EXPECTED: &'static str = "a yes or no; write true or false";

    fn read(text: &str) -> Option<Self> {
        match text.to_ascii_lowercase().as_str() {
            "true" | "yes" | "on" => Some(true),
            "false" | "no" | "off" => Some(false),
            _ => None,
        }
    }
}

macro_rules! whole_numbers {
    ($($type:ty: $expected:literal,)+) => {$(
        impl Scalar for $type {
            const EXPECTED: &'static str = $expected;

            fn read(text: &str) -> Option<Self> {
                text.parse().ok()
            }
        }
    )+};
}

whole_numbers! {
    u8: "a day of the month; write a number from 1 to 31",
    u32: "a count; write a whole number from 1 to 4294967295, in digits alone",
    u64: "a count; write a whole number from 1 up, in digits alone",
    i32: "a whole number between -2147483648 and 2147483647",
}

impl Scalar for Date {
    const EXPECTED: &'static str = "a date; write the year, month and day, as in 2027-10-01";

    // As a moment, since the parser of dates would silently drop a time of day.
    fn read(text: &str) -> Option<Self> {
        if let Ok(Moment::Date(date)) = text.parse() { Some(date) } else { None }
    }
}

impl Scalar for Timestamp {
    const EXPECTED: &'static str = "an instant; write it with its offset, as in 2027-01-31T08:30:00Z";

    fn read(text: &str) -> Option<Self> {
        text.parse().ok()
    }
}

/// A key whose `null` differs from its absence: it undoes a default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(untagged)]
pub(super) enum Setting<T> {
    #[default]
    Absent,
    Given(Option<T>),
}

impl<T> Setting<T> {
    pub fn or(self, default: Self) -> Option<T> {
        match (self, default) {
            (Self::Given(value), _) | (Self::Absent, Self::Given(value)) => value,
            (Self::Absent, Self::Absent) => None,
        }
    }
}

impl<T> From<Option<T>> for Setting<T> {
    fn from(value: Option<T>) -> Self {
        if value.is_some() { Self::Given(value) } else { Self::Absent }
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Setting<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Option::deserialize(deserializer).map(Self::Given)
    }
}
