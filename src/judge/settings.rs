//! The limits that the checks go by, and the findings that the operator has silenced.

use std::{sync::Arc, time::Duration};

use jiff::Timestamp;

use crate::{
    model::{Counts, Fabric, PlanNotes, Silence, SilenceRule, Time, audit::Policy},
    tools::Baseline,
};

/// Where the fabric comes from.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Input {
    Live,
    /// It may well hold a single reading. Silences apply as they do when it is read.
    File {
        read_at: Time,
    },
}

/// The `[check]` section of the config, with the files that it names already read.
pub(crate) struct Settings {
    pub input: Input,
    /// For how long an error counts as recent.
    pub error_window: Duration,
    /// The highest that is no fault.
    pub bit_error_rate: f64,
    /// From this many failures in an hour, a link is flapping.
    pub flaps_per_hour: u32,
    /// From this many dropped packets in the error window, a port is congested.
    pub discards: u32,
    /// From this share of its time spent waiting for credit, a port is stalled.
    pub stalled: f64,
    /// From this share of its data rate, a port is busy.
    pub utilization: f64,
    /// For how long a host may be away before that is a warning.
    pub host_grace: Duration,
    /// After so long without a fault, a host is fit again.
    pub clean_for: Duration,
    pub phy: PhyLimits,
    /// For how long the master's activity count may stand still.
    pub sm_stalled_after: Duration,
    /// From an `ibqueryerrors` threshold file.
    pub thresholds: Counts,
    /// How the fabric should be cabled.
    pub expected: Option<Baseline>,
    pub silences: Vec<SilenceRule>,
    /// Without one, the audit's checks do not run.
    pub policy: Option<Policy>,
}

impl Settings {
    /// What the cabling plan adds to that fabric, which must have it before it is judged.
    pub fn notes_on(&self, fabric: &Fabric) -> Arc<PlanNotes> {
        let notes = self.expected.as_ref().and_then(|it| it.notes_on(fabric));
        Arc::new(notes.unwrap_or_default())
    }

    /// The time at which a fabric that was swept then is judged.
    pub(super) fn now(&self, swept_at: Time) -> Timestamp {
        match self.input {
            Input::Live => swept_at.timestamp(),
            Input::File { read_at } => read_at.timestamp(),
        }
    }

    /// The first silence that covers that finding and has not run out.
    pub fn silence_of(&self, finding_id: &str, swept_at: Time) -> Option<Silence> {
        let now = self.now(swept_at);
        self.silences
            .iter()
            .find(|rule| rule.covers(finding_id) && rule.silence.until > now)
            .map(|rule| rule.silence.clone())
    }
}

/// Above these, the physical layer and the hardware give warnings.
#[derive(Debug, Clone, Copy)]
pub(crate) struct PhyLimits {
    pub effective_ber: f64,
    pub symbol_ber: f64,
    pub raw_ber: Option<f64>,
    pub module_temperature_c: f64,
    pub chip_temperature_c: f64,
}
