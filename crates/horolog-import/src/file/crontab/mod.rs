//! A user's crontab. Its commands and variables may hold secrets, so they go to a worker file and into no message.

mod command;

use std::collections::{BTreeMap, HashMap};

use command::Entry;
use horolog_core::{
    definition::{JobInput, JobSpec, Notify, TriggerSpec, When},
    key::{Handler, Key},
};
use horolog_schedule::{Cron, Zone};

use super::{
    reading::{Reading, Refusal, refuse},
    wall_clock::timing,
};
use crate::draft::{job_subject, own_trigger};

/// The group of the jobs, and the class of their handlers.
const CRONTAB: &str = "crontab";

/// Returns the worker file.
pub(super) fn read(text: &str, reading: &mut Reading<'_>) -> Result<String, Refusal> {
    let mut crontab = Crontab::default();
    for (line, text) in (1..).zip(text.replace("\r\n", "\n").split(['\n', '\r'])) {
        let text = text.trim_start();
        if !text.is_empty() && !text.starts_with('#') {
            reading.attempt(|reading| match assignment(text) {
                Some((name, value)) => crontab.set(line, name, value, reading),
                None => crontab.add_job(line, text, reading),
            });
        }
    }
    command::worker_file(&crontab.entries).map_err(|error| refuse(1, error))
}

/// Each variable applies to the lines below it.
#[derive(Default)]
struct Crontab {
    variables: BTreeMap<String, String>,
    zone: Option<Zone>,
    entries: Vec<Entry>,
    uses_of_name: HashMap<String, usize>,
}

impl Crontab {
    /// Every handler repeats the variables, so their size multiplies.
    const MAX_VARIABLE_BYTES: usize = 16 * 1024;
    const MAX_JOBS: usize = 10_000;

    fn set(&mut self, line: u64, name: &str, value: &str, reading: &mut Reading<'_>) -> Result<(), Refusal> {
        let mut warn = |message| reading.draft.warn(format_args!("line {line}"), message);
        match name {
            "CRON_TZ" => {
                let zone = Some(value).filter(|value| !value.is_empty()).map(str::parse).transpose();
                self.zone = zone.map_err(|error| refuse(line, format_args!("CRON_TZ: {error}")))?;
                return Ok(());
            }
            "MAILTO" if !value.is_empty() => {
                warn("cron mailed all output to MAILTO; now it is the execution's log, and `notify` has the addresses");
            }
            "RANDOM_DELAY" => warn("RANDOM_DELAY has no effect; give the triggers a `jitter`"),
            _ if name.starts_with("HOROLOG_") => {
                warn("the variable is left out, since the worker sets those that start with HOROLOG_");
                return Ok(());
            }
            _ => {}
        }
        self.variables.insert(name.to_owned(), value.to_owned());
        if self.variables.iter().map(|(name, value)| name.len() + value.len()).sum::<usize>() > Self::MAX_VARIABLE_BYTES
        {
            self.variables.remove(name);
            return Err(refuse(
                line,
                format_args!("the variables are over the limit of {} bytes", Self::MAX_VARIABLE_BYTES),
            ));
        }
        Ok(())
    }

    fn add_job(&mut self, line: u64, text: &str, reading: &mut Reading<'_>) -> Result<(), Refusal> {
        if self.entries.len() == Self::MAX_JOBS {
            return Err(refuse(line, format_args!("it is over the limit of {} jobs; split the file", Self::MAX_JOBS)));
        }
        let (schedule, command) = split_line(text).map_err(|message| refuse(line, message))?;
        let key = Key::new(CRONTAB, &self.unique_name(command));
        let subject = format!("{} (line {line})", job_subject(&key));
        let mut triggers = Vec::new();
        if schedule.eq_ignore_ascii_case("@reboot") {
            let advice = "start it with the machine's service manager, or with `horolog job run`";
            reading.draft.warn(&subject, format_args!("@reboot is no schedule, so the job has no trigger; {advice}"));
        } else {
            schedule.parse::<Cron>().map_err(|error| refuse(line, error))?;
            let zone = self.zone.as_ref().map_or_else(|| reading.zone(line), Ok)?;
            let timing = timing(When::Cron(schedule), zone);
            triggers.push(own_trigger(&key, TriggerSpec { timing, ..TriggerSpec::default() }));
        }

        let handler = Handler::new(CRONTAB, &key.name);
        let (entry, remarks) = Entry::new(&handler, command, &self.variables);
        reading.draft.warn_all(&subject, remarks);
        self.entries.push(entry);
        let spec = JobSpec { handler, notify: self.notify(), ..JobSpec::default() };
        reading.add_job(line, JobInput { key, spec, triggers, ..JobInput::default() })
    }

    fn unique_name(&mut self, command: &str) -> String {
        let name = command::name(command);
        match self.uses_of_name.entry(name.clone()).and_modify(|uses| *uses += 1).or_insert(1) {
            1 => name,
            uses => format!("{name}-{uses}"),
        }
    }

    fn notify(&self) -> Notify {
        let addresses = self.variables.get("MAILTO").into_iter().flat_map(|list| list.split(','));
        let email: Vec<_> = addresses.filter(|address| address.contains('@')).map(|text| text.trim().into()).collect();
        Notify {
            events: if email.is_empty() { Vec::new() } else { vec!["failed".to_owned()] },
            email,
            webhooks: Vec::new(),
        }
    }
}

/// `NAME = value`, where quotes keep a value's outer spaces. Cron expands nothing in it.
fn assignment(text: &str) -> Option<(&str, &str)> {
    let (name, value) = text.split_once('=')?;
    let name = unquoted(name.trim());
    (!name.is_empty() && !name.contains(char::is_whitespace)).then(|| (name, unquoted(value.trim())))
}

fn unquoted(text: &str) -> &str {
    ['"', '\''].into_iter().find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(text)
}

/// The schedule, with single spaces, and the command.
fn split_line(text: &str) -> Result<(String, &str), &'static str> {
    const SHAPE: &str = "a line needs five fields of time, or a macro such as @daily, and then a command";
    let mut fields = Vec::new();
    let mut rest = text.trim_end();
    for _ in 0..if text.starts_with('@') { 1 } else { 5 } {
        let (field, after) = rest.split_once(char::is_whitespace).ok_or(SHAPE)?;
        fields.push(field);
        rest = after.trim_start();
    }
    // A command's word in a field's place would otherwise be quoted by the error about that field.
    let is_of_a_schedule = |letter: char| letter.is_alphanumeric() || "@*,-/~?#".contains(letter);
    if !text.starts_with(|first: char| !first.is_alphabetic()) || !fields.concat().chars().all(is_of_a_schedule) {
        return Err(SHAPE);
    }
    if rest.starts_with(['*', '?']) {
        return Err("it has more than five fields of time; a crontab has no seconds or years");
    }
    Ok((fields.join(" "), rest))
}
