//! What `state.db` last knew of a port, for one that is down or out of sight.

use std::{path::Path, time::Duration};

use anyhow::Result;
use rusqlite::{OptionalExtension, params};

use super::{
    accounts,
    columns::guid_to_sql,
    format::{DATABASE_FILE, open_to_read},
};
use crate::model::{Account, PortId};

pub(crate) struct LastKnown {
    pub account: Option<Account>,
    /// That of the module that was last plugged in.
    pub serial: Option<String>,
}

pub(crate) fn read_last_known(directory: &Path, id: PortId) -> Result<LastKnown> {
    let connection = open_to_read(&directory.join(DATABASE_FILE))?;
    let key = params![guid_to_sql(id.guid), id.port];
    let columns = accounts::column_names().join(", ");
    let query = format!("SELECT {columns} FROM accounts WHERE guid = ? AND port = ?");
    let account = connection.query_row(&query, key, |row| {
        accounts::read_account(row, Duration::ZERO)
    });
    let serial = connection.query_row(
        "SELECT serial FROM modules WHERE guid = ? AND port = ?",
        key,
        |row| row.get(0),
    );
    Ok(LastKnown {
        account: account.optional()?,
        serial: serial.optional()?,
    })
}
