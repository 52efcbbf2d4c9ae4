//! The file's format versions, and telling whether a file is one that this ibmon may write.

use std::{path::Path, time::Duration};

use anyhow::{Context, Result, bail, ensure};
use rusqlite::{Connection, ErrorCode, OpenFlags, Transaction, backup::Backup};

use super::v5;
use crate::model::printable;

pub(in crate::state) const DATABASE_FILE: &str = "state.db";

/// "ibmo" in ASCII.
const APPLICATION_ID: i32 = 0x6962_6D6F;
/// The format version is the number of these that a file has had.
const MIGRATIONS: &[&str] = &[
    include_str!("v1.sql"),
    include_str!("v2.sql"),
    include_str!("v3.sql"),
    include_str!("v4.sql"),
    include_str!("v5.sql"),
    include_str!("v6.sql"),
    include_str!("v7.sql"),
    include_str!("v8.sql"),
];
const NEWEST_VERSION: usize = MIGRATIONS.len();

pub(super) const CURE: &str = "restore a backup, or move it away to start the totals afresh";

struct Header {
    application_id: i32,
    version: i64,
    tables: i64,
    /// `ok`, or the first fault that SQLite's quick check finds.
    integrity: String,
}

fn read_header(connection: &Connection) -> rusqlite::Result<Header> {
    let query =
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema), quick_check
        FROM pragma_application_id, pragma_user_version, pragma_quick_check(1)";
    connection.query_row(query, [], |row| {
        Ok(Header {
            application_id: row.get(0)?,
            version: row.get(1)?,
            tables: row.get(2)?,
            integrity: row.get(3)?,
        })
    })
}

/// Returns the format version of a sound file, which is 0 for a new one. It writes nothing.
pub(super) fn check(connection: &Connection) -> Result<usize> {
    let header = match read_header(connection) {
        Ok(header) => header,
        Err(error) => match error.sqlite_error_code() {
            Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) => {
                bail!("it is damaged ({error}); {CURE}")
            }
            _ => return Err(error.into()),
        },
    };
    let integrity = printable(&header.integrity);
    ensure!(integrity == "ok", "it is damaged ({integrity}); {CURE}");

    let version = header.version;
    let is_new = header.tables == 0 && version == 0;
    ensure!(
        header.application_id == APPLICATION_ID || is_new,
        "it is not ibmon's; {CURE}"
    );
    ensure!(
        (0..=NEWEST_VERSION as i64).contains(&version),
        "it has format {version}, and this ibmon knows formats up to {NEWEST_VERSION}; \
         upgrade ibmon"
    );
    Ok(version as usize)
}

/// Brings a file of that version up to the newest.
pub(super) fn migrate(transaction: &Transaction, version: usize) -> rusqlite::Result<()> {
    for (index, migration) in MIGRATIONS.iter().enumerate().skip(version) {
        transaction.execute_batch(migration)?;
        if index + 1 == 5 {
            v5::convert_memos(transaction)?;
        }
        transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
        transaction.pragma_update(None, "user_version", index as i64 + 1)?;
    }
    Ok(())
}

/// It takes no lock, and changes nothing. A file of an older format is migrated in a copy.
pub(super) fn open_to_read(path: &Path) -> Result<Connection> {
    let connection = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    let version: u32 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    let version = version as usize;
    ensure!(
        version <= NEWEST_VERSION,
        "it has format {version}; upgrade ibmon"
    );
    if version == NEWEST_VERSION {
        return Ok(connection);
    }
    let mut copy = copy_in_memory(&connection)?;
    let transaction = copy.transaction()?;
    migrate(&transaction, check(&connection)?)?;
    transaction.commit()?;
    Ok(copy)
}

/// All that `read` sees is of one moment, so no sweep is stored between one table and the next.
pub(super) fn read_in<T>(
    directory: &Path,
    read: impl FnOnce(&Connection) -> Result<T>,
) -> Result<T> {
    let path = directory.join(DATABASE_FILE);
    let open_and_read = || {
        let mut connection = open_to_read(&path)?;
        let transaction = connection.transaction()?;
        read(&transaction)
    };
    open_and_read().with_context(|| format!("cannot read {}", path.display()))
}

pub(super) fn copy_in_memory(original: &Connection) -> rusqlite::Result<Connection> {
    let mut copy = Connection::open_in_memory()?;
    let pause = Duration::from_millis(10);
    Backup::new(original, &mut copy)?.run_to_completion(i32::MAX, pause, None)?;
    Ok(copy)
}
