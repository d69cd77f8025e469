//! Numbers keep their digits from the command line to the handler, and back.

use crate::{
    harness::Site,
    scripted::{Scripted, assert_mentions},
};

on_every_database!(numbers_arrive_and_are_shown_and_exported_as_given);

async fn numbers_arrive_and_are_shown_and_exported_as_given(site: Site) {
    let site = Scripted::start(site).await;
    site.define("[{name: a, data: {amount: 12345678901234567.89, version: 1.10, commit: 1234e56}}]").await;

    site.says(r#"job run a --wait --data {"card":12345678901234567890123}"#).await;

    let merged = r#"{"amount":12345678901234567.89,"card":12345678901234567890123,"commit":1234e56,"version":1.10}"#;
    assert_mentions(&site.read("journal"), &[merged]);
    let own = r#""data":{"amount":12345678901234567.89,"commit":1234e56,"version":1.10}"#;
    for command in ["job get a -o json", "job list -o json", "export -o json"] {
        assert_mentions(&site.says(command).await, &[own]);
    }
    assert_mentions(&site.says("export").await, &["amount: 12345678901234567.89\n", "version: 1.10\n"]);
}
