//! The overview's charts. Bars are SVG that stretches to its box; labels are text beside it, so they never distort.

use horolog_core::{execution::Status, instant::show_span};
use horolog_proto::v1;
use jiff::{SignedDuration, Timestamp};
use maud::{Markup, html};

use super::{parts::status_names, visit::Viewer};
use crate::api::Overview;

const COLUMNS: i32 = 48;
const KINDS: [v1::Status; 3] = [v1::Status::Failed, v1::Status::Skipped, v1::Status::Succeeded];
/// A stretch with this many times the usual number of triggers is a pile-up.
const PILE_UP: u64 = 3;

struct Column {
    from: Timestamp,
    /// From the bottom up, each with a class.
    parts: Vec<(&'static str, u64)>,
    tip: String,
}

fn chart(v: &Viewer, label: &str, columns: &[Column], top_label: impl Fn(u64) -> String) -> Markup {
    let top = columns.iter().map(|column| column.parts.iter().map(|part| part.1).sum()).max().unwrap_or(0).max(1);
    let is_brief = columns[columns.len() - 1].from.duration_since(columns[0].from) < SignedDuration::from_mins(12);
    let format = if is_brief { "%H:%M:%S" } else { "%H:%M" };
    let bars = |(place, column): (usize, &Column)| {
        let mut floor = 100.0;
        html! {
            g {
                title { (v.clock(column.from, format)) "  " (column.tip) }
                rect.ground x=(place) y="0" width="1" height="100" {}
                @for &(class, value) in column.parts.iter().filter(|part| part.1 > 0) {
                    // One failure among thousands must still be seen.
                    @let height = (value as f64 / top as f64 * 96.0).max(2.0);
                    @let y = { floor -= height; floor };
                    rect.(class) x=(place as f64 + 0.12) y=(format!("{y:.1}")) width="0.76" height=(format!("{height:.1}")) {}
                }
            }
        }
    };
    html! {
        figure.chart {
            figcaption { span { (label) } span.muted { (v.say("peak {}", &[&top_label(top)])) } }
            svg viewBox=(format!("0 0 {} 100", columns.len())) preserveAspectRatio="none" role="img" aria-label=(label) {
                @for column in columns.iter().enumerate() { (bars(column)) }
            }
            .axis aria-hidden="true" {
                @for column in columns.iter().step_by(columns.len() / 6) { span { (v.clock(column.from, format)) } }
            }
        }
    }
}

fn kind_of(status: Status) -> v1::Status {
    match status {
        Status::Failed | Status::Lost => v1::Status::Failed,
        Status::Succeeded => v1::Status::Succeeded,
        _ => v1::Status::Skipped,
    }
}

fn kind_names(v: &Viewer, kind: v1::Status) -> (&'static str, &'static str) {
    match kind {
        v1::Status::Failed => ("failed", v.t("Failed or lost")),
        v1::Status::Skipped => ("skipped", v.t("Cancelled or dropped")),
        _ => status_names(v, kind),
    }
}

pub fn past(v: &Viewer, overview: &Overview) -> Markup {
    let step = (overview.now.duration_since(overview.since) / COLUMNS).max(SignedDuration::from_millis(1));
    let length = |millis: u64| {
        show_span(Timestamp::UNIX_EPOCH, Timestamp::UNIX_EPOCH + SignedDuration::from_millis(millis as i64))
    };
    let mut stretches = vec![Vec::new(); COLUMNS as usize];
    for outcome in &overview.outcomes {
        let place = outcome.due_at.duration_since(overview.since).div_duration_f64(step) as usize;
        stretches[place.min(COLUMNS as usize - 1)].push(outcome);
    }
    let (mut outcomes, mut lateness) = (Vec::new(), Vec::new());
    for (within, place) in stretches.iter().zip(0..) {
        let from = overview.since + step * place;
        let counts = KINDS
            .map(|kind| (kind_names(v, kind), within.iter().filter(|one| kind_of(one.status) == kind).count() as u64));
        let tip = counts.map(|((_, word), count)| format!("{word}: {count}")).join(", ");
        outcomes.push(Column { from, parts: counts.map(|((class, _), count)| (class, count)).to_vec(), tip });

        let mut late: Vec<_> = within.iter().filter_map(|one| Some(one.lateness?.as_millis().max(0) as u64)).collect();
        late.sort_unstable();
        let p99 = late.get(late.len() * 99 / 100).copied();
        lateness.push(Column {
            from,
            parts: vec![("late", p99.unwrap_or(0))],
            tip: p99.map(length).unwrap_or_default(),
        });
    }
    html! {
        .pair {
            (chart(v, v.t("Outcomes"), &outcomes, |count| count.to_string()))
            (chart(v, v.t("Lateness, 99th percentile"), &lateness, length))
        }
        p.legend {
            @for kind in KINDS.into_iter().rev() {
                @let (class, word) = kind_names(v, kind);
                span { i.(class) {} (word) " " b { (overview.outcomes.iter().filter(|one| kind_of(one.status) == kind).count()) } }
            }
        }
    }
}

pub fn coming(v: &Viewer, overview: &Overview) -> Markup {
    let mut sizes: Vec<_> = overview.coming.iter().map(|crowd| crowd.triggers).collect();
    sizes.sort_unstable();
    let is_pile_up = |triggers: u64| triggers >= PILE_UP * sizes[sizes.len() / 2].max(2);
    let column = |crowd: &crate::api::Crowd| Column {
        from: crowd.from,
        parts: vec![(if is_pile_up(crowd.triggers) { "pile" } else { "due" }, crowd.triggers)],
        tip: crowd.jobs.iter().fold(v.say("Triggers: {}", &[&crowd.triggers]), |tip, job| format!("{tip}\n{job}")),
    };
    let mut piles: Vec<_> = overview.coming.iter().filter(|crowd| is_pile_up(crowd.triggers)).collect();
    piles.sort_by_key(|crowd| std::cmp::Reverse(crowd.triggers));
    html! {
        (chart(v, v.t("Triggers due in each quarter of an hour"), &Vec::from_iter(overview.coming.iter().map(column)), |count| count.to_string()))
        @if !piles.is_empty() {
            p.legend {
                @for pile in piles.iter().take(3) {
                    span { i.pile {} (v.say("{} triggers pile up at {}", &[&pile.triggers, &v.clock(pile.from, "%H:%M")])) }
                }
                span.muted { (v.t("Jitter spreads them out.")) }
            }
        }
        @if overview.is_partial { p.hint { (v.t("Beyond the first 1,000 triggers, each counts only at its next slot.")) } }
    }
}
