//! What a host's ports are held to.

use crate::model::Counts;

pub(crate) struct Expectations {
    /// At least this many ports must be good. The others may then be down or slow, as unused ports
    /// are. Without it every port must be good.
    pub ports: Option<usize>,
    pub gbps: Option<f64>,
    /// The counts above which a port fails, however old they are.
    pub limits: Counts,
    pub bit_error_rate: f64,
    pub flaps_per_hour: u32,
}
