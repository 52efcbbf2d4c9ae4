//! Node names: proposing good ones, finding the hosts that lack one, and linting a node name map.

mod factory_named;
mod lint;
mod propose;

pub(crate) use factory_named::{FactoryNamedHost, hosts_with_factory_names};
pub(crate) use lint::lint_names;
pub(crate) use propose::{NameProposal, name_proposals};
