//! Calendars and their exclusions.

use horolog_core::{
    definition::{CalendarInput, CalendarSpec},
    violation::Violation,
};
use horolog_schedule::{Exclusions, Moment, TimeOfDay};
use jiff::civil::Date;

use super::value::{if_set, parse, parse_each, parse_if_set, text_of, texts_of};
use crate::v1;

pub fn calendar_from_proto(calendar: v1::Calendar) -> Result<CalendarInput, Violation> {
    let spec = CalendarSpec {
        description: calendar.description,
        zone: calendar.zone,
        base: if_set(calendar.base),
        exclude: exclusions(&calendar.exclude.unwrap_or_default()).map_err(|fault| fault.within("exclude"))?,
        include_dates: dates("include_dates", &calendar.include_dates)?,
    };
    Ok(CalendarInput { name: calendar.name, spec, version: if_set(calendar.version) })
}

fn exclusions(exclude: &v1::Exclusions) -> Result<Exclusions, Violation> {
    let month_day = |&day: &u32| {
        u8::try_from(day)
            .map_err(|_| Violation::new("month_days", format_args!("no month has a day {day}; use 1 to 31")))
    };
    Ok(Exclusions {
        weekdays: parse_each("weekdays", &exclude.weekdays)?,
        dates: dates("dates", &exclude.dates)?,
        annual: parse_each("annual", &exclude.annual)?,
        month_days: exclude.month_days.iter().map(month_day).collect::<Result<_, _>>()?,
        between: exclude.between.as_ref().map(|between| range("between", between)).transpose()?,
        outside: exclude.outside.as_ref().map(|outside| range("outside", outside)).transpose()?,
        cron: parse_if_set("cron", &exclude.cron)?,
    })
}

fn range(field: &str, range: &v1::TimeRange) -> Result<[TimeOfDay; 2], Violation> {
    Ok([parse(field, &range.from_time)?, parse(field, &range.to_time)?])
}

/// Read as moments, since the parser of dates would silently drop a time of day.
fn dates(field: &str, texts: &[String]) -> Result<Vec<Date>, Violation> {
    let date = |text: &String| match text.parse() {
        Ok(Moment::Date(date)) => Ok(date),
        _ => Err(Violation::new(field, format_args!("\"{text:.80}\" is not a date; write one such as 2027-10-01"))),
    };
    texts.iter().map(date).collect()
}

/// The definition alone: no version or owner.
pub fn calendar_to_proto(name: &str, spec: &CalendarSpec) -> v1::Calendar {
    let exclude = &spec.exclude;
    let range = |[from, to]: [TimeOfDay; 2]| v1::TimeRange { from_time: from.to_string(), to_time: to.to_string() };
    v1::Calendar {
        name: name.to_owned(),
        description: spec.description.clone(),
        zone: spec.zone.clone(),
        base: spec.base.clone().unwrap_or_default(),
        exclude: if_set(v1::Exclusions {
            weekdays: texts_of(&exclude.weekdays),
            dates: texts_of(&exclude.dates),
            annual: texts_of(&exclude.annual),
            month_days: exclude.month_days.iter().copied().map(u32::from).collect(),
            between: exclude.between.map(range),
            outside: exclude.outside.map(range),
            cron: text_of(exclude.cron.as_ref()),
        }),
        include_dates: texts_of(&spec.include_dates),
        ..v1::Calendar::default()
    }
}

/// All that a writer sends.
pub fn calendar_input_to_proto(calendar: &CalendarInput) -> v1::Calendar {
    v1::Calendar { version: calendar.version.unwrap_or_default(), ..calendar_to_proto(&calendar.name, &calendar.spec) }
}
