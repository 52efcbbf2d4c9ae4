//! Recognising the NVLink bridges of B200 and B300 hosts.
//!
//! Some ConnectX ports there lead to the NVSwitches, and belong to NVIDIA's Fabric Manager. They look
//! like any active InfiniBand port, but for a keyword in the vital product data of their PCI slot.

use std::{
    fs::{self, File},
    io::Read,
    path::{Path, PathBuf},
};

/// The value of the keyword `SMDL`.
const MARK: &[u8] = b"SW_MNG";
/// The data is far shorter, and is slow to read.
const MAX_VPD_BYTES: u64 = 4096;

/// Only root may read the data, so for anyone else this is false.
pub(crate) fn is_nvlink_bridge(pci_directory: &Path) -> bool {
    functions_of_slot(pci_directory)
        .iter()
        .any(|function| has_mark(function))
}

/// Not every function of a bridge has the mark. `0000:05:00.1` is in the slot `0000:05:00`.
fn functions_of_slot(pci_directory: &Path) -> Vec<PathBuf> {
    let Ok(function) = pci_directory.canonicalize() else {
        return Vec::new();
    };
    let bus = function.parent().and_then(|bus| fs::read_dir(bus).ok());
    let entries = bus
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    entries
        .filter(|other| other.file_stem() == function.file_stem())
        .collect()
}

fn has_mark(function: &Path) -> bool {
    let mut data = Vec::new();
    // A read may fail past the end of the data, and what came before it is still good.
    let file = File::open(function.join("vpd"));
    file.and_then(|file| file.take(MAX_VPD_BYTES).read_to_end(&mut data))
        .ok();
    data.windows(MARK.len()).any(|window| window == MARK)
}
