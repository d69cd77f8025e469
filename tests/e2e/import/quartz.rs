//! Runs the programs in `java/` on Debian's Quartz.

use std::{path::Path, process::Command};

use reqwest::Url;

use crate::harness::{Invocation, Site};

const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/e2e/import/java");
const JARS: [&str; 5] = ["quartz2", "postgresql", "mariadb-java-client", "slf4j-api", "slf4j-nop"];
pub const JVM_ZONE: &str = "Asia/Shanghai";

/// The compiled program, ready to run on the database at `url`.
pub async fn program(site: &Site, class: &str, url: &str) -> Command {
    let jars = JARS.map(|name| format!("/usr/share/java/{name}.jar"));
    jars.iter().for_each(|jar| assert!(Path::new(jar).exists(), "{jar} is missing; tests/run installs it"));
    let class_path = format!("classes:{}", jars.join(":"));

    let mut javac = site.command("javac");
    javac.args(["-J-XX:TieredStopAtLevel=1", "-Xlint:all,-path", "-Werror", "-encoding", "UTF-8", "-d", "classes"]);
    javac.args(["-cp", &class_path]).args(["Store", class].map(|name| format!("{SOURCES}/{name}.java")));
    Invocation::new(javac).await.succeeds();

    let mut java = site.command("java");
    java.args(["-XX:TieredStopAtLevel=1", "-Dfile.encoding=UTF-8", "-Dstdout.encoding=UTF-8"]);
    java.args([&format!("-Duser.timezone={JVM_ZONE}"), "-cp", &class_path, class]).env("JDBC_URL", jdbc(url));
    java
}

fn jdbc(url: &str) -> String {
    let url = Url::parse(url).unwrap();
    let driver = if url.scheme() == "mysql" { "mariadb" } else { "postgresql" };
    let (host, port, database) = (url.host_str().unwrap(), url.port().unwrap(), url.path());
    let (user, password) = (url.username(), url.password().unwrap_or_default());
    format!("jdbc:{driver}://{host}:{port}{database}?user={user}&password={password}")
}
