//! What is kept of a long log, however its worker sends it.

use horolog_core::{log::LogChunk, report::Assignment};
use horolog_store::{LogPlace, Report, WorkerReport};

use crate::{
    harness::Site,
    rig::{Rig, admin, single},
};

on_every_database!(a_long_log_keeps_its_start_and_its_end_around_one_mark);

const MIB: usize = 1 << 20;
const CHUNK: usize = 60_000;

/// Sends those parts of a text, so many chunks at a time, and returns what is kept.
async fn kept(rig: &Rig, text: &str, parts: &[(usize, usize)], at_once: usize) -> String {
    rig.run("a").await;
    let running: Assignment = single(rig.start().await);
    let chunks = parts.iter().flat_map(|&(from, to)| (from..to).step_by(CHUNK).map(move |at| (at, to.min(at + CHUNK))));
    let log = |(from, to)| LogChunk { attempt: running.attempt, offset: from as u64, text: text[from..to].to_owned() };
    let reports: Vec<_> = chunks.map(log).map(Report::Log).collect();
    for batch in reports.chunks(at_once) {
        let batch: Vec<_> = batch.iter().map(|report| WorkerReport { worker: running.worker, report }).collect();
        assert_eq!(rig.store.complete(&batch).await.unwrap().taken, batch.len());
    }
    rig.succeed(&running, "0").await;
    rig.store.log(running.execution, None, LogPlace::default(), &admin()).await.unwrap().text
}

async fn a_long_log_keeps_its_start_and_its_end_around_one_mark(site: Site) {
    let rig = Rig::new(site).await;
    rig.apply("jobs: [{name: a}]").await;
    let text: String = (0..400_000).map(|number| format!("{number}\n")).collect();
    let (whole, as_the_sdks) = ([(0, text.len())], [(0, MIB), (text.len() - MIB / 2, text.len())]);

    for (parts, at_once) in [(&whole[..], 1), (&whole, 20), (&as_the_sdks, 1), (&as_the_sdks, 30)] {
        let log = kept(&rig, &text, parts, at_once).await;
        let (start, rest) = log.split_once("\n[the log is truncated here").unwrap();
        let end = rest.split_once("]\n").unwrap().1;
        assert!(start == &text[..MIB / 2] && text.ends_with(end), "{parts:?}");
        assert!((MIB / 2 - CHUNK..=MIB / 2).contains(&end.len()), "{parts:?}: {}", end.len());
    }
    assert!(kept(&rig, &text, &[(0, MIB)], 5).await == text[..MIB]);
    let as_version_0_1 = kept(&rig, &text, &[(0, MIB + 1)], 5).await;
    assert_eq!(as_version_0_1.strip_prefix(&text[..=MIB]), Some("\n[the log is truncated at 1 MiB]\n"));
}
