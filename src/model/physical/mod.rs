//! The physical layer and the hardware, as NVIDIA's devices report them in their registers.
//!
//! These types are also the snapshot's JSON. What a device does not tell is `None`, and is left out.

mod down_reason;
mod hardware;
mod module;
mod signal;

pub(crate) use down_reason::{Blame, LastDown};
pub(crate) use hardware::{Fan, Hardware, firmware_version};
pub(crate) use module::{LanePowers, Module, ModuleKind, ModuleLimits};
pub(crate) use signal::{BitCounts, ErrorStage, Phy};
