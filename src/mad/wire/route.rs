//! Directed routes, by which SMPs reach a node whether or not it has a LID.

use std::sync::Arc;

/// An SMP's InitialPath has 64 entries (`IB_SUBNET_PATH_HOPS_MAX` in `ib_types.h`), and the first
/// is unused.
const MAX_HOPS: usize = 63;

/// The port to leave by at each hop. The empty route leads to the local node.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Route(Arc<[u8]>);

impl Route {
    /// This route and one hop more, unless it is as long as a route can be.
    pub fn then(&self, port: u8) -> Option<Self> {
        if self.hops().len() >= MAX_HOPS {
            return None;
        }
        Some(Self(self.hops().iter().copied().chain([port]).collect()))
    }

    pub fn hops(&self) -> &[u8] {
        &self.0
    }

    pub fn starts_with(&self, prefix: &Self) -> bool {
        self.hops().starts_with(prefix.hops())
    }
}
