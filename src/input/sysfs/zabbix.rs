//! The Zabbix agent's items.

use serde_json::{Value, json};

use super::{Sysfs, bits_per_second, code, number, text};
use crate::{mad::host::PortFilter, model::Source};

pub(crate) fn discovery(sysfs: &Sysfs, filter: &PortFilter) -> Value {
    let entry = |source: Source| {
        // Zabbix would leave a missing macro in item names as it is.
        let layer =
            text(&sysfs.port(&source).join("link_layer")).unwrap_or_else(|| "unknown".to_owned());
        json!({"{#HCA}": source.to_string(), "{#DEVICE}": source.ca, "{#PORT}": source.port.to_string(), "{#LINK_LAYER}": layer})
    };
    json!({"data": sysfs.sources(filter).into_iter().map(entry).collect::<Vec<_>>()})
}

/// One name in a directory, and so no way out of it.
fn is_file_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c))
}

/// `None` if there is no such key, port or value.
pub(crate) fn item(sysfs: &Sysfs, filter: &PortFilter, key: &str, port: &str) -> Option<String> {
    let (ca, port) = port
        .split_once(':')
        .filter(|(ca, _)| is_file_name(ca) && is_file_name(key))?;
    let directory = sysfs.port(
        &Some(Source {
            ca: ca.to_owned(),
            port: port.parse().ok()?,
        })
        .filter(|source| filter.admits(&[source]))?,
    );
    let counter = |name: &str| {
        ["counters", "hw_counters", "counters_ext"]
            .iter()
            .find_map(|group| number(&directory.join(group).join(name)))
    };
    let bytes = |name: &str| {
        number(&directory.join(format!("counters_ext/{name}_64")))
            .or_else(|| counter(name))
            .map(|words| words.wrapping_mul(4).to_string())
    };
    Some(match key.strip_prefix("infiniband.").unwrap_or(key) {
        key @ ("state" | "phys_state") => code(&directory.join(key))?.to_string(),
        "rate" => text(&directory.join("rate"))?,
        "rate_bps" => bits_per_second(&text(&directory.join("rate"))?)?.to_string(),
        "port_xmit_bytes" => bytes("port_xmit_data")?,
        "port_rcv_bytes" => bytes("port_rcv_data")?,
        key => counter(key)?.to_string(),
    })
}
