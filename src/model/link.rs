//! A link: two ports that are cabled together.

use super::{LinkRate, PortRef};

/// The two ends of a link, each with its node.
#[derive(Debug, Clone, Copy)]
pub(crate) struct LinkRef<'a> {
    pub near: PortRef<'a>,
    pub far: PortRef<'a>,
}

impl<'a> LinkRef<'a> {
    /// The near end, and then the far one.
    pub fn ends(self) -> [PortRef<'a>; 2] {
        [self.near, self.far]
    }

    /// The same link, seen from its far end.
    pub fn reversed(self) -> Self {
        Self {
            near: self.far,
            far: self.near,
        }
    }

    /// The same link, with its near end on a switch, or else at the lower ID.
    pub fn oriented(self) -> Self {
        let rank = |end: PortRef| (!end.node.is_switch(), end.id());
        if rank(self.near) <= rank(self.far) {
            self
        } else {
            self.reversed()
        }
    }

    /// The slower end's rate, since the two are read at different moments.
    pub fn rate(self) -> Option<LinkRate> {
        self.ends()
            .into_iter()
            .filter_map(|end| end.port.rate())
            .min_by_key(|rate| rate.bps())
    }
}
