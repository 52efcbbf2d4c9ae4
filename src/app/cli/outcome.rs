//! How a command ends.

/// How a command ends when it has a result.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Outcome {
    Complete,
    /// Part of the fabric could not be read.
    HasGaps,
    /// For a command with exit codes of its own.
    Code(u8),
}

/// How a command ends when it has no result.
#[derive(Debug)]
pub(super) enum Failure {
    Failed(anyhow::Error),
    /// The flags or the config are wrong.
    Usage(anyhow::Error),
    /// Whoever read our output has had enough.
    ClosedPipe,
}

impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        Self::Failed(error)
    }
}

pub(super) type CommandResult = Result<Outcome, Failure>;
