//! The four kinds of stored trigger.

use std::collections::{BTreeSet, HashMap};

use horolog_core::{
    definition::{Timing, When},
    key::Key,
};
use horolog_schedule::{Daily, Interval, Length, TimeOfDay, Weekday, Zone};
use jiff::{Timestamp, civil::Time};

use super::tables::{self, Row, Tables};
use crate::{
    draft::zone_name,
    quartz::{
        calendar::java_weekday,
        cron,
        trigger::{Kind, interval},
        zone::java_zone,
    },
};

/// The tables that hold what is particular to each kind.
pub(super) struct Schedules<'a> {
    cron: HashMap<Key, &'a Row>,
    simple: HashMap<Key, &'a Row>,
    properties: HashMap<Key, &'a Row>,
    jvm_zone: &'a Zone,
}

impl<'a> Schedules<'a> {
    pub fn new(tables: &'a Tables, jvm_zone: &'a Zone) -> Self {
        let [cron, simple, properties] =
            [tables::CRON, tables::SIMPLE, tables::PROPERTIES].map(|table| tables.by_trigger(table));
        Self { cron, simple, properties, jvm_zone }
    }

    /// `next` is the trigger's stored next fire time.
    pub fn read(&self, trigger: &Row, next: Timestamp, remarks: &mut Vec<String>) -> Result<(Kind, Timing), String> {
        let own =
            |table: &HashMap<Key, &'a Row>| table.get(&trigger.trigger()).copied().ok_or("its schedule is missing");
        let start = trigger.instant("start_time").unwrap_or(Timestamp::UNIX_EPOCH);
        let bounds =
            Timing { start: Some(start.into()), end: trigger.instant("end_time").map(Into::into), ..Timing::default() };
        let timing = match trigger.text("trigger_type") {
            "SIMPLE" => return simple(own(&self.simple)?, next, bounds),
            "CRON" => {
                let row = own(&self.cron)?;
                let (expression, remark) = cron::as_run(row.text("cron_expression"));
                remarks.extend(remark);
                Timing {
                    when: When::Cron(expression),
                    zone: zone_name(&self.zone(row.text("time_zone_id"))?),
                    ..bounds
                }
            }
            "CAL_INT" => self.calendar_interval(own(&self.properties)?, next, bounds, remarks)?,
            "DAILY_I" => self.daily(own(&self.properties)?, next, bounds)?,
            other => return Err(format!("its type is {other}, whose schedule only its Java class knows")),
        };
        Ok((Kind::Other, timing))
    }

    fn zone(&self, id: &str) -> Result<Zone, String> {
        if id.is_empty() { Ok(self.jvm_zone.clone()) } else { java_zone(id).map_err(|error| error.to_string()) }
    }

    fn calendar_interval(
        &self,
        row: &Row,
        next: Timestamp,
        bounds: Timing,
        remarks: &mut Vec<String>,
    ) -> Result<Timing, String> {
        let step = step(row)?;
        if let Interval::Elapsed(_) = step {
            return Ok(Timing { when: When::Every(step), ..bounds });
        }
        let zone = self.zone(row.text("str_prop_2"))?;
        if row.flag("bool_prop_1") && row.flag("bool_prop_2") && is_skipped_by_clock_changes(next, &zone) {
            remarks.push("on a day that lacks its time, Quartz does not fire; Horolog fires after the gap".into());
        }
        Ok(Timing { when: When::Every(step), zone: zone_name(&zone), ..bounds })
    }

    fn daily(&self, row: &Row, next: Timestamp, bounds: Timing) -> Result<Timing, String> {
        let Interval::Elapsed(every) = step(row)? else { return Err("its window steps by days".to_owned()) };
        let window: Vec<_> = row.text("str_prop_3").split(',').map(|part| part.trim().parse().ok()).collect();
        let time = |first: usize| match *window.get(first..first + 3)? {
            [Some(hour), Some(minute), Some(second)] => Time::new(hour, minute, second, 0).ok(),
            _ => None,
        };
        let days = row.text("str_prop_2").split(',').filter_map(|day| java_weekday(day.trim().parse().ok()?));
        let days = Some(days.collect::<BTreeSet<_>>()).filter(|days| days.len() < Weekday::ALL.len());
        let daily = Daily {
            at: None,
            from: time(0).filter(|&from| from != Time::MIN).map(TimeOfDay::from),
            to: time(3).filter(|&to| to != Time::constant(23, 59, 59, 0)).map(TimeOfDay::from),
            every: Some(every),
            days: days.map(Vec::from_iter).unwrap_or_default(),
        };
        let timing = Timing { when: When::Daily(daily), zone: zone_name(self.jvm_zone), ..bounds };
        // Here Quartz counts the runs, not the slots, so what remains starts at the next.
        Ok(match u64::try_from(row.number::<i64>("long_prop_1")?) {
            Ok(repeats) => {
                let remaining = (repeats + 1).saturating_sub(row.number("int_prop_2")?).max(1);
                Timing { start: Some(next.into()), count: Some(remaining), ..timing }
            }
            Err(_endless) => timing,
        })
    }
}

/// Quartz ends it by its place on the grid, whatever has run, so the count stays whole.
fn simple(row: &Row, next: Timestamp, bounds: Timing) -> Result<(Kind, Timing), String> {
    let count = u64::try_from(row.number::<i64>("repeat_count")?).ok().map(|repeats| repeats + 1);
    let timing = if count == Some(1) {
        Timing { when: When::At(next.into()), ..Timing::default() }
    } else {
        let step = Length::from_millis(row.number("repeat_interval")?);
        Timing { when: When::Every(Interval::Elapsed(step)), count, ..bounds }
    };
    Ok((Kind::Simple { endless: count.is_none() }, timing))
}

fn step(row: &Row) -> Result<Interval, String> {
    let unit = row.text("str_prop_1");
    interval(row.number("int_prop_1")?, unit).ok_or_else(|| format!("its unit {unit:?} is unknown"))
}

/// Whether one of the zone's next changes jumps over the time of day of `slot`.
fn is_skipped_by_clock_changes(slot: Timestamp, zone: &Zone) -> bool {
    let zone = zone.time_zone();
    let time = zone.to_datetime(slot).time();
    zone.following(slot).take(2).any(|change| {
        let wall = zone.to_datetime(change.timestamp()).date().to_datetime(time);
        matches!(zone.to_ambiguous_timestamp(wall).offset(), jiff::tz::AmbiguousOffset::Gap { .. })
    })
}
