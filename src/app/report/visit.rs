//! The core of `ibmon report`: a read-only sweep from each of this host's ports in turn.

use std::sync::Arc;

use serde::Serialize;

use crate::{
    app::{
        config::Config,
        pipeline::{Connection, Context, EVERY_PORT, Pipeline},
    },
    collect::Interrupt,
    input::{
        sysfs::{HostPort, Obstacle},
        values::Threshold,
    },
    mad::host::{Inventory, LocalPort, SkipReason, Skipped},
    model::{Fabric, count_of},
};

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

/// A visit for each port of this host, by name. `ports` add those that libibumad does not list.
pub(super) fn each_port(context: &Context, ports: &[HostPort]) -> Vec<Visit> {
    let mut config = Config::clone(&context.config);
    config.set_resets(Threshold::Off);
    config.read_every_counter();
    let context = Context {
        config: Arc::new(config),
        ..context.clone()
    };
    let inventory = context.inventory();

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
        let status = match reason {
            SkipReason::Unresponsive => Status::Failed,
            _ => Status::Skipped,
        };
        add_unless_covered(Visit::without_fabric(name.clone(), status, detail));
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

fn visit(context: &Context, port: &LocalPort, inventory: &Inventory) -> Visit {
    tracing::info!("reading the fabric from {}", port.source);
    let name = port.source.to_string();
    let fabric = match sweep(context, port, inventory) {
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

fn sweep(context: &Context, port: &LocalPort, inventory: &Inventory) -> Result<Fabric, Interrupt> {
    let connection = Connection::open(context, port.clone(), Arc::default(), |_| {})?;
    let mut pipeline = Pipeline::new(context, connection, inventory, &[]);
    Ok(pipeline.sweep(EVERY_PORT)?.fabric)
}
