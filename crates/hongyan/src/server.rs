//! Accepts connections until told to stop, and then drains them.

use std::{io, net::SocketAddr, pin::pin, time::Duration};

use anyhow::Context;
use axum::Router;
use hongyan_engine::Engine;
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use crate::transport::{Shared, http, tcp};

/// How long calls in flight get to finish. It is under the ten seconds after which Docker kills.
const DRAIN: Duration = Duration::from_secs(8);
/// How long a connection may sit without sending a request. It is above the minute for which proxies keep one.
const HTTP_IDLE: Duration = Duration::from_secs(75);

pub struct Listeners {
    pub http: TcpListener,
    pub tcp: Option<TcpListener>,
}

impl Listeners {
    pub fn bind(http: SocketAddr, tcp: Option<SocketAddr>) -> anyhow::Result<Self> {
        let bind = |address| listen(address).with_context(|| format!("cannot listen on {address}"));
        Ok(Self { http: bind(http)?, tcp: tcp.map(bind).transpose()? })
    }
}

/// Serves until `shutdown` ends. Then calls in flight are answered, and sockets are closed with 4002.
pub async fn serve(engine: Engine, listeners: Listeners, shutdown: impl Future<Output = ()>) {
    let shared = Shared { engine, tasks: TaskTracker::new(), stopping: CancellationToken::new() };
    let routes = http::routes(shared.clone());
    let http = accept(Some(listeners.http), |stream| {
        shared.tasks.spawn(serve_http(stream, routes.clone(), shared.stopping.clone()));
    });
    let tcp = accept(listeners.tcp, |stream| tcp::spawn(stream, &shared));
    tokio::select! {
        () = shutdown => {}
        _ = async { tokio::join!(http, tcp) } => {}
    }

    shared.engine.stop();
    shared.stopping.cancel();
    shared.tasks.close();
    if tokio::time::timeout(DRAIN, shared.tasks.wait()).await.is_err() {
        tracing::warn!(connections = shared.tasks.len(), "some connections did not end in time");
    }
}

fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4()? } else { TcpSocket::new_v6()? };
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    // After a restart, every client comes back at once. The kernel lowers this to its own limit.
    socket.listen(65_535)
}

async fn accept(listener: Option<TcpListener>, handle: impl Fn(TcpStream)) {
    let Some(listener) = listener else { return };
    loop {
        match listener.accept().await {
            Ok((stream, _)) => {
                let _ = stream.set_nodelay(true);
                handle(stream);
            }
            Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => {}
            Err(error) => {
                tracing::warn!(%error, "cannot accept a connection");
                tokio::time::sleep(Duration::from_millis(200)).await;
            }
        }
    }
}

async fn serve_http(stream: TcpStream, routes: Router, stopping: CancellationToken) {
    let mut builder = hyper::server::conn::http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(HTTP_IDLE);
    let connection = builder.serve_connection(TokioIo::new(stream), TowerToHyperService::new(routes));
    let mut connection = pin!(connection.with_upgrades());
    if stopping.run_until_cancelled(connection.as_mut()).await.is_none() {
        connection.as_mut().graceful_shutdown();
        let _ = connection.await;
    }
}
