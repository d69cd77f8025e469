//! A MySQL or a MariaDB of the test's own, with a semi-synchronous replica, to stop, crash and fail over.

use std::net::SocketAddr;
use std::time::{Duration, Instant};
use std::{fs, iter, thread};

use sqlx::mysql::{MySqlConnectOptions, MySqlRow};
use sqlx::{AssertSqlSafe, ConnectOptions, Executor, Row};

use crate::harness::{Home, Invocation, Port, Process, Signal, eventually};

const GUIDE: &str = include_str!("../../../docs/getting-started.md");
/// `source` and `replica` stand for each server's own words. Small files are quick to copy.
const SETTINGS: &str = "[mysqld]
bind_address = 127.0.0.1
skip_name_resolve
max_connections = 400
default_time_zone = +05:45
performance_schema = OFF
loose_mysqlx = OFF
loose_innodb_redo_log_capacity = 32M
innodb_log_file_size = 32M
innodb_flush_method = fsync
log_bin = binlog
relay_log = relay
sync_binlog = 1
binlog_format = ROW
loose_replica_parallel_workers = 0
loose_skip_log_replica_updates
rpl_semi_sync_source_timeout = 4294967295
rpl_semi_sync_source_wait_point = AFTER_SYNC
";
const AS_PRIMARY: &str = "rpl_semi_sync_source_enabled = ON";
const AS_REPLICA: &str = "rpl_semi_sync_replica_enabled = ON\nread_only = ON";
/// The end of a relay log may be a part of a transaction, which is never applied.
const APPLIED_AFTER: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flavour {
    MySql,
    MariaDb,
}

pub struct MySql {
    primary: Instance,
    standby: Option<Instance>,
    password: String,
}

struct Instance {
    flavour: Flavour,
    process: Process,
    port: Port,
    home: Home,
}

impl MySql {
    /// A running server without a replica, whose user has rights only in its own database.
    pub async fn alone(flavour: Flavour) -> Self {
        let password: String = iter::repeat_with(fastrand::alphanumeric).take(24).collect();
        let primary = Instance::new(flavour);
        let mut install = primary.home.command("eatmydata");
        match flavour {
            Flavour::MySql => install.args(["mysqld", "--no-defaults", "--initialize-insecure"]),
            Flavour::MariaDb => install
                .args(["mariadb-install-db", "--no-defaults", "--skip-test-db", "--force"])
                .arg("--auth-root-authentication-method=normal"),
        };
        install.arg(format!("--datadir={}", primary.home.path("data").display()));
        Invocation::new(install).await.succeeds();
        primary.configure("");
        primary.start().await;
        let as_in_the_guide = GUIDE.split("```").find_map(|block| block.strip_prefix("sql\n")).unwrap();
        let copier = "CREATE USER copier IDENTIFIED BY 'PASSWORD'; GRANT REPLICATION SLAVE ON *.* TO copier";
        primary.run(&format!("{as_in_the_guide}{copier}").replace("PASSWORD", &password)).await.unwrap();
        Self { primary, standby: None, password }
    }

    /// A running primary whose every commit waits for a replica.
    pub async fn with_synchronous_standby(flavour: Flavour) -> Self {
        let mut server = Self::alone(flavour).await;
        server.add_standby().await;
        server
    }

    pub fn address(&self) -> SocketAddr {
        self.primary.port.address()
    }

    pub fn standby_address(&self) -> SocketAddr {
        self.standby.as_ref().expect("a standby").port.address()
    }

    pub fn url(&self) -> String {
        format!("mysql://horolog:{}@{}/horolog", self.password, self.address())
    }

    /// As the administrator.
    pub async fn run(&self, statements: &str) {
        self.primary.run(statements).await.unwrap();
    }

    pub async fn run_on_standby(&self, statements: &str) {
        self.standby.as_ref().expect("a standby").run(statements).await.unwrap();
    }

    /// Adds settings for the next start, which may name files that it [has](Self::write).
    pub fn configure(&self, settings: &str) {
        let earlier = fs::read_to_string(self.primary.home.path("my.cnf")).unwrap();
        self.primary.home.write("my.cnf", &format!("{earlier}\n{settings}\n"));
    }

    /// Writes a file in the data directory.
    pub fn write(&self, name: &str, contents: &str) {
        self.primary.home.write(&format!("data/{name}"), contents);
    }

    pub async fn start(&self) {
        self.primary.start().await;
    }

    pub async fn stop(&self) {
        self.primary.end(Signal::SIGTERM).await;
    }

    pub async fn crash(&self) {
        self.primary.end(Signal::SIGKILL).await;
    }

    /// Crashes the primary for good. The replica applies what it has received, and takes writes from `add_standby` on.
    pub async fn fail_over(&mut self, announce: impl FnOnce(SocketAddr)) {
        self.crash().await;
        let standby = self.standby.take().expect("a standby");
        announce(standby.port.address());
        self.primary = standby;
        self.run("STOP REPLICA IO_THREAD").await;
        let mut busy_at = Instant::now();
        eventually("the replica has applied its log", async || {
            let status = self.primary.run("SHOW REPLICA STATUS").await.unwrap().remove(0);
            let has = |mysql: &str, mariadb: &str| {
                status.try_get_unchecked::<String, _>(mysql).or_else(|_| status.try_get_unchecked(mariadb)).unwrap()
            };
            assert_eq!(has("Last_SQL_Error", "Last_SQL_Error"), "");
            if !has("Replica_SQL_Running_State", "Slave_SQL_Running_State").contains("has read all relay log") {
                busy_at = Instant::now();
            }
            busy_at.elapsed() > APPLIED_AFTER
        })
        .await;
        self.run("STOP REPLICA; RESET REPLICA ALL").await;
    }

