//! Talking to a Kubernetes API server, for threads that are not async.

mod cluster;
mod mirror;

pub(crate) use mirror::{Mirror, Mirrored};
