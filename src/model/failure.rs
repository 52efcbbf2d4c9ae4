//! Why a request to a device brought no answer.

/// How a MAD ended, if not with a usable reply.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Failure {
    #[error("timed out")]
    TimedOut,
    #[error("the device stayed busy")]
    Busy,
    /// With the status field of the reply.
    #[error("refused with status {0:#06x}")]
    Refused(u16),
    #[error("redirected to where ibmon cannot follow")]
    BadRedirect,
    /// With what the operating system said.
    #[error("could not be sent: {0}")]
    NotSent(String),
    #[error("the reply made no sense")]
    Malformed,
    /// Its sender no longer needed the answer when its turn came, so it was not sent.
    #[error("no longer wanted")]
    Withdrawn,
}

impl Failure {
    /// Whether the device said that it has no such method or attribute.
    pub fn is_unsupported(&self) -> bool {
        // Bits 2 to 4 of the status are a code (`IB_MAD_STS_*` in libibmad's mad.h).
        const CODE_MASK: u16 = 0x1C;
        const METHOD_NOT_SUPPORTED: u16 = 0x08;
        const ATTRIBUTE_NOT_SUPPORTED: u16 = 0x0C;
        match self {
            Self::Refused(status) => matches!(
                status & CODE_MASK,
                METHOD_NOT_SUPPORTED | ATTRIBUTE_NOT_SUPPORTED
            ),
            _ => false,
        }
    }
}
