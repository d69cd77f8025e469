//! Finding jobs and triggers by a part of their keys. Each condition is on definitions that have the alias `d`.

use std::collections::BTreeSet;

use crate::{
    db::{Dialect, Sql},
    keys::key_begins_with,
};

/// Text with a slash is the exact beginning of the key, and any other is any part of it.
pub(super) fn matching(text: &str, dialect: &dyn Dialect) -> Option<Sql> {
    if text.contains('/') { Some(key_begins_with(text)) } else { containing(text, dialect) }
}

/// In any letter case. `lower` knows A to Z at most, so each other letter of the text is folded by itself.
pub(super) fn containing(text: &str, dialect: &dyn Dialect) -> Option<Sql> {
    let is_lowered = |letter: &char| dialect.lowers_keys() && letter.is_ascii();
    let cases = text.chars().filter(|letter| !is_lowered(letter)).flat_map(|letter| [letter, capital(letter)]);
    let unfolded: BTreeSet<_> = cases.filter(|&letter| folded(letter) != letter).collect();
    let key = unfolded.into_iter().fold(sql!("lower(d.key)"), |key, letter| {
        sql!("replace(?, ?, ?)", key, letter.to_string(), folded(letter).to_string())
    });
    let literal = String::from_iter(text.chars().map(folded)).replace('!', "!!").replace('%', "!%").replace('_', "!_");
    (!text.is_empty()).then(|| sql!("? LIKE ? ESCAPE '!'", key, format!("%{literal}%")))
}

/// A letter whose other case is several letters, as `ß` has `SS`, stays as it is.
fn single(mut other_case: impl ExactSizeIterator<Item = char>, letter: char) -> char {
    if other_case.len() == 1 { other_case.next().unwrap_or(letter) } else { letter }
}

fn capital(letter: char) -> char {
    single(letter.to_uppercase(), letter)
}

fn folded(letter: char) -> char {
    single(capital(letter).to_lowercase(), letter)
}
