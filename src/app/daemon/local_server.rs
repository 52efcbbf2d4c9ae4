//! Serves the daemon's Unix sockets, by which the commands on this host reach it.

use std::{path::PathBuf, sync::Arc};

use anyhow::Result;
use tokio::sync::watch;

use crate::ui::web::{self, Purpose, Site, Sockets};

pub(super) struct LocalServer {
    sockets: Sockets,
    state_dir: PathBuf,
    site: watch::Sender<Arc<Site>>,
}

impl LocalServer {
    /// A shard has only part of each answer, so it takes no questions.
    pub fn start(state_dir: PathBuf, site: Arc<Site>, is_shard: bool) -> Result<Self> {
        let server = Self {
            sockets: Sockets::create(&state_dir)?,
            state_dir,
            site: watch::Sender::new(site.clone()),
        };
        let questions = (!is_shard).then_some(Purpose::Questions);
        for purpose in questions.into_iter().chain([Purpose::Changes]) {
            let listener = server.sockets.listen(purpose, &server.state_dir)?;
            tokio::spawn(web::serve_socket(
                listener,
                purpose,
                server.site.subscribe(),
            ));
        }
        server.serve(site);
        Ok(server)
    }

    /// Whoever would need credentials over HTTP needs the right to the state directory here.
    pub fn serve(&self, site: Arc<Site>) {
        let admitted = if site.is_open_to_all {
            self.sockets.admit_everyone(Purpose::Questions)
        } else {
            self.sockets
                .admit_writers_of(Purpose::Questions, &self.state_dir)
        };
        if admitted.is_err() {
            self.sockets.remove(Purpose::Questions);
        }
        self.site.send_replace(site);
    }
}

impl Drop for LocalServer {
    fn drop(&mut self) {
        self.sockets.remove(Purpose::Questions);
        self.sockets.remove(Purpose::Changes);
    }
}
