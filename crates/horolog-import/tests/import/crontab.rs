use horolog_core::manifest::to_yaml;
use horolog_import::{Format::Crontab, Import};
use serde_json::{Value, json};

use crate::support::{assert_refused, assert_warns, import, read};

const SAMPLE: &str = include_str!("samples/crontab");

fn names(import: &Import) -> Vec<&str> {
    import.definitions.jobs.iter().map(|job| job.key.name.as_str()).collect()
}

#[test]
fn commands_and_variables_go_to_the_worker_file_alone() {
    let found = import(Crontab, SAMPLE);
    assert_warns(&found, &[]);
    let [backup, tidy] = names(&found)[..] else { panic!() };
    assert_eq!(
        to_yaml(&found.definitions).unwrap(),
        format!(
            "jobs:
  - group: crontab
    name: {backup}
    class: crontab
    method: {backup}
    triggers:
      - cron: 30 2 * * 1-5
        zone: Asia/Shanghai
  - group: crontab
    name: {tidy}
    class: crontab
    method: {tidy}
    triggers:
      - cron: \"@hourly\"
        zone: Europe/Oslo
"
        )
    );
    let path = "/usr/local/bin:/usr/bin";
    assert_eq!(
        serde_saphyr::from_str::<Value>(found.worker_file.as_ref().unwrap()).unwrap()["handlers"],
        json!([
            {"class": "crontab", "method": backup, "command": ["/bin/sh", "-c", "/opt/bin/backup.sh --key hunter2"],
             "env": {"PATH": path}},
            {"class": "crontab", "method": tidy, "command": ["/bin/sh", "-c", "cd /srv/app && ./tidy"],
             "env": {"PATH": path, "TOKEN": "open sesame"}},
        ])
    );
}

#[test]
fn a_name_depends_on_the_command_alone_and_never_changes() {
    let edited = format!("@daily other\n{}\n@weekly cd /srv/app && ./tidy", SAMPLE.replace("30 2", "45\t3"));
    assert_eq!(names(&import(Crontab, SAMPLE)), ["backup.sh-1fdc01a4", "tidy-ac285412"]);
    assert_eq!(names(&import(Crontab, edited))[1..], ["backup.sh-1fdc01a4", "tidy-ac285412", "tidy-ac285412-2"]);
}

#[test]
fn no_part_of_a_value_gets_into_a_name_or_a_message() {
    let found = import(Crontab, "@daily KEY=sesame run\n@daily KEY='open sesame now' run");
    assert!(names(&found)[0].starts_with("run-") && names(&found)[1].starts_with("job-"));
    for line in ["* * * * KEY=sesame run", "export KEY=sesame and then some more", "@daily"] {
        let refusal = read(Crontab, line).unwrap_err().to_string();
        assert!(refusal.starts_with("file:1: a line needs five fields"), "{refusal}");
    }
}

#[test]
fn a_file_from_windows_gives_the_same_commands() {
    assert_eq!(import(Crontab, format!("\u{feff}{}", SAMPLE.replace('\n', " \r\n"))), import(Crontab, SAMPLE));
}

#[test]
fn what_cron_does_otherwise_is_a_warning() {
    let found = import(Crontab, "MAILTO=ops@example.com\n@reboot a\n@daily b +%F\n@daily c +\\%F\n@daily root d");
    let [a, b, _, d] = names(&found)[..] else { panic!() };
    assert_warns(
        &found,
        &[
            &format!("job crontab/{a} (line 2): @reboot is no schedule"),
            &format!("job crontab/{b} (line 3): an unescaped %"),
            &format!("job crontab/{d} (line 5): the command starts with `root`"),
            "line 1: cron mailed all output",
        ],
    );
    assert!(found.definitions.jobs[0].triggers.is_empty());
    assert_eq!(found.definitions.jobs[0].spec.notify.email, ["ops@example.com"]);
}

#[test]
fn mistakes_are_refused_at_their_lines() {
    assert_refused(Crontab, SAMPLE.replace("30 2", "30 24"), "file:3: ");
    assert_refused(Crontab, SAMPLE.replace("Oslo", "Olso"), "file:4: CRON_TZ: ");
    assert_refused(Crontab, "0 0 9 * * ? run", "file:1: it has more than five fields");
    assert_refused(
        Crontab,
        format!("A={}\n@daily run", "a".repeat(16_384)),
        "file:1: the variables are over the limit",
    );
}
