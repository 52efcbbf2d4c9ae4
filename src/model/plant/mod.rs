//! What is there, and what it is called: hosts, switches, cables, tiers and rails.
//!
//! A fabric's `Plant` has what is missing in its old place, so a dead leaf renumbers nothing. It is
//! built when the topology changes, and shared by all who ask.
//!
//! - What shape has it? `Structure`, from `graph`, `tiers` and `chassis`.
//! - How is it meant to be cabled, to judge by its own regularity? `pattern`.
//! - Which trunks can carry traffic between some switches? `paths`.
//! - Which chips are one switch? `planes`. How many uplinks should it have? `uplinks`.
//! - Which ports does the user mean? `choose`.

mod cable;
mod chassis;
mod choose;
mod graph;
mod inventory;
mod paths;
mod pattern;
mod planes;
mod restore;
mod short_guid;
mod structure;
#[cfg(test)]
mod tests;
mod tiers;
mod uplinks;

pub(crate) use cable::{Cable, Presence};
pub(crate) use choose::{
    Chosen, Directory, NamedTopology, NodeIndex, SelectError, Selection, is_by_guids,
    nearest_names, only_fabric, refuse_huge_list,
};
pub(crate) use graph::Graph;
pub(crate) use inventory::Plant;
pub(crate) use paths::{Passage, Terminals, hops_from};
pub(crate) use pattern::{Exception, Rails, find_exceptions};
pub(crate) use planes::Planes;
pub(crate) use short_guid::short_guid;
pub(crate) use structure::{Structure, tier_name};
pub(crate) use tiers::LEAF_TIER;
pub(crate) use uplinks::{Capacity, Shortfall, Uplinks, carries_traffic};
