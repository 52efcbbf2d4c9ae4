//! What users hand over: saved fabrics, name maps, cabling plans, keys, typed values, and sysfs.

pub(crate) mod files;
pub(crate) mod jobs;
pub(crate) mod kubernetes;
mod moment;
pub(crate) mod parse;
mod slurm_command;
pub(crate) mod sysfs;
pub(crate) mod values;

pub(crate) use moment::Moment;
pub(crate) use slurm_command::SlurmCommand;
