//! What all the fabrics of one process share: the host, the config, its files and the state.

use std::{collections::BTreeMap, env, path::PathBuf, sync::Arc};

use parking_lot::Mutex;

use super::{Drains, Jobs};
use crate::{
    app::config::{Checks, Config, Inputs},
    collect::{AuditOptions, MKeys, PhyOptions, SessionOptions, TableScope},
    input::{files::Watched, parse::NameMap},
    judge::Checker,
    mad::host::{Host, Inventory, LocalPort, SkipReason, inventory},
    model::Source,
    state::State,
    tools::plan::Shard,
};

const DEFAULT_LOCK_DIR: &str = "/run/lock";

/// Whether the process sweeps for one answer, or until it is stopped.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    OneShot,
    Continuous,
}

#[derive(Clone)]
pub(crate) struct Context {
    pub host: Arc<dyn Host>,
    pub config: Arc<Config>,
    pub state: Arc<Mutex<State>>,
    pub names: Arc<Watched<NameMap>>,
    pub keys: Arc<Watched<MKeys>>,
    pub own_keys: BTreeMap<String, Arc<Watched<MKeys>>>,
    /// Shared with the sweeps that are running, so that a reload reaches them.
    pub checks: Arc<Mutex<Checks>>,
    /// By fabric. They outlast a pipeline that is started again.
    pub checkers: Arc<Mutex<BTreeMap<String, Checker>>>,
    /// This host's ports through which nothing answers, and which are on no known fabric.
    pub unexplained_ports: Arc<Mutex<Vec<Source>>>,
    /// This process's part of a sampling plan, if it follows one.
    pub shard: Option<Arc<Shard>>,
    pub jobs: Arc<Jobs>,
    pub drains: Arc<Drains>,
    /// Where the locks on resetting are. It must be the same for every ibmon on the host.
    pub lock_dir: PathBuf,
    /// What someone who finds a lock taken is told about us, such as `ibmon daemon`.
    pub role: &'static str,
    pub mode: Mode,
    /// A sweep of every port follows at once, so the first discovery may prefetch the counters.
    pub will_read_every_port: bool,
}

impl Context {
    /// The context of a one-shot command.
    pub fn new(
        host: Arc<dyn Host>,
        config: Config,
        inputs: Inputs,
        mut state: State,
        role: &'static str,
    ) -> Self {
        state.keep_events = config.state.keep_events.get();
        let lock_dir = env::var_os("IBMON_LOCK_DIR").unwrap_or_else(|| DEFAULT_LOCK_DIR.into());
        Self {
            drains: Arc::new(Drains::open(&state, &config)),
            host,
            config: Arc::new(config),
            state: Arc::new(Mutex::new(state)),
            names: Arc::new(inputs.names),
            keys: Arc::new(inputs.keys),
            own_keys: inputs.own_keys,
            checks: Arc::new(Mutex::new(inputs.checks)),
            checkers: Arc::default(),
            unexplained_ports: Arc::default(),
            jobs: Arc::default(),
            shard: inputs.shard.map(Arc::new),
            lock_dir: lock_dir.into(),
            role,
            mode: Mode::OneShot,
            will_read_every_port: false,
        }
    }

    /// The context after a reload. The state and the checks of this one change with it.
    pub fn reconfigured(&self, config: Config, inputs: Inputs) -> Self {
        let mut state = self.state.lock();
        state.forget_after = config.state.forget_after.get();
        state.keep_events = config.state.keep_events.get();
        *self.checks.lock() = inputs.checks;
        if config.drain.scheduler != self.config.drain.scheduler {
            self.drains.forget();
        }
        Self {
            config: Arc::new(config),
            names: Arc::new(inputs.names),
            keys: Arc::new(inputs.keys),
            own_keys: inputs.own_keys,
            shard: inputs.shard.map(Arc::new),
            ..self.clone()
        }
    }

    /// A checker that goes on from the stored memo, or else starts afresh.
    pub fn stored_checker(&self, fabric: &str) -> Checker {
        let state = self.state.lock();
        let stored = state
            .memo(fabric)
            .and_then(|json| Checker::resume(json).ok());
        stored.unwrap_or_default()
    }

    /// With the config and the keys of that fabric. Only the process's own context has those of all.
    pub(super) fn of_fabric(&self, name: Option<&str>) -> Self {
        let Some((name, keys)) = name.and_then(|name| self.own_keys.get_key_value(name)) else {
            return self.clone();
        };
        Self {
            config: Arc::new(self.config.of_fabric(name)),
            keys: keys.clone(),
            ..self.clone()
        }
    }

    /// This host's ports as they are now, sorted into those that can be swept from and the rest.
    pub fn inventory(&self) -> Inventory {
        let filter = self.config.port_filter();
        let mut inventory = inventory(&self.host.adapters(&filter), &filter);

        // After an adapter was replaced the plan knows no port. They then all stay, since only a
        // discovery can tell which is on the plan's fabric.
        if let Some(shard) = &self.shard
            && inventory.usable.iter().any(|port| shard.knows(port.guid))
        {
            let unplanned = inventory
                .usable
                .extract_if(.., |port| !shard.knows(port.guid));
            for port in unplanned.collect::<Vec<_>>() {
                inventory.skip(port.source.to_string(), SkipReason::NotInPlan);
            }
        }
        let is_elsewhere = |port: &mut LocalPort| {
            let name = self.config.fabric_name(std::slice::from_ref(&port.source));
            name.is_some_and(|name| !self.config.is_about(&name))
        };
        for port in inventory
            .usable
            .extract_if(.., is_elsewhere)
            .collect::<Vec<_>>()
        {
            inventory.skip(port.source.to_string(), SkipReason::OnOtherFabric);
        }
        inventory
    }

    /// Whether any port can be opened. It sends nothing.
    pub fn check_access(&self) -> Result<(), String> {
        let inventory = self.inventory();
        let mut problem = inventory.why_nothing_is_usable(&self.config.port_filter());
        for port in &inventory.usable {
            match self.host.open(port, self.config.mad.addressing()) {
                Ok(_) => return Ok(()),
                Err(error) => problem = format!("cannot use {}: {error}", port.source),
            }
        }
        Err(problem)
    }

    pub(super) fn session_options(&self) -> SessionOptions {
        // The audit is of the whole fabric, for which only the first shard speaks.
        let is_leader = self.shard.as_ref().is_none_or(|shard| shard.turn == 0);
        let audit_interval = self.config.policy.audit_interval();
        let audit_interval = audit_interval.filter(|_| self.mode == Mode::Continuous && is_leader);
        SessionOptions {
            audit: audit_interval.map(|interval| AuditOptions {
                interval,
                scope: TableScope {
                    of_ports: true,
                    routing: self.config.phy.enabled,
                },
            }),
            engine: self.config.mad.engine(),
            addressing: self.config.mad.addressing(),
            keys: self.keys.get(),
            phy: self.config.phy.enabled.then(|| PhyOptions {
                interval: self.config.phy.interval.get(),
                reads_signal_every_sweep: self.mode == Mode::OneShot,
                keeps_replies: self.config.phy.keeps_replies,
            }),
        }
    }
}
