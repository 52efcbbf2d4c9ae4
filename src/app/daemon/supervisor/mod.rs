//! Keeps one worker on each subnet while local ports come and go.

mod handle;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
        mpsc,
    },
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

pub(crate) use handle::SupervisorHandle;
use parking_lot::Mutex;

use super::{
    systemd::{Heartbeat, Heartbeats},
    worker::{Worker, census},
};
use crate::{
    app::pipeline::{Connection, Context, FaultLog, Monitor},
    collect::Interrupt,
    mad::host::{Inventory, LocalPort},
    model::{Fabric, Source, Topology},
    output::writer::Publisher,
};

const LONGEST_SCAN_INTERVAL: Duration = Duration::from_secs(5);
/// In scan intervals. A try can send SMPs, and with a wrong M_Key each makes a trap.
const LONGEST_RETRY_PAUSE: u32 = 12;
/// In scan intervals. libibumad reads each port's whole P_Key table, at a firmware command an entry.
const INVENTORY_LIFE: u32 = 12;

enum Message {
    Reconfigure(Box<Context>),
    Wake,
}

/// What a worker shares with the supervisor.
struct Status {
    topology: Arc<Topology>,
    has_ended: bool,
}

struct Running {
    name: String,
    port: LocalPort,
    started_at: Instant,
    stop: Arc<AtomicBool>,
    status: Arc<Mutex<Status>>,
    thread: JoinHandle<Interrupt>,
}

impl Running {
    fn topology(&self) -> Arc<Topology> {
        self.status.lock().topology.clone()
    }
}

/// A fabric that was being swept and now is not.
struct Idle {
    port: LocalPort,
    /// `None` if the supervisor itself stopped the worker.
    cause: Option<String>,
}

struct Failure {
    /// `None` if the port works, but turned out to be on a fabric that is being swept.
    error: Option<String>,
    pause: u32,
    retry_at: Instant,
}

struct Supervisor {
    context: Context,
    publisher: Publisher,
    heartbeat: Heartbeat,
    heartbeats: Heartbeats,
    messages: mpsc::Sender<Message>,
    stop: Arc<AtomicBool>,
    /// With when it was taken.
    inventory: Option<(Arc<Inventory>, Instant)>,
    running: Vec<Running>,
    /// By fabric name.
    idle: BTreeMap<String, Idle>,
    failures: BTreeMap<Source, Failure>,
    faults: FaultLog,
    skipped: BTreeSet<(String, String)>,
}

impl Supervisor {
    fn run(mut self, inbox: &mpsc::Receiver<Message>) {
        while !self.stop.load(Ordering::Relaxed) {
            self.scan();
            let next_scan = Instant::now() + self.scan_interval();
            while let Some(left) = next_scan.checked_duration_since(Instant::now()) {
                self.heartbeat.beat();
                match inbox.recv_timeout(left.min(Duration::from_secs(1))) {
                    Ok(Message::Reconfigure(context)) => self.reconfigure(*context),
                    Ok(Message::Wake) => {}
                    Err(_) => continue,
                }
                break;
            }
        }
        self.retire(|_| true);
    }

    fn scan_interval(&self) -> Duration {
        self.context
            .config
            .sweep
            .interval
            .0
            .min(LONGEST_SCAN_INTERVAL)
    }

    fn reconfigure(&mut self, context: Context) {
        if !context.config.sweeps_like(&self.context.config) || context.shard != self.context.shard
        {
            self.retire(|_| true);
            self.idle.values_mut().for_each(|idle| idle.cause = None);
        }
        self.failures.clear();
        self.inventory = None;
        self.context = context;
    }

