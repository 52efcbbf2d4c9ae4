//! The kinds of check. docs/checks.md says what each looks for.

/// A check. It prints and parses as its name in JSON and in the config, such as `link_errors`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
// It is spelt in one way for printing, borrowing and parsing.
#[derive(strum::Display, strum::AsRefStr, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
#[derive(serde_with::SerializeDisplay, serde_with::DeserializeFromStr)]
pub(crate) enum CheckKind {
    SmMissing,
    SmMultipleMasters,
    SmStalled,
    DuplicateGuid,
    DuplicateLid,
    LinkLost,
    NodeSilent,
    LinkErrors,
    LinkFlapping,
    LinkBounced,
    LinkDegraded,
    LinkNotActive,
    Miscabled,
    Congestion,
    CounterSaturated,
    UplinkImbalance,
    SmNoStandby,
    GenericName,
    MonitorState,
    LinkSignal,
    Hardware,
    FirmwareMixed,
    PhyUnread,
    HostDrained,
    DrainLimit,
    DrainFailed,
    DrainSkipped,
    SmUnexpected,
    PartitionDrops,
    KeyViolations,
    PartitionOpen,
    PartitionMismatch,
    KeyUnprotected,
    SettingDiffers,
    /// Only `check --baseline` makes it.
    BurnIn,
    /// Only `check --local` makes it.
    LocalAdapter,
    // Only `ibmon routes` makes these four.
    RouteMissing,
    RouteLoop,
    CreditLoop,
    RouteImbalance,
    /// One that this version does not have. A newer daemon may report it to `--url`.
    #[strum(default, transparent)]
    Other(String),
}

impl CheckKind {
    pub fn is_of_subnet_manager(&self) -> bool {
        matches!(
            self,
            Self::SmMissing | Self::SmMultipleMasters | Self::SmStalled
        )
    }

    /// Whether it runs only under a policy, or for `ibmon audit`.
    pub fn needs_policy(&self) -> bool {
        matches!(
            self,
            Self::PartitionOpen
                | Self::PartitionMismatch
                | Self::KeyUnprotected
                | Self::SettingDiffers
        )
    }

    pub fn is_shown_by_audit(&self) -> bool {
        self.needs_policy()
            || self.is_of_subnet_manager()
            || matches!(
                self,
                Self::SmUnexpected | Self::PartitionDrops | Self::KeyViolations
            )
    }

    /// Whether this version has that check.
    pub fn is_known(&self) -> bool {
        !matches!(self, Self::Other(_))
    }
}
