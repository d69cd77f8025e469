use std::fmt;
use std::str::FromStr;

use super::ValueError;
use crate::text::{excerpt, serde_as_text};

/// Whose conventions settle clock changes, short months and the end of an interval.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Rules {
    #[default]
    Default,
    /// Keeps the fire times of a trigger that came from Quartz.
    Quartz,
}

impl FromStr for Rules {
    type Err = ValueError;

    fn from_str(text: &str) -> Result<Self, ValueError> {
        match text.trim().to_ascii_lowercase().as_str() {
            "default" => Ok(Self::Default),
            "quartz" => Ok(Self::Quartz),
            _ => Err(ValueError::Rules(excerpt(text))),
        }
    }
}

impl fmt::Display for Rules {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Default => "default",
            Self::Quartz => "quartz",
        })
    }
}

serde_as_text!(Rules, "\"default\" or \"quartz\"");
