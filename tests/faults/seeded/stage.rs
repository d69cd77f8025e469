//! The cluster of a seeded run, and how each fault is done to it.

use std::rc::Rc;
use std::time::Duration;

use futures_util::future::select_all;
use horolog_client::{Client, Connection};
use tokio::sync::Mutex;
use tokio::time::{sleep, timeout};

use super::plan::{Ambush, Damage, Fault, Mishap, PROCESSES, Step, Stretch};
use crate::harness::{Site, eventually};
use crate::rig::{Cluster, Database, Link, Member, Moment, Pooler, SHORT_LEASE, Transaction, Worker, clock, readdress};

/// hyper stops pinging a connection that a stopping node has told to go away. If the network then forgets it, only this
/// ends the last call on it, and the default would use up the test's patience.
const CALL_TIMEOUT: Duration = Duration::from_secs(20);
/// Other faults may keep every node from committing. An ambush that catches nothing by then is not counted.
const AMBUSH_PATIENCE: Duration = Duration::from_secs(10);

pub struct Stage {
    pub cluster: Cluster,
    /// Its calls suffer the faults of the network too.
    pub client: Client,
    client_links: Vec<Link>,
    workers: Vec<Rc<Worker>>,
    /// A process suffers one fault at a time, and so do the database and the links' traps.
    node_turns: [Mutex<()>; PROCESSES],
    worker_turns: [Mutex<()>; PROCESSES],
    trap_turn: Mutex<()>,
    /// With its own link to whichever server is the primary.
    pooler: Option<(Pooler, Link)>,
    database: Mutex<Database>,
}

impl Stage {
    pub async fn build(database: Database, pooler_settings: Option<&str>) -> Self {
        let (mut url, mut pooler) = (database.url(), None);
        if let Some(settings) = pooler_settings {
            let link = Link::to(database.address());
            let started = Pooler::start(&readdress(&url, link.address()), settings).await;
            url = readdress(&url, started.address());
            pooler = Some((started, link));
        }
        let cluster = Cluster::on(Site::on(&url), PROCESSES).await;
        let mut workers = Vec::new();
        for node in 0..PROCESSES {
            workers.push(cluster.start_worker_on(node, SHORT_LEASE).await);
        }
        let client_links: Vec<_> = cluster.members.iter().map(|member| Link::to(member.node.address())).collect();
        let connection = Connection::builder().server(Link::servers(&client_links)).token(cluster.site.token());
        let client = Client::new(connection.call_timeout(CALL_TIMEOUT).build().unwrap());
        let (node_turns, worker_turns, trap_turn) = Default::default();
        let database = database.into();
        Self { cluster, client, client_links, workers, node_turns, worker_turns, trap_turn, pooler, database }
    }

    /// Of the server that is the primary now, with nothing in between.
    pub async fn primary_url(&self) -> String {
        self.database.lock().await.url()
    }

    pub fn assert_all_running(&self) {
        self.cluster.members.iter().for_each(Member::assert_running);
        self.workers.iter().for_each(|worker| worker.assert_running());
    }

    /// Does the fault and undoes it. Returns whether it struck.
    pub async fn suffer(&self, step: Step) -> bool {
        let briefly = |target| Step { target, length: Duration::ZERO, ..step };
        match step.fault {
            Fault::Node(mishap) => self.strike_node(mishap, step).await,
            Fault::Worker(mishap) => self.strike_worker(mishap, step).await,
            Fault::RollNodes => {
                for node in 0..PROCESSES {
                    self.strike_node(Mishap::Terminate, briefly(node)).await;
                }
            }
            Fault::RollWorkers => {
                for worker in 0..PROCESSES {
                    self.strike_worker(Mishap::Terminate, briefly(worker)).await;
                }
            }
            Fault::Network(stretch, damage) => self.damage(stretch, damage, step).await,
            Fault::Commit(transaction, moment, ambush) => return self.ambush(transaction, moment, ambush, step).await,
            Fault::RestartDatabase | Fault::CrashDatabase => self.restart_database(step).await,
            Fault::FailOver => self.fail_over().await,
        }
        true
    }

