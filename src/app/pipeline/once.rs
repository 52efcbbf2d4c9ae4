//! Every subnet of this host, for a command that looks once.

use std::thread;

use super::{Connection, Context, FaultLog, Monitor};
use crate::{
    collect::{Interrupt, Progress},
    model::Fabric,
};

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub(crate) struct NoSubnet {
    pub message: String,
    /// The user named a port that this host does not have.
    pub is_mismatch: bool,
}

pub(crate) struct Subnets {
    pub monitors: Vec<Monitor>,
    /// A stand-in for whatever lies behind each port that should work and does not.
    unreachable: Vec<Fabric>,
}

/// Ports are tried in turn: only a finished walk shows that the next one is on the same subnet.
pub(crate) fn open_subnets(
    context: &Context,
    on_progress: impl FnMut(Progress) + Clone + Send + 'static,
) -> Result<Subnets, NoSubnet> {
    let mut inventory = context.inventory();
    let (mut monitors, mut failed) = (Vec::<Monitor>::new(), Vec::new());
    let is_covered = |monitors: &[Monitor], guid| {
        monitors
            .iter()
            .any(|known| known.sweeper.topology().has_port_guid(guid))
    };
    for port in &inventory.usable {
        if is_covered(&monitors, port.guid) {
            continue;
        }
        match Connection::open(
            context,
            port.clone(),
            Default::default(),
            on_progress.clone(),
        ) {
            Ok(connection)
                if monitors.iter().any(|known| {
                    known
                        .sweeper
                        .topology()
                        .shares_a_switch_with(connection.topology())
                }) => {}
            Ok(connection) => {
                let taken: Vec<_> = monitors.iter().map(Monitor::name).collect();
                monitors.push(Monitor::new(context, connection, &inventory, &taken));
            }
            Err(error) => failed.push((port.clone(), error.to_string())),
        }
    }

    let mut unreachable = Vec::new();
    for (port, error) in failed {
        if monitors.is_empty() || port.is_virtual || is_covered(&monitors, port.guid) {
            inventory
                .skipped
                .push((port.source.to_string(), format!("cannot be used: {error}")));
        } else {
            let name = context
                .config
                .fabric_name(std::slice::from_ref(&port.source));
            let name = name.filter(|name| monitors.iter().all(|known| known.name() != name));
            unreachable.push(Fabric::unreachable(
                name.unwrap_or_else(|| port.source.to_string()),
                port.source.clone(),
                port.id(),
                &error,
            ));
        }
    }
    if monitors.is_empty() {
        let message = inventory.why_nothing_is_usable(&context.config.port_filter());
        return Err(NoSubnet {
            message,
            is_mismatch: inventory.is_mismatch(),
        });
    }
    inventory
        .skipped
        .iter()
        .for_each(|(name, reason)| tracing::info!("skipping {name}, which {reason}"));
    Ok(Subnets {
        monitors,
        unreachable,
    })
}

impl Subnets {
    pub fn outlines(&self) -> Vec<Fabric> {
        let outline = |monitor: &Monitor| Fabric {
            name: monitor.name.clone(),
            ..monitor.sweeper.outline()
        };
        self.monitors
            .iter()
            .map(outline)
            .chain(self.unreachable.iter().cloned())
            .collect()
    }

    /// `fabrics` come from `each`.
    pub fn reset(&mut self, fabrics: &[Fabric]) {
        for (monitor, fabric) in self.monitors.iter_mut().zip(fabrics) {
            let failures = monitor.reset(fabric).unwrap_or_else(|lost| {
                vec![(String::new(), format!("cannot reset counters: {lost}"))]
            });
            FaultLog::new(&fabric.name).update(failures);
        }
    }

    /// Does the same on every subnet at once. The results start with those of `monitors`, in order.
    pub fn each(
        &mut self,
        work: impl Fn(usize, &mut Monitor) -> Result<Fabric, Interrupt> + Sync,
    ) -> Vec<Fabric> {
        let work = |(index, monitor): (usize, &mut Monitor)| {
            work(index, monitor).unwrap_or_else(|error| {
                let local = monitor.sweeper.session.local();
                Fabric::unreachable(
                    monitor.name.clone(),
                    local.source.clone(),
                    local.id(),
                    &error.to_string(),
                )
            })
        };
        let mut fabrics: Vec<_> = thread::scope(|scope| {
            let threads: Vec<_> = self
                .monitors
                .iter_mut()
                .enumerate()
                .map(|entry| scope.spawn(|| work(entry)))
                .collect();
            threads
                .into_iter()
                .map(|thread| {
                    thread
                        .join()
                        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
                })
                .collect()
        });
        fabrics.extend(self.unreachable.iter().cloned());
        fabrics
    }
}