    /// The new replica begins as a copy of the primary's files, taken while nobody writes.
    pub async fn add_standby(&mut self) {
        let primary = &self.primary;
        let (log, position) = primary.begin_a_new_log().await;
        let standby = Instance::new(primary.flavour);
        primary.process.signal(Signal::SIGSTOP);
        let mut copy = standby.home.command("cp");
        copy.arg("-R").args([primary.home.path("data"), standby.home.path("data")]);
        Invocation::new(copy).await.succeeds();
        primary.process.signal(Signal::SIGCONT);
        // MySQL keeps its identity there.
        fs::remove_file(standby.home.path("data/auto.cnf")).ok();

        primary.configure(AS_PRIMARY);
        let promotion = "SET GLOBAL rpl_semi_sync_replica_enabled = OFF, GLOBAL rpl_semi_sync_source_enabled = ON";
        self.run(&primary.in_own_words(&format!("{promotion}; SET GLOBAL read_only = OFF"))).await;
        standby.configure(AS_REPLICA);
        standby.start().await;
        let (change, more) = match primary.flavour {
            Flavour::MySql => ("REPLICATION SOURCE", "GET_SOURCE_PUBLIC_KEY = 1, SOURCE_RETRY_COUNT = 100000"),
            Flavour::MariaDb => ("MASTER", "MASTER_USE_GTID = no, MASTER_SSL = 0"),
        };
        let (port, password) = (primary.port.number(), &self.password);
        let follow = format!(
            "CHANGE {change} TO source_host = '127.0.0.1', source_port = {port}, source_user = 'copier', \
             source_password = '{password}', source_log_file = '{log}', source_log_pos = {position}, \
             source_connect_retry = 1, {more}; START REPLICA"
        );
        standby.run(&standby.in_own_words(&follow)).await.unwrap();
        self.standby = Some(standby);
        self.replicated().await;
    }

    /// Waits until the replica has everything. A restarted primary shows commits that the replica never confirmed.
    pub async fn replicated(&self) {
        let commit = "CREATE DATABASE IF NOT EXISTS replicated; DROP DATABASE replicated";
        eventually("the replica confirms a commit", async || self.primary.run(commit).await).await;
    }
}

impl Instance {
    fn new(flavour: Flavour) -> Self {
        let (home, port) = (Home::create(), Port::reserve());
        let program = if flavour == Flavour::MySql { "mysqld" } else { "mariadbd" };
        // A commit that was never flushed still survives any crash of the process, which is all that a test can cause.
        let mut command = home.command("eatmydata");
        command.args([program, &format!("--defaults-file={}", home.path("my.cnf").display())]);
        Self { flavour, process: Process::new(program, home.path("log"), command), port, home }
    }

    fn in_own_words(&self, text: &str) -> String {
        match self.flavour {
            Flavour::MySql => text.to_owned(),
            Flavour::MariaDb => text.replace("source_", "master_").replace("sync_replica", "sync_slave"),
        }
    }

    fn configure(&self, role: &str) {
        let (folder, port) = (self.home.path("").display().to_string(), self.port.number());
        let mut settings = self.in_own_words(&format!("{SETTINGS}{role}\n"));
        if self.flavour == Flavour::MySql {
            settings += "plugin_load_add = semisync_source.so;semisync_replica.so\n";
        }
        settings += &format!("datadir = {folder}data\ntmpdir = {folder}\nsocket = {folder}socket\n");
        self.home.write("my.cnf", &format!("{settings}port = {port}\nserver_id = {port}\n"));
    }

    async fn run(&self, statements: &str) -> sqlx::Result<Vec<MySqlRow>> {
        let mut connection = MySqlConnectOptions::new().socket(self.home.path("socket")).connect().await?;
        connection.fetch_all(sqlx::raw_sql(AssertSqlSafe(statements.to_owned()))).await
    }

    /// Removes the earlier logs, and returns the name and the length of the new one.
    async fn begin_a_new_log(&self) -> (String, u64) {
        let logs = self.run("FLUSH LOCAL BINARY LOGS; SHOW BINARY LOGS").await.unwrap();
        let latest = logs.last().unwrap();
        let name: String = latest.get_unchecked(0);
        self.run(&format!("PURGE BINARY LOGS TO '{name}'")).await.unwrap();
        (name, latest.get_unchecked(1))
    }

    async fn start(&self) {
        self.process.spawn();
        eventually("the server accepts connections", async || self.run("DO 1").await).await;
    }

    async fn end(&self, signal: Signal) {
        self.process.signal(signal);
        self.process.exited().await;
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        if thread::panicking() {
            self.process.show_last_words();
        }
        self.process.kill();
    }
}
