//! An execution shows the arguments that it had, and never those that its job got later.

use crate::{
    harness::Site,
    rig::{Rig, single},
};

on_every_database!(an_edit_of_the_job_changes_only_what_has_yet_to_start, history_keeps_the_beginning_of_long_ones);

async fn define(rig: &mut Rig, args: &str) {
    rig.pass(1).await;
    rig.apply(&format!("jobs: [{{name: a, args: [{args}]}}]")).await;
    rig.pass(1).await;
}

/// Oldest first, with `…` after those that are cut.
async fn shown(rig: &Rig) -> Vec<String> {
    let views = rig.executions("a").await;
    let words = views.into_iter().map(|view| match view.args {
        Some(args) => args.values.join(" ") + if args.is_cut { "…" } else { "" },
        None => "unknown".to_owned(),
    });
    words.collect()
}

async fn run_once(rig: &Rig) {
    rig.run("a").await;
    rig.succeed(&single(rig.start().await), "0").await;
}

async fn an_edit_of_the_job_changes_only_what_has_yet_to_start(site: Site) {
    let mut rig = Rig::new(site).await;
    define(&mut rig, "unrecorded").await;
    run_once(&rig).await;
    // As the first release stores it.
    rig.execute(r#"UPDATE history SET record = replace(record, '"job_args":["unrecorded"],', '')"#).await;
    assert_eq!(shown(&rig).await, ["unrecorded"]);
    for args in ["", "ended, too"] {
        define(&mut rig, args).await;
        run_once(&rig).await;
    }
    define(&mut rig, "running").await;
    rig.run("a").await;
    let running = single(rig.start().await);
    rig.run("a").await;

    define(&mut rig, "new").await;

    let expected = ["unknown", "", "ended too", "running", "new"];
    assert_eq!(shown(&rig).await, expected);
    rig.succeed(&running, "0").await;
    assert_eq!(shown(&rig).await, expected);
}

async fn history_keeps_the_beginning_of_long_ones(site: Site) {
    let mut rig = Rig::new(site).await;
    let long = "x".repeat(60_000);
    define(&mut rig, &long).await;
    run_once(&rig).await;
    assert_eq!(shown(&rig).await, [&*long]);
    assert!(rig.texts("SELECT record FROM history").await[0].len() < 1_500);

    define(&mut rig, "short").await;

    assert_eq!(shown(&rig).await, [format!("{}…", &long[..1024])]);
}
