use horolog_import::Format::Csv;

use crate::support::{assert_defines, assert_refused, assert_warns, import, utf_16};

const SAMPLE: &str = include_str!("samples/jobs.csv");

#[test]
fn later_rows_of_a_job_are_more_triggers() {
    let found = import(Csv, SAMPLE);
    assert_warns(&found, &[]);
    assert_defines(
        &found,
        "jobs:
  - {group: 订单, name: sync, class: orderService, method: sync, description: Twice a day, args: [east, 500], triggers: [
      {cron: '0 0 10,14 * * ?', zone: Asia/Shanghai, rules: quartz},
      {name: 'sync#2', cron: '0 0 3 * * ?', zone: Asia/Shanghai, rules: quartz, args: [west]}]}
  - {name: refresh, class: cacheService, method: refresh, triggers: [
      {cron: '0 0/10 * * * ?', zone: Asia/Shanghai, rules: quartz}]}",
    );
}

#[test]
fn every_way_of_saving_gives_the_clean_files_result() {
    let separated = |delimiter| SAMPLE.replace(',', delimiter).replace(&format!("10{delimiter}14"), "10,14");
    let (header, body) = SAMPLE.split_once('\n').unwrap();
    for (way, bytes) in [
        ("a BOM and CRLF", format!("\u{feff}{}", SAMPLE.replace('\n', "\r\n")).into_bytes()),
        ("semicolons", format!("sep=;\n{}", separated(";")).into_bytes()),
        ("Unicode text", utf_16(&format!("\u{feff}{}", separated("\t")), u16::to_le_bytes)),
        ("another case", format!("{}\n{body}", header.to_uppercase().replace('_', " ")).into_bytes()),
        ("blank rows", SAMPLE.replace('\n', "\n\n,,,\n").into_bytes()),
        ("a title", format!("Jobs, as of May\n\n{SAMPLE}").into_bytes()),
        ("padding", SAMPLE.replace(",sync,", ", sync ,").replace('\n', " ,\n").into_bytes()),
        ("a repeated header", format!("{SAMPLE}{header}").into_bytes()),
        ("nulls", SAMPLE.replace("refresh,,", "refresh,NULL,").replace("?,\n", "?,\\N\n").into_bytes()),
    ] {
        assert_eq!(import(Csv, bytes), import(Csv, SAMPLE), "{way}");
    }
}

#[test]
fn rows_whose_accents_are_stored_differently_are_one_job() {
    let composed = SAMPLE.replace(",sync,order", ",r\u{e9}el,order");
    let mixed = composed.replacen('\u{e9}', "e\u{301}", 1);
    assert_ne!(mixed, composed);
    assert_eq!(import(Csv, mixed), import(Csv, composed));
}

#[test]
fn columns_come_in_any_order() {
    let file =
        "trigger_name,cron_expression,job_arguments,job_method,job_class,job_name,job_group\nt,30 9 * * 1,a#&,m,c,n,g";
    assert_defines(
        &import(Csv, file),
        "jobs: [{group: g, name: n, class: c, method: m, args: [a, ''], triggers: [
           {name: t, cron: '30 9 * * 1', zone: Asia/Shanghai}]}]",
    );
}

#[test]
fn an_expression_does_what_it_says_with_a_warning_where_quartz_would_not() {
    let found = import(Csv, SAMPLE.replace("0 0 3 * * ?", "0 0 3 ? * MONDAY-FRIDAY"));
    assert_warns(&found, &[r#"job 订单/sync, trigger 订单/sync#2: "0 0 3 ? * MONDAY-FRIDAY" now does what it says"#]);
}

#[test]
fn mistakes_are_refused_at_their_lines() {
    for (file, refusal) in [
        (SAMPLE.replace('"', ""), "file:2: it has 8 values, and the header 7"),
        (SAMPLE.replace("3 * * ?,", "3 * * ?,\""), "file:3: a quote is opened here and never closed"),
        (SAMPLE.replace("\n,refresh", "\n\n\n,"), "file:6: job_name is empty"),
        (SAMPLE.replace("job_class", "bean"), "file:1: the header lacks job_class;"),
        (SAMPLE.replace("description", "Job Name"), "file:1: the header has job_name twice"),
        (SAMPLE.split_once('\n').unwrap().1.to_owned(), "file:1: there is no header"),
        (format!("{SAMPLE}{}", SAMPLE.lines().last().unwrap()), "file:5: it repeats line 4"),
    ] {
        assert_refused(Csv, file, refusal);
    }
    assert_refused(
        Csv,
        encoding_rs::GBK.encode(SAMPLE).0,
        "file:2: this line is not valid UTF-8; save the file as UTF-8",
    );
}
