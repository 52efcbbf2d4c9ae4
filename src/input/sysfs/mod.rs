//! This host's adapters, as the kernel shows them. Every file is optional.

mod port;
mod sweepable;
pub(crate) mod zabbix;

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

pub(crate) use port::{HostPort, Throughput};

use crate::{
    mad::host::PortFilter,
    model::{Source, printable},
};

#[derive(Debug, Clone)]
pub(crate) struct Sysfs {
    pub root: PathBuf,
}

fn text(path: &Path) -> Option<String> {
    let bytes = fs::read(path).ok()?;
    Some(printable(String::from_utf8_lossy(&bytes).trim())).filter(|text| !text.is_empty())
}

/// An adapter with no agent says `N/A (no PMA)`, which is no 0.
fn number(path: &Path) -> Option<u64> {
    text(path)?.parse().ok()
}

/// The 4 in `4: ACTIVE`.
fn code(path: &Path) -> Option<u32> {
    text(path)?.split(':').next()?.parse().ok()
}

/// From `100 Gb/sec (4X EDR)`.
fn bits_per_second(rate: &str) -> Option<u64> {
    Some(
        (rate
            .split_once(" Gb/sec")?
            .0
            .parse::<f64>()
            .ok()
            .filter(|gigabits| *gigabits >= 0.0)?
            * 1e9) as u64,
    )
}

fn names_in(directory: &Path) -> Vec<String> {
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    let mut names: Vec<_> = entries
        .filter_map(|entry| entry.file_name().into_string().ok())
        .filter(|name| printable(name) == *name)
        .collect();
    names.sort_by(|a, b| natord::compare(a, b));
    names
}

fn numbers_in(directory: &Path) -> BTreeMap<String, u64> {
    names_in(directory)
        .into_iter()
        .filter_map(|name| number(&directory.join(&name)).map(|value| (name, value)))
        .collect()
}

impl Sysfs {
    fn device(&self, name: &str) -> PathBuf {
        self.root.join("class/infiniband").join(name)
    }

    fn port(&self, source: &Source) -> PathBuf {
        self.device(&source.ca)
            .join(format!("ports/{}", source.port))
    }

    /// Nothing of a device that `filter` rejects is opened.
    pub fn sources(&self, filter: &PortFilter) -> Vec<Source> {
        let devices = names_in(&self.device(""))
            .into_iter()
            .filter(|name| filter.admits_device(name));
        let ports = devices.flat_map(|ca| {
            let numbers = names_in(&self.device(&ca).join("ports"))
                .into_iter()
                .filter_map(|name| name.parse().ok());
            numbers.map(move |port| Source {
                ca: ca.clone(),
                port,
            })
        });
        ports.filter(|source| filter.admits(&[source])).collect()
    }

    /// `swept` is the filter that sweeps go by.
    pub fn ports(&self, shown: &PortFilter, swept: &PortFilter) -> Vec<HostPort> {
        let mut ports: Vec<_> = self
            .sources(shown)
            .into_iter()
            .map(|source| HostPort::read(self, source))
            .collect();
        sweepable::judge(self, &mut ports, swept);
        ports
    }
}
