//! A GUID cut short, to tell apart nodes and chassis that have no name.

use crate::model::Guid;

/// Its last six hex digits, which differ between the devices of one vendor.
pub(crate) fn short_guid(guid: Guid) -> String {
    format!("{:06x}", guid.get() & 0xFF_FFFF)
}
