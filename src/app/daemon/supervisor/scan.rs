//! The supervisor's loop. Every few seconds it compares the local ports with the workers that are
//! running, and starts or stops workers until each subnet has one.

use std::{
    collections::BTreeSet,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
        mpsc,
    },
    time::{Duration, Instant},
};

use super::{
    losses::{Losses, Situation},
    retries::{self, Retries},
    running::RunningWorker,
};
use crate::{
    app::{
        daemon::{
            systemd::{Heartbeat, Heartbeats},
            worker::{Worker, size_in_words},
        },
        pipeline::{Connection, Context, Pipeline, Sight, SweptFabric, is_shown_by_another},
    },
    collect::Interrupt,
    mad::{
        engine::PortLost,
        host::{Inventory, LocalPort},
    },
    output::writer::Publisher,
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
    retries: Retries,
    losses: Losses,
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
            losses: Losses::new(publisher.clone()),
            publisher,
            heartbeat: heartbeats.add(),
            heartbeats,
            messages,
            stop,
            cached_inventory: None,
            running: Vec::new(),
            retries: Retries::default(),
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
            self.losses.on_new_config();
        }
        self.retries = Retries::default();
        self.cached_inventory = None;
        self.context = context;
    }

    fn scan(&mut self) {
        self.retire(RunningWorker::has_ended);
        self.retire_workers_of_merged_subnets();
        let inventory = self.inventory();
        self.retries.forget_all_but(&inventory.usable);
        self.losses.publish_so_far(&Situation {
            context: &self.context,
            inventory: &inventory,
            retries: &self.retries,
            swept: self.swept(),
        });
        self.start_workers(&inventory);
        if self.stop.load(Ordering::Relaxed) {
            return;
        }
        self.losses.publish_and_log(&Situation {
            context: &self.context,
            inventory: &inventory,
            retries: &self.retries,
            swept: self.swept(),
        });
    }

    fn swept(&self) -> Vec<SweptFabric> {
        self.running.iter().map(RunningWorker::as_swept).collect()
    }

    /// Tries each port that may show what no worker sees.
    fn start_workers(&mut self, inventory: &Inventory) {
        let mut blind = Vec::new();
        for port in &inventory.usable {
            if self.is_covered(port) {
                if self.is_mended(port) {
                    self.retries.clear_error(&port.source);
                    self.losses.on_port_works(&port.source);
                }
            } else if self.retries.is_due(&port.source) {
                match self.connect(port) {
                    Ok(connection) if connection.sight() == Sight::Nothing => {
                        blind.push(connection)
                    }
                    Ok(connection) => self.take_over(connection, inventory),
                    Err(Interrupt::Stopped) => return,
                    Err(error) => self.postpone(port, Some(error)),
                }
            }
        }
        // A port that shows nothing is swept from only as a last resort.
        for connection in blind {
            let port = connection.port();
            if is_shown_by_another(&port.identity(), &self.context, &self.swept()) {
                self.postpone(port, Some(Interrupt::LocalLinkPassesNothing));
            } else {
                self.start_worker(connection, inventory);
            }
        }
    }

    /// A cable may pass packets one way only, so a port through which nothing answered is not mended
    /// just because another port sees it.
    fn is_mended(&mut self, port: &LocalPort) -> bool {
        if !self.retries.passed_nothing(&port.source) {
            return true;
        }
        if !self.retries.is_due(&port.source) {
            return false;
        }
        let is_mended = self
            .connect(port)
            .is_ok_and(|it| it.sight() > Sight::Nothing);
        if !is_mended {
            self.postpone(port, Some(Interrupt::LocalLinkPassesNothing));
        }
        is_mended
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

    /// The last one is reused, unless a port is being waited for or is about to be tried.
    fn inventory(&mut self) -> Arc<Inventory> {
        if let Some(cached) = &self.cached_inventory {
            let is_fresh = cached.taken_at.elapsed() < self.scan_interval() * INVENTORY_LIFE;
            let sees_little = |worker: &RunningWorker| worker.sight() < Sight::Counters;
            let is_waiting = self.running.is_empty()
                || self.running.iter().any(sees_little)
                || self.losses.is_any_fabric_unreachable();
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

    /// Whether a worker is sweeping the subnet that the port is on, and sees as much as it would.
    fn is_covered(&self, port: &LocalPort) -> bool {
        self.running.iter().any(|worker| {
            let would_see_more = port.is_active && worker.sight() < Sight::Counters;
            let is_on_its_subnet = worker.topology().has_port_guid(port.guid);
            worker.port.source == port.source || (is_on_its_subnet && !would_see_more)
        })
    }

    fn postpone(&mut self, port: &LocalPort, error: Option<Interrupt>) {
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
            if interrupt.is_some() {
                self.postpone(&port, interrupt);
                self.losses.on_port_failed(&port.source, name);
            }
            self.cached_inventory = None;
        }
    }

    /// Opens the port, and discovers from it.
    fn connect(&self, port: &LocalPort) -> Result<Connection, Interrupt> {
        let heartbeat = self.heartbeat.clone();
        heartbeat.beat();
        let on_progress = move |_| heartbeat.beat();
        Connection::open(&self.context, port.clone(), self.stop.clone(), on_progress)
    }

    /// Starts a worker, unless its subnet has one that sees as much.
    fn take_over(&mut self, connection: Connection, inventory: &Inventory) {
        let is_on_subnet = |worker: &RunningWorker| {
            let topology = worker.topology();
            topology.shares_a_switch_with(connection.topology())
        };
        let sight = connection.sight();
        let sees_as_much = |worker: &RunningWorker| is_on_subnet(worker) && worker.sight() >= sight;
        if self.running.iter().any(sees_as_much) {
            self.postpone(connection.port(), None);
            return;
        }
        // One that sees nothing may be on this subnet too. If it is not, the next scan restarts it.
        self.retire(|worker| is_on_subnet(worker) || worker.sight() == Sight::Nothing);
        self.start_worker(connection, inventory);
    }

    fn start_worker(&mut self, connection: Connection, inventory: &Inventory) {
        let port = connection.port().clone();
        let taken: Vec<&str> = self.running.iter().map(|it| it.name.as_str()).collect();
        let mut pipeline = Pipeline::new(&self.context, connection, inventory, &taken);
        if !self.context.config.is_about(pipeline.name()) {
            return self.postpone(&port, None);
        }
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
        match RunningWorker::spawn(worker, self.heartbeats.add(), wake_supervisor) {
            Ok(running) => {
                self.retries.clear_error(&port.source);
                self.running.push(running);
            }
            Err(error) => {
                let lost = PortLost(format!("cannot start a thread: {error}"));
                self.postpone(&port, Some(lost.into()));
            }
        }
    }
}
