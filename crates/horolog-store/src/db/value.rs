//! What a column or a parameter can hold. Every database stores only 64-bit numbers and text.

use horolog_core::ids::{
    AgendaId, AlertId, AuditId, ExecutionNumber, Id, JobId, StreamId, SweepId, TriggerId, UptimeId, WorkerId,
};
use jiff::Timestamp;
use serde::Serialize;

#[derive(Clone, Debug, PartialEq, Hash, Serialize)]
#[serde(untagged)]
pub(crate) enum Param {
    Int(Option<i64>),
    Text(Option<String>),
    Ints(Vec<Option<i64>>),
    Texts(Vec<Option<String>>),
}

impl Param {
    pub(super) fn is_an_empty_list(&self) -> bool {
        matches!(self, Self::Ints(list) if list.is_empty()) || matches!(self, Self::Texts(list) if list.is_empty())
    }

    /// A single value is a list of one.
    pub(super) fn into_elements(self) -> Vec<Self> {
        match self {
            Self::Ints(numbers) => numbers.into_iter().map(Self::Int).collect(),
            Self::Texts(texts) => texts.into_iter().map(Self::Text).collect(),
            single => vec![single],
        }
    }

    /// Of a single value, in bytes.
    pub fn size(&self) -> usize {
        if let Self::Text(Some(text)) = self { text.len() } else { size_of::<i64>() }
    }
}

/// A type that is stored as a number.
pub(crate) trait Number: Copy {
    fn to_stored(self) -> i64;
    /// `None` if the number is out of the type's range.
    fn from_stored(number: i64) -> Option<Self>;
}

macro_rules! integers {
    ($($integer:ty),+) => {$(
        impl Number for $integer {
            fn to_stored(self) -> i64 {
                self as i64
            }

            fn from_stored(number: i64) -> Option<Self> {
                number.try_into().ok()
            }
        }
    )+};
}

macro_rules! ids {
    ($($id:ty),+) => {$(
        impl Number for $id {
            fn to_stored(self) -> i64 {
                self.number()
            }

            fn from_stored(number: i64) -> Option<Self> {
                Some(Self::from_number(number))
            }
        }

        impl Element for &$id {
            fn list(values: impl Iterator<Item = Self>) -> Param {
                <$id>::list(values.copied())
            }
        }
    )+};
}

integers!(i64, u32, u64, usize);
ids!(JobId, TriggerId, ExecutionNumber, WorkerId, StreamId, UptimeId, AlertId, AuditId, SweepId, AgendaId);

impl Number for bool {
    fn to_stored(self) -> i64 {
        self.into()
    }

    fn from_stored(number: i64) -> Option<Self> {
        Some(number != 0)
    }
}

/// Microseconds since 1970.
impl Number for Timestamp {
    fn to_stored(self) -> i64 {
        self.as_microsecond()
    }

    fn from_stored(number: i64) -> Option<Self> {
        Self::from_microsecond(number).ok()
    }
}

impl<T: Number> From<T> for Param {
    fn from(value: T) -> Self {
        Self::Int(Some(value.to_stored()))
    }
}

impl<T: Number> From<Option<T>> for Param {
    fn from(value: Option<T>) -> Self {
        Self::Int(value.map(T::to_stored))
    }
}

impl From<String> for Param {
    fn from(text: String) -> Self {
        Self::Text(Some(text))
    }
}

impl From<&str> for Param {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<Option<String>> for Param {
    fn from(text: Option<String>) -> Self {
        Self::Text(text)
    }
}

/// A type of which a list can be a parameter.
pub(crate) trait Element: Sized {
    fn list(values: impl Iterator<Item = Self>) -> Param;
}

impl<T: Number> Element for T {
    fn list(values: impl Iterator<Item = Self>) -> Param {
        Param::Ints(values.map(|value| Some(value.to_stored())).collect())
    }
}

impl Element for String {
    fn list(values: impl Iterator<Item = Self>) -> Param {
        Param::Texts(values.map(Some).collect())
    }
}
