//! What a command may ask of a daemon's state about its nodes and cables, without holding it.

use std::{collections::BTreeMap, path::Path};

use anyhow::{Context, Result};
use jiff::Timestamp;
use rusqlite::{Connection, params};

use super::{
    columns::{guid_to_sql, read_guid},
    format::{DATABASE_FILE, open_to_read},
    records,
};
use crate::{
    model::{CableLog, MissingLink, MissingNode, PortId},
    state::memory::{Memory, SECONDS_PER_HOUR},
};

pub(super) fn save_link_errors(
    connection: &Connection,
    memory: &Memory,
    oldest_kept: Timestamp,
) -> Result<()> {
    if memory.unsaved.link_errors.is_empty() {
        return Ok(());
    }
    let mut add = connection.prepare_cached(
        "INSERT INTO link_errors VALUES (?, ?, ?, ?)
         ON CONFLICT DO UPDATE SET errors = errors + excluded.errors",
    )?;
    for (key, &errors) in &memory.unsaved.link_errors {
        add.execute(params![
            key.hour,
            guid_to_sql(key.port.guid),
            key.port.port,
            errors as f64
        ])?;
    }
    connection.execute(
        "DELETE FROM link_errors WHERE hour < ?",
        [oldest_kept.as_second() / SECONDS_PER_HOUR],
    )?;
    Ok(())
}

/// The errors are those of every hour that the period touches.
pub(crate) fn read_cable_log(
    directory: &Path,
    since: Timestamp,
    until: Timestamp,
) -> Result<CableLog> {
    let path = directory.join(DATABASE_FILE);
    let read = || {
        let connection = open_to_read(&path)?;
        let modules = records::load_modules(&connection)?.into_iter();
        anyhow::Ok(CableLog {
            nodes: known_nodes(&connection)?,
            errors: errors_between(&connection, since, until)?,
            serials: modules.map(|(id, module)| (id, module.serial)).collect(),
        })
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

fn known_nodes(connection: &Connection) -> Result<Vec<MissingNode>> {
    let mut nodes = BTreeMap::new();
    let mut statement = connection.prepare("SELECT guid, name FROM nodes")?;
    let mut rows = statement.query([])?;
    while let Some(row) = rows.next()? {
        let guid = read_guid(row, 0)?;
        let node = MissingNode::new(guid, row.get(1)?);
        nodes.insert(guid, node);
    }

    let mut statement = connection.prepare("SELECT guid, port, peer_guid, peer_port FROM links")?;
    let mut rows = statement.query([])?;
    while let Some(row) = rows.next()? {
        if let Some(node) = nodes.get_mut(&read_guid(row, 0)?) {
            node.links.push(MissingLink {
                port: row.get(1)?,
                peer_guid: read_guid(row, 2)?,
                peer_port: row.get(3)?,
            });
        }
    }
    Ok(nodes.into_values().collect())
}

fn errors_between(
    connection: &Connection,
    since: Timestamp,
    until: Timestamp,
) -> Result<BTreeMap<PortId, u64>> {
    let mut statement = connection.prepare(
        "SELECT guid, port, sum(errors) FROM link_errors WHERE hour BETWEEN ? AND ? GROUP BY guid, port",
    )?;
    let hours = [since, until].map(|time| time.as_second() / SECONDS_PER_HOUR);
    let rows = statement.query_map(hours, |row| {
        let id = PortId {
            guid: read_guid(row, 0)?,
            port: row.get(1)?,
        };
        Ok((id, row.get::<_, f64>(2)? as u64))
    })?;
    Ok(rows.collect::<Result<_, _>>()?)
}
