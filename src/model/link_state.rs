//! A link's state, width and speed.

use enumset::{EnumSet, EnumSetType};

use super::public_enum;

public_enum! {
    /// A port's logical state.
    pub enum PortState { Down = "down", Init = "init", Armed = "armed", Active = "active" }
}

impl PortState {
    /// From the PortState field of PortInfo, which counts from 1 in the order of the variants.
    pub(crate) fn from_code(code: u32) -> Option<Self> {
        Self::ALL.get(code.checked_sub(1)? as usize).copied()
    }
}

public_enum! {
    /// A port's physical state.
    pub enum PhysState {
        Sleep = "sleep",
        Polling = "polling",
        Disabled = "disabled",
        Training = "training",
        LinkUp = "link_up",
        ErrorRecovery = "error_recovery",
        PhyTest = "phy_test",
    }
}

impl PhysState {
    /// From the PortPhysicalState field of PortInfo, which counts from 1 in the order of the
    /// variants.
    pub(crate) fn from_code(code: u32) -> Option<Self> {
        Self::ALL.get(code.checked_sub(1)? as usize).copied()
    }
}

public_enum! {
    /// A link's width. Widths compare by their number of lanes.
    #[derive(EnumSetType)]
    #[enumset(no_ops, no_super_impls)]
    pub enum Width { X1 = "1X", X2 = "2X", X4 = "4X", X8 = "8X", X12 = "12X" }
}

impl Width {
    /// The number of lanes.
    pub const fn lanes(self) -> u8 {
        match self {
            Self::X1 => 1,
            Self::X2 => 2,
            Self::X4 => 4,
            Self::X8 => 8,
            Self::X12 => 12,
        }
    }
}

public_enum! {
    /// The speed of one lane. Speeds compare by their data rate.
    #[derive(EnumSetType)]
    #[enumset(no_ops, no_super_impls)]
    pub enum Speed {
        Sdr = "SDR",
        Ddr = "DDR",
        Qdr = "QDR",
        Fdr10 = "FDR10",
        Fdr = "FDR",
        Edr = "EDR",
        Hdr = "HDR",
        Ndr = "NDR",
        Xdr = "XDR",
    }
}

impl Speed {
    /// Bits of data per second on a link of this speed, after line coding.
    pub const fn data_rate_bps(self, width: Width) -> u64 {
        const GIGA: u64 = 1_000_000_000;
        let lanes = width.lanes() as u64;
        match self {
            Self::Sdr => lanes * 2 * GIGA,
            Self::Ddr => lanes * 4 * GIGA,
            Self::Qdr => lanes * 8 * GIGA,
            Self::Fdr10 => lanes * 10 * GIGA,
            Self::Fdr => lanes * 14_062_500_000 * 64 / 66,
            Self::Edr => lanes * 25 * GIGA,
            Self::Hdr => lanes * 50 * GIGA,
            Self::Ndr => lanes * 100 * GIGA,
            Self::Xdr => lanes * 200 * GIGA,
        }
    }
}

/// A width and a speed together. It prints as `4X HDR`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct LinkRate {
    pub width: Width,
    pub speed: Speed,
}

impl LinkRate {
    pub fn from_spelling(text: &str) -> Option<Self> {
        let (width, speed) = text.split_once(' ')?;
        Some(Self {
            width: Width::from_spelling(width)?,
            speed: Speed::from_spelling(speed)?,
        })
    }

    /// Bits of data per second, after line coding.
    pub fn bps(self) -> u64 {
        self.speed.data_rate_bps(self.width)
    }
}

impl std::fmt::Display for LinkRate {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", self.width, self.speed)
    }
}

/// The widths and speeds that a port supports, or has enabled.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct LinkModes {
    widths: EnumSet<Width>,
    speeds: EnumSet<Speed>,
}

impl LinkModes {
    pub fn new(
        widths: impl IntoIterator<Item = Width>,
        speeds: impl IntoIterator<Item = Speed>,
    ) -> Self {
        Self {
            widths: widths.into_iter().collect(),
            speeds: speeds.into_iter().collect(),
        }
    }

    /// Narrowest first.
    pub fn widths(self) -> impl Iterator<Item = Width> + Clone {
        self.widths.iter()
    }

    /// Slowest first.
    pub fn speeds(self) -> impl Iterator<Item = Speed> + Clone {
        self.speeds.iter()
    }

    /// The best rate that two ends have in common.
    pub fn best_with(self, other: Self) -> Option<LinkRate> {
        Some(LinkRate {
            width: (self.widths & other.widths).iter().next_back()?,
            speed: (self.speeds & other.speeds).iter().next_back()?,
        })
    }

    pub fn with_speed(self, speed: Speed) -> Self {
        Self {
            speeds: self.speeds | speed,
            ..self
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn data_rates_leave_out_the_line_coding() {
        assert_eq!(Speed::Qdr.data_rate_bps(Width::X4), 32_000_000_000);
        assert_eq!(Speed::Fdr.data_rate_bps(Width::X4), 54_545_454_545);
        assert_eq!(Speed::Xdr.data_rate_bps(Width::X1), 200_000_000_000);
    }

    #[test]
    fn two_lanes_rank_below_four() {
        let modes = LinkModes::new([Width::X2, Width::X4, Width::X1], []);
        assert_eq!(modes.widths().last(), Some(Width::X4));
    }
}
