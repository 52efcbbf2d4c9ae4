//! The sections NODES_INFO, TEMP_SENSING and SM_INFO: what runs on each device, and how hot it is.

use std::{collections::BTreeMap, ops::RangeInclusive, sync::Arc};

use super::sections::{Row, SectionName, Sections};
use crate::model::{
    Guid, Hardware, Measurements, NodeMeasurements, SmState, SubnetManager, Topology,
    firmware_version,
};

/// A device that has no sensor gives 0 or 255.
const POSSIBLE_CELSIUS: RangeInclusive<u8> = 1..=200;

pub(super) fn measurements(sections: &Sections, topology: &Topology) -> Measurements {
    // A SHARP node is a part of its switch's chip.
    let device_in = |row: &Row| {
        let node = topology.node(row.guid("NodeGUID")?)?;
        (!node.is_sharp() && !row.is_cut_short()).then_some(node.guid)
    };
    let mut devices = BTreeMap::<Guid, Hardware>::new();
    for row in sections.rows(SectionName::NodesInfo) {
        if let Some(guid) = device_in(&row) {
            devices.insert(guid, hardware_in(&row));
        }
    }
    for row in sections.rows(SectionName::TempSensing) {
        if let Some(guid) = device_in(&row)
            && let Some(celsius) = row.number("CurrentTemperature")
            && POSSIBLE_CELSIUS.contains(&celsius)
        {
            devices.entry(guid).or_default().temperature_c = Some(celsius.into());
        }
    }

    let mut measurements = Measurements::default();
    for (guid, hardware) in devices {
        if hardware != Hardware::default() {
            let hardware = Some(Arc::new(hardware));
            measurements
                .nodes
                .insert(guid, NodeMeasurements { hardware });
        }
    }
    measurements
}

fn hardware_in(row: &Row) -> Hardware {
    let version = |prefix: &str| {
        let parts = ["Major", "Minor", "SubMinor"];
        firmware_version(parts.map(|part| row.number(&format!("{prefix}{part}")).unwrap_or(0)))
    };
    let is_psid = |text: &&str| !matches!(*text, "" | "N/A" | "UNKNOWN");
    Hardware {
        // The older fields have a byte each, and hold zeros where that is too little.
        firmware: version("FWInfo_Extended_").or_else(|| version("FWInfo_")),
        psid: row.text("FWInfo_PSID").filter(is_psid).map(str::to_owned),
        uptime_seconds: row.number("HWInfo_UpTime").filter(|&seconds| seconds > 0),
        ..Hardware::default()
    }
}

pub(super) fn subnet_managers(sections: &Sections, topology: &Topology) -> Vec<SubnetManager> {
    let rows = sections.rows(SectionName::SmInfo);
    rows.filter_map(|row| subnet_manager_in(&row, topology))
        .collect()
}

fn subnet_manager_in(row: &Row, topology: &Topology) -> Option<SubnetManager> {
    let id = row.port_id()?;
    let node = topology.node(id.guid)?;
    // One inside a switch runs on port 0, whose LID all the other ports have.
    let port = node.port(id.port).or(node.ports.first());
    Some(SubnetManager {
        guid: id.guid,
        port_guid: row.guid("PortGUID"),
        lid: port.and_then(|port| port.lid),
        state: SmState::from_code(row.number("SmState")?),
        priority: row.number("Priority")?,
        activity: row.number("ActCount")?,
    })
}
