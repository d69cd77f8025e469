//! Quartz's six kinds of calendar, which are always Java-serialized.

use std::collections::BTreeSet;

use horolog_core::{
    definition::{CalendarInput, CalendarSpec},
    limits::CALENDAR_DEPTH,
};
use horolog_schedule::{Exclusions, MonthDay, TimeOfDay, Weekday, Zone};
use jiff::{
    SignedDuration,
    civil::{self, Date, Time},
};

use super::zone::java_zone;
use crate::{
    draft::zone_name,
    java::{JavaError, graph::View, json::elements, stream},
};

const PACKAGE: &str = "org.quartz.impl.calendar.";

/// The calendar, then its bases. Quartz stores those within it and without names, so they are `NAME.base` and so on.
pub fn read(name: &str, blob: &[u8], jvm_zone: &Zone, remarks: &mut Vec<String>) -> Result<Vec<CalendarInput>, String> {
    let graph = stream::read(blob).map_err(|error| error.to_string())?;
    let mut chain = Vec::new();
    let mut next = Some((name.to_owned(), graph.root()));
    while let Some((name, calendar)) = next {
        if chain.len() == CALENDAR_DEPTH {
            return Err(JavaError::Limit { limit: CALENDAR_DEPTH, unit: "calendars in one chain" }.to_string());
        }
        next = calendar.field("baseCalendar").map(|base| (format!("{name}.base"), base));
        let base = next.as_ref().map(|(name, _)| name.clone());
        let spec = CalendarSpec { base, ..spec(calendar, jvm_zone, remarks)? };
        chain.push(CalendarInput { name, spec, version: None });
    }
    Ok(chain)
}

fn spec(calendar: View<'_>, jvm_zone: &Zone, remarks: &mut Vec<String>) -> Result<CalendarSpec, String> {
    let class = calendar.class_name().unwrap_or("value that is no calendar");
    let expression = calendar.field("cronExpression");
    // A cron calendar goes by its expression's zone.
    let zone_id = expression.unwrap_or(calendar).field("timeZone").and_then(|zone| zone.field("ID")?.text());
    let zone = zone_id.map_or_else(|| Ok(jvm_zone.clone()), java_zone).map_err(|error| error.to_string())?;

    let mut exclude = Exclusions::default();
    let complete = match class.strip_prefix(PACKAGE) {
        Some("BaseCalendar") => Some(()),
        Some("WeeklyCalendar") => weekdays(calendar).map(|days| exclude.weekdays = days),
        Some("MonthlyCalendar") => marked(calendar, 1..=31).map(|days| exclude.month_days = days),
        Some("AnnualCalendar") => annual(calendar).map(|days| exclude.annual = days),
        Some("HolidayCalendar") => holidays(calendar, &zone, remarks).map(|dates| exclude.dates = dates),
        Some("DailyCalendar") => range(calendar).map(|range| {
            let inverted = calendar.field("invertTimeRange").is_some_and(View::is_true);
            *if inverted { &mut exclude.outside } else { &mut exclude.between } = Some(range);
        }),
        Some("CronCalendar") => {
            let text = expression.and_then(|expression| expression.field("cronExpression")?.text());
            let (text, remark) = super::cron::as_run(text.unwrap_or_default());
            remarks.extend(remark);
            exclude.cron = Some(text.parse().map_err(|error| format!("cron: {error}"))?);
            Some(())
        }
        // A subclass may have rules of its own, in code.
        _ => return Err(JavaError::Foreign(class.to_owned()).to_string()),
    };
    complete.ok_or_else(|| format!("its {class} lacks what Quartz 2 stores"))?;
    let description = calendar.field("description").and_then(View::text).unwrap_or_default().to_owned();
    Ok(CalendarSpec { description, zone: zone_name(&zone), exclude, ..CalendarSpec::default() })
}

/// Those of `numbers` whose place in the calendar's array of flags is set.
fn marked(calendar: View<'_>, numbers: impl Iterator<Item = u8>) -> Option<Vec<u8>> {
    let flags = calendar.field("excludeDays")?.array()?;
    Some(numbers.zip(flags).filter(|(_, flag)| flag.is_true()).map(|(number, _)| number).collect())
}

fn weekdays(calendar: View<'_>) -> Option<Vec<Weekday>> {
    let days: BTreeSet<_> = marked(calendar, 0..=7)?.into_iter().filter_map(java_weekday).collect();
    Some(Vec::from_iter(days))
}

/// 1 is Sunday.
pub(super) fn java_weekday(number: u8) -> Option<Weekday> {
    civil::Weekday::from_sunday_one_offset(number.try_into().ok()?).ok().map(Weekday::from)
}

/// The members of a collection. Each is looked into, so their number is bounded first.
fn members<'a>(calendar: View<'a>, field: &str) -> Option<Vec<View<'a>>> {
    elements(calendar.field(field)?).filter(|members| members.len() <= 2 * horolog_core::limits::CALENDAR_DATES)
}

fn annual(calendar: View<'_>) -> Option<Vec<MonthDay>> {
    // The places of `Calendar.MONTH`, which counts from 0, and `Calendar.DAY_OF_MONTH`.
    const MONTH: usize = 2;
    const DAY_OF_MONTH: usize = 5;
    const LEAP_YEAR: i16 = 2000;
    let day = |day: View<'_>| {
        let number = |place| i8::try_from(day.field("fields")?.element(place)?.integer()?).ok();
        Date::new(LEAP_YEAR, number(MONTH)?.checked_add(1)?, number(DAY_OF_MONTH)?).ok().map(MonthDay::from)
    };
    members(calendar, "excludeDays")?.into_iter().map(day).collect::<Option<BTreeSet<_>>>().map(Vec::from_iter)
}

/// Quartz keeps the instant at which each day starts.
fn holidays(calendar: View<'_>, zone: &Zone, remarks: &mut Vec<String>) -> Option<Vec<Date>> {
    let mut dates = BTreeSet::new();
    let mut in_another_zone = false;
    for member in members(calendar, "dates")? {
        let start = member.instant()?.to_zoned_datetime(zone.time_zone().clone());
        in_another_zone |= start.start_of_day().ok()? != start;
        dates.insert(start.checked_add(SignedDuration::from_hours(12)).ok()?.date());
    }
    if in_another_zone {
        remarks.push(format!("its days do not start at midnight in {zone}; check its `dates`, and --jvm-zone"));
    }
    Some(Vec::from_iter(dates))
}

fn range(calendar: View<'_>) -> Option<[TimeOfDay; 2]> {
    let time = |end: &str| {
        let number = |unit: &str| calendar.field(&format!("range{end}{unit}"))?.integer();
        let small = |unit| i8::try_from(number(unit)?).ok();
        let nanos = i32::try_from(number("Millis")?).ok()?.checked_mul(1_000_000)?;
        Time::new(small("HourOfDay")?, small("Minute")?, small("Second")?, nanos).ok().map(TimeOfDay::from)
    };
    Some([time("Starting")?, time("Ending")?])
}
