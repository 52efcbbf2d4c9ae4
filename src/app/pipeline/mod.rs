//! One fabric from end to end: find it, name it, sweep it, store the readings, then reset.
//!
//! One-shot commands and the daemon are both made of these steps.

mod connection;
mod context;
mod fault_log;
mod once;
mod resets;

use std::{sync::Arc, time::Duration};

pub(crate) use connection::Connection;
pub(crate) use context::Context;
pub(crate) use fault_log::FaultLog;
use fault_log::capped;
pub(crate) use once::{Subnets, open_subnets};

use crate::{
    analysis::check::Checker,
    app::config::CounterScope,
    collect::{Interrupt, Survey, Sweeper},
    input::parse::NameMap,
    mad::host::{Inventory, LocalPort},
    model::{Event, Fabric, Guid, Node, Port, Source, Topology},
    state::Lock,
};

/// Its `Context::role`.
pub(crate) const DAEMON: &str = "ibmon daemon";

pub(crate) struct Monitor {
    pub sweeper: Sweeper,
    context: Context,
    name: String,
    /// The fabric's own name is taken by another part of it, so this one is not remembered.
    is_name_borrowed: bool,
    sources: Vec<Source>,
    /// Every port of this host that is on the fabric, used or not.
    local_guids: Vec<Guid>,
    names: Arc<NameMap>,
    reset_locks: Vec<Lock>,
    may_reset: bool,
    recorded_at: Duration,
    faults: FaultLog,
    /// Not yet recorded.
    events: Vec<Event>,
    memo_saved_at: Option<Duration>,
}

