//! A crontab's commands, as the handlers of a worker file.

use std::collections::BTreeMap;

use horolog_core::key::Handler;
use serde::Serialize;
use serde_saphyr::FlowSeq;
use uuid::Uuid;

use crate::WORKER_FILE_MARK;

#[derive(Serialize)]
pub(super) struct Entry {
    class: String,
    method: String,
    command: FlowSeq<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cwd: Option<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    env: BTreeMap<String, String>,
}

impl Entry {
    /// With what the user should know about it.
    pub fn new(handler: &Handler, text: &str, variables: &BTreeMap<String, String>) -> (Self, Vec<String>) {
        let mut remarks = Vec::new();
        if text.split_whitespace().next() == Some("root") {
            remarks.push("the command starts with `root`; if this is a system crontab, remove its user column".into());
        }
        let given = |name| variables.get(name).filter(|value| !value.is_empty());
        let shell = given("SHELL").map_or("/bin/sh", String::as_str);
        let (command, input) = split_input(text);
        let words = match &input {
            None => vec![shell, "-c", &command],
            Some(input) => {
                remarks.push(
                    "an unescaped % ends the command, and the rest is its input, as under cron; \
                     if a percent sign was meant, write \\%"
                        .to_owned(),
                );
                vec!["/bin/sh", "-c", r#"printf %s "$2" | "$0" -c "$1""#, shell, &command, input]
            }
        };
        let entry = Self {
            class: handler.class.clone(),
            method: handler.method.clone(),
            command: FlowSeq(words.into_iter().map(str::to_owned).collect()),
            cwd: given("HOME").cloned(),
            env: variables.clone(),
        };
        (entry, remarks)
    }
}

pub(super) fn worker_file(handlers: &[Entry]) -> Result<String, impl std::error::Error> {
    let options = serde_saphyr::ser_options! { compact_list_indent: false, prefer_block_scalars: false };
    serde_saphyr::to_string_with_options(&BTreeMap::from([("handlers", handlers)]), options).map(|yaml| {
        format!(
            "{WORKER_FILE_MARK}\n# Commands start in this file's folder; cron started them in the home folder.\n{yaml}"
        )
    })
}

/// The program's name and a digest of the command, so that neither a new time nor a new line renames a job.
pub(super) fn name(command: &str) -> String {
    let digest = Uuid::new_v5(&Uuid::NAMESPACE_OID, command.as_bytes()).as_fields().0;
    format!("{}-{digest:08x}", program(command).unwrap_or("job"))
}

/// `None` wherever quoting could make part of a value look like the program.
fn program(command: &str) -> Option<&str> {
    let is_plain = |word: &str| word.chars().all(|letter| letter.is_alphanumeric() || "_-./~$=:;&".contains(letter));
    let mut words = command.split_whitespace().take_while(|word| is_plain(word)).peekable();
    if words.next_if_eq(&"cd").is_some() {
        words.find(|word| word.ends_with(['&', ';']))?;
    }
    let name = words.find(|word| !word.contains('='))?.split([';', '&']).next()?.rsplit('/').next()?;
    (name.starts_with(char::is_alphanumeric) && name.len() <= 40).then_some(name)
}

/// Cron's rule: the first unescaped `%` ends the command, and each later one ends a line of its input.
fn split_input(text: &str) -> (String, Option<String>) {
    let mut lines = Vec::new();
    let mut line = String::new();
    let mut letters = text.chars();
    while let Some(letter) = letters.next() {
        match letter {
            '%' => lines.push(std::mem::take(&mut line)),
            '\\' => match letters.next() {
                Some('%') => line.push('%'),
                next => line.extend(['\\'].into_iter().chain(next)),
            },
            _ => line.push(letter),
        }
    }
    if lines.is_empty() {
        return (line, None);
    }
    let command = lines.remove(0);
    lines.extend(Some(line).filter(|last| !last.is_empty()));
    (command, Some(lines.into_iter().map(|line| line + "\n").collect()))
}
