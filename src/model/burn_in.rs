//! What has happened to a cable since a baseline was saved.

use std::fmt;

use itertools::Itertools;

use super::{Counter, End, LinkRate, Module};

/// A cable that has not passed.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct BurnInCable {
    pub fabric: String,
    pub ends: [BurnInEnd; 2],
    pub hosts: Vec<String>,
    pub link: LinkChange,
    /// The host or switch at one end, if that is gone whole.
    pub gone_with: Option<String>,
    /// What the other checks say of a cable whose counters have passed, such as that it is dim.
    pub other_findings: Vec<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct BurnInEnd {
    pub end: End,
    /// The error counters that rose. If the port is in doubt, they rose by at least this much.
    pub rises: Vec<CounterRise>,
    pub doubt: Option<Doubt>,
    /// The effective bit error rate since the baseline, if it is over the limit.
    pub excessive_ber: Option<f64>,
    pub module: Option<Module>,
    /// The serial in the baseline, if it was another.
    pub old_serial: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct CounterRise {
    pub counter: Counter,
    pub by: u64,
}

/// Why a port's counters do not tell all that has happened.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Doubt {
    Unread,
    NotInBaseline,
    Cleared,
    /// An error counter stands at its limit.
    Saturated,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum LinkChange {
    None,
    Gone,
    Slower { before: LinkRate, now: LinkRate },
}

impl BurnInCable {
    /// Whether something is known to have gone wrong, rather than only not known to have gone well.
    pub fn has_failed(&self) -> bool {
        self.link != LinkChange::None
            || !self.other_findings.is_empty()
            || self
                .ends
                .iter()
                .any(|end| !end.rises.is_empty() || end.excessive_ber.is_some())
    }

    pub fn module(&self) -> Option<&Module> {
        self.ends.iter().find_map(|end| end.module.as_ref())
    }

    pub fn doubt(&self) -> Option<Doubt> {
        self.ends.iter().filter_map(|end| end.doubt).min()
    }

    /// The rises of these counters at both ends.
    pub fn sum_of(&self, is_wanted: impl Fn(Counter) -> bool) -> u64 {
        let rises = self.ends.iter().flat_map(|end| &end.rises);
        let wanted = rises.filter(|rise| is_wanted(rise.counter));
        wanted.map(|rise| rise.by).fold(0, u64::saturating_add)
    }

    /// Both ends count the same fall.
    pub fn falls(&self) -> u64 {
        let rises = self.ends.iter().flat_map(|end| &end.rises);
        let falls = rises.filter(|rise| rise.counter == Counter::LinkDowned);
        falls.map(|rise| rise.by).max().unwrap_or(0)
    }

    pub fn discards(&self) -> u64 {
        self.sum_of(|counter| counter == Counter::XmitDiscards)
    }

    pub fn errors(&self) -> u64 {
        self.sum_of(|counter| !matches!(counter, Counter::LinkDowned | Counter::XmitDiscards))
    }
}

impl BurnInEnd {
    pub fn new(end: End, doubt: Option<Doubt>) -> Self {
        Self {
            end,
            rises: Vec::new(),
            doubt,
            excessive_ber: None,
            module: None,
            old_serial: None,
        }
    }
}

impl Doubt {
    /// What is said of a port's counters.
    pub fn words(self) -> &'static str {
        match self {
            Self::Unread => "could not be read",
            Self::NotInBaseline => "are not in the baseline",
            Self::Cleared => "were cleared, or their device restarted",
            Self::Saturated => "stand at their limit",
        }
    }
}

impl fmt::Display for BurnInCable {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut parts = self.other_findings.clone();
        match self.link {
            LinkChange::None => {}
            LinkChange::Gone => parts.push("the link is gone".to_owned()),
            LinkChange::Slower { before, now } => {
                parts.push(format!("the link has slowed from {before} to {now}"));
            }
        }
        for BurnInEnd {
            end,
            rises,
            doubt,
            excessive_ber,
            old_serial,
            ..
        } in &self.ends
        {
            if let Some(rate) = excessive_ber {
                parts.push(format!(
                    "{end} has had an effective bit error rate of {rate:.0e}"
                ));
            }
            if let Some(serial) = old_serial {
                parts.push(format!("{serial} in {end} was replaced"));
            }
            let at_least = if doubt.is_some() { "at least " } else { "" };
            let mut counts = rises
                .iter()
                .map(|rise| format!("{} by {at_least}{}", rise.counter.name(), rise.by));
            if !rises.is_empty() {
                parts.push(format!("{end} raised {}", counts.join(", ")));
            }
            if let Some(doubt) = doubt {
                parts.push(format!("the counters of {end} {}", doubt.words()));
            }
        }
        parts.extend(
            self.module()
                .and_then(Module::label)
                .map(|label| format!("cable {label}")),
        );
        f.write_str(&parts.join("; "))
    }
}