impl Monitor {
    /// `taken` are the names of the other fabrics.
    pub fn new(
        context: &Context,
        connection: Connection,
        inventory: &Inventory,
        taken: &[&str],
    ) -> Self {
        let Connection { session, survey } = connection;
        let sources = sources_on(&survey.topology, session.local(), inventory);
        let remembered = || context.state.lock().fabric_name(&survey.topology);
        let planned = context
            .shard
            .as_ref()
            .map(|shard| shard.fabric().to_owned());
        let own_name = planned
            .or_else(|| context.config.fabric_name(&sources))
            .or_else(remembered)
            .unwrap_or_else(|| sources[0].to_string());
        let stand_ins = (1..).map(|n| {
            if n == 1 {
                sources[0].to_string()
            } else {
                format!("{}-{n}", sources[0])
            }
        });
        let name = [own_name.clone()]
            .into_iter()
            .chain(stand_ins)
            .find(|name| !taken.contains(&name.as_str()));
        let name = name.unwrap_or_default();
        let mut monitor = Self {
            sweeper: Sweeper::new(session, survey),
            context: context.clone(),
            is_name_borrowed: name != own_name,
            faults: FaultLog::new(&name),
            name,
            sources,
            local_guids: Vec::new(),
            names: context.names.get(),
            reset_locks: Vec::new(),
            events: Vec::new(),
            memo_saved_at: None,
            may_reset: false,
            recorded_at: Duration::ZERO,
        };
        monitor.locate_host(inventory);
        monitor.rename_nodes();
        monitor
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// This shard's place among them all, and their number.
    pub fn turn(&self) -> (u32, u32) {
        self.context
            .shard
            .as_ref()
            .map_or((0, 1), |shard| (shard.turn as u32, shard.turns() as u32))
    }

    pub fn start_discovery(&mut self) {
        self.sweeper.session.set_keys(self.context.keys.get());
        self.sweeper.session.start_discovery();
    }

    pub fn adopt(&mut self, mut survey: Survey) {
        self.annotate(&mut survey.topology);
        self.sweeper.adopt(survey);
        self.locate_host(&self.context.inventory());
    }

    fn locate_host(&mut self, inventory: &Inventory) {
        let topology = self.sweeper.topology();
        self.sources = sources_on(topology, self.sweeper.session.local(), inventory);
        let mut guids: Vec<_> = inventory
            .all_guids
            .iter()
            .copied()
            .filter(|&guid| topology.has_port_guid(guid))
            .collect();
        guids.push(self.sweeper.session.local().guid);
        // Shards on one host lock only their own ports, which any whole sweep locks too.
        if let Some(shard) = &self.context.shard {
            guids = vec![shard.port_guid()];
        }
        guids.sort_unstable();
        guids.dedup();
        if guids != self.local_guids {
            self.local_guids = guids;
            self.reset_locks.clear();
        }
    }

    fn annotate(&mut self, topology: &mut Topology) {
        self.names.apply(topology);
        let events = self
            .context
            .state
            .lock()
            .recall(topology, (!self.is_name_borrowed).then_some(&self.name));
        self.events.extend(events);
    }

    fn rename_nodes(&mut self) {
        let mut topology = Topology::clone(self.sweeper.topology());
        self.annotate(&mut topology);
        self.sweeper.set_topology(topology);
    }

    /// The topology and subnet managers, without counters.
    pub fn describe(&mut self) -> Result<Fabric, Interrupt> {
        let fabric = self.sweeper.describe()?;
        Ok(self.record(fabric, None))
    }

    pub fn sweep(&mut self, is_chosen: &dyn Fn(&Node, &Port) -> bool) -> Result<Fabric, Interrupt> {
        let names = self.context.names.get();
        if !Arc::ptr_eq(&names, &self.names) {
            self.names = names;
            self.rename_nodes();
        }
        // Taken before reading, so that nobody else resets between our reading and our reset.
        let lock_fault = self
            .lock_resets()
            .err()
            .map(|error| format!("not resetting counters: {error}"));
        let (state, scope) = (&self.context.state, self.context.config.sweep.counters);
        let shard = self.context.shard.clone();
        let is_own =
            |node: &Node, port: &Port| shard.as_ref().is_none_or(|shard| shard.owns(node, port));
        let known = self.sweeper.topology().clone();
        let mut fabric = self.sweeper.sweep(
            &|node, port| {
                (scope == CounterScope::All || node.is_switch())
                    && is_own(node, port)
                    && is_chosen(node, port)
            },
            &|id, port, reading| state.lock().judge(id, port, reading),
        )?;
        if !Arc::ptr_eq(&known, &fabric.topology) {
            self.rename_nodes();
            fabric.topology = self.sweeper.topology().clone();
        }
        if let Some(shard) = &shard {
            let own = fabric
                .topology
                .ports()
                .filter(|&(node, port)| is_own(node, port));
            (fabric.chosen, fabric.is_leader) = (
                Some(Arc::new(
                    own.map(|(node, port)| node.port_id(port)).collect(),
                )),
                shard.turn == 0,
            );
        }
        Ok(self.record(fabric, lock_fault))
    }

    fn record(&mut self, mut fabric: Fabric, lock_fault: Option<String>) -> Fabric {
        fabric.name.clone_from(&self.name);
        fabric.sources.clone_from(&self.sources);
        self.record_events(&fabric);
        let stored = self.context.state.lock().record(&mut fabric);
        let state_fault = stored
            .err()
            .map(|error| format!("not storing totals, and so resetting nothing: {error:#}"));
        fabric.faults = lock_fault.into_iter().chain(state_fault).collect();
        self.faults.update(
            fabric
                .faults
                .iter()
                .map(|fault| (fault.clone(), fault.clone())),
        );
        (self.may_reset, self.recorded_at) = (fabric.faults.is_empty(), self.sweeper.session.now());
        fabric
    }

    /// Every shard sees every change, and only one of them records it.
    fn record_events(&mut self, fabric: &Fabric) {
        let events: Vec<_> = self
            .events
            .drain(..)
            .map(|event| event.logged(&self.name))
            .filter(|event| {
                event.finding.is_some()
                    || fabric.owns(event.ends.iter().find_map(crate::model::End::port_id))
            })
            .collect();
        // `ibmon check` is about to print its findings anyway.
        let is_logged = |event: &&crate::model::LoggedEvent| {
            event.finding.is_none() || self.context.role == DAEMON
        };
        capped(
            events.iter().filter(is_logged).map(|event| &event.summary),
            |line| tracing::info!("{}: {line}", self.name),
        );
        self.context.state.lock().add_events(events);
    }

    /// Gives `fabric`, the last sweep's result, its verdict.
    pub fn check(&mut self, fabric: &mut Fabric) {
        const MEMO_INTERVAL: Duration = Duration::from_secs(3600);
        let stored = || {
            self.context
                .state
                .lock()
                .memo(&self.name)
                .and_then(|memo| serde_json::from_str(memo).ok())
        };
        let known = self.context.checkers.lock().remove(&self.name);
        let mut checker = known.unwrap_or_else(|| Checker::resume(stored().unwrap_or_default()));
        let (settings, now) = (
            self.context.checks.lock().clone(),
            self.sweeper.session.now(),
        );
        let (verdict, events) = checker.judge(fabric, &settings);
        fabric.verdict = Some(Arc::new(verdict));
        // The checks needed them all, to tell one cause from many.
        fabric.gaps = fabric.own_gaps().cloned().collect();
        if !events.is_empty()
            || self
                .memo_saved_at
                .is_none_or(|then| now - then >= MEMO_INTERVAL)
        {
            (self.events, self.memo_saved_at) = (events, Some(now));
            self.record_events(fabric);
            // The next sweep reports a failure.
            self.context
                .state
                .lock()
                .save_memo(
                    &self.name,
                    serde_json::to_string(&checker.memo).unwrap_or_default(),
                )
                .ok();
        }
        self.context
            .checkers
            .lock()
            .insert(self.name.clone(), checker);
    }
}

/// The port in use comes first.
fn sources_on(topology: &Topology, local: &LocalPort, inventory: &Inventory) -> Vec<Source> {
    let others = inventory
        .usable
        .iter()
        .filter(|port| port.source != local.source && topology.has_port_guid(port.guid));
    [local]
        .into_iter()
        .chain(others)
        .map(|port| port.source.clone())
        .collect()
}
