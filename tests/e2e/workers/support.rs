use std::sync::{Arc, Mutex};

use horolog_client::proto::{Execution, Status};
use horolog_client::{Client, Connection, Error, JobSpec, Worker};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use crate::harness::{Node, PATIENCE, Site, eventually, rows};

pub fn connection_to(site: &Site, servers: &str) -> Connection {
    Connection::builder().server(servers).token(site.token()).build().unwrap()
}

pub fn client_of(site: &Site) -> Client {
    Client::new(connection_to(site, &site.servers()))
}

pub fn worker_of(site: &Site) -> Worker {
    Worker::new(connection_to(site, &site.servers()))
}

/// Both the worker's stream and a sweep apply a new declaration, and the slower would undo what was changed in between.
/// Nothing shows when the stream is done, so a restart ends its part. The sweep's is done when its row has gone.
pub async fn restart_and_finish_declaring(site: &Site, node: &Node) {
    node.kill();
    node.start().await;
    let sweeps = async || rows::<i64>(site.database_url(), "SELECT id FROM sweeps").await.unwrap();
    eventually("no sweep is left", async || sweeps().await.is_empty()).await;
}

/// Starts a node, and gives a client of it.
pub async fn serve(site: &Site) -> Client {
    site.start_node().await;
    client_of(site)
}

/// The job `name`, which runs the handler `test.name`.
pub fn job(name: &str) -> JobSpec {
    JobSpec::new(name, "test", name)
}

/// A worker in the test's own process. Dropping it is as abrupt as a crash.
pub struct Running {
    shutdown: CancellationToken,
    task: AbortOnDropHandle<Result<(), Error>>,
}

impl Running {
    pub fn start(worker: Worker) -> Self {
        let shutdown = CancellationToken::new();
        let task = AbortOnDropHandle::new(tokio::spawn(worker.run_until(shutdown.clone().cancelled_owned())));
        Self { shutdown, task }
    }

    pub fn begin_shutdown(&self) {
        self.shutdown.cancel();
    }

    pub async fn stop(self) {
        self.begin_shutdown();
        self.ended().await.unwrap();
    }

    pub async fn ended(self) -> Result<(), Error> {
        timeout(PATIENCE, self.task).await.expect("the worker ends").unwrap()
    }
}

/// What handlers have done, in order.
#[derive(Clone, Default)]
pub struct Journal(Arc<Mutex<Vec<String>>>);

impl Journal {
    pub fn note(&self, entry: impl Into<String>) {
        self.0.lock().unwrap().push(entry.into());
    }

    pub fn entries(&self) -> Vec<String> {
        self.0.lock().unwrap().clone()
    }

    pub async fn shows(&self, entry: &str) {
        eventually(entry, async || self.entries().iter().any(|noted| noted == entry)).await;
    }
}

pub trait Scenes {
    /// Registers the job and runs it, and gives the execution's id.
    async fn launch(&self, job: JobSpec) -> String;
    /// As `launch`, and waits for the end.
    async fn perform(&self, job: JobSpec) -> Execution;
    /// Runs a job that exists, and waits for the end.
    async fn run_to_end(&self, key: &str) -> Execution;
    async fn end_of(&self, id: &str) -> Execution;
    async fn log_of(&self, id: &str) -> String;
    async fn state_of(&self, key: &str) -> String;
    async fn successes(&self, key: &str, at_least: usize) -> Vec<Execution>;
    /// Waits until these are all the jobs, by name.
    async fn holds_jobs(&self, names: &[&str]);
    async fn has_workers(&self, count: u64);
}

impl Scenes for Client {
    async fn launch(&self, job: JobSpec) -> String {
        let job = self.upsert_job(job).await.unwrap().job.unwrap();
        self.run_job(format!("{}/{}", job.group, job.name)).await.unwrap().id
    }

    async fn perform(&self, job: JobSpec) -> Execution {
        self.end_of(&self.launch(job).await).await
    }

    async fn run_to_end(&self, key: &str) -> Execution {
        self.end_of(&self.run_job(key).await.unwrap().id).await
    }

    async fn end_of(&self, id: &str) -> Execution {
        match timeout(PATIENCE, self.wait_for_execution(id)).await {
            Ok(execution) => execution.unwrap(),
            Err(_) => panic!("it never ended: {:?}", self.get_execution(id).await),
        }
    }

    async fn log_of(&self, id: &str) -> String {
        let (mut follower, mut log) = (self.follow_log(id), String::new());
        while let Some(part) = timeout(PATIENCE, follower.next()).await.expect("the log ends").unwrap() {
            log += &part.text;
        }
        log
    }

    async fn state_of(&self, key: &str) -> String {
        self.get_job(key).await.unwrap().state_json
    }

    async fn successes(&self, key: &str, at_least: usize) -> Vec<Execution> {
        eventually(&format!("{key} has succeeded {at_least} times"), async || {
            let all = self.list_executions(key).await.map(|page| page.executions).unwrap_or_default();
            let good: Vec<_> = all.iter().rev().filter(|one| one.status() == Status::Succeeded).cloned().collect();
            if good.len() >= at_least { Ok(good) } else { Err(all) }
        })
        .await
    }

    async fn holds_jobs(&self, names: &[&str]) {
        eventually(&format!("the jobs are {names:?}"), async || {
            let found: Vec<_> = self.list_jobs(()).await.unwrap().jobs.into_iter().map(|job| job.name).collect();
            if found == names { Ok(()) } else { Err(found) }
        })
        .await;
    }

    async fn has_workers(&self, count: u64) {
        eventually(&format!("there are {count} workers"), async || {
            self.get_cluster_status(()).await.is_ok_and(|status| status.worker_count == count)
        })
        .await;
    }
}

/// How each attempt ended, oldest first.
pub fn endings(execution: &Execution) -> Vec<Status> {
    execution.attempts.iter().map(|attempt| attempt.status()).collect()
}

/// Asserts that the execution had one attempt, which failed with this in its error.
#[track_caller]
pub fn assert_failed_once(execution: &Execution, error: &str) {
    assert_eq!((execution.status(), endings(execution)), (Status::Failed, vec![Status::Failed]), "{execution:?}");
    assert!(execution.attempts[0].error.contains(error), "{execution:?}");
}
