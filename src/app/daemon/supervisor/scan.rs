//! The supervisor's loop. Every few seconds it compares the local ports with the workers that are
//! running, and starts or stops workers until each subnet has one.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
        mpsc,
    },
    time::{Duration, Instant},
};

use super::{
    retries::{self, PortError, Retries},
    running::RunningWorker,
};
use crate::{
    app::{
        daemon::{
            systemd::{Heartbeat, Heartbeats},
            worker::{Worker, size_in_words},
        },
        pipeline::{Connection, Context, Pipeline},
    },
    collect::Interrupt,
    mad::{
        engine::PortLost,
        host::{Inventory, LocalPort, SkipReason, Skipped},
    },
    model::{Fabric, Judged, Source},
    output::writer::Publisher,
    state::{Fault, FaultLog},
};

const LONGEST_SCAN_INTERVAL: Duration = Duration::from_secs(5);
const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(1);
/// In scan intervals. libibumad reads each port's whole P_Key table, at a firmware command an
/// entry.
const INVENTORY_LIFE: u32 = 12;

/// Each makes the supervisor scan at once.
pub(super) enum Message {
    Reconfigure(Box<Context>),
    Wake,
}

/// A fabric that was being swept and now is not.
struct Idle {
    /// The port that it was swept from.
    port: LocalPort,
    /// `None` if the supervisor itself stopped the worker.
    cause: Option<String>,
}

struct CachedInventory {
    inventory: Arc<Inventory>,
    taken_at: Instant,
}

pub(super) struct Supervisor {
    context: Context,
    publisher: Publisher,
    /// This thread's own.
    heartbeat: Heartbeat,
    heartbeats: Heartbeats,
    /// Leads to the supervisor's own inbox, so that a worker that ends can wake it.
    messages: mpsc::Sender<Message>,
    stop: Arc<AtomicBool>,
    cached_inventory: Option<CachedInventory>,
    running: Vec<RunningWorker>,
    /// By fabric name.
    idle: BTreeMap<String, Idle>,
    retries: Retries,
    faults: FaultLog,
    /// The ports that the log has said are skipped.
    logged_skips: BTreeSet<Skipped>,
}

impl Supervisor {
    pub fn new(
        context: Context,
        publisher: Publisher,
        heartbeats: Heartbeats,
        messages: mpsc::Sender<Message>,
        stop: Arc<AtomicBool>,
    ) -> Self {
        Self {
            context,
            publisher,
            heartbeat: heartbeats.add(),
            heartbeats,
            messages,
            stop,
            cached_inventory: None,
            running: Vec::new(),
            idle: BTreeMap::new(),
            retries: Retries::default(),
            faults: FaultLog::default(),
            logged_skips: BTreeSet::new(),
        }
    }

    /// Returns once `stop` is set and every worker has ended.
    pub fn run(mut self, inbox: &mpsc::Receiver<Message>) {
        while !self.stop.load(Ordering::Relaxed) {
            self.scan();
            if let Some(Message::Reconfigure(context)) = self.wait_for_next_scan(inbox) {
                self.reconfigure(*context);
            }
        }
        self.retire(|_| true);
    }

    fn wait_for_next_scan(&self, inbox: &mpsc::Receiver<Message>) -> Option<Message> {
        let next_scan = Instant::now() + self.scan_interval();
        loop {
            let left = next_scan.checked_duration_since(Instant::now())?;
            self.heartbeat.beat();
            if let Ok(message) = inbox.recv_timeout(left.min(HEARTBEAT_INTERVAL)) {
                return Some(message);
            }
        }
    }

    fn scan_interval(&self) -> Duration {
        let sweep_interval = self.context.config.sweep.interval.get();
        sweep_interval.min(LONGEST_SCAN_INTERVAL)
    }

    fn reconfigure(&mut self, context: Context) {
        let sweeps_alike =
            context.config.sweeps_like(&self.context.config) && context.shard == self.context.shard;
        if !sweeps_alike {
            self.retire(|_| true);
            for idle in self.idle.values_mut() {
                idle.cause = None;
            }
        }
        self.retries = Retries::default();
        self.cached_inventory = None;
        self.context = context;
    }

