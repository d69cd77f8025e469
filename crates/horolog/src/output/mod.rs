//! All that commands print: results on standard output, notes on standard error.

pub mod safe;
mod table;
pub mod words;

use std::{
    fmt::{self, Display},
    io::{self, ErrorKind, Write},
};

use anyhow::{Context, Result};
use serde::Serialize;
pub use table::Table;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Table,
    Json,
}

impl Format {
    /// One result, as a sentence or as an object.
    pub fn result(self, sentence: impl Display, object: impl Serialize) -> Result<()> {
        match self {
            Self::Table => line(sentence),
            Self::Json => json(&object),
        }
    }

    /// One thing in detail, as labelled values or as an object. Empty values are left out.
    pub fn details(self, fields: Vec<(&str, String)>, object: impl Serialize) -> Result<()> {
        match self {
            Self::Table => Table::of_fields(fields).print(),
            Self::Json => json(&object),
        }
    }

    /// A row or an object for each item. `none` is the note for people when there is no item.
    pub fn list<T, O: Serialize, const N: usize>(
        self,
        items: &[T],
        none: &str,
        headings: [&str; N],
        row: impl Fn(&T) -> [String; N],
        object: impl Fn(&T) -> O,
    ) -> Result<()> {
        match self {
            Self::Json => items.iter().try_for_each(|item| json(&object(item))),
            Self::Table if items.is_empty() => {
                note(none);
                Ok(())
            }
            Self::Table => Table::new(headings, items.iter().map(row)).print(),
        }
    }
}

/// Whoever read standard output has had enough, as `head` does. That ends a command, and is no failure.
#[derive(Debug)]
pub struct ClosedPipe;

impl Display for ClosedPipe {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("standard output is closed")
    }
}

impl std::error::Error for ClosedPipe {}

pub fn line(text: impl Display) -> Result<()> {
    raw(safe::line(&text.to_string()) + "\n")
}

pub fn json(object: &impl Serialize) -> Result<()> {
    raw(safe::json(&serde_json::to_string(object)?) + "\n")
}

/// For text that is already safe.
pub fn raw(text: impl AsRef<[u8]>) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_ref()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Err(ClosedPipe.into()),
        written => written.context("cannot write to standard output"),
    }
}

pub fn note(text: impl Display) {
    // There is nowhere left to report a failure to.
    let _ = io::stderr().write_all((safe::text(&text.to_string()) + "\n").as_bytes());
}

pub fn warning(text: impl Display) {
    note(format_args!("warning: {text}"));
}
