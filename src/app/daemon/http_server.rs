//! Runs the daemon's HTTP server, and moves it when a reload changes its address.

use std::{net::SocketAddr, sync::Arc};

use anyhow::Result;
use tokio::{sync::watch, task::JoinHandle};

use crate::ui::web::{self, Site};

#[derive(Default)]
pub(super) struct HttpServer {
    /// `None` while the server is off.
    listening: Option<Listening>,
}

impl HttpServer {
    /// Serves `site` at `address`, or stops serving if that is `None`. After an error, the old site
    /// is served at the old address.
    pub async fn serve(&mut self, address: Option<SocketAddr>, site: Arc<Site>) -> Result<()> {
        if let Some(listening) = &self.listening
            && Some(listening.address) == address
        {
            listening.site.send_replace(site);
            return Ok(());
        }

        // The old address may overlap the new one, so it is given up first.
        let old = match self.listening.take() {
            Some(listening) => Some(listening.stop().await),
            None => None,
        };
        let Some(address) = address else {
            return Ok(());
        };
        match Listening::start(address, site).await {
            Ok(listening) => {
                self.listening = Some(listening);
                Ok(())
            }
            Err(error) => {
                if let Some(old) = old {
                    self.listening = Some(Listening::start(old.address, old.site).await?);
                }
                Err(error)
            }
        }
    }
}

/// The task that accepts connections at one address.
struct Listening {
    /// As the config gives it, so its port may be 0.
    address: SocketAddr,
    site: watch::Sender<Arc<Site>>,
    task: JoinHandle<()>,
}

/// What it takes to start listening again.
struct Stopped {
    address: SocketAddr,
    site: Arc<Site>,
}

impl Listening {
    async fn start(address: SocketAddr, site: Arc<Site>) -> Result<Self> {
        let listener = web::bind(address).await?;
        tracing::info!("listening on {}", listener.local_addr()?);
        let site = watch::Sender::new(site);
        let task = tokio::spawn(web::serve(listener, site.subscribe()));
        Ok(Self {
            address,
            site,
            task,
        })
    }

    async fn stop(self) -> Stopped {
        self.task.abort();
        // The address is free only once the task has ended.
        self.task.await.ok();
        Stopped {
            address: self.address,
            site: self.site.borrow().clone(),
        }
    }
}
