//! What all the fabrics of one process share.

use std::{collections::BTreeMap, env, path::PathBuf, sync::Arc};

use parking_lot::Mutex;

use crate::{
    analysis::{
        check::{Checker, Settings},
        plan::Shard,
    },
    app::config::{Config, Inputs},
    collect::{MKeys, SessionOptions},
    input::{files::Watched, parse::NameMap},
    mad::host::{Host, Inventory, PortFilter, inventory},
    state::State,
};

#[derive(Clone)]
pub(crate) struct Context {
    pub host: Arc<dyn Host>,
    pub config: Arc<Config>,
    pub state: Arc<Mutex<State>>,
    pub names: Arc<Watched<NameMap>>,
    pub keys: Arc<Watched<MKeys>>,
    /// Shared with the sweeps that are running, so that a reload reaches them.
    pub checks: Arc<Mutex<Arc<Settings>>>,
    /// By fabric. They outlast a sweep that is started again.
    pub checkers: Arc<Mutex<BTreeMap<String, Checker>>>,
    pub shard: Option<Arc<Shard>>,
    /// Where the locks on resetting are. It must be the same for every ibmon on the host.
    pub lock_dir: PathBuf,
    /// Who we are, to someone who finds a lock taken.
    pub role: &'static str,
    /// A sweep of every port follows at once, so the first discovery may read on its way.
    pub will_read_every_port: bool,
}

impl Context {
    pub fn new(
        host: Arc<dyn Host>,
        config: Config,
        inputs: Inputs,
        mut state: State,
        role: &'static str,
    ) -> Self {
        state.keep_events = config.state.keep_events.0;
        Self {
            host,
            checks: Arc::new(Mutex::new(Arc::new(inputs.checks))),
            checkers: Arc::default(),
            config: Arc::new(config),
            state: Arc::new(Mutex::new(state)),
            names: Arc::new(inputs.names),
            keys: Arc::new(inputs.keys),
            shard: inputs.shard.map(Arc::new),
            lock_dir: env::var_os("IBMON_LOCK_DIR")
                .map_or_else(|| "/run/lock".into(), PathBuf::from),
            role,
            will_read_every_port: false,
        }
    }

    pub fn reconfigured(&self, config: Config, inputs: Inputs) -> Self {
        let mut state = self.state.lock();
        (state.forget_after, state.keep_events) =
            (config.state.forget_after.0, config.state.keep_events.0);
        *self.checks.lock() = Arc::new(inputs.checks);
        Self {
            config: Arc::new(config),
            names: Arc::new(inputs.names),
            keys: Arc::new(inputs.keys),
            shard: inputs.shard.map(Arc::new),
            ..self.clone()
        }
    }

    pub fn inventory(&self) -> Inventory {
        let filter = self.config.port_filter();
        let exclusions = PortFilter {
            include: Vec::new(),
            ..filter.clone()
        };
        let mut inventory = inventory(
            &self.host.adapters(&|name| !exclusions.admits_device(name)),
            &filter,
        );
        // After an adapter was replaced, only a discovery can tell which port is on the plan's fabric.
        if let Some(shard) = self
            .shard
            .as_ref()
            .filter(|shard| inventory.usable.iter().any(|port| shard.knows(port.guid)))
        {
            let others = inventory
                .usable
                .extract_if(.., |port| !shard.knows(port.guid));
            inventory.skipped.extend(
                others.map(|port| (port.source.to_string(), "is not in the plan".to_owned())),
            );
        }
        inventory
    }

    /// Whether any port can be opened. It sends nothing.
    pub fn check_access(&self) -> Result<(), String> {
        let inventory = self.inventory();
        let tries = inventory.usable.iter().map(|port| {
            self.host
                .open(port, self.config.mad.addressing())
                .map(drop)
                .map_err(|error| format!("cannot use {}: {error}", port.source))
        });
        tries
            .reduce(Result::or)
            .unwrap_or_else(|| Err(inventory.why_nothing_is_usable(&self.config.port_filter())))
    }

    pub(super) fn session_options(&self) -> SessionOptions {
        SessionOptions {
            engine: self.config.mad.engine(),
            addressing: self.config.mad.addressing(),
            keys: self.keys.get(),
        }
    }
}
