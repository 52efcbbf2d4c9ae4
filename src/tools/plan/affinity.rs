//! Rendezvous hashing (highest random weight), which breaks ties between samplers.
//!
//! Each pair of a device and a sampler has a pseudo-random score. The sampler that scores highest
//! for a device stays so whichever others come or go, and every shard can work it out alone.

use crate::model::Guid;

/// The score of that pair. Running shards must agree on it, so it can never change.
pub(super) fn affinity(device: Guid, sampler: Guid) -> u64 {
    mix(device.get() ^ mix(sampler.get()))
}

/// The mixing function of SplitMix64.
fn mix(mut value: u64) -> u64 {
    value = (value ^ (value >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    value = (value ^ (value >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    value ^ (value >> 31)
}
