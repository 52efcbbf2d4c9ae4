//! The PCIe links between an adapter and the processor: what each runs at, and what it could.

use std::{fs, path::Path};

use serde::Serialize;

use super::attribute;
use crate::model::{PcieRate, SlowPcieHop};

#[derive(Debug, Clone, Copy, Serialize)]
pub(crate) struct PcieLink {
    pub current: PcieRate,
    /// What the device at its lower end could do.
    pub max: PcieRate,
    /// The same for the port that the device is plugged into.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub slot_max: Option<PcieRate>,
}

impl PcieLink {
    /// The link above that device. None where the kernel does not know, as for a virtual function.
    pub(super) fn read(pci_directory: &Path) -> Option<Self> {
        Some(Self {
            current: rate(pci_directory, "current")?,
            max: rate(pci_directory, "max")?,
            slot_max: rate(&pci_directory.join(".."), "max"),
        })
    }

    /// A link can do no more than the lesser of its two ends.
    pub fn ability(self) -> PcieRate {
        let slot = self.slot_max.unwrap_or(self.max);
        PcieRate {
            gt_per_second: self.max.gt_per_second.min(slot.gt_per_second),
            lanes: self.max.lanes.min(slot.lanes),
        }
    }

    pub fn is_below_ability(self) -> bool {
        let ability = self.ability();
        self.current.lanes < ability.lanes || self.current.gt_per_second < ability.gt_per_second
    }
}

/// The slowest of the links above the adapter's own that run below their ability, and so below what
/// the adapter's could carry.
pub(super) fn slow_hop_above(pci_directory: &Path) -> Option<SlowPcieHop> {
    let needed = PcieLink::read(pci_directory)?.ability().throughput();
    let adapter = fs::canonicalize(pci_directory).ok()?;
    // A PCIe switch is two directories, and only the upper one has a link of its own above it.
    let upstream_ports = adapter.ancestors().step_by(2).skip(1);
    let slow_hop_at = |device: &Path| {
        let link = PcieLink::read(device).filter(|link| link.slot_max.is_some())?;
        let is_in_the_way = link.is_below_ability() && link.current.throughput() < needed;
        is_in_the_way.then_some(SlowPcieHop {
            address: device.file_name()?.to_string_lossy().into_owned(),
            current: link.current,
            ability: link.ability(),
        })
    };
    upstream_ports
        .filter_map(slow_hop_at)
        .min_by(|a, b| a.current.throughput().total_cmp(&b.current.throughput()))
}

/// The speed reads like `16.0 GT/s PCIe`. An unknown width is 0 or 255.
fn rate(pci_directory: &Path, which: &str) -> Option<PcieRate> {
    const WIDTHS: std::ops::RangeInclusive<u64> = 1..=32;

    let speed = attribute::text(&pci_directory.join(format!("{which}_link_speed")))?;
    let (gt_per_second, _unit) = speed.split_once(" GT/s")?;
    let lanes = attribute::number(&pci_directory.join(format!("{which}_link_width")))?;
    WIDTHS.contains(&lanes).then_some(PcieRate {
        gt_per_second: gt_per_second.parse().ok()?,
        lanes,
    })
}
