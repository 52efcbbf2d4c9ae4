//! The rows of `ibmon list` and the parts of `ibmon show`, which are also their JSON.
//!
//! Whatever is not known is `None`, and is left out of the JSON.

use std::{collections::BTreeMap, fmt, sync::Arc};

use compact_str::CompactString;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{
    End, Finding, Guid, Hardware, JobId, JobRecord, LoggedEvent, Module, Phy, PortId, Status,
};
use crate::model::{LabelledPort, PortLabel, RepairRecord, TakeOut, fold_host_list, local_time};

/// Whether a host, a switch or a cable is on the fabric.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Availability {
    Up,
    /// A host with some of its links up, or an XDR cable with some of its planes.
    Partial,
    /// A link that is up, but that the subnet manager has not brought into use.
    Inactive,
    Down,
    /// It was there, and what it was cabled to cannot be read either.
    Unseen,
}

#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct HostRecord {
    pub name: String,
    pub state: Availability,
    pub down_since: Option<Timestamp>,
    /// That of the worst finding that affects it.
    pub status: Option<Status>,
    /// Whether it should get jobs, as far as is known.
    pub fit: bool,
    pub unfit_reason: Option<String>,
    pub unfit_since: Option<Timestamp>,
    /// When it will be fit, if its fault stays away.
    pub fit_at: Option<Timestamp>,
    /// No time without a fault will make it fit.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub needs_repair: bool,
    /// Its unit, from 1, on a fabric with rails.
    pub unit: Option<usize>,
    /// The jobs that run on it, if those are known.
    pub jobs: Option<Vec<JobId>>,
    pub links: Vec<HostLink>,
}

/// One cabled port of one of a host's adapters.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct HostLink {
    pub fabric: String,
    pub adapter: Option<String>,
    pub guid: Guid,
    pub port: u8,
    pub lid: Option<u16>,
    /// How many planes an XDR port has. The rate is then that of all together.
    pub planes: Option<usize>,
    #[serde(flatten)]
    pub link: LinkFacts,
    /// What it is, or last was, plugged into.
    pub remote: Option<End>,
    /// The adapter's.
    pub hardware: Option<Hardware>,
}

impl HostLink {
    /// The adapter's port.
    pub fn port_id(&self) -> PortId {
        PortId {
            guid: self.guid,
            port: self.port,
        }
    }

    /// The adapter's port, and the one at the far end if that is known.
    pub fn ends(&self) -> impl Iterator<Item = PortId> {
        let remote = self.remote.as_ref().and_then(End::port_id);
        [self.port_id()].into_iter().chain(remote)
    }
}

#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct LinkFacts {
    pub state: Availability,
    pub down_since: Option<Timestamp>,
    pub width: Option<CompactString>,
    pub speed: Option<CompactString>,
    pub data_rate_bps: Option<u64>,
    pub rail: Option<usize>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct SwitchRecord {
    pub name: String,
    pub short_name: String,
    pub fabric: String,
    pub guid: Guid,
    pub lid: Option<u16>,
    pub device_id: Option<u16>,
    pub state: Availability,
    pub down_since: Option<Timestamp>,
    pub status: Option<Status>,
    pub tier: Option<String>,
    pub unit: Option<usize>,
    pub rail: Option<usize>,
    pub port_count: Option<u8>,
    pub links_up: usize,
    pub links_down: usize,
    /// The hosts that are, or last were, cabled to it.
    pub hosts: Vec<String>,
    pub hardware: Option<Hardware>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct CableRecord {
    /// Its two ends, as people say them.
    pub name: String,
    pub fabric: String,
    #[serde(flatten)]
    pub link: LinkFacts,
    pub status: Option<Status>,
    /// A link inside one box, such as a director, which nobody can unplug.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub internal: bool,
    /// How many an XDR cable has. The data rate is then that of all together.
    pub planes: Option<usize>,
    /// Only `show` of a trunk has it.
    pub take_out: Option<Box<TakeOut>>,
    /// As a cabling plan has it.
    pub cable_id: Option<Arc<str>>,
    /// The adapter, or the switch of the lower tier, is first.
    pub ends: [CableEnd; 2],
}

#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct CableEnd {
    pub name: String,
    /// The shortest name that means this node alone.
    pub short_name: String,
    pub guid: Guid,
    pub port: u8,
    /// These three are as in `End`.
    pub label: Option<PortLabel>,
    pub rack: Option<Arc<str>>,
    pub u: Option<Arc<str>>,
    /// Which plane of an XDR port it is, from 1.
    pub plane: Option<u8>,
    pub host: Option<String>,
    pub lid: Option<u16>,
    /// The totals of the error counters that are not zero.
    pub errors: Option<BTreeMap<String, u64>>,
    /// By how much they rose between the last two readings.
    pub new_errors: Option<BTreeMap<String, u64>>,
    /// The counters that stand at their limit, and so count nothing.
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    pub saturated: Box<[String]>,
    pub transmit_bps: Option<f64>,
    pub phy: Option<Arc<Phy>>,
    pub module: Option<Arc<Module>>,
}

