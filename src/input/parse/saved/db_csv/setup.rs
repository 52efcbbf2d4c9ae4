//! What the sections PORTS, SWITCHES, PKEY and AR_INFO tell of the fabric's setup.

use rustc_hash::FxHashMap;

use super::sections::{Row, SectionName, Sections};
use crate::model::{
    Guid, PortId, Time, Topology,
    audit::{
        ByPort, KeyProtection, Membership, PKey, PortSettings, PortTables, Routing, Violations,
    },
};

/// `None` if the file has none of those columns.
pub(super) fn settings(
    sections: &Sections,
    topology: &Topology,
    time: Option<Time>,
) -> Option<ByPort<PortSettings>> {
    let of_switch = |row: Row| {
        let has = |heading| Some(row.number::<u16>(heading)? > 0);
        let can_enforce = has("PartEnfCap")? && has("InbEnfCap")? && has("OutbEnfCap")?;
        Some((row.guid("NodeGUID")?, can_enforce))
    };
    let can_enforce: FxHashMap<Guid, bool> = whole_rows(sections, SectionName::Switches)
        .filter_map(of_switch)
        .collect();
    let of_port = |row: Row| {
        let node = topology.node(row.guid("NodeGuid")?)?;
        let port = row.number("PortNum")?;
        let read = settings_in(&row);
        let settings = match port {
            0 if node.is_switch() => PortSettings {
                can_enforce: can_enforce.get(&node.guid).copied(),
                ..read.of_switch()
            },
            _ if !node.port(port)?.is_active() => return None,
            _ if node.is_switch() => read.of_switch_port(),
            _ => read.of_adapter(),
        };
        let id = PortId {
            guid: node.guid,
            port,
        };
        (settings != PortSettings::default()).then_some((id, settings))
    };
    let all = ByPort::new(
        time,
        whole_rows(sections, SectionName::Ports).filter_map(of_port),
    );
    let has_any = all.iter().next().is_some();
    has_any.then_some(all)
}

fn whole_rows(sections: &Sections, name: SectionName) -> impl Iterator<Item = Row> {
    sections.rows(name).filter(|row| !row.is_cut_short())
}

fn settings_in(row: &Row) -> PortSettings {
    let flag = |heading| row.number::<u8>(heading).map(|it| it != 0);
    let shows_key = row.number::<u64>("MKey").map(|key| key != 0);
    let level = row.number("MKeyProtBits");
    PortSettings {
        mtu: row.number("NMTU").and_then(PortSettings::mtu_of),
        max_mtu: row.number("MTUCap").and_then(PortSettings::mtu_of),
        data_lanes: row.number("OpVLs").and_then(PortSettings::data_lanes_of),
        max_data_lanes: row.number("VLCap").and_then(PortSettings::data_lanes_of),
        hoq_life: row.number("HoQLife"),
        enforces_inbound: flag("PartEnfInb"),
        enforces_outbound: flag("PartEnfOutb"),
        can_enforce: None,
        m_key: level
            .zip(shows_key)
            .map(|(level, shows_key)| KeyProtection::of(level, shows_key)),
        violations: Violations {
            m_key: row.number("MKeyViolations").unwrap_or(0),
            p_key: row.number("PKeyViolations").unwrap_or(0),
            q_key: row.number("QKeyViolations").unwrap_or(0),
        },
    }
}

/// `None` unless the file has all its P_Keys, since half a table would pass for a whole one.
pub(super) fn tables(
    sections: &Sections,
    topology: &Topology,
    time: Option<Time>,
) -> Option<ByPort<PortTables>> {
    if !sections.is_whole(SectionName::Pkey) {
        return None;
    }
    let mut tables = FxHashMap::<PortId, PortTables>::default();
    for row in sections.rows(SectionName::Pkey) {
        let Some((guid, port)) = row.guid("NodeGUID").zip(row.number("LocalPortNum")) else {
            continue;
        };
        let of_port = tables.entry(PortId { guid, port }).or_default();
        match pkey_in(&row) {
            Some(pkey) => of_port.partitions.get_or_insert_default().extend([pkey]),
            None => of_port.error = Some(format!("line {} is damaged", row.line)),
        }
    }
    for of_port in tables.values_mut().filter(|it| it.error.is_some()) {
        of_port.partitions = None;
    }
    for row in whole_rows(sections, SectionName::ArInfo) {
        if let Some(guid) = row.guid("NodeGUID") {
            let of_switch = tables.entry(PortId::whole_node(guid)).or_default();
            of_switch.routing.adaptive_levels = adaptive_levels_in(&row);
        }
    }
    tables.retain(|id, _| topology.node(id.guid).is_some());
    Some(ByPort::new(time, tables))
}

fn pkey_in(row: &Row) -> Option<PKey> {
    let membership = match row.number::<u8>("Membership")? {
        0 => Membership::Limited,
        _ => Membership::Full,
    };
    Some(PKey::new(PKey(row.number("PKey")?).partition(), membership))
}

fn adaptive_levels_in(row: &Row) -> Option<u16> {
    let is_set = |heading| Some(row.number::<u8>(heading)? != 0);
    let only_levels = match is_set("by_sl_en")? {
        true => Some(row.number("enable_by_sl_mask")?),
        false => None,
    };
    Some(Routing::adaptive_levels_of(is_set("e")?, only_levels))
}
