//! The rows of Quartz's tables. Every column but a blob is read as text, since its type differs between databases.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use horolog_core::key::Key;
use jiff::Timestamp;

use super::StoreError;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Table {
    pub name: &'static str,
    /// Separated by spaces. Every table also has `sched_name`.
    columns: &'static str,
    pub blob: Option<&'static str>,
}

pub(super) const JOBS: Table = Table {
    name: "JOB_DETAILS",
    columns: "job_group job_name description job_class_name is_nonconcurrent is_update_data requests_recovery",
    blob: Some("job_data"),
};
pub(super) const TRIGGERS: Table = Table {
    name: "TRIGGERS",
    columns: "trigger_group trigger_name job_group job_name description next_fire_time prev_fire_time priority \
              trigger_state trigger_type start_time end_time calendar_name misfire_instr",
    blob: Some("job_data"),
};
pub(super) const CRON: Table =
    Table { name: "CRON_TRIGGERS", columns: "trigger_group trigger_name cron_expression time_zone_id", blob: None };
pub(super) const SIMPLE: Table =
    Table { name: "SIMPLE_TRIGGERS", columns: "trigger_group trigger_name repeat_count repeat_interval", blob: None };
pub(super) const PROPERTIES: Table = Table {
    name: "SIMPROP_TRIGGERS",
    columns: "trigger_group trigger_name str_prop_1 str_prop_2 str_prop_3 int_prop_1 int_prop_2 long_prop_1 \
              bool_prop_1 bool_prop_2",
    blob: None,
};
pub(super) const CALENDARS: Table = Table { name: "CALENDARS", columns: "calendar_name", blob: Some("calendar") };
pub(super) const PAUSED_GROUPS: Table = Table { name: "PAUSED_TRIGGER_GRPS", columns: "trigger_group", blob: None };
pub(super) const FIRED: Table =
    Table { name: "FIRED_TRIGGERS", columns: "job_group job_name instance_name fired_time state", blob: None };

pub(super) const ALL: [Table; 8] = [JOBS, TRIGGERS, CRON, SIMPLE, PROPERTIES, CALENDARS, PAUSED_GROUPS, FIRED];

impl Table {
    pub fn columns(self) -> impl Iterator<Item = &'static str> {
        self.columns.split_whitespace().chain(["sched_name"])
    }
}

#[derive(Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Row {
    /// In the table's order, which starts with its key. A null is empty.
    pub cells: Vec<(&'static str, String)>,
    pub blob: Vec<u8>,
}

impl Row {
    pub fn text(&self, column: &str) -> &str {
        let cell = self.cells.iter().find(|(name, _)| *name == column);
        &cell.expect("only columns that were selected are asked for").1
    }

    pub fn number<T: std::str::FromStr>(&self, column: &str) -> Result<T, String> {
        self.text(column).parse().map_err(|_| format!("its {column} is {:?}", self.text(column)))
    }

    /// MySQL's drivers write 1 or Y, and its `BIT` is a raw byte.
    pub fn flag(&self, column: &str) -> bool {
        self.text(column).starts_with(['t', 'T', '1', 'y', 'Y', '\u{1}'])
    }

    /// Quartz writes -1 or 0 for none.
    pub fn instant(&self, column: &str) -> Option<Timestamp> {
        Timestamp::from_millisecond(self.number(column).ok().filter(|&millis| millis > 0)?).ok()
    }

    pub fn job(&self) -> Key {
        Key::new(self.text("job_group"), self.text("job_name"))
    }

    pub fn trigger(&self) -> Key {
        Key::new(self.text("trigger_group"), self.text("trigger_name"))
    }
}

#[derive(Debug, Default)]
pub(super) struct Tables(pub BTreeMap<Table, Vec<Row>>);

impl Tables {
    pub fn rows(&self, table: Table) -> impl Iterator<Item = &Row> {
        self.0.get(&table).into_iter().flatten()
    }

    pub fn by_trigger(&self, table: Table) -> HashMap<Key, &Row> {
        self.rows(table).map(|row| (row.trigger(), row)).collect()
    }

    /// One scheduler's rows, in an order that no collation decides.
    pub fn of_scheduler(mut self, wanted: Option<&str>) -> Result<Self, StoreError> {
        let names: BTreeSet<_> = self.rows(JOBS).map(|row| row.text("sched_name").to_owned()).collect();
        let name = match (wanted, names.first()) {
            (_, None) => return Err(StoreError::Empty),
            (Some(name), _) if names.contains(name) => name,
            (None, Some(only)) if names.len() == 1 => only,
            _ => return Err(StoreError::Scheduler(Vec::from_iter(names))),
        };
        for rows in self.0.values_mut() {
            rows.retain(|row| row.text("sched_name") == name);
            rows.sort();
        }
        // .NET counts tenths of a microsecond from the year 1.
        let has_ticks = |row: &Row| row.number("start_time").is_ok_and(|start: i64| start > 10_i64.pow(17));
        if self.rows(TRIGGERS).any(has_ticks) { Err(StoreError::DotNet) } else { Ok(self) }
    }
}
