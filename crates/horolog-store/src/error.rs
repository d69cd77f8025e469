//! The ways in which a transaction fails.

use horolog_core::{refusal::Refusal, violation::Violation};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// Nothing was changed.
    #[error("the database is unavailable: {0}")]
    Unavailable(String),
    /// The change may or may not have been made.
    #[error("the database did not confirm a commit: {0}")]
    InDoubt(String),
    /// It lost a race, and would succeed if run again.
    #[error("another transaction got in the way: {0}")]
    Contended(String),
    #[error("{0}")]
    Setup(String),
    #[error("the database gave an unexpected answer: {0}")]
    Unexpected(String),
}

impl From<Violation> for Error {
    fn from(violation: Violation) -> Self {
        Self::Refused(violation.into())
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::Unexpected(format!("a stored record cannot be read ({error}); a newer version may have written it"))
    }
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        use sqlx::Error::{Database, Io, PoolClosed, PoolTimedOut, Protocol, Tls, WorkerCrashed};
        match &error {
            Database(cause) => {
                let (code, message) = (cause.code().unwrap_or_default(), cause.message().to_owned());
                match code.get(..2) {
                    _ if cause.is_unique_violation() => Self::Contended(message),
                    // SQLite's codes are short numbers, and its failures are those of a disk.
                    _ if code.len() < 5 => Self::Unavailable(message),
                    Some("40") => Self::Contended(message),
                    // Connection, read-only or timed-out transaction, login, missing database, resources, shutdown.
                    Some("08" | "25" | "28" | "3D" | "53" | "55" | "57" | "58") => Self::Unavailable(message),
                    _ => Self::Unexpected(message),
                }
            }
            Io(cause) => Self::Unavailable(cause.to_string()),
            PoolTimedOut => Self::Unavailable("no connection could be made in time".to_owned()),
            Tls(_) | Protocol(_) | PoolClosed | WorkerCrashed => Self::Unavailable(error.to_string()),
            _ => Self::Unexpected(error.to_string()),
        }
    }
}
