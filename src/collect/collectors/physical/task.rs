//! One thing to read from a device.

/// The numbers are InfiniBand's. Tasks are done in this order, so each may rely on those before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Task {
    GeneralInfo,
    PortCapabilities,
    ManagementCapabilities,
    /// Asks for the InfiniBand number of each of the chip's ports in turn, until all are known.
    PortNumbers,
    OfPort {
        port: u8,
        part: PortPart,
    },
    Identity,
    ChipTemperature,
    Fans,
    FanSpeed {
        fan: u8,
    },
    SlowFans,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum PortPart {
    LinkDown,
    Lanes,
    Module,
    Signal,
}
