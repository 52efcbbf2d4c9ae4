//! The `port_pasts` and `fabrics` tables, whose rows hold JSON.

use std::sync::Arc;

use anyhow::{Context, Result};
use rusqlite::{Connection, OptionalExtension, params};
use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;

use super::{
    columns::{guid_to_sql, read_guid},
    format::CURE,
};
use crate::{
    model::{PortId, PortPast},
    state::{
        clock::Clock,
        memory::{FabricRecord, Memory},
    },
};

fn parse<T: DeserializeOwned>(json: String) -> Result<T> {
    serde_json::from_str(&json).with_context(|| format!("it is damaged; {CURE}"))
}

pub(super) fn load_ports(connection: &Connection) -> Result<FxHashMap<PortId, Arc<PortPast>>> {
    let mut statement = connection.prepare("SELECT guid, port, past FROM port_pasts")?;
    let mut rows = statement.query([])?;
    let mut pasts = FxHashMap::default();
    while let Some(row) = rows.next()? {
        let id = PortId {
            guid: read_guid(row, 0)?,
            port: row.get(1)?,
        };
        pasts.insert(id, Arc::new(parse(row.get(2)?)?));
    }
    Ok(pasts)
}

pub(super) fn save_ports(connection: &Connection, memory: &Memory) -> Result<()> {
    let mut replace = connection.prepare_cached("REPLACE INTO port_pasts VALUES (?, ?, ?)")?;
    let mut delete =
        connection.prepare_cached("DELETE FROM port_pasts WHERE guid = ? AND port = ?")?;
    for id in &memory.unsaved.pasts {
        let guid = guid_to_sql(id.guid);
        match memory.pasts.get(id) {
            Some(past) => {
                replace.execute(params![guid, id.port, serde_json::to_string(&**past)?])?
            }
            None => delete.execute(params![guid, id.port])?,
        };
    }
    Ok(())
}

pub(super) fn load_fabrics(connection: &Connection) -> Result<FxHashMap<String, FabricRecord>> {
    let mut statement = connection.prepare("SELECT name, record FROM fabrics")?;
    let mut rows = statement.query([])?;
    let mut fabrics = FxHashMap::default();
    while let Some(row) = rows.next()? {
        fabrics.insert(row.get(0)?, parse(row.get(1)?)?);
    }
    Ok(fabrics)
}

/// They change with every sweep, and are few. So all are stored whenever anything else is.
pub(super) fn save_fabrics(connection: &Connection, memory: &Memory) -> Result<()> {
    let mut replace = connection.prepare_cached("REPLACE INTO fabrics VALUES (?, ?)")?;
    for (name, record) in &memory.fabrics {
        replace.execute(params![name, serde_json::to_string(record)?])?;
    }
    Ok(())
}

pub(super) fn load_clock(connection: &Connection) -> Result<Clock> {
    let record = connection.query_row("SELECT record FROM clock", [], |row| row.get(0));
    record.optional()?.map_or(Ok(Clock::default()), parse)
}

pub(super) fn save_clock(connection: &Connection, clock: &Clock) -> Result<()> {
    let mut replace = connection.prepare_cached("REPLACE INTO clock VALUES (1, ?)")?;
    replace.execute([serde_json::to_string(clock)?])?;
    Ok(())
}
