//! How much of a fabric a sweep has seen, so that no verdict claims more than that.

use crate::model::{Coverage, Fabric};

/// On a shard, it counts only the shard's own ports and gaps.
pub(super) fn coverage_of(fabric: &Fabric) -> Coverage {
    let mut coverage = Coverage {
        gaps: fabric.own_gaps().count(),
        ..Coverage::default()
    };
    for entry in fabric.ports().filter(|entry| entry.port.is_up()) {
        coverage.ports += 1;
        let Some(reading) = entry.reading else {
            continue;
        };
        coverage.read += 1;
        if reading.rates.is_some() {
            coverage.compared += 1;
        }
    }
    coverage
}

/// Whether counters were read, but none of them twice. Nobody can tell yet whether errors rise.
pub(super) fn is_first_reading(coverage: Coverage) -> bool {
    coverage.read > 0 && coverage.compared == 0
}