    async fn strike_node(&self, mishap: Mishap, step: Step) {
        let (_turn, member) = (self.node_turns[step.target].lock().await, &self.cluster.members[step.target]);
        member.assert_running();
        match mishap {
            Mishap::Freeze => {
                member.node.freeze();
                sleep(step.length).await;
                return member.node.thaw();
            }
            Mishap::Terminate => member.terminate().await,
            Mishap::Kill => member.node.kill(),
            Mishap::Skew => {
                member.node.kill();
                clock::skew(&member.node, step.clock_ahead);
            }
        }
        sleep(step.length).await;
        revive(member).await;
    }

    async fn strike_worker(&self, mishap: Mishap, step: Step) {
        let (_turn, worker) = (self.worker_turns[step.target].lock().await, &self.workers[step.target]);
        match mishap {
            Mishap::Freeze => return worker.frozen_during(sleep(step.length)).await,
            Mishap::Terminate => worker.terminate().await,
            Mishap::Kill => worker.kill(),
            Mishap::Skew => {
                worker.kill();
                worker.skew(step.clock_ahead);
            }
        }
        sleep(step.length).await;
        worker.start().await;
    }

    async fn damage(&self, stretch: Stretch, damage: Damage, Step { target, length, .. }: Step) {
        let links: Vec<_> = match stretch {
            Stretch::NodeToDatabase => vec![&self.cluster.members[target].database],
            Stretch::WorkerToEveryNode => self.workers[target].links.iter().collect(),
            Stretch::EveryoneToNode => {
                self.workers.iter().map(|worker| &worker.links[target]).chain([&self.client_links[target]]).collect()
            }
        };
        match damage {
            Damage::Cut => links.into_iter().for_each(Link::cut),
            Damage::Forget => links.into_iter().for_each(Link::forget),
            Damage::BlackHole => {
                let _holes: Vec<_> = links.into_iter().map(Link::black_hole).collect();
                sleep(length).await;
            }
        }
    }

    /// Strikes whichever node commits such a transaction first.
    async fn ambush(&self, transaction: Transaction, moment: Moment, ambush: Ambush, step: Step) -> bool {
        let turn = self.trap_turn.lock().await;
        let traps = self.cluster.members.iter().map(|member| member.database.catch(transaction, moment));
        let Ok((Ok(caught), node, other_traps)) = timeout(AMBUSH_PATIENCE, select_all(traps)).await else {
            return false;
        };
        drop((other_traps, turn));
        match ambush {
            Ambush::Cut => drop(caught),
            Ambush::Stall => {
                sleep(step.length).await;
                caught.release();
            }
            Ambush::Kill => {
                let Ok(_turn) = self.node_turns[node].try_lock() else {
                    caught.release();
                    return false;
                };
                let member = &self.cluster.members[node];
                member.assert_running();
                member.node.kill();
                drop(caught);
                revive(member).await;
            }
        }
        true
    }

    async fn restart_database(&self, step: Step) {
        let database = self.database.lock().await;
        match step.fault {
            Fault::CrashDatabase => database.crash().await,
            _ => database.stop().await,
        }
        sleep(step.length).await;
        database.start().await;
    }

    async fn fail_over(&self) {
        let mut database = self.database.lock().await;
        let announce = |primary| match &self.pooler {
            Some((_, link)) => link.redirect(primary),
            None => self.cluster.members.iter().for_each(|member| member.database.redirect(primary)),
        };
        database.fail_over(announce).await;
    }
}

/// A node that loses its database in the middle of its start may exit, and is started again, as a supervisor would.
async fn revive(Member { node, .. }: &Member) {
    eventually(&format!("{} is back", node.name()), async || {
        if !node.is_running() {
            node.spawn();
        }
        node.http_status("/readyz").await == Some(200)
    })
    .await;
}
