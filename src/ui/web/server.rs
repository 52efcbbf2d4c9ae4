//! Accepting connections, within limits on how many there are and how slow they may be.

use std::{convert::Infallible, net::SocketAddr, pin::pin, sync::Arc, time::Duration};

use anyhow::{Result, anyhow};
use axum::{Router, body::Body, response::Response};
use http_body_util::BodyExt;
use hyper::{
    server::conn::http1,
    service::{Service, service_fn},
};
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::{TcpListener, TcpStream},
    sync::watch,
    time::{sleep, timeout},
};
use tokio_io_timeout::TimeoutStream;
use tokio_rustls::TlsAcceptor;

use super::{
    auth::Credentials,
    connections::{Activity, Answering, Connections},
    routes::{Feed, Routers, routers},
    sockets::Purpose,
    tls,
};

/// In client timeouts: how long a connection is kept alive, and then how long a client that reads a
/// trickle may hold its last response.
const CONNECTION_LIFETIME: u32 = 12;
const LONGEST_REQUEST_HEAD_BYTES: usize = 16 << 10;
/// How long a connection that is to be closed waits for a first request that may be on its way.
const FIRST_REQUEST_GRACE: Duration = Duration::from_secs(1);
const ACCEPT_RETRY_DELAY: Duration = Duration::from_millis(100);

/// Everything about the server that a reload can change, but for its address.
pub(crate) struct Site {
    routers: Routers,
    /// Whether its questions need no credentials.
    pub is_open_to_all: bool,
    tls: Option<TlsAcceptor>,
    max_connections: usize,
    client_timeout: Duration,
}

impl Site {
    /// Reads the files of credentials and TLS that the config names.
    pub fn new(feed: Feed) -> Result<Self> {
        let config = &feed.http;
        let credentials = Credentials::load(config)?;
        Ok(Self {
            tls: tls::acceptor(config)?,
            max_connections: config.max_connections.get() as usize,
            client_timeout: config.client_timeout.get(),
            is_open_to_all: credentials.is_open_to_all(),
            routers: routers(feed, credentials),
        })
    }
}

pub(crate) async fn bind(address: SocketAddr) -> Result<TcpListener> {
    TcpListener::bind(address).await.map_err(|error| {
        anyhow!("cannot listen on {address}: {error}; choose another address with --listen")
    })
}

/// Serves the newest of `sites` until this is dropped, which closes its connections too.
pub(crate) async fn serve(listener: TcpListener, sites: watch::Receiver<Arc<Site>>) {
    let accept = || async { Ok(listener.accept().await?.0) };
    let serve = |stream, activity| serve_connection(stream, activity, sites.clone());
    accept_all(accept, serve, &sites).await;
}

/// The same, for one of the sockets of this host.
pub(crate) async fn serve_socket(
    listener: tokio::net::UnixListener,
    purpose: Purpose,
    sites: watch::Receiver<Arc<Site>>,
) {
    let accept = || async { Ok(listener.accept().await?.0) };
    let serve = |stream, activity| serve_local_connection(stream, activity, purpose, sites.clone());
    accept_all(accept, serve, &sites).await;
}

/// While one client waits for room, further ones wait in the kernel's queue.
async fn accept_all<Stream, Accepted, Task>(
    accept: impl Fn() -> Accepted,
    serve: impl Fn(Stream, Activity) -> Task,
    sites: &watch::Receiver<Arc<Site>>,
) where
    Accepted: Future<Output = std::io::Result<Stream>>,
    Task: Future<Output = ()> + Send + 'static,
{
    let mut connections = Connections::default();
    loop {
        match accept().await {
            Ok(stream) => {
                let limit = sites.borrow().max_connections;
                connections
                    .add(limit, |activity| serve(stream, activity))
                    .await;
            }
            // Such as no descriptor to spare, which an immediate retry would spin on.
            Err(_) => sleep(ACCEPT_RETRY_DELAY).await,
        }
    }
}

/// Sets the socket up, and does the TLS handshake if there is to be one.
async fn serve_connection(
    stream: TcpStream,
    activity: Activity,
    mut sites: watch::Receiver<Arc<Site>>,
) {
    let site = sites.borrow_and_update().clone();
    stream.set_nodelay(true).ok();
    let mut stream = TimeoutStream::new(stream);
    stream.set_write_timeout(Some(site.client_timeout));
    let stream = Box::pin(stream);
    match &site.tls {
        None => serve_requests(stream, activity, &site.routers.network, &site, sites).await,
        Some(tls) => {
            if let Ok(Ok(stream)) = timeout(site.client_timeout, tls.accept(stream)).await {
                serve_requests(stream, activity, &site.routers.network, &site, sites).await;
            }
        }
    }
}

async fn serve_local_connection(
    stream: tokio::net::UnixStream,
    activity: Activity,
    purpose: Purpose,
    mut sites: watch::Receiver<Arc<Site>>,
) {
    let site = sites.borrow_and_update().clone();
    let mut stream = TimeoutStream::new(stream);
    stream.set_write_timeout(Some(site.client_timeout));
    let router = match purpose {
        Purpose::Questions => &site.routers.questions,
        Purpose::Changes => &site.routers.changes,
    };
    serve_requests(Box::pin(stream), activity, router, &site, sites).await;
}

async fn serve_requests(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    activity: Activity,
    router: &Router,
    site: &Site,
    mut sites: watch::Receiver<Arc<Site>>,
) {
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new())
        .header_read_timeout(site.client_timeout)
        .max_buf_size(LONGEST_REQUEST_HEAD_BYTES);
    let routes = TowerToHyperService::new(router.clone());
    let service = service_fn(|request| until_sent(routes.call(request), activity.answer()));
    let mut connection = pin!(http.serve_connection(TokioIo::new(stream), service));

    // It is kept only for a while, and not past a reload, which may have changed the password.
    let lifetime = site.client_timeout * CONNECTION_LIFETIME;
    tokio::select! {
        _ = &mut connection => return,
        _ = sleep(lifetime) => {}
        _ = sites.changed() => {}
    }

    let has_ended = timeout(FIRST_REQUEST_GRACE, &mut connection).await.is_ok();
    if !has_ended {
        connection.as_mut().graceful_shutdown();
        timeout(lifetime, connection).await.ok();
    }
}

/// The body keeps `answering` alive, since it may be written for a long time.
async fn until_sent(
    response: impl Future<Output = Result<Response, Infallible>>,
    answering: Answering,
) -> Result<Response, Infallible> {
    let keep = move |error| {
        let _kept = &answering;
        error
    };
    Ok(response.await?.map(|body| Body::new(body.map_err(keep))))
}
