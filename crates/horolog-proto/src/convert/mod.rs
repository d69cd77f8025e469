//! Conversions between the messages and the types of `horolog-core`.
