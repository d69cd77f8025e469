//! Readers for what Java programs store. They describe data, and never load or run a class.

pub(crate) mod graph;
pub(crate) mod json;
pub(crate) mod properties;
pub(crate) mod stream;

/// Why stored bytes cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum JavaError {
    #[error("it is not Java-serialized")]
    NotSerialized,

    #[error("it ends early")]
    Truncated,

    #[error("it is over the limit of {limit} {unit}")]
    Limit { limit: usize, unit: &'static str },

    #[error("it is damaged: it has {0}")]
    Damaged(&'static str),

    #[error("it holds a {0:.100}, which only Java can read")]
    Foreign(String),
}

/// For one stored value.
pub(crate) const MAX_BYTES: usize = 4 << 20;

pub(crate) fn within(found: usize, limit: usize, unit: &'static str) -> Result<(), JavaError> {
    if found <= limit { Ok(()) } else { Err(JavaError::Limit { limit, unit }) }
}
