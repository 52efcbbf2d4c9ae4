//! A directed route: the port to leave by at each hop.

use std::sync::Arc;

const MAX_HOPS: usize = 63;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Route(Arc<[u8]>);

impl Route {
    /// This route and one hop more, unless it is as long as a route can be.
    pub fn then(&self, port: u8) -> Option<Self> {
        (self.0.len() < MAX_HOPS).then(|| Self(self.0.iter().copied().chain([port]).collect()))
    }

    pub fn hops(&self) -> &[u8] {
        &self.0
    }

    pub fn starts_with(&self, prefix: &Self) -> bool {
        self.0.starts_with(&prefix.0)
    }
}