/// All that is known of some hosts, switches or cables.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Details {
    pub hosts: Vec<HostRecord>,
    pub switches: Vec<SwitchRecord>,
    pub cables: Vec<CableRecord>,
    pub findings: Vec<Finding>,
    /// Those that run on its hosts, if the jobs are known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub jobs: Option<Vec<JobRecord>>,
    /// The records of the serials that were asked about.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub serials: Vec<crate::model::CableLife>,
    /// None where no state is kept, or it cannot be read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub events: Option<Vec<LoggedEvent>>,
}

/// The rows of one `ibmon list`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Rows {
    Hosts(Vec<HostRecord>),
    Switches(Vec<SwitchRecord>),
    Cables(Vec<CableRecord>),
    Jobs(Vec<JobRecord>),
    Repairs(Vec<RepairRecord>),
}

/// An answer, with what limits it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Answer<T> {
    pub schema: u32,
    #[serde(flatten)]
    pub body: T,
    /// The members of host lists that are neither on a fabric nor remembered.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unknown: Vec<String>,
    /// What could not be read, or is out of date, in words.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// Why the scheduler's list is missing, old or incomplete.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub jobs_gap: Option<String>,
}

impl<T> Answer<T> {
    pub fn is_complete(&self) -> bool {
        self.unknown.is_empty() && self.warnings.is_empty()
    }
}

impl HostRecord {
    /// Those that it is plugged into, as a host list.
    pub fn switches(&self) -> String {
        let remotes = self.links.iter().filter_map(|link| link.remote.as_ref());
        let names: Vec<String> = remotes.map(End::short_name).collect();
        fold_host_list(names.iter().map(String::as_str))
    }

    pub fn links_up(&self) -> usize {
        let links = self.links.iter();
        links
            .filter(|link| link.link.state == Availability::Up)
            .count()
    }
}

impl LinkFacts {
    /// As in `4X HDR`.
    pub fn rate(&self) -> Option<String> {
        Some(format!("{} {}", self.width.as_ref()?, self.speed.as_ref()?))
    }

    /// The same, or as in `4 planes of 1X XDR`.
    pub fn rate_of(&self, planes: Option<usize>) -> Option<String> {
        match planes {
            Some(planes) => Some(format!("{planes} planes of {}", self.rate()?)),
            None => self.rate(),
        }
    }
}

impl fmt::Display for CableEnd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.short_name, self.labelled_port().in_words())
    }
}

impl CableEnd {
    pub fn port_id(&self) -> PortId {
        PortId {
            guid: self.guid,
            port: self.port,
        }
    }

    pub fn labelled_port(&self) -> LabelledPort {
        LabelledPort {
            number: self.port,
            label: self.label,
        }
    }

    pub fn error_count(&self) -> Option<u64> {
        let totals = self.errors.as_ref()?.values().copied();
        Some(totals.fold(0, u64::saturating_add))
    }
}

impl CableRecord {
    /// The higher of its two ends' effective bit error rates.
    pub fn effective_ber(&self) -> Option<f64> {
        let rates = self
            .ends
            .iter()
            .filter_map(|end| end.phy.as_ref()?.effective_ber);
        rates.reduce(f64::max)
    }

    pub fn modules(&self) -> impl Iterator<Item = &Module> {
        self.ends.iter().filter_map(|end| end.module.as_deref())
    }
}

impl HostRecord {
    /// Why it is unfit, and until when.
    pub fn unfit_in_words(&self) -> Option<String> {
        let reason = self.unfit_reason.as_ref()?;
        Some(match self.fit_at {
            _ if self.needs_repair => {
                format!("{reason}; it has failed again, and waits for a repair")
            }
            Some(time) => format!(
                "{reason}; that is over, and it will be fit at {}",
                local_time(time)
            ),
            None => reason.clone(),
        })
    }
}
