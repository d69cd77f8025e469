//! The jobs of an application whose workers come and go.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::{
    harness::Site,
    rig::{Rig, hello},
};

on_every_database!(a_job_stays_until_the_last_worker_that_declares_it_has_left);

async fn a_job_stays_until_the_last_worker_that_declares_it_has_left(site: Site) {
    let rig = Rig::new(site).await;
    let mut old = Vec::new();
    for number in 0..60 {
        let lease = rig.store.greet(&hello(&format!("old {number}"), 1)).await.unwrap().lease;
        rig.declare(lease, "shop", "{name: dropped}, {name: kept}").await;
        old.push(lease);
    }
    // The store reads each version from the worker with the lowest id, so that one is always the next to leave.
    old.sort_by_key(|lease| lease.worker);
    let last = old.pop().unwrap();
    let have_left = AtomicBool::new(false);

    let leaving = async {
        for lease in old {
            rig.store.release(lease).await.unwrap();
        }
        have_left.store(true, Ordering::Relaxed);
    };
    let deploying = async {
        for version in (0..).take_while(|_| !have_left.load(Ordering::Relaxed)) {
            rig.declare(rig.lease, "shop", &format!("{{name: kept, description: version {version}}}")).await;
            assert_eq!(rig.job_keys().await, ["DEFAULT/dropped", "DEFAULT/kept"]);
        }
    };
    tokio::join!(biased; deploying, leaving);

    rig.store.release(last).await.unwrap();
    rig.sweep().await;
    assert_eq!(rig.job_keys().await, ["DEFAULT/kept"]);
}
