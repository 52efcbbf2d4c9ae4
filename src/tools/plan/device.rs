//! The unit that a plan hands out.

use crate::model::{Guid, Node, Port};

/// What has one LID and goes to one sampler whole: a switch, or one port of an end node.
pub(crate) struct Device<'a> {
    pub node: &'a Node,
    /// Those with links. Never empty.
    pub ports: Vec<&'a Port>,
    /// The hops from each sampler, if there is a way.
    pub(super) hops: Vec<Option<u32>>,
}

impl Device<'_> {
    pub fn guid(&self) -> Guid {
        device_guid(self.node, self.ports[0])
    }
}

/// What a plan knows that port's device by: the port GUID, which all ports of a switch share.
pub(super) fn device_guid(node: &Node, port: &Port) -> Guid {
    port.guid.unwrap_or(node.guid)
}
