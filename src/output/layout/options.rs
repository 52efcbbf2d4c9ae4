//! What a map shows.

use std::collections::BTreeSet;

use crate::model::Guid;

// How hosts appear in the card of their switch: a named chip for each, a small square for each, or
// only their number. The variants have no doc comments, because clap would show them in `--help`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum HostStyle {
    Names,
    Dots,
    Count,
}

/// The part of a fabric that is near some nodes.
#[derive(Debug, Clone)]
pub(crate) struct Surroundings {
    pub centres: BTreeSet<Guid>,
    pub hops: u32,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct MapOptions {
    /// Chosen by the size of the fabric, if `None`.
    pub hosts: Option<HostStyle>,
    /// Whether a chassis is one card, rather than one for each of its switches.
    pub is_collapsed: bool,
    /// The chassis that are exceptions to that, as indexes into `Structure::chassis`.
    pub toggled: Vec<usize>,
    /// The tiers to show, or all if it is empty.
    pub tiers: Vec<u8>,
    /// The part to show, or the whole fabric if `None`.
    pub around: Option<Surroundings>,
    /// The width over the height of the space that the picture is to fill, if that is known.
    pub aspect: Option<f32>,
}

impl MapOptions {
    pub(super) fn collapses(&self, chassis: usize) -> bool {
        self.is_collapsed != self.toggled.contains(&chassis)
    }

    pub(super) fn shows_tier(&self, tier: u8) -> bool {
        self.tiers.is_empty() || self.tiers.contains(&tier)
    }
}
