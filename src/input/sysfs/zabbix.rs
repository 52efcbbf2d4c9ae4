//! What the Zabbix agent asks for: the list of local ports, and single values of one.

use std::path::Path;

use serde_json::{Value, json};

use super::{
    attribute::{self, BYTES_PER_WORD},
    tree::Sysfs,
};
use crate::{mad::host::PortFilter, model::Source};

/// The ports, in the form of Zabbix's low-level discovery.
pub(crate) fn discovery(sysfs: &Sysfs, filter: &PortFilter) -> Value {
    let sources = sysfs.sources(filter);
    let entries: Vec<Value> = sources
        .iter()
        .map(|source| macros_of(sysfs, source))
        .collect();
    json!({"data": entries})
}

fn macros_of(sysfs: &Sysfs, source: &Source) -> Value {
    let link_layer = attribute::text(&sysfs.port_directory(source).join("link_layer"));
    json!({
        "{#HCA}": source.to_string(),
        "{#DEVICE}": source.ca,
        "{#PORT}": source.port.to_string(),
        // Zabbix would leave a missing macro in item names as it is.
        "{#LINK_LAYER}": link_layer.as_deref().unwrap_or("unknown"),
    })
}

/// One value of a port such as `mlx5_0:1`. `None` if there is no such key, port or value.
pub(crate) fn item(sysfs: &Sysfs, filter: &PortFilter, key: &str, port: &str) -> Option<String> {
    let (device, number) = port.split_once(':')?;
    if !is_file_name(device) || !is_file_name(key) {
        return None;
    }
    let source = Source {
        ca: device.to_owned(),
        port: number.parse().ok()?,
    };
    if !filter.admits(&[&source]) {
        return None;
    }
    let key = key.strip_prefix("infiniband.").unwrap_or(key);
    read_item(&sysfs.port_directory(&source), key)
}

/// One name in a directory, and so no way out of it.
fn is_file_name(text: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.');
    text.starts_with(|c: char| c.is_ascii_alphanumeric()) && text.chars().all(is_allowed)
}

fn read_item(port: &Path, key: &str) -> Option<String> {
    let number = match key {
        "rate" => return attribute::text(&port.join("rate")),
        "rate_bps" => attribute::bits_per_second(&attribute::text(&port.join("rate"))?)?,
        "state" | "phys_state" => attribute::code(&port.join(key))?.into(),
        "port_xmit_bytes" => read_bytes(port, "port_xmit_data")?,
        "port_rcv_bytes" => read_bytes(port, "port_rcv_data")?,
        counter => read_counter(port, counter)?,
    };
    Some(number.to_string())
}

fn read_counter(port: &Path, name: &str) -> Option<u64> {
    const DIRECTORIES: [&str; 3] = ["counters", "hw_counters", "counters_ext"];
    DIRECTORIES
        .iter()
        .find_map(|directory| attribute::number(&port.join(directory).join(name)))
}

/// A data counter in bytes, from its 64-bit form if it has one.
fn read_bytes(port: &Path, name: &str) -> Option<u64> {
    let wide = attribute::number(&port.join(format!("counters_ext/{name}_64")));
    let words = wide.or_else(|| read_counter(port, name))?;
    Some(words.wrapping_mul(BYTES_PER_WORD.into()))
}
