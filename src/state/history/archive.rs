//! `history.db`, which holds the averages of past steps. It is apart from the totals, so that it
//! can never crowd them out or harm them.
//!
//! The ports of a step are spread over `PARTS` rows by their node's GUID, so a chart of one port
//! reads only one row for each step. A row holds its ports' records, compressed with DEFLATE. A
//! record is big-endian:
//!
//! | Bytes | Content                                |
//! |-------|----------------------------------------|
//! | 8     | The node GUID                          |
//! | 1     | The port number                        |
//! | 4 × 2 | The `CHARTED` rates, each a bfloat16   |

use std::{
    io::{Read, Write},
    path::Path,
};

use anyhow::{Context, Result, ensure};
use flate2::{Compression, read::DeflateDecoder, write::DeflateEncoder};
use half::bf16;
use rusqlite::{Connection, OpenFlags, Transaction, params};

use super::{
    config::HistoryConfig,
    point::{PackedRates, Point, PortAverage, UNREAD},
};
use crate::model::PortId;

const FILE: &str = "history.db";
/// The format's number, which is the database's `user_version`. A new database has 0.
const VERSION: u32 = 1;
const PARTS: u64 = 61;
const KEY_SIZE: usize = 9;
const RECORD_SIZE: usize = KEY_SIZE + size_of::<PackedRates>();
const MIB: i64 = 1 << 20;

const SCHEMA: &str = "
    PRAGMA auto_vacuum = FULL;
    BEGIN;
    CREATE TABLE steps (
        fabric TEXT NOT NULL,
        part INTEGER NOT NULL,
        time INTEGER NOT NULL,
        records BLOB NOT NULL,
        PRIMARY KEY (fabric, part, time)
    ) STRICT;
    CREATE INDEX steps_by_time ON steps (time);
    PRAGMA user_version = 1;
    COMMIT;";

/// Stores the step that starts at `time`, and drops the steps that the config has no room for.
pub(super) fn save(
    directory: &Path,
    fabric: &str,
    time: i64,
    horizon: i64,
    averages: Vec<PortAverage>,
    config: &HistoryConfig,
) -> Result<()> {
    let path = directory.join(FILE);
    save_to(&path, fabric, time, horizon, averages, config).with_context(|| {
        let path = path.display();
        format!("cannot write {path}, which holds only the charts' history")
    })
}

fn save_to(
    path: &Path,
    fabric: &str,
    time: i64,
    horizon: i64,
    mut averages: Vec<PortAverage>,
    config: &HistoryConfig,
) -> Result<()> {
    let mut connection = Connection::open(path)?;
    if supported_version(&connection)? == 0 {
        connection.execute_batch(SCHEMA)?;
    }
    let transaction = connection.transaction()?;
    averages.sort_by_key(|port| part_of(port.id));
    for ports in averages.chunk_by(|a, b| part_of(a.id) == part_of(b.id)) {
        transaction.execute(
            "REPLACE INTO steps VALUES (?, ?, ?, ?)",
            params![fabric, part_of(ports[0].id), time, encode(ports)?],
        )?;
    }
    let oldest_kept = horizon - config.keep.get().as_millis() as i64;
    transaction.execute("DELETE FROM steps WHERE time < ?", [oldest_kept])?;
    shrink_to(&transaction, i64::from(config.max_mib.get()) * MIB)?;
    transaction.commit()?;
    Ok(())
}

/// Drops the oldest steps until the rest fit in that many bytes.
fn shrink_to(transaction: &Transaction, max_bytes: i64) -> Result<()> {
    const DROP_OLDEST: &str = "DELETE FROM steps WHERE time = (SELECT min(time) FROM steps)";
    while bytes_in_use(transaction)? > max_bytes {
        let rows_dropped = transaction.execute(DROP_OLDEST, [])?;
        if rows_dropped == 0 {
            break;
        }
    }
    Ok(())
}

fn bytes_in_use(connection: &Connection) -> Result<i64> {
    const QUERY: &str = "SELECT (page_count - freelist_count) * page_size
        FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
    Ok(connection.query_row(QUERY, [], |row| row.get(0))?)
}

/// A point for each stored step, the oldest first.
pub(super) fn load(directory: &Path, fabric: &str, id: PortId) -> Result<Vec<Point>> {
    let path = directory.join(FILE);
    let connection = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    supported_version(&connection)?;
    let mut query = connection
        .prepare("SELECT time, records FROM steps WHERE fabric = ? AND part = ? ORDER BY time")?;
    let mut rows = query.query(params![fabric, part_of(id)])?;
    let mut points = Vec::new();
    while let Some(row) = rows.next()? {
        let compressed: Vec<u8> = row.get("records")?;
        points.push(Point::new(row.get("time")?, decode(&compressed, id)?));
    }
    Ok(points)
}

/// The file's format. It is an error if a newer ibmon has written it.
fn supported_version(connection: &Connection) -> Result<u32> {
    let version = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    ensure!(version <= VERSION, "it has format {version}; upgrade ibmon");
    Ok(version)
}

fn part_of(id: PortId) -> i64 {
    (id.guid.get() % PARTS) as i64
}

/// The start of that port's record.
fn key_of(id: PortId) -> [u8; KEY_SIZE] {
    let mut key = [0; KEY_SIZE];
    let [guid @ .., port] = &mut key;
    *guid = id.guid.get().to_be_bytes();
    *port = id.port;
    key
}

fn encode(ports: &[PortAverage]) -> Result<Vec<u8>> {
    let mut records = Vec::with_capacity(ports.len() * RECORD_SIZE);
    for port in ports {
        records.extend(key_of(port.id));
        for rate in port.rates {
            records.extend(rate.to_be_bytes());
        }
    }
    let mut encoder = DeflateEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(&records)?;
    Ok(encoder.finish()?)
}

/// Finds one port's rates in a row.
fn decode(compressed: &[u8], id: PortId) -> Result<PackedRates> {
    let mut records = Vec::new();
    DeflateDecoder::new(compressed).read_to_end(&mut records)?;
    let key = key_of(id);
    let (records, _remainder) = records.as_chunks::<RECORD_SIZE>();
    let Some(record) = records.iter().find(|record| record.starts_with(&key)) else {
        return Ok(UNREAD);
    };
    let (rates, _remainder) = record[KEY_SIZE..].as_chunks();
    Ok(std::array::from_fn(|index| {
        bf16::from_be_bytes(rates[index])
    }))
}
