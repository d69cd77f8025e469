//! Connections: from the network, with or without TLS, and from within the process.

mod tls;

use std::{net::IpAddr, pin::pin, time::Duration};

use hyper_util::{
    rt::{TokioExecutor, TokioIo, TokioTimer},
    server::conn::auto,
    service::TowerToHyperService,
};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::TcpListener,
    sync::Notify,
};
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use tonic::transport::{Channel, Endpoint};
use tower::ServiceExt;

pub use self::tls::{Tls, TlsFiles};
use crate::routes::Routers;

/// For the handshake, and again for the first request.
const SPEAK_WITHIN: Duration = Duration::from_secs(10);
const BETWEEN_PINGS: Duration = Duration::from_secs(30);
const BETWEEN_RELOADS: Duration = Duration::from_secs(1);
const AFTER_REFUSED_ACCEPT: Duration = Duration::from_millis(100);
const STREAMS_PER_CONNECTION: u32 = 1_000;
const PIPE_BYTES: usize = 64 * 1024;

/// `None` within the process.
#[derive(Clone, Copy, Debug)]
pub struct Peer(pub Option<IpAddr>);

#[derive(Clone)]
pub struct Connections {
    routers: Routers,
    closing: CancellationToken,
    tasks: TaskTracker,
}

impl Connections {
    pub fn new(routers: Routers) -> Self {
        Self { routers, closing: CancellationToken::new(), tasks: TaskTracker::new() }
    }

    /// Goes on until it is dropped.
    pub async fn accept(self, listener: TcpListener, mut tls: Option<Tls>) {
        let mut reloads = tokio::time::interval(BETWEEN_RELOADS);
        loop {
            let accepted = tokio::select! {
                accepted = listener.accept() => accepted,
                _ = reloads.tick(), if tls.is_some() => {
                    tls.iter_mut().for_each(Tls::reload);
                    continue;
                }
            };
            let Ok((socket, address)) =
                accepted.inspect_err(|error| tracing::warn!(%error, "cannot accept a connection"))
            else {
                tokio::time::sleep(AFTER_REFUSED_ACCEPT).await;
                continue;
            };
            let _ = socket.set_nodelay(true);
            let (connections, peer) = (self.clone(), Peer(Some(address.ip())));
            let handshake = match &tls {
                Some(tls) => tokio::time::timeout(SPEAK_WITHIN, tls.acceptor.accept(socket)),
                None => {
                    self.tasks.spawn(connections.serve(socket, peer, true));
                    continue;
                }
            };
            let is_mutual = tls.as_ref().is_some_and(Tls::is_mutual);
            tokio::spawn(async move {
                match handshake.await.map_err(std::io::Error::from).flatten() {
                    Ok(stream) => {
                        let is_welcome = !is_mutual || stream.get_ref().1.peer_certificates().is_some();
                        connections.tasks.clone().spawn(connections.serve(stream, peer, is_welcome));
                    }
                    Err(error) => tracing::debug!(%error, %address, "a TLS handshake failed"),
                }
            });
        }
    }

    /// It passes the same checks as any other, and needs no certificate.
    pub fn channel(&self) -> Channel {
        let connections = self.clone();
        let connect = tower::service_fn(move |_| {
            let (near, far) = tokio::io::duplex(PIPE_BYTES);
            connections.tasks.spawn(connections.clone().serve(far, Peer(None), true));
            std::future::ready(Ok::<_, std::io::Error>(TokioIo::new(near)))
        });
        Endpoint::from_static("http://in-process").connect_with_connector_lazy(connect)
    }

    /// Lets the calls in progress finish.
    pub async fn close(&self) {
        self.closing.cancel();
        self.tasks.close();
        self.tasks.wait().await;
    }

    async fn serve(self, stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static, peer: Peer, is_welcome: bool) {
        let spoke = std::sync::Arc::new(Notify::new());
        let heard = spoke.clone();
        let router = if is_welcome { self.routers.all } else { self.routers.health_only };
        let service = router.map_request(move |mut request: http::Request<_>| {
            heard.notify_one();
            request.extensions_mut().insert(peer);
            request
        });
        let mut builder = auto::Builder::new(TokioExecutor::new());
        builder.http1().timer(TokioTimer::new());
        builder
            .http2()
            .timer(TokioTimer::new())
            .keep_alive_interval(BETWEEN_PINGS)
            .max_concurrent_streams(STREAMS_PER_CONNECTION);
        let mut connection = pin!(builder.serve_connection(TokioIo::new(stream), TowerToHyperService::new(service)));
        let silence = async {
            if tokio::time::timeout(SPEAK_WITHIN, spoke.notified()).await.is_ok() {
                std::future::pending::<()>().await;
            }
        };
        tokio::select! {
            _ = connection.as_mut() => {}
            () = silence => {
                connection.as_mut().graceful_shutdown();
                let _ = tokio::time::timeout(SPEAK_WITHIN, connection).await;
            }
            () = self.closing.cancelled() => {
                connection.as_mut().graceful_shutdown();
                let _ = connection.await;
            }
        }
    }
}
