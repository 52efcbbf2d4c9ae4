//! Spellings that several other tools' formats share.

use crate::model::NodeKind;

/// A kind of node as `ibnetdiscover --ports` abbreviates it. LDMS and infiniband_exporter do the
/// same.
pub(super) fn kind_abbreviation(kind: NodeKind) -> &'static str {
    match kind {
        NodeKind::Switch => "SW",
        NodeKind::Ca => "CA",
        NodeKind::Router => "RT",
    }
}
