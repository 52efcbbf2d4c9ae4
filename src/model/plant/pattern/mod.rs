//! How a fabric is meant to be cabled, inferred from its own regularity, and the exceptions.
//!
//! Hosts of one kind on the same leaves should cable each adapter to the same leaf (`rails`), and
//! switches below the same switches should have as many cables to each (`trunks`). A pattern counts
//! only if a clear majority follows it, so an irregular fabric has none, and no exceptions.

mod host_kinds;
mod host_ports;
mod missing_adapters;
mod overlap;
mod rails;
mod socket;
mod stray_adapters;
mod strays;
#[cfg(test)]
mod tests;
mod trunk_faults;
mod trunks;
mod vote;

use rails::HostCabling;
pub(crate) use rails::Rails;
use rustc_hash::FxHashSet;
pub(crate) use socket::Exception;

use super::Structure;
use crate::model::Guid;

/// Every exception to the fabric's pattern, with one for all that has one cause. The nodes that are
/// `partly_read` have a port whose far end is unknown, which must not be reported as empty.
pub(crate) fn find_exceptions(
    structure: &Structure,
    partly_read: &FxHashSet<Guid>,
) -> Vec<Exception> {
    if !structure.is_tree {
        return Vec::new();
    }
    let cabling = HostCabling::of(structure);
    let trunks = trunk_faults::find(structure, partly_read);
    let mut strays = stray_adapters::find(structure, &cabling);
    strays.extend(trunks.strays);

    let mut exceptions = strays::explain(structure, strays);
    exceptions.extend(missing_adapters::find(structure, &cabling, partly_read));
    exceptions.extend(trunks.exceptions);
    exceptions
}
