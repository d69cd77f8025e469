//! A `horolog serve` process.

use std::net::SocketAddr;
use std::ops::Deref;
use std::sync::Arc;
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio::time::timeout;

use super::{Port, Process, eventually};

/// A node, which keeps its address across restarts. It has every method of [`Process`].
#[derive(Clone)]
pub struct Node {
    process: Process,
    port: Arc<Port>,
}

impl Node {
    pub(super) fn new(process: Process) -> Self {
        let port = Arc::new(Port::reserve());
        process.env("HOROLOG_LISTEN", port.address().to_string());
        Self { process, port }
    }

    pub fn address(&self) -> SocketAddr {
        self.port.address()
    }

    /// As `HOROLOG_SERVER` takes it.
    pub fn url(&self) -> String {
        format!("http://{}", self.address())
    }

    /// Starts the node, again or for the first time, and waits until it is ready.
    pub async fn start(&self) {
        self.spawn();
        self.ready().await;
    }

    /// Waits until `/readyz` answers 200.
    pub async fn ready(&self) {
        eventually(&format!("{} is ready", self.name()), async || {
            assert_eq!(self.exit_status(), None, "{} exited instead of serving", self.name());
            self.http_status("/readyz").await == Some(200)
        })
        .await;
    }

    /// The page that Prometheus reads.
    pub async fn metrics(&self, token: &str) -> String {
        let reply = http().get(format!("{}/metrics", self.url())).bearer_auth(token).send().await.unwrap();
        reply.error_for_status().unwrap().text().await.unwrap()
    }

    /// The status of a plain HTTP GET, or `None` if there is no answer.
    pub async fn http_status(&self, path: &str) -> Option<u16> {
        let exchange = async {
            let mut stream = TcpStream::connect(self.address()).await.ok()?;
            let request = format!("GET {path} HTTP/1.1\r\nHost: {}\r\nConnection: close\r\n\r\n", self.address());
            stream.write_all(request.as_bytes()).await.ok()?;
            let status_line = BufReader::new(stream).lines().next_line().await.ok()??;
            status_line.split(' ').nth(1)?.parse().ok()
        };
        timeout(Duration::from_secs(10), exchange).await.ok()?
    }
}

impl Deref for Node {
    type Target = Process;

    fn deref(&self) -> &Process {
        &self.process
    }
}

/// Like Kubernetes's probes, it takes any certificate. It follows no redirect.
pub fn http() -> reqwest::Client {
    #[allow(deprecated, reason = "as in the binary")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let client = reqwest::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none());
    client.tls_danger_accept_invalid_certs(true).build().unwrap()
}
