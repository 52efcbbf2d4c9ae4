//! Whether a sweep has read the values of the physical layer that a finding rests on. If not, it
//! cannot have seen the fault end.
//!
//! A finding that was stored has only its evidence left to tell which values those are.

use serde::Deserialize;

use crate::model::{CheckKind, Fabric, Finding, Guid, ModuleKind, PortId, Time};

/// One entry of a finding's `evidence.signal`.
#[derive(Deserialize)]
struct StoredSymptom {
    guid: Guid,
    port: u8,
    power_dbm: Option<f64>,
    temperature_c: Option<f64>,
    /// Whether it took two readings to see.
    #[serde(default)]
    interval: bool,
}

pub(super) fn is_phy_unread(finding: &Finding, fabric: &Fabric) -> bool {
    if finding.check == CheckKind::Hardware {
        return is_hardware_unread(finding, fabric);
    }
    let evidence = finding.cause.evidence();
    let symptoms = evidence
        .get("signal")
        .and_then(|signal| Vec::<StoredSymptom>::deserialize(signal).ok());
    symptoms
        .iter()
        .flatten()
        .any(|symptom| is_symptom_unread(symptom, finding, fabric))
}

fn is_hardware_unread(finding: &Finding, fabric: &Fabric) -> bool {
    let guid = finding.ends.first().and_then(|end| end.guid);
    let Some(hardware) = guid.and_then(|guid| fabric.measurements.hardware(guid)) else {
        return true;
    };
    let evidence = finding.cause.evidence();
    let lacks_fans = hardware.fans.iter().all(|fan| fan.ok.is_none());
    let lacks_temperature = hardware.temperature_c.is_none();
    (lacks_fans && evidence.get("slow_fans").is_some())
        || (lacks_temperature && evidence.get("temperature_c").is_some())
}

fn is_symptom_unread(symptom: &StoredSymptom, finding: &Finding, fabric: &Fabric) -> bool {
    let id = PortId {
        guid: symptom.guid,
        port: symptom.port,
    };
    let is_cabled = fabric
        .topology
        .find_port(id)
        .is_some_and(|end| end.port.remote.is_some());
    if !is_cabled {
        return true;
    }

    let module = fabric.measurements.module(id);
    if symptom.power_dbm.is_some() || symptom.temperature_c.is_some() {
        return module.is_none_or(|module| {
            let is_read = match symptom.power_dbm {
                Some(_) => module.rx_power_dbm.is_some() || module.tx_power_dbm.is_some(),
                None => module.temperature_c.is_some(),
            };
            !is_read && module.kind != Some(ModuleKind::Copper)
        });
    }

    let replaced = module.and_then(|module| module.replaced);
    let is_new_cable = replaced.map(Time::timestamp) > finding.since;
    let awaits_interval = symptom.interval && !is_new_cable;
    fabric
        .measurements
        .phy(id)
        .is_none_or(|phy| phy.raw_ber.is_none() || (phy.interval.is_none() && awaits_interval))
}
