//! Dates and times, typed key by key, and the preview of what they come to.

use serde_json::json;

use super::browser::{Browser, Locale};
use crate::{harness::Site, scripted::Scripted};

async fn what_is_impossible_or_unfinished_is_named_beside_its_field(locale: Locale) {
    let site = Scripted::serve(Site::sqlite()).await;
    site.define(
        "[{name: a, triggers: [{daily: {from: '01:00', to: '02:00', every: 1h}, start: 2098-01-01, end: 2099-01-01}]}]",
    )
    .await;
    let before = site.says("export").await;
    let page = Browser::start_in(&site, &site.nodes()[0].url(), locale).await;
    page.sign_in(site.token(), "/console/trigger/edit?key=a").await;

    page.type_date("Last day", "2099-04-31").await;
    page.type_date("First day", "0027-03-01").await;
    page.empty("Through").await.send_keys(if locale == Locale::TwelveHours { "0500" } else { "05" }).await.unwrap();
    page.fill("Time zone", "Mars/Olympus").await;
    page.press("More about when").await;
    page.fill("Jitter", "5").await;
    page.press("More about when").await;
    page.shows("Last day: This is unfinished").await;
    page.press("Save").await;

    page.says_beside("Last day", "no such date").await;
    page.says_beside("First day", "four digits").await;
    page.says_beside("Through", "unfinished").await;
    page.says_beside("Time zone", "Mars/Olympus").await;
    page.says_beside("Jitter", "no unit").await;
    assert_eq!(site.says("export").await, before);

    page.type_date("First day", "2099-05-01").await;
    page.type_date("Last day", "2099-04-30").await;
    page.type_time("Through", "17:00").await;
    page.fill("Time zone", "America/New_York").await;
    page.fill("Jitter", "").await;
    page.press("Save").await;
    page.says_beside("Last day", "The end, 2099-04-30, is before the start, 2099-05-01").await;

    page.type_date("First day", "2099-04-30").await;
    page.shows("Thu 2099-04-30 01:00:00 America/New_York").await;
    page.press("Save").await;
    page.shows("Saved.").await;
    let trigger = site.one("trigger get a").await;
    assert_eq!(
        [&trigger["daily"]["to"], &trigger["end"], &trigger["next_at"]],
        ["17:00", "2099-04-30", "2099-04-30T05:00:00Z"]
    );
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs Chromium; run tests/run console"]
async fn mistakes_are_named_together_with_a_12_hour_clock() {
    what_is_impossible_or_unfinished_is_named_beside_its_field(Locale::TwelveHours).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs Chromium; run tests/run console"]
async fn mistakes_are_named_together_with_a_24_hour_clock() {
    what_is_impossible_or_unfinished_is_named_beside_its_field(Locale::TwentyFourHours).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs Chromium; run tests/run console"]
async fn the_preview_shows_what_save_does_and_save_tells_its_warnings_once() {
    let site = Scripted::start(Site::sqlite()).await;
    site.define("[{name: old, triggers: [{every: 1h, start: 2020-01-01}]}]").await;
    let page = Browser::signed_in(&site, &site.nodes()[0], site.token(), "/console/trigger/edit?key=old").await;

    page.press("More about when").await;
    page.fill("Number of slots in all", "5").await;
    page.shows("No time of this schedule is still to come.").await;
    page.press("Save").await;
    page.shows("Saved.").await;
    page.shows("Trigger DEFAULT/old has no slot left").await;
    assert_eq!(site.one("trigger get old").await["finished"], true);

    page.open("/console/job/edit").await;
    page.press("At an interval").await;
    page.fill("Every", "1 week").await;
    page.shows("at once").await;
    page.press("Once").await;
    page.type_moment("At", "2020-01-06", "15:30").await;
    page.shows("Mon 2020-01-06 15:30:00 at once\n\nAfter that it has finished.").await;
    assert!(!page.text().await.contains("No live worker"));
    for (label, text) in [("Name", "once"), ("Class", "test"), ("Method", "count")] {
        page.fill(label, text).await;
    }
    page.double_click("Save").await;
    page.shows("Saved.").await;
    let runs = site.history("once", &["succeeded"]).await;
    assert_eq!(runs[0]["scheduled_at"], json!("2020-01-06T10:00:00Z"));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs Chromium; run tests/run console"]
async fn save_stays_under_the_pointer_while_the_preview_grows_and_shrinks() {
    let site = Scripted::serve(Site::sqlite()).await;
    site.define("[{name: a, triggers: [{every: 1h, start: 2099-01-01}]}]").await;
    let page = Browser::signed_in(&site, &site.nodes()[0], site.token(), "/console/").await;
    let place_of_save = "return document.querySelector('.editor .primary').getBoundingClientRect().toJSON()";
    // Keys would scroll to the field.
    let set_interval = async |text: &str, preview: &str| {
        let field = page.field("Every").await;
        let code = "arguments[0].value = arguments[1]; arguments[0].dispatchEvent(new Event('input', {bubbles: true}))";
        page.client.execute(code, vec![json!(field), json!(text)]).await.unwrap();
        page.shows_within("#preview", preview).await;
    };

    for width in [1280, 400] {
        page.resize(width, 500).await;
        page.open("/console/trigger/edit?key=a").await;
        set_interval("soon", "Every: ").await;
        for (text, preview) in [("2h", "2099-01-01 08:00:00"), ("soon", "Every: ")] {
            page.script("scrollTo(0, document.body.scrollHeight)").await;
            let before = page.script(place_of_save).await;
            assert!(before["top"].is_number());
            set_interval(text, preview).await;
            assert_eq!(page.script(place_of_save).await, before, "{text} at {width} px");
        }
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs Chromium; run tests/run console"]
async fn arguments_that_lines_cannot_show_are_edited_as_json() {
    let site = Scripted::serve(Site::sqlite()).await;
    site.define(
        r#"[{name: a, args: ["select 1\nfrom t", x, ""], triggers: [{every: 1h, start: 2099-01-01, args: []}]}]"#,
    )
    .await;
    let page = Browser::signed_in(&site, &site.nodes()[0], site.token(), "/console/job/edit?key=a").await;

    page.press("More options").await;
    let shown = page.value("Arguments").await;
    page.fill("Arguments", "y").await;
    page.press("Save").await;
    page.says_beside("Arguments", "Give a JSON list").await;
    page.fill("Arguments", &shown.replace('x', "y")).await;
    page.press("Save").await;
    page.shows("Saved.").await;
    assert_eq!(site.one("job get a").await["args"], json!(["select 1\nfrom t", "y", ""]));

    page.open("/console/trigger/edit?key=a").await;
    assert_eq!(page.value("Arguments").await, "[]");
    page.fill("Arguments", "").await;
    page.press("Save").await;
    page.shows("Saved.").await;
    assert!(!site.says("export").await.contains("args: []"));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs Chromium; run tests/run console"]
async fn a_new_job_without_a_trigger_is_not_taken_for_one_that_has_some() {
    let site = Scripted::serve(Site::sqlite()).await;
    site.define("[{name: a, triggers: [{every: 1h}]}]").await;
    let page = Browser::signed_in(&site, &site.nodes()[0], site.token(), "/console/job/edit").await;

    for (label, text) in [("Name", "a"), ("Class", "test"), ("Method", "count")] {
        page.fill(label, text).await;
    }
    page.press("Only by hand").await;
    page.press("Save").await;
    page.says_beside("Name", "That name is taken").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs Chromium; run tests/run console"]
async fn the_preview_leaves_out_the_slots_that_a_pause_will_drop() {
    let site = Scripted::serve(Site::sqlite()).await;
    site.define("[{name: a, triggers: [{cron: '0 0 0 * * ?'}]}]").await;
    site.says("job pause a --until 2099-02-01T00:00:00Z").await;
    let page = Browser::signed_in(&site, &site.nodes()[0], site.token(), "/console/trigger/edit?key=a").await;

    page.shows_within("#preview li", "Sun 2099-02-01 00:00:00").await;
}
