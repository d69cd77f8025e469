//! Why a call is turned down.

use std::fmt::Display;

use crate::{definition::Kind, violation::Violation};

/// Each variant is one canonical status.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("{}", .0.iter().map(Violation::to_string).collect::<Vec<_>>().join("; "))]
    Invalid(Vec<Violation>),
    #[error("{0}")]
    NotFound(String),
    #[error("{0}")]
    AlreadyExists(String),
    #[error("{0}")]
    Precondition(String),
    /// Somebody else got there first.
    #[error("{0}")]
    Conflict(String),
    #[error("{0}")]
    Unauthenticated(String),
    #[error("{0}")]
    Forbidden(String),
}

impl From<Violation> for Refusal {
    fn from(violation: Violation) -> Self {
        Self::Invalid(vec![violation])
    }
}

impl Refusal {
    pub fn missing(kind: Kind, target: impl Display) -> Self {
        let kind = kind.word();
        Self::NotFound(format!("there is no {kind} {target}; `horolog {kind} list` shows what exists"))
    }

    pub fn missing_execution(id: impl Display) -> Self {
        Self::NotFound(format!("there is no execution {id}; it may be older than the history that its job keeps"))
    }

    /// `found` is `None` if the thing does not exist.
    pub fn check_version(
        kind: Kind,
        target: impl Display,
        expected: Option<i64>,
        found: Option<i64>,
    ) -> Result<(), Self> {
        let Some(expected) = expected.filter(|&expected| Some(expected) != found) else { return Ok(()) };
        let found = found.map_or("does not exist".to_owned(), |found| format!("is at version {found}"));
        let kind = kind.word();
        Err(Self::Conflict(format!("version {expected} was expected, but {kind} {target} {found}; read it again")))
    }

    /// Places the faults of an invalid input within `parent`.
    #[must_use]
    pub fn within(self, parent: impl Display) -> Self {
        match self {
            Self::Invalid(faults) => Self::Invalid(faults.into_iter().map(|fault| fault.within(&parent)).collect()),
            other => other,
        }
    }
}
