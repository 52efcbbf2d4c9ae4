//! `history.db`. It is apart from the totals, so that it can never crowd them out or harm them.

use std::{
    io::{Read, Write},
    path::Path,
};

use anyhow::{Context, Result, ensure};
use flate2::{Compression, read::DeflateDecoder, write::DeflateEncoder};
use half::bf16;
use rusqlite::{Connection, OpenFlags};

use super::{Point, Sample};
use crate::{model::PortId, state::history::HistoryConfig};

const FILE: &str = "history.db";
const VERSION: u32 = 1;
/// A chart reads one of these for each step.
const PARTS: u64 = 61;
/// A node GUID, a port number and four rates, big-endian.
const RECORD_SIZE: usize = 17;

const SCHEMA: &str = "PRAGMA auto_vacuum = FULL; BEGIN;
    CREATE TABLE steps (fabric TEXT NOT NULL, part INTEGER NOT NULL, time INTEGER NOT NULL, records BLOB NOT NULL,
        PRIMARY KEY (fabric, part, time)) STRICT;
    CREATE INDEX steps_by_time ON steps (time);
    PRAGMA user_version = 1; COMMIT;";

fn part(id: PortId) -> i64 {
    (id.guid.0 % PARTS) as i64
}

fn key(id: PortId) -> impl Iterator<Item = u8> {
    id.guid.0.to_be_bytes().into_iter().chain([id.port])
}

fn version(connection: &Connection) -> Result<u32> {
    let version = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    ensure!(version <= VERSION, "it has format {version}; upgrade ibmon");
    Ok(version)
}

pub(super) fn save(
    directory: &Path,
    fabric: &str,
    time: i64,
    mut samples: Vec<(PortId, Sample)>,
    config: &HistoryConfig,
) -> Result<()> {
    samples.sort_by_key(|entry| part(entry.0));
    let save = || -> Result<()> {
        let mut connection = Connection::open(directory.join(FILE))?;
        if version(&connection)? == 0 {
            connection.execute_batch(SCHEMA)?;
        }
        let transaction = connection.transaction()?;
        for samples in samples.chunk_by(|a, b| part(a.0) == part(b.0)) {
            let records = samples.iter().flat_map(|(id, sample)| {
                key(*id).chain(sample.iter().flat_map(|value| value.to_be_bytes()))
            });
            let mut deflate = DeflateEncoder::new(Vec::new(), Compression::default());
            deflate.write_all(&records.collect::<Vec<_>>())?;
            transaction.execute(
                "REPLACE INTO steps VALUES (?, ?, ?, ?)",
                (fabric, part(samples[0].0), time, deflate.finish()?),
            )?;
        }
        transaction.execute(
            "DELETE FROM steps WHERE time < ?",
            [time - config.keep.0.as_millis() as i64],
        )?;
        let size = "SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
        while transaction.query_row(size, [], |row| row.get::<_, i64>(0))?
            > i64::from(config.max_mib.0) << 20
            && transaction.execute(
                "DELETE FROM steps WHERE time = (SELECT min(time) FROM steps)",
                [],
            )? > 0
        {}
        Ok(transaction.commit()?)
    };
    save().with_context(|| {
        format!(
            "cannot write {}, which holds only the charts' history",
            directory.join(FILE).display()
        )
    })
}

pub(super) fn load(directory: &Path, fabric: &str, id: PortId) -> Result<Vec<Point>> {
    let connection =
        Connection::open_with_flags(directory.join(FILE), OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    version(&connection)?;
    let mut query = connection
        .prepare("SELECT time, records FROM steps WHERE fabric = ? AND part = ? ORDER BY time")?;
    let (rows, wanted) = (
        query.query_map((fabric, part(id)), |row| <(i64, Vec<u8>)>::try_from(row))?,
        key(id).collect::<Vec<_>>(),
    );
    let points = rows.map(|row| {
        let ((time, deflated), mut records) = (row?, Vec::new());
        DeflateDecoder::new(deflated.as_slice()).read_to_end(&mut records)?;
        let record = records
            .chunks_exact(RECORD_SIZE)
            .find_map(|record| record.strip_prefix(wanted.as_slice()));
        Ok(Point::new(
            time,
            record.map(|bytes| {
                [0, 2, 4, 6].map(|at| bf16::from_be_bytes([bytes[at], bytes[at + 1]]))
            }),
        ))
    });
    points.collect()
}
