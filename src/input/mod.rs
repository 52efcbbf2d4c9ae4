//! What users hand over: saved fabrics, name maps, cabling plans, keys, typed values, and sysfs.

pub(crate) mod files;
pub(crate) mod jobs;
mod moment;
pub(crate) mod parse;
pub(crate) mod sysfs;
pub(crate) mod values;

pub(crate) use moment::Moment;
