//! Cron expressions in the dialects of Quartz, Spring and Unix.

mod days;
mod error;
mod field;
mod parse;
mod set;
mod times;
mod warnings;

use std::collections::HashMap;
use std::fmt;
use std::str::FromStr;
use std::sync::{Arc, LazyLock, PoisonError, RwLock};

pub(crate) use days::{Days, DaysOfMonth, DaysOfWeek, RelativeDay};
pub use error::CronError;
pub(crate) use set::Set;
pub(crate) use times::Times;

use crate::clock::{DAY, date_of, midnight_of, wall_midnight};
use crate::text::serde_as_text;

const MAX_CHARACTERS: usize = 1000;
const MAX_CACHED: usize = 4096;

/// A node reads a trigger's expression at every firing, and compiling costs far more than searching.
static CACHE: LazyLock<RwLock<HashMap<Box<str>, Cron>>> = LazyLock::new(RwLock::default);

/// A valid cron expression. It displays and compares as the text that was typed.
#[derive(Clone)]
pub struct Cron(Arc<Compiled>);

struct Compiled {
    text: Box<str>,
    times: Times,
    days: Days,
    warnings: Vec<String>,
}

impl Cron {
    /// What is valid in the expression, yet often not what its author meant.
    pub fn warnings(&self) -> Vec<String> {
        self.0.warnings.clone()
    }

    pub(crate) fn times(&self) -> &Times {
        &self.0.times
    }

    pub(crate) fn days(&self) -> &Days {
        &self.0.days
    }

    /// The first matching wall time from `from` on. The search gives up after the month of `limit`.
    pub(crate) fn next_wall(&self, from: i64, limit: i64) -> Option<i64> {
        let today = date_of(from);
        if self.days().contains(today)
            && let Some(time) = self.times().at_or_after(from.rem_euclid(DAY))
        {
            return Some(midnight_of(from) + time);
        }
        let day = self.days().first_from(today.tomorrow().ok()?, date_of(limit))?;
        Some(wall_midnight(day) + self.times().at_or_after(0)?)
    }
}

impl FromStr for Cron {
    type Err = CronError;

    fn from_str(text: &str) -> Result<Self, CronError> {
        let text = text.trim();
        if let Some(cron) = CACHE.read().unwrap_or_else(PoisonError::into_inner).get(text) {
            return Ok(cron.clone());
        }
        if text.chars().nth(MAX_CHARACTERS).is_some() {
            return Err(CronError::TooLong { limit: MAX_CHARACTERS });
        }
        let cron = Self(Arc::new(parse::compile(text)?));
        let mut cache = CACHE.write().unwrap_or_else(PoisonError::into_inner);
        if cache.len() >= MAX_CACHED {
            cache.clear();
        }
        cache.insert(text.into(), cron.clone());
        Ok(cron)
    }
}

impl fmt::Display for Cron {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.0.text)
    }
}

impl fmt::Debug for Cron {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Cron").field(&self.0.text).finish()
    }
}

impl PartialEq for Cron {
    fn eq(&self, other: &Self) -> bool {
        self.0.text == other.0.text
    }
}

impl Eq for Cron {}

serde_as_text!(Cron, "a cron expression such as \"0 30 2 * * ?\"");
