//! What Quartz's jobs, triggers and calendars mean in Horolog, whichever source they come from.

pub mod calendar;
pub(crate) mod cron;
pub mod data;
#[cfg(feature = "database")]
pub mod db;
pub(crate) mod job;
pub(crate) mod trigger;
pub(crate) mod zone;
