//! A read-only sweep from each port in turn.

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
        pipeline::{Connection, Context, Monitor},
    },
    collect::Interrupt,
    input::{sysfs::HostPort, values::Threshold},
    mad::host::{Inventory, LocalPort, NO_MODULE},
    model::{Fabric, count_of, spelt_enum},
};

/// A wedged adapter can block a system call for good.
pub(super) const PATIENCE: Duration = Duration::from_secs(20);

spelt_enum! {
    pub(crate) enum Status { Read = "read", Partial = "partial", Failed = "failed", Skipped = "skipped" }
}

#[derive(Serialize)]
pub(crate) struct Visit {
    pub name: String,
    pub status: Status,
    pub detail: String,
    #[serde(skip)]
    pub fabric: Option<Fabric>,
}

fn sweep(
    context: &Context,
    port: &LocalPort,
    inventory: &Arc<Inventory>,
) -> Result<Fabric, String> {
    let (stop, has_moved, (sender, result)) = (
        Arc::<AtomicBool>::default(),
        Arc::<AtomicBool>::default(),
        mpsc::channel(),
    );
    let (context, port, inventory, stopper, mover) = (
        context.clone(),
        port.clone(),
        inventory.clone(),
        stop.clone(),
        has_moved.clone(),
    );
    thread::spawn(move || {
        let work = || -> Result<_, Interrupt> {
            let connection = Connection::open(&context, port, stopper, move |_| {
                mover.store(true, Ordering::Relaxed)
            })?;
            Monitor::new(&context, connection, &inventory, &[]).sweep(&|_, _| true)
        };
        sender.send(work()).ok();
    });
    loop {
        match result.recv_timeout(PATIENCE) {
            Ok(swept) => return swept.map_err(|error| error.to_string()),
            Err(_) if has_moved.swap(false, Ordering::Relaxed) => {}
            Err(_) => {
                stop.store(true, Ordering::Relaxed);
                return Err("it hangs".to_owned());
            }
        }
    }
}

/// `ports` add those that libibumad does not list.
pub(super) fn each_port(context: &Context, ports: &[HostPort]) -> Vec<Visit> {
    let mut config = Config::clone(&context.config);
    (config.sweep.reset_threshold, config.sweep.counters) = (Threshold::Off, CounterScope::All);
    let (inventory, context) = (
        Arc::new(context.inventory()),
        Context {
            config: Arc::new(config),
            ..context.clone()
        },
    );
    let visit = |port: &LocalPort| {
        tracing::info!("reading the fabric from {}", port.source);
        let (name, swept) = (port.source.to_string(), sweep(&context, port, &inventory));
        let (status, detail) = match &swept {
            Ok(fabric) => {
                let counts = [
                    (fabric.topology.nodes().len(), "node"),
                    (fabric.read_ports().count(), "port"),
                    (fabric.gaps.len(), "gap"),
                ];
                (
                    if fabric.is_complete() {
                        Status::Read
                    } else {
                        Status::Partial
                    },
                    counts.map(|(count, noun)| count_of(count, noun)).join(", "),
                )
            }
            Err(error) => (
                if port.is_virtual {
                    Status::Skipped
                } else {
                    Status::Failed
                },
                error.clone(),
            ),
        };
        Visit {
            name,
            status,
            detail,
            fabric: swept.ok(),
        }
    };
    let mut visits: Vec<_> = inventory.usable.iter().map(visit).collect();
    let skipped = inventory
        .skipped
        .iter()
        .map(|(name, reason)| (name.clone(), format!("it {reason}")));
    for (name, detail) in skipped.chain(
        ports
            .iter()
            .filter_map(|port| Some((port.source.to_string(), port.why_not.clone()?))),
    ) {
        if !visits
            .iter()
            .any(|visit| name == visit.name || name.starts_with(&format!("{}:", visit.name)))
        {
            let status = if detail == NO_MODULE {
                Status::Failed
            } else {
                Status::Skipped
            };
            visits.push(Visit {
                name,
                status,
                detail,
                fabric: None,
            });
        }
    }
    visits.sort_by(|a, b| natord::compare(&a.name, &b.name));
    visits
}
