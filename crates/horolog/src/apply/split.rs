//! Cuts definitions into batches that the server accepts.
//!
//! Each part brings the calendars that it needs, even those of an earlier part. So every part can be checked before
//! any has been written.

use std::collections::{BTreeSet, HashMap};

use horolog_client::proto::BatchUpsertRequest;
use horolog_core::{definition::Definitions, limits, violation::Violation};
use horolog_proto::convert;
use prost::Message;

#[derive(Clone, Copy, Default)]
pub struct Size {
    definitions: usize,
    bytes: usize,
}

/// With room for the request's own flags.
pub const BATCH: Size = Size { definitions: limits::BATCH_DEFINITIONS, bytes: limits::BATCH_BYTES - 16 };

impl Size {
    fn of(message: &impl Message, definitions: usize) -> Self {
        Self { definitions, bytes: prost::encoding::message::encoded_len(1, message) }
    }

    fn plus(self, other: Self) -> Self {
        Self { definitions: self.definitions + other.definitions, bytes: self.bytes + other.bytes }
    }

    fn fits(self, limit: Self) -> bool {
        self.definitions <= limit.definitions && self.bytes <= limit.bytes
    }
}

/// A definition, by its place in the manifest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Item {
    Group(usize),
    Calendar(usize),
    Job(usize),
}

impl Item {
    fn place(self) -> (&'static str, usize) {
        match self {
            Self::Group(index) => ("groups", index),
            Self::Calendar(index) => ("calendars", index),
            Self::Job(index) => ("jobs", index),
        }
    }
}

pub struct Part {
    pub request: BatchUpsertRequest,
    items: BTreeSet<Item>,
}

impl Part {
    fn new(items: BTreeSet<Item>, whole: &BatchUpsertRequest) -> Self {
        let mut request = BatchUpsertRequest::default();
        for &item in &items {
            match item {
                Item::Group(index) => request.groups.push(whole.groups[index].clone()),
                Item::Calendar(index) => request.calendars.push(whole.calendars[index].clone()),
                Item::Job(index) => request.jobs.push(whole.jobs[index].clone()),
            }
        }
        Self { request, items }
    }

    /// Where a field of this part's request stands in the manifest.
    pub fn manifest_path(&self, field: &str) -> String {
        let path = convert::manifest_path(field);
        let renumbered = path.split_once('[').and_then(|(list, rest)| {
            let (index, rest) = rest.split_once(']')?;
            let mut places = self.items.iter().map(|item| item.place()).filter(|&(name, _)| name == list);
            Some(format!("{list}[{}]{rest}", places.nth(index.parse().ok()?)?.1))
        });
        renumbered.unwrap_or(path)
    }
}

/// There is always a part, so that even an empty manifest meets the server.
pub fn split(definitions: &Definitions, limit: Size) -> Result<Vec<Part>, Violation> {
    let whole = convert::definitions_to_proto(definitions);
    let size = |item: &Item| match *item {
        Item::Group(index) => Size::of(&whole.groups[index], 1),
        Item::Calendar(index) => Size::of(&whole.calendars[index], 1),
        Item::Job(index) => Size::of(&whole.jobs[index], 1 + whole.jobs[index].triggers.len()),
    };
    let calendars: HashMap<&str, usize> = whole.calendars.iter().map(|calendar| &*calendar.name).zip(0..).collect();

    // Groups go first, so that a paused one holds its jobs from the start.
    let items = (0..whole.groups.len()).map(Item::Group);
    let items = items.chain((0..whole.calendars.len()).map(Item::Calendar)).chain((0..whole.jobs.len()).map(Item::Job));
    let mut parts = Vec::new();
    let (mut open, mut filled) = (BTreeSet::new(), Size::default());
    for item in items {
        let needed = with_calendars(item, &whole, &calendars);
        let alone = needed.iter().map(size).fold(Size::default(), Size::plus);
        if !alone.fits(limit) {
            return Err(too_large(item, alone));
        }
        filled = needed.difference(&open).map(size).fold(filled, Size::plus);
        if !filled.fits(limit) {
            parts.push(Part::new(std::mem::take(&mut open), &whole));
            filled = alone;
        }
        open.extend(needed);
    }
    parts.push(Part::new(open, &whole));
    Ok(parts)
}

fn with_calendars(item: Item, whole: &BatchUpsertRequest, calendars: &HashMap<&str, usize>) -> BTreeSet<Item> {
    let mut names: Vec<&str> = match item {
        Item::Group(_) => Vec::new(),
        Item::Calendar(index) => vec![&whole.calendars[index].base],
        Item::Job(index) => whole.jobs[index].triggers.iter().map(|trigger| &*trigger.calendar).collect(),
    };
    let mut needed = BTreeSet::from([item]);
    while let Some(name) = names.pop() {
        if let Some(&index) = calendars.get(name)
            && needed.insert(Item::Calendar(index))
        {
            names.push(&whole.calendars[index].base);
        }
    }
    needed
}

/// A job cannot be cut in two: each half would delete the triggers of the other.
fn too_large(item: Item, Size { definitions, bytes }: Size) -> Violation {
    let (list, index) = item.place();
    let message = format!(
        "with its triggers and calendars it has {definitions} definitions in {bytes} bytes, over the limit of {} in {}; \
         spread the triggers over several jobs",
        limits::BATCH_DEFINITIONS,
        limits::BATCH_BYTES,
    );
    Violation::new(format!("{list}[{index}]"), message)
}

#[cfg(test)]
mod tests {
    use horolog_core::manifest::{Manifest, yaml::Source};

    use super::*;

    fn parts(limit: Size) -> Result<Vec<Part>, Violation> {
        let manifest = "
            defaults: {class: a, method: b}
            groups: [{name: DEFAULT, paused: true}]
            calendars: [{name: unused}, {name: top, base: root}, {name: root}]
            jobs:
              - {name: one}
              - {name: two, triggers: [{every: 1h}]}
              - {name: three, triggers: [{every: 1h, calendar: top}]}";
        split(&Manifest::parse(Source::new("jobs.yaml", manifest)).unwrap().definitions, limit)
    }

    #[test]
    fn a_later_part_brings_its_calendars_and_knows_its_place_in_the_manifest() {
        let parts = parts(Size { definitions: 7, ..BATCH }).unwrap();
        let [first, second] = &parts[..] else { panic!("{} parts", parts.len()) };
        assert_eq!((first.request.groups.len(), first.request.calendars.len(), first.request.jobs.len()), (1, 3, 2));
        assert_eq!(Vec::from_iter(second.request.calendars.iter().map(|calendar| &calendar.name)), ["top", "root"]);
        assert_eq!(second.manifest_path("jobs[0].handler.class_name"), "jobs[2].class");
        assert_eq!(second.manifest_path("calendars[1].zone"), "calendars[2].zone");
    }

    #[test]
    fn no_part_passes_the_limit_in_bytes() {
        let parts = parts(Size { bytes: 120, ..BATCH }).unwrap();
        assert!(parts.len() > 1 && parts.iter().all(|part| part.request.encoded_len() <= 120));
        assert_eq!(parts.iter().map(|part| part.request.jobs.len()).sum::<usize>(), 3);
    }

    #[test]
    fn a_job_that_fits_no_part_is_refused() {
        assert_eq!(parts(Size { definitions: 3, ..BATCH }).err().unwrap().field, "jobs[2]");
    }
}
