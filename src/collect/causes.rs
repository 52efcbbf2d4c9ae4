//! The causes of gaps that the checks tell apart. A snapshot keeps only their words.

use crate::model::{Gap, GapKind, Guid};

pub(super) const NOT_ACTIVE: &str = "no subnet manager has made the port active";
pub(super) const HAS_TWIN: &str = "another device has the same GUID";
pub(super) const SHARED_LID: &str = "another port has the same LID";
const DUPLICATE: &str = "duplicate GUID ";

/// The two look the same within one walk.
pub(super) fn twin_error(guid: Guid) -> String {
    format!("{DUPLICATE}{guid}, or a cable was moved during discovery")
}

pub(crate) fn duplicated_guid(gap: &Gap) -> Option<Guid> {
    Guid::from_hex(gap.error.strip_prefix(DUPLICATE)?.split_once(',')?.0)
}

/// Whether it says more than that something is silent.
pub(crate) fn has_own_check(gap: &Gap) -> bool {
    gap.what == GapKind::SubnetManager
        || [NOT_ACTIVE, HAS_TWIN, SHARED_LID, DUPLICATE]
            .iter()
            .any(|cause| gap.error.starts_with(cause))
}
