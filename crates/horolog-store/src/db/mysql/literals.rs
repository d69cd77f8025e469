//! Values, written into a statement's text.
//!
//! Only statements without parameters can share a round trip, and none has to be prepared or counts against the
//! server's limit on those that are.

use std::fmt::Write;

use crate::db::Param;

/// A list is written with commas, and without brackets.
pub(super) fn write(value: &Param, text: &mut String) {
    match value {
        Param::Int(number) => write_number(number, text),
        Param::Text(value) => write_text(value, text),
        Param::Ints(numbers) => write_list(numbers, write_number, text),
        Param::Texts(values) => write_list(values, write_text, text),
    }
}

pub(super) fn write_list<T>(values: &[T], write: impl Fn(&T, &mut String), text: &mut String) {
    for (index, value) in values.iter().enumerate() {
        if index > 0 {
            text.push(',');
        }
        write(value, text);
    }
}

fn write_number(number: &Option<i64>, text: &mut String) {
    match number {
        Some(number) => write!(text, "{number}").expect("a string takes any text"),
        None => text.push_str("NULL"),
    }
}

/// A quote is doubled, and never follows a lone backslash, so no text ends its literal under any `sql_mode`.
fn write_text(value: &Option<String>, text: &mut String) {
    let Some(value) = value else { return text.push_str("NULL") };
    text.push('\'');
    for part in value.split_inclusive(['\'', '\\']) {
        text.push_str(part);
        text.extend(part.chars().next_back().filter(|last| matches!(last, '\'' | '\\')));
    }
    text.push('\'');
}
