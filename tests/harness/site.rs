//! A private installation for one test.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{env, fs, iter, thread};

use serde_json::Value;
use tempfile::TempDir;

use super::database::ScratchDatabase;
use super::{Invocation, Node, Port, Process};

const POSTGRES: &str = "HOROLOG_TEST_POSTGRES_URL";

/// A folder, an admin token, a database and the processes that use them. Dropping it removes them all, after showing
/// the end of each log if the test failed.
///
/// Every process has the folder as its home and working directory. Commands and workers know the nodes that were added
/// before them.
pub struct Site {
    token: String,
    database_url: String,
    nodes: Mutex<Vec<Node>>,
    processes: Mutex<Vec<Process>>,
    workers: AtomicUsize,
    /// The server address until there is a node, so that no test reaches a real installation on the default port.
    nowhere: Port,
    _scratch: Option<ScratchDatabase>,
    folder: TempDir,
}

impl Site {
    pub fn sqlite() -> Self {
        Self::new(None, None)
    }

    /// On a new database of the server that `HOROLOG_TEST_POSTGRES_URL` names.
    pub async fn postgres() -> Self {
        Self::on_scratch(ScratchDatabase::create(POSTGRES, "").await)
    }

    /// As [`Site::postgres`], in an encoding such as `LATIN1`.
    pub async fn postgres_in(encoding: &str) -> Self {
        Self::on_scratch(
            ScratchDatabase::create(POSTGRES, &format!("ENCODING '{encoding}' LOCALE 'C' TEMPLATE template0")).await,
        )
    }

    pub async fn mysql() -> Self {
        Self::on_scratch(ScratchDatabase::create("HOROLOG_TEST_MYSQL_URL", "").await)
    }

    pub async fn mariadb() -> Self {
        Self::on_scratch(ScratchDatabase::create("HOROLOG_TEST_MARIADB_URL", "").await)
    }

    fn on_scratch(scratch: ScratchDatabase) -> Self {
        Self::new(Some(scratch.url()), Some(scratch))
    }

    /// On a database that the test provides.
    pub fn on(database_url: &str) -> Self {
        Self::new(Some(database_url.to_owned()), None)
    }

    fn new(database_url: Option<String>, scratch: Option<ScratchDatabase>) -> Self {
        let folder = TempDir::with_prefix("horolog-test-").unwrap();
        fs::create_dir(folder.path().join("logs")).unwrap();
        Self {
            token: iter::repeat_with(fastrand::alphanumeric).take(32).collect(),
            database_url: database_url.unwrap_or_else(|| format!("sqlite:{}/horolog.db", folder.path().display())),
            nodes: Mutex::default(),
            processes: Mutex::default(),
            workers: AtomicUsize::new(0),
            nowhere: Port::reserve(),
            _scratch: scratch,
            folder,
        }
    }

    /// The admin token.
    pub fn token(&self) -> &str {
        &self.token
    }

    pub fn database_url(&self) -> &str {
        &self.database_url
    }

    /// Every node's address, as `HOROLOG_SERVER` takes them.
    pub fn servers(&self) -> String {
        let urls: Vec<_> = self.nodes().iter().map(Node::url).collect();
        if urls.is_empty() { format!("http://{}", self.nowhere.address()) } else { urls.join(",") }
    }

    pub fn nodes(&self) -> Vec<Node> {
        self.nodes.lock().unwrap().clone()
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder().join(name)
    }

    /// Writes a file in the folder and returns its path.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    /// A file in the folder; empty while it does not exist.
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    /// Any program, with the site's server and token and none of the developer's settings.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.folder()).env_clear();
        command.envs(env::vars_os().filter(|(name, _)| name == "PATH" || name == "RUST_BACKTRACE"));
        command.env("HOME", self.folder()).env("HOROLOG_SERVER", self.servers()).env("HOROLOG_TOKEN", &self.token);
        command
    }

    /// The `horolog` binary, as [`Site::command`] prepares it.
    pub fn horolog(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_horolog"));
        command.args(args);
        command
    }

    /// Runs `horolog` to its end, when awaited.
    pub fn cli(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Invocation {
        Invocation::new(self.horolog(args))
    }

    /// What a command that must succeed prints with `-o json`.
    pub async fn rows(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Vec<Value> {
        self.cli(args).json().await.succeeds().rows()
    }

    /// Applies a manifest that must be accepted.
    pub async fn apply(&self, manifest: &str) {
        self.write("applied.yaml", manifest);
        self.cli(["apply", "-f", "applied.yaml"]).await.succeeds();
    }

    /// A process that ends with the site. It is not yet started.
    pub fn add_process(&self, name: &str, command: Command) -> Process {
        let mut processes = self.processes.lock().unwrap();
        let process = Process::new(name, self.path(&format!("logs/{}-{name}.log", processes.len())), command);
        processes.push(process.clone());
        process
    }

    /// A node that is not yet started, named `node-1`, `node-2` and so on.
    pub fn add_node(&self) -> Node {
        self.add_node_named(&self.next_node_name())
    }

    pub(super) fn next_node_name(&self) -> String {
        format!("node-{}", self.nodes().len() + 1)
    }

    pub fn add_node_named(&self, name: &str) -> Node {
        self.add_node_running(env!("CARGO_BIN_EXE_horolog"), name)
    }

    pub(super) fn add_node_running(&self, program: impl AsRef<OsStr>, name: &str) -> Node {
        let mut command = self.command(program);
        command.args(["serve", "--name", name]).env_remove("HOROLOG_SERVER").env_remove("HOROLOG_TOKEN");
        command.env("HOROLOG_DATABASE_URL", &self.database_url).env("HOROLOG_ADMIN_TOKEN", &self.token);
        let node = Node::new(self.add_process(name, command));
        self.nodes.lock().unwrap().push(node.clone());
        node
    }

    /// Starts a node and waits until it is ready.
    pub async fn start_node(&self) -> Node {
        let node = self.add_node();
        node.start().await;
        node
    }

    /// As [`Site::start_node`], with more arguments for `serve`.
    pub async fn start_node_with(&self, args: &[&str]) -> Node {
        let node = self.add_node();
        node.args(args);
        node.start().await;
        node
    }

    /// Starts nodes together and waits until all are ready.
    pub async fn start_nodes(&self, count: usize) -> Vec<Node> {
        let nodes: Vec<_> = (0..count).map(|_| self.add_node()).collect();
        nodes.iter().for_each(|node| node.spawn());
        for node in &nodes {
            node.ready().await;
        }
        nodes
    }

    /// A `horolog worker` that is not yet started. Its file is `worker-1.yaml`, `worker-2.yaml` and so on.
    pub fn add_worker(&self, worker_file: &str) -> Process {
        self.add_worker_running(env!("CARGO_BIN_EXE_horolog"), worker_file)
    }

    pub(super) fn add_worker_running(&self, program: impl AsRef<OsStr>, worker_file: &str) -> Process {
        let name = format!("worker-{}", self.workers.fetch_add(1, Ordering::Relaxed) + 1);
        let file = format!("{name}.yaml");
        self.write(&file, worker_file);
        let mut command = self.command(program);
        command.args(["worker", "-f", &file]);
        self.add_process(&name, command)
    }

    /// Starts a `horolog worker`, without waiting for it to connect.
    pub fn start_worker(&self, worker_file: &str) -> Process {
        let worker = self.add_worker(worker_file);
        worker.spawn();
        worker
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        let Ok(processes) = self.processes.get_mut() else { return };
        if thread::panicking() {
            processes.iter().for_each(Process::show_last_words);
        }
        processes.iter().rev().for_each(Process::kill);
    }
}
