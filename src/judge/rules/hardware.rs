//! Hot chips, slow fans, mixed firmware, and what could not be read of them.

use std::{cmp::Reverse, collections::BTreeMap};

use itertools::Itertools;
use serde_json::json;

use crate::{
    judge::{
        basis::Basis,
        evidence::Evidence,
        fault::{Extent, Fault},
    },
    model::{Cause, End, Hardware, HardwareFault, Node, Severity, count_of, first_few},
};

/// One finding for a device, since a slow fan makes a hot chip.
pub(super) fn faults(evidence: &Evidence) -> Vec<Fault> {
    let limit = evidence.settings.phy.chip_temperature_c;
    let fault_of = |(node, hardware)| on_device(node, hardware, limit);
    devices(evidence).filter_map(fault_of).collect()
}

fn on_device(node: &Node, hardware: &Hardware, mut limit: f64) -> Option<Fault> {
    let mut faults = Vec::new();
    let mut bases = Vec::new();
    for fan in hardware.slow_fans() {
        faults.push(HardwareFault::SlowFan {
            index: fan.index,
            rpm: fan.rpm,
        });
        bases = vec![Basis::Fans(node.guid)];
    }
    let mut severity = Severity::Warning;
    if let Some(celsius) = hardware.temperature_c {
        if let Some(alarm) = hardware
            .temperature_high_c
            .filter(|&alarm| celsius >= alarm)
        {
            severity = Severity::Critical;
            limit = alarm;
        }
        if celsius > limit || severity == Severity::Critical {
            faults.push(HardwareFault::Hot { celsius, limit });
            bases.push(Basis::ChipTemperature(node.guid));
        }
    }
    if faults.is_empty() {
        return None;
    }
    let fault = Fault::on_ends(vec![End::node(node)], severity, Cause::Hardware { faults });
    Some(fault.resting_on(bases))
}

/// Devices with one PSID take the same firmware image.
pub(super) fn mixed_firmware(evidence: &Evidence) -> Vec<Fault> {
    let mut by_psid = BTreeMap::<&str, BTreeMap<&str, Vec<&Node>>>::new();
    for (node, hardware) in devices(evidence) {
        if let (Some(psid), Some(version)) = (&hardware.psid, &hardware.firmware) {
            by_psid
                .entry(psid)
                .or_default()
                .entry(version)
                .or_default()
                .push(node);
        }
    }
    by_psid.retain(|_, versions| versions.len() > 1);

    let mut faults = Vec::new();
    for (psid, versions) in by_psid {
        let commonest_first: Vec<_> = versions
            .into_iter()
            .sorted_by_key(|(_, nodes)| Reverse(nodes.len()))
            .collect();
        let odd_ones = commonest_first[1..].iter().flat_map(|(_, nodes)| nodes);
        let counts = commonest_first
            .iter()
            .map(|(version, nodes)| format!("{version} on {}", nodes.len()));
        let counts: Vec<String> = counts.collect();
        let cause = Cause::with_evidence(
            format!(
                "devices with PSID {psid} run different firmware: {}",
                first_few(&counts)
            ),
            "bring them to one version at the next maintenance",
            json!({"versions": counts.len()}),
        );
        let ends = odd_ones.map(|node| End::node(node));
        faults.push(Fault::on_fabric(
            evidence.topic(psid),
            ends,
            Severity::Info,
            cause,
        ));
    }
    faults
}

/// Old firmware offers less, which is no fault. If no device answers, what was asked for is not done.
pub(super) fn unread(evidence: &Evidence) -> Vec<Fault> {
    let measurements = &evidence.fabric.measurements;
    let Some(first) = measurements.phy_gaps.first() else {
        return Vec::new();
    };
    let guids = measurements.phy_gaps.iter().map(|gap| gap.guid).dedup();
    let ends: Vec<_> = guids
        .filter_map(|guid| evidence.fabric.topology.node(guid))
        .map(End::node)
        .collect();
    let is_all = measurements
        .ports
        .values()
        .all(|port| port.phy.is_none() && port.module.is_none());
    let devices = count_of(ends.len(), "device");
    let why = &first.cause;
    let advice = if is_all {
        "if the subnet manager sets a VS_Key, give it with --vs-key-file; else leave out --phy"
    } else {
        "newer firmware may offer more; a silent device is asked again within an hour"
    };
    let cause = Cause::with_evidence(
        format!("the physical layer of {devices} could not all be read, and is not judged: {why}"),
        advice,
        json!({"devices": ends.len()}),
    );
    let severity = if is_all {
        Severity::Warning
    } else {
        Severity::Info
    };
    let fault = Fault::on_fabric(evidence.topic(""), ends, severity, cause);
    vec![fault.with_extent(Extent::Everywhere)]
}

fn devices<'a>(evidence: &Evidence<'a>) -> impl Iterator<Item = (&'a Node, &'a Hardware)> {
    let fabric = evidence.fabric;
    let measured = fabric.measurements.nodes.iter();
    measured.filter_map(move |(&guid, measured)| {
        Some((fabric.topology.node(guid)?, measured.hardware.as_deref()?))
    })
}
