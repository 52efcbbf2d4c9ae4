//! Text from outside, made fit for a line of a verdict.

use crate::model::printable;

/// Nagios takes whatever follows a `|` for performance data. Control characters go too, because
/// the text may come from a daemon over the network.
pub(super) fn sanitized(text: &str) -> String {
    printable(text).replace('|', "/")
}
