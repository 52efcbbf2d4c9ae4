//! Finding what a switch's chip calls each of its ports, by asking about its numbers in turn.

use std::collections::BTreeMap;

use crate::mad::vendor::PortIndex;

/// That of Quantum-3, the largest chip.
const HIGHEST_CHIP_PORT: u8 = 148;
/// A chip that refuses the register itself for so many of its first ports does not have it.
const REFUSALS_TO_GIVE_UP: u8 = 8;

#[derive(Default)]
pub(super) struct PortNumbers {
    /// For each InfiniBand number that has been found, the chip's own.
    found: BTreeMap<u8, PortIndex>,
    asked: u8,
    refusals: u8,
}

impl PortNumbers {
    pub fn of(&self, port: u8) -> Option<PortIndex> {
        self.found.get(&port).copied()
    }

    /// The chip's number to ask about next, unless all those ports are known or all were asked.
    pub fn next(&self, mut wanted: impl Iterator<Item = u8>) -> Option<PortIndex> {
        let is_any_unknown = wanted.any(|port| !self.found.contains_key(&port));
        if is_any_unknown && self.asked < HIGHEST_CHIP_PORT {
            PortIndex::new(self.asked + 1)
        } else {
            None
        }
    }

    /// `port` is `None` for a hole in the chip's numbers.
    pub fn on_answer(&mut self, own: PortIndex, port: Option<u8>) {
        self.asked += 1;
        if let Some(port) = port {
            self.found.entry(port).or_insert(own);
        }
    }

    /// For any error but that of a hole. Returns whether it is worth going on.
    pub fn on_refusal(&mut self) -> bool {
        self.asked += 1;
        self.refusals += 1;
        self.refusals < REFUSALS_TO_GIVE_UP || !self.found.is_empty()
    }
}
