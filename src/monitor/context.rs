//! What all the fabrics of one process share.

use std::{env, path::PathBuf, sync::Arc};

use parking_lot::Mutex;

use crate::{
    config::{Config, Inputs},
    files::Watched,
    host::{Host, Inventory, inventory},
    parse::NameMap,
    store::State,
    sweep::{MKeys, SessionOptions},
};

#[derive(Clone)]
pub(crate) struct Context {
    pub host: Arc<dyn Host>,
    pub config: Arc<Config>,
    pub state: Arc<Mutex<State>>,
    pub names: Arc<Watched<NameMap>>,
    pub keys: Arc<Watched<MKeys>>,
    /// Where the locks on resetting are. It must be the same for every ibmon on the host.
    pub lock_dir: PathBuf,
    /// Who we are, to someone who finds a lock taken.
    pub role: &'static str,
}

impl Context {
    pub fn new(
        host: Arc<dyn Host>,
        config: Config,
        inputs: Inputs,
        state: State,
        role: &'static str,
    ) -> Self {
        Self {
            host,
            config: Arc::new(config),
            state: Arc::new(Mutex::new(state)),
            names: Arc::new(inputs.names),
            keys: Arc::new(inputs.keys),
            lock_dir: env::var_os("IBMON_LOCK_DIR").map_or_else(|| "/run/lock".into(), PathBuf::from),
            role,
        }
    }

    pub fn reconfigured(&self, config: Config, inputs: Inputs) -> Self {
        self.state.lock().forget_after = config.state.forget_after.0;
        Self {
            config: Arc::new(config),
            names: Arc::new(inputs.names),
            keys: Arc::new(inputs.keys),
            ..self.clone()
        }
    }

    pub fn inventory(&self) -> Inventory {
        inventory(&self.host.adapters(), &self.config.port_filter())
    }

    pub(super) fn session_options(&self) -> SessionOptions {
        SessionOptions {
            engine: self.config.mad.engine(),
            addressing: self.config.mad.addressing(),
            keys: self.keys.get(),
        }
    }
}
