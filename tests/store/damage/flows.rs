//! The same for the columns of flows.

use horolog_core::access::Scope;
use std::collections::BTreeSet;

use fastrand::Rng;

use super::{
    columns::{Damage, JSON_COLUMNS_OF_FLOWS},
    world::{BAD, NEIGHBOURS},
};
use crate::{
    harness::Site,
    rig::{Rig, admin, seeds},
};

on_every_database!(damage_to_a_flow_stops_no_other_and_is_shown);

const JOBS: [&str; 4] = ["follower", "later", "pooled", "sharded"];

/// Each of [`JOBS`] is about to run.
async fn prepare(rig: &mut Rig) {
    for side in NEIGHBOURS {
        rig.apply(&format!(
            "pools: [{{name: {side}, rate: 9/1s}}]
jobs:
- {{group: {side}, name: first}}
- {{group: {side}, name: follower, triggers: [{{after: [{side}/first]}}]}}
- {{group: {side}, name: later}}
- {{group: {side}, name: pooled, pool: {side}}}
- {{group: {side}, name: sharded, shards: 2}}"
        ))
        .await;
        for job in ["pooled", "sharded"] {
            rig.run(&format!("{side}/{job}")).await;
        }
    }
    rig.finish_all().await;
    for side in NEIGHBOURS {
        rig.run(&format!("{side}/first")).await;
    }
    let firsts = rig.go().await;
    for side in NEIGHBOURS {
        for job in ["pooled", "sharded"] {
            rig.run(&format!("{side}/{job}")).await;
        }
        rig.run_later(&format!("{side}/later"), 1, "key").await;
    }
    for first in &firsts {
        rig.succeed(first, "0").await;
    }
    rig.pass(2).await;
}

async fn damage_to_a_flow_stops_no_other_and_is_shown(site: Site) {
    let mut rig = Rig::new(site).await;
    for seed in seeds(1) {
        let mut random = Rng::with_seed(seed);
        for (place, column) in JSON_COLUMNS_OF_FLOWS.iter().enumerate() {
            let damage = Damage::ALL[(seed as usize + place) % Damage::ALL.len()];
            eprintln!("HOROLOG_TEST_SEED={seed}: {column}, {damage:?}");
            prepare(&mut rig).await;
            column.damage(&rig, damage, &mut random).await;

            let started: BTreeSet<_> = rig.finish_all().await.into_iter().map(|assignment| assignment.job).collect();
            let is_shown = rig.store.status(&Scope::default()).await.unwrap().set_aside_count > 0
                || rig.store.pool(BAD).await.unwrap().used.pool.problem.is_some();
            for job in JOBS {
                assert!(started.contains(&format!("good/{job}")), "{started:?}");
                assert!(started.contains(&format!("{BAD}/{job}")) || is_shown, "nothing says why {job} did not run");
            }
            let sharded = rig.executions("bad/sharded").await;
            rig.store.shards(sharded[0].id, None, 10, &admin()).await.unwrap();

            for side in NEIGHBOURS {
                rig.store.delete_group(side, &admin()).await.unwrap();
                rig.store.delete_pool(side, "ada", &admin().scope).await.unwrap();
            }
            for entry in rig.store.status(&Scope::default()).await.unwrap().set_aside {
                rig.store.dismiss(&entry.id, "ada").await.unwrap();
            }
            rig.finish_all().await;
            assert_eq!(rig.store.status(&Scope::default()).await.unwrap().set_aside_count, 0);
        }
    }
}
