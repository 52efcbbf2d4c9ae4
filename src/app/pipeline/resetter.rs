//! The last step of a sweep: resetting full counters, while no other ibmon on this host does.

use std::{collections::BTreeSet, time::Duration};

use super::{Context, local_ports::LocalPorts};
use crate::{
    collect::{Interrupt, ResetOutcome, Sweeper},
    input::values::Threshold,
    model::{Guid, Topology},
    state::{Fault, Lock, LockError, Recorder, ResetPermit},
};

/// Whatever is counted between a reading and its reset is lost, and a pager can hold the output up
/// for long. So an older permit is not used.
const LONGEST_DELAY: Duration = Duration::from_secs(3);

#[derive(Default)]
pub(super) struct Resetter {
    /// `None` while resets are off, or another process holds a lock.
    held: Option<HeldLocks>,
}

struct HeldLocks {
    port_guids: BTreeSet<Guid>,
    _locks: Vec<Lock>,
}

impl Resetter {
    /// Takes one lock for each local port on the fabric, so that runs through different ports meet
    /// too. It keeps them from sweep to sweep.
    pub fn lock(&mut self, context: &Context, local_ports: &LocalPorts) -> Result<(), LockError> {
        if context.config.sweep.reset_threshold == Threshold::Off {
            return Ok(());
        }
        let port_guids = match &context.shard {
            // Shards on one host lock only their own ports, which any whole sweep locks too.
            Some(shard) => BTreeSet::from([shard.port_guid()]),
            None => local_ports.guids.clone(),
        };
        if self
            .held
            .as_ref()
            .is_some_and(|held| held.port_guids == port_guids)
        {
            return Ok(());
        }

        // The old locks may be among the new ones, so they are given up first.
        self.held = None;
        let mut locks = Vec::new();
        for guid in &port_guids {
            let path = context.lock_dir.join(format!("ibmon-reset-{guid}.lock"));
            locks.push(Lock::acquire(&path, context.role)?);
        }
        self.held = Some(HeldLocks {
            port_guids,
            _locks: locks,
        });
        Ok(())
    }

    /// Returns the ports that could not be reset.
    pub fn reset(
        &self,
        permit: ResetPermit,
        sweeper: &mut Sweeper,
        recorder: &Recorder,
    ) -> Result<Vec<Fault>, Interrupt> {
        if self.held.is_none() {
            return Ok(Vec::new());
        }
        if sweeper.session.now() > permit.issued_at() + LONGEST_DELAY {
            let fabric = recorder.name();
            tracing::info!("{fabric}: resetting nothing, since the readings are no longer fresh");
            return Ok(Vec::new());
        }
        let validated = sweeper.validate_resets(permit)?;
        if let Err(error) = recorder.record_intent(&validated) {
            return Ok(vec![Fault::because(
                "not resetting counters",
                format!("{error:#}"),
            )]);
        }
        let outcomes = sweeper.reset(validated)?;
        recorder.record_resets(&outcomes, sweeper.session.time());
        let topology = recorder.topology();
        Ok(outcomes
            .iter()
            .filter_map(|it| fault_of(it, topology))
            .collect())
    }
}

fn fault_of(outcome: &ResetOutcome, topology: &Topology) -> Option<Fault> {
    let failure = outcome.failure.as_ref()?;
    let guid = outcome.port.guid;
    let port = outcome.port.port;
    let name = topology.name_of(guid);
    let subject = format!("cannot reset counters on {name} ({guid}) port {port}");
    Some(Fault::because(subject, failure))
}
