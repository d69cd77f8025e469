//! A way to the database that takes time, as one to another region does.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use reqwest::Url;
use tokio::{
    io::{self, AsyncReadExt, AsyncWriteExt},
    net::{
        TcpListener, TcpStream,
        tcp::{OwnedReadHalf, OwnedWriteHalf},
    },
    sync::mpsc,
    task::{JoinSet, spawn_blocking},
};

const POSTGRES_PORT: u16 = 5432;
const MYSQL_PORT: u16 = 3306;
const CHUNK_BYTES: usize = 64 * 1024;
const CHUNKS_UNDER_WAY: usize = 256;

pub struct Relay {
    /// The database's URL, by way of the relay.
    pub url: String,
    listener: TcpListener,
    upstream: String,
    one_way: Duration,
}

impl Relay {
    pub async fn to(database: &str, round_trip: Duration) -> Result<Self> {
        let mut url = Url::parse(database)?;
        let bypasses = url.query_pairs().any(|(name, _)| ["host", "hostaddr", "port", "socket"].contains(&&*name));
        let checks_name = url.query_pairs().any(|(_, value)| value == "verify-full" || value == "VERIFY_IDENTITY");
        // A host that is percent-encoded is the folder of a Unix socket.
        let Some(host) = url.host_str().filter(|host| !host.starts_with('%') && !bypasses && !checks_name) else {
            bail!(
                "delaying the database takes a URL of the form postgres://HOST or mysql://HOST that does not verify its name"
            );
        };
        let usual_port = if url.scheme() == "mysql" { MYSQL_PORT } else { POSTGRES_PORT };
        let upstream = format!("{host}:{}", url.port().unwrap_or(usual_port));
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        url.set_host(Some("127.0.0.1"))?;
        url.set_port(Some(listener.local_addr()?.port())).map_err(|()| anyhow::anyhow!("the URL takes no port"))?;
        Ok(Self { url: url.into(), listener, upstream, one_way: round_trip / 2 })
    }

    /// Goes on until it is dropped.
    pub async fn run(self) {
        let mut connections = JoinSet::new();
        while let Ok((near, _)) = self.listener.accept().await {
            connections.spawn(join(near, self.upstream.clone(), self.one_way));
        }
    }
}

async fn join(near: TcpStream, upstream: String, delay: Duration) -> io::Result<()> {
    let far = TcpStream::connect(upstream).await?;
    near.set_nodelay(true)?;
    far.set_nodelay(true)?;
    let (from_near, to_near) = near.into_split();
    let (from_far, to_far) = far.into_split();
    tokio::try_join!(carry(from_near, to_far, delay), carry(from_far, to_near, delay)).map(drop)
}

/// It reads on while earlier chunks wait, so the delay does not limit the rate.
async fn carry(mut from: OwnedReadHalf, mut to: OwnedWriteHalf, delay: Duration) -> io::Result<()> {
    let (sender, mut under_way) = mpsc::channel::<(Instant, Vec<u8>)>(CHUNKS_UNDER_WAY);
    let reading = async move {
        let mut buffer = vec![0; CHUNK_BYTES];
        loop {
            let length = from.read(&mut buffer).await?;
            if length == 0 || sender.send((Instant::now() + delay, buffer[..length].to_vec())).await.is_err() {
                return Ok(());
            }
        }
    };
    let writing = async move {
        while let Some((arrives_at, chunk)) = under_way.recv().await {
            // The runtime's timers would round up to a millisecond.
            let wait = arrives_at.saturating_duration_since(Instant::now());
            if !wait.is_zero() {
                spawn_blocking(move || std::thread::sleep(wait)).await?;
            }
            to.write_all(&chunk).await?;
        }
        to.shutdown().await
    };
    tokio::try_join!(reading, writing).map(drop)
}
