//! The `nodes`, `links` and `memos` tables.

use rusqlite::{Connection, Row, params};
use rustc_hash::FxHashMap;

use super::{
    columns::{guid_to_sql, read_guid, time_from_sql, time_to_sql},
    stays,
};
use crate::{
    model::{Guid, LinkRate, PortId, Time},
    state::memory::{LinkRecord, Memory, ModuleRecord, NodeRecord},
};

pub(super) fn load_nodes(connection: &Connection) -> rusqlite::Result<FxHashMap<Guid, NodeRecord>> {
    let mut statement = connection.prepare(
        "SELECT guid, name, fabric, seen, is_switch, is_lost, system_guid, device_id, first_seen, panel FROM nodes",
    )?;
    let rows = statement.query_map([], |row| {
        let system_guid: Option<i64> = row.get(6)?;
        let panel: Option<String> = row.get(9)?;
        let record = NodeRecord {
            name: row.get(1)?,
            fabric: row.get(2)?,
            seen: time_from_sql(row.get(3)?),
            is_switch: row.get(4)?,
            is_lost: row.get(5)?,
            system_guid: system_guid.map(|bits| Guid::from(bits.cast_unsigned())),
            device_id: row.get(7)?,
            panel: panel.and_then(|name| name.parse().ok()),
            first_seen: row
                .get::<_, Option<i64>>(8)?
                .map(time_from_sql)
                .map(Time::new),
        };
        Ok((read_guid(row, 0)?, record))
    })?;
    rows.collect()
}

pub(super) fn save_nodes(connection: &Connection, memory: &Memory) -> rusqlite::Result<()> {
    for &guid in &memory.unsaved.nodes {
        let Some(node) = memory.nodes.get(&guid) else {
            connection.execute("DELETE FROM nodes WHERE guid = ?", [guid_to_sql(guid)])?;
            continue;
        };
        let mut replace = connection
            .prepare_cached("REPLACE INTO nodes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?;
        replace.execute(params![
            guid_to_sql(guid),
            node.name,
            node.fabric,
            time_to_sql(node.seen),
            node.is_switch,
            node.is_lost,
            node.system_guid.map(guid_to_sql),
            node.device_id,
            node.first_seen.and_then(Time::get).map(time_to_sql),
            node.panel.map(<&str>::from),
        ])?;
    }
    Ok(())
}

pub(super) fn load_links(
    connection: &Connection,
) -> rusqlite::Result<FxHashMap<PortId, LinkRecord>> {
    let mut statement = connection.prepare(
        "SELECT guid, port, peer_guid, peer_port, rate, best_rate, is_down, since, lid, port_guid FROM links",
    )?;
    let rows = statement.query_map([], |row| {
        let id = PortId {
            guid: read_guid(row, 0)?,
            port: row.get(1)?,
        };
        let since: Option<i64> = row.get(7)?;
        let record = LinkRecord {
            peer: PortId {
                guid: read_guid(row, 2)?,
                port: row.get(3)?,
            },
            rate: read_rate(row, 4)?,
            best_rate: read_rate(row, 5)?,
            is_down: row.get(6)?,
            since: since.map(time_from_sql),
            lid: row.get(8)?,
            port_guid: row
                .get::<_, Option<i64>>(9)?
                .map(|bits| Guid::from(bits.cast_unsigned())),
        };
        Ok((id, record))
    })?;
    rows.collect()
}

/// A rate is stored as it prints, such as `4X HDR`.
fn read_rate(row: &Row, column: usize) -> rusqlite::Result<Option<LinkRate>> {
    let text: Option<String> = row.get(column)?;
    Ok(text.and_then(|text| LinkRate::from_spelling(&text)))
}

pub(super) fn save_links(connection: &Connection, memory: &Memory) -> rusqlite::Result<()> {
    for id in &memory.unsaved.links {
        let Some(link) = memory.links.get(id) else {
            connection.execute(
                "DELETE FROM links WHERE guid = ? AND port = ?",
                params![guid_to_sql(id.guid), id.port],
            )?;
            continue;
        };
        let mut replace = connection
            .prepare_cached("REPLACE INTO links VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?;
        replace.execute(params![
            guid_to_sql(id.guid),
            id.port,
            guid_to_sql(link.peer.guid),
            link.peer.port,
            link.rate.map(|rate| rate.to_string()),
            link.best_rate.map(|rate| rate.to_string()),
            link.is_down,
            link.since.map(time_to_sql),
            link.lid,
            link.port_guid.map(guid_to_sql),
        ])?;
    }
    Ok(())
}

pub(super) fn load_memos(connection: &Connection) -> rusqlite::Result<FxHashMap<String, String>> {
    let mut statement = connection.prepare("SELECT fabric, memo FROM memos")?;
    let rows = statement.query_map([], |row| row.try_into())?;
    rows.collect()
}

pub(super) fn save_memos(connection: &Connection, memory: &Memory) -> rusqlite::Result<()> {
    for fabric in &memory.unsaved.memos {
        let memo = memory.memos.get(fabric);
        connection.execute("REPLACE INTO memos VALUES (?, ?)", params![fabric, memo])?;
    }
    Ok(())
}

pub(super) fn load_modules(
    connection: &Connection,
) -> rusqlite::Result<FxHashMap<PortId, ModuleRecord>> {
    let mut statement =
        connection.prepare("SELECT guid, port, serial, replaced, first_counts FROM modules")?;
    let rows = statement.query_map([], |row| {
        let id = PortId {
            guid: read_guid(row, 0)?,
            port: row.get(1)?,
        };
        let replaced: Option<i64> = row.get(3)?;
        let first_counts: Option<String> = row.get(4)?;
        let record = ModuleRecord {
            first_counts: first_counts.and_then(|text| serde_json::from_str(&text).ok()),
            serial: row.get_ref(2)?.as_str()?.into(),
            noted: None,
            replaced: replaced.map(time_from_sql).map(Time::new),
        };
        Ok((id, record))
    })?;
    rows.collect()
}

pub(super) fn save_modules(connection: &Connection, memory: &Memory) -> anyhow::Result<()> {
    let mut replace = connection.prepare_cached("REPLACE INTO modules VALUES (?, ?, ?, ?, ?)")?;
    let mut delete =
        connection.prepare_cached("DELETE FROM modules WHERE guid = ? AND port = ?")?;
    for id in &memory.unsaved.modules {
        let guid = guid_to_sql(id.guid);
        match memory.modules.get(id) {
            Some(module) => {
                let replaced = module.replaced.and_then(Time::get).map(time_to_sql);
                let first_counts = module
                    .first_counts
                    .as_ref()
                    .and_then(|counts| serde_json::to_string(counts).ok());
                replace.execute(params![
                    guid,
                    id.port,
                    module.serial.as_str(),
                    replaced,
                    first_counts
                ])?
            }
            None => {
                stays::end(connection, *id, memory.clock.horizon)?;
                delete.execute(params![guid, id.port])?
            }
        };
    }
    Ok(())
}
