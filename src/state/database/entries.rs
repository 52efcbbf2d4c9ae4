//! Carrying out the entries that wait in memory, each in its own table.

use anyhow::Result;
use jiff::Timestamp;
use rusqlite::{Connection, params};

use super::{alterations, cables, chronicle, columns::guid_to_sql, falls, stays};
use crate::{
    model::Time,
    state::{entry::Entry, memory::Memory},
};

pub(super) fn save(connection: &Connection, memory: &Memory, oldest_kept: Timestamp) -> Result<()> {
    for entry in &memory.unsaved.entries {
        save_one(connection, entry, memory.clock.horizon, oldest_kept)?;
    }
    Ok(())
}

fn save_one(
    connection: &Connection,
    entry: &Entry,
    horizon: Time,
    oldest_kept: Timestamp,
) -> Result<()> {
    match entry {
        Entry::Stretch { fabric, stretch } => chronicle::save_stretch(connection, fabric, stretch),
        Entry::Opened {
            episode,
            since,
            finding,
        } => chronicle::open_episode(connection, episode, *since, finding),
        Entry::Reworded { episode, words } => chronicle::reword_episode(connection, episode, words),
        Entry::Closed { episode, until } => chronicle::close_episode(connection, episode, *until),
        Entry::Interrupted { fabric } => chronicle::interrupt(connection, fabric),
        Entry::Fell { fabric, fall } => falls::add(connection, fabric, fall),
        Entry::Restarted { port, since, cause } => {
            falls::explain_by_restart(connection, *port, *since, *cause)
        }
        Entry::LidChanged { port, old, time } => {
            let mut insert =
                connection.prepare_cached("INSERT INTO old_lids VALUES (?, ?, ?, ?)")?;
            let until = time.timestamp().as_millisecond();
            insert.execute(params![guid_to_sql(port.guid), port.port, old, until])?;
            Ok(())
        }
        Entry::Renamed {
            guid,
            old,
            new,
            time,
        } => alterations::add_name(connection, *guid, old, new, *time),
        Entry::PeerChanged { port, old, time } => {
            alterations::add_peer(connection, *port, *old, *time)
        }
        Entry::ModuleRead {
            port,
            serial,
            reading,
        } => stays::add_reading(connection, *port, serial, reading),
        Entry::Renewed { port, time, repair } => {
            falls::renew(connection, *port, *time)?;
            cables::renew(connection, *port, *time)?;
            repair
                .iter()
                .try_for_each(|it| stays::add_repair(connection, *port, it))
        }
        Entry::Prune => {
            chronicle::prune(connection, oldest_kept)?;
            cables::prune(connection, oldest_kept)?;
            stays::prune(connection, horizon)
        }
    }
}
