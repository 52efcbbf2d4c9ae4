//! A director's chassis, and the switch chips in it.

/// Two or more switch chips in one enclosure.
#[derive(Debug)]
pub(crate) struct Chassis {
    pub name: String,
    pub blades: Vec<Blade>,
}

/// One switch chip of a chassis.
#[derive(Debug)]
pub(crate) struct Blade {
    /// Its index in `Topology::nodes`.
    pub switch: usize,
    /// Its place, such as `L01/U1` or `Line 3 Chip 1`, where that can be told.
    pub name: Option<String>,
}
