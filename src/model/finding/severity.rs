//! How bad a finding is.

use serde::{Deserialize, Serialize};

/// In rising order.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", const_into_str)]
pub(crate) enum Severity {
    /// Worth knowing. It changes no status, and is no event.
    Info,
    Warning,
    Critical,
}
