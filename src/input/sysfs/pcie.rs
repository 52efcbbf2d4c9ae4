//! An adapter's PCIe link: what it runs at, and what the adapter could do.

use std::path::Path;

use serde::Serialize;

use super::attribute;
use crate::model::PcieRate;

#[derive(Debug, Clone, Copy, Serialize)]
pub(crate) struct PcieLink {
    pub current: PcieRate,
    pub max: PcieRate,
}

impl PcieLink {
    /// None where the kernel does not know, as for a virtual function.
    pub(super) fn read(pci_directory: &Path) -> Option<Self> {
        Some(Self {
            current: rate(pci_directory, "current")?,
            max: rate(pci_directory, "max")?,
        })
    }

    pub fn is_below_ability(self) -> bool {
        self.current.lanes < self.max.lanes || self.current.gt_per_second < self.max.gt_per_second
    }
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
