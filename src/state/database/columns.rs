//! How GUIDs and times fit into SQLite's signed integers.

use std::time::{Duration, SystemTime};

use jiff::Timestamp;
use rusqlite::{Row, RowIndex};

use crate::model::Guid;

/// Bit for bit, so one with its top bit set is negative.
pub(super) fn guid_to_sql(guid: Guid) -> i64 {
    guid.get() as i64
}

pub(super) fn read_guid(row: &Row, column: impl RowIndex) -> rusqlite::Result<Guid> {
    let bits: i64 = row.get(column)?;
    Ok(Guid::from(bits as u64))
}

/// In milliseconds since 1970.
pub(super) fn time_to_sql(time: SystemTime) -> i64 {
    let since_1970 = time.duration_since(SystemTime::UNIX_EPOCH);
    since_1970.unwrap_or_default().as_millis() as i64
}

pub(super) fn time_from_sql(millis: i64) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_millis(millis.max(0) as u64)
}

pub(super) fn read_timestamp(row: &Row, column: usize) -> rusqlite::Result<Timestamp> {
    Ok(Timestamp::from_millisecond(row.get(column)?).unwrap_or(Timestamp::MAX))
}

pub(super) fn read_optional_timestamp(
    row: &Row,
    column: usize,
) -> rusqlite::Result<Option<Timestamp>> {
    let millisecond: Option<i64> = row.get(column)?;
    millisecond.map(|_| read_timestamp(row, column)).transpose()
}

/// A null column is JSON's null.
pub(super) fn read_json<T: serde::de::DeserializeOwned>(
    row: &Row,
    column: usize,
) -> rusqlite::Result<T> {
    let text = row.get_ref(column)?.as_str_or_null()?.unwrap_or("null");
    serde_json::from_str(text).map_err(|error| {
        rusqlite::Error::FromSqlConversionFailure(column, rusqlite::types::Type::Text, error.into())
    })
}
