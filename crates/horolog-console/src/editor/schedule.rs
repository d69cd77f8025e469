//! The part of a form that says when.

use horolog_core::violation::{Violation, require};
use horolog_proto::v1::{self, trigger::Schedule};
use horolog_schedule::{TimeOfDay, Weekday};
use maud::{Markup, html};

use super::{unless_zero, upstreams};
use crate::{
    failure::leaf,
    fields::Fields,
    form::{Form, Typed},
    parts,
    visit::Visit,
    words,
};

/// The kind of a new job that is to have no trigger.
pub const NEVER: &str = "never";
/// The kind of a trigger that takes its times from its upstreams.
const AFTER: &str = "after";

/// A form's values for a trigger that does not exist yet.
pub fn fresh(v: &Visit, values: &mut Fields) {
    let misfire = v1::Misfire::FireOnce.into();
    fill(&v1::Trigger { zone: v.zone_name().to_owned(), misfire, ..Default::default() }, values);
}

pub fn fill(trigger: &v1::Trigger, values: &mut Fields) {
    values.set_all("days", Weekday::ALL);
    upstreams::fill(&trigger.after, values);
    let mut set = |pairs: &[(&str, &str)]| pairs.iter().for_each(|(name, value)| values.set(name, value));
    set(&[
        ("kind", if parts::only_follows(trigger) { AFTER } else { "daily" }),
        ("time", "09:00"),
        ("day", "1"),
        ("zone", &trigger.zone),
        ("calendar", &trigger.calendar),
        ("start", &trigger.start),
        ("end", &trigger.end),
        ("misfire", trigger.misfire().as_str_name()),
        ("jitter", &words::length(trigger.jitter)),
        ("start_within", &words::length(trigger.start_within)),
        ("finish_within", &words::length(trigger.finish_within)),
        ("count", &unless_zero(trigger.count)),
        ("tidy", if trigger.delete_when_finished { "on" } else { "" }),
        ("rules", trigger.rules().as_str_name()),
    ]);
    match &trigger.schedule {
        None => {}
        Some(Schedule::Cron(cron)) => match monthly_of(cron) {
            Some((day, time)) => set(&[("kind", "monthly"), ("day", day), ("time", &time), ("cron", cron)]),
            None => set(&[("kind", "cron"), ("cron", cron)]),
        },
        Some(Schedule::Every(every)) => set(&[("kind", "every"), ("every", every)]),
        Some(Schedule::At(at)) => set(&[("kind", "at"), ("at", at)]),
        Some(Schedule::Delay(delay)) => set(&[("kind", "delay"), ("delay", &words::length(Some(*delay)))]),
        Some(Schedule::Daily(daily)) => {
            match daily.every {
                None => set(&[("time", &daily.at)]),
                every => set(&[
                    ("kind", "window"),
                    ("from", &daily.from_time),
                    ("to", &daily.to_time),
                    ("step", &words::length(every)),
                ]),
            }
            if !daily.days.is_empty() {
                values.set_all("days", &daily.days);
            }
        }
    }
}

fn monthly_cron(day: &str, time: TimeOfDay) -> String {
    let seconds = time.as_millis() / 1_000;
    format!("{} {} {} {day} * ?", seconds % 60, seconds / 60 % 60, seconds / 3_600)
}

/// The day and the time of an expression that [`monthly_cron`] could have written.
fn monthly_of(cron: &str) -> Option<(&str, String)> {
    let [second, minute, hour, day, "*", "?"] = cron.split(' ').collect::<Vec<_>>()[..] else { return None };
    let time: TimeOfDay = format!("{hour}:{minute:0>2}:{second:0>2}").parse().ok()?;
    let is_plain = day == "L" || day.parse::<u8>().is_ok_and(|number| number.to_string() == day);
    (is_plain && monthly_cron(day, time) == cron).then(|| (day, time.to_string()))
}

