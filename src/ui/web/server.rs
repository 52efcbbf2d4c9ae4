//! Accepting connections, within limits on how many and how slow.

use std::{net::SocketAddr, sync::Arc, time::Duration};

use anyhow::{Context, Result, anyhow, ensure};
use axum::Router;
use hyper::server::conn::http1;
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::{TcpListener, TcpStream},
    sync::watch,
    task::JoinSet,
    time::{sleep, timeout},
};
use tokio_io_timeout::TimeoutStream;
use tokio_rustls::{
    TlsAcceptor,
    rustls::{
        ServerConfig,
        crypto::ring,
        pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    },
};

use super::{Feed, auth::Doorkeeper, routes::router};
use crate::{input::files::read_text, ui::web::HttpConfig};

/// In client timeouts: how long a client that reads a trickle may hold a response.
const LONGEST_RESPONSE: u32 = 12;
const LONGEST_REQUEST_HEAD: usize = 16 << 10;

/// Everything about the server that a reload can change, but for its address.
pub(crate) struct Site {
    router: Router,
    tls: Option<TlsAcceptor>,
    max_connections: usize,
    patience: Duration,
}

impl Site {
    pub fn new(feed: Feed) -> Result<Self> {
        let config = feed.http.clone();
        Ok(Self {
            router: router(feed, Doorkeeper::load(&config)?),
            tls: tls_acceptor(&config)?,
            max_connections: config.max_connections.0 as usize,
            patience: config.client_timeout.0,
        })
    }
}

fn tls_acceptor(config: &HttpConfig) -> Result<Option<TlsAcceptor>> {
    let Some((cert_file, key_file)) = config
        .tls_cert_file
        .as_ref()
        .zip(config.tls_key_file.as_ref())
    else {
        return Ok(None);
    };
    let chain: Vec<_> = CertificateDer::pem_slice_iter(read_text(cert_file, 1)?.as_bytes())
        .collect::<Result<_, _>>()
        .unwrap_or_default();
    ensure!(
        !chain.is_empty(),
        "{} holds no certificate in PEM format",
        cert_file.display()
    );
    // The parser's own error could quote the key.
    let key = PrivateKeyDer::from_pem_slice(read_text(key_file, 1)?.as_bytes()).map_err(|_| {
        anyhow!(
            "{} holds no unencrypted private key in PEM format",
            key_file.display()
        )
    })?;
    #[expect(
        deprecated,
        reason = "the post-quantum provider would add a large C library to every build"
    )]
    let server = ServerConfig::builder_with_provider(ring::default_provider().into())
        .with_safe_default_protocol_versions()?;
    let server = server.with_no_client_auth().with_single_cert(chain, key);
    let server = server.with_context(|| {
        format!(
            "cannot use {} with {}",
            cert_file.display(),
            key_file.display()
        )
    })?;
    Ok(Some(Arc::new(server).into()))
}

pub(crate) async fn bind(address: SocketAddr) -> Result<TcpListener> {
    TcpListener::bind(address).await.map_err(|error| {
        anyhow!("cannot listen on {address}: {error}; choose another address with --listen")
    })
}

/// Serves until it is dropped, which closes its connections too.
pub(crate) async fn serve(listener: TcpListener, sites: watch::Receiver<Arc<Site>>) {
    let mut connections = JoinSet::new();
    loop {
        while connections.try_join_next().is_some() {}
        // Further clients wait in the kernel's queue.
        if connections.len() >= sites.borrow().max_connections {
            connections.join_next().await;
            continue;
        }
        match listener.accept().await {
            Ok((stream, _)) => drop(connections.spawn(greet(stream, sites.clone()))),
            // Such as no descriptor to spare, which an immediate retry would spin on.
            Err(_) => sleep(Duration::from_millis(100)).await,
        }
    }
}

async fn greet(stream: TcpStream, mut sites: watch::Receiver<Arc<Site>>) {
    let site = sites.borrow_and_update().clone();
    stream.set_nodelay(true).ok();
    let mut stream = TimeoutStream::new(stream);
    stream.set_write_timeout(Some(site.patience));
    let stream = Box::pin(stream);
    match &site.tls {
        None => converse(stream, &site, sites).await,
        Some(tls) => {
            if let Ok(Ok(stream)) = timeout(site.patience, tls.accept(stream)).await {
                converse(stream, &site, sites).await;
            }
        }
    }
}

async fn converse(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    site: &Site,
    mut sites: watch::Receiver<Arc<Site>>,
) {
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new())
        .header_read_timeout(site.patience)
        .max_buf_size(LONGEST_REQUEST_HEAD);
    let mut connection = std::pin::pin!(http.serve_connection(
        TokioIo::new(stream),
        TowerToHyperService::new(site.router.clone())
    ));
    // A connection is kept only for a while, and not past a reload, which may have changed the password.
    tokio::select! {
        _ = &mut connection => return,
        _ = sleep(site.patience * LONGEST_RESPONSE) => {}
        _ = sites.changed() => {}
    }
    // Its first request may still be on its way.
    if timeout(Duration::from_secs(1), &mut connection)
        .await
        .is_ok()
    {
        return;
    }
    connection.as_mut().graceful_shutdown();
    timeout(site.patience * LONGEST_RESPONSE, connection)
        .await
        .ok();
}
