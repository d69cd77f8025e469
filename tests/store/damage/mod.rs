//! Each stored JSON column is damaged in turn, and every other job goes on.
//!
//! The same world is run once whole, which shows what should have started, and then once for each column.

mod columns;
mod flows;
mod steps;
mod world;

use std::collections::BTreeSet;

use fastrand::Rng;

use self::{
    columns::{Column, Damage, JSON_COLUMNS, JSON_COLUMNS_OF_FLOWS, JSON_COLUMNS_OF_PAUSES, OTHER_TEXT_COLUMNS},
    steps::Observed,
    world::World,
};
use crate::{
    harness::Site,
    rig::{Rig, seeds},
};

on_every_database!(damage_to_any_json_column_stops_no_other_job);

#[tokio::test]
async fn every_text_column_is_known_to_be_json_or_not() {
    let rig = Rig::new(Site::sqlite()).await;
    let stored = "SELECT t.name || '.' || c.name FROM sqlite_master t, pragma_table_info(t.name) c \
                  WHERE t.type = 'table' AND t.name <> 'horolog_migrations' AND lower(c.type) = 'text'";
    let known = JSON_COLUMNS
        .iter()
        .chain(&JSON_COLUMNS_OF_FLOWS)
        .map(Column::to_string)
        .chain(JSON_COLUMNS_OF_PAUSES.map(str::to_owned))
        .chain(OTHER_TEXT_COLUMNS.map(str::to_owned));
    assert_eq!(BTreeSet::from_iter(rig.texts(stored).await), known.collect());
}

async fn damage_to_any_json_column_stops_no_other_job(site: Site) {
    let mut world = World::build(site).await;
    let whole = world.go_on().await;
    assert_eq!(whole.jobs_that_started(), World::jobs_that_run());
    for seed in seeds(1) {
        let mut random = Rng::with_seed(seed);
        for (place, column) in JSON_COLUMNS.iter().enumerate() {
            let damage = Damage::ALL[(seed as usize + place) % Damage::ALL.len()];
            eprintln!("HOROLOG_TEST_SEED={seed}: {column}, {damage:?}");
            world = world.rebuild().await;
            let texts = column.damage(&world.rig, damage, &mut random).await;
            world.rig = world.rig.restart().await;

            compare(&world.go_on().await, &whole);
            if column.lasts {
                assert_eq!(column.texts(&world.rig).await, texts, "the damaged text was overwritten");
            }
            world.clear_away().await;
        }
    }
}

fn compare(damaged: &Observed, whole: &Observed) {
    let unexpected: Vec<_> = damaged.starts.difference(&whole.starts).collect();
    assert!(unexpected.is_empty(), "the damage changed what runs: {unexpected:#?}");
    let missing: Vec<_> = whole.starts.difference(&damaged.starts).collect();
    assert!(missing.iter().all(|start| start.job.starts_with(world::BAD)), "others were stopped: {missing:#?}");
    assert!(
        missing.is_empty() || damaged.troubles > whole.troubles,
        "nothing says why these did not run: {missing:#?}"
    );

    let untold: Vec<_> = whole.alerted.difference(&damaged.alerted).collect();
    assert!(untold.iter().all(|job| job.starts_with(world::BAD)), "others' alerts were lost: {untold:?}");
    assert!(untold.is_empty() || damaged.troubles > whole.troubles, "nothing says why {untold:?} had no alert");
}
