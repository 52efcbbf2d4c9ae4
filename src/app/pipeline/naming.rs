//! Choosing a fabric's name, which labels its series and keys its state.

use super::{Context, is_alone, roster::known_fabric_of};
use crate::{
    mad::host::LocalPort,
    model::{Source, Topology},
    state::FabricName,
};

/// The name comes from the plan, else the config, else the last run, else the local port in use.
/// `sources` are all this host's ports on the fabric, and `taken` are the names of the other fabrics.
pub(super) fn name_fabric(
    context: &Context,
    topology: &Topology,
    in_use: &LocalPort,
    sources: &[Source],
    taken: &[&str],
) -> FabricName {
    let port_name = in_use.source.to_string();
    let planned = context
        .shard
        .as_ref()
        .map(|shard| shard.fabric().to_owned());
    // With no switch in sight, only the port tells which fabric this is.
    let behind_port =
        || known_fabric_of(&in_use.identity(), context).filter(|_| is_alone(topology));
    let own_name = planned
        .or_else(|| context.config.fabric_name(sources))
        .or_else(behind_port)
        .or_else(|| context.state.lock().fabric_name(topology))
        .unwrap_or_else(|| port_name.clone());
    if !taken.contains(&own_name.as_str()) {
        return FabricName::Own(own_name);
    }

    // A fabric that has split in two is seen twice, and both halves remember one name.
    let mut stand_in = port_name.clone();
    let mut number = 1;
    while taken.contains(&stand_in.as_str()) {
        number += 1;
        stand_in = format!("{port_name}-{number}");
    }
    FabricName::StandIn(stand_in)
}