    fn scan(&mut self) {
        self.retire(|worker| worker.status.lock().has_ended || worker.thread.is_finished());
        // Two subnets that have been cabled together start again as one.
        let seen: Vec<_> = self
            .running
            .iter()
            .map(|worker| (worker.name.clone(), worker.topology()))
            .collect();
        self.retire(|worker| {
            seen.iter().any(|(name, other)| {
                *name != worker.name && other.shares_a_switch_with(&worker.topology())
            })
        });

        let (inventory, addressing) = (self.inventory(), self.context.config.mad.addressing());
        // The subnet manager may move a partition in the table after the port was opened.
        self.retire(|worker| {
            let now = inventory
                .usable
                .iter()
                .find(|port| port.source == worker.port.source);
            now.is_some_and(|now| addressing.pkey_index(now) != addressing.pkey_index(&worker.port))
        });
        self.failures
            .retain(|source, _| inventory.usable.iter().any(|port| port.source == *source));
        for port in &inventory.usable {
            if self.is_covered(port) {
                self.failures
                    .entry(port.source.clone())
                    .and_modify(|failure| failure.error = None);
            } else if self.is_due(port) {
                match self.start(port, &inventory) {
                    Ok(()) => {}
                    Err(Interrupt::Stopped) => return,
                    Err(error) => self.note_failure(port, Some(error.to_string())),
                }
            }
        }
        self.publish_losses(&inventory);
        self.log(&inventory);
    }

    /// The last one is reused, unless a port is being waited for or is about to be tried.
    fn inventory(&mut self) -> Arc<Inventory> {
        let last = self.inventory.take().filter(|(last, taken_at)| {
            taken_at.elapsed() < self.scan_interval() * INVENTORY_LIFE
                && !self.running.is_empty()
                && self.idle.is_empty()
                && last
                    .usable
                    .iter()
                    .all(|port| self.is_covered(port) || !self.is_due(port))
        });
        let current = last.unwrap_or_else(|| (Arc::new(self.context.inventory()), Instant::now()));
        self.inventory.insert(current).0.clone()
    }

    fn is_due(&self, port: &LocalPort) -> bool {
        self.failures
            .get(&port.source)
            .is_none_or(|failure| failure.retry_at <= Instant::now())
    }

    fn is_covered(&self, port: &LocalPort) -> bool {
        self.running.iter().any(|worker| {
            worker.port.source == port.source || worker.topology().has_port_guid(port.guid)
        })
    }

    fn note_failure(&mut self, port: &LocalPort, error: Option<String>) {
        let pause = self
            .failures
            .get(&port.source)
            .map_or(1, |failure| (2 * failure.pause).min(LONGEST_RETRY_PAUSE));
        let retry_at = Instant::now() + self.scan_interval() * pause;
        self.failures.insert(
            port.source.clone(),
            Failure {
                error,
                pause,
                retry_at,
            },
        );
    }

    /// Stops the chosen workers, and waits for them.
    fn retire(&mut self, is_chosen: impl Fn(&Running) -> bool) {
        let chosen: Vec<_> = self
            .running
            .extract_if(.., |worker| is_chosen(worker))
            .collect();
        chosen
            .iter()
            .for_each(|worker| worker.stop.store(true, Ordering::Relaxed));
        for worker in chosen {
            let cause = match worker.thread.join() {
                Ok(Interrupt::Stopped) => None,
                Ok(lost) => Some(lost.to_string()),
                Err(_) => Some("an internal error; please report it".to_owned()),
            };
            // Only a port that keeps failing is tried less and less often.
            if cause.is_none()
                || worker.started_at.elapsed() > self.scan_interval() * LONGEST_RETRY_PAUSE
            {
                self.failures.remove(&worker.port.source);
            }
            if cause.is_some() {
                self.note_failure(&worker.port, cause.clone());
            }
            self.idle.insert(
                worker.name,
                Idle {
                    port: worker.port,
                    cause,
                },
            );
        }
    }

