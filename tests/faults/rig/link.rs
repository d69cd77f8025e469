//! A TCP proxy that fails on demand.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex};
use std::{future, io};

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{oneshot, watch};
use tokio::task::JoinSet;
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;

use super::wire::{PING, Transaction, Wire};
use crate::harness::{PATIENCE, eventually};

/// The network between two processes.
pub struct Link {
    address: SocketAddr,
    shared: Arc<Shared>,
    _accepting: AbortOnDropHandle<()>,
}

struct Shared {
    upstream: Mutex<SocketAddr>,
    conditions: watch::Sender<Conditions>,
    trap: Mutex<Option<Trap>>,
    pings_to_swallow: Mutex<usize>,
}

#[derive(Clone, Copy, Default)]
struct Conditions {
    black_holes: usize,
    /// A connection ends when this count changes.
    cuts: u64,
    /// A connection falls silent for good when this count changes.
    forgettings: u64,
}

/// Where a [`Link`] to a database stops a transaction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    /// The node has sent `COMMIT`, and the database has not received it.
    BeforeCommit,
    /// The database has committed, and the node has not heard.
    AfterCommit,
}

struct Trap {
    transaction: Transaction,
    moment: Moment,
    sprung: oneshot::Sender<Caught>,
}

/// A connection that is held at a commit. Dropping this cuts it.
pub struct Caught(oneshot::Sender<()>);

impl Caught {
    pub fn release(self) {
        let _ = self.0.send(());
    }
}

/// Waits until a trap has caught its transaction.
pub async fn sprung(trap: oneshot::Receiver<Caught>) -> Caught {
    timeout(PATIENCE, trap).await.expect("the node to commit such a transaction").unwrap()
}

/// While this lives, the link accepts connections and delivers nothing. Afterwards it delivers all of it, late.
pub struct BlackHole(Arc<Shared>);

impl Drop for BlackHole {
    fn drop(&mut self) {
        self.0.conditions.send_modify(|conditions| conditions.black_holes -= 1);
    }
}

impl Link {
    pub fn to(upstream: SocketAddr) -> Self {
        let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        listener.set_nonblocking(true).unwrap();
        let address = listener.local_addr().unwrap();
        let shared = Arc::new(Shared {
            upstream: upstream.into(),
            conditions: watch::Sender::default(),
            trap: Mutex::default(),
            pings_to_swallow: Mutex::default(),
        });
        let accepting = tokio::spawn(accept(TcpListener::from_std(listener).unwrap(), shared.clone()));
        Self { address, shared, _accepting: AbortOnDropHandle::new(accepting) }
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Links to nodes, as `HOROLOG_SERVER` takes them.
    pub fn servers<'a>(links: impl IntoIterator<Item = &'a Self>) -> String {
        links.into_iter().map(|link| format!("http://{}", link.address)).collect::<Vec<_>>().join(",")
    }

    /// Sends new connections elsewhere.
    pub fn redirect(&self, upstream: SocketAddr) {
        *self.shared.upstream.lock().unwrap() = upstream;
    }

    /// Closes every connection. New ones work.
    pub fn cut(&self) {
        self.shared.conditions.send_modify(|conditions| conditions.cuts += 1);
    }

    /// Silences every connection without telling either end, as a firewall that lost its table does. New ones work.
    pub fn forget(&self) {
        self.shared.conditions.send_modify(|conditions| conditions.forgettings += 1);
    }

    pub fn black_hole(&self) -> BlackHole {
        self.shared.conditions.send_modify(|conditions| conditions.black_holes += 1);
        BlackHole(self.shared.clone())
    }

    /// Silences for good each of the next connections on which the node's pool pings PostgreSQL, and waits for the last.
    pub async fn swallow_pings(&self, count: usize) {
        *self.shared.pings_to_swallow.lock().unwrap() = count;
        eventually("so many pings were sent", async || *self.shared.pings_to_swallow.lock().unwrap() == 0).await;
    }

    /// Holds the next such transaction. The trap is set at once, and dropping the receiver removes it.
    pub fn catch(&self, transaction: Transaction, moment: Moment) -> oneshot::Receiver<Caught> {
        let (sprung, caught) = oneshot::channel();
        *self.shared.trap.lock().unwrap() = Some(Trap { transaction, moment, sprung });
        caught
    }
}

impl Shared {
    fn swallows_a_ping(&self) -> bool {
        let mut left = self.pings_to_swallow.lock().unwrap();
        let swallows = *left > 0;
        *left = left.saturating_sub(1);
        swallows
    }
}

async fn accept(listener: TcpListener, shared: Arc<Shared>) {
    let mut connections = JoinSet::new();
    loop {
        let (client, _) = listener.accept().await.unwrap();
        while connections.try_join_next().is_some() {}
        let shared = shared.clone();
        connections.spawn(async move {
            let mut conditions = shared.conditions.subscribe();
            let at_birth = *conditions.borrow();
            tokio::select! {
                _ = relay(client, &shared, at_birth) => {}
                _ = conditions.wait_for(|now| now.cuts != at_birth.cuts) => {}
            }
        });
    }
}

async fn relay(mut client: TcpStream, shared: &Shared, at_birth: Conditions) -> io::Result<()> {
    let passable = async || {
        let mut conditions = shared.conditions.subscribe();
        let now = *conditions.wait_for(|now| now.black_holes == 0).await.unwrap();
        if now.forgettings != at_birth.forgettings {
            future::pending::<()>().await;
        }
    };
    passable().await;
    let upstream = *shared.upstream.lock().unwrap();
    let mut server = TcpStream::connect(upstream).await?;
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;

    let mut wire = Wire::default();
    let mut trap = None;
    let (mut request, mut reply) = (vec![0; 1 << 16], vec![0; 1 << 16]);
    loop {
        // An error counts as the end of the stream, so that a black hole swallows that too.
        let (to_server, length) = tokio::select! {
            read = client.read(&mut request) => (true, read.unwrap_or(0)),
            read = server.read(&mut reply) => (false, read.unwrap_or(0)),
        };
        // A commit that a black hole delivers late may be from a connection that has ended, so a newer trap ignores it.
        let trap_was_set = shared.trap.lock().unwrap().is_some();
        passable().await;
        if length == 0 {
            return Ok(());
        }
        if to_server && request[..length] == PING && shared.swallows_a_ping() {
            future::pending::<()>().await;
        }
        if to_server && let Some(committing) = wire.follow(&request[..length]) {
            trap = shared.trap.lock().unwrap().take_if(|trap| trap_was_set && trap.transaction == committing);
        }
        let moment = if to_server { Moment::BeforeCommit } else { Moment::AfterCommit };
        if let Some(trap) = trap.take_if(|trap| trap.moment == moment) {
            let (release, released) = oneshot::channel();
            if trap.sprung.send(Caught(release)).is_ok() && released.await.is_err() {
                return Ok(());
            }
        }
        match to_server {
            true => server.write_all(&request[..length]).await?,
            false => client.write_all(&reply[..length]).await?,
        }
    }
}
