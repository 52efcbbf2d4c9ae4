//! Giving each device to a sampler, so that the loads are even and the hops are few.
//!
//! This is a generalised assignment problem, solved by greedy local search. Each device starts at
//! its nearest sampler. Then single devices are moved, those that cost the fewest hops first, until
//! no move helps. Ties go by rendezvous hashing of the GUIDs alone, so a change in one place moves
//! little elsewhere.

use std::cmp::Reverse;

use super::{Sampler, affinity::affinity, device::Device};

/// How far a sampler's load may be from the mean.
const TOLERANCE: f64 = 0.05;
/// The hops to a device that cannot be reached: more than any route has.
const UNREACHABLE: i32 = 1000;

/// The sampler of each device.
pub(super) fn assign(devices: &[Device], samplers: &[Sampler]) -> Vec<usize> {
    let port_counts = devices.iter().map(|device| device.ports.len());
    let mean_load = port_counts.clone().sum::<usize>() as f64 / samplers.len() as f64;
    let largest_device = port_counts.max().unwrap_or(0) as f64;
    let tight = Bounds {
        low: mean_load * (1.0 - TOLERANCE),
        high: mean_load * (1.0 + TOLERANCE),
    };
    let loose = Bounds {
        low: tight.low.min(mean_load - largest_device),
        high: tight.high.max(mean_load + largest_device),
    };
    let upper_only = Bounds {
        low: f64::NEG_INFINITY,
        ..tight
    };
    let mut assignment = Assignment::by_nearest(devices, samplers);

    // Switches are placed first, since end ports can fill any room that they leave.
    assignment.weigh(|device| device.node.is_switch());
    assignment.pursue(&[Goal::RelieveOverloaded], upper_only);

    let even_loads = [Goal::RelieveOverloaded, Goal::FillUnderloaded];
    assignment.weigh(|_| true);
    assignment.pursue(&even_loads, tight);
    // Where whole switches do not fit the tolerance, the bounds give way by one switch.
    assignment.pursue(&even_loads, loose);

    assignment.pursue(&[Goal::SaveHops], tight);
    assignment.owners
}

/// The loads, in ports, that a move may leave its two samplers with.
#[derive(Clone, Copy)]
struct Bounds {
    low: f64,
    high: f64,
}

/// What moves are made for.
#[derive(Clone, Copy)]
enum Goal {
    /// Take devices from samplers that are above the bounds.
    RelieveOverloaded,
    /// Give devices to samplers that are below the bounds.
    FillUnderloaded,
    /// Give devices to nearer samplers.
    SaveHops,
}

/// A device going from one sampler to another. The best move sorts first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Move {
    extra_hops: i32,
    affinity: Reverse<u64>,
    device: usize,
    from: usize,
    to: usize,
}

struct Assignment<'a> {
    devices: &'a [Device<'a>],
    samplers: &'a [Sampler],
    /// The sampler of each device.
    owners: Vec<usize>,
    /// The ports of each device. One that is given no weight stays where it is.
    weights: Vec<f64>,
    /// For each sampler, the weight of its devices.
    loads: Vec<f64>,
}

impl<'a> Assignment<'a> {
    fn by_nearest(devices: &'a [Device<'a>], samplers: &'a [Sampler]) -> Self {
        let mut assignment = Self {
            devices,
            samplers,
            owners: Vec::new(),
            weights: vec![0.0; devices.len()],
            loads: vec![0.0; samplers.len()],
        };
        assignment.owners = (0..devices.len())
            .map(|device| assignment.nearest_sampler(device))
            .collect();
        assignment
    }

    fn nearest_sampler(&self, device: usize) -> usize {
        (0..self.samplers.len())
            .min_by_key(|&sampler| (self.hops(device, sampler), self.affinity(device, sampler)))
            .unwrap_or(0)
    }

    fn hops(&self, device: usize, sampler: usize) -> i32 {
        self.devices[device].hops[sampler].map_or(UNREACHABLE, |hops| hops as i32)
    }

    /// Reversed, so that the highest sorts first.
    fn affinity(&self, device: usize, sampler: usize) -> Reverse<u64> {
        let device_guid = self.devices[device].guid();
        Reverse(affinity(device_guid, self.samplers[sampler].port_guid))
    }

    /// Works out the weights and loads afresh, from the devices that `counts` accepts.
    fn weigh(&mut self, counts: impl Fn(&Device) -> bool) {
        self.weights.fill(0.0);
        self.loads.fill(0.0);
        for (index, device) in self.devices.iter().enumerate() {
            if counts(device) {
                let weight = device.ports.len() as f64;
                self.weights[index] = weight;
                self.loads[self.owners[index]] += weight;
            }
        }
    }

    /// Makes a pass for each goal in turn, until none of them moves anything.
    fn pursue(&mut self, goals: &[Goal], bounds: Bounds) {
        loop {
            let mut moves_made = 0;
            for &goal in goals {
                moves_made += self.make_pass(goal, bounds);
            }
            if moves_made == 0 {
                return;
            }
        }
    }

    /// Makes the moves that serve the goal and keep within bounds, and returns how many those were.
    fn make_pass(&mut self, goal: Goal, bounds: Bounds) -> usize {
        let mut moves_made = 0;
        for candidate in self.candidate_moves(goal, bounds) {
            let Move {
                extra_hops,
                device,
                from,
                to,
                ..
            } = candidate;
            // The moves before it may have taken the device, or have changed the loads.
            if self.owners[device] != from || !self.serves(goal, bounds, from, to, extra_hops) {
                continue;
            }
            let load_left = self.loads[from] - self.weights[device];
            let load_reached = self.loads[to] + self.weights[device];
            if load_left >= bounds.low && load_reached <= bounds.high {
                self.loads[from] = load_left;
                self.loads[to] = load_reached;
                self.owners[device] = to;
                moves_made += 1;
            }
        }
        moves_made
    }

    /// Every move that would serve the goal, the best first.
    fn candidate_moves(&self, goal: Goal, bounds: Bounds) -> Vec<Move> {
        let mut moves = Vec::new();
        for (device, &from) in self.owners.iter().enumerate() {
            if self.weights[device] == 0.0 {
                continue;
            }
            for to in 0..self.samplers.len() {
                let extra_hops = self.hops(device, to) - self.hops(device, from);
                if to != from && self.serves(goal, bounds, from, to, extra_hops) {
                    moves.push(Move {
                        extra_hops,
                        affinity: self.affinity(device, to),
                        device,
                        from,
                        to,
                    });
                }
            }
        }
        moves.sort_unstable();
        moves
    }

    /// Whether a move between those samplers would serve the goal, at their present loads.
    fn serves(&self, goal: Goal, bounds: Bounds, from: usize, to: usize, extra_hops: i32) -> bool {
        match goal {
            Goal::RelieveOverloaded => self.loads[from] > bounds.high,
            Goal::FillUnderloaded => self.loads[to] < bounds.low,
            Goal::SaveHops => extra_hops < 0,
        }
    }
}
