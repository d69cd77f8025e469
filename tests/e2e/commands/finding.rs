//! Finding jobs, triggers and executions, and retrying what is found.

use horolog_client::proto::ListExecutionsRequest;
use prost::Message;
use serde_json::json;

use crate::{
    harness::Site,
    scripted::{Hours, Scripted, assert_mentions, column, text},
    workers::support::client_of,
};

on_every_database!(
    jobs_and_triggers_are_found_by_prefix,
    executions_show_their_arguments,
    failed_executions_are_retried_by_filter,
);

async fn jobs_and_triggers_are_found_by_prefix(site: Site) {
    let site = Scripted::serve(site).await;
    let keys = ["DEFAULT/bills", "billing/in_x", "billing/invoice", "billing/re-invoice", "shop/invoice", "shop/réel"];
    let jobs = keys.map(|key| {
        let (group, name) = key.split_once('/').unwrap();
        format!("{{group: {group}, name: {name}, triggers: [{{cron: '@yearly'}}]}}")
    });
    site.define(&format!("[{}]", jobs.join(", "))).await;

    for kind in ["job", "trigger"] {
        for (flags, places) in [
            ("billing/in", &[1, 2][..]),
            ("bill", &[0, 1, 2, 3]),
            ("invoice", &[2, 4]),
            ("invoice --group shop", &[4]),
            ("in_", &[1]),
            ("re\u{301}", &[5]),
            ("Billing/", &[]),
            ("%", &[]),
        ] {
            let expected: Vec<_> = places.iter().map(|&place: &usize| keys[place]).collect();
            assert_eq!(site.column(&format!("{kind} list --prefix {flags}"), kind).await, expected, "{flags}");
        }
        site.cli([kind, "list", "--prefix", ""]).await.exits_with(2);
    }
    let request = horolog_client::proto::ListTriggersRequest { search: "VOICE".into(), ..Default::default() };
    assert_eq!(client_of(&site).list_triggers(request).await.unwrap().triggers.len(), 3);
}

async fn executions_show_their_arguments(site: Site) {
    let site = Scripted::start(site).await;
    let long = "x".repeat(60_000);
    site.define(&format!("[{{name: a, args: [east, two words]}}, {{name: large, class: unoffered, args: [{long}]}}]"))
        .await;
    site.says("job run a --wait").await;
    site.says("job run a --arg west --wait").await;
    site.define("[{name: a, args: [north]}]").await;

    let listed = site.all("execution list").await;
    assert_eq!(column(&listed, "args"), [json!(["west"]), json!(["east", "two words"])]);
    assert_mentions(&site.says("execution list").await, &["ARGS", "[\"west\"]", "[\"east\",\"two words\"]"]);
    assert_mentions(&site.says(&format!("execution get {}", text(&listed[1]["id"]))).await, &["Arguments [\"east\""]);

    let client = client_of(&site);
    for _ in 0..60 {
        client.run_job("large").await.unwrap();
    }
    let page = client.list_executions(ListExecutionsRequest { page_size: 1_000, .."large".into() }).await.unwrap();
    assert!(page.encoded_len() < 3_200_000 && !page.next_page_token.is_empty());
    assert_eq!(site.column("execution list --job large --limit 100", "args").await, vec![json!([long]); 60]);
    assert!(site.says("execution list --job large").await.lines().all(|line| line.len() < 300));
}

async fn failed_executions_are_retried_by_filter(site: Site) {
    let site = Scripted::start(site).await;
    let triggers = format!("triggers: [{{{}, misfire: fire_all}}]", Hours::around_now().owed_from(-2));
    site.define(&format!("[{{group: shop, name: a, method: fail, {triggers}}}, {{name: b, method: fail}}]")).await;
    let failed = column(&site.history("shop/a", &["failed"; 3]).await, "id");
    site.call("job run b --wait").await.exits_with(1);
    site.define(&format!("[{{group: shop, name: a, {triggers}}}]")).await;

    let foreseen = site.call("execution retry --group shop --dry-run").json().await.succeeds();
    assert_eq!(column(&foreseen.complains_of("Would retry 3 executions.").rows(), "id"), failed);
    let first = site.call("execution retry --group shop --limit 2").json().await.succeeds();
    let first = first.complains_of("Retried 2 executions.").complains_of("--limit takes more").rows();
    assert_eq!(column(&first, "id"), failed[..2]);
    let rest = site.call("execution retry --job shop/a --since 1d --limit 1").await.succeeds();
    let rest = rest.complains_of("Retried 1 execution, passing over 2 that had been run again.");
    assert_mentions(
        &rest.stdout,
        &["retried as", &format!("execution {} already repeats it", text(&first[0]["retry"]))],
    );

    site.history("shop/a", &["failed", "failed", "failed", "succeeded", "succeeded", "succeeded"]).await;
    assert_eq!(site.column("execution retry --group shop", "outcome").await, ["already_repeated"; 3]);
    let keys = column(&site.journal("shop/a"), "key");
    assert_eq!((&keys[..3], site.journal("b").len()), (&keys[3..], 1));

    site.call("execution retry --group shop --status lost").await.succeeds().complains_of("No execution matches");
    site.says("job delete b").await;
    site.refuses("execution retry --job b", "1 execution cannot be retried").await;
    site.refuses("execution retry --since 1h --before 2h", "swap the two").await;
    for wrong in ["", " --status failed", " 1-1 --dry-run", " --job b --downstream", " --job b --status succeeded"] {
        site.call(&format!("execution retry{wrong}")).await.exits_with(2);
    }
}
