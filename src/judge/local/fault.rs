//! A fault of one local port, before it becomes a finding.

use crate::model::{LocalFault, Severity};

pub(super) struct Fault {
    pub severity: Severity,
    pub cause: LocalFault,
}

impl Fault {
    pub fn warning(cause: LocalFault) -> Self {
        Self {
            severity: Severity::Warning,
            cause,
        }
    }
}
