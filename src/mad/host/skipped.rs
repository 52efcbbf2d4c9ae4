//! The local ports and devices that are not swept from, and why.

use crate::model::PhysState;

/// A local port, or a whole device, that is not swept from.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Skipped {
    /// Such as `mlx5_0:1` for a port, or `mlx5_0` for a device.
    pub name: String,
    pub reason: SkipReason,
}

impl Skipped {
    /// A fault that only this host can see is a warning. The rest is how the host is built.
    pub fn log(&self) {
        let Self { name, reason } = self;
        if matches!(
            reason,
            SkipReason::Unresponsive | SkipReason::LinkPassesNothing
        ) {
            tracing::warn!("skipping {name}, which {reason}");
        } else if *reason != SkipReason::OnOtherFabric {
            tracing::info!("skipping {name}, which {reason}");
        }
    }
}

/// Why a port or device is skipped. It prints as the rest of a sentence that starts with the name.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub(crate) enum SkipReason {
    // A whole device.
    #[error("is excluded")]
    Excluded,
    #[error("is an Omni-Path device")]
    OmniPath,
    /// It holds what libibumad said.
    #[error("cannot be read by libibumad: {0}")]
    Unreadable(String),
    #[error("does not answer: its firmware hangs; see `dmesg`, and reset the adapter")]
    Unresponsive,
    /// The state or the config knows of it.
    #[error("is not in this host; see `dmesg`, and check that its driver is loaded")]
    Absent,

    // A port, by what its device says of it.
    #[error("is in {link_layer} mode")]
    NotInfiniBand { link_layer: String },
    #[error("is down ({0})")]
    Down(PhysState),
    #[error("is down")]
    UnknownState,
    #[error("has no plane that is up")]
    NoPlaneUp,
    #[error("is a virtual function without SMI")]
    VirtualWithoutSmi,
    #[error("cannot send SMPs (on an XDR adapter, run `rdma dev add smi0 type SMI parent {ca}`)")]
    NoSmi { ca: String },

    // A port that looked usable.
    #[error("is an NVLink bridge, which belongs to NVIDIA's Fabric Manager; only -C sweeps it")]
    NvlinkBridge,
    /// This daemon is a shard of a plan, and the port is on another fabric than the plan's.
    #[error("is not in the plan")]
    NotInPlan,
    #[error("is on another fabric than that of --fabric")]
    OnOtherFabric,
    #[error("has a link that is up but passes nothing; check its cable")]
    LinkPassesNothing,
    /// Opening it or sweeping from it failed, with these words.
    #[error("cannot be used: {0}")]
    Failed(String),
}
