//! Telling from the master's activity count that it has swept the whole fabric.
//!
//! The count is of the SMPs that the master sends. It asks about every port, in what OpenSM calls a
//! heavy sweep, only when it has heard of a change. That makes the count a free way to hear of one.

use std::time::Duration;

use crate::model::{Guid, SmState, SubnetManager, Topology};

/// How often OpenSM asks each switch whether a port has changed.
const LIGHT_SWEEP_INTERVAL: Duration = Duration::from_secs(10);
/// An episode ends after this many of our sweeps without a heavy one.
const CALM_SWEEPS_TO_END: u32 = 2;
/// A change explains the heavy sweeps that begin within this time. The master may hear of it only
/// in a light sweep, and a large fabric takes long to route.
const LONGEST_REACTION: Duration = Duration::from_secs(60);

/// A run of heavy sweeps, and the short time after it.
#[derive(Debug, Clone, Copy)]
pub(super) struct Episode {
    /// How many of our sweeps have followed the one that first noticed it.
    pub age: u32,
    /// How many of the latest have noticed nothing.
    pub calm_sweeps: u32,
    began_at: Duration,
}

struct MasterActivity {
    port_guid: Option<Guid>,
    count: u32,
    read_at: Duration,
}

#[derive(Default)]
pub(super) struct HeavySweeps {
    has_polled: bool,
    master: Option<MasterActivity>,
    episode: Option<Episode>,
    last_change_at: Option<Duration>,
}

impl HeavySweeps {
    pub fn episode(&self) -> Option<Episode> {
        self.episode
    }

    pub fn on_change(&mut self, now: Duration) {
        self.last_change_at = Some(now);
    }

    /// Takes each sweep's managers.
    pub fn follow(&mut self, managers: &[SubnetManager], topology: &Topology, now: Duration) {
        let has_swept = self.has_master_swept(managers, topology, now);
        self.has_polled = true;
        let ongoing = self
            .episode
            .filter(|episode| episode.calm_sweeps < CALM_SWEEPS_TO_END);
        self.episode = match ongoing {
            Some(episode) => Some(Episode {
                age: episode.age + 1,
                calm_sweeps: if has_swept {
                    0
                } else {
                    episode.calm_sweeps + 1
                },
                ..episode
            }),
            None => has_swept.then_some(Episode {
                age: 0,
                calm_sweeps: 0,
                began_at: now,
            }),
        };
    }

    /// Whether an episode is ending for which no change has been found.
    pub fn is_ending_unexplained(&self) -> bool {
        self.episode.is_some_and(|episode| {
            let is_explained = self
                .last_change_at
                .is_some_and(|at| at + LONGEST_REACTION >= episode.began_at);
            episode.calm_sweeps == CALM_SWEEPS_TO_END && !is_explained
        })
    }

    fn has_master_swept(
        &mut self,
        managers: &[SubnetManager],
        topology: &Topology,
        now: Duration,
    ) -> bool {
        let mut managers = managers.iter();
        let Some(master) = managers.find(|manager| manager.state == Some(SmState::Master)) else {
            return false;
        };
        let current = MasterActivity {
            port_guid: master.port_guid,
            count: master.activity,
            read_at: now,
        };
        match self.master.replace(current) {
            Some(before) if before.port_guid == master.port_guid => {
                let smps = master.activity.wrapping_sub(before.count);
                f64::from(smps) > most_smps_when_quiet(topology, now - before.read_at)
            }
            // A new master begins with a heavy sweep.
            _ => self.has_polled,
        }
    }
}

fn most_smps_when_quiet(topology: &Topology, elapsed: Duration) -> f64 {
    let switches = topology.nodes().iter().filter(|node| node.is_switch());
    let smps_per_light_sweep = 2.0 * switches.count() as f64 + 4.0;
    let light_sweeps = elapsed.div_duration_f64(LIGHT_SWEEP_INTERVAL).ceil();
    let half_a_heavy_sweep = topology.port_count() as f64 / 2.0;
    smps_per_light_sweep * light_sweeps + half_a_heavy_sweep
}
