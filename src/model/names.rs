//! What a node's name tells.

use std::borrow::Cow;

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
        || is_only_a_device(name.trim())
}

/// As in `ibp24s0` or `ibP2p1s0f1`, which udev makes of an adapter's PCI address.
fn is_only_a_device(name: &str) -> bool {
    let Some(address) = name.strip_prefix("ibp").or(name.strip_prefix("ibP")) else {
        return false;
    };
    let is_of_address = |letter: char| letter.is_ascii_digit() || "psfv".contains(letter);
    address.contains('s') && address.chars().all(is_of_address)
}

/// `leaf1` for `MF0;leaf1:MQM8700/U1`, and `core1/L05/U2` for a director's `MF0;core1:MCS8500/L05/U2`.
pub(crate) fn short_name_in(name: &str) -> Cow<'_, str> {
    let name = name.trim();
    let managed = name.strip_prefix("MF0;").and_then(|it| it.split_once(':'));
    let Some((host, model)) = managed else {
        return name.into();
    };
    match model.split_once('/') {
        None | Some((_, "U1")) => host.into(),
        Some((_, chip)) => format!("{host}/{chip}").into(),
    }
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
