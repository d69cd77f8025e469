//! Reading a result row by the names of its columns, and the JSON that some of them hold.

use horolog_core::stored::problem_text;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{Number, Param, Table, driver::Cells};
use crate::{Error, Result};

pub(crate) struct Row {
    cells: Box<dyn Cells>,
    text_bytes: usize,
}

/// Reads neighbouring columns in their order, which spares looking each up by its name.
pub(crate) struct Cursor<'a> {
    row: &'a Row,
    place: usize,
}

impl Cursor<'_> {
    pub fn take<T: Column>(&mut self, column: &str) -> Result<T> {
        debug_assert_eq!(self.row.cells.place_of(column).ok(), Some(self.place), "column {column} is out of order");
        self.place += 1;
        self.row.at(self.place - 1, column)
    }
}

impl Row {
    pub(super) fn new(cells: impl Cells + 'static, text_bytes: usize) -> Self {
        Self { cells: Box::new(cells), text_bytes }
    }

    pub fn get<T: Column>(&self, column: &str) -> Result<T> {
        self.at(self.cells.place_of(column)?, column)
    }

    pub fn cursor_at(&self, column: &str) -> Result<Cursor<'_>> {
        Ok(Cursor { row: self, place: self.cells.place_of(column)? })
    }

    fn at<T: Column>(&self, place: usize, column: &str) -> Result<T> {
        T::read(self, place)?.ok_or_else(|| Error::Unexpected(format!("column {column} is null or out of range")))
    }

    /// Empty for NULL.
    pub fn text(&self, column: &str) -> Result<&str> {
        Ok(self.cells.text(self.cells.place_of(column)?)?.unwrap_or_default())
    }

    /// The column's record, or why it cannot be read. Each reader must say what becomes of one that cannot.
    pub fn json<T: DeserializeOwned>(&self, column: &str) -> Result<Result<T, String>> {
        Ok(parse(self.text(column)?))
    }

    /// As they are stored, from a query that has all the table's columns in their order.
    pub fn cells_of(&self, table: Table) -> Result<Vec<Param>> {
        table.holds_text.iter().enumerate().map(|(place, &is_text)| self.cell(place, is_text)).collect()
    }

    /// From a query that has the columns of the table's primary key first.
    pub(super) fn key_of(&self, table: Table) -> Result<Vec<Param>> {
        table.key.iter().enumerate().map(|(place, column)| self.cell(place, table.is_text(column))).collect()
    }

    fn cell(&self, place: usize, is_text: bool) -> Result<Param> {
        Ok(if is_text { Param::Text(String::read(self, place)?) } else { Param::Int(self.cells.number(place)?) })
    }

    /// About how many bytes it has.
    pub(super) fn size(&self) -> usize {
        /// Its numbers, and what it takes to hold it.
        const OVERHEAD: usize = 128;
        OVERHEAD + self.text_bytes
    }
}

pub(crate) trait Column: Sized {
    const IS_TEXT: bool = false;

    /// `None` for NULL.
    fn read(row: &Row, place: usize) -> Result<Option<Self>>;
}

impl<T: Number> Column for T {
    fn read(row: &Row, place: usize) -> Result<Option<Self>> {
        Ok(row.cells.number(place)?.and_then(T::from_stored))
    }
}

impl Column for String {
    const IS_TEXT: bool = true;

    fn read(row: &Row, place: usize) -> Result<Option<Self>> {
        Ok(row.cells.text(place)?.map(str::to_owned))
    }
}

impl<T: Column> Column for Option<T> {
    const IS_TEXT: bool = T::IS_TEXT;

    fn read(row: &Row, place: usize) -> Result<Option<Self>> {
        T::read(row, place).map(Some)
    }
}

/// One column of each row.
pub(crate) fn values<T: Column>(rows: &[Row], column: &str) -> Result<Vec<T>> {
    rows.iter().map(|row| row.get(column)).collect()
}

/// A stored record, or why it cannot be read.
pub(crate) fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, String> {
    serde_json::from_str(text).map_err(|cause| problem_text(format_args!("{:.150}", cause.to_string())))
}

/// As [`parse`], for a record that is never stored with nothing in it. Since every field has a default, JSON of another
/// shape would pass for such a one.
pub(crate) fn parse_filled<T: DeserializeOwned + Default + PartialEq>(text: &str) -> Result<T, String> {
    let record: T = parse(text)?;
    if record == T::default() { Err("it has none of its fields".to_owned()) } else { Ok(record) }
}

/// The stored form of a record.
pub(crate) fn json(record: &impl Serialize) -> String {
    serde_json::to_string(record).expect("stored records have only text as map keys")
}
