//! The `old_names` and `old_peers` tables.

use std::path::Path;

use anyhow::Result;
use rusqlite::{Connection, OptionalExtension, params};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    cables::port_in,
    columns::{guid_to_sql, read_guid, read_optional_timestamp, read_timestamp},
    format::read_in,
};
use crate::model::{Alterations, Former, Guid, PortId, Time, host_in};

pub(super) fn add_name(
    connection: &Connection,
    guid: Guid,
    old: &str,
    new: &str,
    time: Time,
) -> Result<()> {
    let mut insert = connection.prepare_cached("INSERT INTO old_names VALUES (?, ?, ?, ?)")?;
    let until = time.timestamp().as_millisecond();
    insert.execute(params![guid_to_sql(guid), old, new, until])?;
    Ok(())
}

pub(super) fn add_peer(connection: &Connection, id: PortId, old: PortId, time: Time) -> Result<()> {
    let mut insert = connection.prepare_cached("INSERT INTO old_peers VALUES (?, ?, ?, ?, ?)")?;
    insert.execute(params![
        guid_to_sql(id.guid),
        id.port,
        guid_to_sql(old.guid),
        old.port,
        time.timestamp().as_millisecond()
    ])?;
    Ok(())
}

pub(crate) fn read_alterations(directory: &Path) -> Result<Alterations> {
    read_in(directory, |connection| Ok(load(connection)?))
}

pub(super) fn load(connection: &Connection) -> rusqlite::Result<Alterations> {
    let mut alterations = Alterations::default();
    load_names(connection, &mut alterations)?;
    load_peers(connection, &mut alterations)?;
    Ok(alterations)
}

#[derive(Default)]
struct Names {
    earlier: Vec<Former<String>>,
    last: String,
}

fn load_names(connection: &Connection, alterations: &mut Alterations) -> rusqlite::Result<()> {
    let mut renamed = FxHashMap::<Guid, Names>::default();
    let mut given_up = FxHashSet::default();
    let mut select =
        connection.prepare("SELECT guid, name, new_name, until FROM old_names ORDER BY rowid")?;
    let mut rows = select.query([])?;
    while let Some(row) = rows.next()? {
        let value: String = row.get(1)?;
        let until = read_timestamp(row, 3)?;
        given_up.extend(host_in(&value).map(str::to_owned));
        let names = renamed.entry(read_guid(row, 0)?).or_default();
        names.earlier.push(Former { value, until });
        names.last = row.get(2)?;
    }
    if renamed.is_empty() {
        return Ok(());
    }
    let mut select =
        connection.prepare("SELECT guid, name, first_seen FROM nodes WHERE NOT is_switch")?;
    let mut rows = select.query([])?;
    while let Some(row) = rows.next()? {
        let guid = read_guid(row, 0)?;
        let name = row.get_ref(1)?.as_str()?;
        if host_in(name).is_some_and(|it| given_up.contains(it)) && !renamed.contains_key(&guid) {
            alterations.add_namesake(guid, name, read_optional_timestamp(row, 2)?);
        }
    }
    for (guid, names) in renamed {
        alterations.add_renamed(guid, names.earlier, &names.last);
    }
    Ok(())
}

fn load_peers(connection: &Connection, alterations: &mut Alterations) -> rusqlite::Result<()> {
    let mut earlier = FxHashMap::<PortId, Vec<Former<PortId>>>::default();
    let mut select = connection
        .prepare("SELECT guid, port, peer_guid, peer_port, until FROM old_peers ORDER BY rowid")?;
    let mut rows = select.query([])?;
    while let Some(row) = rows.next()? {
        earlier.entry(port_in(row)?).or_default().push(Former {
            value: PortId {
                guid: read_guid(row, 2)?,
                port: row.get(3)?,
            },
            until: read_timestamp(row, 4)?,
        });
    }
    let mut select =
        connection.prepare("SELECT peer_guid, peer_port FROM links WHERE guid = ? AND port = ?")?;
    for (id, earlier) in earlier {
        let peer = select.query_row(params![guid_to_sql(id.guid), id.port], port_in);
        alterations.add_port(id, earlier, peer.optional()?);
    }
    Ok(())
}