    fn scan(&mut self) {
        self.retire(RunningWorker::has_ended);
        self.retire_workers_of_merged_subnets();
        let inventory = self.inventory();
        self.retire_workers_whose_partition_moved(&inventory);

        self.retries.forget_all_but(&inventory.usable);
        for port in &inventory.usable {
            if self.is_covered(port) {
                self.retries.clear_error(&port.source);
            } else if self.retries.is_due(&port.source) {
                match self.start_worker(port, &inventory) {
                    Ok(()) => {}
                    Err(Interrupt::Stopped) => return,
                    Err(lost) => self.postpone(port, Some(lost.to_string())),
                }
            }
        }
        self.publish_losses(&inventory);
        self.log(&inventory);
    }

    /// Two subnets that have been cabled together start again as one.
    fn retire_workers_of_merged_subnets(&mut self) {
        let mut merged = BTreeSet::new();
        for worker in &self.running {
            for other in &self.running {
                if other.name != worker.name
                    && other.topology().shares_a_switch_with(&worker.topology())
                {
                    merged.insert(worker.name.clone());
                }
            }
        }
        self.retire(|worker| merged.contains(&worker.name));
    }

    /// The subnet manager may move a partition in the P_Key table after the port was opened.
    fn retire_workers_whose_partition_moved(&mut self, inventory: &Inventory) {
        let addressing = self.context.config.mad.addressing();
        self.retire(|worker| {
            usable_port(inventory, &worker.port.source).is_some_and(|current| {
                addressing.pkey_index(current) != addressing.pkey_index(&worker.port)
            })
        });
    }

    /// The last one is reused, unless a port is being waited for or is about to be tried.
    fn inventory(&mut self) -> Arc<Inventory> {
        if let Some(cached) = &self.cached_inventory {
            let is_fresh = cached.taken_at.elapsed() < self.scan_interval() * INVENTORY_LIFE;
            let is_waiting = self.running.is_empty() || !self.idle.is_empty();
            let will_try =
                |port: &LocalPort| !self.is_covered(port) && self.retries.is_due(&port.source);
            if is_fresh && !is_waiting && !cached.inventory.usable.iter().any(will_try) {
                return cached.inventory.clone();
            }
        }
        let inventory = Arc::new(self.context.inventory());
        self.cached_inventory = Some(CachedInventory {
            inventory: inventory.clone(),
            taken_at: Instant::now(),
        });
        inventory
    }

    /// Whether a worker is sweeping the subnet that the port is on.
    fn is_covered(&self, port: &LocalPort) -> bool {
        self.running.iter().any(|worker| {
            worker.port.source == port.source || worker.topology().has_port_guid(port.guid)
        })
    }

    fn postpone(&mut self, port: &LocalPort, error: Option<String>) {
        let scan_interval = self.scan_interval();
        self.retries.postpone(&port.source, error, scan_interval);
    }

    /// Stops the chosen workers, and waits for them.
    fn retire(&mut self, is_chosen: impl Fn(&RunningWorker) -> bool) {
        let chosen = self.running.extract_if(.., |worker| is_chosen(worker));
        let chosen: Vec<_> = chosen.collect();
        for worker in &chosen {
            worker.ask_to_stop();
        }
        for worker in chosen {
            let name = worker.name.clone();
            let port = worker.port.clone();
            let started_at = worker.started_at;
            let interrupt = worker.join();
            // Only a port that keeps failing is tried less and less often. One whose link is down
            // is not tried at all until that is back.
            let ran_long = started_at.elapsed() > self.scan_interval() * retries::LONGEST_PAUSE;
            if ran_long || matches!(interrupt, None | Some(Interrupt::LocalLinkDown)) {
                self.retries.forget(&port.source);
            }
            let cause = interrupt.as_ref().map(Interrupt::to_string);
            if cause.is_some() {
                self.postpone(&port, cause.clone());
            }
            self.idle.insert(name, Idle { port, cause });
        }
    }

