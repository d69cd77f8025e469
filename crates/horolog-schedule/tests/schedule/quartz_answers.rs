//! Each line of `quartz_answers.jsonl` is a generated trigger and the slots that Quartz 2.3.2 gave when `asked` for
//! that many. Lines without `rules` touch no clock change, so the default rules must agree with Quartz there.

use jiff::Timestamp;
use serde::Deserialize;

use crate::support::build;

#[derive(Deserialize)]
struct Answer {
    trigger: serde_json::Value,
    after: Option<Timestamp>,
    asked: usize,
    slots: Vec<Timestamp>,
}

#[test]
fn triggers_fire_when_they_do_in_quartz() {
    for line in include_str!("quartz_answers.jsonl").lines() {
        let answer: Answer = serde_json::from_str(line).unwrap();
        let schedule = build(&answer.trigger);
        let first = answer.after.map_or(schedule.first(), |after| schedule.next_after(after));
        let found: Vec<_> =
            std::iter::successors(first, |&slot| schedule.next_after(slot)).take(answer.asked).collect();
        assert_eq!(found, answer.slots, "{}", answer.trigger);
    }
}
