//! The checks that run only under a policy, or for `ibmon audit`.

pub(super) mod key_unprotected;
pub(super) mod partition_mismatch;
pub(super) mod partition_open;
pub(super) mod setting_differs;
