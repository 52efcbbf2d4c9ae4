//! What the operator demands of a fabric's security.

/// Hosts and switches are named as on the command line.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Policy {
    /// Where a subnet manager may run. It is empty if the policy does not say.
    pub subnet_managers: Vec<String>,
    /// Only the subnet managers' hosts and the `trusted` may be full members of the default partition.
    /// `None` if the policy does not say.
    pub isolated: Option<bool>,
    pub trusted: Vec<String>,
    pub needs_m_key: bool,
}

impl Policy {
    pub fn is_isolated(&self) -> bool {
        self.isolated == Some(true)
    }
}
