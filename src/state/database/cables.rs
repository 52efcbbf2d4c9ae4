//! What a command may ask of a daemon's state about its nodes and cables, without holding it.

use std::{collections::BTreeMap, path::Path};

use anyhow::Result;
use jiff::Timestamp;
use rusqlite::{Connection, params};

use super::{
    columns::{guid_to_sql, read_guid},
    format::{DATABASE_FILE, open_to_read},
    stays,
};
use crate::{
    model::{CableIds, Period, PortId, Time},
    state::memory::{Memory, SECONDS_PER_HOUR},
};

pub(super) fn save_link_errors(connection: &Connection, memory: &Memory) -> Result<()> {
    let mut add = connection.prepare_cached(
        "INSERT INTO hourly_errors VALUES (?, ?, ?, ?, 0)
         ON CONFLICT DO UPDATE SET errors = errors + excluded.errors",
    )?;
    for (key, &errors) in &memory.unsaved.link_errors {
        let id = key.port;
        add.execute(params![
            key.hour,
            guid_to_sql(id.guid),
            id.port,
            errors as f64
        ])?;
        stays::add_errors(connection, id, errors)?;
    }
    Ok(())
}

pub(super) fn load_ids(connection: &Connection) -> rusqlite::Result<BTreeMap<String, CableIds>> {
    let mut select = connection.prepare("SELECT guid, port, fabric, id FROM cable_ids")?;
    let mut rows = select.query([])?;
    let mut ids = BTreeMap::<String, CableIds>::new();
    while let Some(row) = rows.next()? {
        ids.entry(row.get(2)?)
            .or_default()
            .insert(port_in(row)?, row.get(3)?);
    }
    Ok(ids)
}

pub(super) fn save_ids(connection: &Connection, memory: &Memory) -> rusqlite::Result<()> {
    for fabric in &memory.unsaved.cable_ids {
        connection.execute("DELETE FROM cable_ids WHERE fabric = ?", [fabric])?;
        let mut insert = connection.prepare_cached("REPLACE INTO cable_ids VALUES (?, ?, ?, ?)")?;
        for (port, id) in memory.cable_ids.get(fabric).into_iter().flatten() {
            insert.execute(params![fabric, guid_to_sql(port.guid), port.port, id])?;
        }
    }
    Ok(())
}

/// Sets the port's errors apart from those to come.
pub(super) fn renew(connection: &Connection, id: PortId, time: Time) -> Result<()> {
    connection.execute(
        "UPDATE OR REPLACE hourly_errors SET renewed = ? WHERE guid = ? AND port = ? AND renewed = 0",
        params![time.timestamp().as_millisecond(), guid_to_sql(id.guid), id.port],
    )?;
    Ok(())
}

pub(super) fn prune(connection: &Connection, oldest_kept: Timestamp) -> Result<()> {
    let hour = oldest_kept.as_second() / SECONDS_PER_HOUR;
    connection.execute("DELETE FROM hourly_errors WHERE hour < ?", [hour])?;
    Ok(())
}

/// The ports whose counters have ever been read here.
pub(crate) fn read_sampled_ports(directory: &Path) -> Result<Vec<PortId>> {
    let connection = open_to_read(&directory.join(DATABASE_FILE))?;
    let mut statement = connection.prepare("SELECT guid, port FROM accounts")?;
    Ok(statement
        .query_map([], port_in)?
        .collect::<Result<_, _>>()?)
}

/// Those of every hour that the period touches, made by the cable that each port had at its end.
pub(crate) fn read_link_errors(directory: &Path, period: Period) -> Result<BTreeMap<PortId, u64>> {
    let connection = open_to_read(&directory.join(DATABASE_FILE))?;
    let mut statement = connection.prepare(
        "SELECT guid, port, sum(errors) FROM hourly_errors
         WHERE hour BETWEEN ? AND ? AND (renewed = 0 OR renewed > ?) GROUP BY +guid, port",
    )?;
    let [first, last] =
        [period.since, period.until].map(|time| time.as_second() / SECONDS_PER_HOUR);
    let rows = statement.query_map([first, last, period.until.as_millisecond()], |row| {
        Ok((port_in(row)?, row.get::<_, f64>(2)? as u64))
    })?;
    Ok(rows.collect::<Result<_, _>>()?)
}

pub(super) fn port_in(row: &rusqlite::Row) -> rusqlite::Result<PortId> {
    Ok(PortId {
        guid: read_guid(row, 0)?,
        port: row.get(1)?,
    })
}