    fn start(&mut self, port: &LocalPort, inventory: &Inventory) -> Result<(), Interrupt> {
        let pulse = self.heartbeat.clone();
        let connection =
            Connection::open(&self.context, port.clone(), self.stop.clone(), move |_| {
                pulse.beat()
            })?;
        if self.running.iter().any(|worker| {
            worker
                .topology()
                .shares_a_switch_with(connection.topology())
        }) {
            self.note_failure(port, None);
            return Ok(());
        }
        let taken: Vec<_> = self
            .running
            .iter()
            .map(|worker| worker.name.as_str())
            .collect();
        let mut monitor = Monitor::new(&self.context, connection, inventory, &taken);
        let (name, topology) = (
            monitor.name().to_owned(),
            monitor.sweeper.topology().clone(),
        );
        tracing::info!(
            "{name}: sweeping {} from {}",
            census(&topology),
            port.source
        );
        if let Some(last) = self.publisher.board().get(&name) {
            monitor.sweeper.continue_counts(last.fabric.effort);
        }

        let (stop, heartbeat) = (Arc::<AtomicBool>::default(), self.heartbeats.add());
        let pulse = heartbeat.clone();
        monitor
            .sweeper
            .session
            .report_progress(move |_| pulse.beat());
        monitor.sweeper.session.stop_on(stop.clone());
        let mut worker = Worker::new(monitor, &self.context.config.sweep, self.publisher.clone());
        let status = Arc::new(Mutex::new(Status {
            topology,
            has_ended: false,
        }));
        let (shared, messages) = (status.clone(), self.messages.clone());
        let thread = thread::Builder::new()
            .name("sweep".to_owned())
            .spawn(move || {
                loop {
                    heartbeat.beat();
                    let stepped = worker.step();
                    *shared.lock() = Status {
                        topology: worker.monitor.sweeper.topology().clone(),
                        has_ended: stepped.is_err(),
                    };
                    if let Err(interrupt) = stepped {
                        messages.send(Message::Wake).ok();
                        return interrupt;
                    }
                }
            });
        let thread = thread.map_err(|error| {
            crate::mad::engine::PortLost(format!("cannot start a thread: {error}"))
        })?;
        self.idle.remove(&name);
        self.running.push(Running {
            name,
            port: port.clone(),
            started_at: Instant::now(),
            stop,
            status,
            thread,
        });
        Ok(())
    }

    /// An old snapshot must not pass for a current one.
    fn publish_losses(&mut self, inventory: &Inventory) {
        let board = self.publisher.board();
        for (name, idle) in std::mem::take(&mut self.idle) {
            let port = &idle.port;
            let is_wanted = self
                .context
                .config
                .port_filter()
                .admits(&[&port.source, &port.smi]);
            // Its port now serves a fabric of another name.
            if !is_wanted
                || inventory
                    .usable
                    .iter()
                    .any(|usable| usable.source == port.source)
                    && self.is_covered(port)
            {
                self.publisher.withdraw(&name);
                continue;
            }
            let last = board.get(&name).map(|published| &published.fabric);
            if last.is_none_or(|last| !last.is_unreachable()) {
                let error = idle
                    .cause
                    .as_deref()
                    .unwrap_or("the port can no longer be used");
                let effort = last.map(|last| last.effort).unwrap_or_default();
                self.publisher
                    .publish(crate::model::Judged::unchecked(Arc::new(Fabric {
                        effort,
                        ..Fabric::unreachable(name.clone(), port.source.clone(), port.id(), error)
                    })));
            }
            self.idle.insert(name, idle);
        }
    }

    fn log(&mut self, inventory: &Inventory) {
        let is_virtual = |source: &Source| {
            inventory
                .usable
                .iter()
                .any(|port| port.source == *source && port.is_virtual)
        };
        let failed = self
            .failures
            .iter()
            .filter_map(|(source, failure)| Some((source, failure.error.as_ref()?)));
        let (skipped, failed): (Vec<_>, Vec<_>) =
            failed.partition(|(source, _)| is_virtual(source) && !self.running.is_empty());
        let mut faults: Vec<_> = failed
            .into_iter()
            .map(|(source, error)| format!("cannot use {source}: {error}"))
            .collect();
        faults.extend(
            self.idle
                .keys()
                .map(|name| format!("{name}: no local port reaches this fabric")),
        );
        if inventory.usable.is_empty() {
            faults.push(format!(
                "waiting: {}",
                inventory.why_nothing_is_usable(&self.context.config.port_filter())
            ));
        }
        self.faults
            .update(faults.into_iter().map(|fault| (fault.clone(), fault)));

        let skipped = skipped
            .into_iter()
            .map(|(source, error)| (source.to_string(), format!("cannot be used: {error}")));
        let skipped: BTreeSet<_> = skipped.chain(inventory.skipped.iter().cloned()).collect();
        for (name, reason) in skipped
            .difference(&self.skipped)
            .filter(|_| !inventory.usable.is_empty())
        {
            tracing::info!("skipping {name}, which {reason}");
        }
        self.skipped = skipped;
    }
}
