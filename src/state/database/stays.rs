//! The `stays` table: where each serial has been, and what it did there.

use std::{path::Path, time::Duration};

use anyhow::{Context, Result};
use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension, params};
use serde_json::to_string;

use super::{
    columns::{guid_to_sql, read_json, read_timestamp},
    falls,
    format::{DATABASE_FILE, open_to_read},
};
use crate::model::{CableLife, End, Light, Period, PortId, RepairNote, Stay, Tenure, Time};

/// A claim to the vendor can take that long.
const KEPT_AFTER_REMOVAL: Duration = Duration::from_hours(366 * 24);

struct Current {
    row: i64,
    serial: String,
    stay: Stay,
}

fn current_at(connection: &Connection, id: PortId) -> rusqlite::Result<Option<Current>> {
    let mut select = connection.prepare_cached(
        "SELECT id, serial, stay FROM stays WHERE guid = ? AND port = ? AND until IS NULL",
    )?;
    let found = select.query_row(params![guid_to_sql(id.guid), id.port], |row| {
        Ok(Current {
            row: row.get(0)?,
            serial: row.get(1)?,
            stay: read_json(row, 2)?,
        })
    });
    found.optional()
}

fn update(connection: &Connection, Current { row, stay, .. }: &Current) -> Result<()> {
    let mut update =
        connection.prepare_cached("UPDATE stays SET until = ?, stay = ? WHERE id = ?")?;
    update.execute(params![
        stay.until.map(Timestamp::as_millisecond),
        to_string(stay)?,
        row
    ])?;
    Ok(())
}

/// `reading` has the time of its sweep as `since`.
pub(super) fn add_reading(
    connection: &Connection,
    id: PortId,
    serial: &str,
    reading: &Stay,
) -> Result<()> {
    match current_at(connection, id)? {
        Some(mut current) if current.serial == serial => {
            current.stay = with_reading(current.stay, reading);
            return update(connection, &current);
        }
        Some(mut old) => {
            old.stay.until = reading.since;
            old.stay.replaced_by = Some(serial.to_owned());
            update(connection, &old)?;
        }
        None => {}
    }
    let mut insert = connection.prepare_cached(
        "INSERT INTO stays (serial, guid, port, since, stay) VALUES (?, ?, ?, ?, ?)",
    )?;
    let since = reading.since.map(Timestamp::as_millisecond);
    insert.execute(params![
        serial,
        guid_to_sql(id.guid),
        id.port,
        since,
        to_string(reading)?
    ])?;
    Ok(())
}

fn with_reading(stay: Stay, reading: &Stay) -> Stay {
    let reading = reading.clone();
    let rx_power_dbm = match (stay.rx_power_dbm, reading.rx_power_dbm) {
        (Some(old), Some(new)) => Some(Light {
            first: old.first,
            lowest: old.lowest.min(new.lowest),
            last: new.last,
        }),
        (old, new) => old.or(new),
    };
    let rates = [stay.worst_effective_ber, reading.worst_effective_ber];
    Stay {
        end: reading.end,
        peer: reading.peer.or(stay.peer),
        vendor: reading.vendor.or(stay.vendor),
        part: reading.part.or(stay.part),
        length_m: reading.length_m.or(stay.length_m),
        rx_power_dbm,
        worst_effective_ber: rates.into_iter().flatten().reduce(f64::max),
        ..stay
    }
}

pub(super) fn add_repair(connection: &Connection, id: PortId, repair: &RepairNote) -> Result<()> {
    let Some(mut current) = current_at(connection, id)? else {
        return Ok(());
    };
    current.stay.repairs.push(repair.clone());
    update(connection, &current)
}

pub(super) fn add_errors(connection: &Connection, id: PortId, errors: u64) -> Result<()> {
    let mut add = connection.prepare_cached(
        "UPDATE stays SET errors = errors + ? WHERE guid = ? AND port = ? AND until IS NULL",
    )?;
    add.execute(params![errors as f64, guid_to_sql(id.guid), id.port])?;
    Ok(())
}