fn read_pattern(typed: &Typed<'_>) -> Result<Schedule, Violation> {
    let days = || {
        let days = typed.all("days");
        require(!days.is_empty(), "days", typed.v.t("Choose at least one day."))?;
        Ok(if days.len() == Weekday::ALL.len() { Vec::new() } else { days })
    };
    let length = |name| typed.filled(name).and_then(|_| typed.length(name));
    Ok(match typed.get("kind") {
        "daily" => {
            Schedule::Daily(v1::Daily { at: typed.picked_and_filled("time")?, days: days()?, ..Default::default() })
        }
        "window" => Schedule::Daily(v1::Daily {
            at: String::new(),
            every: length("step")?,
            from_time: typed.picked("from")?,
            to_time: typed.picked("to")?,
            days: days()?,
        }),
        "monthly" => {
            let time = typed.picked_and_filled("time")?.parse().map_err(|fault| Violation::new("time", fault))?;
            Schedule::Cron(monthly_cron(&typed.filled("day")?, time))
        }
        "every" => Schedule::Every(typed.filled("every")?),
        "at" => Schedule::At(typed.picked_and_filled("at")?),
        "delay" => Schedule::Delay(length("delay")?.unwrap_or_default()),
        _ => Schedule::Cron(typed.filled("cron")?),
    })
}

/// The trigger with what the form says. A control that its kind of schedule hides says nothing.
pub fn read(typed: &Typed<'_>, stored: v1::Trigger) -> Result<v1::Trigger, Violation> {
    let misfire = v1::Misfire::from_str_name(typed.get("misfire")).unwrap_or_default();
    let unscheduled = v1::Trigger {
        after: upstreams::read(typed, &stored.after),
        misfire: misfire.into(),
        max_catch_up: if misfire == v1::Misfire::FireAll { stored.max_catch_up } else { 0 },
        start_within: typed.length("start_within")?,
        finish_within: typed.length("finish_within")?,
        schedule: None,
        zone: String::new(),
        start: String::new(),
        end: String::new(),
        count: 0,
        calendar: String::new(),
        rules: v1::Rules::Unspecified.into(),
        jitter: None,
        delete_when_finished: false,
        ..stored.clone()
    };
    if typed.get("kind") == AFTER {
        return require(!unscheduled.after.is_empty(), "after", typed.v.t("Fill this in.")).map(|()| unscheduled);
    }
    let schedule = read_pattern(typed)?;
    let (start, end) = match schedule {
        Schedule::At(_) if stored.schedule.as_ref() == Some(&schedule) => (stored.start, stored.end),
        Schedule::At(_) => (String::new(), String::new()),
        _ => (typed.picked("start")?, typed.picked("end")?),
    };
    Ok(v1::Trigger {
        schedule: Some(schedule),
        zone: typed.text("zone"),
        start,
        end,
        count: typed.count("count")?,
        calendar: typed.exact("calendar").to_owned(),
        rules: v1::Rules::from_str_name(typed.get("rules")).unwrap_or_default().into(),
        jitter: typed.length("jitter")?,
        delete_when_finished: typed.has("tidy"),
        ..unscheduled
    })
}

/// The control for a trigger's field.
pub fn control(typed: &Typed<'_>, fault: &Violation) -> String {
    match (typed.get("kind"), leaf(&fault.field)) {
        _ if fault.field.contains(".after") => upstreams::control(typed, &fault.message),
        ("daily", "at" | "daily") => "time",
        ("window", "daily") if fault.message.contains("backwards") => "to",
        ("window", "every" | "daily") => "step",
        ("monthly", "cron") => "day",
        (_, name) => name,
    }
    .to_owned()
}