    /// Discovers from the port, and starts a worker unless its subnet has one.
    fn start_worker(&mut self, port: &LocalPort, inventory: &Inventory) -> Result<(), Interrupt> {
        let heartbeat = self.heartbeat.clone();
        let on_progress = move |_| heartbeat.beat();
        let connection =
            Connection::open(&self.context, port.clone(), self.stop.clone(), on_progress)?;
        let mut swept = self.running.iter().map(RunningWorker::topology);
        if swept.any(|topology| topology.shares_a_switch_with(connection.topology())) {
            self.postpone(port, None);
            return Ok(());
        }

        let taken: Vec<&str> = self.running.iter().map(|it| it.name.as_str()).collect();
        let mut pipeline = Pipeline::new(&self.context, connection, inventory, &taken);
        let size = size_in_words(pipeline.topology());
        tracing::info!("{}: sweeping {size} from {}", pipeline.name(), port.source);
        if let Some(last) = self.publisher.latest().get(pipeline.name()) {
            pipeline.sweeper.continue_counts(last.fabric.effort);
        }

        let worker = Worker::new(pipeline, &self.context, self.publisher.clone());
        let messages = self.messages.clone();
        let wake_supervisor = move || {
            messages.send(Message::Wake).ok();
        };
        let running = RunningWorker::spawn(worker, self.heartbeats.add(), wake_supervisor)
            .map_err(|error| PortLost(format!("cannot start a thread: {error}")))?;
        self.idle.remove(&running.name);
        self.running.push(running);
        Ok(())
    }

    /// An old snapshot must not pass for a current one, so each idle fabric is withdrawn, or else
    /// published as unreachable.
    fn publish_losses(&mut self, inventory: &Inventory) {
        for (name, idle) in std::mem::take(&mut self.idle) {
            let port = &idle.port;
            let filter = self.context.config.port_filter();
            let is_wanted = filter.admits(&[&port.source, &port.smi]);
            let serves_another_fabric =
                usable_port(inventory, &port.source).is_some() && self.is_covered(port);
            if is_wanted && !serves_another_fabric {
                self.publish_unreachable(&name, &idle);
                self.idle.insert(name, idle);
            } else {
                self.publisher.withdraw(&name);
            }
        }
    }

    fn publish_unreachable(&self, name: &str, idle: &Idle) {
        let latest = self.publisher.latest();
        let last = latest.get(name).map(|published| &published.fabric);
        if last.is_some_and(|last| last.is_unreachable()) {
            return;
        }
        let Idle { port, cause } = idle;
        let error = cause.as_deref().unwrap_or("the port can no longer be used");
        let fabric = Fabric {
            effort: last.map(|last| last.effort).unwrap_or_default(),
            ..Fabric::unreachable(name.to_owned(), port.source.clone(), port.id(), error)
        };
        self.publisher.publish(Judged::unchecked(Arc::new(fabric)));
    }

    /// Logs what has changed about the ports that have no worker.
    fn log(&mut self, inventory: &Inventory) {
        let mut faults = Vec::new();
        let mut skips: BTreeSet<_> = inventory.skipped.iter().cloned().collect();
        for PortError { source, error } in self.retries.errors() {
            // A virtual function is expected to fail, which matters only if nothing else works.
            let is_virtual = usable_port(inventory, source).is_some_and(|port| port.is_virtual);
            if is_virtual && !self.running.is_empty() {
                skips.insert(Skipped {
                    name: source.to_string(),
                    reason: SkipReason::Failed(error.to_owned()),
                });
            } else {
                faults.push(format!("cannot use {source}: {error}"));
            }
        }
        for name in self.idle.keys() {
            faults.push(format!("{name}: no local port reaches this fabric"));
        }
        if inventory.usable.is_empty() {
            let reason = inventory.why_nothing_is_usable(&self.context.config.port_filter());
            faults.push(format!("waiting: {reason}"));
        }
        self.faults.update(faults.iter().map(Fault::new));

        // With nothing usable, the fault above has given every reason.
        if !inventory.usable.is_empty() {
            for Skipped { name, reason } in skips.difference(&self.logged_skips) {
                tracing::info!("skipping {name}, which {reason}");
            }
        }
        self.logged_skips = skips;
    }
}

fn usable_port<'a>(inventory: &'a Inventory, source: &Source) -> Option<&'a LocalPort> {
    inventory.usable.iter().find(|port| port.source == *source)
}
