//! Choosing a fabric's name, which labels its series and keys its state.

use super::Context;
use crate::{
    model::{Source, Topology},
    state::FabricName,
};

/// The name comes from the plan, else the config, else the last run, else the local port in use,
/// which is the first of `sources`. `taken` are the names of the other fabrics.
pub(super) fn name_fabric(
    context: &Context,
    topology: &Topology,
    sources: &[Source],
    taken: &[&str],
) -> FabricName {
    let port_name = sources[0].to_string();
    let planned = context
        .shard
        .as_ref()
        .map(|shard| shard.fabric().to_owned());
    let own_name = planned
        .or_else(|| context.config.fabric_name(sources))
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