/// The controls for the times themselves, of which the style sheet shows those for the chosen kind.
fn pattern_controls(form: &Form<'_>) -> Markup {
    let v = form.v;
    let lengths = v.t("Such as 30s, 10m or 2h.");
    let days =
        (1..=31).map(|day| (day.to_string(), day.to_string())).chain([("L".to_owned(), v.t("The last").to_owned())]);
    let intervals = ["1m", "5m", "15m", "1h", "6h", "1 day", "1 week", "1 month"];
    html! {
        div data-for="monthly" { (form.select("day", v.t("Day of the month"), v.t("A month without that day is left out."), &Vec::from_iter(days))) }
        div data-for="daily monthly" { (form.input("time", "time", v.t("At"), "")) }
        div data-for="every" { (form.suggesting("every", v.t("Every"), v.t("Such as 10m, 2h, 1 day or 2 weeks."), intervals)) }
        .wide data-for="window" {
            .grid { (form.text("step", v.t("Every"), lengths)) (form.input("time", "from", v.t("From"), "")) (form.input("time", "to", v.t("Through"), "")) }
        }
        div data-for="at" { (form.input("datetime-local", "at", v.t("At"), "")) }
        div data-for="delay" { (form.text("delay", v.t("Wait after each run"), lengths)) }
        .wide data-for="cron" { (form.text("cron", v.t("Expression"), v.t("Quartz, Spring or Unix cron, such as 0 30 8 ? * MON-FRI."))) }
        .wide data-for="daily window" { (form.weekdays("days", v.t("On these days"))) }
    }
}

pub fn controls(form: &Form<'_>, calendars: &[(String, String)], is_optional: bool) -> Markup {
    const REPEATING: &str = "daily monthly every window delay cron";
    const SCHEDULED: &str = "daily monthly every window delay cron at";
    let v = form.v;
    let mut kinds = vec![
        ("daily", v.t("Daily")),
        ("monthly", v.t("Monthly")),
        ("every", v.t("At an interval")),
        ("window", v.t("Within hours")),
        ("at", v.t("Once")),
        ("delay", v.t("After each run")),
        ("cron", "Cron"),
        (AFTER, v.t("After other jobs")),
    ];
    kinds.extend(is_optional.then(|| (NEVER, v.t("Only by hand"))));
    let misfires = [
        ("MISFIRE_FIRE_ONCE", v.t("Run the latest")),
        ("MISFIRE_FIRE_ALL", v.t("Run them all")),
        ("MISFIRE_SKIP", v.t("Skip any that is over a minute late")),
    ];
    let rules = [("RULES_UNSPECIFIED", v.t("Default")), ("RULES_QUARTZ", "Quartz"), ("RULES_SPRING", "Spring")];
    let lengths = v.t("Such as 30s, 10m or 2h.");
    let after = upstreams::CONTROLS.map(|(control, _)| control);
    html! {
        section.card.when {
            h2 { (v.t("When")) }
            (form.chips("radio", "kind", v.t("It runs"), &kinds))
            .grid { (pattern_controls(form)) }
            div data-for=(SCHEDULED) {
                .grid {
                    div data-for=(REPEATING) { (form.input("date", "start", v.t("First day"), v.t("Empty means from now on."))) }
                    div data-for=(REPEATING) { (form.input("date", "end", v.t("Last day"), v.t("Empty means for ever."))) }
                    (form.zone())
                    (form.select("rules", v.t("Rules"), v.t("Weekday 1 is Sunday in Quartz, and Monday in Spring."), &rules))
                }
                (form.check("tidy", v.t("Remove the trigger after its last run")))
            }
            div data-for={ (SCHEDULED) " " (AFTER) } {
                #upstreams { (form.section(v.t("Wait for other jobs"), &after, || html! { .wide { (upstreams::controls(form)) } })) }
                (form.section(v.t("More about when"), &["calendar", "count"], || html! {
                    div data-for=(SCHEDULED) { (form.select("calendar", v.t("Calendar"), v.t("It does not run at the times that this excludes."), calendars)) }
                    (form.select("misfire", v.t("If several slots are overdue"), "", &misfires))
                    (form.text("start_within", v.t("Skip if later than"), lengths))
                    (form.text("finish_within", v.t("Alert unless it succeeds within"), v.t("Counted from the slot. It stops nothing.")))
                    div data-for=(SCHEDULED) { (form.text("jitter", v.t("Jitter"), v.t("Starts up to this much later, to spread the load."))) }
                    div data-for=(SCHEDULED) { (form.text("count", v.t("Number of slots in all"), v.t("Those that have passed count too."))) }
                }))
            }
        }
    }
}
