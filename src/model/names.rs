//! What a node's name tells.

use super::Guid;

pub(super) const SHARP_DESCRIPTION: &str = "Mellanox Technologies Aggregation Node";

/// Whether a name is one that firmware or a half-booted host gives, and so says nothing.
pub(crate) fn is_factory_name(name: &str) -> bool {
    const VENDORS: &[&str] = &[
        "Mellanox Technologies",
        "Voltaire",
        "QLogic",
        "Infiniscale",
        "InfiniHost",
    ];
    const FIRST_WORDS: &[&str] = &["localhost", "(none)", "HCA-", "mlx4_", "mlx5_", "0x"];
    VENDORS.iter().any(|vendor| name.contains(vendor))
        || FIRST_WORDS.iter().any(|word| name.trim().starts_with(word))
}

/// The host that an adapter of that name is in: the name's first word, which rdma-ndd sets to the
/// host name, or the GUID if it is a factory name. A SHARP aggregation node is in none.
pub(crate) fn host_label(guid: Guid, name: &str) -> Option<String> {
    if name == SHARP_DESCRIPTION {
        return None;
    }
    match name.split_whitespace().next() {
        Some(host) if !is_factory_name(name) => Some(host.to_owned()),
        _ => Some(guid.to_string()),
    }
}
