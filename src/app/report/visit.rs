//! The core of `ibmon report`: a read-only sweep from each of this host's ports in turn.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
        mpsc,
    },
    thread,
    time::Duration,
};

use serde::Serialize;

use crate::{
    app::{
        config::{Config, CounterScope},
        pipeline::{Connection, Context, EVERY_PORT, Pipeline},
    },
    collect::Interrupt,
    input::{
        sysfs::{HostPort, Obstacle},
        values::Threshold,
    },
    mad::host::{Inventory, LocalPort, Skipped},
    model::{Fabric, count_of},
};

/// A wedged adapter can block a system call for good.
pub(super) const PATIENCE: Duration = Duration::from_secs(20);

/// How the visit to a port went.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Status {
    Read,
    /// Read, with gaps.
    Partial,
    Failed,
    /// It is not meant to work, such as an Ethernet port or a virtual function.
    Skipped,
}

#[derive(Serialize)]
pub(crate) struct Visit {
    /// The port, or a whole device.
    pub name: String,
    pub status: Status,
    /// What was found, or why nothing was.
    pub detail: String,
    #[serde(skip)]
    pub fabric: Option<Fabric>,
}

impl Visit {
    fn without_fabric(name: String, status: Status, detail: String) -> Self {
        Self {
            name,
            status,
            detail,
            fabric: None,
        }
    }

    /// Whether it is of that port, or of the device that the port is on.
    fn covers(&self, name: &str) -> bool {
        name == self.name || name.starts_with(&format!("{}:", self.name))
    }
}

#[derive(Debug, thiserror::Error)]
enum VisitError {
    #[error(transparent)]
    Interrupted(#[from] Interrupt),
    #[error("it hangs")]
    Hangs,
}

/// A visit for each port of this host, by name. `ports` add those that libibumad does not list.
pub(super) fn each_port(context: &Context, ports: &[HostPort]) -> Vec<Visit> {
    let mut config = Config::clone(&context.config);
    config.sweep.reset_threshold = Threshold::Off;
    config.sweep.counters = CounterScope::All;
    let context = Context {
        config: Arc::new(config),
        ..context.clone()
    };
    let inventory = Arc::new(context.inventory());

    let usable = inventory.usable.iter();
    let mut visits: Vec<_> = usable
        .map(|port| visit(&context, port, &inventory))
        .collect();
    let mut add_unless_covered = |unusable: Visit| {
        if !visits.iter().any(|visit| visit.covers(&unusable.name)) {
            visits.push(unusable);
        }
    };
    for Skipped { name, reason } in &inventory.skipped {
        let detail = format!("it {reason}");
        add_unless_covered(Visit::without_fabric(name.clone(), Status::Skipped, detail));
    }
    for port in ports {
        if let Some(why_not) = &port.why_not {
            let status = match why_not {
                Obstacle::NoUmadModule => Status::Failed,
                _ => Status::Skipped,
            };
            add_unless_covered(Visit::without_fabric(
                port.source.to_string(),
                status,
                why_not.to_string(),
            ));
        }
    }
    visits.sort_by(|a, b| natord::compare(&a.name, &b.name));
    visits
}

fn visit(context: &Context, port: &LocalPort, inventory: &Arc<Inventory>) -> Visit {
    tracing::info!("reading the fabric from {}", port.source);
    let name = port.source.to_string();
    let fabric = match sweep_unless_it_hangs(context.clone(), port.clone(), inventory.clone()) {
        Ok(fabric) => fabric,
        Err(error) => {
            let status = if port.is_virtual {
                Status::Skipped
            } else {
                Status::Failed
            };
            return Visit::without_fabric(name, status, error.to_string());
        }
    };
    let nodes = count_of(fabric.topology.nodes().len(), "node");
    let ports = count_of(fabric.ports_read().count(), "port");
    let gaps = count_of(fabric.gaps.len(), "gap");
    Visit {
        name,
        status: if fabric.is_complete() {
            Status::Read
        } else {
            Status::Partial
        },
        detail: format!("{nodes}, {ports}, {gaps}"),
        fabric: Some(fabric),
    }
}

/// Sweeps on a thread of its own, which is left behind if it makes no progress for `PATIENCE`.
fn sweep_unless_it_hangs(
    context: Context,
    port: LocalPort,
    inventory: Arc<Inventory>,
) -> Result<Fabric, VisitError> {
    let stop = Arc::<AtomicBool>::default();
    let has_progressed = Arc::<AtomicBool>::default();
    let (sender, result) = mpsc::channel();
    let on_progress = {
        let has_progressed = has_progressed.clone();
        move |_| has_progressed.store(true, Ordering::Relaxed)
    };
    let thread_stop = stop.clone();
    thread::spawn(move || {
        let swept =
            Connection::open(&context, port, thread_stop, on_progress).and_then(|connection| {
                Pipeline::new(&context, connection, &inventory, &[]).sweep(EVERY_PORT)
            });
        sender.send(swept).ok();
    });
    loop {
        if let Ok(swept) = result.recv_timeout(PATIENCE) {
            return Ok(swept?.fabric);
        }
        if !has_progressed.swap(false, Ordering::Relaxed) {
            stop.store(true, Ordering::Relaxed);
            return Err(VisitError::Hangs);
        }
    }
}
