//! `docs/getting-started.md`: its commands run in one shell, and print what it says that they do.

use std::path::Path;
use std::{env, fs};

use sqlx::{Connection, PgConnection};

use crate::harness::{Home, Invocation, PATIENCE, Port, Site, eventually, eventually_within};

const GUIDE: &str = include_str!("../../../docs/getting-started.md");
const END_OF_STEP: &str = "=== end of a step ===";

/// A block of commands, and the lines that the guide shows below it.
struct Step {
    commands: String,
    shown: Vec<String>,
}

fn steps(guide: &str) -> Vec<Step> {
    let mut steps = Vec::new();
    for block in guide.split("```").skip(1).step_by(2) {
        match block.split_once('\n').unwrap() {
            ("sh", commands) => steps.push(Step { commands: commands.to_owned(), shown: Vec::new() }),
            ("text", shown) => steps.last_mut().unwrap().shown.extend(shown.lines().map(str::to_owned)),
            // `tests/faults/rig/mysql.rs` sets up its servers with it.
            ("sql", _) => {}
            (language, _) => panic!("a block of {language:?} would go untested"),
        }
    }
    steps
}

/// `…` stands for any text.
fn is_like(line: &str, shown: &str) -> bool {
    let mut rest = line;
    shown.split('…').all(|piece| rest.split_once(piece).map(|(_, after)| rest = after).is_some())
}

/// The guide creates a user and databases under fixed names, so it gets a server of its own.
async fn start_postgres(site: &Site, home: &Home, port: &Port) {
    home.write("password", site.token());
    let mut initdb = home.command("initdb");
    initdb.args("-D data -U postgres -A scram-sha-256 --pwfile password -E UTF8 --no-locale --no-sync".split(' '));
    Invocation::new(initdb).await.succeeds();
    let mut postgres = home.command("postgres");
    postgres.args(["-D", "data", "-h", "127.0.0.1", "-k", "", "-F", "-p", &port.number().to_string()]);
    postgres.args(["-c", "dynamic_shared_memory_type=mmap"]);
    site.add_process("postgres", postgres).spawn();
    let url = format!("postgres://postgres:{}@{}/postgres", site.token(), port.address());
    eventually("PostgreSQL accepts connections", async || PgConnection::connect(&url).await).await;
}

fn logs_in(folder: &Path) -> String {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let logs = paths.filter(|path| path.extension().is_some_and(|extension| extension == "log"));
    logs.map(|path| format!("{}:\n{}", path.display(), fs::read_to_string(&path).unwrap())).collect()
}

#[tokio::test]
#[ignore = "needs PostgreSQL, curl, OpenSSL and Python; run tests/run services"]
async fn every_command_succeeds_and_prints_what_the_guide_shows() {
    let (home, site) = (Home::create(), Site::sqlite());
    let ports = ["5432", "7460", "7462", "7464", "7470"].map(|own| (own, Port::reserve()));
    let [(_, database), (_, first_node), ..] = &ports;
    start_postgres(&site, &home, database).await;
    // In two passes, since one free port may have the digits of another of the guide's.
    let mut guide = GUIDE.to_owned();
    for (index, (own, _)) in ports.iter().enumerate() {
        guide = guide.replace(own, &format!("<port {index}>"));
    }
    for (index, (_, free)) in ports.iter().enumerate() {
        guide = guide.replace(&format!("<port {index}>"), &free.number().to_string());
    }
    let steps = steps(&guide);
    let script: String = steps.iter().map(|step| format!("{}echo '{END_OF_STEP}'\n", step.commands)).collect();
    let programs = Path::new(env!("CARGO_BIN_EXE_horolog")).parent().unwrap();
    site.write(".psqlrc", "\\set ON_ERROR_STOP on");

    let mut bash = site.command("bash");
    bash.args(["-euo", "pipefail"]).arg(site.write("guide.sh", script)).env_remove("HOROLOG_TOKEN");
    bash.env("PATH", format!("{}:{}", programs.display(), env::var("PATH").unwrap()));
    bash.env("HOROLOG_LISTEN", first_node.address().to_string());
    bash.env("HOROLOG_SERVER", format!("http://{}", first_node.address()));
    bash.env("PGHOST", "127.0.0.1").env("PGPORT", database.number().to_string());
    bash.env("PGUSER", "postgres").env("PGPASSWORD", site.token());
    let shell = site.add_process("guide", bash);
    shell.spawn();
    let status = eventually_within(3 * PATIENCE, "the guide ends", async || shell.exit_status()).await;

    let log = shell.log();
    assert!(status.success(), "{log}\n{}", logs_in(site.folder()));
    assert_eq!(log.matches(END_OF_STEP).count(), steps.len());
    for (step, printed) in steps.iter().zip(log.split(END_OF_STEP)) {
        for shown in &step.shown {
            let is_printed = printed.lines().any(|line| is_like(line, shown));
            assert!(is_printed, "{}did not print {shown:?}, but:{printed}", step.commands);
        }
    }
}
