//! Every subnet of this host, for a command that looks once.

use std::{collections::BTreeMap, panic, sync::Arc, thread};

use itertools::Itertools;

use super::{
    Connection, Context, Pipeline, Roster, Sight, SweptFabric, is_shown_by_another, skip_reason,
};
use crate::{
    collect::{Interrupt, Progress},
    mad::host::{Inventory, LocalPort, SkipReason},
    model::{Fabric, PortRef, plant::SelectError},
    state::{Fault, FaultLog, Recorded, ResetPermit},
};

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub(crate) struct NoSubnet {
    pub message: String,
    /// The user named a port that this host does not have.
    pub is_mismatch: bool,
}

/// Every list that its methods take or return starts with an item for each pipeline, in order.
pub(crate) struct Subnets {
    pub pipelines: Vec<Pipeline>,
    /// A stand-in for each fabric that should be swept and cannot be.
    unreachable: Vec<Fabric>,
}

/// One sweep of every subnet.
#[derive(Default)]
pub(crate) struct Swept {
    pub fabrics: Vec<Fabric>,
    pub permits: Vec<Option<ResetPermit>>,
}

/// Ports are tried in turn: only a finished discovery shows that the next is on the same subnet.
pub(crate) fn open_subnets(
    context: &Context,
    on_progress: impl FnMut(Progress) + Clone + Send + 'static,
) -> Result<Subnets, NoSubnet> {
    let mut inventory = context.inventory();
    let mut subnets = Subnets {
        pipelines: Vec::new(),
        unreachable: Vec::new(),
    };
    let mut blind = Vec::new();
    for port in inventory.usable.clone() {
        if subnets.covers(&port) {
            continue;
        }
        let source = port.source.clone();
        match Connection::open(context, port, Arc::default(), on_progress.clone()) {
            Ok(connection) if connection.sight() == Sight::Nothing => blind.push(connection),
            Ok(connection) if subnets.has_subnet_of(&connection) => {}
            Ok(connection) => subnets.add(context, connection, &inventory),
            Err(error) => inventory.reject(&source, skip_reason(&error)),
        }
    }
    // A port that shows nothing is swept from only as a last resort.
    for connection in blind {
        let port = connection.port();
        if is_shown_by_another(&port.identity(), context, &subnets.swept()) {
            inventory.reject(&port.source, SkipReason::LinkPassesNothing);
        } else {
            subnets.add(context, connection, &inventory);
        }
    }

    let swept = subnets.swept();
    let roster = Roster::new(context, &inventory, &swept, &BTreeMap::new());
    roster.record();
    let names: Vec<&str> = swept.iter().map(|fabric| &*fabric.name).collect();
    subnets.unreachable = roster.unreachable();
    subnets
        .pipelines
        .retain(|it| context.config.is_about(it.name()));
    if subnets.pipelines.is_empty()
        && subnets.unreachable.is_empty()
        && let Some(word) = context.config.only_fabric.clone()
    {
        let configured = context.config.fabrics.keys().map(|name| name.get());
        let known = configured.chain(names).unique().join(", ");
        return Err(NoSubnet {
            message: SelectError::NoSuchFabric { word, known }.to_string(),
            is_mismatch: true,
        });
    }
    if subnets.pipelines.is_empty() {
        return Err(NoSubnet {
            message: inventory.why_nothing_is_usable(&context.config.port_filter()),
            is_mismatch: inventory.is_mismatch(),
        });
    }
    for skipped in &inventory.skipped {
        skipped.log();
    }
    Ok(subnets)
}

impl Subnets {
    fn add(&mut self, context: &Context, connection: Connection, inventory: &Inventory) {
        let taken: Vec<&str> = self.pipelines.iter().map(Pipeline::name).collect();
        let pipeline = Pipeline::new(context, connection, inventory, &taken);
        self.pipelines.push(pipeline);
    }

    fn swept(&self) -> Vec<SweptFabric> {
        self.pipelines.iter().map(Pipeline::as_swept).collect()
    }

    fn covers(&self, port: &LocalPort) -> bool {
        let mut known = self.pipelines.iter().map(Pipeline::topology);
        known.any(|topology| topology.has_port_guid(port.guid))
    }

    fn has_subnet_of(&self, connection: &Connection) -> bool {
        let mut known = self.pipelines.iter().map(Pipeline::topology);
        known.any(|topology| topology.shares_a_switch_with(connection.topology()))
    }

    /// What the discoveries found, with nothing asked anew.
    pub fn outlines(&self) -> Vec<Fabric> {
        let outlines = self.pipelines.iter().map(Pipeline::outline);
        outlines.chain(self.unreachable.iter().cloned()).collect()
    }

    /// The topologies and subnet managers, without counters.
    pub fn describe(&mut self) -> Vec<Fabric> {
        self.each(|_, pipeline| pipeline.describe(), |unreachable| unreachable)
    }

    /// The same, with the tables that an audit needs.
    pub fn audit(&mut self) -> Vec<Fabric> {
        self.each(|_, pipeline| pipeline.audit(), |unreachable| unreachable)
    }

    /// Reads the ports for which `is_chosen` holds. It is given the index of their subnet.
    pub fn sweep(&mut self, is_chosen: impl Fn(usize, PortRef) -> bool + Sync) -> Swept {
        let recorded = self.each(
            |index, pipeline| pipeline.sweep(&|end| is_chosen(index, end)),
            |fabric| Recorded {
                fabric,

                permit: None,
            },
        );
        let mut swept = Swept::default();
        for Recorded { fabric, permit } in recorded {
            swept.fabrics.push(fabric);
            swept.permits.push(permit);
        }
        swept
    }

    /// Uses the permits of the last sweep, and logs what fails.
    pub fn reset(&mut self, permits: Vec<Option<ResetPermit>>) {
        for (pipeline, permit) in self.pipelines.iter_mut().zip(permits) {
            let faults = match pipeline.reset(permit) {
                Ok(faults) => faults,
                Err(lost) => vec![Fault::because("cannot reset counters", lost)],
            };
            FaultLog::about(pipeline.name()).update(faults);
        }
    }

    /// Does `work` on every subnet at once. For a subnet that cannot be reached, the result is what
    /// `stand_in` makes of a fabric with no nodes and one gap.
    pub fn each<T: Send>(
        &mut self,
        work: impl Fn(usize, &mut Pipeline) -> Result<T, Interrupt> + Sync,
        stand_in: fn(Fabric) -> T,
    ) -> Vec<T> {
        let work_or_stand_in = &|index: usize, pipeline: &mut Pipeline| {
            work(index, pipeline).unwrap_or_else(|error| {
                let port = pipeline.sweeper.session.local();
                stand_in(unreachable(pipeline.name().to_owned(), port, &error))
            })
        };
        let mut results = Vec::new();
        thread::scope(|scope| {
            let mut threads = Vec::new();
            for (index, pipeline) in self.pipelines.iter_mut().enumerate() {
                threads.push(scope.spawn(move || work_or_stand_in(index, pipeline)));
            }
            for thread in threads {
                results.push(thread.join().unwrap_or_else(|it| panic::resume_unwind(it)));
            }
        });
        results.extend(self.unreachable.iter().cloned().map(stand_in));
        results
    }
}

fn unreachable(name: String, port: &LocalPort, error: &Interrupt) -> Fabric {
    let problem = format!("{} {}", port.source, skip_reason(error));
    Fabric::unreachable(name, vec![port.source.clone()], port.id(), &problem)
}
