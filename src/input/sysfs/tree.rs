//! Where in sysfs each device and port is, and which there are.

use std::path::PathBuf;

use super::attribute::names_in;
use crate::{mad::host::PortFilter, model::Source};

#[derive(Debug, Clone)]
pub(crate) struct Sysfs {
    /// Where it is mounted.
    pub root: PathBuf,
}

impl Sysfs {
    fn class_directory(&self) -> PathBuf {
        self.root.join("class/infiniband")
    }

    pub(super) fn device_directory(&self, name: &str) -> PathBuf {
        self.class_directory().join(name)
    }

    pub(super) fn port_directory(&self, source: &Source) -> PathBuf {
        let device = self.device_directory(&source.ca);
        device.join(format!("ports/{}", source.port))
    }

    /// Whether the kernel module `ib_umad`, through which MADs are sent, is loaded.
    pub(super) fn has_umad_module(&self) -> bool {
        self.root.join("class/infiniband_mad").exists()
    }

    /// The ports that `filter` admits. Nothing of a device that it rejects is opened.
    pub fn sources(&self, filter: &PortFilter) -> Vec<Source> {
        let mut sources = Vec::new();
        for device in names_in(&self.class_directory()) {
            if !filter.admits_device(&device) {
                continue;
            }
            for name in names_in(&self.device_directory(&device).join("ports")) {
                let Ok(port) = name.parse() else {
                    continue;
                };
                let source = Source {
                    ca: device.clone(),
                    port,
                };
                if filter.admits(&[&source]) {
                    sources.push(source);
                }
            }
        }
        sources
    }
}