/// For a port that is being forgotten. It must come before the link's own row goes.
pub(super) fn end(connection: &Connection, id: PortId, now: Time) -> Result<()> {
    let Some(mut current) = current_at(connection, id)? else {
        return Ok(());
    };
    current.stay.until = down_since(connection, id)?.or(Some(now.timestamp()));
    update(connection, &current)
}

pub(super) fn prune(connection: &Connection, horizon: Time) -> Result<()> {
    let cutoff = horizon.before(KEPT_AFTER_REMOVAL).timestamp();
    connection.execute(
        "DELETE FROM stays WHERE until < ?",
        [cutoff.as_millisecond()],
    )?;
    Ok(())
}

fn down_since(connection: &Connection, id: PortId) -> rusqlite::Result<Option<Timestamp>> {
    let mut select = connection.prepare_cached(
        "SELECT since FROM links WHERE guid = ? AND port = ? AND is_down AND since IS NOT NULL",
    )?;
    let since = select.query_row(params![guid_to_sql(id.guid), id.port], |row| {
        read_timestamp(row, 0)
    });
    since.optional()
}

/// The records of those of the words that are serials, in any letter case.
pub(crate) fn read_cable_lives(directory: &Path, words: &[String]) -> Result<Vec<CableLife>> {
    let path = directory.join(DATABASE_FILE);
    let read = || {
        let connection = open_to_read(&path)?;
        let lives = words.iter().map(|word| life_of(&connection, word.trim()));
        lives.filter_map(Result::transpose).collect::<Result<_>>()
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// One for each time that one of the words, as a serial, has been plugged in somewhere.
pub(crate) fn read_tenures(directory: &Path, words: &[String]) -> Result<Vec<Tenure>> {
    let connection = open_to_read(&directory.join(DATABASE_FILE))?;
    let mut select = connection.prepare(
        "SELECT serial, stay, EXISTS (SELECT 1 FROM stays AS earlier
             WHERE (earlier.guid, earlier.port) = (stays.guid, stays.port) AND earlier.id < stays.id)
         FROM stays WHERE serial = ? ORDER BY id",
    )?;
    let mut tenures: Vec<Tenure> = Vec::new();
    for word in words {
        let mut rows = select.query([word.trim()])?;
        while let Some(row) = rows.next()? {
            let stay: Stay = read_json(row, 1)?;
            let has_predecessor: bool = row.get(2)?;
            let period = Period {
                since: stay.since.filter(|_| has_predecessor).unwrap_or_default(),
                until: stay.until.unwrap_or(Timestamp::MAX),
            };
            let peer = stay.peer.as_ref().and_then(End::port_id);
            let is_other_end = |it: &Tenure| it.end.port_id() == peer && it.period.overlaps(period);
            if !tenures.iter().any(is_other_end) {
                tenures.push(Tenure {
                    serial: row.get(0)?,
                    end: stay.end,
                    period,
                });
            }
        }
    }
    Ok(tenures)
}

fn life_of(connection: &Connection, serial: &str) -> Result<Option<CableLife>> {
    let mut select = connection.prepare_cached(
        "SELECT serial, coalesce(since, 0), errors, old_falls, stay FROM stays WHERE serial = ? ORDER BY id",
    )?;
    let mut rows = select.query([serial])?;
    let mut life: Option<CableLife> = None;
    while let Some(row) = rows.next()? {
        let mut stay: Stay = read_json(row, 4)?;
        let period = Period {
            since: read_timestamp(row, 1)?,
            until: stay.until.unwrap_or(Timestamp::MAX),
        };
        stay.since = (period.since > Timestamp::UNIX_EPOCH).then_some(period.since);
        stay.errors = row.get::<_, f64>(2)? as u64;
        stay.falls = row.get::<_, i64>(3)?.unsigned_abs();
        if let Some(id) = stay.end.port_id() {
            stay.falls += falls::count_in(connection, id, period)?;
            stay.down_since = down_since(connection, id)?.filter(|_| stay.until.is_none());
        }
        let serial = row.get(0)?;
        let stays = Vec::new();
        life.get_or_insert(CableLife { serial, stays })
            .stays
            .push(stay);
    }
    Ok(life)
}
