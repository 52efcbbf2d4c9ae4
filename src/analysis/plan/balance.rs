//! Each device starts at its nearest sampler. Then the moves that cost the fewest hops even out the
//! loads. Ties go by GUIDs alone, so a change in one place moves little elsewhere.

use std::cmp::Reverse;

use super::{Device, Sampler, affinity};

const TOLERANCE: f64 = 0.05;
/// More than any route has.
const NO_WAY: i32 = 1000;

struct Split<'a> {
    devices: &'a [Device<'a>],
    samplers: &'a [Sampler],
    owners: Vec<usize>,
    loads: Vec<f64>,
    /// While unset, end ports weigh nothing and stay where they are.
    has_end_ports: bool,
}

impl Split<'_> {
    fn hops(&self, device: usize, sampler: usize) -> i32 {
        self.devices[device].hops[sampler].map_or(NO_WAY, |hops| hops as i32)
    }

    fn weight(&self, device: usize) -> f64 {
        let device = &self.devices[device];
        if self.has_end_ports || device.node.is_switch() {
            device.ports.len() as f64
        } else {
            0.0
        }
    }

    fn weigh(&mut self) {
        let mut loads = vec![0.0; self.samplers.len()];
        self.owners
            .iter()
            .enumerate()
            .for_each(|(device, &owner)| loads[owner] += self.weight(device));
        self.loads = loads;
    }

    fn affinity(&self, device: usize, sampler: usize) -> Reverse<u64> {
        Reverse(affinity(
            self.devices[device].guid(),
            self.samplers[sampler].port_guid,
        ))
    }

    /// Tries the moves that `is_wanted` accepts, the cheapest first, and makes those that `fits` accepts
    /// too. They get the loads of giver and taker: before the move with its extra hops, and after it.
    fn shift(
        &mut self,
        is_wanted: impl Fn(f64, f64, i32) -> bool,
        fits: impl Fn(f64, f64) -> bool,
    ) -> bool {
        let pairs = (0..self.devices.len())
            .filter(|&device| self.weight(device) > 0.0)
            .flat_map(|device| (0..self.samplers.len()).map(move |to| (device, to)));
        let costed = pairs.map(|(device, to)| {
            (
                self.hops(device, to) - self.hops(device, self.owners[device]),
                device,
                self.owners[device],
                to,
            )
        });
        let wanted = costed.filter(|&(cost, _, from, to)| {
            from != to && is_wanted(self.loads[from], self.loads[to], cost)
        });
        let mut moves: Vec<_> = wanted
            .map(|(cost, device, from, to)| (cost, self.affinity(device, to), device, from, to))
            .collect();
        moves.sort_unstable();
        let mut has_moved = false;
        for (cost, _, device, from, to) in moves {
            let (weight, loads) = (self.weight(device), &mut self.loads);
            if self.owners[device] == from
                && is_wanted(loads[from], loads[to], cost)
                && fits(loads[from] - weight, loads[to] + weight)
            {
                (loads[from], loads[to], self.owners[device], has_moved) =
                    (loads[from] - weight, loads[to] + weight, to, true);
            }
        }
        has_moved
    }
}

pub(super) fn assign(devices: &[Device], samplers: &[Sampler]) -> Vec<usize> {
    let mut split = Split {
        devices,
        samplers,
        owners: Vec::new(),
        loads: Vec::new(),
        has_end_ports: false,
    };
    for index in 0..devices.len() {
        let nearest = (0..samplers.len())
            .min_by_key(|&sampler| (split.hops(index, sampler), split.affinity(index, sampler)))
            .unwrap_or(0);

        split.owners.push(nearest);
    }
    let mean = devices
        .iter()
        .map(|device| device.ports.len())
        .sum::<usize>() as f64
        / samplers.len() as f64;
    let largest = devices
        .iter()
        .map(|device| device.ports.len())
        .max()
        .unwrap_or(0) as f64;
    let (low, high) = (mean * (1.0 - TOLERANCE), mean * (1.0 + TOLERANCE));
    // Switches are placed first, since end ports can fill any room that they leave.
    split.weigh();
    while split.shift(|giver, _, _| giver > high, |_, taker| taker <= high) {}
    split.has_end_ports = true;
    split.weigh();
    // Where whole switches do not fit the tolerance, the bounds give way by one switch.
    for (low, high) in [
        (low, high),
        (low.min(mean - largest), high.max(mean + largest)),
    ] {
        let fits = |giver, taker| giver >= low && taker <= high;
        while split.shift(|giver, _, _| giver > high, fits)
            | split.shift(|_, taker, _| taker < low, fits)
        {}
    }
    while split.shift(
        |_, _, cost| cost < 0,
        |giver, taker| giver >= low && taker <= high,
    ) {}
    split.owners
}
